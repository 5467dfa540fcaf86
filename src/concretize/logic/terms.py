"""Our own terms: nested tuples that are cheap to build, hash and compare.

A term is a whole number, or a tuple of an operator and its arguments:

    ("bool", name)  ("int", name)                     variables
    ("not", p)  ("and", *ps)  ("or", *ps)  ("implies", p, q)  ("xor", p, q)
    ("if", p, a, b)                                   of either sort
    ("==", a, b)  ("!=", a, b)  ("distinct", *xs)     of either sort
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

TRUE: Node = ("and",)
FALSE: Node = ("or",)


def is_variable(term: Term) -> bool:
    return not isinstance(term, int) and term[0] in ("bool", "int")


def variables(term: Term) -> Iterator[Node]:
    """Every occurrence of a variable, from left to right."""
    waiting = [term]
    while waiting:
        part = waiting.pop()
        if isinstance(part, int):
            continue
        if part[0] in ("bool", "int"):
            yield part
        else:
            waiting += part[:0:-1]


def substituted(term: Term, replacements: Mapping[Node, Term]) -> Any:
    """The term with variables replaced, all at once."""
    if isinstance(term, int):
        return term
    if is_variable(term):
        return replacements.get(term, term)
    return (term[0], *(substituted(argument, replacements) for argument in term[1:]))


def size(term: Term) -> int:
    """How many operators, variables and numbers the term has."""
    return 1 if isinstance(term, int) or is_variable(term) else 1 + sum(map(size, term[1:]))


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


def evaluate(term: Term, values: Mapping[str, bool | int]) -> bool | int:
    """The term's value. Raises `ZeroDivisionError` where Z3 would leave the value open."""
    if isinstance(term, int):
        return term
    if is_variable(term):
        return values[term[1]]
    value: bool | int = _MEANING[term[0]](*(evaluate(argument, values) for argument in term[1:]))
    return value
