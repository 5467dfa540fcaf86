"""`concretize build`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from concretize.cli.options.build import Building
from concretize.cli.options.job import Working
from concretize.cli.options.model import Calling
from concretize.cli.options.template import Templating
from concretize.cli.output import reported
from concretize.core.errors import InputError


def command(
    output: Annotated[Path, Option("-o", "--output", help="The JSON Lines file to write.")],
    templating: Templating,
    building: Building,
    working: Working,
    calling: Calling,
) -> None:
    """Write pairs: each template with a story that states the same logic."""
    from concretize.api.build import build

    table, *others = calling.sets() or [{}]
    if others:
        raise InputError(f"{calling.config}: has several sets, and build makes one; use concretize run")
    options = building.options(calling, table, aside=False) | templating.options() | working.options(calling)
    reported(lambda: build(output=output, **options))
