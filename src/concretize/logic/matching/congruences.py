"""Rewrites the different spellings of a modular constraint to one form."""

from collections.abc import Callable
from typing import Any

from concretize.logic.matching.arithmetic import comparison, multiple, summed
from concretize.logic.matching.domains import Domain, count, members
from concretize.logic.matching.normal_form import joined, normal
from concretize.logic.matching.pieces import Piece, piece
from concretize.logic.terms import Node, Term, is_variable, size, substituted

_MAX_CASES = 64
MAX_SPLIT_SIZE = 3_000  # of the terms that `by_cases` is given, since it multiplies them


def eliminate(
    pieces: dict[Piece, Piece], k: Node, users: list[Piece], allowed: Callable[[Term], bool]
) -> bool:
    """Replace `e == k*m`, and any bounds on `k`, by what they say of `e` and `m` alone.

    `pieces` maps each piece to the one it was written as, and `users` are those that mention `k`. A `k` that
    serves two equations ties them together, so it is a real variable and stays.
    """
    equations = [
        (user, found) for user in users if len(user.variables) > 1 and (found := multiple(user.term, k))
    ]
    if len(equations) != 1 or not all(user in pieces for user in users):
        return False
    equation, (rest, modulus) = equations[0]
    bounds = [user for user in users if user is not equation]
    if not allowed(modulus) or any(not bound.variables <= {k, modulus} for bound in bounds):
        return False
    if len(repr(rest)) * sum(len(repr(bound.term)) for bound in bounds) > 1_000_000:
        return False
    claims = [normal(substituted(bound.term, {k: ("/", rest, modulus)})) for bound in bounds]
    written = pieces[equation]
    for user in users:
        del pieces[user]
    pieces[piece(joined("and", [comparison("==", ("%", rest, modulus), 0), *claims]))] = written
    return True


def as_congruence(term: Node, domain: Domain) -> Node:
    """Read `e % MOD == r` as `(e - r) % MOD == 0`, where `r` is a remainder for some values of `MOD` only."""
    match term:
        case ("==" | "!=" as op, ("%", rest, ("int", _) as modulus), int(r)):
            span = domain.span(modulus)
            if span and 0 < span[0][0] <= r < span[-1][1]:
                return (op, ("%", ("-", rest, r), modulus), 0)
        case ("and" | "or" | "xor" | "if" as op, *parts):
            return (op, *(as_congruence(part, domain) for part in parts))
    return term


def is_ambiguous(term: Node, domain: Domain) -> bool:
    """Whether the term has a congruence, in either spelling, whose remainder is one for some moduli only."""
    if term[0] in ("and", "or", "xor", "if"):
        return any(is_ambiguous(part, domain) for part in term[1:])
    match term:
        case ("==" | "!=", ("%", total, ("int", _) as modulus), int(r)):
            span = domain.span(modulus)
            return bool(span) and abs(r - summed(total).get(1, 0)) >= span[0][0]
    return False


def as_remainder(term: Node, domain: Domain) -> Node:
    """Spell `(e - r) % MOD == 0` as `e % MOD == r`, so that the two are seen to agree without a table."""
    if term[0] != "==" or term[2] != 0 or term[1][0] != "%":
        return term
    _, total, modulus = term[1]
    if isinstance(total, int) or total[0] != "+" or not isinstance(total[-1], int):
        return term
    span = ((modulus, modulus),) if isinstance(modulus, int) else domain.span(modulus)
    if span and span[0][0] > 0 and 0 < -total[-1] < span[-1][1]:
        return ("==", ("%", total[:-1] if len(total) > 3 else total[1], modulus), -total[-1])
    return term


def by_cases(term: Term, domain: Domain) -> Any:
    """Spell `%`, `/` and `*` by a variable with few values as one case for each, which Z3 solves as linear.

    The result means the same only within the domain.
    """
    if isinstance(term, int) or is_variable(term):
        return term
    op, *args = term
    parts = [by_cases(arg, domain) for arg in args]
    if op not in ("%", "/", "*") or any(isinstance(arg, int) for arg in args[op != "*" :]):
        return (op, *parts)
    if op == "*" and (not is_variable(args[1]) or count(domain.span(args[1])) > _MAX_CASES):
        parts.reverse()
    left, right = parts
    if not is_variable(right) or not 0 < count(domain.span(right)) <= _MAX_CASES or size(left) > 40:
        return (op, left, right)
    last, *others = members(domain.span(right))
    cases: Term = (op, left, last)
    for value in others:
        cases = ("if", ("==", right, value), (op, left, value), cases)
    return cases
