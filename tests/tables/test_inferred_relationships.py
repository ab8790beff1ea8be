import pickle

import msgspec
import numpy as np
import polars as pl
import pytest

from synth_gate import evaluate, load_config
from synth_gate.tables.datasets.read import read_dataset


def shop(seed, orphans=0):
    rng = np.random.default_rng(seed)
    ids, counts = np.arange(1, 401), rng.poisson(3, 400) + 1
    buyers = ids.repeat(counts)
    buyers[:orphans] += 1000
    return {
        "customers": pl.DataFrame({"id": ids, "age": rng.integers(18, 90, 400), "num_orders": counts}),
        "orders": pl.DataFrame(
            {
                "id": np.arange(1, len(buyers) + 1),
                "customer_id": buyers,
                "amount": rng.lognormal(3, 1, len(buyers)).round(2),
            }
        ),
    }


def links(tables, config=None):
    return [link.label for link in read_dataset(tables, "real", load_config(config)).config.relationships]


def test_orphans_fail_without_a_config_and_whole_families_pass():
    assert evaluate(shop(1), shop(2)).gate.passed
    assert "orphan_rate" in {reason.metric for reason in evaluate(shop(1), shop(2, orphans=3)).gate.reasons}


def test_an_empty_list_has_the_tables_judged_one_by_one_with_a_warning():
    evaluation = evaluate(shop(1), shop(2, orphans=3), config={"relationships": []})
    assert evaluation.gate.passed
    assert [f.severity for f in evaluation.findings if f.message.id == "no_relationships"] == ["warning"]


@pytest.mark.parametrize("count", ["num_orders", "orders", "sort_order"])
def test_a_number_that_lies_among_another_tables_ids_is_no_key(count):
    tables = shop(1)
    tables["customers"] = tables["customers"].rename({"num_orders": count})
    assert links(tables) == ["orders.customer_id → customers"]


def test_of_two_tables_with_one_key_the_namesake_is_the_parent():
    tables = shop(1)
    tables["customers"] = tables["customers"].rename({"id": "customer_id"})
    tables = {"addresses": tables["customers"].select("customer_id", floor=pl.col("age") % 5)} | tables
    assert links(tables) == ["addresses.customer_id → customers", "orders.customer_id → customers"]


@pytest.mark.parametrize(
    "table, column", [("tbl_customer", "customer_id"), ("people", "person_id"), ("Clients", "OldClientKey")]
)
def test_a_key_is_found_under_the_usual_names(table, column):
    customers, orders = shop(1).values()
    tables = {table: customers, "orders": orders.rename({"customer_id": column})}
    assert links(tables) == [f"orders.{column} → {table}"]


def test_codes_show_their_parent_under_any_name_and_a_counter_does_not():
    customers, orders = shop(1).values()
    orders = orders.rename({"customer_id": "payer_id"})
    assert links({"customers": customers, "orders": orders}) == []
    coded = {
        "customers": customers.with_columns(id=pl.format("C-{}", "id")),
        "orders": orders.with_columns(payer_id=pl.format("C-{}", "payer_id")),
    }
    assert links(coded) == ["orders.payer_id → customers"]


@pytest.mark.parametrize("table", ["orders", "calls"])
def test_a_customers_nth_order_refers_to_no_order(table):
    tables = shop(1) | {"calls": shop(2)["orders"]}
    tables[table] = tables[table].with_columns(order_number=pl.int_range(1, pl.len() + 1).over("customer_id"))
    assert links(tables) == ["orders.customer_id → customers", "calls.customer_id → customers"]


@pytest.mark.parametrize(
    "table, found", [("employees", ["employees.manager_id → employees"]), ("projects", [])]
)
def test_only_people_have_their_manager_in_their_own_table(table, found):
    rows = pl.DataFrame({"id": range(1, 101)}).with_columns(manager_id=pl.col("id") // 10 + 1)
    assert links({table: rows, "rooms": pl.DataFrame({"area": [12, 30]})}) == found


def test_tables_that_each_number_their_rows_are_unrelated():
    assert links({name: t.select(pl.last(), row_id="id") for name, t in shop(1).items()}) == []


def test_without_a_namesake_the_children_belong_to_the_fullest_table():
    customers, orders = shop(1).values()
    details = customers.rename({"id": "customer_id"})
    tables = {"consent": details.drop("age"), "details": details, "orders": orders}
    assert links(tables) == ["consent.customer_id → details", "orders.customer_id → details"]


def test_repeated_ids_without_a_parent_get_a_warning():
    def referred(seed):
        tables = shop(seed)
        tables["orders"] = tables["orders"].with_columns(client_id=pl.col("customer_id").shuffle(seed))
        return tables

    def warned(evaluation):
        return [f.text.split()[0] for f in evaluation.findings if f.message.id == "keys_without_relationship"]

    assert warned(evaluate(referred(1), referred(2))) == ["“orders.client_id”"]
    assert warned(evaluate(shop(1), shop(2))) == []


def test_a_declared_relationship_is_the_only_one():
    tables = shop(1) | {"calls": shop(1)["orders"]}
    declared = {"child": "calls", "columns": "customer_id", "parent": "customers", "references": "id"}
    assert links(tables, {"relationships": [declared]}) == ["calls.customer_id → customers"]


def test_what_was_not_found_in_the_whole_is_not_sought_in_a_part():
    whole = read_dataset(shop(1, orphans=200), "real", load_config(None)).config
    assert links(shop(1), whole) == []


@pytest.mark.parametrize("given, found", [(None, 1), ({"relationships": []}, 0)])
def test_a_stored_config_keeps_whether_to_infer(given, found):
    config = load_config(given)
    for stored in (pickle.loads(pickle.dumps(config)), msgspec.yaml.decode(msgspec.yaml.encode(config))):
        assert len(links(shop(1), stored)) == found
