"""`--shard I/N`: one machine's share of the work."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple, TypeVar

from concretize.core.errors import InputError

T = TypeVar("T")
MAX_SHARDS = 10_000


class Shard(NamedTuple):
    """Part `number` of `of`, counted from 1."""

    number: int
    of: int

    def share(self, items: Iterable[T]) -> Iterator[T]:
        return islice(items, self.number - 1, None, self.of)


def read_shard(text: str | None) -> Shard | None:
    """`0/N` is another name for `N/N`, so that a job array may count from 0 or from 1."""
    if text is None:
        return None
    found = re.fullmatch(r"(\d{1,5})/(\d{1,5})", str(text).strip())
    number, of = map(int, found.groups()) if found else (1, 0)
    if not 1 <= of <= MAX_SHARDS or number > of:
        raise InputError(
            f"--shard {text!r}: write I/N, such as 2/4, with I from 1 to N and N up to {MAX_SHARDS}"
        )
    return Shard(number or of, of)
