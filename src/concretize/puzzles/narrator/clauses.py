"""Puts literals and sums into words.

"Twice A plus B" has two readings, so terms that are multiplied come last, and commas fence the terms
wherever that is not enough.
"""

from dataclasses import dataclass

from concretize.logic.terms import Node, Term, is_variable
from concretize.puzzles.narrator.cast import Cast, Noun
from concretize.puzzles.narrator.english import listed, number, times
from concretize.puzzles.narrator.literals import (
    Clue,
    Equality,
    Fact,
    Literal,
    Sum,
    SumComparison,
    Untellable,
    linear,
)

AMOUNTS = {
    "==": "exactly",
    "!=": "anything but",
    "<": "less than",
    "<=": "at most",
    ">": "more than",
    ">=": "at least",
}
COUNTED = {**AMOUNTS, "<": "fewer than"}
_NESTED = "its arithmetic is nested too deeply to have one reading in English"


@dataclass(frozen=True)
class Voice:
    """Puts literals and sums into the cast's words, using the paraphrase for each variable in `aliased`."""

    cast: Cast
    aliased: frozenset[str] | set[str] = frozenset()

    def part(self, name: str) -> Noun:
        return self.cast.nouns[name][name in self.aliased]

    def quantity(self, term: Node | None) -> Noun | None:
        part = self.part(term[1]) if term and term[0] == "int" else None
        return part if part and part.kind == "quantity" else None

    def negative(self, literal: Literal) -> bool:
        """Whether the clause has a "not" or a "no" in it."""
        if isinstance(literal, Fact):
            return literal.value == self.cast.negated
        if isinstance(literal, Equality | Clue):
            return not literal.holds
        if literal.right == Sum() and self.quantity(literal.left.lone):
            return literal.op == "=="
        return literal.op == "!="

    def sides(self, literal: Literal) -> tuple[str, str]:
        """The clauses for the literal and for its opposite."""
        if isinstance(literal, Fact):
            claim = self.cast.facts[literal.name][literal.name in self.aliased]
            return (claim.no, claim.yes) if literal.value == self.cast.negated else claim
        return self.clause(literal), self.clause(~literal)

    def clause(self, literal: Literal) -> str:
        if isinstance(literal, Fact):
            return self.sides(literal)[0]
        if isinstance(literal, Clue):
            assert self.cast.grid
            return self.cast.grid.clause(literal, self.aliased)
        if isinstance(literal, Equality):
            verb = "is" if literal.holds else "is not"
            same = "the same as " * (literal.right[0] == "enum")
            return f"{self.noun(literal.left)} {verb} {same}{self.noun(literal.right)}"
        if counted := self._counted(literal):
            return counted
        relation = "not" if literal.op == "!=" else AMOUNTS[literal.op]
        if literal.right.terms and literal.op in ("==", "!="):
            relation = "equal to" if literal.op == "==" else "not equal to"
        return f"{self.sum(literal.left)} is {relation} {self.sum(literal.right)}"

    def _counted(self, literal: SumComparison) -> str | None:
        """The comparison in the manner of "Aldo bakes at most two pies", if it can be put that way."""
        part, bound = self.quantity(literal.left.lone), literal.right.constant
        if part is None or literal.right.terms or bound < 0:
            return None
        if bound == 0 and literal.op in ("==", "!="):
            return part.clause("no", False) if literal.op == "==" else part.clause("at least one", True)
        if literal.op == "!=":
            return None
        return part.clause(f"{COUNTED[literal.op]} {number(bound)}", bound == 1)

    def sum(self, total: Sum) -> str:
        """A noun phrase, which ends in a comma if it has commas inside."""
        first, *rest = self._parts(total, "plus", "minus")
        inner = _ordered(total)[: len(rest)]
        fenced = len(rest) > 1 or any(abs(k) > 1 or not is_variable(term) for k, term in inner)
        return ", ".join([first, *rest]) + "," if fenced else " ".join([first, *rest])

    def steps(self, total: Sum) -> str:
        """A sum as the steps that follow "take", such as "A, add B, subtract C"."""
        return ", ".join(self._parts(total, "add", "subtract"))

    def tally(self, total: Sum) -> str | None:
        """A sum of quantities as "two for every pie and one for every jar"."""
        parts = [(k, part) for k, term in total.terms if k > 0 and (part := self.quantity(term))]
        if len(parts) < len(total.terms) or all(k == 1 for k, _ in parts):
            return None
        return listed([f"{number(k)} for every {part.one}" for k, part in parts])

    def _parts(self, total: Sum, plus: str, minus: str) -> list[str]:
        signed = [(k, times(abs(k), self.noun(term))) for k, term in _ordered(total)]
        if not signed:
            return [number(total.constant)]
        if total.constant:
            signed.append((total.constant, number(abs(total.constant))))
        if signed[0][0] < 0:
            signed.insert(0, signed.pop() if total.constant > 0 else (1, "zero"))
        return [signed[0][1], *(f"{plus if k > 0 else minus} {text}" for k, text in signed[1:])]

    def noun(self, term: Node) -> str:
        match term:
            case ("int" | "enum", name):
                return self.part(name).noun
            case ("value", name, _):
                return self.cast.values[name]
            case ("%", dividend, divisor):
                return f"the remainder when {self.sum(flat(dividend))} is divided by {self.divisor(divisor)}"
            case ("/", dividend, int(divisor)) if divisor > 0:
                whole = self.sum(flat(dividend))
                return f"the result, rounded down, when {whole} is divided by {number(divisor)}"
            case ("*", _, _):
                return f"the product of {listed([self.noun(factor) for factor in _factors(term)])}"
            case ("abs", inner):
                return self._magnitude(flat(inner))
        raise Untellable("it divides by something other than a positive number")

    def divisor(self, term: Term) -> str:
        total = flat(term)
        if total == Sum():
            raise Untellable("it divides by zero")
        if total.terms and not total.lone:
            raise Untellable(_NESTED)
        return self.sum(total)

    def _magnitude(self, total: Sum) -> str:
        if total.lone:
            return f"the absolute value of {self.sum(total)}"
        added = Sum(tuple((k, term) for k, term in total.terms if k > 0), max(total.constant, 0))
        sides = (added, added + total.scaled(-1))
        if any(len(side.terms) + bool(side.constant) > 1 for side in sides):
            return f"the absolute value of ({self.sum(total).rstrip(',')})"
        return f"the absolute difference between {self.sum(sides[0])} and {self.sum(sides[1])}"


def flat(term: Term) -> Sum:
    """A sum of variables alone."""
    total = linear(term)
    if not all(is_variable(part) for _, part in total.terms):
        raise Untellable(_NESTED)
    return total


def _factors(term: Term) -> list[Node]:
    match term:
        case ("*", left, right):
            return _factors(left) + _factors(right)
        case ("int", name):
            return [("int", name)]
    raise Untellable(_NESTED)


def _ordered(total: Sum) -> list[tuple[int, Node]]:
    return sorted(total.terms, key=lambda pair: (pair[0] < 0, abs(pair[0]) > 1))
