import numpy as np
import polars as pl
import pytest
from faker import Faker

from synth_gate.model.config import load_config
from synth_gate.tables.datasets.prepare import prepare_real
from synth_gate.tables.datasets.read import read_dataset
from synth_gate.tables.datasets.split import split_dataset


def visits(people=50, each=8, alike=False, **fixed):
    """`fixed` maps a header to a function of the person's number."""
    rng = np.random.default_rng(0)
    who = rng.permutation(np.arange(people).repeat(each))
    level = rng.normal(0, 15 * alike, people)
    return pl.DataFrame(
        {name: [value(int(n)) for n in who] for name, value in fixed.items()}
        | {
            "seen": np.datetime64("2023-01-01") + rng.integers(0, 700, len(who)),
            "pulse": (rng.normal(70, 6, len(who)) + level[who]).round(),
            "cost": rng.lognormal(4, 1, len(who)).round(2),
        }
    )


def described(real, table="table", **config):
    dataset = prepare_real(real, None, load_config(config))
    kinds = {column.name: column.kind for column in dataset.tables[table].columns}
    return dataset.people.groupings[table].columns, dataset.people.count(table), kinds


def code(n):
    return f"MRN{n * 7919 % 10**6 + 10**6}"


def sex(n):
    return "FM"[n * n // 3 % 2]


def names(count, locale="en_US", part="name"):
    fake = Faker(locale)
    fake.seed_instance(0)
    return [getattr(fake.unique, part)() for _ in range(count)]


@pytest.mark.parametrize("people", [3, 50])
@pytest.mark.parametrize(
    "header", ["patient_id", "CustomerID", "id_paciente", "Kundennummer", "nº_cliente", "患者ID", "mrn", "id"]
)
def test_an_id_is_a_person_where_its_header_says_so(header, people):
    real = visits(people, 40, alike=people < 5, **{header: code})
    person, count, kinds = described(real)
    assert (person, count, kinds[header]) == ((header,), people, "key")


@pytest.mark.parametrize("value", [code, lambda n: n + 1, lambda n: 38_000 + 131 * n, "P{}".format])
def test_an_id_with_a_silent_header_is_a_person_by_its_rows_alone(value):
    assert described(visits(x=value, sex=sex))[:2] == (("x",), 50)
    assert described(visits(x=value, alike=True))[:2] == (("x",), 50)
    assert described(visits(x=value))[:2] == ((), 400)


@pytest.mark.parametrize(
    "header", ["drug_concept_id", "branch_id", "product_family_id", "ProductCode", "id_tienda", "zip"]
)
def test_the_code_of_a_thing_is_a_category_however_alike_its_rows(header):
    person, _, kinds = described(visits(alike=True, shelf=sex, **{header: lambda n: 38_000 + 131 * n}))
    assert (person, kinds[header]) == ((), "categorical")


def test_measurements_that_go_with_other_columns_are_no_people():
    real = visits(dose=lambda n: n + 1, square=lambda n: (n + 1) ** 2, band=lambda n: "abcde"[n // 10])
    real = real.with_columns(pl.col("pulse") + pl.col("dose"), cost_per_person=pl.col("dose") * 7 + 101)
    assert described(real)[0] == ()


def test_a_patient_goes_before_a_visit_and_a_visit_before_a_doctor():
    real = visits(
        240, 3, doctor_id=lambda n: n // 12, visit_id=lambda n: 500 + n, patient_id=lambda n: n // 3
    ).with_columns(field=pl.col("doctor_id") % 3)
    assert described(real)[0] == ("patient_id",)
    assert described(real)[2]["doctor_id"] == "key"
    assert described(real.drop("patient_id"))[0] == ("visit_id",)
    assert described(real.drop("patient_id", "visit_id"))[0] == ("doctor_id",)
    assert described(real.with_columns(patient_id=pl.int_range(720)))[0] == ()


def test_without_an_id_a_name_or_an_address_is_the_person():
    full, first, last = (names(50, part=part) for part in ("name", "first_name", "last_name"))
    assert described(visits(who=full.__getitem__))[:2] == (("who",), 50)
    assert described(visits(to="a{}@example.org".format))[:2] == (("to",), 50)
    assert described(visits(x=lambda n: f"212-555-{1000 + n}"))[:2] == (("x",), 50)
    assert described(visits(username="zork{}".format))[:2] == (("username",), 50)
    both = visits(first_name=lambda n: first[n // 2], last_name=lambda n: last[n % 25])
    assert described(both)[:2] == (("first_name", "last_name"), 50)
    assert described(visits(who=full.__getitem__, x=code))[0] == ("x",)


def test_employees_are_not_their_managers():
    managers = names(30)
    staff = visits(
        600, 1, id=int, manager_id=lambda n: n % 30, manager=lambda n: managers[n % 30], floor=lambda n: n % 3
    )
    person, _, kinds = described(staff)
    assert (person, kinds["manager_id"], kinds["manager"]) == ((), "key", "sensitive")


def test_a_placeholder_is_nobody():
    assert described(visits(100, 4, customer_id=lambda n: 0 if n < 30 else n))[1] == 70 + 30 * 4


@pytest.mark.parametrize("people", [8, 60])
def test_what_is_one_persons_alone_is_sensitive_however_often_it_repeats(people):
    real = visits(
        people,
        30,
        patient_id=code,
        handle=lambda n: f"zork{chr(97 + n % 26) * (1 + n // 26)}",
        line=lambda n: 612_345_677 + 1_234_567 * n,
        sex=sex,
        born=lambda n: f"19{30 + n}-03-04",
        height=lambda n: 150 + 7 * n % 41,
    )
    kinds = described(real)[2]
    assert kinds["line"] == "sensitive"
    assert [kinds[c] for c in ("handle", "sex", "born", "height")] == [
        "sensitive",
        "categorical",
        "date",
        "numeric",
    ]


@pytest.mark.parametrize("parent", ["absent", "small", "public"])
def test_a_child_has_its_people_whatever_became_of_its_parent(parent):
    count = 12 if parent == "small" else 40
    tables = {"visits": visits(count, who=code, sex=sex), "other": visits()}
    config = {}
    if parent != "absent":
        tables["patients"] = pl.DataFrame({"id": map(code, range(count))})
        link = {"child": "visits", "columns": "who", "parent": "patients", "references": "id"}
        config = {"relationships": [link], "tables": {"patients": {"public": parent == "public"}}}
    person, people, kinds = described(tables, "visits", **config)
    assert (person, people, kinds["who"]) == (("who",), count, "key")


def test_a_parent_of_things_is_no_person():
    tables = {
        "sales": visits(400, 1, item=lambda n: n % 100, buyer=lambda n: n % 30),
        "products": pl.DataFrame({"id": range(100)}),
        "customers": pl.DataFrame({"id": range(30)}),
    }
    item, buyer = (
        {"child": "sales", "columns": column, "parent": parent, "references": "id"}
        for column, parent in (("item", "products"), ("buyer", "customers"))
    )
    assert described(tables, "sales", relationships=[item, buyer])[:2] == (("buyer",), 30)
    tables["sales"] = tables["sales"].drop("buyer")
    assert described(tables, "sales", relationships=[item])[:2] == ((), 400)


@pytest.mark.parametrize(
    ("header", "person"), [("patient_id", ("patient_id",)), ("id", ("id",)), ("order_id", ())]
)
def test_a_table_that_is_named_for_things_can_still_hold_the_rows_of_people(header, person):
    tables = {"tests": visits(**{header: code}), "wards": visits()}
    assert described(tables, "tests")[0] == person


@pytest.mark.parametrize("copies", [[2], [6], [1, 2, 3, 4], [2] * 199 + [1], [1] * 199 + [2]])
@pytest.mark.parametrize("each", [1, 4])
def test_duplicated_rows_change_no_kind_and_no_person(copies, each):
    real = visits(200 // each, each, alike=True, x=code, state=lambda n: "abcdefg"[n % 7])
    real = real.with_columns(row=pl.int_range(200), token=pl.col("cost").hash().cast(pl.String) + "q")
    duplicated = real[np.arange(200).repeat(np.resize(copies, 200))]
    person, people, kinds = described(duplicated)
    assert (person, kinds) == described(real)[::2]
    assert people == pytest.approx(200 // each, abs=1)


def test_people_who_are_identical_by_chance_stay_apart():
    rng = np.random.default_rng(0)
    coarse = pl.DataFrame(
        {name: rng.integers(18, 18 + size, 2000) for name, size in zip("abc", (70, 6, 4), strict=True)}
    )
    assert described(coarse) == ((), 2000, dict.fromkeys("abc", "numeric"))


def test_the_training_part_keeps_the_person_of_the_whole():
    real = read_dataset(visits(20, x=code, sex=sex), "real", load_config({}))
    training, _ = split_dataset(real, 0.3, 0)
    people = prepare_real(training, None, training.config).people
    assert people.groupings["table"].columns == ("x",) and people.count("table") < 20


def test_the_default_order_is_a_date_that_changes_within_a_person():
    real = visits(patient_id=code, born=lambda n: f"19{30 + n}-03-04")
    assert prepare_real(real, None, load_config({})).people.groupings["table"].order == ("seen",)
