"""Confidence limits for the mean of scores that are known to lie between two ends (Gaffke's bound).

Give each cluster, and one more imagined cluster at the worst end, an independent exponential weight. The
limit is a quantile of the weighted mean. For scores of 0 or 1 that is exactly the Clopper-Pearson limit, and
for differences of such scores it passes zero exactly when McNemar's exact test rejects. The imagined cluster
keeps the interval honest when a small sample shows no spread, where a t interval or a bootstrap has no width.

The quantile is computed by Imhof's inversion of the characteristic function, not by sampling, so that the
same scores always give the same limits. Gaffke's clusters all have one size; ours weigh in by their own.
"""

import math
from collections import Counter
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import brentq

SMALLEST_P = 1e-8  # the inversion is not exact enough for less
_Array = NDArray[np.float64]


class LowerBound:
    """What clusters, each a (mean, size), say against a low mean, when no score can be under `floor`."""

    def __init__(self, clusters: Iterable[tuple[float, float]], floor: float) -> None:
        counts = Counter(clusters)
        total = sum(size * count for (_, size), count in counts.items())
        typical_size = sum(size * size * count for (_, size), count in counts.items()) / total
        counts[floor, typical_size] += 1
        rows = sorted((mean, size, count) for (mean, size), count in counts.items())
        self._means, self._sizes, self._counts = np.array(rows, dtype=float).T

    def p(self, mean: float) -> float:
        """The one-sided p-value of 'the true mean is at most `mean`'."""
        if mean >= self._means[-1]:
            return 1.0
        if mean <= self._means[0]:
            return 0.0
        weights = self._sizes * (self._means - mean)
        weights /= math.sqrt(self._counts @ weights**2)
        z = float(self._counts @ weights)
        if abs(z) > 25:
            return float(z < 0)
        return _chance_negative(weights, self._counts)

    def limit(self, alpha: float) -> float:
        """The mean that the true one is under with a chance of at most `alpha`."""
        low, high = float(self._means[0]), float(self._means[-1])
        if low == high:
            return low
        return round(float(brentq(lambda mean: self.p(mean) - alpha, low, high, xtol=1e-9)), 6) + 0.0


def _chance_negative(weights: _Array, counts: _Array) -> float:
    """The chance that a sum of exponentials is below 0, when `counts[i]` of them are scaled by `weights[i]`.

    The integral is taken over log frequency, as far as the wave is alive and in steps short enough to follow
    it.
    """

    def wave(logs: _Array) -> tuple[_Array, _Array]:
        scaled = np.outer(np.exp(logs), weights)
        return np.exp(-0.5 * np.log1p(scaled**2) @ counts), np.arctan(scaled) @ counts

    coarse = np.arange(-1, 27, 0.25)
    height, phase = wave(coarse)
    alive = int((height > 1e-11).sum()) + 1
    step = 1 / (6 + float(np.abs(np.diff(phase[:alive])).max()) * 1.5)
    height, phase = wave(np.arange(-26, coarse[:alive][-1], step))
    return min(1.0, max(0.0, 0.5 - step * float(height @ np.sin(phase)) / math.pi))
