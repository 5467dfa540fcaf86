"""Decides whether a puzzle is hard, with no more rollouts than the decision needs.

The paper draws all 16 rollouts and counts every miss. Here only a wrong answer counts against a puzzle, and
rollouts are drawn in rounds, each as large as it can be without any of its calls turning out needless. So the
calls made, and the decision, do not depend on the order in which replies arrive.
"""

import asyncio
import functools
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from concretize.core.records import GradeStatus

State = tuple[int, int]  # passes, misses


@dataclass(frozen=True)
class HardnessRule:
    """Hard is at most `max_passes` in `rollouts`.

    With a `risk`, drawing stops before the outcome is certain, so that at most that share of decisions differs
    from a full count when pass rates are spread evenly. With `exhaustive` it never stops early.
    """

    rollouts: int = 16
    max_passes: int = 7
    risk: float = 0.0
    exhaustive: bool = False

    @property
    def redraws(self) -> int:
        """How many cut-off or malformed replies are drawn again before a puzzle is undecided."""
        return max(2, self.rollouts // 2)

    def certain(self, passes: int, misses: int) -> bool | None:
        if passes > self.max_passes:
            return False
        return True if misses >= self.rollouts - self.max_passes else None

    def verdict(self, passes: int, misses: int) -> bool | None:
        """True for hard, False for easy, None to draw on."""
        if self.exhaustive and passes + misses < self.rollouts:
            return None
        certain = self.certain(passes, misses)
        return _early_stops(self).get((passes, misses)) if certain is None and self.risk else certain

    def fewest(self, *, hard: bool) -> int:
        """The fewest rollouts that can give this verdict."""
        sizes = range(1, self.rollouts + 1)
        return next(n for n in sizes if self.verdict(*((0, n) if hard else (n, 0))) is not None)

    def round_size(self, passes: int, misses: int) -> int:
        """The fewest further rollouts that could end the drawing."""
        return next(
            size
            for size in range(1, self.rollouts + 1)
            if any(self.verdict(passes + won, misses + size - won) is not None for won in range(size + 1))
        )


def _best_stops(rule: HardnessRule, price: float) -> tuple[dict[State, bool], float]:
    """Where to stop if an error costs `price` calls, and the chance of an error then.

    Backward induction. With an even prior, the next rollout passes with chance (passes + 1) / (drawn + 2).
    """
    stops: dict[State, bool] = {}
    ahead: dict[State, tuple[float, ...]] = {}  # the chance of ending hard, calls to come, chance of an error
    for passes in range(rule.max_passes + 1, -1, -1):
        for misses in range(rule.rollouts - rule.max_passes, -1, -1):
            if (certain := rule.certain(passes, misses)) is not None:
                ahead[passes, misses] = (float(certain), 0.0, 0.0)
                continue
            chance = (passes + 1) / (passes + misses + 2)
            branches = zip(ahead[passes + 1, misses], ahead[passes, misses + 1], strict=True)
            hard, calls, error = (chance * won + (1 - chance) * lost for won, lost in branches)
            ahead[passes, misses] = (hard, calls + 1, error)
            if passes + misses and price * min(hard, 1 - hard) < calls + 1 + price * error:
                stops[passes, misses] = hard > 0.5
                ahead[passes, misses] = (hard, 0.0, min(hard, 1 - hard))
    return stops, ahead[0, 0][2]


@functools.cache
def _early_stops(rule: HardnessRule) -> dict[State, bool]:
    low, high = 1.0, 1e15
    while high > low * 1.001:
        price = (low * high) ** 0.5
        low, high = (price, high) if _best_stops(rule, price)[1] > rule.risk else (low, price)
    return _best_stops(rule, high)[0]


@dataclass(frozen=True)
class PassCount:
    """A puzzle's rollouts, counted.

    `hard` is None when too many replies were `ungraded`, that is, cut off or malformed.
    """

    passes: int
    misses: int
    ungraded: int
    hard: bool | None


async def measure(rule: HardnessRule, draw: Callable[[int], Awaitable[GradeStatus]]) -> PassCount:
    """Draw rollouts until `rule` decides. `draw(i)` grades rollout `i`; if it raises, its round still finishes."""
    passes = misses = ungraded = 0
    while (hard := rule.verdict(passes, misses)) is None and ungraded <= rule.redraws:
        first = passes + misses + ungraded
        size = min(rule.round_size(passes, misses), rule.redraws + 1 - ungraded)
        for status in await asyncio.gather(*map(draw, range(first, first + size)), return_exceptions=True):
            if isinstance(status, BaseException):
                raise status
            passes += status == "correct"
            misses += status == "wrong"
            ungraded += status not in ("correct", "wrong")
    return PassCount(passes, misses, ungraded, hard)
