"""Rules within a person and across tables are learned, and count in `impossible_rows`."""

import numpy as np
import polars as pl
import pytest
from factories.balances import STATEMENTS, meter, statements
from factories.quality import compare, is_red

from synth_gate.drills import drill
from synth_gate.metrics.quality import impossible_rows
from synth_gate.model.config import load_config
from synth_gate.report.messages import say
from synth_gate.tables.datasets.prepare import prepare_real
from synth_gate.tables.rules import related_learning
from synth_gate.tables.rules.declared import declare
from synth_gate.tables.rules.related_learning import learn_related

DAY = np.datetime64("2022-01-01")
BY_ACCOUNT = {"person": "account", "order": "day"}
SHOP = {
    "relationships": [
        {"child": "orders", "columns": "customer", "parent": "customers", "references": "id"},
        {"child": "lines", "columns": "order", "parent": "orders", "references": "id"},
    ]
}


def ledger(seed, accounts=150):
    rng = np.random.default_rng(seed)
    account = np.repeat(np.arange(accounts), rng.integers(2, 12, accounts))
    rows = len(account)
    frame = pl.DataFrame(
        {
            "account": account,
            "gap": rng.integers(1, 30, rows),
            "branch": rng.choice(list("NESW"), accounts)[account],
            "type": rng.choice(["in", "out", "fee"], rows),
            "amount": rng.lognormal(3, 1, rows).round(2),
            "mood": rng.choice(["glad", "sad"], rows),
            "rare": rng.random(rows) < 0.004,
            "noise": rng.normal(size=rows).round(2),
        }
    )
    signed = pl.when(type="in").then("amount").otherwise(-pl.col("amount"))
    return frame.with_columns(
        day=pl.lit(DAY) + pl.duration(days=pl.col("gap").cum_sum().over("account")),
        balance=signed.cum_sum().over("account").round(2),
        visit=pl.int_range(pl.len()).over("account"),
        mileage=(pl.col("noise").abs() * 50).round().cum_sum().over("account"),
        turnover=pl.col("amount").sum().over("account").round(2),
        role=pl.when(pl.col("noise").arg_max().over("account") == pl.int_range(pl.len()).over("account"))
        .then(pl.lit("main"))
        .otherwise(pl.lit("other")),
    ).select(pl.exclude("gap"))


def shop(seed, count=150):
    rng = np.random.default_rng(seed)
    customer = np.repeat(np.arange(count), rng.poisson(2, count))
    order = np.repeat(np.arange(len(customer)), rng.integers(1, 6, len(customer)))
    joined, city = DAY + rng.integers(0, 700, count), rng.choice(list("ABCDEFG"), count)
    placed = joined[customer] + rng.integers(0, 200, len(customer))
    price, units = rng.lognormal(2, 1, len(order)).round(2), rng.integers(1, 4, len(order))
    orders = pl.DataFrame(
        {
            "id": np.arange(len(customer)),
            "customer": customer,
            "placed": placed,
            "town": city[customer],
            "total": np.bincount(order, price * units).round(2),
            "size": np.bincount(order),
        }
    )
    customers = pl.DataFrame({"id": np.arange(count), "joined": joined, "city": city})
    latest = orders.group_by(id="customer").agg(latest=pl.col("placed").max())
    return {
        "customers": customers.join(latest, on="id", how="left", maintain_order="left"),
        "orders": orders,
        "lines": pl.DataFrame({"order": order, "price": price, "units": units}),
    }


def learned(real, config, table=None):
    prepared = prepare_real(real, None, load_config(config))
    return {rule.name: rule for rule in learn_related(prepared.context(table or next(iter(prepared.tables))))}


def swapped(frame, column, share):
    rng = np.random.default_rng(0)
    rows, donors = np.flatnonzero(rng.random(frame.height) < share), np.arange(frame.height)
    donors[rows] = rng.permutation(rows)
    return frame.with_columns(frame[column][donors])


def judged(real, synthetic, config, table=None):
    return impossible_rows.measure(compare(real, synthetic, table=table, **config)).metrics[0]


IN_A_LEDGER = {
    "constant(branch)",
    "summary(turnover)",
    "balance(balance, amount, type)",
    "counter(visit)",
    "monotone(mileage)",
    "one(role)",
}
IN_ORDERS = {
    "copy(town)",
    "summary(total)",
    "summary(size)",
    "dated(placed, customers.joined)",
    "dated(placed, customers.latest)",
    "some(lines)",
}


def test_a_persons_rules_are_learned_and_no_others():
    assert set(learned(ledger(0), BY_ACCOUNT)) - {"some(role)"} == IN_A_LEDGER


def test_a_lone_table_has_the_rules_that_it_has_under_a_parent():
    tables = {"accounts": pl.DataFrame({"id": range(150)}), "ledger": ledger(0)}
    link = {"child": "ledger", "columns": "account", "parent": "accounts", "references": "id"}
    assert set(learned(tables, {"relationships": [link]}, "ledger")) == set(learned(ledger(0), BY_ACCOUNT))


def test_rules_across_tables_are_learned_and_no_others():
    found = {name: learned(shop(0), SHOP, name) for name in ("customers", "orders", "lines")}
    assert [set(rules) for rules in found.values()] == [{"summary(latest)"}, IN_ORDERS, set()]
    said = say(found["orders"]["summary(total)"].message)
    assert said == "“total” is the sum of “price × units” over the related rows of “lines”."


def test_a_sample_of_people_shows_the_same_rules(monkeypatch):
    monkeypatch.setattr(related_learning, "MOST_ROWS", 100)
    assert set(learned(shop(0, 400), SHOP, "orders")) == IN_ORDERS


def test_dirty_rows_still_have_rules():
    real = ledger(0, 600)
    for column in ("branch", "balance"):
        real = swapped(real, column, 0.003)
    assert {"constant(branch)", "balance(balance, amount, type)"} <= set(learned(real, BY_ACCOUNT))


def test_a_balance_can_have_a_column_for_each_direction():
    real = ledger(0).with_columns(
        credit=pl.when(type="in").then("amount"), debit=pl.when(pl.col("type") != "in").then("amount")
    )
    real = real.with_columns(opening=pl.col("balance").shift(fill_value=0).over("account")).drop("amount")
    assert {"balance(balance, credit, debit)", "carried_over(opening)"} <= set(learned(real, BY_ACCOUNT))


def test_a_balance_is_found_behind_many_other_numbers():
    real = ledger(0).with_columns(
        credit=pl.when(type="in").then("amount"), debit=pl.when(pl.col("type") != "in").then("amount")
    )
    others = pl.DataFrame(np.random.default_rng(0).normal(size=(real.height, 30)))
    assert "balance(balance, credit, debit)" in learned(others.hstack(real.drop("amount")), BY_ACCOUNT)


@pytest.mark.parametrize(("make", "config", "table"), [(ledger, BY_ACCOUNT, "table"), (shop, SHOP, "orders")])
def test_a_rule_means_the_same_once_it_is_declared(make, config, table):
    spoilt = make(1) if table == "orders" else {table: make(1)}
    for column in set(spoilt[table].columns) - {"account", "id", "customer"}:
        spoilt[table] = spoilt[table].with_columns(spoilt[table][column].shuffle(len(column)))
    real, synthetic = compare(make(0), spoilt, table=table, **config).row_contexts
    for rule in learn_related(real):
        broken = rule.broken_in(synthetic).fill_null(False)
        assert broken.any() or rule.name == "some(lines)"
        assert declare("rule", rule.sql, real).broken_in(synthetic).fill_null(False).to_list() == list(broken)


@pytest.mark.parametrize("column", ["branch", "amount", "visit", "mileage", "turnover", "role"])
def test_a_broken_rule_within_a_person_is_red(column):
    metric = judged(ledger(0), swapped(ledger(1), column, 0.3), BY_ACCOUNT)
    assert is_red(metric) and column in metric.columns


@pytest.mark.parametrize("column", ["town", "total", "placed"])
def test_a_broken_rule_across_tables_is_red(column):
    fresh = shop(1)
    metric = judged(shop(0), fresh | {"orders": swapped(fresh["orders"], column, 0.4)}, SHOP, "orders")
    assert is_red(metric) and column in metric.columns


def test_fresh_people_pass_in_any_order_of_the_file_although_dates_tie():
    real, fresh = (ledger(seed).with_columns(pl.col("day").dt.truncate("2w")) for seed in (0, 1))
    assert "balance(balance, amount, type)" in learned(real, BY_ACCOUNT)
    assert not is_red(judged(real, fresh.reverse(), BY_ACCOUNT))


def test_a_rule_can_be_switched_off():
    config = BY_ACCOUNT | {"ignore_rules": ["constant(branch)"]}
    assert not is_red(judged(ledger(0), swapped(ledger(1), "branch", 0.3), config))


def test_a_missing_table_leaves_the_other_rules():
    fresh = shop(1)
    assert not is_red(judged(shop(0), {"orders": fresh["orders"], "lines": fresh["lines"]}, SHOP, "orders"))


def test_the_drill_plants_each_fault():
    cases = ["trait_changes", "balance_broken", "children_predated", "totals_wrong", "circle"]
    result = drill(shop(0, 700), config=SHOP, trials=1, cases=cases)
    for case in cases:
        assert ("circle_rate" if case == "circle" else "impossible_rows") in result.rate(case).by_metric


def test_a_table_too_small_for_rules_within_a_row_still_has_its_parents():
    real, fresh = (shop(seed) for seed in (0, 1))
    real["orders"] = real["orders"].unique("customer", keep="first", maintain_order=True).head(45)
    assert not is_red(judged(real, fresh, SHOP, "orders"))
    assert is_red(judged(real, fresh | {"orders": swapped(fresh["orders"], "town", 1)}, SHOP, "orders"))


def test_rows_that_a_join_repeated_make_no_column_constant():
    rows = ledger(0, 600).with_columns(account=pl.int_range(pl.len()).clip(lower_bound=20))
    assert learned(pl.concat([rows] * 3), BY_ACCOUNT) == {}


def test_a_meter_is_checked_between_the_holes_of_its_series():
    assert not is_red(judged(meter(0), meter(1), {}))
    metric = judged(meter(0), swapped(meter(1), "used", 0.3), {})
    assert is_red(metric) and "used" in metric.columns


@pytest.mark.parametrize(("column", "table"), [("opening", "payments"), ("closing", "accounts")])
def test_a_parent_opens_and_closes_its_childrens_balance(column, table):
    real, fresh = statements(0), statements(1)
    assert not is_red(judged(real, fresh, STATEMENTS, table))
    fresh["accounts"] = swapped(fresh["accounts"], column, 0.4)
    assert is_red(judged(real, fresh, STATEMENTS, table))


def spending(seed):
    """Of the orders' 30 amounts, the last two make up what a customer has spent. A third have no order."""
    rng = np.random.default_rng(seed)
    buyers = np.arange(600).repeat(rng.poisson(1.1, 600))
    orders = pl.DataFrame({f"x{at}": rng.integers(1, 90, len(buyers)) for at in range(30)})
    spent = np.bincount(buyers, orders["x28"] * orders["x29"], 600)
    return {
        "customers": pl.DataFrame({"id": np.arange(600), "spent": spent}),
        "orders": orders.with_columns(customer_id=buyers),
    }


def test_a_total_is_found_among_many_amounts_and_is_zero_without_children():
    def impossible(synthetic):
        return impossible_rows.measure(compare(spending(1), synthetic, table="customers")).metrics[0]

    fresh = spending(2)
    assert impossible(fresh).value == 0
    spendthrifts = fresh["customers"].with_columns(pl.col("spent").replace(0, 1500))
    assert is_red(impossible(fresh | {"customers": spendthrifts}))
