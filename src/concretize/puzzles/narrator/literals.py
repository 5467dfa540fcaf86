"""The smallest things that a sentence states: a fact, a comparison of two sums, a match or a clue."""

from dataclasses import dataclass

from concretize.logic.terms import (
    Node,
    Term,
    evaluate,
    first_choice,
    is_boolean,
    is_variable,
    variables,
)

OPPOSITE = {"==": "!=", "!=": "==", "<": ">=", ">=": "<", ">": "<=", "<=": ">"}
_MIRRORED = {"==": "==", "!=": "!=", "<": ">", ">": "<", "<=": ">=", ">=": "<="}


class Untellable(Exception):
    """English has no clear way to say this. The message is the reason."""


@dataclass(frozen=True)
class Sum:
    """Whole multiples of `terms`, plus a constant. A term is a variable or something that is not linear."""

    terms: tuple[tuple[int, Node], ...] = ()
    constant: int = 0

    def scaled(self, factor: int) -> "Sum":
        return Sum(tuple((factor * k, term) for k, term in self.terms if factor), factor * self.constant)

    def __add__(self, other: "Sum") -> "Sum":
        merged = {term: k for k, term in self.terms}
        for k, term in other.terms:
            merged[term] = merged.get(term, 0) + k
        return Sum(tuple((k, term) for term, k in merged.items() if k), self.constant + other.constant)

    @property
    def lone(self) -> Node | None:
        """The one term that the sum is, if it is no more than that."""
        if len(self.terms) == 1 and self.terms[0][0] == 1 and not self.constant:
            return self.terms[0][1]
        return None


@dataclass(frozen=True)
class Fact:
    name: str
    value: bool

    def __invert__(self) -> "Fact":
        return Fact(self.name, not self.value)


@dataclass(frozen=True)
class SumComparison:
    """`right` is a constant, unless each side is a single term."""

    left: Sum
    op: str
    right: Sum

    def __invert__(self) -> "SumComparison":
        return SumComparison(self.left, OPPOSITE[self.op], self.right)


@dataclass(frozen=True)
class Equality:
    """Whether the variable `left`, of an enumeration, equals `right`, which is a value or another variable."""

    left: Node
    right: Node
    holds: bool

    def __invert__(self) -> "Equality":
        return Equality(self.left, self.right, not self.holds)


@dataclass(frozen=True)
class Clue:
    """Whether, in a grid puzzle, the variable `a` stands in a relation to `b`, which is a variable or a place."""

    relation: str
    a: str
    b: str | int
    holds: bool

    def __invert__(self) -> "Clue":
        return Clue(self.relation, self.a, self.b, not self.holds)


Literal = Fact | SumComparison | Equality | Clue


def linear(term: Term) -> Sum:
    match term:
        case int():
            return Sum((), term)
        case ("+", *parts):
            return sum(map(linear, parts), Sum())
        case ("-", left, right):
            return linear(left) + linear(right).scaled(-1)
        case ("neg", inner):
            return linear(inner).scaled(-1)
        case ("*", left, right):
            a, b = linear(left), linear(right)
            if not a.terms or not b.terms:
                return a.scaled(b.constant) if a.terms else b.scaled(a.constant)
            if all(len(side.terms) == 1 and not side.constant for side in (a, b)):
                return Sum(((a.terms[0][0] * b.terms[0][0], ("*", a.terms[0][1], b.terms[0][1])),))
    if is_variable(term) or any(variables(term)):
        return Sum(((1, term),))
    try:
        return Sum((), int(evaluate(term, {})))
    except ZeroDivisionError:
        raise Untellable("it divides by zero") from None


def comparison(op: str, left: Term, right: Term) -> SumComparison:
    """With the variables on the left, turned round where that spares the reader a negative number."""
    a, b = linear(left), linear(right)
    if all(len(side.terms) == 1 and side.terms[0][0] > 0 and not side.constant for side in (a, b)):
        return SumComparison(a, op, b)
    moved = a + b.scaled(-1)
    subtracted = [k < 0 for k, _ in moved.terms]
    if all(subtracted) or (any(subtracted) and moved.constant > 0):
        moved, op = moved.scaled(-1), _MIRRORED[op]
    return SumComparison(Sum(moved.terms), op, Sum((), -moved.constant))


def is_enumerated(term: Term) -> bool:
    if isinstance(term, int):
        return False
    return is_enumerated(term[2]) if term[0] == "if" else term[0] in ("enum", "value")


def literal(term: Node) -> Literal | None:
    """The term as one literal, if it is one."""
    match term:
        case ("bool", name):
            return Fact(name, True)
        case ("not", inner):
            found = literal(inner)
            return None if found is None else ~found
        case ("==" | "!=" as op, ("enum", _) as left, ("enum" | "value", *_) as right):
            return Equality(left, right, op == "==")
        case ("==" | "!=" as op, ("value", *_) as right, ("enum", _) as left):
            return Equality(left, right, op == "==")
        case (_, left, _) if is_enumerated(left):
            return None
        case (op, left, right) if op in OPPOSITE and not is_boolean(left) and not first_choice(term):
            found = comparison(op, left, right)
            return found if found.left.terms else None
    return None
