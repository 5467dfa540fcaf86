"""Paired differences in accuracy from the statuses of calls, and bounds for calls that gave no usable answer.

A unit (a pair or a question) scores the mean of its graded calls. A cut-off reply and a format error score 0,
and a failed call and an undecided grade are left out. Any of the four may hide a right answer, so `bounds`
gives the difference at both extremes.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from concretize.stats.intervals import Difference, Interval, direction, paired

UNGRADED = ("error", "undecided")
UNANSWERED = ("truncated", "format_error")
UNSETTLED = (*UNANSWERED, *UNGRADED)

Grades = Mapping[Any, Sequence[str]]  # the statuses of each unit's calls
ClusterOf = Callable[[Any], Hashable] | None  # by default each unit is its own cluster


@dataclass(frozen=True)
class Bounds:
    """`a` minus `b` with the unsettled calls counted right: on both sides, on `b` alone and on `a` alone.

    `in_a` and `in_b` count those calls.
    """

    in_a: int
    in_b: int
    counted_right: Difference
    lowest: Difference
    highest: Difference


def scores(grades: Grades, *, right: Collection[str] = (), wrong: Collection[str] = ()) -> dict[Any, float]:
    """Each unit's share of right answers. Statuses in `right` and `wrong` are counted as such."""
    found = {}
    for unit, statuses in grades.items():
        if kept := [s for s in statuses if s not in UNGRADED or s in right or s in wrong]:
            found[unit] = sum(status == "correct" or status in right for status in kept) / len(kept)
    return found


def mostly_unanswered(grades: Grades) -> bool:
    """Whether over half of the graded replies are cut off or unreadable."""
    graded = [status for statuses in grades.values() for status in statuses if status not in UNGRADED]
    return 2 * sum(status in UNANSWERED for status in graded) > len(graded)


def clustered(by_unit: Mapping[Any, float], cluster: ClusterOf) -> dict[Hashable, list[float]]:
    clusters = defaultdict(list)
    for unit, score in by_unit.items():
        clusters[cluster(unit) if cluster else unit].append(score)
    return clusters


def matched(
    a: Mapping[Any, float], b: Mapping[Any, float], cluster: ClusterOf = None
) -> tuple[dict[Hashable, list[float]], dict[Hashable, list[float]]]:
    """Both sides' scores by cluster, for the units that both have: the arguments of `paired` and `ratio`."""
    both = [unit for unit in a if unit in b]
    return clustered({u: a[u] for u in both}, cluster), clustered({u: b[u] for u in both}, cluster)


def bounds(
    a: Grades,
    b: Grades,
    statuses: Collection[str] = UNSETTLED,
    *,
    cluster: ClusterOf = None,
    confidence: float = 0.95,
) -> Bounds | None:
    """What calls with these `statuses` could do to `a` minus `b`. None if the shared units have no such call."""
    both = [unit for unit in a if unit in b]
    in_a, in_b = (sum(s in statuses for unit in both for s in side[unit]) for side in (a, b))
    if not in_a + in_b:
        return None
    best_a, best_b = (scores(side, right=statuses) for side in (a, b))
    worst_a, worst_b = (scores(side, wrong=statuses) for side in (a, b))
    counted_right, lowest, highest = (
        paired(*matched(x, y, cluster), confidence)
        for x, y in [(best_a, best_b), (worst_a, best_b), (best_a, worst_b)]
    )
    if counted_right is None or lowest is None or highest is None:
        return None
    return Bounds(in_a, in_b, counted_right, lowest, highest)


def could_change(difference: Interval, extremes: Bounds | None) -> bool:
    """Whether the unsettled calls could change the conclusion drawn from `difference`.

    They could if they decide whether it is clear of zero, or if they could move it both out of its interval and
    by a quarter of its size. A single call never counts: it moves a result less than a rerun would.
    """
    if extremes is None or extremes.in_a + extremes.in_b < 2:
        return False
    return any(
        direction(end) != direction(difference)
        or (
            not difference.low <= end.value <= difference.high
            and abs(end.value - difference.value) >= abs(difference.value) / 4
        )
        for end in (extremes.lowest, extremes.highest)
    )
