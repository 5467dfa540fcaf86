"""Shows how the calls are going, on stderr: one live line on a terminal, and a line now and then in a log."""

import asyncio
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import timedelta

from concretize.models.budget import ASSUMED, Budget
from concretize.models.calls import Reply
from concretize.models.cost import money

LOG_EVERY = 30.0
_ENOUGH_TO_PROJECT = 3


@dataclass
class Progress:
    """The counts behind the progress line.

    `done` counts replies, and `fresh` those of them that did not come from the journal. Each of `forecasts`
    estimates calls that are still to come and are not `expected` yet.
    """

    expected: int = 0
    done: int = 0
    fresh: int = 0
    failed: int = 0
    deferred: int = 0
    cost: float = 0
    forecasts: list[Callable[[], int]] = field(default_factory=list)
    started: float = field(default_factory=time.monotonic)

    def add(self, reply: Reply) -> None:
        self.done += 1
        self.cost += reply.cost or 0

    def line(self, budget: Budget) -> str:
        """The progress line.

        Tokens and cost are totals for the output, earlier attempts included, as the budgets count them.
        """
        ended = self.done + self.failed + self.deferred
        guessed = sum(forecast() for forecast in self.forecasts)
        left = max(self.expected - ended, 0) + guessed
        assumed = budget.assumed_tokens
        parts = [
            f"{self.done:,}/{'~' if guessed else ''}{ended + left:,} calls done",
            f"{self.failed:,} failed",
            f"{budget.tokens:,} tokens" + (f" ({assumed:,} {ASSUMED})" if assumed else ""),
        ]
        if budget.cost:
            parts.append(f"cost {money(budget.cost)}")
        if left and self.fresh >= _ENOUGH_TO_PROJECT:
            if self.cost:
                parts[-1] += f" (projected total {money(budget.cost + left * self.cost / self.done)})"
            seconds = (time.monotonic() - self.started) * left / (self.fresh + self.failed)
            parts.append(f"{timedelta(seconds=round(seconds))} left")
        return ", ".join(parts)


def say(line: str) -> None:
    # A closed pipe or a full disk under the log must not end the run.
    with suppress(OSError):
        print(line, file=sys.stderr, flush=True)


async def show(progress: Progress, line: Callable[[], str]) -> None:
    """Keep `line()` on show until cancelled."""
    from rich.console import Console
    from rich.live import Live
    from rich.text import Text

    console = Console(stderr=True)
    if console.is_interactive or console.is_jupyter:
        with Live(console=console, auto_refresh=False, transient=True, redirect_stdout=False) as live:
            while True:
                live.update(Text(line()), refresh=True)
                await asyncio.sleep(0.25)
    pause = LOG_EVERY / 16
    while True:
        await asyncio.sleep(pause)
        if progress.fresh or progress.failed or pause > LOG_EVERY / 4:
            say(line())
        pause = min(2 * pause, LOG_EVERY)
