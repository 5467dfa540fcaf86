"""`Spec`, which says what templates to make, and streams of distinct ones.

Draw number `i` of a stream has random numbers of its own, derived from the seed and `i`, so a short set is
the start of a long one and `minimal` gives the same templates with fewer constraints.
"""

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, fields
from itertools import count

from concretize.core.errors import InputError
from concretize.core.records import Template
from concretize.core.seeds import Rng
from concretize.logic.families import FAMILIES
from concretize.logic.families.family import Family, SizeLimitError
from concretize.logic.generators.base import Schema
from concretize.logic.generators.fingerprint import fingerprint
from concretize.logic.printer import to_code

MAX_TEMPLATES = 100_000_000
# A size has run out after this many repeats in a row.
_PATIENCE = {"fast": 2000, "paper": 100}
_WINDOW = 1000
# A request is refused once the templates that it lacks would take this many draws, and 5 for each one asked.
_FURTHER_DRAWS = 50_000


@dataclass(frozen=True)
class Spec:
    """Which templates to make. Construction checks it, and fills in `family`, `size` and `schema`."""

    family: str | None = None
    size: str | None = None
    minimal: bool = False
    generator: str = "fast"
    int_min: int | None = None
    int_max: int | None = None
    mod_min: int | None = None
    mod_max: int | None = None
    min_constraints: int | None = None
    max_constraints: int | None = None
    min_dead_ends: int | None = field(default=None, init=False)
    schema: Schema = field(init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        family, numbers = _parse_size(self.family, self.size)
        object.__setattr__(self, "family", family.name)
        object.__setattr__(self, "size", family.size_format.format(*numbers))
        _check_options(self, family)
        try:
            schema = family.schema(*numbers, **{name: getattr(self, name) for name in family.options})
        except SizeLimitError as limit:
            raise InputError(
                f"--size {self.size}: is outside the limits of {family.name}; use {limit}"
            ) from None
        object.__setattr__(self, "schema", schema)


def _parse_size(name: str | None, size: str | None) -> tuple[Family, list[int]]:
    """With no family named, the size's spelling chooses it."""
    if name is not None and name not in FAMILIES:
        raise InputError(f"--family {name!r}: is not a family; choose one of {', '.join(FAMILIES)}")
    candidates = [FAMILIES[name]] if name else list(FAMILIES.values())
    text = candidates[0].default_size if size is None else str(size).strip().lower()
    for family in candidates:
        if numbers := family.parse_size(text.replace("\N{MULTIPLICATION SIGN}", "x")):
            return family, numbers
    examples = " or ".join(f"{family.default_size} for {family.name}" for family in candidates)
    raise InputError(
        f"--size {text[:40]!r}: is not a size of {name or 'any family'}; write it like {examples}"
    )


def _check_options(spec: Spec, family: Family) -> None:
    if spec.generator not in family.generators:
        known = " or ".join(family.generators)
        raise InputError(f"--generator {spec.generator!r}: is not one of {family.name}'s; choose {known}")
    for option in (option.name for option in fields(spec)):
        takers = [other.name for other in FAMILIES.values() if option in other.options]
        if not takers or (value := getattr(spec, option)) is None:
            continue
        flag = "--" + option.replace("_", "-")
        if type(value) is not int:
            raise InputError(f"{flag} {value!r}: give a whole number")
        if family.name not in takers:
            raise InputError(f"{flag}: is for {' and '.join(takers)}, not {family.name}; leave it out")


def drawing(spec: Spec, seed: int = 0) -> Callable[[int], Template]:
    """Random access to the draws behind `templates`, repeats included."""
    generator = FAMILIES[str(spec.family)].generators[spec.generator](spec.schema)

    def draw(index: int) -> Template:
        draft = generator.draw(Rng("template", spec.family, spec.size, seed, index), spec.minimal)
        problem = spec.schema.problem(draft.constraints)
        return Template(
            id=f"{spec.family}-{spec.size}-{fingerprint(problem)}",
            family=str(spec.family),
            size=str(spec.size),
            code=to_code(problem),
            solution=draft.solution,
            dead_ends=draft.dead_ends,
        )

    return draw


def _draws(spec: Spec, seed: int) -> Iterator[Template | None]:
    """Each draw's template, or None for a repeat, until the size runs out."""
    seen, repeats = set(), 0
    for template in map(drawing(spec, seed), count()):
        repeats = repeats + 1 if template.id in seen else 0
        if repeats == _PATIENCE[spec.generator]:
            return
        seen.add(template.id)
        yield None if repeats else template


def templates(spec: Spec, seed: int = 0) -> Iterator[Template]:
    """Distinct templates without end, unless the size is so small that it runs out."""
    return (template for template in _draws(spec, seed) if template is not None)


def take(spec: Spec, seed: int, n: int) -> Iterator[Template]:
    """The first `n` of `templates`. Raises `InputError` for an `n` that the size cannot give."""
    if type(n) is not int or not 1 <= n <= MAX_TEMPLATES:
        raise InputError(f"-n {n!r}: give a whole number from 1 to {MAX_TEMPLATES:,}")
    if type(seed) is not int:
        raise InputError(f"--seed {seed!r}: give a whole number")
    if len(spec.schema.variables) <= 3:
        # Such a size may run out, and that must be found before a call is paid for.
        deque(_first(spec, seed, n), maxlen=0)
    return _first(spec, seed, n)


def _first(spec: Spec, seed: int, n: int) -> Iterator[Template]:
    made = repeats = 0
    for draws, template in enumerate(_draws(spec, seed), start=1):
        if template is None:
            repeats += 1
        else:
            yield template
            if (made := made + 1) == n:
                return
        if draws % _WINDOW == 0:
            # The share of repeats estimates how much of the supply is used up. Near its end, we count it.
            if 30 <= repeats < 0.99 * _WINDOW and n > 10 * (supply := made * _WINDOW // repeats):
                raise _too_many(spec, n, f"begins to repeat itself within about {supply:,}")
            fresh = _WINDOW - repeats
            if fresh and (n - made) * _WINDOW / fresh > max(_FURTHER_DRAWS, 5 * n):
                raise _too_many(spec, n, f"gives little but repeats after {made:,}")
            repeats = 0
    raise _too_many(spec, n, f"gives only {made:,}")


def _too_many(spec: Spec, n: int, supply: str) -> InputError:
    return InputError(
        f"-n {n}: {spec.family} {spec.size} {supply} different templates; ask for fewer or for a larger size"
    )
