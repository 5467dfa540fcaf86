"""Random constraints of Algorithm 5's four kinds, each true of a hidden answer.

A template falls into two parts that share no variable: the integers with the Booleans, and `MOD` with the
group's variables. Each part is drawn and solved alone.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable

from concretize.core.seeds import Rng
from concretize.logic.generators.base import Schema, boolean_literal
from concretize.logic.generators.table_search import (
    Table,
    TabulatedConstraint,
    congruence_table,
    linear_table,
)
from concretize.logic.terms import Node

Kind = Callable[[], TabulatedConstraint | None]


class Subproblem(ABC):
    """`answer` holds an index into each variable's range, and `widths` the lengths of those ranges."""

    def __init__(self, schema: Schema, rng: Rng) -> None:
        self.schema, self.rng = schema, rng
        self.answer: list[int] = []
        self.widths: list[int] = []
        self.kinds: list[Kind] = []
        self.frame: list[TabulatedConstraint] = []

    @abstractmethod
    def solution(self) -> dict[str, bool | int]: ...

    def _weighted(self, names: tuple[str, ...]) -> tuple[Node, dict[int, int]]:
        """A sum of two or three variables with no common factor, and each one's weight by its index."""
        rng = self.rng
        if len(names) == 1:
            weight = rng.between(2, 5)
            return ("*", weight, ("int", names[0])), {0: weight}
        chosen = rng.sample(range(len(names)), 3 if len(names) > 2 and rng.random() < 0.35 else 2)
        sizes = [rng.choice((1, 1, 2, 3)) for _ in chosen]
        common = math.gcd(*sizes)
        total: Node = ()
        weights = {}
        for index, size in zip(chosen, sizes, strict=True):
            variable, weight = ("int", names[index]), size // common
            term = variable if weight == 1 else ("*", weight, variable)
            minus = bool(total) and rng.random() < 0.45
            total = ("-" if minus else "+", total, term) if total else term
            weights[index] = -weight if minus else weight
        return total, dict(sorted(weights.items()))


class Quantities(Subproblem):
    """The integers, then the Booleans."""

    def __init__(self, schema: Schema, rng: Rng) -> None:
        super().__init__(schema, rng)
        self.widths = [len(schema.values)] * len(schema.integers) + [2] * len(schema.booleans)
        self.answer = [rng.below(width) for width in self.widths]
        self.kinds = [self.linear, self.choice, *([self.clause] if len(schema.booleans) > 1 else [])]

    def solution(self) -> dict[str, bool | int]:
        schema, facts = self.schema, self.answer[len(self.schema.integers) :]
        return {
            **{name: schema.values[index] for name, index in zip(schema.integers, self.answer, strict=False)},
            **{name: bool(value) for name, value in zip(schema.booleans, facts, strict=True)},
        }

    def linear(self) -> TabulatedConstraint:
        values = self.schema.values
        total, weights = self._weighted(self.schema.integers)
        bound = sum(weight * values[self.answer[index]] for index, weight in weights.items())
        relation = self.rng.choice(("==", "==", "==", "==", "<=", ">="))
        if relation != "==":
            # The bound stays short of the sum's extreme, where it would rule nothing out.
            sign = 1 if relation == "<=" else -1
            extreme = sum(max(sign * w * values[0], sign * w * values[-1]) for w in weights.values())
            room = extreme - sign * bound
            relation, bound = (
                (relation, bound + sign * self.rng.below(min(room, 3))) if room else ("==", bound)
            )
        table = linear_table(tuple(weights.values()), relation, bound, values)
        return TabulatedConstraint((relation, total, bound), tuple(weights), table)

    def clause(self) -> TabulatedConstraint:
        rng, names, first = self.rng, self.schema.booleans, len(self.schema.integers)
        chosen = rng.sample(range(len(names)), 3 if len(names) > 2 and rng.random() < 0.25 else 2)
        flips = rng.between(0, 2 ** len(chosen) - 2)
        signs = {index: self.answer[first + index] ^ (flips >> bit & 1) for bit, index in enumerate(chosen)}
        term = ("or", *(boolean_literal(names[index], sign) for index, sign in signs.items()))
        scope = sorted(chosen)
        return TabulatedConstraint(
            term, tuple(first + index for index in scope), _clause_table([signs[i] for i in scope])
        )

    def choice(self) -> TabulatedConstraint:
        rng, schema = self.rng, self.schema
        then, otherwise = rng.sample(range(len(schema.integers)), 2)
        fact, sign = rng.below(len(schema.booleans)), rng.below(2)
        position = len(schema.integers) + fact
        value = self.answer[then if self.answer[position] == sign else otherwise]
        branches = (("int", schema.integers[then]), ("int", schema.integers[otherwise]))
        term = ("==", ("if", boolean_literal(schema.booleans[fact], sign), *branches), schema.values[value])
        table = _choice_table(sign if then < otherwise else 1 - sign, value, len(schema.values))
        return TabulatedConstraint(term, (*sorted((then, otherwise)), position), table)


class CyclicGroup(Subproblem):
    """`MOD`, then the group's variables. A table reads its constraint as a congruence.

    With `small_residues`, a draw whose right side is not below every modulus gives None.
    """

    def __init__(self, schema: Schema, rng: Rng, *, small_residues: bool) -> None:
        super().__init__(schema, rng)
        self.residues = schema.moduli[0 if small_residues else -1]
        self.widths = [len(schema.moduli)] + [schema.moduli[-1]] * len(schema.group)
        index = rng.below(len(schema.moduli))
        self.answer = [index, *(rng.below(schema.moduli[index]) for _ in schema.group)]
        self.kinds = [self.modular]
        below = tuple((1 << modulus) - 1 for modulus in schema.moduli)
        self.frame = [
            TabulatedConstraint((), (0, position), below) for position in range(1, len(self.widths))
        ]

    def solution(self) -> dict[str, bool | int]:
        group = dict(zip(self.schema.group, self.answer[1:], strict=True))
        return {**group, "MOD": self.schema.moduli[self.answer[0]]}

    def modular(self) -> TabulatedConstraint | None:
        moduli = self.schema.moduli
        total, weights = self._weighted(self.schema.group)
        residue = sum(w * self.answer[1 + index] for index, w in weights.items()) % moduli[self.answer[0]]
        if residue >= self.residues:
            return None
        factors = tuple(weights.values())
        table = tuple([congruence_table(factors, residue % m, m, moduli[-1]) for m in moduli])
        return TabulatedConstraint(
            ("==", ("%", total, ("int", "MOD")), residue), (0, *(1 + i for i in weights)), table
        )


def _clause_table(signs: list[int], satisfied: bool = False) -> Table:
    if len(signs) == 1:
        return 0b11 if satisfied else 1 << signs[0]
    return tuple(_clause_table(signs[1:], satisfied or value == signs[0]) for value in (0, 1))


def _choice_table(first_when: int, value: int, width: int) -> Table:
    """Over two integers and a Boolean, which picks the first integer when it equals `first_when`."""
    second = tuple([(y == value) << (1 - first_when) for y in range(width)])
    either = tuple([allowed | 1 << first_when for allowed in second])
    return tuple([either if x == value else second for x in range(width)])
