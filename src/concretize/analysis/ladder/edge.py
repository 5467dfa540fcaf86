"""Estimates the edge: the number of variables at which accuracy crosses 50%.

Accuracy is modelled as a logistic curve in the logarithm of that number, under a ceiling that allows for
careless mistakes. The posterior is computed on a grid. Unlike a bootstrap, it stays valid when each call was
placed by the results of the earlier ones, and when accuracy drops from 100% to 0% in one step.
"""

import math
from bisect import bisect
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from concretize.stats.intervals import Interval

Array = NDArray[np.float64]

# Logits for each factor of e in size: from a curve that is nearly flat to a step.
_SLOPES = np.geomspace(1.5, 200, 14)[:, None]
_CEILINGS = np.array([0.998, 0.98, 0.92, 0.8, 0.65])
_CEILING_PRIOR = np.array([0.4, 0.3, 0.15, 0.1, 0.05])
_FLOOR = 0.002
# The grid's spacing, and how far it runs past each end of the ladder, in natural logarithms.
_STEP, _BEYOND = 0.01, 0.7
_TAIL = 0.025


@dataclass(frozen=True)
class Rung:
    """What one method scored at one size. `asked` counts failed calls too, and `graded` does not."""

    variables: int
    asked: int = 0
    graded: int = 0
    correct: int = 0


@dataclass(frozen=True)
class Edge:
    """The median and the 95% credible interval, in variables. A figure beyond the ladder's ends is None."""

    value: float | None
    low: float | None
    high: float | None


def _accuracy(edges: Array, variables: Sequence[float]) -> Array:
    """Indexed by size, edge, slope and ceiling. Every curve is at 50% at its edge."""
    excess = np.log(variables)[:, None, None, None] - edges[:, None, None]
    odds = (_CEILINGS - 0.5) / (0.5 - _FLOOR) * np.exp(np.clip(_SLOPES * excess, -50, 50))
    accuracy: Array = _FLOOR + (_CEILINGS - _FLOOR) / (1 + odds)
    return accuracy


@lru_cache(16)
def _grid(variables: tuple[int, ...]) -> tuple[Array, Array, Array]:
    edges = np.arange(np.log(variables[0]) - _BEYOND, np.log(variables[-1]) + _BEYOND, _STEP)
    accuracy = _accuracy(edges, variables)
    return edges, np.log(accuracy), np.log1p(-accuracy)


class Fit:
    """The posterior, given `rungs` in rising order."""

    def __init__(self, rungs: Sequence[Rung]) -> None:
        self.sizes = tuple(rung.variables for rung in rungs)
        self._edges, if_right, if_wrong = _grid(self.sizes)
        likelihood = np.einsum("r,r...", [float(rung.correct) for rung in rungs], if_right)
        likelihood += np.einsum("r,r...", [float(rung.graded - rung.correct) for rung in rungs], if_wrong)
        weights = np.exp(likelihood - likelihood.max()) * _CEILING_PRIOR
        self._weights: Array = weights / weights.sum()
        shares = np.cumsum(self._weights.sum(axis=(1, 2)))
        quantiles = np.interp([_TAIL, 0.5, 1 - _TAIL], shares, self._edges + _STEP / 2)
        self.low, self.median, self.high = (math.exp(x) for x in quantiles)
        # Nothing was measured between two rungs, so a step could be anywhere there.
        above = bisect(self.sizes, self.low)
        if 0 < above < len(self.sizes) and self.high < self.sizes[above]:
            self.low, self.high = self.sizes[above - 1], self.sizes[above]

    @property
    def edge(self) -> Edge:
        first, last = self.sizes[0], self.sizes[-1]
        return Edge(
            round(self.median, 1) if first <= self.median <= last else None,
            round(min(self.low, last), 1) if self.low >= first else None,
            round(max(self.high, first), 1) if self.high <= last else None,
        )

    def curve(self, variables: Sequence[float]) -> list[float]:
        """The expected accuracy at these sizes."""
        return list(map(float, (_accuracy(self._edges, variables) * self._weights).sum(axis=(1, 2, 3))))

    def over(self, other: "Fit") -> Interval:
        """This edge divided by that of `other`, with the two intervals combined as if independent (MOVER)."""
        down = math.hypot(math.log(self.median / self.low), math.log(other.high / other.median))
        up = math.hypot(math.log(self.high / self.median), math.log(other.median / other.low))
        value = self.median / other.median
        low, high = value / math.exp(down), value * math.exp(up)
        return Interval(round(value, 3), round(low, 3), round(high, 3), len(self.sizes))
