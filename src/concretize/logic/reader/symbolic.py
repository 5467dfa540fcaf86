"""Z3 expressions as the interpreted code sees them, with the coercions and refusals of Z3's Python API."""

from collections.abc import Sequence
from typing import Any

from concretize.logic.printer import show
from concretize.logic.reader.limits import MAX_DEGREE, MAX_DEPTH, MAX_SIZE, PastLimit, Unreadable
from concretize.logic.terms import FALSE, TRUE, Term


class Expr:
    """A term with its sort and measures. `size` counts a shared part each time it is used."""

    __slots__ = ("degree", "depth", "is_bool", "size", "term")

    def __init__(self, term: Term, is_bool: bool, size: int = 1, depth: int = 1, degree: int = 1) -> None:
        self.term: Any = term
        self.is_bool = is_bool
        self.size = size
        self.depth = depth
        self.degree = degree

    def __eq__(self, other: object) -> bool:
        return bool(self.term == (other.term if isinstance(other, Expr) else other))

    def __hash__(self) -> int:
        return hash(self.term)

    def __repr__(self) -> str:
        return show(self.term)

    def __bool__(self) -> bool:
        """As in Z3, an equation is true when its sides are written alike, and little else has a truth."""
        if self.term in (TRUE, FALSE):
            return bool(self.term == TRUE)
        if self.is_bool and self.term[0] == "==":
            return bool(self.term[1] == self.term[2])
        raise Unreadable(
            "a Z3 expression has no truth value in Python: write And, Or, Not and If "
            "instead of and, or, not, if and chained comparisons"
        )


class NeedsModel(Exception):
    """The code used what a solver found, so this part of it is the tail that prints the answer."""


class Found:
    """Stands for whatever comes from `check()` or `model()`. It can be stored and printed, but not used."""

    def __bool__(self) -> bool:
        raise NeedsModel


FOUND = Found()


def kind_of(value: object) -> str:
    """What to call a value in a refusal."""
    if value is FOUND:
        raise NeedsModel
    if isinstance(value, Expr):
        return "a Z3 Boolean" if value.is_bool else "a Z3 integer"
    return "None" if value is None else f"a Python {type(value).__name__.lower()}"


def build(op: str, is_bool: bool, parts: Sequence[Expr]) -> Expr:
    size = depth = degree = 1
    for part in parts:
        size += part.size
        if part.depth >= depth:
            depth = part.depth + 1
        if part.degree > degree:
            degree = part.degree
    if op == "*":
        degree = parts[0].degree + parts[1].degree
    if size > MAX_SIZE:
        raise PastLimit(f"an expression, written out, has more than the limit of {MAX_SIZE:,} parts")
    if depth > MAX_DEPTH:
        raise PastLimit(f"an expression is nested deeper than the limit of {MAX_DEPTH}")
    if degree > MAX_DEGREE:
        raise PastLimit(f"a product has more than the limit of {MAX_DEGREE} factors")
    return Expr((op, *[part.term for part in parts]), is_bool, size, depth, 1 if is_bool else degree)


def boolean(value: object) -> Expr:
    if isinstance(value, Expr) and value.is_bool:
        return value
    if isinstance(value, bool):
        return Expr(TRUE if value else FALSE, True)
    raise Unreadable(f"Z3 expects a Boolean here, not {kind_of(value)}")


def integer(value: object) -> Expr:
    if isinstance(value, Expr):
        return build("if", False, (value, Expr(1, False), Expr(0, False))) if value.is_bool else value
    if isinstance(value, int):
        return Expr(int(value), False)
    raise Unreadable(f"Z3 expects an integer here, not {kind_of(value)}")


def alike(values: Sequence[object]) -> list[Expr]:
    """The values in one sort. Z3's expressions decide it, and one integer among them makes it integer."""
    sorts = [value.is_bool for value in values if isinstance(value, Expr)]
    is_bool = all(sorts or [isinstance(value, bool) for value in values])
    return [*map(boolean if is_bool else integer, values)]


def _is_integer(value: object) -> bool:
    return isinstance(value, Expr) and not value.is_bool


_LOGICAL = {"&": "and", "|": "or", "^": "xor"}
_ORDERS = ("<", "<=", ">", ">=")


def binary(op: str, left: object, right: object) -> Expr:
    """`left op right`, where one side at least is an `Expr`."""
    if op in ("==", "!="):
        return build(op, True, alike((left, right)))
    if op in _LOGICAL and isinstance(left, Expr):
        return build(_LOGICAL[op], True, (boolean(left), boolean(right)))
    if op in ("+", "*"):
        return build(op, False, (integer(left), integer(right)))
    if op in ("-", "/", "%", *_ORDERS) and (_is_integer(left) or _is_integer(right)):
        return build(op, op in _ORDERS, (integer(left), integer(right)))
    if op == "**" and _is_integer(left) and type(right) is int and 1 <= right <= MAX_DEGREE:
        return product([integer(left)] * right)
    raise Unreadable(f"'{op}' is not available between {kind_of(left)} and {kind_of(right)}")


def unary(op: str, value: Expr) -> Expr:
    if value.is_bool != (op == "~"):
        raise Unreadable(f"'{op}' is not available on {kind_of(value)}")
    return value if op == "+" else build("not" if op == "~" else "neg", value.is_bool, (value,))


def total(parts: Sequence[Expr]) -> Expr:
    return parts[0] if len(parts) == 1 else build("+", False, parts)


def product(parts: Sequence[Expr]) -> Expr:
    result = parts[0]
    for part in parts[1:]:
        result = build("*", False, (result, part))
    return result
