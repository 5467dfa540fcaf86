"""Prints what a command's function returns, also when it ends with work left."""

import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from concretize.core.errors import Unfinished

if TYPE_CHECKING:
    from concretize.api.report import Report


def show(report: "Report") -> None:
    """Print a report's short tables, and where its page is."""
    print_text(f"{report.terminal}\n\nReport: {report.page}".lstrip("\n"))


def print_text(text: str) -> None:
    """Print, with a `?` for each character that the terminal cannot encode."""
    encoding = sys.stdout.encoding or "utf-8"
    print(text.encode(encoding, errors="replace").decode(encoding))


def _print(result: Any) -> None:
    from concretize.report.text import printable

    if hasattr(result, "page"):
        show(result)
    elif result is not None and result.terminal:
        print_text(printable(result.terminal))


def reported(work: Callable[[], Any]) -> None:
    """`work` returns a report, a plan or anything else that has a `terminal` text."""
    try:
        _print(work())
    except Unfinished as error:
        _print(error.result)
        raise
