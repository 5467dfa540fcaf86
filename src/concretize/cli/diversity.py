"""`concretize diversity`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from concretize.analysis.options import DiversityOptions
from concretize.cli.output import reported


def command(
    files: Annotated[
        list[Path], Argument(metavar="FILE...", help="Templates, pairs or any texts. A folder is one set.")
    ],
    options: DiversityOptions,
    output: Annotated[Path, Option("-o", "--output", help="The run folder.")] = Path("diversity"),
) -> None:
    """Compare how varied sets of texts are: a PCA picture, their spread and their distinct n-grams."""
    from concretize.api.diversity import diversity

    reported(lambda: diversity(files, output=output, **options))
