"""`zebra`: each attribute has one value at each of a row of places, and clues relate the values' places.

Variable `B3` is the place of the third value of the second attribute. A clue such as `A1 < B2` hints at the
answer with no reasoning, so a template has a budget for hints. Only a clue that cannot be done without may pass
it, such as the one that tells the answer from its mirror image.

The fixed solver removes a value's places until each is consistent with every single clue, and gives a value any
place that no other value of its attribute can take. It then splits on the value with the fewest places left,
the first declared on a tie.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import chain, cycle, product
from typing import NamedTuple

from concretize.core.seeds import Rng
from concretize.logic.families.family import Family, dead_ends_option, grid_names, require_size
from concretize.logic.generators.base import Draft, Schema
from concretize.logic.generators.planted import Assignment, Planted, PlantedGenerator
from concretize.logic.terms import Node, Term

_MAX_SIZE = 6
_DRAWS_OF_A_KIND, _TRIES_FOR_A_KIND = 12, 12
# What a template's clues may add to the share of its variables that a guesser gets right.
_HINT_BUDGET = 0.045


class _Kind(NamedTuple):
    """A kind of clue about two values or, if `numbered`, about one value and a place."""

    weight: int
    holds: Callable[[int, int], bool]
    term: Callable[[Term, Term], Node]
    numbered: bool = False


_SAME = _Kind(84, lambda a, b: a == b, lambda a, b: ("==", a, b))
_DIFFERENT = _Kind(36, lambda a, b: a != b, lambda a, b: ("!=", a, b))
_ADJACENT = _Kind(34, lambda a, b: abs(a - b) == 1, lambda a, b: ("==", ("abs", ("-", a, b)), 1))
_NOT_ADJACENT = _Kind(24, lambda a, b: abs(a - b) != 1, lambda a, b: ("!=", ("abs", ("-", a, b)), 1))
_JUST_BEFORE = _Kind(7, lambda a, b: a + 1 == b, lambda a, b: ("==", ("+", a, 1), b))
_BEFORE = _Kind(6, lambda a, b: a < b, lambda a, b: ("<", a, b))
_AT = _SAME._replace(weight=1, numbered=True)
_NOT_AT = _DIFFERENT._replace(weight=8, numbered=True)
_KINDS = (_SAME, _DIFFERENT, _ADJACENT, _NOT_ADJACENT, _JUST_BEFORE, _BEFORE, _AT, _NOT_AT)
_BY_WEIGHT = [kind for kind in _KINDS for _ in range(kind.weight)]


class _Clue(NamedTuple):
    """A clue about the variable `a` and about `b`, which is a variable or a place. Both count from 0."""

    kind: _Kind
    a: int
    b: int


@cache
def _supports(kind: _Kind, places: int, mirrored: bool) -> list[int]:
    """For each bitset of one side's places, the bitset of the places that the other side may then take."""
    pairs = [
        (a, b) for a in range(places) for b in range(places) if kind.holds(*((b, a) if mirrored else (a, b)))
    ]
    return [sum({1 << b for a, b in pairs if domain >> a & 1}) for domain in range(1 << places)]


@cache
def _hints(places: int) -> dict[_Kind, float]:
    """For each kind, how many more variables a guesser gets right, on average, by reading one such clue."""

    def hint(kind: _Kind) -> float:
        pairs = [pair for pair in product(range(places), repeat=2) if kind.holds(*pair)]
        if kind.numbered:
            return places / len(pairs) - 1 / places
        return sum(max(Counter(side).values()) / len(pairs) - 1 / places for side in zip(*pairs, strict=True))

    return {kind: round(hint(kind), 6) for kind in _KINDS}


class _Zebra(Planted[_Clue]):
    def __init__(self, schema: Schema, rng: Rng) -> None:
        super().__init__(schema, rng)
        self.places = len(schema.values)
        self.firsts = range(0, len(schema.integers), self.places)
        self.answer = [place for _ in self.firsts for place in rng.shuffled(range(self.places))]

    def start(self) -> list[_Clue]:
        clues: list[_Clue] = []
        for _ in range(len(self.answer) - self.places):
            clues.append(self.new_constraint(clues))
        return clues

    def new_constraint(self, constraints: list[_Clue], rival: Assignment | None = None) -> _Clue:
        rng, answer, places = self.rng, self.answer, self.places
        differing = [v for v, place in enumerate(answer) if not rival or rival[v] != place]
        # A rival's clue is new by construction. The others must be about a new pair.
        taken = set() if rival else {frozenset((a, b)) for _, a, b in constraints}
        kinds = self._kinds(constraints, against_rival=rival is not None)
        while True:
            kind = next(kinds)
            for _ in range(_TRIES_FOR_A_KIND):
                a, b = rng.choice(differing), rng.below(places if kind.numbered else len(answer))
                clue = _Clue(kind, a, b) if kind.numbered or rng.below(2) else _Clue(kind, b, a)
                useful = self.holds(clue, answer) and not (rival and self.holds(clue, rival))
                if useful and frozenset((a, b)) not in taken and rng.random() < self._acceptance(clue):
                    return clue

    def _kinds(self, clues: list[_Clue], against_rival: bool) -> Iterator[_Kind]:
        """The kinds to try for the next clue: some drawn within the budget, then all, least hint first."""
        hints = _hints(self.places)
        left = max(0, _HINT_BUDGET * len(self.answer) - sum(hints[clue.kind] for clue in clues))
        drawn = (self.rng.choice(_BY_WEIGHT) for _ in range(_DRAWS_OF_A_KIND))
        every = (kind for kind in sorted(_KINDS, key=hints.__getitem__) for _ in range(_DRAWS_OF_A_KIND // 2))
        kinds = chain((kind for kind in drawn if hints[kind] <= left), cycle(every))
        # Aimed at the answer's mirror image, "not in the first place" would mean "in the last".
        return (kind for kind in kinds if not (against_rival and kind is _NOT_AT))

    def _acceptance(self, clue: _Clue) -> float:
        """The probability of keeping a true clue.

        An end has one neighbour and other places have two. So clues on adjacency are thinned where they are
        most often true, and they then say little about which values are at the ends.
        """
        kind, a, b = clue
        if kind.numbered:
            return 1
        if a // self.places == b // self.places and (a == b or kind in (_DIFFERENT, _NOT_ADJACENT)):
            return 0
        ends = sum(self.answer[v] in (0, self.places - 1) for v in (a, b))
        if kind is _ADJACENT:
            # With two places it follows from `Distinct` within an attribute.
            return 0 if self.places == 2 and a // 2 == b // 2 else 1 if ends else 0.3
        return 0.6**ends if kind is _NOT_ADJACENT else 1

    def holds(self, constraint: _Clue, values: Assignment) -> bool:
        kind, a, b = constraint
        return kind.holds(values[a], b if kind.numbered else values[b])

    def draft(self, constraints: list[_Clue]) -> Draft:
        variables = self.schema.variables
        terms: list[Node] = [("distinct", *variables[first : first + self.places]) for first in self.firsts]
        terms += [
            kind.term(variables[a], b + 1 if kind.numbered else variables[b]) for kind, a, b in constraints
        ]
        return Draft(
            terms, {name: place + 1 for name, place in zip(self.schema.integers, self.answer, strict=True)}
        )

    def search(self, constraints: list[_Clue], shuffle: bool = False) -> Iterator[Assignment | None]:
        """A domain is the bitset of the places that a value may still take."""
        places = self.places
        domains = [(1 << places) - 1] * len(self.answer)
        arcs: list[list[tuple[int, list[int]]]] = [[] for _ in domains]
        for kind, a, b in constraints:
            if kind.numbered:
                domains[a] &= _supports(kind, places, True)[1 << b]
            else:
                arcs[a].append((b, _supports(kind, places, False)))
                arcs[b].append((a, _supports(kind, places, True)))
        stack = [(domains, set(range(len(domains))))]
        while stack:
            domains, changed = stack.pop()
            if not self._propagate(domains, changed, arcs):
                yield None
            elif free := [(d.bit_count(), v) for v, d in enumerate(domains) if d & (d - 1)]:
                v = min(free)[1]
                options = [1 << place for place in range(places) if domains[v] >> place & 1]
                for option in self.rng.shuffled(options) if shuffle else options:
                    stack.append(([*domains[:v], option, *domains[v + 1 :]], {v}))
            else:
                yield [domain.bit_length() - 1 for domain in domains]

    def _propagate(
        self, domains: list[int], changed: set[int], arcs: list[list[tuple[int, list[int]]]]
    ) -> bool:
        """Narrow `domains` as far as the rules go. False at a contradiction."""
        places, attributes = self.places, set[int]()
        while changed or attributes:
            while changed:
                v = changed.pop()
                attributes.add(v - v % places)
                for other, supports in arcs[v]:
                    if domains[other] & ~supports[domains[v]]:
                        domains[other] &= supports[domains[v]]
                        changed.add(other)
                if not domains[v]:
                    return False
            first = attributes.pop()
            once = twice = taken = 0
            for domain in domains[first : first + places]:
                if not domain & (domain - 1):
                    if domain & taken:
                        return False
                    taken |= domain
                twice |= once & domain
                once |= domain
            if once.bit_count() < places:
                return False
            for v in range(first, first + places):
                domain = domains[v]
                if domain & (domain - 1) and domain & (taken | ~twice):
                    forced = domain & ~twice
                    if forced & (forced - 1):
                        return False
                    domains[v] = forced or domain & ~taken
                    changed.add(v)
        return True


def _schema(places: int, attributes: int, min_dead_ends: int | None) -> Schema:
    limit = f"2 to {_MAX_SIZE} places by 2 to {_MAX_SIZE} attributes"
    require_size(2 <= places <= _MAX_SIZE and 2 <= attributes <= _MAX_SIZE, limit)
    names = grid_names(attributes, places, fewest=4, most=_MAX_SIZE**2)
    fewest = dead_ends_option(min_dead_ends, most=10 * 2**places * attributes)
    return Schema(names, values=range(1, places + 1), min_dead_ends=fewest)


FAMILY = Family(
    name="zebra",
    size_format="{}x{}",
    default_size="4x4",
    schema=_schema,
    options=("min_dead_ends",),
    generators={"fast": partial(PlantedGenerator, _Zebra)},
    hint=(
        "Each variable is a place, counted from 1. State its range, and that the values of one kind have "
        "different places. Every other rule compares a place with another place or with a number."
    ),
    example=(
        "p, q, r = Ints('p q r')",
        "solver.add(And(p >= 1, p <= 3))",
        "solver.add(Distinct(p, q, r))",
        "solver.add(p != 2)",
        "solver.add(p + 1 == q)",
        "solver.add(Abs(p - r) == 1)",
    ),
    ladder=("2x2", "3x2", "3x3", "4x3", "4x4", "5x4", "5x5", "6x5", "6x6"),
)
