"""`concretize generate`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Option

from concretize.core.template_options import TemplateOptions


def command(
    options: TemplateOptions,
    output: Annotated[Path, Option("-o", "--output", help="The JSON Lines file to write.")],
    n: Annotated[int, Option("-n", help="How many templates.")] = 100,
    seed: Annotated[int, Option(help="The same seed gives the same file.")] = 0,
) -> None:
    """Write templates: logic problems as Z3 code, each with exactly one solution."""
    from concretize.api.generate import generate
    from concretize.core.records import write_records

    count = write_records(output, generate(n=n, seed=seed, **options))
    print(f"Wrote {count:,} template{'s' * (count != 1)} to {output}", file=sys.stderr)
