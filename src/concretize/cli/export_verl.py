"""`concretize export verl`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from concretize.cli.train import Config, Overrides


def command(
    kind: Annotated[str, typer.Argument(metavar="abstraction|translators", help="What the config trains.")],
    config: Config,
    output: Annotated[Path, typer.Option("--output", "-o", help="A folder, which gets one for each phase.")],
    frozen_url: Annotated[
        str | None, typer.Option(help="The server that will hold the frozen translator; ends in /v1.")
    ] = None,
    overrides: Overrides = None,
) -> None:
    """Write a config of 'train' as verl's parquet files, reward settings and launch scripts."""
    from concretize.export.verl import export_verl
    from concretize.training.config import read_overrides

    changes = read_overrides(overrides or [])
    scripts = export_verl(kind, config, output=output, frozen_url=frozen_url, overrides=changes)
    print(
        "Run in verl's environment, in this order:",
        *(f"  sh {shlex.quote(str(script))}" for script in scripts),
        sep="\n",
    )
