"""A template's logic: its variables and constraints, apart from any way of writing them."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from concretize.logic.terms import Node, Value, evaluate


@dataclass(frozen=True)
class Enumeration:
    """A sort with a fixed list of named values, as made by Z3's `EnumSort`."""

    name: str
    values: tuple[str, ...]

    def terms(self) -> list[Node]:
        return [("value", value, self.name) for value in self.values]


@dataclass(frozen=True)
class Problem:
    """A template's variables and constraints.

    `constraints` has one term for each constraint added to the solver, ranges included, in order. `enums` gives the
    enumeration of each `enum` variable, by the variable's name.
    """

    variables: tuple[Node, ...]
    constraints: tuple[Node, ...]
    enums: Mapping[str, Enumeration] = field(default_factory=dict, hash=False)

    @property
    def enumerations(self) -> list[Enumeration]:
        """Each enumeration once, in the order of the variables."""
        return list(dict.fromkeys(self.enums[name] for sort, name in self.variables if sort == "enum"))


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


def violated(problem: Problem, values: Mapping[str, Value]) -> tuple[int, ...]:
    """The indices of the constraints that `values` breaks. Dividing by zero breaks one."""

    def holds(term: Node) -> bool:
        try:
            return bool(evaluate(term, values))
        except ZeroDivisionError:
            return False

    return tuple(index for index, term in enumerate(problem.constraints) if not holds(term))


def satisfies(problem: Problem, values: Mapping[str, Value]) -> bool:
    """Whether `values` gives every variable a value of its sort, and breaks no constraint."""

    def has_value(sort: str, name: str) -> bool:
        value = values.get(name)
        return value in problem.enums[name].values if sort == "enum" else type(value).__name__ == sort

    return all(has_value(*variable) for variable in problem.variables) and not violated(problem, values)
