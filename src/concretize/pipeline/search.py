"""Learns which combinations of wordings a solver fails on: a stand-in for the trained translator.

A Bayesian logistic model of the solver's miss rate has a weight for each wording and each two wordings, and
Thompson sampling picks from it. It is refitted only between rounds of a fixed size, so the choices do not depend
on the order in which replies arrive.
"""

from collections.abc import Sequence
from itertools import combinations
from pathlib import Path
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

from concretize.core.files import read_jsonl, write_jsonl
from concretize.core.seeds import Rng

Wordings = tuple[str, ...]

ROUND = 16
MOST_AT_ONCE = 3
# A pick is the best of this many random combinations and not of all, which keeps the set varied.
_SHORTLIST = 24
# One puzzle's rollouts share its logic, so together they count as this many independent draws.
_WEIGHT = 3.0
_PRIOR_VARIANCE = {0: 4.0, 1: 1.5, 2: 1.0}


def _subsets(pool: Sequence[str], sizes: range) -> list[Wordings]:
    return [subset for size in sizes for subset in combinations(pool, size)]


def random_wordings(pool: Sequence[str], rng: Rng) -> Wordings:
    """Any combination of one to three is as likely as any other."""
    return rng.choice(_subsets(pool, range(1, MOST_AT_ONCE + 1)))


class Search:
    """Chooses each story's wordings. Choices are saved in `record`, so a resumed build repeats them."""

    def __init__(self, pool: Sequence[str], key: str, record: Path | None = None) -> None:
        self._key, self._record = key, record
        self._combinations = _subsets(pool, range(1, MOST_AT_ONCE + 1))
        terms = _subsets(pool, range(3))
        self._features = np.array(
            [[set(t) <= set(c) for t in terms] for c in self._combinations], dtype=float
        )
        self._prior = np.diag([1 / _PRIOR_VARIANCE[len(term)] for term in terms])
        self._seen = np.zeros(len(self._combinations))
        self._missed = np.zeros(len(self._combinations))
        rows = [row for _, row in read_jsonl(record)] if record and record.exists() else []
        self._rounds: list[list[Wordings]] = [
            list(map(tuple, r["wordings"])) for r in rows if r.get("key") == key
        ]

    def learn(self, wordings: Wordings, miss_rate: float) -> None:
        index = self._combinations.index(wordings)
        self._seen[index] += _WEIGHT
        self._missed[index] += _WEIGHT * miss_rate

    def choose(self, index: int) -> Wordings:
        """The wordings of candidate `index`. Everything from earlier rounds must have been learned."""
        if index // ROUND == len(self._rounds):
            self._rounds.append(self._next_round(Rng("search", self._key, index)))
            if self._record:
                write_jsonl(self._record, ({"key": self._key, "wordings": picks} for picks in self._rounds))
        return self._rounds[index // ROUND][index % ROUND]

    def _posterior(self) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Laplace's approximation: the mode by damped Newton steps, and a square root of the covariance."""
        weights, x = np.zeros(len(self._prior)), self._features
        for _ in range(40):
            rate = 1 / (1 + np.exp(-x @ weights))
            precision = self._prior + (x.T * self._seen * rate * (1 - rate)) @ x
            step = np.linalg.solve(
                precision, x.T @ (self._missed - self._seen * rate) - self._prior @ weights
            )
            weights += step / max(1.0, np.abs(x @ step).max())
        return weights, np.linalg.cholesky(np.linalg.inv(precision))

    def _next_round(self, rng: Rng) -> list[Wordings]:
        """No combination comes twice in a round while there are others."""
        mode, root = self._posterior()
        picks: list[int] = []
        for _ in range(ROUND):
            noise = [NormalDist().inv_cdf(rng.random() or 0.5) for _ in mode]
            scores = self._features @ (mode + root @ noise)
            every = range(len(self._combinations))
            unused = (
                [index for index in every if index not in picks] if len(every) > 4 * ROUND else list(every)
            )
            picks.append(max(rng.sample(unused, min(_SHORTLIST, len(unused))), key=scores.__getitem__))
        return [self._combinations[index] for index in picks]
