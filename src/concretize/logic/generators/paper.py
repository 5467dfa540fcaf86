"""Algorithms 1, 3 and 5 as the paper prints them, on Z3. Their output depends on Z3's version.

Where the listings cannot run as written, this takes their evident meaning: each forbidden pair gets a frame
of its own, so that one pop removes one constraint, and a model is read only after a check. Algorithm 5 leaves
the constraints' shapes open; they are those of `abelian_constraints`, with no filter on repeats or giveaways.
"""

from itertools import combinations
from typing import Any

import z3

from concretize.core.errors import InputError
from concretize.core.seeds import Rng
from concretize.logic.generators.abelian_constraints import CyclicGroup, Quantities
from concretize.logic.generators.base import Draft, Schema, irredundant
from concretize.logic.generators.forbidden_pairs import literal
from concretize.logic.terms import Node, Term

_RESTARTS = 2000
# Counted in Z3's own steps and not in seconds, so that a slow machine makes the same templates.
_STEPS_FOR_A_CHECK = 2_000_000
_OPERATORS: dict[str, Any] = {
    "not": z3.Not,
    "and": z3.And,
    "or": z3.Or,
    "if": z3.If,
    "==": lambda a, b: a == b,
    "<": lambda a, b: a < b,
    "<=": lambda a, b: a <= b,
    ">=": lambda a, b: a >= b,
    "+": lambda a, b: a + b,
    "-": lambda a, b: a - b,
    "*": lambda a, b: a * b,
}


class PaperGenerator:
    def __init__(self, schema: Schema) -> None:
        self.schema = schema
        self.context = z3.Context()
        self.symbols = {
            name: (z3.Bool if sort == "bool" else z3.Int)(name, self.context)
            for sort, name in schema.variables
        }

    def draw(self, rng: Rng, minimal: bool) -> Draft:
        constraints, solution, _ = self._abelian(rng) if self.schema.group else self._forbidden_pairs(rng)
        if minimal:
            constraints = irredundant(constraints, lambda rest: self._unique(self._solver(rest), solution))
        return Draft(constraints, solution)

    def _forbidden_pairs(self, rng: Rng) -> Draft:
        solver = self._solver([])
        constraints: list[Node] = []
        while True:
            if solver.check() == z3.sat:
                constraints.append(_forbid(rng.sample(self.schema.variables, 2), self._values(solver)))
                solver.push()
                solver.add(self._encode(constraints[-1]))
                continue
            solver.pop()
            constraints.pop()
            solver.check()
            model = self._values(solver)
            if (found := self._first_harmless_pair(solver, model)) is None:
                return Draft(constraints, model)
            constraints.append(found)

    def _first_harmless_pair(self, solver: Any, model: dict[str, bool | int]) -> Node | None:
        for pair in combinations(self.schema.variables, 2):
            if self._keeps(solver, candidate := _forbid(list(pair), model)):
                return candidate
        return None

    def _abelian(self, rng: Rng) -> Draft:
        wanted = rng.choice(self.schema.counts)
        for _ in range(_RESTARTS):
            solver = self._solver([])
            kinds = (
                Quantities(self.schema, rng).kinds + CyclicGroup(self.schema, rng, small_residues=False).kinds
            )
            constraints: list[Node] = []
            while len(constraints) < wanted:
                if (rule := rng.choice(kinds)()) and self._keeps(solver, rule.term):
                    constraints.append(rule.term)
            if solver.check() == z3.sat and self._unique(solver, model := self._values(solver)):
                return Draft(constraints, model)
        raise InputError(
            f"--generator paper: {wanted} constraints left several solutions in each of {_RESTARTS:,} tries; "
            "raise --min-constraints or use the default generator"
        )

    def _solver(self, constraints: list[Node]) -> Any:
        solver = z3.Solver(ctx=self.context)
        if self.schema.group:
            solver.set(rlimit=_STEPS_FOR_A_CHECK)
        solver.add(*(self._encode(term) for term in (*self.schema.ranges, *constraints)))
        solver.push()
        return solver

    def _keeps(self, solver: Any, constraint: Node) -> bool:
        """Add `constraint`, and take it back unless a solution is left."""
        solver.push()
        solver.add(self._encode(constraint))
        if solver.check() == z3.sat:
            return True
        solver.pop()
        return False

    def _unique(self, solver: Any, model: dict[str, bool | int]) -> bool:
        solver.add(z3.Or([self.symbols[name] != value for name, value in model.items()]))
        return bool(solver.check() == z3.unsat)

    def _values(self, solver: Any) -> dict[str, bool | int]:
        model = solver.model()
        found = {name: model.eval(symbol, model_completion=True) for name, symbol in self.symbols.items()}
        return {name: z3.is_true(v) if z3.is_bool(v) else v.as_long() for name, v in found.items()}

    def _encode(self, term: Term) -> Any:
        match term:
            case int():
                return term
            case ("bool" | "int", name):
                return self.symbols[name]
            case ("==", ("%", total, modulus), residue):
                return self._encode(total) == residue + z3.FreshInt("k", self.context) * self._encode(modulus)
        return _OPERATORS[term[0]](*map(self._encode, term[1:]))


def _forbid(pair: list[Node], model: dict[str, bool | int]) -> Node:
    return ("not", ("and", *(literal(sort, name, model[name]) for sort, name in pair)))
