"""What every generator returns, and the removal of redundant constraints."""

from collections.abc import Callable
from typing import NamedTuple, TypeVar

from concretize.logic.terms import Node

T = TypeVar("T")


class Draft(NamedTuple):
    """Constraints, without the ranges, and the one solution that they leave."""

    constraints: list[Node]
    solution: dict[str, bool | int]


def irredundant(constraints: list[T], unique: Callable[[list[T]], bool]) -> list[T]:
    """A subset, in the same order, that still has one solution and can spare none of its members."""
    kept = list(constraints)
    for index in reversed(range(len(kept))):
        if unique(rest := kept[:index] + kept[index + 1 :]):
            kept = rest
    return kept


def boolean_literal(name: str, value: bool | int) -> Node:
    return ("bool", name) if value else ("not", ("bool", name))
