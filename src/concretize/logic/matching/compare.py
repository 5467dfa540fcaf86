"""Compares a candidate with a template, name for name, within the template's domain.

Pieces are grouped by their exact set of variables, and each group must hold in the same cells on both sides.
No group may use what another implies, so code that only states the answer does not pass.
"""

from dataclasses import dataclass, field

from concretize.logic.matching.canonical import CanonicalForm, Entailment, Group, grouped, in_order
from concretize.logic.matching.congruences import as_remainder
from concretize.logic.matching.domains import Domain, domain_of
from concretize.logic.matching.pieces import Piece
from concretize.logic.work import Undecided, WorkLimit


@dataclass
class Mismatch:
    """How a candidate differs from a template.

    `unsettled` says why some group could not be compared. The three counts are of groups.
    """

    missing: list[Piece] = field(default_factory=list)
    extra: list[Piece] = field(default_factory=list)
    unsettled: str | None = None
    matched: int = 0
    in_template: int = 0
    in_candidate: int = 0

    @property
    def is_none(self) -> bool:
        return not (self.missing or self.extra or self.unsettled)


def _are_spelt_alike(ours: set[Piece], theirs: set[Piece], domain: Domain) -> bool:
    """Whether the pieces are equal as written. This shortcut settles most faithful translations."""
    ours, theirs = ours - theirs, theirs - ours
    return len(ours) == len(theirs) and (
        {as_remainder(piece.term, domain) for piece in ours}
        == {as_remainder(piece.term, domain) for piece in theirs}
    )


def _compare_group(
    entailment: Entailment, group: Group, ours: set[Piece], theirs: set[Piece], found: Mismatch
) -> None:
    missing = extra = list[Piece]()
    if ours != theirs and not _are_spelt_alike(ours, theirs, entailment.domain):
        missing = entailment.unimplied(group, theirs, ours - theirs)
        extra = entailment.unimplied(group, ours, theirs - ours)
        found.missing += missing
        found.extra += extra
        if not (missing or extra or (ours and theirs)):
            return  # it always holds
    found.in_template += bool(ours)
    found.in_candidate += bool(theirs)
    found.matched += not (missing or extra)


def _missing_ranges(entailment: Entailment, groups: dict[Group, set[Piece]], kept: set[Piece]) -> list[Piece]:
    """The template's ranges that the candidate does not state.

    Its ranges are whatever it says that holds throughout the template's domain. They must rule out the rest.
    """
    domain, harmless = entailment.domain, set(kept)
    for group, pieces in sorted(groups.items(), key=lambda item: sorted(item[0])):
        if any(variable[0] == "int" for variable in group):
            harmless |= pieces.difference(entailment.unimplied(group, (), pieces))
    own = domain_of(harmless)
    differing = {
        v for v in domain.spans if (own.span(v), own.links.get(v)) != (domain.span(v), domain.links.get(v))
    }
    doubted = [piece for piece in domain.pieces - kept if piece.variables & differing]
    others = harmless - own.pieces
    if any(piece.variables & differing for piece in others):
        terms = [piece.term for piece in harmless]
        return [piece for piece in in_order(doubted) if not entailment.session.implies(terms, piece.term)]
    return [piece for piece in doubted if not own.entails(piece)]


def compare(template: CanonicalForm, candidate: CanonicalForm, work: WorkLimit) -> Mismatch:
    found = Mismatch()
    if _are_spelt_alike(set(template.pieces), set(candidate.pieces), template.domain):
        return found
    domain, entailment = template.domain, Entailment(template, work)
    ours, theirs = template.groups, grouped(candidate.pieces.keys() - domain.pieces)
    unknown = candidate.variables - template.variables
    # A small Boolean group may yet prove to say nothing. Any other use of an unknown variable is extra.
    for group in [group for group in theirs if group & unknown]:
        if len(group) > 2 or any(sort == "int" for sort, _ in group & unknown):
            found.extra += theirs.pop(group)
            found.in_candidate += 1
    # Small groups first: they are the cheapest, and one difference settles the verdict.
    for group in sorted(ours.keys() | theirs.keys(), key=lambda group: (len(group), sorted(group))):
        if found.missing or found.extra:
            entailment.session.hurry()
        try:
            _compare_group(entailment, group, ours.get(group, set()), theirs.get(group, set()), found)
        except Undecided as error:
            found.unsettled = str(error)
            found.in_template += group in ours
            found.in_candidate += group in theirs
    if len(kept := candidate.pieces.keys() & domain.pieces) < len(domain.pieces):
        try:
            ranges = _missing_ranges(entailment, theirs, kept)
        except Undecided as error:
            found.unsettled, ranges = str(error), []
        found.missing += ranges
        found.in_template += len({piece.variables for piece in ranges})
    return found
