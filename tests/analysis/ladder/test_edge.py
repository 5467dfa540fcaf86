"""The estimate and the schedule, on simulated scores. benchmarks/ladder.py does the same at a larger scale."""

import runpy
from pathlib import Path

import pytest

from concretize.analysis.ladder.edge import Edge, Fit, Rung
from concretize.analysis.ladder.schedule import next_round

SIMULATION = runpy.run_path(str(Path(__file__).parents[3] / "benchmarks" / "ladder.py"))


def fitted(*correct, each=20):
    return Fit([Rung(10 * 2**place, each, each, right) for place, right in enumerate(correct)])


def test_a_step_could_be_anywhere_between_its_two_rungs():
    edge = fitted(20, 20, 0, 0).edge
    assert (edge.low, edge.high) == (20, 40)
    assert edge.value == pytest.approx(800**0.5, abs=0.5)


def test_a_rung_at_one_half_is_the_edge_whatever_the_ceiling():
    for edge in (fitted(200, 190, 100, 10, each=200).edge, fitted(160, 155, 100, 10, each=200).edge):
        assert 33 < edge.low < 40 < edge.high < 48


def test_an_edge_beyond_the_ladder_is_only_a_bound():
    assert fitted(20, 20, 20).edge == Edge(None, 40, None)
    assert fitted(0, 0, 0).edge == Edge(None, None, 10)


def test_the_ratio_of_two_steps_allows_for_both():
    earlier, later = fitted(20, 0, 0, 0), fitted(20, 20, 20, 0)
    assert earlier.over(later).value == pytest.approx(0.25, abs=0.02)
    assert earlier.over(later).high < 0.5
    assert later.over(later).low < 1 < later.over(later).high


def test_the_climb_goes_on_while_the_interval_has_no_upper_end():
    rungs = [Rung(6, 3, 3, 3), Rung(9, 30, 30, 25), Rung(12, 30, 30, 12), Rung(16), Rung(20)]
    assert next_round({"natural": rungs}, 50) == {("natural", 3): 3}


def test_a_planted_edge_is_found_with_a_third_of_the_calls_of_a_grid():
    calls, error, near, covered, closed = SIMULATION["measure"](SIMULATION["by_ladder"], 2, 1, 150)
    grid_calls, grid_error, *_ = SIMULATION["measure"](SIMULATION["by_grid"], 2, 1, 150)
    assert calls <= grid_calls / 3
    assert error < 1.25 * grid_error
    assert near == 1 and covered >= 0.9 and closed >= 0.98
