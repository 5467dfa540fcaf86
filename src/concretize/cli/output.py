"""Prints what a command's function returns, also when it ends with work left."""

from collections.abc import Callable
from typing import Any

from concretize.cli.report import print_text, show
from concretize.core.errors import Unfinished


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
