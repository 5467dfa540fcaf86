"""A program as a set of pieces over a domain, and which of two programs' pieces follow from the other's."""

import math
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property

from concretize.logic import truth_tables
from concretize.logic.enumerations import integer_term, membership
from concretize.logic.matching.congruences import (
    MAX_SPLIT_SIZE,
    as_congruence,
    by_cases,
    eliminate,
    is_ambiguous,
)
from concretize.logic.matching.domains import Domain, count, domain_of
from concretize.logic.matching.pieces import Piece, SpreadLimit, cut
from concretize.logic.printer import show
from concretize.logic.problem import Problem
from concretize.logic.reader.state import Constraint, Program
from concretize.logic.smt import Z3Session
from concretize.logic.terms import Node, Term, size, variables
from concretize.logic.work import Undecided, WorkLimit

MAX_PIECES = 30_000
_SMALL = 12  # parts of a constraint that is always quick to cut

Group = frozenset[Node]


@dataclass(frozen=True, eq=False)
class CanonicalForm:
    """A program as pieces over a domain.

    `pieces` maps each piece to the one it was written as, which differs where a multiple was eliminated. In
    `program` and in the pieces, enumerations are integers.
    """

    program: Program
    pieces: dict[Piece, Piece]
    variables: frozenset[Node]
    widest: int | None = None  # in a candidate, the most variables in a piece that could match

    @cached_property
    def domain(self) -> Domain:
        return domain_of(self.pieces, fixed_values=False)

    @cached_property
    def groups(self) -> dict[Group, set[Piece]]:
        """The pieces that are not ranges, by their variables."""
        return grouped(self.pieces.keys() - self.domain.pieces)

    @cached_property
    def width(self) -> int:
        return max([2, *(len(piece.variables) for piece in self.pieces)])

    def lines(self, pieces: Collection[Piece]) -> tuple[str, ...]:
        """The constraints that these pieces were cut from, in order."""
        written = {self.pieces[piece] for piece in pieces}
        spread_limit = SpreadLimit(self.widest) if self.widest else None
        # Cut every constraint in full, so that the limit is reached at the same one as before.
        stated = (
            s
            for s in self.program.stated
            if written
            and not written.isdisjoint(
                [*cut(s.term, s.size, WorkLimit(), spread_limit if s.size > _SMALL else None)]
            )
        )
        return tuple(dict.fromkeys(map(line_of, stated)))


def line_of(stated: Constraint) -> str:
    text = stated.text or f"solver.add({show(stated.term)})"
    return text if len(text) <= 2000 else f"{text[:2000]} ..."


def in_order(pieces: Iterable[Piece]) -> list[Piece]:
    """The pieces in a fixed order.

    Z3's work depends on the order of its questions, and a set's order on the process.
    """
    return sorted(pieces, key=lambda piece: repr(piece.term))


def grouped(pieces: Iterable[Piece]) -> dict[Group, set[Piece]]:
    groups: dict[Group, set[Piece]] = {}
    for piece in pieces:
        groups.setdefault(piece.variables, set()).add(piece)
    return groups


def pieces_of(
    stated: Iterable[Constraint], work: WorkLimit, spread_limit: SpreadLimit | None = None
) -> dict[Piece, Piece]:
    pieces = {}
    for term, parts, _ in stated:
        for piece in cut(term, parts, work, spread_limit if parts > _SMALL else None):
            pieces[piece] = piece
            if len(pieces) > MAX_PIECES:
                raise Undecided(f"the constraints fall into more than the limit of {MAX_PIECES:,} pieces")
    return pieces


def with_integers(program: Program) -> Program:
    """The program without enumerations.

    Each enumeration variable that is used becomes an integer, with its values as its range.
    """
    if not program.enums:
        return program
    used = {name for stated in program.stated for _, name in variables(stated.term)}
    declared = (
        Constraint(
            membership(name, enum),
            1 + 3 * len(enum.values),
            f"Const({name!r}, EnumSort({enum.name!r}, {list(enum.values)!r})[0])",
        )
        for name, enum in program.enums.items()
        if name in used
    )
    stated = (Constraint(integer_term(c.term), c.size, line_of(c)) for c in program.stated)
    return Program(tuple(map(integer_term, program.variables)), (*declared, *stated), program.enums)


def _variables(pieces: Iterable[Piece]) -> frozenset[Node]:
    return frozenset[Node]().union(*[piece.variables for piece in pieces])


def _users(pieces: Iterable[Piece]) -> dict[Node, list[Piece]]:
    users: dict[Node, list[Piece]] = {}
    for piece in pieces:
        for variable in piece.variables:
            users.setdefault(variable, []).append(piece)
    return users


def candidate_form(program: Program, template: CanonicalForm, work: WorkLimit) -> CanonicalForm:
    """The candidate's canonical form. An integer that the template lacks may be an auxiliary multiple."""
    program = with_integers(program)
    widest = template.width + 2  # room for a multiple and its modulus
    pieces = pieces_of(program.stated, work, SpreadLimit(widest))
    used = _variables(pieces)
    if unknown := sorted(v for v in used - template.variables if v[0] == "int"):
        users = _users(pieces)
        for k in unknown:
            eliminate(pieces, k, users[k], lambda modulus: modulus not in unknown)
        used = _variables(pieces)
    return CanonicalForm(program, pieces, used, widest)


def template_form(program: Program, work: WorkLimit) -> CanonicalForm:
    """The template's canonical form.

    An integer counts as an auxiliary multiple if it multiplies the modulus, or has no range.
    """
    program = with_integers(program)
    pieces = pieces_of(program.stated, work)
    form = CanonicalForm(program, pieces, _variables(pieces))
    integers = [variable for variable in form.variables if variable[0] == "int"]
    if not integers:
        return form
    domain = domain_of(pieces)
    moduli = {*domain.links.values(), ("int", "MOD")}
    unbounded = {variable for variable in integers if count(domain.span(variable)) == math.inf}
    equations = [p for p in pieces if p.term[0] == "==" and p.term[1][0] != "%" and p.variables & moduli]
    suspects = unbounded | _variables(equations)
    if not suspects:
        return form
    users = _users(pieces)
    for k in sorted(suspects.intersection(integers) - moduli):
        is_alone = k in unbounded and len(_variables(users[k]) & unbounded) == 1

        def allowed(modulus: Term, is_alone: bool = is_alone) -> bool:
            return is_alone if isinstance(modulus, int) else modulus in moduli

        eliminate(pieces, k, users[k], allowed)
    return CanonicalForm(program, pieces, _variables(pieces))


def form_of(problem: Problem) -> CanonicalForm:
    stated = tuple(Constraint(term, size(term)) for term in problem.constraints)
    return template_form(Program(problem.variables, stated, problem.enums), WorkLimit())


class Entailment:
    """Decides what follows from what in a template's domain: by tables where they fit, and otherwise by Z3."""

    def __init__(self, template: CanonicalForm, work: WorkLimit) -> None:
        self.template = template
        self.domain = template.domain
        self.work = work
        self.session = Z3Session(work)

    @cached_property
    def _ambiguous(self) -> set[Group]:
        groups = self.template.groups.items() if self.domain.spans else ()
        return {group for group, own in groups if any(is_ambiguous(p.term, self.domain) for p in own)}

    def meaning(self, piece: Piece) -> Node:
        """The term to compare for a piece: its own, or a congruence where the template's `%` needs that reading."""
        return as_congruence(piece.term, self.domain) if piece.variables in self._ambiguous else piece.term

    def table(self, space: truth_tables.Space, pieces: Iterable[Piece]) -> int:
        cells = space.cells
        for piece in pieces:
            cells &= space.table(self.meaning(piece), self.work)
        return cells

    def unimplied(self, group: Group, premises: Collection[Piece], claims: Collection[Piece]) -> list[Piece]:
        """The claims that fail somewhere in the domain where all the premises hold."""
        if not claims:
            return []
        try:
            space = truth_tables.space(self.domain, group)
            given = self.table(space, premises)
            return [claim for claim in claims if given & ~self.table(space, (claim,))]
        except truth_tables.NoTable:
            terms = self.domain.terms(group) + [self._for_z3(piece) for piece in premises]
            return [
                claim for claim in in_order(claims) if not self.session.implies(terms, self._for_z3(claim))
            ]

    def _for_z3(self, piece: Piece) -> Node:
        term = self.meaning(piece)
        return by_cases(term, self.domain) if size(term) <= MAX_SPLIT_SIZE else term
