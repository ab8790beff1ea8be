import numpy as np
import polars as pl
import pytest
from factories.quality import compare, is_red
from factories.tables import shuffled, subscribers

from synth_gate.metrics.quality import relationships
from synth_gate.space.bins import count_cells, dependence, shuffled_strength


def kept(real, synthetic):
    return relationships.measure(compare(real, synthetic)).metrics[0]


def test_dependence_worked_by_hand():
    counts = count_cells(np.array([[0, 0, 1, 1], [0, 0, 1, 1]], np.uint8), np.array([[0, 1]]))
    assert dependence(counts).reshape(12, 12)[:2, :2].tolist() == [[0.25, -0.25], [-0.25, 0.25]]


def test_the_shares_kept_worked_by_hand():
    # The strong pair is whole and the weak one is lost, at weights of 4 to 1.
    assert relationships.share_kept(np.array([1.0, 0.5]), np.array([0.0, 0.5])) == 0.8
    real, synthetic = np.array([[1.0, 0.5]]), np.array([[0.5, 0.5]])
    assert relationships.strength_kept(real, synthetic, np.array([1.0, 0.5])) == 0.6


@pytest.mark.parametrize("bins", [2, 10])
def test_the_strength_of_a_shuffled_pair_is_predicted(bins):
    rng = np.random.default_rng(0)
    codes = rng.integers(bins, size=(800, 1000)).astype(np.uint8)
    counts = count_cells(codes, np.arange(800).reshape(-1, 2))
    assert np.abs(dependence(counts)).sum(axis=1).mean() == pytest.approx(
        shuffled_strength(counts, 1000).mean(), rel=0.1
    )


def test_fresh_rows_keep_all_shuffled_rows_none_and_a_mixture_half():
    real, fresh = subscribers(8000, 0), subscribers(8000, 1)
    assert kept(real, fresh).value == pytest.approx(1, abs=0.05)
    assert kept(real, shuffled(fresh)).value == pytest.approx(0, abs=0.08)
    assert kept(real, pl.concat([fresh[:4000], shuffled(fresh[4000:])])).value == pytest.approx(
        0.58, abs=0.08
    )


def paired(seed, link, rows=3000, pairs=5, unrelated=0):
    rng = np.random.default_rng(seed)
    columns = {f"noise{n}": rng.normal(size=rows) for n in range(unrelated)}
    for n in range(pairs):
        columns[f"a{n}"] = rng.normal(size=rows)
        columns[f"b{n}"] = link(columns[f"a{n}"], rng.normal(size=rows))
    return pl.DataFrame(columns)


@pytest.mark.parametrize(
    "link", [lambda x, noise: x + noise, lambda x, noise: x**2 + noise / 2], ids=["line", "U"]
)
@pytest.mark.parametrize("unrelated", [40, 120])
def test_unrelated_columns_do_not_drown_five_broken_pairs(link, unrelated):
    real, fresh = (paired(seed, link, unrelated=unrelated) for seed in (0, 1))
    measured = kept(real, shuffled(fresh, *(f"b{n}" for n in range(5))))
    assert (measured.band, measured.within_noise, measured.detail["pairs"]) == ("critical", False, 5)
    assert all(name[0] in "ab" for name in measured.columns)


@pytest.mark.parametrize(
    "link",
    [lambda x, noise: 0.3 * x + noise, lambda x, noise: np.maximum(0, x + noise / 3 - 1.5)],
    ids=["weak", "mostly zero"],
)
def test_relationships_that_deciles_hide_are_measured(link):
    real, fresh = paired(0, link), paired(1, link)
    assert kept(real, fresh).within_noise
    assert is_red(kept(real, shuffled(fresh)))


def test_a_small_synthetic_table_is_measured_too():
    assert is_red(kept(subscribers(5000, 0), shuffled(subscribers(300, 1))))


def test_chance_among_many_flags_is_no_relationship():
    real, synthetic = (pl.DataFrame(np.random.default_rng(seed).random((500, 60)) < 0.2) for seed in (0, 1))
    assert not kept(real, synthetic).applicable


def test_one_column_has_no_relationships():
    assert not kept(subscribers(100, 0).select("age"), subscribers(100, 1).select("age")).applicable


def test_no_pair_is_drawn_twice():
    figures = relationships.measure(compare(subscribers(2000, 0), shuffled(subscribers(2000, 1)))).figures
    assert len({figure.title for figure in figures}) == len(figures) == 6


def test_the_only_relationship_of_a_small_table_cannot_be_lost_within_noise():
    def pair(seed):
        x, noise = np.random.default_rng(seed).normal(size=(2, 70))
        return pl.DataFrame({"x": x, "y": x + 0.15 * noise})

    for seed in range(0, 40, 2):
        real, fresh = pair(seed), pair(seed + 1)
        assert not is_red(kept(real, fresh))
        assert is_red(kept(real, shuffled(fresh)))


def worst_column(real, synthetic):
    return relationships.measure(compare(real, synthetic)).metrics[1]


def test_the_worst_column_keeps_what_its_unshuffled_rows_keep():
    real, fresh = subscribers(8000, 0), subscribers(8000, 1)
    assert worst_column(real, fresh).within_noise
    half = worst_column(real, pl.concat([fresh[:4000], shuffled(fresh[4000:], "joined")]))
    assert (half.value, half.columns) == (pytest.approx(0.5, abs=0.08), ["joined"])
    assert "region" not in half.detail["columns"]


@pytest.mark.parametrize("pairs", [3, 50])
def test_one_shuffled_column_is_critical_however_many_others_are_right(pairs):
    real, fresh = (paired(seed, lambda x, noise: x + noise, pairs=pairs) for seed in (0, 1))
    measured = worst_column(real, shuffled(fresh, "b1"))
    assert (measured.band, measured.within_noise, set(measured.columns)) == ("critical", False, {"a1", "b1"})
    assert kept(real, shuffled(fresh, "b1")).value > 0.55


def test_a_column_is_tried_even_when_600_other_pairs_are_more_dependent():
    def table(seed):
        rng = np.random.default_rng(seed)
        hidden = rng.normal(size=3000)
        alike = {f"c{n}": hidden + 0.3 * rng.normal(size=3000) for n in range(40)}
        return pl.DataFrame(alike | {"loose": hidden + rng.normal(size=3000)})

    assert worst_column(table(0), shuffled(table(1), "loose")).columns == ["loose"]
    assert worst_column(table(0), table(1)).within_noise


def test_weak_relationships_leave_no_worst_column():
    real, fresh = (paired(seed, lambda x, noise: 0.15 * x + noise, rows=20_000) for seed in (0, 1))
    assert not worst_column(real, fresh).applicable


def test_labels_of_single_people_are_no_relationship_that_fresh_people_could_keep():
    def clubs(seed):
        rng = np.random.default_rng(seed)
        club = np.arange(60).repeat(np.where(np.arange(60) < 10, 100, 8))
        labels = {
            name: [f"{name} {seed}{'abcdefghij'[c % 10]}{'uvwxyz'[c // 10]}" for c in club] for name in "ab"
        }
        wins = rng.normal(size=len(club))
        return pl.DataFrame({"club": club, "wins": wins, "losses": rng.normal(-wins, 0.3)} | labels)

    config = {"person": "club", "columns": {"a": "categorical", "b": "categorical"}}
    worst = relationships.measure(compare(clubs(1), clubs(2), **config)).metrics[1]
    assert set(worst.detail["columns"]) == {"wins", "losses"} and not is_red(worst)
