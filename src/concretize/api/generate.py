"""`concretize generate` as a function."""

from collections.abc import Iterator
from typing import Unpack

from concretize.core.options import documents
from concretize.core.records import Template
from concretize.core.template_options import GeneratorOptions
from concretize.logic.generate import Spec, take


@documents(GeneratorOptions)
def generate(
    family: str | None = None,
    size: str | None = None,
    n: int = 100,
    seed: int = 0,
    **options: Unpack[GeneratorOptions],
) -> Iterator[Template]:
    """Yield `n` distinct templates, each with exactly one solution.

    Args:
        family: Such as `sat` or `zebra`. By default the first whose sizes are spelt like `size`, or `sat`.
        size: Such as `3x3`, `3i3b` or `3i3b3g`. Each family has a default.
        n: How many. A smaller `n` gives the start of what a larger one gives.
        seed: The same seed gives the same templates on every machine.
        {options}

    Raises:
        InputError: For a bad option, a size past the limits, or more templates than a tiny size has.
    """
    return take(Spec(family, size, **options), seed, n)
