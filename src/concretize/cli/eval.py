"""`concretize eval`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from concretize.cli.options.job import Evaluating, Working
from concretize.cli.options.model import Calling
from concretize.cli.output import reported


def command(
    pairs: Annotated[Path, Argument(metavar="PAIRS", help="A file made by build.")],
    output: Annotated[Path, Option("-o", "--output", help="The run folder.")],
    evaluating: Evaluating,
    working: Working,
    calling: Calling,
) -> None:
    """Put pairs to models as code and as stories, and report the gap."""
    from concretize.api.evaluate import evaluate

    options = evaluating.options(calling) | working.options(calling)
    reported(lambda: evaluate(pairs, output=output, **options))
