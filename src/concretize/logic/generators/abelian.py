"""Templates of linear, clause, `If` and modular constraints: the `abelian` family.

Algorithm 5 draws a full set of constraints blindly and starts again, with a new answer, unless the solution
happens to be unique. Here each constraint is drawn to remove a rival solution, and a second try keeps the
answer, so that answers stay uniform. Every kind of constraint appears, none has the truth table of another,
and none fixes a variable by itself.

A modular constraint's right side is less than the least modulus. It then means the same as a remainder and
as a congruence, and it gives no lower bound on `MOD` away.
"""

from concretize.core.errors import InputError
from concretize.core.seeds import Rng
from concretize.logic.families import Variables
from concretize.logic.generators.candidates import CyclicGroup, Kind, Quantities, Subproblem
from concretize.logic.generators.drafts import Draft, irredundant
from concretize.logic.generators.uniqueness import TabulatedConstraint, possible_values, rival

_DRAWS_FOR_A_RULE = 60
_TRIES_FOR_AN_ANSWER = 25
_ANSWERS = 40


class _Builder:
    """The constraints of one part."""

    def __init__(self, part: Subproblem) -> None:
        self.part = part
        self.rules: list[TabulatedConstraint] = []

    def add(self, kinds: list[Kind], against: list[int] | None = None) -> bool:
        """Add a fair constraint, false of `against` if that is given. False when none was found."""
        for _ in range(_DRAWS_FOR_A_RULE):
            rule = self.part.rng.choice(kinds)()
            if rule and not (against and rule.holds(against)) and self._fair(rule):
                self.rules.append(rule)
                return True
        return False

    def _fair(self, rule: TabulatedConstraint) -> bool:
        part = self.part
        if any(rule.scope == other.scope and rule.table == other.table for other in self.rules):
            return False
        free = zip(rule.scope, possible_values(rule.table), strict=True)
        return all(values & (values - 1) or part.widths[position] == 1 for position, values in free)

    def rival(self, rules: list[TabulatedConstraint], shuffle: bool = False) -> list[int] | None:
        """Without `shuffle` rivals would be mostly small and False, and the constraints would show it."""
        part = self.part
        starts = [part.rng.below(width) if shuffle else 0 for width in part.widths]
        orders = [
            (*range(start, width), *range(start)) for start, width in zip(starts, part.widths, strict=True)
        ]
        return rival(rules + part.frame, orders, part.answer)

    def unique(self, rules: list[TabulatedConstraint]) -> bool:
        return self.rival(rules) is None

    def close(self, most: int) -> bool:
        """Start afresh and add constraints until one solution is left. False if `most` are not enough."""
        self.rules = []
        for kind in self.part.kinds:
            self.add([kind])
        while len(self.rules) <= most:
            other = self.rival(self.rules, shuffle=True)
            if other is None:
                return True
            if not self.add(self.part.kinds, against=other):
                break
        return False


class AbelianGenerator:
    def __init__(self, layout: Variables) -> None:
        self.layout = layout

    def draw(self, rng: Rng, minimal: bool) -> Draft:
        builders = self._closed(rng)
        ranked = {rule.term: rng.random() for builder in builders for rule in builder.rules}
        if minimal:
            for builder in builders:
                builder.rules = irredundant(builder.rules, builder.unique)
        terms = sorted((rule.term for builder in builders for rule in builder.rules), key=ranked.__getitem__)
        return Draft(terms, {**builders[0].part.solution(), **builders[1].part.solution()})

    def _closed(self, rng: Rng) -> tuple[_Builder, _Builder]:
        counts = self.layout.counts
        wanted = rng.choice(counts)
        for _ in range(_ANSWERS):
            quantities = _Builder(Quantities(self.layout, rng))
            cycle = _Builder(CyclicGroup(self.layout, rng, small_residues=True))
            if _close_both(quantities, cycle, counts[-1]):
                _pad(quantities, cycle, wanted)
                if len(quantities.rules) + len(cycle.rules) in counts:
                    return quantities, cycle
        raise InputError(
            f"{counts[0]} to {counts[-1]} constraints seldom leave exactly one solution at this size and "
            "these ranges; raise --max-constraints, lower --min-constraints or change the size"
        )


def _close_both(quantities: _Builder, cycle: _Builder, most: int) -> bool:
    """Draw the parts, and draw them again, until both have one solution with `most` constraints in all."""
    fitted = False
    for attempt in range(_TRIES_FOR_AN_ANSWER):
        if not fitted or attempt % 4 == 0:
            fitted = cycle.close(most - len(quantities.part.layout.integers))
        if fitted and quantities.close(most - len(cycle.rules)):
            return True
    return False


def _pad(quantities: _Builder, cycle: _Builder, wanted: int) -> None:
    for _ in range(2 * wanted):
        if len(quantities.rules) + len(cycle.rules) >= wanted:
            return
        builder = cycle if cycle.part.rng.random() < 0.25 else quantities
        builder.add(builder.part.kinds)
