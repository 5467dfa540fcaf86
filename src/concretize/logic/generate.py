"""Streams of distinct templates.

Draw number `i` of a stream has random numbers of its own, derived from the seed and `i`, so a short set is
the start of a long one and `minimal` gives the same templates with fewer constraints.
"""

from collections import deque
from collections.abc import Callable, Iterator
from itertools import count
from typing import Protocol

from concretize.core.errors import InputError
from concretize.core.records import Template
from concretize.core.seeds import Rng
from concretize.logic.families import Spec
from concretize.logic.generators.abelian import AbelianGenerator
from concretize.logic.generators.drafts import Draft
from concretize.logic.generators.identity import fingerprint
from concretize.logic.generators.pairs import PairGenerator
from concretize.logic.printer import to_code

__all__ = ["MAX_TEMPLATES", "Spec", "drawing", "take", "templates"]

MAX_TEMPLATES = 100_000_000
# A size has run out after this many repeats in a row.
_PATIENCE = {"fast": 2000, "paper": 100}
_WINDOW = 1000
# A request is refused once the templates that it lacks would take this many draws, and 5 for each one asked.
_FURTHER_DRAWS = 50_000


class _Generator(Protocol):
    def draw(self, rng: Rng, minimal: bool) -> Draft: ...


def _generator(spec: Spec) -> _Generator:
    if spec.generator == "paper":
        from concretize.logic.generators.paper import PaperGenerator

        return PaperGenerator(spec.layout)
    return AbelianGenerator(spec.layout) if spec.family == "abelian" else PairGenerator(spec.layout)


def drawing(spec: Spec, seed: int = 0) -> Callable[[int], Template]:
    """Random access to the draws behind `templates`, repeats included."""
    generator = _generator(spec)

    def draw(index: int) -> Template:
        draft = generator.draw(Rng("template", spec.family, spec.size, seed, index), spec.minimal)
        problem = spec.layout.problem(draft.constraints)
        return Template(
            id=f"{spec.family}-{spec.size}-{fingerprint(problem)}",
            family=str(spec.family),
            size=str(spec.size),
            code=to_code(problem),
            solution=draft.solution,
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
    if len(spec.layout.variables) <= 3:
        # A rehearsal, so that the refusal comes before anyone has paid for work on the first few.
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
