"""Divides pairs into splits that share no template under any renaming."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

import rustworkx

from concretize.core.errors import InputError
from concretize.core.records import Pair
from concretize.core.seeds import digest
from concretize.export.options import DEFAULT_SPLITS
from concretize.logic.matching.index import shape
from concretize.logic.reader import read_code
from concretize.logic.solver import Undecided

_MAX_SPLITS = 20


def read_shares(given: str | Mapping[str, float]) -> dict[str, float]:
    """Each split's share. They may be written as fractions of 1 or as percentages."""
    items = (
        [item.partition("=")[::2] for item in given.split(",")] if isinstance(given, str) else given.items()
    )
    try:
        shares = {name.strip(): float(str(share).strip().removesuffix("%")) for name, share in items}
    except ValueError:
        shares = {}
    total = sum(shares.values())
    named = all(re.fullmatch(r"[a-z][a-z0-9_]{0,40}", name) and name != "all" for name in shares)
    whole = any(math.isclose(total, one, rel_tol=0.011) for one in (1, 100))
    if not (named and whole and len(shares) == len(items) <= _MAX_SPLITS and min(shares.values()) > 0):
        raise InputError(
            f"--splits {given!r}: write it like {DEFAULT_SPLITS}, with distinct lower-case names and "
            "positive shares that add up to 1"
        )
    return {name: share / total for name, share in shares.items()}


@lru_cache(maxsize=256)
def _shape(code: str) -> str:
    return digest(shape(read_code(code)))[:24]


class PairKey(NamedTuple):
    """What splitting needs to know of a pair. `shape` is the same for all renamings of its template."""

    id: str
    cluster: str
    set_name: str
    shape: str

    @classmethod
    def of(cls, pair: Pair) -> "PairKey":
        try:
            return cls(pair.id, pair.cluster, pair.set_name, _shape(pair.code))
        except Undecided as error:
            raise InputError(
                f"pair {pair.id}: is too large to compare with the others ({error}); leave it out"
            ) from None


def related_groups(pairs: Sequence[PairKey]) -> list[list[int]]:
    """The pairs' indices, grouped when they share a template id or a shape.

    Renamings of one template always share a shape. The rare unrelated templates that do too are kept together, which
    does no harm.
    """
    graph: rustworkx.PyGraph[None, None] = rustworkx.PyGraph()
    graph.add_nodes_from([None] * len(pairs))
    first: dict[tuple[str, str], int] = {}
    for index, pair in enumerate(pairs):
        for key in (("id", pair.cluster), ("shape", pair.shape)):
            graph.add_edge(first.setdefault(key, index), index, None)
    return sorted(sorted(group) for group in rustworkx.connected_components(graph))


def split(pairs: Sequence[PairKey], shares: Mapping[str, float], seed: int) -> dict[str, list[int]]:
    """The pairs' indices, in order, by split. Each set is divided near to `shares`, and no split is empty."""
    groups = related_groups(pairs)
    if len(groups) < len(shares):
        raise InputError(
            f"the pairs have {len(groups)} template(s) that differ by more than names, too few for "
            f"{len(shares)} splits; build more, or name fewer with --splits"
        )
    groups.sort(key=lambda group: digest("split", seed, min(pairs[index].id for index in group)))
    sizes: dict[str, Counter[str]] = defaultdict(Counter)
    members: dict[str, list[int]] = {name: [] for name in shares}
    for done, group in enumerate(groups):
        empty = [name for name in shares if not members[name]]
        counts = sizes[pairs[group[0]].set_name]
        # Sainte-Laguë's rule, with a group as a seat.
        choices = empty if len(empty) == len(groups) - done else shares
        name = min(choices, key=lambda name: (counts[name] + len(group) / 2) / shares[name])
        counts[name] += len(group)
        members[name] += group
    return {name: sorted(indices) for name, indices in members.items()}
