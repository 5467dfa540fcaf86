"""`concretize vocabulary`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option


def command(
    templates: Annotated[
        Path, Argument(help="JSON Lines, Z3 Python, SMT-LIB, DIMACS CNF, or a folder of those.")
    ],
    output: Annotated[
        Path | None, Option("-o", "--output", help="The TOML file to write. Default: standard output.")
    ] = None,
) -> None:
    """Write a starter file for --vocabulary, from the names of your variables."""
    from concretize.api.vocabulary import vocabulary

    text = vocabulary(templates, output)
    if output is None:
        print(text, end="")
    else:
        print(f"Wrote {output}; reword its phrases, then pass it to --vocabulary", file=sys.stderr)
