"""`concretize eval`."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from concretize.cli.model_flags import ModelFlags, ModelNames, RunOutput
from concretize.cli.output import reported
from concretize.pipeline.options import EvalOptions


def command(
    pairs: Annotated[Path, Argument(metavar="PAIRS", help="A file made by build.")],
    output: RunOutput,
    options: EvalOptions,
    flags: ModelFlags,
    model: ModelNames = None,
) -> None:
    """Put pairs to models as code and as stories, and report the gap."""
    from concretize.api.evaluate import evaluate

    keywords = flags.keywords(options) | flags.roles(options, "judge")
    reported(lambda: evaluate(pairs, flags.models(model), output=output, **keywords))
