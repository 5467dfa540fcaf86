"""Seeds and digests that are the same on every machine, hash seed and Python version."""

import hashlib
import json
import random
from collections.abc import Iterable, Sequence
from typing import TypeVar

T = TypeVar("T")
_encode = json.JSONEncoder(sort_keys=True, separators=(",", ":"), check_circular=False).encode


def _hash(parts: tuple[object, ...]) -> bytes:
    """The SHA-256 of the parts as a JSON list. Integers skip the encoder, since a story takes many seeds."""
    text = ",".join([repr(part) if type(part) is int else _encode(part) for part in parts])
    return hashlib.sha256(f"[{text}]".encode()).digest()


def digest(*parts: object) -> str:
    """A SHA-256, in hex, of JSON-like values. The order of a dict's keys does not matter."""
    return _hash(parts).hex()


def derive(*parts: object) -> int:
    """A 64-bit seed. Different parts give independent streams, which `seed + i` does not."""
    return int.from_bytes(_hash(parts)[:8])


class Rng:
    """Random choices seeded by `parts`.

    Python promises a stable sequence for `Random.random` alone, so everything is built on that.
    """

    def __init__(self, *parts: object) -> None:
        self.random = random.Random(derive(*parts)).random

    def below(self, n: int) -> int:
        return int(self.random() * n)

    def between(self, low: int, high: int) -> int:
        """Both ends are included."""
        return low + int(self.random() * (high - low + 1))

    def choice(self, items: Sequence[T]) -> T:
        return items[int(self.random() * len(items))]

    def sample(self, items: Iterable[T], k: int) -> list[T]:
        pool, draw = list(items), self.random
        size = len(pool)
        for i in range(k):
            j = i + int(draw() * (size - i))
            pool[i], pool[j] = pool[j], pool[i]
        return pool[:k]

    def shuffled(self, items: Iterable[T]) -> list[T]:
        pool = list(items)
        return self.sample(pool, len(pool))
