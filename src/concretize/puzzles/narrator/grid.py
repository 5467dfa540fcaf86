"""Grid puzzles, such as `zebra`: each variable is the place of one value of one attribute."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from concretize.core.seeds import Rng
from concretize.logic.problem import Problem, Range
from concretize.logic.terms import Node
from concretize.puzzles.narrator.english import capital, number, separators
from concretize.puzzles.narrator.literals import Clue
from concretize.puzzles.narrator.segments import Passage, Segment
from concretize.puzzles.narrator.settings import GridScene, either


@dataclass(frozen=True, eq=False)
class GridShape:
    """The variables of each attribute, by the index of the `Distinct` that names them, and the clues by index."""

    places: int
    attributes: Mapping[int, Sequence[str]]
    clues: Mapping[int, Clue]


def grid_shape(problem: Problem, bounds: Mapping[str, Range]) -> GridShape | None:
    """None unless the problem is ranges from 1, then a `Distinct` for each attribute, then clues."""
    limits = {(bound.low, bound.high) for bound in bounds.values()}
    if len(limits) != 1 or len(bounds) != len(problem.variables):
        return None
    ((low, places),) = limits
    attributes, clues = {}, {}
    for index in range(len(bounds), len(problem.constraints)):
        term = problem.constraints[index]
        if term[0] == "distinct" and len(term) - 1 == places and set(term[1:]) <= set(problem.variables):
            attributes[index] = [name for _, name in term[1:]]
        elif clue := _clue(term):
            clues[index] = clue
        else:
            return None
    named = sorted(name for names in attributes.values() for name in names)
    return GridShape(int(places), attributes, clues) if low == 1 and named == sorted(bounds) else None


def _clue(term: Node) -> Clue | None:
    match term:
        case ("==" | "!=" as op, ("int", a), ("int", b)):
            return Clue("same", a, b, op == "==")
        case ("==" | "!=" as op, ("int", a), int(place)):
            return Clue("at", a, place, op == "==")
        case ("<", ("int", a), ("int", b)):
            return Clue("before", a, b, True)
        case ("==", ("+", ("int", a), 1), ("int", b)):
            return Clue("just_before", a, b, True)
        case ("==" | "!=" as op, ("abs", ("-", ("int", a), ("int", b))), 1):
            return Clue("beside", a, b, op == "==")
    return None


def fits(grid: GridScene | None, shape: GridShape) -> bool:
    enough = [one for one in grid.attributes if len(one.values) >= shape.places] if grid else []
    return len(enough) >= len(shape.attributes)


class GridWords:
    """The words for a grid puzzle, in which each variable is a value of one of the setting's attributes.

    The setting's first attribute is always used. Where `mirrored`, a variable counts places from the end
    opposite to the story's. The clues follow suit, so every variable keeps its value.
    """

    def __init__(self, grid: GridScene, shape: GridShape, mirrored: bool, rng: Rng) -> None:
        self.grid, self.shape, self.mirrored = grid, shape, mirrored
        first, *others = (one for one in grid.attributes if len(one.values) >= shape.places)
        chosen = [first, *rng.sample(others, len(shape.attributes) - 1)]
        self.attributes = dict(zip(shape.attributes, chosen, strict=True))
        self.values: dict[str, str] = {}
        # What a variable is the place of, and a paraphrase.
        self.holders: dict[str, list[str]] = {}
        for index, names in shape.attributes.items():
            attribute = self.attributes[index]
            for name, value in zip(names, rng.sample(attribute.values, len(names)), strict=True):
                self.values[name] = value
                self.holders[name] = [text.replace("{}", value) for text in attribute.holder]
        self._phrasing = {(clue.a, clue.b): rng.below(2) for clue in shape.clues.values()}

    def clause(self, clue: Clue, aliased: frozenset[str] | set[str]) -> str:
        pattern = getattr(self.grid, clue.relation)[self._phrasing.get((clue.a, clue.b), 0)]
        sides: tuple[str | int, str | int] = (clue.a, clue.b)
        if self.mirrored and isinstance(clue.b, int):
            sides = (clue.a, self.shape.places + 1 - clue.b)
        elif self.mirrored and clue.relation in ("before", "just_before"):
            sides = (clue.b, clue.a)
        a, b = (self.holders[one][one in aliased] if isinstance(one, str) else str(one) for one in sides)
        return either(pattern, not clue.holds).replace("{a}", a).replace("{b}", b)

    def introduction(self, bounds: Mapping[str, Range]) -> Iterator[Passage]:
        """The places, and then a sentence for each attribute, which states its `Distinct`."""
        places = self.shape.places
        scene = self.grid.scene.replace("{count}", number(places)).replace("{last}", str(places))
        yield [Segment(capital(scene), "range")]
        for index, names in self.shape.attributes.items():
            passage = [Segment(capital(self.attributes[index].about), "rule", index), Segment(": ")]
            for name, after in zip(names, separators(len(names)), strict=True):
                passage += [Segment(self.values[name], "range", bounds[name].constraint), Segment(after)]
            yield [*passage, Segment(".")]
