import numpy as np
import pytest

from synth_gate.metrics.sequences import serial
from synth_gate.metrics.sequences.gaps import gap_distance
from synth_gate.metrics.sequences.order import share_kept
from synth_gate.metrics.sequences.sample import OrderedRows
from synth_gate.metrics.sequences.transitions import transition_distance
from synth_gate.metrics.sequences.variety import spread_of
from synth_gate.tables.time_series import period_of


def one_sequence(values, times=None, period=None):
    zeros = np.zeros(len(values), int)
    return OrderedRows(np.array([values], float), np.arange(len(values)), zeros, zeros, times, period)


def autocorrelation(values):
    side = one_sequence(values)
    return serial.autocorrelations(side, serial.centred(side, list(side.values)), 1)[0, 0]


def test_a_correlation_is_taken_beyond_that_of_shuffled_rows():
    # Centred: -3, -1, 1, 3. The products sum to 5, shuffled ones to 3 × -20 / 12, and the squares to 11.
    assert autocorrelation([1, 3, 5, 7]) == pytest.approx(10 / 11)
    # Two rows are the same pair in either order.
    assert autocorrelation([1, 9]) == 0


def test_a_step_of_a_regular_series_is_a_period_and_skips_no_hole():
    side = one_sequence([0] * 4, np.array([0.0, 31, 59, 120]), period=30.4)
    assert [rows.tolist() for rows in side.pairs(1)] == [[0, 1], [1, 2]]
    assert [rows.tolist() for rows in side.pairs(2)] == [[0, 2], [2, 3]]
    assert period_of(np.array([0.0, 28, 31, 31, 61])) == 30


@pytest.mark.parametrize(
    ("synthetic", "kept"), [([0.4, 0.2], 1), ([0.4, 0], 0.8), ([-0.4, 0], 0), ([0.8, 0.4], 0.6)]
)
def test_share_kept_weighs_strong_correlations_and_charges_for_too_much_order(synthetic, kept):
    assert share_kept(np.array([0.4, 0.2]), np.array(synthetic)) == pytest.approx(kept)


@pytest.mark.parametrize(
    ("synthetic", "distance"), [([6, 7, 7, 8], 0), ([0, 7, 7, 14], 0.5), ([7, 7, 7, 70], 0.25), ([], 1)]
)
def test_gap_distance_adds_the_too_short_to_the_too_long(synthetic, distance):
    assert gap_distance(np.full(4, 7.0), np.array(synthetic, float)) == distance


def test_transition_distance_weighs_labels_by_their_real_steps():
    assert transition_distance(np.array([[0, 30], [5, 5]]), np.array([[2, 2], [50, 50]])) == 0.75 * 0.5


def test_the_kappa_of_one_value():
    people = np.repeat(np.arange(4), 2)
    side = OrderedRows(np.empty((0, 8)), np.arange(8), people, people)
    # The share is 3/8, and one person in four has a mixed pair: 1 - (1/4) / (2 × 3/8 × 5/8).
    assert spread_of(side, np.arange(8) < 3).kappa == pytest.approx(7 / 15)


def test_a_stray_value_that_is_in_no_pair_is_no_perfect_memory():
    side = one_sequence([0] * 19 + [1], np.append(np.arange(19.0), 30), period=1)
    # The 18 pairs give 18 / 400, and shuffled rows minus as much. The scale is half of 18/20 × 19/20.
    found = serial.autocorrelations(side, serial.centred(side, list(side.values)), 1)[0, 0]
    assert found == pytest.approx(0.09 / 0.4275)


def test_an_error_that_one_block_causes_is_worth_few_blocks():
    assert serial.jackknife_blocks(np.array([0.0] + [-1, 1] * 20)) == 40
    assert serial.jackknife_blocks(np.array([0.0] * 40 + [1])) == serial.FEWEST_BLOCKS
