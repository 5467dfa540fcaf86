"""The generator of families that need search: plant an answer, rule out its rivals, count the dead ends.

A rival is any other solution. `--min-dead-ends` is met by hill climbing: replace a few constraints, and keep
the change unless the template became easier. That reaches counts which plain rejection sampling never would.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from itertools import islice
from typing import Any, Generic, TypeVar

from concretize.core.errors import InputError
from concretize.core.seeds import Rng
from concretize.logic.generators.base import Draft, Schema, irredundant

Constraint = TypeVar("Constraint")
Assignment = list[int]

_RIVALS_A_ROUND = 12
_REPLACED = 3
# A climb ends after this many steps with no gain.
_PATIENCE = 150
# A draw is given up after this many climbs: few at first, and many once a template has shown that it can be done.
_FIRST_CLIMBS, _LATER_CLIMBS = 10, 200


class Planted(ABC, Generic[Constraint]):
    """One draw's hidden answer, and the making of constraints that are true of it."""

    answer: Assignment

    def __init__(self, schema: Schema, rng: Rng) -> None:
        self.schema, self.rng = schema, rng

    @abstractmethod
    def search(self, constraints: list[Constraint], shuffle: bool = False) -> Iterator[Assignment | None]:
        """The leaves of the fixed solver's tree: solutions, and None for each dead end.

        `shuffle` visits them in a random order.
        """

    @abstractmethod
    def new_constraint(self, constraints: list[Constraint], rival: Assignment | None = None) -> Constraint:
        """One that is true of the answer, is not yet among `constraints`, and is false of `rival`."""

    @abstractmethod
    def holds(self, constraint: Constraint, values: Assignment) -> bool: ...

    @abstractmethod
    def start(self) -> list[Constraint]:
        """The constraints to draw before any rival is looked for."""

    @abstractmethod
    def draft(self, constraints: list[Constraint]) -> Draft: ...

    def complete(self, constraints: list[Constraint]) -> list[Constraint]:
        """`constraints`, and as many more as leave one solution."""
        constraints = list(constraints)
        while True:
            rivals, known = list(islice(self._rivals(constraints, True), _RIVALS_A_ROUND)), len(constraints)
            for rival in rivals:
                if all(self.holds(constraint, rival) for constraint in constraints[known:]):
                    constraints.append(self.new_constraint(constraints, rival))
            if len(rivals) < _RIVALS_A_ROUND:
                return constraints

    def minimal(self, constraints: list[Constraint]) -> list[Constraint]:
        return irredundant(constraints, self.unique)

    def unique(self, constraints: list[Constraint]) -> bool:
        return next(self._rivals(constraints, False), None) is None

    def dead_ends(self, constraints: list[Constraint]) -> int:
        return sum(leaf is None for leaf in self.search(constraints))

    def _rivals(self, constraints: list[Constraint], shuffle: bool) -> Iterator[Assignment]:
        return (leaf for leaf in self.search(constraints, shuffle) if leaf and leaf != self.answer)


class PlantedGenerator:
    def __init__(self, planted: type[Planted[Any]], schema: Schema) -> None:
        self.planted, self.schema, self.climbs = planted, schema, _FIRST_CLIMBS

    def draw(self, rng: Rng, minimal: bool) -> Draft:
        wanted, most = self.schema.min_dead_ends, 0
        for _ in range(self.climbs):
            planted = self.planted(self.schema, rng)
            for constraints, dead_ends in _climb(planted):
                if minimal and dead_ends >= wanted:
                    dead_ends = planted.dead_ends(constraints := planted.minimal(constraints))
                if dead_ends >= wanted:
                    self.climbs = _LATER_CLIMBS
                    return planted.draft(rng.shuffled(constraints))._replace(dead_ends=dead_ends)
                most = max(most, dead_ends)
        raise InputError(
            f"--min-dead-ends {wanted}: a template of this size could be raised only to {most}; "
            "ask for fewer, or for a larger size"
        )


def _climb(planted: Planted[Constraint]) -> Iterator[tuple[list[Constraint], int]]:
    """Sets of constraints with one solution, each with more dead ends than the one before."""
    constraints = planted.complete(planted.start())
    best, stale = planted.dead_ends(constraints), 0
    yield constraints, best
    while stale < _PATIENCE:
        changed = planted.complete(planted.rng.shuffled(constraints)[_REPLACED:])
        dead_ends = planted.dead_ends(changed)
        stale = 0 if dead_ends > best else stale + 1
        if (dead_ends, -len(changed)) >= (best, -len(constraints)):
            constraints, best = changed, dead_ends
        if not stale:
            yield constraints, best
