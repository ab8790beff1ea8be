"""A consumer. It depends on `approved`, so it never sees a table that failed."""

import dagster as dg
import polars as pl


@dg.asset(
    ins={"bank": dg.AssetIn(["bank", "approved"])},
    group_name="analytics",
    kinds={"polars"},
    automation_condition=dg.AutomationCondition.eager(),
)
def spending_by_category(bank: dict[str, pl.DataFrame]) -> pl.DataFrame:
    """What the synthetic customers spend in each category."""
    return bank["transactions"].group_by("category").agg(pl.col("amount").sum()).sort("category")
