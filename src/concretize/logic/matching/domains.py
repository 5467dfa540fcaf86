"""The joint domain that a template's ranges describe, however they are written."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

from concretize.logic.matching.pieces import Piece, below
from concretize.logic.terms import Node, evaluate

# Sorted closed intervals with gaps between them. An end is a whole number, or infinite.
Span = tuple[tuple[int | float, int | float], ...]
EVERYTHING: Span = ((-math.inf, math.inf),)
_MAX_FILTERED = 256


def _union(spans: Iterable[Span]) -> Span:
    merged: list[tuple[int | float, int | float]] = []
    for low, high in sorted(interval for span in spans for interval in span):
        if merged and low <= merged[-1][1] + 1:
            merged[-1] = (merged[-1][0], max(high, merged[-1][1]))
        else:
            merged.append((low, high))
    return tuple(merged)


def _complement(span: Span) -> Span:
    lows = [-math.inf, *(high + 1 for _, high in span)]
    highs = [*(low - 1 for low, _ in span), math.inf]
    return tuple(
        pair for pair in zip(lows, highs, strict=True) if pair[0] != math.inf and pair[1] != -math.inf
    )


def _intersection(spans: Iterable[Span]) -> Span:
    return _complement(_union(map(_complement, spans)))


def count(span: Span) -> int | float:
    return sum(high - low + 1 for low, high in span)


def members(span: Span) -> list[int]:
    return [value for low, high in span for value in range(int(low), int(high) + 1)]


def _span(term: Node) -> Span | None:
    """Where a normal term over one integer holds, or None if it does more than compare it with numbers."""
    op, *args = term
    if op in ("==", "!=", "<=", ">"):
        if args[0][0] != "int":
            return None
        span: Span = ((args[1] if op in ("==", "!=") else -math.inf, args[1]),)
        return span if op in ("==", "<=") else _complement(span)
    if op not in ("and", "or", "xor", "if"):
        return None
    parts = [part for part in map(_span, args) if part is not None]
    if len(parts) < len(args):
        return None
    if op in ("and", "or"):
        return _union(parts) if op == "or" else _intersection(parts)
    then = _complement(parts[1]) if op == "xor" else parts[1]
    return _union((_intersection((parts[0], then)), _intersection((_complement(parts[0]), parts[-1]))))


@dataclass(frozen=True, eq=False)
class Domain:
    """The values that the variables may take.

    Each integer lies in its span, and below the variable that it is linked to, as `g` is to `MOD`. `pieces` are
    those that the domain stands for. Any other piece is a constraint.
    """

    spans: dict[Node, Span]
    links: dict[Node, Node]
    pieces: frozenset[Piece]

    def span(self, variable: Node) -> Span:
        return ((0, 1),) if variable[0] == "bool" else self.spans.get(variable, EVERYTHING)

    def closed(self, variables: frozenset[Node]) -> frozenset[Node]:
        """These variables, and those that they are linked to, on which their values depend."""
        if self.links.keys().isdisjoint(variables):
            return variables
        return variables.union([self.links[v] for v in variables if v in self.links])

    def terms(self, variables: frozenset[Node]) -> list[Node]:
        """The domain of these variables, as constraints."""

        def within(variable: Node, low: float, high: float) -> Node:
            ends = ((">=", variable, low), ("<=", variable, high))
            return ("and", *(end for end in ends if isinstance(end[2], int)))

        bounded = self.closed(variables) & self.spans.keys()
        terms: list[Node] = [("or", *(within(v, *interval) for interval in self.spans[v])) for v in bounded]
        return terms + [("<", v, self.links[v]) for v in variables & self.links.keys()]

    def entails(self, piece: Piece) -> bool:
        """Whether a piece that is part of some domain holds throughout this one."""
        if pair := below(piece.term):
            low, high = map(self.span, pair)
            return self.links.get(pair[0]) == pair[1] or not (low and high) or low[-1][1] < high[0][0]
        (variable,) = piece.variables
        own, allowed = self.span(variable), _span(piece.term)
        return own == (_filtered(own, variable, piece) if allowed is None else _intersection((own, allowed)))


def _filtered(span: Span, variable: Node, piece: Piece) -> Span | None:
    if count(span) * len(repr(piece.term)) > _MAX_FILTERED * 400:
        return None
    try:
        return _union(((v, v),) for v in members(span) if evaluate(piece.term, {variable[1]: v}))
    except ZeroDivisionError:
        return None


def _range(variable: Node, pieces: list[Piece], is_linked: bool, may_fix: bool) -> tuple[Span, list[Piece]]:
    """One variable's span, and the pieces that give it.

    A piece that names the value of a variable that has a range is a constraint. Were it a range, every other
    constraint would be compared at that one value. With `may_fix`, it is the range of one that has no other.
    """
    spans = {piece: span for piece in pieces if (span := _span(piece.term)) is not None}
    wide = {piece: span for piece, span in spans.items() if count(span) != 1}
    span = _intersection(wide.values())
    if span and (span[0][0] == -math.inf or (span[-1][1] == math.inf and not is_linked)):
        if len(wide) < len(spans) and not may_fix:
            return EVERYTHING, []
        wide, span = spans, _intersection(spans.values())
    used = list(wide)
    for piece in sorted(set(pieces) - spans.keys(), key=lambda piece: repr(piece.term))[:8]:
        if (narrowed := _filtered(span, variable, piece)) and count(narrowed) > 1:
            span = narrowed
            used.append(piece)
    return span, used


def _domain(pieces: frozenset[Piece], fixed_values: bool) -> Domain:
    unary: dict[Node, list[Piece]] = {}
    orders: dict[Node, list[tuple[Node, Piece]]] = {}
    for piece in pieces:
        if pair := below(piece.term):
            orders.setdefault(pair[0], []).append((pair[1], piece))
        else:
            unary.setdefault(next(iter(piece.variables)), []).append(piece)
    ranges = {v: _range(v, own, v in orders, fixed_values) for v, own in unary.items()}
    # A fixed modulus, as in `MOD == 7`, is what bounds `g` in `0 <= g < MOD`.
    open_ended = [
        u for u, (span, _) in ranges.items() if span and -math.inf < span[0][0] < span[-1][1] == math.inf
    ]
    for top in {v for u in open_ended for v, _ in orders.get(u, ()) if v in unary}:
        ranges[top] = _range(top, unary[top], top in orders, True)
    spans = {variable: span for variable, (span, _) in ranges.items()}
    used = [piece for _, own in ranges.values() for piece in own]
    links = {}
    for variable, above in orders.items():
        span = spans.get(variable, EVERYTHING)
        # `u < v` is a range when it leaves `v` every value. Between two like integers it is a constraint.
        tops = [
            (v, p)
            for v, p in above
            if v not in orders and span and spans.get(v) and span[0][0] < spans[v][0][0]
        ]
        if len(tops) != 1:
            continue
        top, piece = tops[0]
        spans[variable] = _intersection((span, ((-math.inf, spans[top][-1][1] - 1),)))
        used.append(piece)
        if spans[variable][-1][1] >= spans[top][0][0]:
            links[variable] = top
    return Domain(spans, links, frozenset(used))


_cached = lru_cache(maxsize=512)(_domain)


def domain_of(pieces: Iterable[Piece], *, fixed_values: bool = True) -> Domain:
    """The domain that the pieces' ranges describe.

    With `fixed_values`, `x == 34` counts as the range of an `x` that has no other.
    """
    bounds = frozenset([piece for piece in pieces if piece.may_bound])
    is_small = len(bounds) <= 100 and all(piece.is_small for piece in bounds)
    return (_cached if is_small else _domain)(bounds, fixed_values)
