"""Asks Z3 about our own terms, for domains too large for tables.

Terms go over as SMT-LIB text that we write, with numbered variables, so no text of a model's reaches Z3. Each
`Z3Session` has a context of its own: the global one crashes under threads, and a reused one makes answers depend
on earlier questions.
"""

import time
from collections.abc import Iterable
from typing import Any

from concretize.logic.terms import FALSE, TRUE, Node, Term, is_variable

TIME_LIMIT = 10.0  # seconds for one verdict, or for one problem's solutions
_HURRIED = 2.0  # seconds for the details, once a verdict is certain

_NAMES = {"implies": "=>", "if": "ite", "==": "=", "!=": "distinct", "neg": "-", "/": "div", "%": "mod"}
_COUNTS = {"atmost": "<=", "atleast": ">=", "exactly": "="}


class Undecided(Exception):
    """No answer was found within the limits. It says nothing about what the answer is."""


class Clock:
    def __init__(self) -> None:
        self.end = time.monotonic() + TIME_LIMIT

    def hurry(self) -> None:
        self.end = min(self.end, time.monotonic() + _HURRIED)

    def left(self) -> float:
        """Seconds left. Raises `Undecided` when there are none."""
        seconds = self.end - time.monotonic()
        if seconds <= 0:
            raise Undecided(f"the time limit of {TIME_LIMIT:g} seconds ran out")
        return seconds


class Z3Session:
    """For one thread and one question. Making it loads Z3."""

    def __init__(self, clock: Clock) -> None:
        import z3

        self.z3 = z3
        self.clock = clock
        self.context = z3.Context()
        self.symbols: dict[Node, str] = {}

    def _text(self, term: Term) -> str:
        if isinstance(term, int):
            return str(term) if term >= 0 else f"(- {-term})"
        if is_variable(term):
            return self.symbols.setdefault(term, f"v{len(self.symbols)}")
        if term in (TRUE, FALSE):
            return "true" if term == TRUE else "false"
        op, *args = term
        if op in _COUNTS:
            total = self._text(("+", 0, *(("if", p, 1, 0) for p in args[1:])))
            return f"({_COUNTS[op]} {total} {self._text(args[0])})"
        return f"({_NAMES.get(op, op)} {' '.join(map(self._text, args))})"

    def formulas(self, terms: Iterable[Node]) -> Any:
        assertions = [f"(assert {self._text(term)})" for term in terms]
        declarations = [f"(declare-const {name} {v[0].title()})" for v, name in self.symbols.items()]
        return self.z3.parse_smt2_string("".join(declarations + assertions), ctx=self.context)

    def solver(self, terms: Iterable[Node]) -> Any:
        solver = self.z3.Solver(ctx=self.context)
        solver.set(ctrl_c=False)
        solver.add(self.formulas(terms))
        return solver

    def satisfiable(self, solver: Any) -> bool:
        solver.set(timeout=max(1, int(self.clock.left() * 1000)))
        try:
            result = solver.check()
        except self.z3.Z3Exception as error:
            raise Undecided(f"Z3 gave up ({error})") from None
        if result == self.z3.unknown:
            raise Undecided(f"Z3 found no answer within the time limit of {TIME_LIMIT:g} seconds")
        return bool(result == self.z3.sat)

    def implies(self, premises: Iterable[Node], claim: Node) -> bool:
        return not self.satisfiable(self.solver([*sorted(premises, key=repr), ("not", claim)]))

    def values(self, solver: Any, variables: Iterable[Node]) -> dict[Node, bool | int]:
        """The solver's model, on these variables."""
        model, z3 = solver.model(), self.z3
        found: dict[Node, bool | int] = {}
        for variable in variables:
            make = z3.Bool if variable[0] == "bool" else z3.Int
            value = model.eval(make(self._text(variable), self.context), model_completion=True)
            if variable[0] == "int" and len(value.as_string()) > 1000:
                raise Undecided("a value has more than 1,000 digits")
            found[variable] = z3.is_true(value) if variable[0] == "bool" else value.as_long()
        return found
