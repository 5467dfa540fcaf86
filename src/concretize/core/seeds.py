"""Seeds and digests that are the same on every machine, hash seed and Python version."""

import hashlib
import json
from _random import Random  # the base of `random.Random`: the same numbers, and quicker to seed
from collections.abc import Callable, Iterable, Sequence
from json.encoder import encode_basestring_ascii
from math import floor
from typing import Any, Self, TypeVar

T = TypeVar("T")
_encode = json.JSONEncoder(sort_keys=True, separators=(",", ":"), check_circular=False).encode
# These skip the encoder, since a story takes many seeds.
_DIRECT: dict[type, Callable[[Any], str]] = {int: repr, str: encode_basestring_ascii}


def _hash(parts: tuple[object, ...]) -> bytes:
    """The SHA-256 of the parts as a JSON list."""
    text = ",".join([_DIRECT.get(type(part), _encode)(part) for part in parts])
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
        self.random = Random(derive(*parts)).random

    @classmethod
    def from_json(cls, parts: str) -> Self:
        """The same as `Rng(*parts)` and quicker, for parts that are already a JSON list with no spaces."""
        rng = cls.__new__(cls)
        rng.random = Random(int.from_bytes(hashlib.sha256(parts.encode()).digest()[:8])).random
        return rng

    def below(self, n: int) -> int:
        return floor(self.random() * n)

    def between(self, low: int, high: int) -> int:
        """Both ends are included."""
        return low + floor(self.random() * (high - low + 1))

    def choice(self, items: Sequence[T]) -> T:
        return items[floor(self.random() * len(items))]

    def sample(self, items: Iterable[T], k: int) -> list[T]:
        pool, draw = list(items), self.random
        size = len(pool)
        for i in range(k):
            j = i + floor(draw() * (size - i))
            pool[i], pool[j] = pool[j], pool[i]
        return pool[:k]

    def shuffled(self, items: Iterable[T]) -> list[T]:
        pool = list(items)
        return self.sample(pool, len(pool))
