"""Intervals for a rate, for a paired difference, a mean and a ratio, each over independent clusters.

A cluster is whatever was drawn independently, such as a template. Its scores (samples, tellings) may be as
alike as they please: repeating a score does not narrow an interval. Every function gives None for no data.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from scipy.special import bdtr, stdtrit

from concretize.stats.gaffke import SMALLEST_P, LowerBound

Scores = float | Sequence[float]
Clusters = Mapping[Any, Scores] | Iterable[Scores]
_Cluster = tuple[float, int]  # its mean and its size


@dataclass(frozen=True)
class Interval:
    """An estimate and its limits. `n` counts the clusters."""

    value: float
    low: float
    high: float
    n: int

    def row(self) -> dict[str, Any]:
        """The fields for a JSON file. A limit that cannot be given is None."""
        return {name: None if x in (math.inf, -math.inf) else x for name, x in asdict(self).items()}


@dataclass(frozen=True)
class Difference(Interval):
    """A paired difference. `p` is two-sided, and is under 1 - confidence when the interval leaves out 0."""

    p: float
    test: str


def proportion(clusters: Clusters, confidence: float = 0.95) -> Interval | None:
    """The mean of scores from 0 to 1. With one right-or-wrong score a cluster this is Clopper-Pearson."""
    found = _collapsed(clusters)
    if not found:
        return None
    _check_unit(found)
    alpha = _tail(confidence)
    low, high = LowerBound(found, 0).limit(alpha), 0.0 - LowerBound(_negated(found), -1).limit(alpha)
    return Interval(_pooled(found), low, high, len(found))


def paired(a: Mapping[Any, Scores], b: Mapping[Any, Scores], confidence: float = 0.95) -> Difference | None:
    """`a` minus `b`, for scores from 0 to 1, over the clusters that have scores on both sides.

    A cluster weighs as much as its smaller side has scores.
    """
    both = _both(a, b)
    if not both:
        return None
    _check_unit([side for sides in both for side in sides])
    found = [(x[0] - y[0], min(x[1], y[1])) for x, y in both]
    below, above = LowerBound(found, -1), LowerBound(_negated(found), -1)
    if len({size for _, size in found}) == 1 and all(change in (-1, 0, 1) for change, _ in found):
        changes = [change for change, _ in found]
        p, test = mcnemar(changes.count(1), changes.count(-1)), "exact McNemar"
    else:
        p, test = min(1.0, max(SMALLEST_P, round(2 * min(below.p(0), above.p(0)), 9))), "clustered"
    alpha = _tail(confidence)
    # Thirds that cancel leave a rounding error.
    value = _pooled(found) if abs(_pooled(found)) > 1e-12 else 0.0
    return Difference(value, below.limit(alpha), 0.0 - above.limit(alpha), len(found), p, test)


def mean(clusters: Clusters, confidence: float = 0.95) -> Interval | None:
    """The mean of unbounded scores, with a cluster-robust t interval, which is endless for one cluster."""
    found = _collapsed(clusters)
    if not found:
        return None
    value, n = _pooled(found), len(found)
    if n == 1:
        return Interval(value, -math.inf, math.inf, 1)
    spread = math.fsum((size * (score - value)) ** 2 for score, size in found) * n / (n - 1)
    error = math.sqrt(spread) / sum(size for _, size in found)
    reach = float(stdtrit(n - 1, 1 - _tail(confidence))) * error
    return Interval(value, value - reach, value + reach, n)


def ratio(a: Mapping[Any, Scores], b: Mapping[Any, Scores], confidence: float = 0.95) -> Interval | None:
    """The mean of `a` over the mean of `b`, for counts such as tokens, over the clusters that have both.

    A cluster weighs as much as its smaller side has counts. The interval is a jackknife t interval on the
    logarithm, and runs from 0 to infinity when one cluster holds all of a side. None if a side sums to 0.
    """
    sides = _both(a, b)
    totals = np.array([(x * min(n, m), y * min(n, m)) for (x, n), (y, m) in sides]).reshape(-1, 2)
    whole, n = totals.sum(axis=0), len(sides)
    if not (whole > 0).all():
        return None
    value, rest = float(whole[0] / whole[1]), whole - totals
    if not (rest > 0).all():
        return Interval(value, 0.0, math.inf, n)
    error = math.sqrt((n - 1) * np.log(rest[:, 0] / rest[:, 1]).var())
    factor = math.exp(min(700, float(stdtrit(n - 1, 1 - _tail(confidence))) * error))
    return Interval(value, round(value / factor, 6), round(value * factor, 6), n)


def direction(difference: Interval) -> int:
    """1 or -1 if the interval is wholly above or below zero, else 0."""
    return (difference.low > 0) - (difference.high < 0)


def corrected(comparisons: int) -> float:
    """The confidence at which so many intervals all hold with a chance of 95% (Bonferroni's correction)."""
    return 1 - 0.05 / max(1, comparisons)


def mcnemar(only_a: int, only_b: int) -> float:
    """The exact two-sided p-value, from the counts of pairs that only one side got right."""
    if only_a == only_b:
        return 1.0
    return min(1.0, 2 * float(bdtr(min(only_a, only_b), only_a + only_b, 0.5)))


def _tail(confidence: float) -> float:
    if not 0 < confidence < 1:
        raise ValueError(f"confidence must be between 0 and 1, not {confidence}")
    return (1 - confidence) / 2


def _collapse(scores: Scores) -> _Cluster | None:
    values = list(scores) if isinstance(scores, Iterable) else [scores]
    return (math.fsum(values) / len(values), len(values)) if values else None


def _collapsed(clusters: Clusters) -> list[_Cluster]:
    each = clusters.values() if isinstance(clusters, Mapping) else clusters
    return [cluster for scores in each if (cluster := _collapse(scores))]


def _both(a: Mapping[Any, Scores], b: Mapping[Any, Scores]) -> list[tuple[_Cluster, _Cluster]]:
    return [(x, y) for key in a if key in b and (x := _collapse(a[key])) and (y := _collapse(b[key]))]


def _check_unit(clusters: list[_Cluster]) -> None:
    if not all(-1e-9 <= score <= 1 + 1e-9 for score, _ in clusters):
        raise ValueError("scores must be from 0 to 1; use mean() for others")


def _negated(clusters: list[_Cluster]) -> list[_Cluster]:
    return [(-score, size) for score, size in clusters]


def _pooled(clusters: list[_Cluster]) -> float:
    return math.fsum(score * size for score, size in clusters) / sum(size for _, size in clusters)
