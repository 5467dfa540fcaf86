"""`concretize demo`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from concretize.cli.output import reported


def command(
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="RUN", help="Default: runs/demo, or runs/demo-SEED.")
    ] = None,
    n: Annotated[int, Option("-n", help="How many pairs, up to 200.")] = 50,
    seed: Annotated[int, Option(help="Picks the problems and their stories.")] = 0,
) -> None:
    """Run a toy model live, and show its gap before and after abstraction training."""
    from concretize.api.demo import demo

    reported(lambda: demo(output=output, n=n, seed=seed))
