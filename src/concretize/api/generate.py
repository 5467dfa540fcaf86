"""`concretize generate` as a function."""

from collections.abc import Iterator

from concretize.core.records import Template
from concretize.logic.generate import Spec, take


def generate(
    family: str | None = None,
    size: str | None = None,
    n: int = 100,
    seed: int = 0,
    *,
    minimal: bool = False,
    generator: str = "fast",
    int_min: int | None = None,
    int_max: int | None = None,
    mod_min: int | None = None,
    mod_max: int | None = None,
    min_constraints: int | None = None,
    max_constraints: int | None = None,
) -> Iterator[Template]:
    """Yield `n` distinct templates, each with exactly one solution.

    Args:
        family: `sat`, `int` or `abelian`. By default the one that `size` belongs to, or else `sat`.
        size: Such as `3x3`, `3i3b` or `3i3b3g`, which are the three families' defaults.
        n: How many. A smaller `n` gives the start of what a larger one gives.
        seed: The same seed gives the same templates on every machine.
        minimal: Remove the constraints that the others make redundant.
        generator: `fast`, or `paper` for the paper's algorithms on Z3, whose output depends on Z3's version.
        int_min, int_max: The integers' range: by default 0 to 2 in `int` and 0 to 9 in `abelian`.
        mod_min, mod_max: The range of `MOD` in `abelian`: by default 5 to 9.
        min_constraints, max_constraints: The number of constraints in `abelian`, ranges apart: by default
            11 to 14, and more in proportion above 9 variables.

    Raises:
        InputError: For a bad option, a size past the limits, or more templates than a tiny size has.
    """
    spec = Spec(
        family, size, minimal, generator, int_min, int_max, mod_min, mod_max, min_constraints, max_constraints
    )
    return take(spec, seed, n)
