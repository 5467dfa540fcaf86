"""The options of `ladder`."""

from collections.abc import Sequence
from typing import Annotated

from concretize.core.options import Option, heading
from concretize.core.template_options import GeneratorOptions
from concretize.pipeline.options import NarratorOptions
from concretize.runs.options import LimitsOption, PromptsOption


@heading("The ladder")
class LadderOptions(GeneratorOptions, NarratorOptions, total=False):
    family: Annotated[str, Option("One of {names}.", default="sat3", names="logic.families:FAMILIES")]
    sizes: Annotated[
        str | Sequence[str],
        Option("The sizes to climb, joined by commas. Default: the family's own.", default=()),
    ]
    calls: Annotated[
        int,
        Option(
            "The most calls to make, on code and stories together. A larger number extends a run.",
            default=200,
            least=2,
            most=10_000,
        ),
    ]
    wordings: Annotated[
        str | Sequence[str],
        Option(
            "Tell every story with these, repeated or joined by commas: {names}.",
            default=(),
            flag="--wording",
            repeatable=True,
            names="puzzles.narrator:ALL_WORDINGS",
        ),
    ]
    seed: Annotated[int, Option("Chooses the templates and how they are told.", default=0)]
    prompts: PromptsOption
    limits: LimitsOption
