"""Asks Z3 about our own terms, for domains too large for tables.

Terms go over as SMT-LIB text that we write, with numbered variables, so no text of a model's reaches Z3. Each
`Z3Session` has a context of its own: the global one crashes under threads, and a reused one makes answers depend
on earlier questions.
"""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

from concretize.logic.matching.arithmetic import OPPOSITE
from concretize.logic.matching.normal_form import normal
from concretize.logic.matching.pieces import weighted_conditions
from concretize.logic.terms import FALSE, TRUE, Node, Term, is_variable
from concretize.logic.work import Undecided, WorkLimit

_DETAILS_WORK = 2_000_000  # for listing differences, once the verdict is certain
_CHECK_WORK = 5_000  # what starting a check costs beyond Z3's own count

_NAMES = {"implies": "=>", "if": "ite", "==": "=", "!=": "distinct", "neg": "-", "/": "div", "%": "mod"}
_COUNTS = {"atmost": "<=", "atleast": ">=", "exactly": "="}


class Z3Session:
    """For one thread and one question. Z3 is loaded when it is first needed.

    With `as_written`, no term is rewritten for speed.
    """

    def __init__(self, work: WorkLimit, *, as_written: bool = False) -> None:
        self.as_written = as_written
        self.work = work
        self.allowance = work.z3_left
        self.counted = 0
        self.symbols: dict[Node, str] = {}

    @cached_property
    def z3(self) -> Any:
        import z3

        return z3

    @cached_property
    def context(self) -> Any:
        return self.z3.Context()

    def hurry(self) -> None:
        self.allowance = min(self.allowance, _DETAILS_WORK)

    def _text(self, term: Term) -> str:
        if isinstance(term, int):
            return str(term) if term >= 0 else f"(- {-term})"
        if is_variable(term):
            return self.symbols.setdefault(term, f"v{len(self.symbols)}")
        if term in (TRUE, FALSE):
            return "true" if term == TRUE else "false"
        op, *args = term
        is_sum = op in OPPOSITE and any(not isinstance(arg, int) and arg[0] == "+" for arg in args)
        if (op in _COUNTS or is_sum) and not self.as_written and (text := self._pseudo_boolean(normal(term))):
            return text
        if op in _COUNTS:
            total = self._text(("+", 0, *(("if", p, 1, 0) for p in args[1:])))
            return f"({_COUNTS[op]} {total} {self._text(args[0])})"
        return f"({_NAMES.get(op, op)} {' '.join(map(self._text, args))})"

    def _pseudo_boolean(self, term: Node) -> str | None:
        """A weighted count of conditions, in the form that Z3 solves far faster than a sum of `ite`s."""
        if term[0] not in OPPOSITE or not (found := weighted_conditions(term[1])):
            return None
        weights, bound = [weight for weight, _ in found[0]], term[2] - found[1]
        if not 0 <= bound < sum(weights) < 2**30:
            return None
        kind = "pbeq" if term[0] in ("==", "!=") else "pble"
        conditions = " ".join(self._text(condition) for _, condition in found[0])
        text = f"((_ {kind} {bound} {' '.join(map(str, weights))}) {conditions})"
        return text if term[0] in ("==", "<=") else f"(not {text})"

    def formulas(self, terms: Iterable[Node]) -> Any:
        assertions = [f"(assert {self._text(term)})" for term in terms]
        declarations = [f"(declare-const {name} {v[0].title()})" for v, name in self.symbols.items()]
        text = "".join(declarations + assertions)
        self.work.spend(2 * len(text))
        return self.z3.parse_smt2_string(text, ctx=self.context)

    def solver(self, terms: Iterable[Node]) -> Any:
        solver = self.z3.Solver(ctx=self.context)
        solver.set(ctrl_c=False)
        solver.add(self.formulas(terms))
        return solver

    def satisfiable(self, solver: Any) -> bool:
        left, result = min(self.allowance, self.work.z3_left), self.z3.unknown
        if left > 0:
            solver.set(rlimit=left)
            try:
                result = solver.check()
            except self.z3.Z3Exception as error:
                raise Undecided(f"Z3 gave up ({error})") from None
            # The count runs on from one check to the next in a context.
            counted = getattr(solver.statistics(), "rlimit_count", self.counted)
            spent, self.counted = counted - self.counted + _CHECK_WORK, counted
            self.allowance -= spent
            self.work.z3_left -= spent
        if result == self.z3.unknown:
            raise Undecided("Z3 found no answer within the limit on work")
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
