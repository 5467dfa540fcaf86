"""Finds a problem's solutions, with Z3's meaning for every operator.

Variables that share no constraint are solved apart, by truth tables. Z3 is loaded only for what is too large.
"""

import math
from collections.abc import Collection, Iterable
from itertools import islice, product

from concretize.logic import truth_tables
from concretize.logic.enumerations import integer_problem, value_names
from concretize.logic.matching.canonical import pieces_of
from concretize.logic.matching.congruences import MAX_SPLIT_SIZE, by_cases
from concretize.logic.matching.domains import Domain, count, domain_of
from concretize.logic.matching.pieces import Piece, SpreadLimit
from concretize.logic.problem import Problem
from concretize.logic.reader.state import Constraint
from concretize.logic.smt import Z3Session
from concretize.logic.terms import Node, Term, Value, is_variable, size, variables
from concretize.logic.work import Undecided, WorkLimit

__all__ = ["Undecided", "only_valid_solutions", "solutions"]

# Each can double a number's length, and Z3 cannot be stopped while it multiplies.
_MAX_UNBOUNDED_PRODUCTS = 12

Assignment = dict[Node, bool | int]


def _components(names: Iterable[Node], pieces: Iterable[Piece]) -> dict[frozenset[Node], list[Piece]]:
    home = {variable: frozenset((variable,)) for variable in names}
    for piece in pieces:
        merged = frozenset[Node]().union(*(home[variable] for variable in piece.variables))
        if len(merged) > 20:
            raise truth_tables.NoTable
        home |= dict.fromkeys(merged, merged)
    components: dict[frozenset[Node], list[Piece]] = {part: [] for part in home.values()}
    for piece in pieces:
        components.setdefault(next((home[v] for v in piece.variables), frozenset()), []).append(piece)
    return components


def _first_cells(
    space: truth_tables.Space, cells: int, shown: Collection[Node], limit: int
) -> list[Assignment]:
    found: list[Assignment] = []
    while cells and len(found) < limit:
        first, alike = cells & -cells, cells
        found.append({})
        for variable in space.columns.keys() & shown:
            value, where = next(item for item in space.columns[variable].items() if item[1] & first)
            found[-1][variable] = bool(value) if variable[0] == "bool" else value
            alike &= where
        cells ^= alike
    return found


def _by_tables(
    problem: Problem, pieces: Collection[Piece], shown: list[Node], limit: int, work: WorkLimit
) -> list[Assignment]:
    domain = domain_of(pieces)
    used = sorted({variable for term in problem.constraints for variable in variables(term)}.union(shown))
    spaces = [(truth_tables.space(domain, part), own) for part, own in _components(used, pieces).items()]
    parts = []
    for space, own in spaces:
        cells = space.cells
        for piece in own:
            cells &= space.cells if piece in domain.pieces else space.table(piece.term, work)
        parts.append(_first_cells(space, cells, shown, limit))
    return [{k: v for part in row for k, v in part.items()} for row in islice(product(*parts), limit)]


def _by_z3(constraints: list[Node], shown: list[Node], limit: int, work: WorkLimit) -> list[Assignment]:
    session = Z3Session(work)
    solver = session.solver(constraints)
    found: list[Assignment] = []
    while len(found) < limit and session.satisfiable(solver):
        found.append(session.values(solver, shown))
        others = (("!=", v, x) if v[0] == "int" else ("not", v) if x else v for v, x in found[-1].items())
        solver.add(session.formulas([("or", *others)]))
    return found


def _unbounded_products(term: Term, domain: Domain) -> int:
    """How many products in the term have an integer without a range on both sides."""
    if isinstance(term, int) or is_variable(term):
        return 0
    own = term[0] == "*" and all(
        any(count(domain.span(v)) == math.inf for v in variables(f)) for f in term[1:]
    )
    return own + sum(_unbounded_products(part, domain) for part in term[1:])


def _for_z3(problem: Problem, pieces: Iterable[Piece]) -> list[Node]:
    domain = domain_of(pieces)
    if sum(_unbounded_products(term, domain) for term in problem.constraints) > _MAX_UNBOUNDED_PRODUCTS:
        raise Undecided(f"more than {_MAX_UNBOUNDED_PRODUCTS} products are of integers that have no range")
    if sum(map(size, problem.constraints)) > MAX_SPLIT_SIZE:
        return list(problem.constraints)
    ranges = sorted((piece.term for piece in domain.pieces), key=repr)
    return ranges + [by_cases(term, domain) for term in problem.constraints]


def solutions(
    problem: Problem, limit: int = 2, *, over: Collection[str] | None = None
) -> list[dict[str, Value]]:
    """Up to `limit` solutions, the same ones each time. Raises `Undecided` at the limit on work.

    With `over`, a solution holds those names alone, and two that agree on them count as one. A name that the
    problem does not declare is left out.
    """
    enums, names = problem.enums, value_names(problem)
    problem = integer_problem(problem, names)
    shown = [variable for variable in problem.variables if over is None or variable[1] in over]
    work, pieces = WorkLimit(), dict[Piece, Piece]()
    try:
        whole = SpreadLimit(widest=2, left=0)  # clauses would not make the tables any smaller
        pieces = pieces_of([Constraint(term, size(term)) for term in problem.constraints], work, whole)
        found = _by_tables(problem, pieces, shown, limit, work)
    except (truth_tables.NoTable, Undecided):
        found = _by_z3(_for_z3(problem, pieces), shown, limit, WorkLimit())
    return [{v[1]: names[values[v]] if v[1] in enums else values[v] for v in shown} for values in found]


def only_valid_solutions(template: Problem, candidate: Problem) -> bool:
    """Whether the candidate has solutions and each one solves the template, or neither has any.

    A variable that the candidate lacks may take any value. Raises `Undecided`.
    """
    if not solutions(candidate, 1, over=()):
        return not solutions(template, 1, over=())
    sorts = {name: sort for sort, name in candidate.variables}
    if any(sorts.get(name, sort) != sort for sort, name in template.variables):
        return False
    declared = tuple(dict.fromkeys(candidate.variables + template.variables))
    names = value_names(template, candidate)
    given = integer_problem(
        Problem(declared, candidate.constraints, {**template.enums, **candidate.enums}), names
    )
    broken = ("not", ("and", *integer_problem(template, names).constraints))
    return not solutions(Problem(given.variables, (*given.constraints, broken)), 1, over=())
