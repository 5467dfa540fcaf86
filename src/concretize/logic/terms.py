"""Our own terms: nested tuples that are cheap to build, hash and compare.

A term is a whole number, or a tuple of an operator and its arguments:

    ("bool", name)  ("int", name)  ("enum", name)     variables
    ("value", name, enumeration)                      one of an enumeration's values
    ("not", p)  ("and", *ps)  ("or", *ps)  ("implies", p, q)  ("xor", p, q)
    ("if", p, a, b)                                   of any sort
    ("==", a, b)  ("!=", a, b)  ("distinct", *xs)     of any sort
    ("<", a, b)  ("<=", a, b)  (">", a, b)  (">=", a, b)
    ("+", *xs)  ("-", a, b)  ("neg", a)  ("*", a, b)  ("/", a, b)  ("%", a, b)  ("abs", a)
    ("atmost", k, *ps)  ("atleast", k, *ps)  ("exactly", k, *ps)

True and False are the empty `and` and `or`, because Python's own would equal 1 and 0 in a cache.
"""

import operator
from collections.abc import Callable, Iterator, Mapping
from typing import Any

Node = tuple[Any, ...]
Term = int | Node
Value = bool | int | str  # a value of an enumeration is its name

TRUE: Node = ("and",)
FALSE: Node = ("or",)
_SORTS = frozenset({"bool", "int", "enum"})
_LEAVES = _SORTS | {"value"}
_NOT_BOOLEAN = frozenset({"int", "enum", "value", "+", "-", "neg", "*", "/", "%", "abs"})


def is_variable(term: Term) -> bool:
    return not isinstance(term, int) and term[0] in _SORTS


def is_value(term: Term) -> bool:
    return not isinstance(term, int) and term[0] == "value"


def is_leaf(term: Term) -> bool:
    """Whether the term is a number, a variable or a value of an enumeration."""
    return isinstance(term, int) or term[0] in _LEAVES


def is_boolean(term: Term) -> bool:
    while not isinstance(term, int) and term[0] == "if":
        term = term[2]
    return not isinstance(term, int) and term[0] not in _NOT_BOOLEAN


def first_choice(term: Term) -> Node | None:
    """The first `If` inside a sum or a comparison."""
    if isinstance(term, int) or term[0] in _LEAVES:
        return None
    return term if term[0] == "if" else next(filter(None, map(first_choice, term[1:])), None)


def variables(term: Term) -> Iterator[Node]:
    """Every occurrence of a variable, from left to right."""
    waiting = [term]
    while waiting:
        part = waiting.pop()
        if isinstance(part, int):
            continue
        if part[0] in _SORTS:
            yield part
        elif part[0] != "value":
            waiting += part[:0:-1]


def substituted(term: Term, replacements: Mapping[Node, Term]) -> Any:
    """The term with variables or values replaced, all at once."""
    if isinstance(term, int):
        return term
    if term[0] in _LEAVES:
        return replacements.get(term, term)
    return (term[0], *(substituted(argument, replacements) for argument in term[1:]))


def size(term: Term) -> int:
    """How many operators, variables and numbers the term has."""
    return 1 if isinstance(term, int) or term[0] in _LEAVES else 1 + sum(map(size, term[1:]))


def remainder(a: int, b: int) -> int:
    """Z3's `%`, which is never negative."""
    return a % abs(b)


def quotient(a: int, b: int) -> int:
    """Z3's `/` on integers."""
    return (a - remainder(a, b)) // b


_MEANING: dict[str, Callable[..., Any]] = {
    "not": operator.not_,
    "and": lambda *ps: all(ps),
    "or": lambda *ps: any(ps),
    "implies": lambda p, q: not p or q,
    "xor": operator.ne,
    "if": lambda p, a, b: a if p else b,
    "==": operator.eq,
    "!=": operator.ne,
    "distinct": lambda *xs: len(set(xs)) == len(xs),
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "+": lambda *xs: sum(xs),
    "-": operator.sub,
    "neg": operator.neg,
    "*": operator.mul,
    "/": quotient,
    "%": remainder,
    "abs": abs,
    "atmost": lambda k, *ps: sum(ps) <= k,
    "atleast": lambda k, *ps: sum(ps) >= k,
    "exactly": lambda k, *ps: sum(ps) == k,
}


def evaluate(term: Term, values: Mapping[str, Value]) -> Any:
    """The term's value. Raises `ZeroDivisionError` where Z3 would leave the value open."""
    if isinstance(term, int):
        return term
    if is_variable(term):
        return values[term[1]]
    if term[0] == "value":
        return term[1]
    return _MEANING[term[0]](*(evaluate(argument, values) for argument in term[1:]))
