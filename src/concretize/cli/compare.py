"""`concretize compare`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from concretize.cli.output import print_text, show
from concretize.cli.report import as_fraction

if TYPE_CHECKING:
    from concretize.api.compare import Comparison


def command(
    runs: Annotated[list[Path], typer.Argument(metavar="RUN...", help="Run folders of eval or run.")],
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            help="A folder for the comparison, or a .html file for the page alone. By default 'comparison' "
            "inside the first run.",
        ),
    ] = None,
    baseline: Annotated[
        str | None,
        typer.Option(
            metavar="LABEL", help="The model to compare with. By default the first of the first run."
        ),
    ] = None,
    fail_if_worse: Annotated[
        str | None,
        typer.Option(
            metavar="X",
            help="Exit 1 if accuracy is shown to have fallen by more than X, or if a model mostly gives no "
            "answer or is at chance; exit 3 if calls are missing. Five points is 5%, 5 or 0.05.",
        ),
    ] = None,
) -> None:
    """Say whether each model is better or worse than a baseline, from saved runs. No model is called."""
    from concretize.api.compare import compare
    from concretize.report.compare.verdicts import MARGIN

    limit = None if fail_if_worse is None else as_fraction("--fail-if-worse", fail_if_worse)
    comparison = compare(runs, output=output, baseline=baseline, margin=limit or MARGIN)
    show(comparison)
    if limit is not None:
        _check(comparison, limit)


def _check(comparison: "Comparison", limit: float) -> None:
    """Every verdict repeats the limit in points, so that a misread unit shows."""
    allowed = f"{100 * limit:g} points"
    if failed := comparison.worse_than(limit):
        print_text(f"Failed, with a fall of {allowed} allowed:{_listed(failed, limit, 'high')}")
        raise typer.Exit(1)
    print_text(f"Passed: no accuracy is shown to have fallen by more than {allowed}.")
    if unsure := _listed(comparison.summary["comparisons"], limit, "low"):
        print_text(f"These could still have fallen further, and need more pairs:{unsure}")


def _listed(rows: list[dict[str, Any]], limit: float, end: Literal["low", "high"]) -> str:
    from concretize.report.compare.gate import falls
    from concretize.report.text import estimate, one_line
    from concretize.stats.intervals import Difference

    lines = []
    for row in rows:
        faults = [f"{m} {estimate(Difference(**row[m]), signed=True)}" for m in falls(row, limit, end)]
        if faults := faults + ([row["dead"]] if row["dead"] and end == "high" else []):
            lines.append(one_line(f"{row['model']} on {row['set']}: {'; '.join(faults)}"))
    return "".join(f"\n  {line}" for line in lines)
