"""`abelian`: integers, Booleans and residues of an unknown `MOD`, under linear, clause, `If` and modular rules.

Algorithm 5 draws a full set of constraints blindly and starts again, with a new answer, unless the solution
happens to be unique. Here each constraint is drawn to remove a rival (another solution), and a second try keeps the
answer, so that answers stay uniform. Every kind of constraint appears, none has the truth table of another,
and none fixes a variable by itself.

A modular constraint's right side is less than the least modulus. It then means the same as a remainder and
as a congruence, and it gives no lower bound on `MOD` away.
"""

import math

from concretize.core.errors import InputError
from concretize.core.seeds import Rng
from concretize.logic.families.family import Family, integer_values, numbered, option_range, require_size
from concretize.logic.generators.abelian_constraints import CyclicGroup, Kind, Quantities, Subproblem
from concretize.logic.generators.base import Draft, Schema, irredundant, paper_generator
from concretize.logic.generators.table_search import TabulatedConstraint, possible_values, rival

_DRAWS_FOR_A_RULE = 60
_TRIES_FOR_AN_ANSWER = 25
_ANSWERS = 40
# Past these, proving that a solution is unique no longer takes a fraction of a second.
_MAX_SIZE = (8, 12, 8)
_MAX_COMBINATIONS = 10**8
_MAX_MODULUS = 24
_MAX_MODULI = 12
_MAX_CONSTRAINTS = 100


def _schema(
    integers: int,
    booleans: int,
    group: int,
    int_min: int | None,
    int_max: int | None,
    mod_min: int | None,
    mod_max: int | None,
    min_constraints: int | None,
    max_constraints: int | None,
) -> Schema:
    # A lone integer could be fixed only by stating its value.
    sizes = zip((2, 1, 1), (integers, booleans, group), _MAX_SIZE, strict=True)
    require_size(all(a <= n <= b for a, n, b in sizes), "2i1b1g to {}i{}b{}g".format(*_MAX_SIZE))
    values = integer_values("abelian", int_min, int_max, default=range(10), widths=range(3, 102))
    moduli = option_range("--mod-min and --mod-max", mod_min, mod_max, range(5, 10), 2, _MAX_MODULUS)
    if len(moduli) > _MAX_MODULI:
        raise InputError(f"--mod-min and --mod-max: span {len(moduli)} values; give at most {_MAX_MODULI}")
    fits = max(len(values) ** integers, moduli[-1] ** group) <= _MAX_COMBINATIONS
    limit = f"at most {_MAX_COMBINATIONS:,} combinations of the integers, and of the group's variables"
    require_size(fits, f"fewer variables or narrower ranges, with {limit}")
    counts = _counts(integers + booleans + group, min_constraints, max_constraints)
    return Schema(
        numbered("x", integers), numbered("b", booleans), numbered("g", group), values, moduli, counts
    )


def _counts(variables: int, fewest: int | None, most: int | None) -> range:
    """By default 11 to 14 constraints, and more in proportion above 9 variables, unless that passes a given end."""
    low, high = (math.ceil(count * max(variables, 9) / 9) for count in (11, 14))
    default = range(min(low, most or low), max(high, fewest or high) + 1)
    return option_range("--min-constraints and --max-constraints", fewest, most, default, 1, _MAX_CONSTRAINTS)


class _Builder:
    """Collects the constraints of one subproblem."""

    def __init__(self, part: Subproblem) -> None:
        self.part = part
        self.rules: list[TabulatedConstraint] = []

    def add(self, kinds: list[Kind], against: list[int] | None = None) -> bool:
        """Add a constraint, one that `against` breaks if that is given. Returns False when none was found."""
        for _ in range(_DRAWS_FOR_A_RULE):
            rule = self.part.rng.choice(kinds)()
            if rule and not (against and rule.holds(against)) and self._acceptable(rule):
                self.rules.append(rule)
                return True
        return False

    def _acceptable(self, rule: TabulatedConstraint) -> bool:
        """Whether it neither repeats another constraint nor fixes a variable by itself."""
        part = self.part
        if any(rule.scope == other.scope and rule.table == other.table for other in self.rules):
            return False
        free = zip(rule.scope, possible_values(rule.table), strict=True)
        return all(values & (values - 1) or part.widths[position] == 1 for position, values in free)

    def rival(self, rules: list[TabulatedConstraint], shuffle: bool = False) -> list[int] | None:
        """Another solution. Without `shuffle` its values are mostly small, which constraints would reveal."""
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
    def __init__(self, schema: Schema) -> None:
        self.schema = schema

    def draw(self, rng: Rng, minimal: bool) -> Draft:
        builders = self._closed(rng)
        ranked = {rule.term: rng.random() for builder in builders for rule in builder.rules}
        if minimal:
            for builder in builders:
                builder.rules = irredundant(builder.rules, builder.unique)
        terms = sorted((rule.term for builder in builders for rule in builder.rules), key=ranked.__getitem__)
        return Draft(terms, {**builders[0].part.solution(), **builders[1].part.solution()})

    def _closed(self, rng: Rng) -> tuple[_Builder, _Builder]:
        counts = self.schema.counts
        wanted = rng.choice(counts)
        for _ in range(_ANSWERS):
            quantities = _Builder(Quantities(self.schema, rng))
            cycle = _Builder(CyclicGroup(self.schema, rng, small_residues=True))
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
            fitted = cycle.close(most - len(quantities.part.schema.integers))
        if fitted and quantities.close(most - len(cycle.rules)):
            return True
    return False


def _pad(quantities: _Builder, cycle: _Builder, wanted: int) -> None:
    for _ in range(2 * wanted):
        if len(quantities.rules) + len(cycle.rules) >= wanted:
            return
        builder = cycle if cycle.part.rng.random() < 0.25 else quantities
        builder.add(builder.part.kinds)


FAMILY = Family(
    name="abelian",
    size_format="{}i{}b{}g",
    default_size="3i3b3g",
    schema=_schema,
    options=("int_min", "int_max", "mod_min", "mod_max", "min_constraints", "max_constraints"),
    generators={"fast": AbelianGenerator, "paper": paper_generator},
    hint=(
        "State each integer's range. The other rules are linear, clauses, If conditions, or remainders "
        "after division by MOD."
    ),
    example=(
        "n, r, s, MOD = Ints('n r s MOD')",
        "p, q = Bools('p q')",
        "solver.add(And(MOD >= 2, MOD <= 3))",
        "solver.add(And(n >= 0, n <= 4))",
        "solver.add(And(r >= 0, r < MOD))",
        "solver.add(Or(p, Not(q)))",
        "solver.add(If(p, n, r) == 3)",
        "solver.add((2*r - s) % MOD == 1)",
    ),
    ladder=("2i1b1g", "2i2b2g", "3i3b3g", "4i4b4g", "5i5b5g", "6i6b6g", "7i9b7g", "8i12b8g"),
    largest_probe="5i5b5g",
    paper_sizes=("3i3b3g",),  # the paper gives no size for this set
    in_default_run=True,
)
