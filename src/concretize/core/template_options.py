"""The options that say which templates to generate."""

from typing import Annotated, TypedDict

from concretize.core.options import Option, heading


@heading("Templates")
class _SizeOptions(TypedDict, total=False):
    family: Annotated[
        str | None,
        Option("One of {names}. Default: that of the size, or sat.", names="logic.families:FAMILIES"),
    ]
    size: Annotated[
        str | None,
        Option("Such as 3x3, 3i3b or 3i3b3g; for zebra, places x attributes. Each family has a default."),
    ]


@heading("Templates")
class GeneratorOptions(TypedDict, total=False):
    """An option that only some families take is listed in their `Family.options`."""

    minimal: Annotated[bool, Option("Remove redundant constraints.", default=False)]
    generator: Annotated[str, Option("fast, or paper for the paper's algorithms on Z3.", default="fast")]
    int_min: Annotated[int | None, Option("The integers' least value. Default: 0.")]
    int_max: Annotated[int | None, Option("The integers' greatest value. Default: 2 for int, 9 for abelian.")]
    mod_min: Annotated[int | None, Option("The least MOD, for abelian. Default: 5.")]
    mod_max: Annotated[int | None, Option("The greatest MOD, for abelian. Default: 9.")]
    min_constraints: Annotated[int | None, Option("For abelian. Default: 11, and more above 9 variables.")]
    max_constraints: Annotated[int | None, Option("For abelian. Default: 14, and more above 9 variables.")]
    min_dead_ends: Annotated[
        int | None,
        Option("For sat3 and zebra: make a fixed solver meet at least this many dead ends.", least=0),
    ]


class TemplateOptions(_SizeOptions, GeneratorOptions, total=False):
    pass
