"""A few columns that single people out, such as postcode, birth year and sex, copied beside fresh ones."""

import math
from collections.abc import Iterator, Sequence
from itertools import combinations, islice
from typing import NamedTuple

import numpy as np

from synth_gate.arrays import Floats, Hashes, Ints, hash_rows, is_whole, present, sorted_distinct
from synth_gate.metrics.comparison import Comparison
from synth_gate.metrics.privacy.leaks.cells import Cells, hashes_of
from synth_gate.metrics.privacy.leaks.counts import SCREENING_LEVEL, Result, level
from synth_gate.space.encoding import Axis, Encoded, fit_axis
from synth_gate.space.kernel import kernel
from synth_gate.stats.pvalues import excess_p_value
from synth_gate.tables.columns.headers import name_says
from synth_gate.tables.columns.kinds import MEASURED, Column
from synth_gate.threads import map_columns

MOST_COLUMNS, LARGEST_BLOCK = 32, 5
# Beyond pairs, the search goes on from the blocks that recur most. Only the best few are counted in full.
BLOCKS_PER_SIZE, COUNTED_BLOCKS = 200, 3
# A block singles people out once this few pairs share it, per person. No column is added to it then.
ENOUGH = 0.005
# Rescaled copies are sought in tables up to this size, on so many columns, in bins of so many rows.
RANKED_ROWS, RANKED_COLUMNS, BIN_ROWS = 200_000, 6, 8

Block = tuple[int, ...]


class _Screened(NamedTuple):
    """The share of real pairs that agree on a block, and a quick count's p-value and z-score."""

    agreement: float
    p_value: float
    excess: float


class _Chosen(NamedTuple):
    """A block out of so many `candidates`. It needs decoys if it may be a design, such as a calendar."""

    block: Block
    candidates: int
    decoyed: bool


def measure(comparison: Comparison, measured: Cells) -> Iterator[Result]:
    """The unit's budget goes in equal parts to the search, to the ranks and to a declared block."""
    cells = _with_shared_identifiers(comparison, measured)
    named = tuple(
        at for at, axis in enumerate(cells.axes) if axis.name in comparison.config.quasi_identifiers
    )
    declared = [named] if named else []
    parts = 2 + len(declared)
    for block, candidates, decoyed in (
        *(_Chosen(block, 1, True) for block in declared),
        *_search(cells.deduplicated),
    ):
        each = level(comparison, 2 * parts * candidates)
        for count in cells.deduplicated.count_equal(block, decoyed=decoyed):
            yield Result.of("blocks", count, each, [cells.axes[at].name for at in block])
    yield from _rescaled(measured, level(comparison, 2 * parts))


def _with_shared_identifiers(comparison: Comparison, cells: Cells) -> Cells:
    """Postcodes and surnames take part in blocks too, although they are not measured."""
    real = comparison.real_table
    people = len(sorted_distinct(comparison.people["real"])) if comparison.people else real.height

    def takes_part(column: Column) -> bool:
        is_secret = column.kind == "sensitive" and not column.public
        declared = column.kind not in MEASURED and column.name in comparison.config.quasi_identifiers
        return declared or (is_secret and real.column(column.name).n_unique() < 0.95 * people)

    further = [fit_axis(real.column(c.name), "categorical") for c in comparison.columns if takes_part(c)]
    if not further:
        return cells
    tables = {"real": real, "synthetic": comparison.synthetic_table}
    sides = (comparison.encode(table, role, cells.axes + further) for role, table in tables.items())
    return Cells(*(side if comparison.person_columns else side.without_people() for side in sides))


def _search(cells: Cells) -> list[_Chosen]:
    """The blocks that recur most in a sample."""
    rows = max(12_000, int((2000 * len(cells.real)) ** 0.5))
    real, synthetic = (_one_row_each(side).head(rows) for side in (cells.real, cells.synthetic))
    if len(cells.axes) < 3 or min(len(real), len(synthetic)) < 2:
        return []
    pairs, traits = math.comb(len(real), 2), _likeliest_identifiers(cells)[: 2 * MOST_COLUMNS]
    hashes = np.hstack([[hashes_of(side, [at]) for at in traits] for side in (real, synthetic)])
    rarities = np.hstack(
        [[cells.rarity(side, [at]) for at in traits] for side in (real, synthetic)], dtype="f"
    )
    ratio = len(synthetic) / len(real)
    per_event = 2 * ratio / (1 + ratio**2)

    def screen(blocks: Sequence[Block]) -> dict[Block, _Screened]:
        counts = np.zeros((len(blocks), 2, 2))

        def count(number: int) -> int:
            block = np.array([traits.index(at) for at in blocks[number]])
            return _count_holders(hashes, rarities, block, len(real), counts[number])

        agreeing = np.array(list(map_columns(count, range(len(blocks)), hashes.shape[1])))
        counts[:, 0] += counts[:, 1]
        hits, events = counts[..., 0], counts[..., 1]
        p_values, chance = excess_p_value(hits, events, per_event).min(axis=1), events * per_event
        excess = ((hits - chance) / np.sqrt(hits + chance + 1)).max(axis=1)
        return dict(zip(blocks, map(_Screened, agreeing / pairs, p_values, excess), strict=True))

    def is_enough(block: Block) -> bool:
        return found[block].agreement * len(real) / 2 <= ENOUGH

    def is_informative(block: Block) -> bool:
        """Whether each column narrows the block down, but not by design, as shop and day do."""
        agreement = found[block].agreement
        for at in block:
            rest = found.get(tuple(other for other in block if other != at))
            if rest:
                expected = rest.agreement * found[at,].agreement * pairs
                by_design = agreement * pairs < min(0.8 * expected, expected - 4 * expected**0.5)
                if by_design or agreement > 0.8 * rest.agreement:
                    return False
        return True

    found = screen([(at,) for at in traits])
    columns = [at for at in traits if not is_enough((at,)) and found[at,].agreement < 0.9][:MOST_COLUMNS]
    blocks: list[Block] = list(combinations(sorted(columns), 2))
    rejected, accepted = set[Block](), list[Block]()
    for _ in range(min(LARGEST_BLOCK, len(cells.axes) - 1) - 1):
        found |= screen(blocks)
        rejected |= {block for block in blocks if not is_informative(block)}
        accepted += (kept := [block for block in blocks if block not in rejected])
        growing = sorted((b for b in kept if not is_enough(b)), key=lambda block: -found[block].excess)
        blocks = list(islice(_one_larger(growing, columns, rejected), BLOCKS_PER_SIZE))
    best = sorted(accepted, key=lambda block: (found[block].p_value, -found[block].excess))[:COUNTED_BLOCKS]
    return [
        _Chosen(
            block,
            (LARGEST_BLOCK - 1) * math.comb(len(columns), len(block)),
            found[block].agreement * len(real) > 1,
        )
        for block in best
        if found[block].p_value < SCREENING_LEVEL
    ]


def _one_larger(blocks: list[Block], columns: list[int], rejected: set[Block]) -> Iterator[Block]:
    seen = set()
    for block in (tuple(sorted({*block, at})) for block in blocks for at in columns if at not in block):
        parts = (part for length in range(2, len(block)) for part in combinations(block, length))
        if block not in seen and rejected.isdisjoint(parts):
            yield block
        seen.add(block)


def _likeliest_identifiers(cells: Cells) -> list[int]:
    """Labels, dates and years before whole numbers, and those before measurements; the most varied first."""

    def rank(at: int) -> tuple[bool, bool, float]:
        axis, entropy = cells.axes[at], cells.entropies[at]
        is_trait = axis.kind != "numeric" or name_says(axis.name, "time") or name_says(axis.name, "date")
        # A wide table can have hundreds of flags, none of which tells much.
        return not (is_trait and entropy > 1), not is_whole(cells.real.head(100).column(at)), -entropy

    return sorted(range(len(cells.axes)), key=rank)


def _one_row_each(table: Encoded) -> Encoded:
    return table if table.people is None else table.take(np.flatnonzero(table.steps == 0))


@kernel
def _count_holders(hashes: Hashes, rarities: Floats, block: Ints, real_rows: int, counts: Floats) -> int:
    """The real pairs that agree on a block. The `real_rows` come first in `hashes` and `rarities`.

    `counts` gets the items of two holders: common and rare × across and within the tables.
    """
    keys, rarity = np.zeros(hashes.shape[1], np.uint64), np.zeros(hashes.shape[1], np.float32)
    for at in block:
        for row in range(len(keys)):
            keys[row] += hashes[at, row]
            rarity[row] += rarities[at, row]
    # Cells are rare when nobody else would be expected to hold them all. The lowest bit says so.
    rare = np.log(4 * real_rows)
    for row in range(len(keys)):
        keys[row] = keys[row] << np.uint64(1) | np.uint64(rarity[row] > rare)
    # A hash table of each item's first row, under which its real and its synthetic holders are counted.
    bits = np.uint64(np.log2(len(keys)) + 3)
    firsts, holders = np.zeros(1 << bits, np.uint32), np.zeros((2, len(keys)), np.uint32)
    for row in range(len(keys)):
        slot = keys[row] * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(64) - bits
        while firsts[slot] and keys[firsts[slot] - np.uint32(1)] != keys[row]:
            slot = (slot + np.uint64(1)) & np.uint64(len(firsts) - 1)
        firsts[slot] = firsts[slot] or row + 1
        holders[int(row >= real_rows), firsts[slot] - np.uint32(1)] += 1
    agreeing = two = across = rare_two = rare_across = 0
    for row in range(len(keys)):
        real, is_rare = int(np.int64(holders[0, row])), int(np.int64(keys[row] & np.uint64(1)))
        is_two = int(real + holders[1, row] == 2)
        agreeing += real * (real - 1) // 2
        two, rare_two = two + is_two, rare_two + (is_two & is_rare)
        across, rare_across = across + (is_two & real), rare_across + (is_two & real & is_rare)
    counts[1, 0], counts[1, 1] = rare_across, rare_two - rare_across
    counts[0, 0], counts[0, 1] = across - rare_across, two - across - counts[1, 1]
    return agreeing


def _rescaled(cells: Cells, each: float) -> Iterator[Result]:
    """Rounding, shifting or scaling a whole table keeps the order of its numbers, so ranks are compared."""
    columns = np.argsort(-cells.entropies, kind="stable")[:RANKED_COLUMNS].tolist()
    sides = cells.real, cells.synthetic
    if (
        len(columns) < 2
        or max(map(len, sides)) > RANKED_ROWS
        or all(cells.axes[c].categorical for c in columns)
    ):
        return
    axes = [cells.axes[at] for at in columns]
    ranked = [
        [side.column(at) for side in sides]
        if axis.categorical
        else _common_bins(*(s.column(at) for s in sides))
        for at, axis in zip(columns, axes, strict=True)
    ]
    bins = [axis if axis.categorical else Axis(axis.name, "numeric") for axis in axes]
    real, synthetic = (
        Encoded(bins, list(values), hash_rows(np.array(values)), side.people, positions=side.positions)
        for values, side in zip(zip(*ranked, strict=True), sides, strict=True)
    )
    for count in Cells(real, synthetic).count_equal():
        yield Result.of("blocks", count, each, [cells.axes[at].name for at in columns])


def _common_bins(real: Floats, synthetic: Floats) -> list[Floats]:
    """Bins that hold the same shares of both columns, and are wide enough that one more row moves few."""
    ordered = [np.sort(present(side)) for side in (real, synthetic)]
    if not all(map(len, ordered)):
        return [real, synthetic]
    ends = min((np.flatnonzero(np.diff(side)) / len(side) + 1 / len(side) for side in ordered), key=len)
    # The coarser column decides where a bin can end.
    wanted = np.linspace(0, 1, min(100, len(ordered[0]) // BIN_ROWS) + 2)[1:-1]
    ends = np.unique(ends[np.searchsorted(ends, wanted).clip(max=len(ends) - 1)]) if len(ends) else ends
    edges = (side[((ends * len(side)).round().astype(np.int64) - 1).clip(min=0)] for side in ordered)
    return [
        np.where(np.isnan(side), -1.0, np.searchsorted(own, side))
        for side, own in zip((real, synthetic), edges, strict=True)
    ]
