"""Cuts a constraint into pieces, so that it does not matter how constraints were split or merged.

`And` is always split. A part over more than two variables is also spread into clauses. This departs from
the textbook's conjunctive form in adding no resolvents: a case split becomes one implication for each case,
and a count becomes its smallest forbidden sets.
"""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations, product
from typing import NamedTuple

from concretize.logic.matching.arithmetic import OPPOSITE, comparison, summed
from concretize.logic.matching.normal_form import choice, joined, negated, normal
from concretize.logic.terms import Node, Term, first_choice, is_variable, size, variables
from concretize.logic.work import WorkLimit

MAX_CLAUSES = 2_100  # from one part, which otherwise stays whole
_MAX_WORK = 20_000
_MAX_SPREAD_SIZE = 2_000
_CACHED_SIZE = 48

Clauses = list[frozenset[Node]]


class Piece(NamedTuple):
    """A part of a constraint that is not cut further.

    `may_bound` marks what could be a range: a piece over one integer, or `u < v`.
    """

    variables: frozenset[Node]
    term: Node
    may_bound: bool
    is_small: bool


class _TooMany(Exception):
    pass


def below(term: Node) -> tuple[Node, Node] | None:
    """`(u, v)` if the normal term says `u < v` of two variables."""
    match term:
        case ("<=" | ">" as op, ("+", first, second), bound) if bound == (-1 if op == "<=" else 0):
            plus, minus = (second, first) if first[0] == "*" else (first, second)
            if plus[0] == "int" and minus[:2] == ("*", -1) and minus[2][0] == "int":
                return (plus, minus[2]) if op == "<=" else (minus[2], plus)
    return None


def piece(term: Node) -> Piece:
    uses = list(variables(term))
    found = frozenset(uses)
    may_bound = uses[0][0] == "int" if len(found) == 1 else len(found) == 2 and below(term) is not None
    return Piece(found, term, may_bound, len(uses) <= 16)


def _case_split(term: Node) -> Node | None:
    """`Or(And(b, p), And(Not(b), q))` as `If(b, p, q)`."""
    if len(term) != 3 or term[1][0] != "and" or term[2][0] != "and":
        return None
    first, second = set(term[1][1:]), set(term[2][1:])
    for guard in term[1][1:]:
        if (opposite := negated(guard)) in second:
            return choice(guard, joined("and", first - {guard}), joined("and", second - {opposite}))
    return None


def _value_split(term: Node) -> Node | None:
    """`Or(And(x == 0, p), And(x == 1, q))` as the values of `x`, and an implication for each."""
    cases = [set(case[1:]) if case[0] == "and" else {case} for case in term[1:]]
    if all(len(case) == 1 for case in cases):
        return None
    guards = [
        {g[1]: g for g in sorted(case, key=repr) if g[0] == "==" and g[1][0] == "int"} for case in cases
    ]
    for variable in sorted(set(guards[0]).intersection(*guards)):
        own = [found[variable] for found in guards]
        if len(set(own)) == len(own):
            rules = (
                joined("or", (negated(guard), joined("and", case - {guard})))
                for guard, case in zip(own, cases, strict=True)
            )
            return ("and", joined("or", own), *rules)
    return None


def _chosen(term: Term, condition: Node, holds: bool) -> Term:
    if isinstance(term, int) or is_variable(term):
        return term
    if term[0] != "if":
        return (term[0], *(_chosen(part, condition, holds) for part in term[1:]))
    if term[1] == condition or term[1] == ("not", condition) or condition == ("not", term[1]):
        return _chosen(term[2] if holds == (term[1] == condition) else term[3], condition, holds)
    return ("if", term[1], _chosen(term[2], condition, holds), _chosen(term[3], condition, holds))


def weighted_conditions(total: Term) -> tuple[list[tuple[int, Node]], int] | None:
    """A sum of `If(p, m, n)` with numbers for `m` and `n`, as positive weights on conditions and a base."""
    weights: dict[Node, int] = {}
    base = 0
    for part, factor in summed(total).items():
        match part:
            case ("if", condition, int(then), int(otherwise)):
                p, weight = normal(condition), factor * (then - otherwise)
                base += factor * otherwise
                if (opposite := negated(p)) in weights:
                    p, base, weight = opposite, base + weight, -weight
                weights[p] = weights.get(p, 0) + weight
            case _:
                return None
    base += sum(weight for weight in weights.values() if weight < 0)
    positive = [(abs(w), p if w > 0 else negated(p)) for p, w in weights.items() if w]
    return sorted(positive, key=lambda pair: -pair[0]), base


class _Spreader:
    """Converts a term to conjunctive normal form, or raises `_TooMany`."""

    def __init__(self) -> None:
        self.work = 0

    def _pay(self, work: int) -> None:
        self.work += work
        if self.work > _MAX_WORK:
            raise _TooMany

    def clauses(self, term: Node) -> Clauses:
        self._pay(1)
        if term[0] == "and":
            return [clause for part in term[1:] for clause in self.clauses(part)]
        if unfolded := self._unfolded(term):
            self._pay(len(repr(unfolded)) // 200)
            return self.clauses(unfolded)
        if term[0] != "or":
            return [frozenset((term,))]
        choices = [self.clauses(part) for part in term[1:]]
        count = math.prod(map(len, choices))
        self._pay(count * len(choices))
        merged = (frozenset[Node]().union(*row) for row in product(*choices))
        return [c for c in merged if not any(negated(literal) in c for literal in c)]

    def _unfolded(self, term: Node) -> Node | None:
        """The term with its outermost operator spelt by simpler ones, where there is such a spelling."""
        op, *args = term
        if op == "or":
            return _case_split(term) or _value_split(term)
        if op == "xor":
            return ("if", args[0], negated(args[1]), args[1])
        if op == "if":
            return ("and", joined("or", (negated(args[0]), args[1])), joined("or", (args[0], args[2])))
        if op == "distinct":
            self._pay(len(args) ** 2)
            return ("and", *(normal(("!=", *pair)) for pair in combinations(args, 2)))
        if op == "not" and args[0][0] == "distinct":
            return negated(self._unfolded(args[0]) or ())
        if op not in OPPOSITE or not (found := first_choice(args[0])):
            return None
        condition = found[1]
        if weighted := weighted_conditions(args[0]):
            return self._count(op, weighted[0], args[1] - weighted[1])
        cases = (comparison(op, _chosen(args[0], condition, holds), args[1]) for holds in (True, False))
        return choice(normal(condition), *cases)

    def _count(self, op: str, weights: list[tuple[int, Node]], bound: int) -> Node:
        if op == "==":
            return ("and", self._count("<=", weights, bound), self._count(">", weights, bound - 1))
        if op == "!=":
            return ("or", self._count("<=", weights, bound - 1), self._count(">", weights, bound))
        if op == ">":
            flipped = [(weight, negated(p)) for weight, p in weights]
            return self._count("<=", flipped, sum(weight for weight, _ in weights) - bound - 1)
        return ("and", *(joined("or", map(negated, cover)) for cover in self._covers(weights, bound)))

    def _covers(self, weights: list[tuple[int, Node]], room: int) -> Iterator[tuple[Node, ...]]:
        """The smallest sets of conditions that weigh more than `room`. The heaviest come first."""
        self._pay(1 + len(weights) // 8)
        if room < 0:
            yield ()
            return
        left = sum(weight for weight, _ in weights)
        for index, (weight, condition) in enumerate(weights):
            if left <= room:
                break
            for rest in self._covers(weights[index + 1 :], room - weight):
                yield (condition, *rest)
            left -= weight


def _spread(part: Node, work: WorkLimit) -> Clauses | None:
    if (part[0] in OPPOSITE and not first_choice(part[1])) or size(part) > _MAX_SPREAD_SIZE:
        return None
    spreader = _Spreader()
    try:
        clauses = spreader.clauses(part)
    except (_TooMany, RecursionError):
        return None
    finally:
        work.spend(20 * min(spreader.work, _MAX_WORK))
    return clauses if len(clauses) <= MAX_CLAUSES else None


@dataclass
class SpreadLimit:
    """Stops spreading a candidate's wide constraints into clauses once it is sure to be different.

    That is after `left` of them gave a piece over more than `widest` variables, which no template piece has.
    """

    widest: int
    left: int = 3

    def note(self, pieces: Iterable[Piece]) -> None:
        self.left -= any(len(piece.variables) > self.widest for piece in pieces)


def _cut(term: Node, work: WorkLimit, spread_limit: SpreadLimit | None = None) -> Iterator[Piece]:
    whole = normal(term)
    for part in whole[1:] if whole[0] == "and" else (whole,):
        kept = piece(part)
        width = len(kept.variables)
        is_hopeless = spread_limit and spread_limit.left <= 0 and width > spread_limit.widest
        clauses = _spread(part, work) if width > 2 and not is_hopeless else None
        found = [kept] if clauses is None else [piece(joined("or", clause)) for clause in clauses]
        if spread_limit:
            spread_limit.note(found)
        yield from found


@lru_cache(maxsize=30_000)
def _cached(term: Node) -> tuple[tuple[Piece, ...], int] | None:
    """The pieces and the work that they took, which a cache hit must count again."""
    work = WorkLimit()
    found = tuple(_cut(term, work))
    return (found, work.spent) if len(found) <= _CACHED_SIZE else None


def cut(term: Node, parts: int, work: WorkLimit, spread_limit: SpreadLimit | None = None) -> Iterable[Piece]:
    """The pieces of a constraint whose term has about `parts` nodes. A large one is cut lazily and not cached."""
    is_cached = parts <= _CACHED_SIZE and not (spread_limit and spread_limit.left <= 0)
    if not (found := is_cached and _cached(term)):
        return _cut(term, work, spread_limit)
    work.spend(found[1])
    if spread_limit:
        spread_limit.note(found[0])
    return found[0]
