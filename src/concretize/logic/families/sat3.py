"""`sat3`: a grid of Booleans, and constraints that each forbid the values of three.

Random clauses that are true of a planted answer mention its values more often than their opposites, so that
counting finds it. Here each clause is the one of several candidates that best evens out those counts, and the
last few are added until counting gets exactly as many variables wrong as right.

The fixed solver is DPLL. It propagates unit clauses, then splits on the variable that occurs in the most
clauses with two literals left, the first declared on a tie.
"""

from collections.abc import Iterator
from functools import partial

from concretize.core.seeds import Rng
from concretize.logic.families.family import Family, dead_ends_option, grid_names
from concretize.logic.generators.base import Draft, Schema, boolean_literal
from concretize.logic.generators.planted import Assignment, Planted, PlantedGenerator
from concretize.logic.terms import Node

# Literal `2 * variable + value` says that the variable has that value. A clause is three, in rising order.
Clause = tuple[int, ...]

_CANDIDATES = 12


class _Sat3(Planted[Clause]):
    def __init__(self, schema: Schema, rng: Rng) -> None:
        super().__init__(schema, rng)
        self.answer = [rng.below(2) for _ in schema.booleans]
        self.vote = [1 if value == right else -1 for right in self.answer for value in (0, 1)]

    def start(self) -> list[Clause]:
        """Each variable needs a clause that it alone satisfies, or flipping it would give a rival."""
        clauses: list[Clause] = []
        for variable in self.rng.shuffled(range(len(self.answer))):
            rival = [value ^ (other == variable) for other, value in enumerate(self.answer)]
            clauses.append(self.new_constraint(clauses, rival))
        for _ in range(2 * len(self.answer) - 4):
            clauses.append(self.new_constraint(clauses))
        return clauses

    def complete(self, constraints: list[Clause]) -> list[Clause]:
        clauses = super().complete(constraints)
        for _ in self.answer:
            if not self._lead(clauses):
                return clauses
            options = [[*clauses, self.new_constraint(clauses)] for _ in range(_CANDIDATES)]
            clauses = min(options, key=lambda option: abs(self._lead(option)))
        return self.complete(self.start())

    def minimal(self, constraints: list[Clause]) -> list[Clause]:
        """Dropping a clause with one true literal helps counting, so those are tried when it is behind."""
        kept, untried = list(constraints), list(constraints)
        while untried:
            # The clauses that cannot be spared are mostly such ones, so the aim is a little ahead.
            side = 1 if self._lead(kept) > len(untried) // 12 else -1
            untried.remove(clause := max(untried, key=lambda one: side * sum(self.vote[lit] for lit in one)))
            if self.unique(rest := [other for other in kept if other != clause]):
                kept = rest
        return kept

    def new_constraint(self, constraints: list[Clause], rival: Assignment | None = None) -> Clause:
        rng, answer, votes = self.rng, self.answer, self._votes(constraints)
        differing = [v for v, value in enumerate(answer) if not rival or rival[v] != value]
        candidates: list[Clause] = []
        while len(candidates) < _CANDIDATES:
            chosen = sorted({rng.choice(differing), rng.below(len(answer)), rng.below(len(answer))})
            clause = tuple([2 * v + (1 - rival[v] if rival else rng.below(2)) for v in chosen])
            if len(clause) == 3 and self.holds(clause, answer) and clause not in constraints:
                candidates.append(clause)
        return min(candidates, key=lambda clause: sum(votes[lit >> 1] * self.vote[lit] for lit in clause))

    def holds(self, constraint: Clause, values: Assignment) -> bool:
        return any(values[literal >> 1] == literal & 1 for literal in constraint)

    def draft(self, constraints: list[Clause]) -> Draft:
        names = self.schema.booleans
        opposites = [boolean_literal(name, not value) for name in names for value in (0, 1)]
        terms: list[Node] = [
            ("not", ("and", *(opposites[literal] for literal in self.rng.shuffled(clause))))
            for clause in constraints
        ]
        return Draft(terms, dict(zip(names, map(bool, self.answer), strict=True)))

    def search(self, constraints: list[Clause], shuffle: bool = False) -> Iterator[Assignment | None]:
        """Sets of clauses are bitsets: those still open, and those with one and with two false literals."""
        variables = range(len(self.answer))
        having = [0] * (2 * len(variables))
        for index, clause in enumerate(constraints):
            for literal in clause:
                having[literal] |= 1 << index
        mentions = [having[2 * v] | having[2 * v + 1] for v in variables]
        stack = [(-1, 0, (1 << len(constraints)) - 1, 0, 0)]
        while stack:
            literal, false, opened, one, two = stack.pop()
            while literal >= 0:
                false |= 1 << (literal ^ 1)
                opened &= ~having[literal]
                weakened = having[literal ^ 1] & opened
                if weakened & two:
                    yield None
                    break
                two |= one & weakened
                one |= weakened
                literal = -1
                if units := two & opened:
                    a, b, c = constraints[units.bit_length() - 1]
                    literal = a if not false >> a & 1 else b if not false >> b & 1 else c
            else:
                short = one & opened
                free = [((mentions[v] & short).bit_count(), -v) for v in variables if not false >> 2 * v & 3]
                if free:
                    literal = -2 * max(free)[1] + (self.rng.below(2) if shuffle else 0)
                    stack += [(literal, false, opened, one, two), (literal ^ 1, false, opened, one, two)]
                else:
                    yield [false >> 2 * v & 1 for v in variables]

    def _votes(self, clauses: list[Clause]) -> list[int]:
        """For each variable, its true literals less its false ones."""
        votes = [0] * len(self.answer)
        for clause in clauses:
            for literal in clause:
                votes[literal >> 1] += self.vote[literal]
        return votes

    def _lead(self, clauses: list[Clause]) -> int:
        """The variables that counting gets right, less those that it gets wrong."""
        return sum((votes > 0) - (votes < 0) for votes in self._votes(clauses))


def _schema(rows: int, columns: int, min_dead_ends: int | None) -> Schema:
    names = grid_names(rows, columns, fewest=4, most=100)
    return Schema(
        booleans=names, min_dead_ends=dead_ends_option(min_dead_ends, round(20 * 2 ** (len(names) / 12)))
    )


FAMILY = Family(
    name="sat3",
    size_format="{}x{}",
    default_size="3x4",
    schema=_schema,
    options=("min_dead_ends",),
    generators={"fast": partial(PlantedGenerator, _Sat3)},
    hint="Every rule forbids one combination of the values of three variables.",
    example=("p, q, r = Bools('p q r')", "solver.add(Not(And(p, Not(q), r)))"),
    ladder=("2x2", "2x3", "3x3", "3x4", "4x4", "4x5", "5x5", "5x6", "5x8", "5x10", "6x10", "8x10", "10x10"),
    largest_probe="6x10",
)
