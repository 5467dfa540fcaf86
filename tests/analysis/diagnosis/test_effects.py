"""Verdicts on simulated scores. benchmarks/diagnose.py does the same at a larger scale."""

from collections import Counter
from itertools import zip_longest

import pytest

from concretize.analysis.diagnosis.effects import Outcomes, effects
from concretize.core.seeds import Rng

WORDINGS = ["a", "b", "c", "d"]


def simulated(seed, n, losses):
    """Templates differ in difficulty, and every telling is then an independent try."""
    rng, outcomes = Rng("test", seed), Outcomes()
    for template in range(n):
        ease = 0.6 + 0.4 * rng.random()
        for wording in ("plain", *WORDINGS):
            solved = rng.random() < ease - losses.get(wording, 0)
            outcomes.add(wording, "natural", str(template), "correct" if solved else "wrong")
    return effects(outcomes, WORDINGS, 0.1)


def counted(both, lost, gained=0, neither=0):
    outcomes = Outcomes()
    for template, grades in enumerate(
        [(1, 1)] * both + [(1, 0)] * lost + [(0, 1)] * gained + [(0, 0)] * neither
    ):
        for wording, solved in zip(("plain", "a"), grades, strict=True):
            outcomes.add(wording, "natural", str(template), "correct" if solved else "wrong")
    return effects(outcomes, ["a"], 0.1)[0]


def test_false_alarms_are_no_more_frequent_than_stated():
    runs = [simulated(seed, 100, {}) for seed in range(120)]
    assert sum(any(not e.change.low <= 0 <= e.change.high for e in run) for run in runs) <= 0.05 * len(runs)


def test_a_planted_weakness_is_found():
    firsts = [simulated(seed, 100, {"c": 0.3})[0] for seed in range(20)]
    assert sum((first.wording, first.verdict) == ("c", "harmful") for first in firsts) >= 18


@pytest.mark.parametrize(
    ("counts", "verdict"),
    [
        ((94, 6), "harmful"),  # McNemar's p is 2/64
        ((95, 5), "not enough data"),  # and here 2/32
        ((98, 1, 1), "harmless"),
        ((50, 0, 20, 30), "harmless"),
        ((10, 0), "not enough data"),
        ((5, 0, 0, 195), "not enough data"),
    ],
)
def test_verdicts(counts, verdict):
    assert counted(*counts).verdict == verdict


@pytest.mark.parametrize(("counts", "verdict"), [((14, 4, 1, 1), "harmful"), ((14, 2, 2, 2), "harmless")])
def test_the_pairs_said_to_be_needed_settle_it_and_a_quarter_of_them_do_not(counts, verdict):
    times = -(-counted(*counts).pairs_needed // sum(counts))
    assert counted(*(count * times for count in counts)).verdict == verdict
    assert counted(*(count * (times // 4) for count in counts)).verdict == "not enough data"


@pytest.mark.parametrize(
    ("statuses", "verdict", "doubts"),
    [
        ({"truncated": 1}, "harmless", ()),
        ({"error": 3}, "harmless", ()),
        ({"error": 56}, "not enough data", ("error",)),
        ({"format_error": 18}, "harmful", ("format_error",)),
        ({"wrong": 80, "truncated": 4, "format_error": 4, "error": 4}, "harmful", ()),
    ],
)
def test_unanswered_calls_raise_a_doubt_only_when_they_could_matter(statuses, verdict, doubts):
    outcomes, worded = Outcomes(), list(Counter(statuses).elements())
    for template, status in zip_longest(range(200), worded, fillvalue="correct"):
        outcomes.add("plain", "natural", str(template), "correct")
        outcomes.add("a", "natural", str(template), status)
    (effect,) = effects(outcomes, ["a"], 0.1)
    assert (effect.verdict, effect.doubts) == (verdict, doubts)
