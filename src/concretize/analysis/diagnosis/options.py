"""The options of `diagnose`."""

from collections.abc import Sequence
from typing import Annotated, Literal

from concretize.core.options import Option, heading
from concretize.core.template_options import TemplateOptions
from concretize.pipeline.options import NarratorOptions, OwnLogicOptions
from concretize.runs.options import JobOptions, Samples

MAX_TEMPLATES = 10_000
Abstract = Literal["harmful", "all", "none"]


@heading("Diagnosis")
class DiagnoseOptions(TemplateOptions, OwnLogicOptions, NarratorOptions, JobOptions, total=False):
    n: Annotated[
        int | None,
        Option(
            "Templates; each is told plainly and under each wording. Default: 100, or all of --templates.",
            flag="-n",
            least=1,
            most=MAX_TEMPLATES,
        ),
    ]
    tellings: Annotated[
        int,
        Option(
            "With --templates, tell each this many times, so that a few problems can settle a verdict.",
            default=1,
            least=1,
            most=1000,
        ),
    ]
    seed: Annotated[int, Option("Chooses the templates and how they are told.", default=0)]
    wordings: Annotated[
        str | Sequence[str],
        Option(
            "Those to test, repeated or joined by commas. Default: {names}. Name varied to test it too.",
            default=(),
            flag="--wording",
            repeatable=True,
            names="puzzles.narrator:WORDINGS",
        ),
    ]
    margin: Annotated[float, Option("The largest loss that is harmless; 0.1 is 10 points.", default=0.1)]
    abstract: Annotated[
        Abstract | None,
        Option(
            "The wordings to ask by abstract too. Default: harmful, or all with --shard.",
            metavar="harmful|all|none",
        ),
    ]
    samples: Samples
