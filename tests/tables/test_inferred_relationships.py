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
