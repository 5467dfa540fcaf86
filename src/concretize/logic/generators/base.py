"""What every generator takes and returns."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Protocol, TypeVar

from concretize.core.seeds import Rng
from concretize.logic.problem import Problem, range_term
from concretize.logic.terms import Node

T = TypeVar("T")


@dataclass(frozen=True)
class Schema:
    """What all templates of one size and one set of options share.

    `integers` range over `values`. The variables of `group` are residues of `MOD`, which ranges over `moduli`.
    `counts` bounds the number of constraints, where a family lets the user choose it.
    """

    integers: tuple[str, ...] = ()
    booleans: tuple[str, ...] = ()
    group: tuple[str, ...] = ()
    values: range = range(0)
    moduli: range = range(0)
    counts: range = range(0)
    min_dead_ends: int = 0

    @cached_property
    def variables(self) -> tuple[Node, ...]:
        cyclic = (*self.group, "MOD") if self.group else ()
        return (
            *(("int", name) for name in self.integers),
            *(("bool", name) for name in self.booleans),
            *(("int", name) for name in cyclic),
        )

    @cached_property
    def ranges(self) -> tuple[Node, ...]:
        return (
            *([range_term("MOD", self.moduli[0], self.moduli[-1])] if self.group else []),
            *(range_term(name, self.values[0], self.values[-1]) for name in self.integers),
            *(range_term(name, 0, "MOD") for name in self.group),
        )

    def problem(self, constraints: list[Node]) -> Problem:
        return Problem(self.variables, (*self.ranges, *constraints))


class Draft(NamedTuple):
    """Constraints, without the ranges, and the one solution that they leave."""

    constraints: list[Node]
    solution: dict[str, bool | int]
    dead_ends: int | None = None


class Generator(Protocol):
    def draw(self, rng: Rng, minimal: bool) -> Draft:
        """With `minimal`, no constraint may be redundant."""


def paper_generator(schema: Schema) -> Generator:
    """The paper's own algorithms. They need Z3, which is slow to import."""
    from concretize.logic.generators.paper import PaperGenerator

    return PaperGenerator(schema)


def irredundant(constraints: list[T], unique: Callable[[list[T]], bool]) -> list[T]:
    """A subset, in the same order, that has one solution and would lose that without any of its members."""
    kept = list(constraints)
    for index in reversed(range(len(kept))):
        if unique(rest := kept[:index] + kept[index + 1 :]):
            kept = rest
    return kept


def boolean_literal(name: str, value: bool | int) -> Node:
    return ("bool", name) if value else ("not", ("bool", name))
