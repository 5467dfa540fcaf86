"""Turns Z3 Python code into a `Problem` without running it.

The paper executes what the model wrote. Here its syntax tree is interpreted over our own terms, within the
subset and the limits that docs/verifying.md lists.
"""

from concretize.logic.problem import Problem
from concretize.logic.reader.limits import Unreadable
from concretize.logic.reader.line_cache import read_program
from concretize.logic.reader.replies import read_final

__all__ = ["Unreadable", "read_code", "read_reply"]


def read_code(code: str) -> Problem:
    """The problem that a file of code gives its solver. Raises `Unreadable`."""
    return read_program(code).problem()


def read_reply(text: str) -> Problem:
    """The same for a whole reply, or for bare code. Raises `Unreadable`."""
    return read_final(text).problem()
