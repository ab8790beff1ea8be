"""Blocks, histories and identifiers, and the counts that they share."""

import numpy as np
import polars as pl
import pytest
from factories.privacy import copied, failed, leak_test
from factories.tables import comparisons, jittered, mixed_in, people
from faker import Faker

from synth_gate import InputError, evaluate, explain
from synth_gate.metrics import text
from synth_gate.metrics.privacy.leaks.cells import is_evenly_spread
from synth_gate.metrics.privacy.leaks.counts import MatchCounter
from synth_gate.metrics.privacy.leaks.equal import Items, count_equal
from synth_gate.metrics.privacy.leaks.values import expected_collisions

REAL, FRESH = people(3000, 0), people(3000, 1)


def items(*values):
    return Items(np.array(values, np.uint64))


def test_one_persons_matches_add_up_to_one():
    cuts, scores = np.array([3.0, 1.0]), np.array([5.0, 4.0, 2.0, 1.0, 0.0])
    assert MatchCounter(cuts, scores, 1.0, None, 100).hits.tolist() == [2, 4]
    assert MatchCounter(cuts, scores, 0.75, np.array([7, 7, 8, 7, 9]), 100).hits.tolist() == [1, 1.75]


def test_where_most_people_are_hit_often_each_counts_as_the_median_one_does():
    # 1, 100 and 900 hits are cut to 1, 100 and 100, and three people are worth at most 60.
    people = np.repeat([0, 1, 2], [1, 100, 900])
    assert MatchCounter(np.zeros(1), np.zeros(1001), 1.0, people, 3).hits.item() == pytest.approx(
        201 * 60 / 300
    )


@pytest.mark.parametrize("patients", [4, 12, 40])
def test_a_noisy_copy_of_a_few_peoples_many_rows_is_found(patients):
    real, fresh = (
        frame.with_columns(patient_id=pl.int_range(3000) % patients + 100 * seed)
        for seed, frame in enumerate((REAL, FRESH))
    )
    config = {"person": "patient_id"}
    assert copied(real, fresh, config).value == 0
    assert copied(real, jittered(real, real).with_columns(fresh["patient_id"]), config).value > 0.5


def test_pairs_on_either_side_predict_twice_as_many_across():
    recurring, as_often = count_equal([items(1, 2, 3, 3, 4, 4, 5, 6), items(1, 2, 2, 7, 7, 8, 9, 10)])
    assert (recurring.hits.item(), recurring.real.hits.item(), recurring.synthetic.hits.item()) == (2, 4, 3)
    assert (as_often.hits.item(), as_often.real.hits.item(), as_often.synthetic.hits.item()) == (1, 4, 2)


def twice(frame, share, seed):
    return pl.concat([frame, frame.sample(fraction=share, seed=seed)])


CHANGES = {
    "row dropped": lambda frame: frame[1:],
    "row repeated": lambda frame: pl.concat([frame, frame[-1]]),
    "row added": lambda frame: pl.concat([frame, people(1, 9)]),
    "reversed": pl.DataFrame.reverse,
    "a third twice": lambda frame: twice(frame, 0.3, frame.height),
    "all but one twice": lambda frame: pl.concat([frame, frame[1:]]),
}


@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
def test_no_change_of_a_side_switches_the_verdict(change):
    verbatim, noisy = mixed_in(REAL[:60], FRESH), mixed_in(jittered(REAL[:60], REAL), FRESH)
    usual = copied(REAL, noisy).detail["p_values"]["near rows"]
    for on_real, on_synthetic in (
        (change, pl.DataFrame.clone),
        (pl.DataFrame.clone, change),
        (change, change),
    ):
        assert copied(on_real(REAL), on_synthetic(FRESH)).value == 0
        assert copied(on_real(REAL), on_synthetic(verbatim)).value > 0
        found = copied(on_real(REAL), on_synthetic(noisy)).detail["p_values"]["near rows"]
        assert np.log10(found) == pytest.approx(np.log10(usual), rel=0.1)


def test_a_scaled_copy_of_two_columns_less_a_row_is_found():
    real = REAL["income", "height"]
    assert copied(real, real[1:] * 1.1).value > 0.3


def residents(seed, rows=4000):
    rng = np.random.default_rng(seed)
    block = {"zip": [f"Z{n:03}" for n in rng.integers(400, size=rows)], "sex": rng.choice(list("fm"), rows)}
    return people(rows, seed).with_columns(pl.DataFrame(block | {"born": rng.integers(1940, 2005, rows)}))


@pytest.mark.parametrize("config", [None, {"quasi_identifiers": ["zip", "born", "sex"]}])
@pytest.mark.parametrize("rows", [400, 4000])
def test_a_block_beside_fresh_columns_is_found_and_named(rows, config):
    real, fresh = residents(0), residents(1)
    block = mixed_in(real["zip", "born", "sex"][:rows], fresh["zip", "born", "sex"])
    metric = copied(real, fresh.with_columns(block), config)
    assert metric.value > 0.5 * rows / 4000 and {"zip", "born"} <= set(metric.columns) <= set(block.columns)
    assert copied(real, fresh, config).value == 0


def test_a_quasi_identifier_that_the_table_lacks_is_an_error():
    with pytest.raises(InputError, match="no column 'postcode'"):
        copied(REAL, FRESH, {"quasi_identifiers": ["age", "postcode"]})


def test_a_calendar_that_the_generator_keeps_is_no_block():
    def weather(seed):
        day = pl.date_range(pl.date(2020, 1, 1), pl.date(2022, 12, 31), eager=True)
        parts = {"year": day.dt.year(), "month": day.dt.month(), "dom": day.dt.day(), "dow": day.dt.weekday()}
        days = pl.DataFrame({"date": day} | parts).join(pl.DataFrame({"site": list("abc")}), how="cross")
        return days.with_columns(rain=np.random.default_rng(seed).gamma(2, 3, days.height).round(2))

    assert copied(weather(0), weather(1)).detail["people_copied"]["blocks"] == 0


def test_a_schedule_is_evenly_spread_and_independent_draws_are_not():
    rng = np.random.default_rng(0)
    assert is_evenly_spread(np.arange(800) * 3 // 4 * 1.0)
    draws = rng.integers(600, size=800) * 1.0, rng.normal(size=5000), np.ones(9), np.full(9, np.nan)
    assert not any(map(is_evenly_spread, draws))


def invoices(seed, days=600):
    """One or two a day."""
    rng, issued = np.random.default_rng(seed), 19_000 + np.arange(800) * days // 800
    terms, net = rng.choice([14, 30, 60], 800), rng.uniform(20, 4000, 800).round(2)
    columns = {"issued": issued, "terms": terms, "due": issued + terms, "net": net}
    frame = pl.DataFrame(columns | {"status": rng.choice(["paid", "open"], 800, p=[0.8, 0.2])})
    return frame.with_columns(pl.col("issued", "due").cast(pl.Date))


@pytest.mark.parametrize("days", [517, 600, 750])
def test_evenly_spread_dates_are_met_by_chance_and_hide_no_copy(days):
    real, fresh = invoices(0, days).sample(640, seed=0, shuffle=True), invoices(1, days)
    result = leak_test(real, fresh)
    assert result.metrics[0].value == 0 and not result.blockers
    assert copied(real, real.with_columns(fresh["net", "status"][:640])).value > 0.3
    assert copied(real, pl.concat([real[:64].with_columns(pl.col("net") + 1), fresh[64:]])).value > 0


def test_a_mostly_empty_schedule_hides_no_near_copy():
    day = pl.when(pl.int_range(3000) < 150).then(pl.int_range(3000))
    real, fresh = (frame.with_columns(day=day) for frame in (REAL, FRESH))
    near = jittered(REAL, REAL).with_columns(real["day"].cast(float))
    assert copied(real, pl.concat([fresh[:2700], near[2700:]], how="vertical_relaxed")).value > 0.05


def visits(seed, patients=1000):
    """Every single row has many equals."""
    rng = np.random.default_rng(seed)
    whose = np.repeat(np.arange(patients), rng.integers(5, 12, patients))
    columns = {"patient_id": whose + 10_000 * seed, "band": rng.choice(list("abcd"), patients)[whose]}
    return pl.DataFrame(columns | {name: rng.choice(list("uvwxyz"), len(whose)) for name in ("ward", "code")})


def test_two_percent_of_histories_fail_alone_and_under_a_parent_table():
    real, fresh = visits(1), visits(2)
    taken = real.filter(pl.col("patient_id") < 10_020).with_columns(pl.col("patient_id") + 10_000)
    leaky = pl.concat([taken, fresh.filter(pl.col("patient_id") >= 20_020)])
    link = {"child": "visits", "columns": "patient_id", "parent": "patients", "references": "patient_id"}

    def with_parent(frame):
        return {"patients": frame.select("patient_id").unique(maintain_order=True), "visits": frame}

    for form, config in ((pl.DataFrame.clone, None), (with_parent, {"relationships": [link]})):
        assert [copied(form(real), form(side), config).value for side in (fresh, leaky)] == [0, 0.02]


def households(seed):
    """Patients live in fours, and their many readings lie so close that no single one stands out."""
    rng, ids = np.random.default_rng(seed), 10_000 * seed + np.arange(400)
    level, start = rng.normal(100, 20, (2, 400)).repeat(20, axis=1)
    return {
        "patients": pl.DataFrame({"id": ids, "household_id": ids // 4, "age": rng.integers(20, 90, 400)}),
        "readings": pl.DataFrame(
            {
                "id": ids.repeat(20),
                "days": (30 * start + rng.normal(0, 300, 8000)).round(),
                "value": (level + rng.normal(0, 10, 8000)).round(),
            }
        ),
    }


def test_noisy_children_are_found_under_fresh_parents_who_live_with_other_people():
    real, fresh, rng = households(1), households(2), np.random.default_rng(0)
    noisy = real["readings"].with_columns(
        id=pl.Series(20_000 + rng.permutation(400).repeat(20)),
        days=pl.col("days") + pl.Series(rng.integers(-8, 9, 8000)),
        value=pl.col("value") + pl.Series(rng.integers(-1, 2, 8000)),
    )
    link = {"child": "readings", "columns": "id", "parent": "patients", "references": "id"}
    config = {"tables": {"patients": {"person": "household_id"}}, "relationships": [link]}
    assert copied(real, fresh, config).value == 0
    assert copied(real, fresh | {"readings": noisy}, config).detail["people_copied"]["histories"] > 50
    listed = explain(real, fresh | {"readings": noisy}, config=config).filter(table="readings")
    assert listed["row"].n_unique() > 7000


def payments(seed):
    rng = np.random.default_rng(seed)
    days = rng.integers(1, 40, (400, 9)).cumsum(axis=1).ravel()
    return pl.DataFrame(
        {
            "account_id": 10_000 * seed + np.arange(400).repeat(9),
            "paid": np.datetime64("2022-01-01") + days,
            "amount": rng.lognormal(4, 1, 3600).round(2),
        }
    )


def test_noisy_amounts_are_found_although_their_dates_moved_and_a_row_is_lost():
    real, fresh, rng = payments(1), payments(2), np.random.default_rng(0)
    taken = (real["amount"][:900] * pl.Series(rng.normal(1, 0.01, 900))).round(2)
    leaky = fresh.with_columns(fresh["amount"].clone().scatter(np.arange(900), taken))
    leaky = leaky.filter((pl.int_range(3600) % 9 != 6) | (pl.int_range(3600) >= 900))
    assert copied(real, fresh).value == 0
    assert copied(real, leaky).detail["people_copied"]["histories"] > 70
    listed = explain(real, leaky).filter(metric="copied_rows")["row"]
    assert (listed < 800).sum() > 500 and (listed >= 800).sum() < 80


def test_noise_on_prices_that_everyone_pays_is_no_copy():
    rng = np.random.default_rng(0)
    prices = rng.lognormal(4, 1, 100).round(2)

    def customers(seed, noise):
        weeks = (rng.integers(91, size=(2000, 1)) + np.arange(9)).ravel()
        paid = (prices[weeks] * rng.normal(1, noise, len(weeks))).round(2)
        return pl.DataFrame({"account_id": 10_000 * seed + np.arange(2000).repeat(9), "amount": paid})

    assert copied(customers(1, 0), customers(2, 0.01)).value == 0


def test_runs_of_events_inside_fresh_people_are_found():
    real, fresh = visits(1), visits(2)
    early = (pl.int_range(pl.len()).over("patient_id") < 5) & (pl.col("patient_id") % 10_000 < 100)
    rows, runs = fresh.select(early).to_series().arg_true(), real.filter(early)
    leaky = fresh.with_columns(fresh[name].clone().scatter(rows, runs[name]) for name in ("ward", "code"))
    assert copied(real, leaky).detail["people_copied"]["histories"] > 50


def test_chance_meetings_follow_the_density_of_the_values():
    def numbers(seed, top):
        return pl.Series([f"x{n:09}" for n in np.random.default_rng(seed).choice(top, 1000, replace=False)])

    for top in (10**4, 10**6, 10**9):
        assert expected_collisions(numbers(0, top), numbers(1, top)) == pytest.approx(1e6 / top, rel=0.6)


def leakage(real, synthetic):
    return text.measure(*comparisons(real, synthetic).tables.values()).metrics[0].value


def test_five_passport_numbers_are_a_leak_and_common_first_names_are_not():
    def holders(seed):
        rng = np.random.default_rng(seed)
        names = [f"{a}{b}{c}a".title() for a, b, c in rng.choice(list("abdeiklmnorst"), (300, 3))]
        passports = [f"P{number:08}" for number in rng.integers(10**8, size=300)]
        return people(300, seed).with_columns(first_name=pl.Series(names), passport=pl.Series(passports))

    real, fresh = holders(0), holders(1)
    assert real["first_name"].is_in(fresh["first_name"].implode()).sum() > 20
    assert leakage(real, fresh) == 0
    replayed = pl.concat([real["passport"][:5], fresh["passport"][5:]])
    assert leakage(real, fresh.with_columns(replayed)) == pytest.approx(5 / 300, rel=0.01)


def test_a_managers_name_is_one_persons_however_many_report_to_them():
    def staff(seed):
        rng = np.random.default_rng(seed)
        parts = ["".join(letters).title() for letters in rng.choice(list("abdeiklmnorst"), (60, 6))]
        managers = [f"{first} {last}" for first, last in zip(parts[:30], parts[30:], strict=True)]
        return people(600, seed).with_columns(manager_name=rng.choice(managers, 600))

    assert not leakage(staff(0), staff(1))
    assert leakage(staff(0), staff(1).with_columns(staff(0)["manager_name"].shuffle(0))) > 0.9


def test_the_privacy_score_says_how_large_a_leak_could_have_gone_unseen():
    evaluation = evaluate(REAL[:600], FRESH[:600])
    size = evaluation.metric("copied_rows").detail["smallest_copy_seen"]["people"]
    assert (
        f"fewer than about {size} people, or {size / 6:.2g}% of them" in evaluation.score("privacy").text.en
    )


@pytest.mark.parametrize(
    ("name", "draw", "reformat"),
    [
        ("phone", lambda f: f.numerify("(2##) 5##-####"), "+1" + pl.all().str.replace_all(r"\D", "")),
        ("name", lambda f: f"{f.first_name()} {f.last_name()}", pl.all().str.replace("(.+) (.+)", "$2, $1")),
        ("email", lambda f: f.email(), pl.all().str.replace("@.*", "@made.test")),
    ],
)
def test_reformatted_identifiers_are_replayed_and_made_up_ones_are_not(name, draw, reformat):
    faker = Faker()
    faker.seed_instance(0)
    real, fresh = (pl.DataFrame({name: [draw(faker) for _ in range(3000)]}) for _ in range(2))
    assert leakage(REAL.hstack(real), FRESH.hstack(fresh)) == 0
    assert leakage(REAL.hstack(real), FRESH.hstack(real.select(reformat.alias(name)))) > 0.5


def test_a_given_and_a_family_name_count_together_in_a_small_table():
    def company(seed, shared=0):
        faker = Faker()
        names = []
        for row in range(8):
            faker.seed_instance(row + 100 * seed * (row >= shared))
            names.append({"first_name": faker.first_name(), "last_name": faker.last_name()})
        return {"staff": pl.DataFrame(names).hstack(people(8, seed)), "customers": people(200, seed)}

    assert [failed(evaluate(company(0), company(seed))) for seed in range(1, 9)] == [set()] * 8
    assert "sensitive_leakage" in failed(evaluate(company(0), company(1, shared=3)))


@pytest.mark.parametrize(("name", "cells"), [("ssn", "{}"), ("extra", "AB{}")])
def test_a_few_numbers_are_identifiers_by_their_header_or_their_form(name, cells):
    def table(seed, rows):
        numbers = np.random.default_rng(seed).integers(10**6, 10**9, rows).tolist()
        return pl.Series(name, [*map(cells.format, numbers), *[None] * (3000 - rows)])

    real, fresh = (table(seed, 3000 if name == "ssn" else 4) for seed in (0, 1))
    assert leakage(REAL.with_columns(real), FRESH.with_columns(pl.concat([real[:4], fresh[4:]]))) > 0


def test_a_block_is_found_among_many_measurements():
    def wide(seed):
        labs = pl.DataFrame(np.random.default_rng(seed).normal(50, 10, (4000, 40)).round(1))
        return residents(seed)["zip", "born", "sex"].hstack(labs)

    assert copied(wide(0), wide(1).with_columns(wide(0)["zip", "born", "sex"])).value > 0.5


def test_a_part_of_a_rescaled_copy_is_found():
    real, fresh = (pl.DataFrame(np.random.default_rng(s).normal(100, 10, (1000, 6)).round(2)) for s in (0, 1))
    assert copied(real, real[:600] * 1.1).value > 0.5
    assert copied(real, fresh * 1.1).value == 0


def test_rows_that_meet_by_chance_are_no_rescaled_copy():
    def purchases(seed, outliers):
        rng = np.random.default_rng(seed)
        prices = np.random.default_rng(9).normal(100, 10, (2500, 5)).round()[rng.integers(2500, size=1500)]
        prices[:outliers, 0] = 160
        return pl.DataFrame(prices)

    assert copied(purchases(0, 0), purchases(1, 20)).value == 0
