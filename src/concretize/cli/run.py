"""`concretize run`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

from concretize.cli.options.build import Building
from concretize.cli.options.job import Evaluating, Working
from concretize.cli.options.model import Calling
from concretize.cli.options.template import Templating
from concretize.cli.output import reported


def command(
    output: Annotated[Path, Option("-o", "--output", help="The run folder.")],
    evaluating: Evaluating,
    templating: Templating,
    building: Building,
    working: Working,
    calling: Calling,
    preset: Annotated[str | None, Option(help="paper: the five sets of its Table 1, 500 pairs each.")] = None,
    unfiltered: Annotated[
        int | None, Option(help="Pairs in the unfiltered sample beside each hard set. Default: up to 100.")
    ] = None,
) -> None:
    """Build pairs, evaluate models on them, and write the report.

    With no --preset, --family, --size or --templates, it builds one set of each family.
    """
    from concretize.api.run import run

    options: dict[str, Any] = evaluating.options(calling) | working.options(calling) | templating.options()
    if tables := calling.sets():
        options["sets"] = [building.options(calling, table, aside=True) for table in tables]
    else:
        options |= building.options(calling, {}, aside=True)
    reported(lambda: run(output=output, preset=preset, unfiltered=unfiltered, **options))
