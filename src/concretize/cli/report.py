"""`concretize report`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from concretize.api.report import Report


def command(
    runs: Annotated[list[Path], typer.Argument(metavar="RUN...", help="Run folders, or the shards of one.")],
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            help="A folder for the report, or a .html file for the page alone. By default the run itself, "
            "or, with several runs, 'combined' inside the first.",
        ),
    ] = None,
) -> None:
    """Write the page, summary, tables and figures of saved runs. No model is called."""
    from concretize.api.report import write_report

    show(write_report(runs, output=output))


def show(report: "Report") -> None:
    """Print a report's short tables, and where its page is."""
    text = f"{report.terminal}\n\nReport: {report.page}".lstrip("\n")
    encoding = sys.stdout.encoding or "utf-8"
    print(text.encode(encoding, errors="replace").decode(encoding))
