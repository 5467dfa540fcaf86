"""Recognises constraints that forbid one combination of Booleans."""

from collections.abc import Sequence
from functools import lru_cache

from concretize.logic.terms import Node

# A Boolean variable's name, and whether it is true.
Literal = tuple[str, bool]


@lru_cache(maxsize=16_384)
def forbidden(term: Node) -> tuple[Literal, ...] | None:
    """The literals of `Not(And(...))` over two or more different Booleans, or None for any other constraint."""
    if term[0] != "not" or term[1][0] != "and":
        return None
    literals = [(part[1], False) if part[0] == "not" else (part, True) for part in term[1][1:]]
    if len({fact for fact, _ in literals if fact[0] == "bool"}) < max(len(literals), 2):
        return None
    return tuple((fact[1], holds) for fact, holds in literals)


def forbidden_pairs(terms: Sequence[Node]) -> Sequence[tuple[Literal, ...]] | None:
    """The literals of each constraint, if every one forbids a pair of Booleans."""
    pairs = [literals for literals in map(forbidden, terms) if literals and len(literals) == 2]
    return pairs if len(pairs) == len(terms) else None
