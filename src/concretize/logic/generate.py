"""`Spec`, which says what templates to make, and streams of distinct ones.

Draw number `i` of a stream has random numbers of its own, derived from the seed and `i`, so a short set is
the start of a long one and `minimal` gives the same templates with fewer constraints.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache, partial
from itertools import count
from typing import Any, Unpack

from concretize.core.errors import InputError
from concretize.core.options import checked, declared
from concretize.core.records import Template
from concretize.core.seeds import Rng
from concretize.core.template_options import GeneratorOptions
from concretize.logic.families import FAMILIES
from concretize.logic.families.family import Family, SizeLimitError
from concretize.logic.generators.fingerprint import fingerprint
from concretize.logic.printer import show, to_code
from concretize.logic.terms import Node

MAX_TEMPLATES = 100_000_000
# A size has run out after this many repeats in a row.
_PATIENCE, _PAPER_PATIENCE = 2000, 100
_WINDOW = 1000
# A request is refused once the templates that it lacks would take this many draws, and 5 for each one asked.
_FURTHER_DRAWS = 50_000

# `map`, or a function like it that uses other processes.
Mapper = Callable[[Callable[[int], Template], Iterable[int]], Iterable[Template]]


class Spec:
    """Which templates to make, checked and with every default filled in."""

    def __init__(
        self, family: str | None = None, size: str | None = None, **options: Unpack[GeneratorOptions]
    ) -> None:
        self.family, numbers = _parse_size(family, size)
        self.size = self.family.size_format.format(*numbers)
        self.options = checked(GeneratorOptions, options, "generate")
        given: dict[str, Any] = dict(self.options)
        _check_options(self.family, given)
        try:
            self.schema = self.family.schema(*numbers, **{name: given[name] for name in self.family.options})
        except SizeLimitError as limit:
            raise InputError(
                f"--size {self.size}: is outside the limits of {self.family.name}; use {limit}"
            ) from None

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Spec) and vars(self) == vars(other)

    def __hash__(self) -> int:
        return hash(self.schema)

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(Spec, **self.options), (self.family.name, self.size)

    def at(self, size: str) -> "Spec":
        return Spec(self.family.name, size, **self.options)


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


def _check_options(family: Family, options: dict[str, Any]) -> None:
    if (generator := options["generator"]) not in family.generators:
        known = " or ".join(family.generators)
        raise InputError(f"--generator {generator!r}: {family.name} has no such generator; choose {known}")
    for name, option in declared(GeneratorOptions).items():
        takers = [other.name for other in FAMILIES.values() if name in other.options]
        if takers and options[name] is not None and family.name not in takers:
            raise InputError(f"{option.flag}: is for {' and '.join(takers)}, not {family.name}; leave it out")


def drawing(spec: Spec, seed: int = 0) -> Callable[[int], Template]:
    """Random access to the draws behind `templates`, repeats included."""
    family, generator = spec.family.name, spec.family.generators[spec.options["generator"]](spec.schema)
    preamble = to_code(spec.schema.problem([]))

    def draw(index: int) -> Template:
        draft = generator.draw(Rng("template", family, spec.size, seed, index), spec.options["minimal"])
        problem = spec.schema.problem(draft.constraints)
        return Template(
            id=f"{family}-{spec.size}-{fingerprint(problem)}",
            family=family,
            size=spec.size,
            code=preamble + "".join(map(_line, draft.constraints)),
            solution=dict(draft.solution),
            dead_ends=draft.dead_ends,
        )

    return draw


@lru_cache(1 << 13)
def _line(constraint: Node) -> str:
    return f"solver.add({show(constraint)})\n"


_drawing_in_worker = lru_cache(1)(drawing)


def _draw(spec: Spec, seed: int, index: int) -> Template:
    return _drawing_in_worker(spec, seed)(index)


def _draws(spec: Spec, seed: int, mapped: Mapper = map) -> Iterator[Template | None]:
    """Each draw's template, or None for a repeat, until the size runs out."""
    seen, repeats = set(), 0
    on_z3 = spec.options["generator"] == "paper"
    patience = _PAPER_PATIENCE if on_z3 else _PATIENCE
    # Z3, and the search for dead ends, carry state from one draw to the next.
    in_turn = mapped is map or on_z3 or spec.schema.min_dead_ends
    draws = map(drawing(spec, seed), count()) if in_turn else mapped(partial(_draw, spec, seed), count())
    for template in draws:
        repeats = repeats + 1 if template.id in seen else 0
        if repeats == patience:
            return
        seen.add(template.id)
        yield None if repeats else template


def templates(spec: Spec, seed: int = 0) -> Iterator[Template]:
    """Distinct templates without end, unless the size is so small that it runs out."""
    return (template for template in _draws(spec, seed) if template is not None)


def take(spec: Spec, seed: int, n: int, mapped: Mapper = map) -> Iterator[Template]:
    """The first `n` of `templates`. Raises `InputError` for an `n` that the size cannot give."""
    if type(n) is not int or not 1 <= n <= MAX_TEMPLATES:
        raise InputError(f"-n {n!r}: give a whole number from 1 to {MAX_TEMPLATES:,}")
    if type(seed) is not int:
        raise InputError(f"--seed {seed!r}: give a whole number")
    if len(spec.schema.variables) <= 3:
        # Such a size may run out, and that must be found before a call is paid for.
        deque(_first(spec, seed, n), maxlen=0)
    return _first(spec, seed, n, mapped)


def _first(spec: Spec, seed: int, n: int, mapped: Mapper = map) -> Iterator[Template]:
    made = repeats = 0
    for draws, template in enumerate(_draws(spec, seed, mapped), start=1):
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
        f"-n {n}: {spec.family.name} {spec.size} {supply} different templates; ask for fewer or for a larger size"
    )
