"""`concretize build`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from concretize.cli.model_flags import ModelFlags
from concretize.cli.output import reported
from concretize.core.errors import InputError
from concretize.pipeline.options import BuildOptions


def command(
    output: Annotated[Path, Option("-o", "--output", help="The JSON Lines file to write.")],
    options: BuildOptions,
    flags: ModelFlags,
) -> None:
    """Write pairs: each template with a story that states the same logic."""
    from concretize.api.build import build
    from concretize.pipeline.recipe import TEMPERATURES

    table, *others = flags.config.sets or [{}]
    if others:
        raise InputError(f"{flags.config.source}: has several sets, and build makes one; use concretize run")
    roles = flags.roles(options, *TEMPERATURES, table=table, auxiliary=False)
    reported(lambda: build(output=output, **flags.keywords({**table, **options, **roles})))
