"""Pushes `Not` inward, and writes every integer comparison in one way.

A normal term is built of `and`, `or`, `xor` and `if` over literals: a Boolean, a `distinct`, the `not` of
either, or a comparison made by `arithmetic.comparison`. `xor`, `if` and `distinct` are left folded, so
that the term does not grow.
"""

from collections.abc import Iterable

from concretize.logic.matching.arithmetic import OPPOSITE, comparison
from concretize.logic.terms import FALSE, TRUE, Node, is_boolean

_COUNTS = {"atmost": "<=", "atleast": ">=", "exactly": "=="}


def joined(op: str, parts: Iterable[Node]) -> Node:
    """The `and` or the `or` of normal terms: flat, sorted and without repeats or constants."""
    flat: set[Node] = set()
    for part in parts:
        flat.update(part[1:] if part[0] == op else (part,))
    absorbing = FALSE if op == "and" else TRUE
    if absorbing in flat:
        return absorbing
    return flat.pop() if len(flat) == 1 else (op, *sorted(flat, key=repr))


def negated(term: Node) -> Node:
    """The opposite of a normal term."""
    op = term[0]
    if op in OPPOSITE:
        return (OPPOSITE[op], *term[1:])
    if op in ("and", "or"):
        return joined("or" if op == "and" else "and", map(negated, term[1:]))
    if op == "xor":
        return (op, term[1], negated(term[2]))
    if op == "if":
        return (op, term[1], negated(term[2]), negated(term[3]))
    return term[1] if op == "not" else ("not", term)


def _xor(p: Node, q: Node) -> Node:
    for constant, other in ((p, q), (q, p)):
        if constant in (TRUE, FALSE):
            return negated(other) if constant == TRUE else other
    return ("xor", p, q)


def choice(condition: Node, then: Node, otherwise: Node) -> Node:
    if condition in (TRUE, FALSE):
        return then if condition == TRUE else otherwise
    if then in (TRUE, FALSE):
        return (
            joined("or", (condition, otherwise))
            if then == TRUE
            else joined("and", (negated(condition), otherwise))
        )
    if otherwise in (TRUE, FALSE):
        return choice(negated(condition), otherwise, then)
    return ("if", condition, then, otherwise)


def normal(term: Node, holds: bool = True) -> Node:
    """The normal form of the term, or of its opposite."""
    op, *args = term
    if op == "not":
        return normal(args[0], not holds)
    if op in ("and", "or"):
        return joined("and" if (op == "and") == holds else "or", [normal(arg, holds) for arg in args])
    if op == "implies":
        return joined("or" if holds else "and", (normal(args[0], not holds), normal(args[1], holds)))
    if op == "if":
        return choice(normal(args[0]), normal(args[1], holds), normal(args[2], holds))
    if op in _COUNTS:
        return normal((_COUNTS[op], ("+", *[("if", p, 1, 0) for p in args[1:]]), args[0]), holds)
    if op == "distinct" and len(args) < 3:
        return normal(("!=", *args) if len(args) == 2 else TRUE, holds)
    if op in ("bool", "distinct"):
        return term if holds else ("not", term)
    if op == "xor" or is_boolean(args[0]):
        return _xor(normal(args[0]), normal(args[1], holds == (op != "==")))
    return comparison(op if holds else OPPOSITE[op], *args)
