"""A template's logic: its variables and constraints, apart from any way of writing them."""

from collections.abc import Mapping
from dataclasses import dataclass

from concretize.logic.terms import Node, evaluate


@dataclass(frozen=True)
class Problem:
    """`constraints` has one term for each constraint added to the solver, ranges included, in order."""

    variables: tuple[Node, ...]
    constraints: tuple[Node, ...]


@dataclass(frozen=True)
class Range:
    """An integer runs from `low` to `high`, or, where `high` is a name, to one less than that variable."""

    low: int
    high: int | str
    constraint: int


def range_term(name: str, low: int, high: int | str) -> Node:
    """The way every template spells a range."""
    variable = ("int", name)
    upper = ("<", variable, ("int", high)) if isinstance(high, str) else ("<=", variable, high)
    return ("and", (">=", variable, low), upper)


def ranges(problem: Problem) -> dict[str, Range]:
    """The ranges at the head of a template, which are spelt by `range_term`."""
    found: dict[str, Range] = {}
    for index, term in enumerate(problem.constraints):
        match term:
            case ("and", (">=", ("int", name), int(low)), ("<=", _, int(high)) | ("<", _, ("int", high))) if (
                name not in found and term == range_term(name, low, high)
            ):
                found[name] = Range(low, high, index)
            case _:
                break
    return found


def violated(problem: Problem, values: Mapping[str, bool | int]) -> tuple[int, ...]:
    """The indices of the constraints that `values` breaks. Dividing by zero breaks one."""

    def holds(term: Node) -> bool:
        try:
            return bool(evaluate(term, values))
        except ZeroDivisionError:
            return False

    return tuple(index for index, term in enumerate(problem.constraints) if not holds(term))
