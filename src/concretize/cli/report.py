"""`concretize report`."""

import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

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
            help="Exit 1 if the 95% interval of any gap lies wholly above X. Five points is 5%, 5 or 0.05.",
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
    limit = None if fail_if_gap is None else _as_fraction(fail_if_gap)
    report = write_report(runs, output=output)
    show(report)
    if limit is not None:
        _check(report, limit, "high" if gap_end == "high" else "low")


def show(report: "Report") -> None:
    """Print a report's short tables, and where its page is."""
    _print(f"{report.terminal}\n\nReport: {report.page}".lstrip("\n"))


def _print(text: str) -> None:
    encoding = sys.stdout.encoding or "utf-8"
    print(text.encode(encoding, errors="replace").decode(encoding))


def _as_fraction(given: str) -> float:
    """A bare number is a fraction below 1 and points above it. A bare 1 could be either."""
    found = re.fullmatch(r"\s*(\d+\.?\d*|\.\d+)\s*(%?)\s*", given)
    if not found or float(found[1]) > 100:
        raise InputError(
            f"--fail-if-gap {given!r}: give points from 0 to 100, such as 5%, or a fraction such as 0.05"
        )
    number = float(found[1])
    if number == 1 and not found[2]:
        raise InputError(f"--fail-if-gap {given!r}: could be one point or the whole range; write 1% or 100%")
    return number / 100 if found[2] or number > 1 else number


def _check(report: "Report", limit: float, end: Literal["low", "high"]) -> None:
    """Every verdict repeats the limit in points, so that a misread unit shows."""
    allowed = f"{100 * limit:g} points"
    if failed := report.gaps_above(limit, end=end):
        _print(f"Failed: the {end} end of a gap's 95% interval is above {allowed}.{_listed(failed)}")
        raise typer.Exit(1)
    if not report.summary["complete"]:
        raise Unfinished(
            f"no gap is above {allowed} so far, but calls or shards are missing; finish the run first"
        )
    _print(f"Passed: the {end} end of every gap's 95% interval is at most {allowed}.")
    if unsure := report.gaps_above(limit, end="high"):
        _print(f"These could still be above it (--gap-end high would fail them):{_listed(unsure)}")


def _listed(rows: list[dict[str, Any]]) -> str:
    from concretize.report.text import estimate, one_line
    from concretize.stats.intervals import Difference

    return "".join(
        "\n  "
        + one_line(f"{row['model']} on {row['set']}: {estimate(Difference(**row['gap']), signed=True)}")
        for row in rows
    )
