"""Which rows belong together: a customer's orders, and the lines of those orders, are one family."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from synth_gate.model.config import Config, Relationship

Rows = NDArray[np.int64]

# A parent table with fewer rows is a list of choices, such as branches, and its children are no families.
MIN_FAMILIES = 20


def mostly_linked(parents: NDArray[np.integer[Any]]) -> bool:
    """A key that most rows lack, such as a voucher's, does not say whose they are."""
    return bool(2 * np.count_nonzero(parents >= 0) >= len(parents))


def owners(
    config: Config, rows: Mapping[str, int], parents: Mapping[Relationship, Rows]
) -> dict[str, Relationship]:
    """Per child table, the key to its largest private parent, leaving out any that would close a cycle."""
    chosen: dict[str, Relationship] = {}
    for link in sorted(config.relationships, key=lambda r: (not mostly_linked(parents[r]), -rows[r.parent])):
        if link.child in chosen or config.tables[link.parent].public or rows[link.parent] < MIN_FAMILIES:
            continue
        top = link.parent
        while top in chosen:
            top = chosen[top].parent
        if top != link.child:
            chosen[link.child] = link
    return chosen


def family_numbers(
    name: str,
    owned: Mapping[str, Relationship],
    parents: Mapping[Relationship, Rows],
    rows: Mapping[str, int],
) -> Rows:
    """A number per row that a family shares. A row without a parent is a family of its own."""
    own = np.arange(rows[name])
    link = owned.get(name)
    if link is None or not rows.get(link.parent):
        return own
    inherited = family_numbers(link.parent, owned, parents, rows)
    found = parents[link]
    return np.asarray(np.where(found >= 0, inherited[found.clip(min=0)], inherited.max() + 1 + own))


def family_lots(families: NDArray[np.integer[Any]], rng: np.random.Generator) -> Rows:
    """A random number per row that only its family shares."""
    return np.asarray(rng.permutation(int(families.max()) + 1)[families])


def effective_count(families: NDArray[np.integer[Any]]) -> float:
    """How many equal families these unequal ones are worth (Kish)."""
    sizes = np.bincount(families).astype(np.float64)
    return len(families) ** 2 / max(1.0, float(sizes @ sizes))
