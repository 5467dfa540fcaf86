"""Prints what a command's function returns, also when it ends with work left."""

import sys
from collections.abc import Callable
from typing import Any

from concretize.cli.report import show
from concretize.core.errors import Unfinished


def _print(result: Any) -> None:
    from concretize.report.text import printable

    if hasattr(result, "page"):
        show(result)
    elif result is not None and result.terminal:
        encoding = sys.stdout.encoding or "utf-8"
        print(printable(result.terminal).encode(encoding, errors="replace").decode(encoding))


def reported(work: Callable[[], Any]) -> None:
    """`work` returns a report, a plan or anything else that has a `terminal` text."""
    try:
        _print(work())
    except Unfinished as error:
        _print(error.result)
        raise
