"""`concretize report`."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from concretize.cli.output import print_text, show
from concretize.core.errors import InputError, Unfinished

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
    fail_if_gap: Annotated[
        str | None,
        typer.Option(
            metavar="X",
            help="Exit 1 if any gap is shown to be above X, or if such a gap could not be seen. Five points is "
            "5%, 5 or 0.05.",
        ),
    ] = None,
    gap_end: Annotated[
        str,
        typer.Option(
            metavar="low|high",
            help="The end of the interval that is held to X. With 'high', a gap fails unless it is shown to "
            "be within X.",
        ),
    ] = "low",
) -> None:
    """Write the page, summary, tables and figures of saved runs. No model is called."""
    from concretize.api.report import write_report

    if gap_end not in ("low", "high") or (gap_end == "high" and fail_if_gap is None):
        raise InputError(f"--gap-end {gap_end!r}: give low or high, together with --fail-if-gap")
    limit = None if fail_if_gap is None else as_fraction("--fail-if-gap", fail_if_gap)
    report = write_report(runs, output=output)
    show(report)
    if limit is not None:
        _check(report, limit, "high" if gap_end == "high" else "low")


def as_fraction(flag: str, given: str) -> float:
    """A bare number is a fraction below 1 and points above it. A bare 1 could be either."""
    found = re.fullmatch(r"\s*(\d+\.?\d*|\.\d+)\s*(%?)\s*", given)
    if not found or float(found[1]) > 100:
        raise InputError(
            f"{flag} {given!r}: give points from 0 to 100, such as 5%, or a fraction such as 0.05"
        )
    number = float(found[1])
    if number == 1 and not found[2]:
        raise InputError(f"{flag} {given!r}: could be one point or the whole range; write 1% or 100%")
    return number / 100 if found[2] or number > 1 else number


def _check(report: "Report", limit: float, end: Literal["low", "high"]) -> None:
    """Every verdict repeats the limit in points, so that a misread unit shows."""
    from concretize.report.eval.gate import is_above, why_unseen

    allowed, failed = f"{100 * limit:g} points", report.gaps_above(limit, end=end)
    field = "corrected" if end == "low" else "gap"
    interval = "95% interval" + (", corrected for the number of gaps," if end == "low" else "")
    if above := [_line(row, field) for row in failed if is_above(row, limit, end)]:
        print_text(f"Failed: the {end} end of a gap's {interval} is above {allowed}.{''.join(above)}")
        raise typer.Exit(1)
    if not report.summary["complete"]:
        raise Unfinished(
            f"no gap is above {allowed} so far, but calls or shards are missing; finish the run first"
        )
    if unseen := [f"{_line(row, field)}; {why_unseen(row, limit, end)}" for row in failed]:
        print_text(f"Failed: a gap above {allowed} could not be seen.{''.join(unseen)}")
        raise typer.Exit(1)
    print_text(f"Passed: the {end} end of every gap's {interval} is at most {allowed}.")
    if unsure := [_line(row, "gap") for row in report.gaps_above(limit, end="high")]:
        print_text(f"These could still be above it (--gap-end high would fail them):{''.join(unsure)}")


def _line(row: dict[str, Any], field: str) -> str:
    from concretize.report.text import estimate, one_line
    from concretize.stats.intervals import Difference

    gap = estimate(Difference(**row[field]), signed=True)
    return "\n  " + one_line(f"{row['label']} on {row['set']}: {gap}")
