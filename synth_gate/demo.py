"""A small made-up bank for `synth-gate demo`: customers, their accounts and their transactions."""

from datetime import date
from typing import Any

import numpy as np
import polars as pl

from synth_gate.arrays import Ints, stream

CUSTOMERS = 1500
YEAR_START = date(2024, 1, 1)

DEMO_CONFIG: dict[str, Any] = {
    "tables": {
        "customers": {
            "primary_key": ["customer_id"],
            "target": "churned",
            "columns": {"email": "sensitive", "note": "text"},
            "rules": {"adult": "age >= 18"},
        },
        "accounts": {"primary_key": ["account_id"]},
        "transactions": {"primary_key": ["transaction_id"]},
    },
    "relationships": [
        {
            "child": "accounts",
            "columns": ["customer_id"],
            "parent": "customers",
            "references": ["customer_id"],
        },
        {
            "child": "transactions",
            "columns": ["account_id"],
            "parent": "accounts",
            "references": ["account_id"],
        },
    ],
    "retrain": {
        "algorithms": [
            # One epoch of these batches is too few steps to learn how the columns go together.
            {"name": "neural", "epochs": 1, "max_epochs": 64, "options": {"batch_size": 128}},
            {"name": "trees"},
        ],
        "fill": {
            "customers.email": "synth_gate.demo:fill_emails",
            "customers.note": "synth_gate.demo:fill_notes",
        },
    },
}

SEGMENTS = np.array(["student", "employed", "business", "retired"])
PRODUCTS = np.array(["current", "savings", "credit card", "business"])
CATEGORIES = np.array(["groceries", "dining", "travel", "rent", "deposit", "supplier"])
CHANNELS = np.array(["card", "online", "transfer", "branch"])
# Each row gives the odds of the later list's entries, for one entry of the earlier list.
PRODUCT_BY_SEGMENT = [[16, 2, 2, 0], [8, 4, 8, 0], [2, 1, 2, 15], [6, 13, 1, 0]]
CATEGORY_BY_PRODUCT = [[11, 3, 0, 5, 1, 0], [0, 0, 1, 0, 19, 0], [2, 9, 9, 0, 0, 0], [0, 1, 2, 2, 2, 13]]
CHANNEL_BY_CATEGORY = [[9, 1, 0, 0], [8, 2, 0, 0], [2, 8, 0, 0], [0, 1, 9, 0], [0, 1, 3, 6], [0, 2, 8, 0]]

FIRST_NAMES = "ana ben carla david elena farid grace hugo ines jonas kira luis maya noor omar paula"
LAST_NAMES = "adler brown costa diaz evans fischer garcia haddad ito jensen khan lopez moreau novak"
STAFF_NOTES = (
    "Called|Wrote in|Came to the branch|Opened a chat|Left a message",
    "on Monday|on Tuesday|on Wednesday|on Thursday|on Friday|at the weekend",
    "about a lost card|about a late transfer|about the monthly fee|about a mortgage|about a new address"
    "|about a card payment|about the mobile app|about a standing order",
    "and was satisfied.|and will call back.|and wants a letter.|and asked for a call.|and got a refund.",
    "No action needed.|Follow up next week.|Passed to the back office.|Case closed.|Waiting for documents.",
)
FILLED_NOTES = (
    "asked us|got in touch|sent a question|spoke to an adviser|used the help desk",
    "this morning|last week|yesterday|after hours|earlier this month",
    "regarding interest rates.|regarding a blocked PIN.|regarding paper statements.|regarding an overdraft."
    "|regarding travel cover.|regarding a joint account.",
    "Answered at once.|A letter is on its way.|An appointment is booked.|Still open.|Resolved by phone.",
)


def demo_bank(seed: int = 0) -> dict[str, pl.DataFrame]:
    """The "real" tables of the demo. Columns depend on each other within and across the tables."""
    rng = stream(seed, "demo bank")
    segment = rng.choice(len(SEGMENTS), CUSTOMERS, p=[0.2, 0.4, 0.18, 0.22])
    customers = _customers(segment, rng)
    holder = np.repeat(np.arange(CUSTOMERS), 1 + rng.binomial(2, np.array([0.05, 0.3, 0.5, 0.2])[segment]))
    product = _choose(PRODUCT_BY_SEGMENT, segment[holder], rng)
    accounts = _accounts(customers[holder], product, rng)
    account = np.repeat(np.arange(len(holder)), rng.poisson(np.array([3.0, 0.7, 2.2, 3.5])[product]))
    transactions = _transactions(accounts[account], product[account], rng)
    return {"customers": customers, "accounts": accounts, "transactions": transactions}


def fill_emails(table: pl.DataFrame, seed: int) -> list[str]:
    """A filler: addresses at a domain that no customer of the bank uses."""
    return _emails(table.height, "example.org", stream(seed, "emails"))


def fill_notes(table: pl.DataFrame, seed: int) -> list[str]:
    """A filler that reads the synthetic row, as a prompt to a language model would."""
    sentences = _sentences(FILLED_NOTES, table.height, stream(seed, "notes"))
    return [
        f"This {segment} customer {rest}" for segment, rest in zip(table["segment"], sentences, strict=True)
    ]


def _customers(segment: Ints, rng: np.random.Generator) -> pl.DataFrame:
    age = rng.normal(np.array([22, 41, 47, 72])[segment], np.array([2, 9, 9, 6])[segment]).clip(min=18)
    income = np.array([9_000, 38_000, 80_000, 22_000])[segment] * rng.lognormal(0, 0.3, CUSTOMERS)
    logins = rng.poisson(np.exp(3.6 - age / 28))
    complaints = rng.poisson(0.8, CUSTOMERS)
    risk = 1.5 * complaints - 2.6 + np.array([1.8, 0, 0.4, -1.8])[segment]
    emails, notes = _emails(CUSTOMERS, "example.com", rng), _sentences(STAFF_NOTES, CUSTOMERS, rng)
    return pl.DataFrame(
        {
            "customer_id": np.arange(1, CUSTOMERS + 1),
            "email": emails,
            "segment": SEGMENTS[segment],
            "age": age.astype(np.int64),
            "income": income.round(-1).astype(np.int64),
            "monthly_logins": logins,
            "complaints": complaints,
            "churned": rng.logistic(size=CUSTOMERS) < risk,
            "note": [
                f"{note} Reply to {email}." if unhappy > 1 else note
                for note, email, unhappy in zip(notes, emails, complaints, strict=True)
            ],
        }
    )


def _accounts(holders: pl.DataFrame, product: Ints, rng: np.random.Generator) -> pl.DataFrame:
    share_of_income = np.array([0.06, 0.6, -0.03, 0.3])[product] * rng.lognormal(0, 0.4, len(product))
    return pl.DataFrame(
        {
            "account_id": np.arange(1, len(product) + 1),
            "customer_id": holders["customer_id"],
            "product": PRODUCTS[product],
            "balance": (holders["income"] * share_of_income).round(2),
            "interest_rate": rng.normal(np.array([0.4, 3.1, 17.0, 1.2])[product], 0.1).round(2),
        }
    )


def _transactions(accounts: pl.DataFrame, product: Ints, rng: np.random.Generator) -> pl.DataFrame:
    category = _choose(CATEGORY_BY_PRODUCT, product, rng)
    amount = np.array([35, 22, 240, 800, 400, 1900])[category] * rng.lognormal(0, 0.45, len(product))
    # Business grows through the year, and Sundays are quiet.
    days = np.arange(364)
    odds = (1 + days / 180) * np.array([1, 1, 1, 1.1, 1.5, 1.3, 0.4])[days % 7]
    return pl.DataFrame(
        {
            "transaction_id": np.arange(1, len(product) + 1),
            "account_id": accounts["account_id"],
            "booked": np.datetime64(YEAR_START) + rng.choice(days, len(product), p=odds / odds.sum()),
            "category": CATEGORIES[category],
            "channel": CHANNELS[_choose(CHANNEL_BY_CATEGORY, category, rng)],
            "amount": amount.round(2),
        }
    )


def _choose(odds: list[list[int]], given: Ints, rng: np.random.Generator) -> Ints:
    cumulative = np.cumsum(odds, axis=1)[given]
    chosen: Ints = (cumulative <= rng.integers(cumulative[:, -1])[:, None]).sum(axis=1)
    return chosen


def _emails(rows: int, domain: str, rng: np.random.Generator) -> list[str]:
    first, last = rng.choice(FIRST_NAMES.split(), rows), rng.choice(LAST_NAMES.split(), rows)
    return [f"{a}.{b}{n}@{domain}" for a, b, n in zip(first, last, rng.permutation(rows), strict=True)]


def _sentences(parts: tuple[str, ...], rows: int, rng: np.random.Generator) -> list[str]:
    return [" ".join(words) for words in zip(*(rng.choice(p.split("|"), rows) for p in parts), strict=True)]
