"""Lays a user's own problem out as a template: safe names, ranges first, congruences written with `%`.

The constraints stay as the user wrote them otherwise, and the solutions are the same.
"""

import math
from collections.abc import Iterator
from dataclasses import replace

from concretize.logic.enumerations import integer_term
from concretize.logic.matching.arithmetic import multiple, summed
from concretize.logic.matching.canonical import CanonicalForm, Entailment, form_of
from concretize.logic.matching.domains import Domain, domain_of
from concretize.logic.matching.normal_form import normal
from concretize.logic.matching.pieces import Piece, SpreadLimit, cut, piece
from concretize.logic.names import renamed
from concretize.logic.printer import identifier, is_identifier
from concretize.logic.problem import Problem, range_term
from concretize.logic.terms import Node, Term, size, variables
from concretize.logic.work import WorkLimit

# A count over more variables than this is not expanded into clauses: that is slow, and finds no range.
_WIDEST_SPREAD = 8


def _safely_named(problem: Problem) -> Problem:
    taken = {name for _, name in problem.variables if is_identifier(name)}
    names = {}
    for _, name in problem.variables:
        if not is_identifier(name):
            names[name] = identifier(name, taken)
            taken.add(names[name])
    return renamed(problem, names)


def _pieces(term: Node) -> list[Piece]:
    is_wide = len(set(variables(term))) > _WIDEST_SPREAD
    return list(cut(integer_term(term), size(term), WorkLimit(), SpreadLimit(2, 0) if is_wide else None))


def _split_ranges(term: Node) -> Iterator[Node]:
    """An `And` that holds a range is taken apart."""
    if term[0] == "and" and any(part.may_bound for part in _pieces(term)):
        for part in term[1:]:
            yield from _split_ranges(part)
    else:
        yield term


def _congruence(rest: Term, modulus: Term, domain: Domain) -> Node:
    """`modulus` divides `rest`, with the remainder on the right where it is one for every modulus."""
    total = summed(rest)
    if all(factor < 0 for part, factor in total.items() if part != 1):
        total = {part: -factor for part, factor in total.items()}
    least = modulus if isinstance(modulus, int) else min([low for low, _ in domain.span(modulus)], default=0)
    remainder = -total.pop(1) if 0 < -total.get(1, 0) < least else 0
    left: Term = 0
    for part, factor in sorted(total.items(), key=lambda item: (item[0] == 1, item[1] < 0)):
        scaled = abs(factor) if part == 1 else part if abs(factor) == 1 else ("*", abs(factor), part)
        left = scaled if left == 0 and factor > 0 else ("+" if factor > 0 else "-", left, scaled)
    return ("==", ("%", left, modulus), remainder)


def _without_multiples(problem: Problem, form: CanonicalForm) -> Problem:
    """Rewrites `e == k*m` with `%`, so that `k` is not in the answer, unless its bounds exclude a solution."""
    entailment, gone = Entailment(form, WorkLimit()), set()
    replacements: dict[Node, Node | None] = {}
    for new, written in form.pieces.items():
        for k in sorted(written.variables - form.variables):
            if not (found := multiple(written.term, k)):
                continue
            plain = _congruence(*found, form.domain)
            users = [term for term in problem.constraints if k in variables(term)]
            is_apart = all(k in part.variables for term in users for part in _pieces(term))
            if is_apart and not entailment.unimplied(new.variables, [piece(normal(plain))], [new]):
                gone.add(k)
                replacements |= {term: plain if written in _pieces(term) else None for term in users}
    constraints = filter(None, (replacements.get(term, term) for term in problem.constraints))
    return Problem(tuple(v for v in problem.variables if v not in gone), tuple(constraints), problem.enums)


def _range(variable: Node, domain: Domain, bounds: list[Piece]) -> Node | None:
    """The first bounds that are written are the range. Tighter ones after them stay constraints."""
    spans = [domain_of([bound]).span(variable) for bound in bounds] + [domain.span(variable)]
    low = next((span[0][0] for span in spans if span and span[0][0] > -math.inf), None)
    high = next((span[-1][1] for span in spans if span and span[-1][1] < math.inf), None)
    if low is None or high is None:
        return None
    return range_term(
        variable[1], int(low), domain.links[variable][1] if variable in domain.links else int(high)
    )


def lay_out(problem: Problem) -> Problem:
    problem = _safely_named(problem)
    problem = replace(
        problem, constraints=tuple(part for t in problem.constraints for part in _split_ranges(t))
    )
    numeric = (t for t in problem.constraints if any(sort == "int" for sort, _ in variables(t)))
    form = form_of(replace(problem, constraints=tuple(numeric)))
    problem, domain = _without_multiples(problem, form), form.domain
    bounds: dict[Node, list[Piece]] = {}
    for part in (part for term in problem.constraints for part in _pieces(term)):
        if part in domain.pieces and len(part.variables) == 1:
            bounds.setdefault(min(part.variables), []).append(part)
    integers = sorted(
        (v for v in problem.variables if v[0] == "int"), key=lambda v: v not in domain.links.values()
    )
    ranges = list(filter(None, (_range(v, domain, bounds.get(v, [])) for v in integers)))
    stated = domain_of(part for term in ranges for part in _pieces(term))
    rest = [
        t
        for t in problem.constraints
        if not all(p in domain.pieces and stated.entails(p) for p in _pieces(t))
    ]
    return replace(problem, constraints=(*ranges, *rest))
