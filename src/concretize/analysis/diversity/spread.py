"""How varied a set of texts is: the spread of its embeddings, their principal plane, and distinct n-grams.

The paper judges spread by eye on the plane. Two components can hide most of it, so the figure here is taken
in the whole space.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from concretize.analysis.words import words
from concretize.core.records import Record
from concretize.core.seeds import Rng
from concretize.stats.intervals import Interval, mean

Vectors = NDArray[np.float64]
ORDERS = (1, 2, 3, 4)
POINTS = "points.jsonl"


class Point(Record):
    """A text on the principal plane. `index` is its place in its set, from 0."""

    set: str
    index: int
    x: float
    y: float


def unit(vectors: Vectors) -> Vectors:
    lengths: Vectors = np.linalg.norm(vectors, axis=1, keepdims=True)
    return vectors / np.maximum(lengths, 1e-30)


def spread(vectors: Vectors) -> Interval | None:
    """The mean cosine distance between two different texts, with a jackknife interval. It needs two texts."""
    n = len(vectors)
    if n < 2:
        return None
    directions = unit(vectors)
    # Each text's summed distance to the others.
    apart = (n - 1) - (directions @ directions.sum(axis=0) - (directions**2).sum(axis=1))
    value = max(0.0, float(apart.sum()) / (n * (n - 1)))
    if n == 2:
        return Interval(value, -math.inf, math.inf, n)
    without_one = (apart.sum() - 2 * apart) / ((n - 1) * (n - 2))
    found = mean((n * value - (n - 1) * without_one).tolist())
    assert found is not None
    return Interval(value, min(value, max(0.0, found.low)), max(value, found.high), n)


def principal_plane(vectors: Vectors) -> tuple[Vectors, list[float]]:
    """Each vector on the first two principal components, and each component's share of the variance."""
    centred = vectors - vectors.mean(axis=0)
    _, singular, axes = np.linalg.svd(centred, full_matrices=False)
    points, shares = np.zeros((len(vectors), 2)), [0.0, 0.0]
    total = float((singular**2).sum())
    for i, axis in enumerate(axes[:2] if total > 1e-20 else []):
        # A component's sign is arbitrary; fixing it gives the same picture on every machine.
        points[:, i] = centred @ (axis * np.sign(axis[np.abs(axis).argmax()]))
        shares[i] = float(singular[i] ** 2) / total
    return points, shares


def distinct_ngrams(
    texts: Sequence[str], budget: int | None = None, seed: int = 0
) -> dict[str, float | None]:
    """For each order, distinct word n-grams over all of them, in `budget` words of texts drawn at random.

    The ratio falls as text is added, so sets are only comparable on one budget.
    """
    left = math.inf if budget is None else budget
    drawn = []
    for text in Rng("n-grams", seed).shuffled(texts):
        drawn.append(found[: int(min(left, len(found)))] if (found := words(text)) else [])
        left -= len(drawn[-1])
    ratios: dict[str, float | None] = {}
    for n in ORDERS:
        grams = [tuple(text[i : i + n]) for text in drawn for i in range(len(text) - n + 1)]
        ratios[str(n)] = len(set(grams)) / len(grams) if grams else None
    return ratios


def set_measures(sets: Mapping[str, Sequence[str]], vectors: Vectors, seed: int) -> dict[str, Any]:
    """The spread and distinct n-grams of each set. `vectors` has all their texts, in order."""
    lengths = {name: sum(len(words(text)) for text in texts) for name, texts in sets.items()}
    budget = min(filter(None, lengths.values()), default=0)
    own = np.split(vectors, np.cumsum([len(texts) for texts in sets.values()])[:-1])
    rows = [
        {
            "name": name,
            "texts": len(texts),
            "words": lengths[name],
            "spread": found.row() if (found := spread(embedded)) else None,
            "distinct": distinct_ngrams(texts, budget, seed),
            "distinct_in_all_words": distinct_ngrams(texts),
        }
        for (name, texts), embedded in zip(sets.items(), own, strict=True)
    ]
    return {"words_compared": budget, "sets": rows}
