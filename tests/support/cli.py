"""Runs the command line inside the test's own process."""

import contextlib
import io
from dataclasses import dataclass

from concretize.cli.main import main


@dataclass
class Ran:
    status: int
    out: str
    err: str


def concretize(*arguments):
    out, err = io.StringIO(), io.StringIO()
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        try:
            main([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code or 0
    return Ran(status, out.getvalue(), err.getvalue())
