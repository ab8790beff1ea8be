"""A first `gate.yaml` for a real dataset. It holds no rare value and no extreme of a column."""

from collections.abc import Callable, Iterable, Iterator

import msgspec

from synth_gate.model.config import Config, Relationship
from synth_gate.model.messages import Message
from synth_gate.tables.columns.kinds import Column
from synth_gate.tables.conform import conform, with_parts
from synth_gate.tables.datasets.prepare import MIN_ROWS, describe
from synth_gate.tables.datasets.proposal import propose_keys
from synth_gate.tables.datasets.public_tables import Advice, advise_public
from synth_gate.tables.datasets.read import RawDataset, read_dataset
from synth_gate.tables.keys import Keys
from synth_gate.tables.people import Grouping, People
from synth_gate.tables.rules.context import Context
from synth_gate.tables.rules.learning import learn, read_rows
from synth_gate.tables.rules.related_learning import learn_related
from synth_gate.tables.rules.rule import Rule

OPENING = """\
# Settings for synth-gate. Every key is optional, and an unknown key is an error.
#
# The keys, people and relationships below were read from the data or guessed from it: check them.
# Column kinds are as inferred: numeric, categorical, date, text, sensitive, key or ignore. Write public for
# a column whose values may be repeated. The kinds behind a # apply too. Remove it to go further: in a column
# declared sensitive, one rare real value blocks the release, and a column declared ignore may be left out.
"""
CHANGED_BY_DECLARING = ("sensitive", "ignore")
LONGEST_KEY = 1000
CLOSING = """
# The lowest band that passes (excellent, fair, poor, critical), or the score to exceed.
gate:
  privacy: fair
  quality: fair
  utility: fair
  referential_integrity: fair
  # metrics: {impossible_rows: 0.01}  # the worst value of a metric that passes

# Known and harmless failures, by column, metric or table. A waiver lapses as the day `until` begins, in UTC.
# Nothing waives privacy.
# accept:
#   - {column: age, reason: The cohort aged on purpose, until: 2027-06-30}

# For a dataset made elsewhere; both are recorded in the report.
# synthesizer: my-ctgan
# training: {algorithm: ctgan, epochs: 300, batch_size: 500, seconds: 812, gpu: true}
"""


def config_template(found: RawDataset, say: Callable[[Message], str]) -> str:
    """`say` puts a rule into words."""
    dataset = read_dataset(found.tables, "real", propose_keys(found.tables, found.config))
    config, keys = dataset.config, Keys(dataset.tables, dataset.config)
    columns, groupings = describe(dataset, keys)
    people = People(dataset.tables, keys, groupings)
    lines = [OPENING, "tables:"]
    tables = {
        name: conform(raw, columns[name], config.tables[name].day_first)
        for name, raw in dataset.tables.items()
    }
    advice = advise_public(config, columns, {name: table.height for name, table in tables.items()})
    for name, table in tables.items():
        lines += _table(name, table.height, columns[name], config, people, advice[name])
        rows = read_rows(table, with_parts(columns[name], table), people.of(name))
        context = Context(name, tables, keys.parents, groupings, people.of, columns)
        related = learn_related(context.along_own_series(config.tables[name].order_columns))
        lines += _rules([*related, *learn(rows).rules], say)
    if config.relationships:
        lines += ["", "relationships:", *(_relationship(link) for link in config.relationships)]
    elif len(dataset.tables) > 1:
        example = "#   - {child: orders, columns: [customer_id], parent: customers, references: [id]}"
        lines += [
            "",
            "# No relationship was found, so the tables are scored one by one.",
            "# relationships:",
            example,
        ]
    return "\n".join([*lines, CLOSING])


def _table(
    name: str, rows: int, columns: list[Column], config: Config, people: People, advice: Advice
) -> Iterator[str]:
    yield f"  {_quoted(name)}:  # {rows:,} rows"
    yield f"    primary_key: {_listed(config.tables[name].key_columns)}"
    yield from _person(people.groupings[name], people.count(name))
    if len(config.tables) > 1:
        yield _public(advice, rows)
    yield "    # target: churned  # the column that the utility model predicts; chosen for you otherwise"
    if len(config.tables) > 1:
        yield "    # gate: {quality: 70}  # this table's own thresholds, with the keys of `gate` below"
    yield "    columns:"
    for column in columns:
        mark = "# " if column.kind in CHANGED_BY_DECLARING else ""
        yield f"      {mark}{_quoted(column.name)}: {column.kind}"


def _public(advice: Advice, rows: int) -> str:
    small = " A copy of so small a table fails unless it is public." if rows < MIN_ROWS else ""
    if not advice.public:
        return f"    # public: false  # Not proposed as a lookup table: {advice.reason}.{small}"
    effect = "Remove the first # if it is no secret: it is then released as it is."
    return f"    # public: true  # Proposed as a lookup table: {advice.reason}. {effect}{small}"


def _rules(rules: list[Rule], say: Callable[[Message], str]) -> Iterator[str]:
    """Those on several columns come first, since they are the ones to think about."""
    rules = sorted(rules, key=lambda rule: len(rule.columns) == 1)
    yield "    rules:  # SQL conditions that every row must satisfy; remove a # to declare one"
    yield '      # adult: "age >= 18"'
    for rule in rules:
        # YAML takes no longer key on one line.
        if (sql := rule.sql) and len(name := _quoted(rule.name)) < LONGEST_KEY:
            yield f"      # {name}: {_quoted(sql)}"
    yield "    ignore_rules:  # the rules that were learned, which all apply; remove a # to switch one off"
    for rule in rules:
        words = "".join(c if c.isprintable() else " " for c in say(rule.message))
        yield f"      # - {_quoted(rule.name)}  # {words}"


def _person(grouping: Grouping, count: int) -> Iterator[str]:
    ids, setting = " + ".join(map(_quoted, grouping.columns)), f"person: {_listed(grouping.columns)}"
    if grouping.owner:
        # It follows from the relationship, and must give way if the parent is declared public.
        parent = _quoted(grouping.owner.parent)
        yield f"    # {setting}  # each row belongs to its row in {parent}: {count:,} people"
    elif grouping.columns:
        yield f"    {setting}  # each {ids} is one person: {count:,} people; or none"
    else:
        # Declared, it would also hold against a relationship that the user adds.
        yield "    # person: none  # each row is one person; if people have several rows, name their id here"
    if grouping.columns:
        # Declared, the file's order would count even where the file is merely sorted.
        order = f"order: {_listed(grouping.order)}" if grouping.order else "# order: rows"
        yield f"    {order}  # the columns that sort a person's rows, or rows for the file's order"


def _relationship(link: Relationship) -> str:
    child = f"child: {_quoted(link.child)}, columns: {_listed(link.columns)}"
    return f"  - {{{child}, parent: {_quoted(link.parent)}, references: {_listed(link.references)}}}"


def _listed(names: Iterable[str]) -> str:
    return f"[{', '.join(map(_quoted, names))}]"


def _quoted(name: str) -> str:
    """On one line, with anything that YAML would read as a number, a flag or syntax escaped."""
    if name.isascii() and name.isidentifier() and msgspec.yaml.decode(name) == name:
        return name
    if name.isprintable() and "'" not in name and '"' in name:
        return f"'{name}'"
    escaped = ("\\" * (c in '"\\') + c if c.isprintable() else f"\\U{ord(c):08x}" for c in name)
    return f'"{"".join(escaped)}"'
