"""Turns a constraint into rules, each of a kind that has sentence forms.

A shape with forms of its own keeps that shape. Any other is multiplied out into clauses, a sentence each,
because nested "and" and "or" have no single reading in English.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations, islice, product

from concretize.logic.terms import (
    FALSE,
    TRUE,
    Node,
    Term,
    evaluate,
    first_choice,
    is_boolean,
    is_leaf,
    is_value,
)
from concretize.puzzles.narrator.literals import (
    OPPOSITE,
    Literal,
    Sum,
    SumComparison,
    Untellable,
    comparison,
    is_enumerated,
    linear,
    literal,
)

MAX_CLAUSES = 64
_MAX_STEPS = 20_000
_COUNTS = {"atmost": "<=", "atleast": ">=", "exactly": "=="}
_TOO_LONG = f"it would take more than {MAX_CLAUSES} sentences"

_Clause = tuple[Literal, ...]


@dataclass(frozen=True, eq=False)
class Rule:
    """What one sentence states.

    fact, linear, modular: its one literal holds.      pair: its two literals do not both hold.
    triple: at least one of three holds.               same: both hold, or neither does.
    branch: if the first, the second, else the third.  distinct: no two of `sums` are equal.
    count: how many hold is `op` `bound`, or, where `op` is "%", is even (0) or odd (1).
    score: the `weights` of those that hold come to `op` `bound`.

    If a count has `cases`, it counts those in which every literal holds, and a case is one entry of its list.
    """

    kind: str
    literals: tuple[Literal, ...] = ()
    op: str = ""
    bound: int = 0
    weights: tuple[int, ...] = ()
    sums: tuple[Sum, ...] = ()
    cases: tuple[_Clause, ...] = ()


@lru_cache(maxsize=16_384)
def rules(term: Node) -> tuple[Rule, ...]:
    """Rules that together state `term`. There are none for a constraint such as `1 < 2`."""
    if term[0] == "and":
        return tuple(rule for part in term[1:] for rule in rules(part))
    if rule := _shaped(term):
        return (rule,)
    try:
        clauses = _Multiplier().clauses(term, True)
    except Untellable:
        return _by_cases(term)
    # A clause such as Or(a, Not(a)) says nothing, and is told only when it is all there is.
    telling = [clause for clause in clauses if not any(~one in clause for one in clause)]
    return tuple(map(_clause, telling or clauses[:1]))


def _by_cases(term: Node) -> tuple[Rule, ...]:
    """For a term with too many clauses, such as `Or(And(..), And(..), ..)`: a list of the ways that it can hold."""
    while term[0] in ("==", "!=", "xor", "if") and is_boolean(term[1]):
        if (term := _simpler(term))[0] == "and":
            return rules(term)
    ways = _Multiplier().clauses(term, False)
    if not ways or not all(ways):
        raise Untellable(_TOO_LONG)
    return (Rule("count", op=">=", bound=1, cases=tuple(tuple(~one for one in way) for way in ways)),)


def _literals(terms: Iterable[Node]) -> _Clause:
    """Empty unless every term is a literal."""
    found = [literal(term) for term in terms]
    return tuple(one for one in found if one) if all(found) else ()


def _clause(literals: _Clause) -> Rule:
    match literals:
        case ():
            raise Untellable("it can never hold")
        case (SumComparison(Sum(((1, ("%", _, _)),)), "==", Sum((), left)),) if left >= 0:
            return Rule("modular", literals)
        case (SumComparison(Sum((_, _, *_))),):
            return Rule("linear", literals)
        case (_,):
            return Rule("fact", literals)
        case (p, q):
            return Rule("pair", (~p, ~q))
        case (_, _, _):
            return Rule("triple", literals)
    return Rule("count", literals, ">=", 1)


def _shaped(term: Node) -> Rule | None:
    match term:
        case ("xor", _, _) if found := _literals(_xor_parts(term)):
            return Rule("same", (found[0], ~found[1])) if len(found) == 2 else Rule("count", found, "%", 1)
        case ("==" | "!=" as op, p, q) if is_boolean(p):
            found = _literals((p, q))
            return Rule("same", (found[0], found[1] if op == "==" else ~found[1])) if found else None
        case ("if", p, q, r) if found := _literals((p, q, r)):
            return Rule("branch", found)
        case (op, bound, *parts) if op in _COUNTS and len(found := _literals(parts)) > 1:
            return Rule("count", found, _COUNTS[op], bound)
        case ("distinct", *parts) if len(parts) > 2 and not is_boolean(parts[0]) and not first_choice(term):
            if any(map(is_value, parts)):
                return None
            return Rule("distinct", sums=tuple(map(linear, parts)))
        case ("not", (op, left, right)) if op in OPPOSITE:
            return _shaped((OPPOSITE[op], left, right))
        case (op, left, right) if op in OPPOSITE and (choice := first_choice(term)):
            scored = None if is_enumerated(left) else _scored(comparison(op, left, right))
            return scored or _shaped(_lifted(term, choice))
    return None


def _xor_parts(term: Node) -> list[Node]:
    return [leaf for part in term[1:] for leaf in _xor_parts(part)] if term[0] == "xor" else [term]


def _scored(compared: SumComparison) -> Rule | None:
    """A sum of several `If(p, 3, 0)` is a score, and a count when each is worth one."""
    choices = [(k, term) for k, term in compared.left.terms if term[0] == "if"]
    constant = all(isinstance(side, int) for _, term in choices for side in term[2:])
    found = _literals(term[1] for _, term in choices)
    if not constant or len(found) < max(2, len(compared.left.terms)):
        return None
    # Each choice is worth its lesser side for certain, and the difference when the greater side is taken.
    sides = [(k * term[2], k * term[3]) for k, term in choices]
    found = tuple(one if yes >= no else ~one for one, (yes, no) in zip(found, sides, strict=True))
    weights = tuple(abs(yes - no) for yes, no in sides)
    bound = compared.right.constant - sum(map(min, sides))
    return Rule(
        "count" if set(weights) == {1} and compared.op != "!=" else "score",
        found,
        compared.op,
        bound,
        weights,
    )


def _lifted(term: Node, choice: Node) -> Node:
    """Moves an `If` out of a comparison: `If(p, x, y) == 3` becomes `If(p, x == 3, y == 3)`."""

    def replaced(part: Term, side: Term) -> Term:
        if part == choice:
            return side
        if isinstance(part, int) or is_leaf(part):
            return part
        return (part[0], *(replaced(argument, side) for argument in part[1:]))

    return ("if", choice[1], replaced(term, choice[2]), replaced(term, choice[3]))


def _at_most(bound: int, parts: Sequence[Node]) -> Node:
    if bound < 0:
        return FALSE
    groups = list(islice(combinations(parts, bound + 1), MAX_CLAUSES + 1)) if bound < len(parts) else []
    if len(groups) > MAX_CLAUSES:
        raise Untellable(_TOO_LONG)
    return ("and", *(("not", ("and", *group)) for group in groups))


def _simpler(term: Node) -> Node:
    """One step towards a term of nothing but `and`, `or`, `not` and literals."""
    match term:
        case ("implies", p, q):
            return ("or", ("not", p), q)
        case ("if", p, q, r):
            return ("and", ("or", ("not", p), q), ("or", p, r))
        case ("xor" | "!=", p, q) if is_boolean(p):
            return ("if", p, ("not", q), q)
        case ("==", p, q) if is_boolean(p):
            return ("if", p, q, ("not", q))
        case ("distinct", *parts):
            return ("and", *(("!=", a, b) for a, b in combinations(parts, 2)))
        case ("atmost", bound, *parts):
            return _at_most(bound, parts)
        case ("atleast", bound, *parts):
            return _at_most(len(parts) - bound, [("not", part) for part in parts])
        case ("exactly", *rest):
            return ("and", ("atmost", *rest), ("atleast", *rest))
    if choice := first_choice(term):
        return _lifted(term, choice)
    if is_value(term[1]):
        return TRUE if evaluate(term, {}) else FALSE
    settled = comparison(*term)
    return TRUE if evaluate((settled.op, 0, settled.right.constant), {}) else FALSE


def _negation(term: Node) -> Node:
    """The opposite of a term, written so that it takes no more clauses than the term itself."""
    match term:
        case ("if", p, q, r):
            return ("if", p, ("not", q), ("not", r))
        case ("atmost", bound, *parts):
            return ("atleast", bound + 1, *parts)
        case ("atleast", bound, *parts):
            return ("atmost", bound - 1, *parts)
        case ("exactly", bound, *parts):
            return ("or", ("atmost", bound - 1, *parts), ("atleast", bound + 1, *parts))
    return ("not", _simpler(term))


class _Multiplier:
    """Conjunctive normal form, given up as soon as it grows too long."""

    def __init__(self) -> None:
        self.steps = 0

    def clauses(self, term: Node, holds: bool) -> list[_Clause]:
        self.steps += 1
        if self.steps > _MAX_STEPS:
            raise Untellable(_TOO_LONG)
        if term[0] == "not":
            return self.clauses(term[1], not holds)
        if found := literal(term):
            return [(found if holds else ~found,)]
        if term[0] not in ("and", "or"):
            return self.clauses(_simpler(term) if holds else _negation(term), True)
        parts = [self.clauses(part, holds) for part in term[1:]]
        if (term[0] == "and") == holds:
            return _pruned(clause for part in parts for clause in part)
        joined: list[_Clause] = [()]
        for part in parts:
            joined = _pruned(tuple(dict.fromkeys(a + b)) for a, b in product(joined, part))
        return joined


def _pruned(clauses: Iterable[_Clause]) -> list[_Clause]:
    kept: dict[frozenset[Literal], _Clause] = {}
    for clause in clauses:
        kept.setdefault(frozenset(clause), clause)
        if len(kept) > MAX_CLAUSES:
            raise Untellable(_TOO_LONG)
    return list(kept.values())
