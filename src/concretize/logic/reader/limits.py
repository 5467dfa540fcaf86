"""What makes code unreadable, and the limits that keep reading quick and small."""

MAX_REPLY = 4_000_000  # characters of a whole reply, reasoning included
MAX_CODE = 100_000  # characters of code
MAX_BRACES = 2_000  # Python 3.11 parses the fields of f-strings in quadratic time
MAX_STEPS = 120_000  # syntax nodes visited, and items built or compared
MAX_NESTING = 150  # expressions, blocks and calls inside one another
MAX_DEPTH = 100  # operators inside one another in one constraint
MAX_SIZE = 50_000  # operators, variables and numbers in all constraints, written out
MAX_DEGREE = 16  # factors in a product
MAX_NUMBER = 10**18
MAX_STRING = 10_000
MAX_VARIABLES = 5_000


class Unreadable(Exception):
    """Z3 would refuse the code, or it is outside the subset. `line` counts from 1, and may be unknown."""

    in_constraint = False  # true if the statement may add a constraint, and so must not be skipped

    def __init__(self, reason: str, line: int | None = None) -> None:
        super().__init__(reason, line)
        # A reason may quote the code, which may hold anything.
        self.reason = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in reason[:200])
        self.line = line

    def __str__(self) -> str:
        return f"line {self.line}: {self.reason}" if self.line else self.reason


class NotPython(Unreadable):
    """A syntax error, which in a reply may only be prose."""


class Undefined(Unreadable):
    """A name without a value, which in a reply an earlier block may give."""


class PastLimit(Unreadable):
    """One of the limits above was passed."""


class StepLimit:
    """Counts work instead of timing it, so that a verdict is the same on every machine."""

    __slots__ = ("left",)

    def __init__(self, steps: int = MAX_STEPS) -> None:
        self.left = steps

    def spend(self, steps: int) -> None:
        self.left -= steps
        if self.left < 0:
            raise PastLimit(f"the code takes more than the limit of {MAX_STEPS:,} steps")


def number(value: int) -> int:
    if not -MAX_NUMBER <= value <= MAX_NUMBER:
        raise PastLimit("a number is larger than the limit of 10**18")
    return value


def string_length(length: int) -> None:
    if length > MAX_STRING:
        raise PastLimit(f"a string is longer than the limit of {MAX_STRING:,} characters")
