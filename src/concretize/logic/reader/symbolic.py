"""Z3 expressions as the interpreted code sees them, with the coercions and refusals of Z3's Python API."""

from collections.abc import Sequence
from typing import Any, Literal

from concretize.logic.printer import show
from concretize.logic.problem import Enumeration
from concretize.logic.reader.limits import MAX_DEGREE, MAX_DEPTH, MAX_SIZE, PastLimit, Unreadable, number
from concretize.logic.terms import FALSE, TRUE, Term

# "real" is an integer term that had a float such as 5.0 in it. Only division tells the two apart.
Sort = Literal["bool", "int", "real"] | Enumeration
_NUMERIC = ("int", "real")


class Expr:
    """A term with its sort and measures. `size` counts a shared part each time it is used."""

    __slots__ = ("degree", "depth", "size", "sort", "term")

    def __init__(self, term: Term, sort: Sort, size: int = 1, depth: int = 1, degree: int = 1) -> None:
        self.term: Any = term
        self.sort = sort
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
        if self.sort == "bool" and self.term[0] == "==":
            return bool(self.term[1] == self.term[2])
        raise Unreadable(
            "a Z3 expression has no truth value in Python: write And, Or, Not and If "
            "instead of and, or, not, if and chained comparisons"
        )


class NeedsResult(Exception):
    """The code used what a solver found, so this part of it cannot be followed."""

    def __init__(self, result: "SolverResult") -> None:
        self.result = result


class SolverResult:
    """Stands for a value that only a solver could give. It can be stored and printed, but not used."""

    def __bool__(self) -> bool:
        raise NeedsResult(self)


FROM_CHECK, FROM_MODEL = SolverResult(), SolverResult()


class Opaque:
    """Stands for a value outside the subset. It can be stored and printed, and any other use is unreadable.

    `holds` are the values that went into it. `is_inert` allows calls and attributes, which give another.
    """

    def __init__(self, reason: str, holds: object = None, *, is_inert: bool = False) -> None:
        self.reason = reason
        self.holds = holds
        self.is_inert = is_inert

    def __bool__(self) -> bool:
        raise Unreadable(self.reason)


def kind_of(value: object) -> str:
    """What to call a value in an error message. Raises for one that cannot be used at all."""
    if isinstance(value, SolverResult | Opaque):
        bool(value)
    if not isinstance(value, Expr):
        return "None" if value is None else f"a Python {type(value).__name__.lower()}"
    if isinstance(value.sort, Enumeration):
        return f"a value of {value.sort.name}"
    return "a Z3 Boolean" if value.sort == "bool" else "a Z3 integer"


def build(op: str, sort: Sort, parts: Sequence[Expr]) -> Expr:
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
    if sort == "int" and any(part.sort == "real" for part in parts):
        if op in ("/", "%"):
            raise Unreadable(f"'{op}' with a float works on reals, which cannot be read; use whole numbers")
        sort = "real"
    return Expr((op, *[part.term for part in parts]), sort, size, depth, 1 if sort == "bool" else degree)


def boolean(value: object) -> Expr:
    if isinstance(value, Expr) and value.sort == "bool":
        return value
    if isinstance(value, bool):
        return Expr(TRUE if value else FALSE, "bool")
    raise Unreadable(f"Z3 expects a Boolean here, not {kind_of(value)}")


def integer(value: object) -> Expr:
    if isinstance(value, Expr) and value.sort in _NUMERIC:
        return value
    if isinstance(value, Expr) and value.sort == "bool":
        return build("if", "int", (value, Expr(1, "int"), Expr(0, "int")))
    if isinstance(value, int):
        return Expr(int(value), "int")
    if isinstance(value, float):
        if value.is_integer():
            return Expr(number(int(value)), "real")
        raise Unreadable(f"{value} is a real, and reals are not supported; scale the numbers to integers")
    raise Unreadable(f"Z3 expects an integer here, not {kind_of(value)}")


def _member(enum: Enumeration, value: object) -> Expr:
    if isinstance(value, Expr) and value.sort == enum:
        return value
    raise Unreadable(f"Z3 expects a value of {enum.name} here, not {kind_of(value)}")


def alike(values: Sequence[object]) -> list[Expr]:
    """The values in one sort. Z3's expressions decide it, and one integer among them makes it integer."""
    sorts = [value.sort for value in values if isinstance(value, Expr)]
    if enum := next((sort for sort in sorts if isinstance(sort, Enumeration)), None):
        return [_member(enum, value) for value in values]
    is_bool = all([sort == "bool" for sort in sorts] or [isinstance(value, bool) for value in values])
    return [*map(boolean if is_bool else integer, values)]


def is_integer(value: object) -> bool:
    return isinstance(value, Expr) and value.sort in _NUMERIC


_LOGICAL = {"&": "and", "|": "or", "^": "xor"}
_ORDERS = ("<", "<=", ">", ">=")


def binary(op: str, left: object, right: object) -> Expr:
    """`left op right`, where one side at least is an `Expr`."""
    if op in ("==", "!="):
        return build(op, "bool", alike((left, right)))
    if op in _LOGICAL and isinstance(left, Expr):
        return build(_LOGICAL[op], "bool", (boolean(left), boolean(right)))
    if op in ("+", "*"):
        return build(op, "int", (integer(left), integer(right)))
    if op in ("-", "/", "%", *_ORDERS) and (is_integer(left) or is_integer(right)):
        return build(op, "bool" if op in _ORDERS else "int", (integer(left), integer(right)))
    if op == "**" and is_integer(left) and type(right) is int and 1 <= right <= MAX_DEGREE:
        return product([integer(left)] * right)
    raise Unreadable(f"'{op}' is not available between {kind_of(left)} and {kind_of(right)}")


def unary(op: str, value: Expr) -> Expr:
    if not (value.sort == "bool" if op == "~" else is_integer(value)):
        raise Unreadable(f"'{op}' is not available on {kind_of(value)}")
    return value if op == "+" else build("not" if op == "~" else "neg", value.sort, (value,))


def total(parts: Sequence[Expr]) -> Expr:
    return parts[0] if len(parts) == 1 else build("+", "int", parts)


def product(parts: Sequence[Expr]) -> Expr:
    result = parts[0]
    for part in parts[1:]:
        result = build("*", "int", (result, part))
    return result
