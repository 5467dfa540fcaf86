"""Limits on the work of one question. Work is counted and never timed, so a result is the same under any load."""

# Each limit takes some seconds to reach. Z3's is in the units of its own `rlimit`.
MAX_WORK = 20_000_000
MAX_Z3_WORK = 20_000_000


class Undecided(Exception):
    """No answer was found within the limits. It says nothing about what the answer is."""


class WorkLimit:
    """Z3 has a count of its own, so that a question too hard for it does not stop the truth tables."""

    def __init__(self, limit: int | None = None) -> None:
        self.spent = 0
        self.limit = limit or MAX_WORK
        self.z3_left = MAX_Z3_WORK

    def spend(self, units: int) -> None:
        self.spent += units
        if self.spent > self.limit:
            raise Undecided("the limit on work was reached")
