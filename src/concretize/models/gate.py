"""Limits the calls in flight to one model.

The limit halves under a rate limit and grows back by one for each round of replies, as TCP's window does.
"""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress


class Gate:
    """`replies` counts the model's successes, and `failures` its failed calls since the last success."""

    def __init__(self, most: int) -> None:
        self.replies = 0
        self.failures = 0
        self._most = most
        self._width = float(most)
        self._inside = 0
        self._round = 0
        self._shut_until = 0.0
        self._queue = asyncio.Lock()
        self._changed = asyncio.Event()

    @asynccontextmanager
    async def slot(self) -> AsyncIterator[int]:
        """Callers enter in the order that they came. Each is given the round to quote to `slow_down`."""
        async with self._queue:
            while (pause := self._shut_until - time.monotonic()) > 0 or self._inside >= int(self._width):
                self._changed.clear()
                with suppress(TimeoutError):
                    async with asyncio.timeout(pause if pause > 0 else None):
                        await self._changed.wait()
            self._inside += 1
        try:
            yield self._round
        finally:
            self._inside -= 1
            self._changed.set()

    def succeeded(self) -> None:
        self.replies += 1
        self.failures = 0
        self._width = min(self._most, self._width + 1 / self._width)

    def slow_down(self, round: int, pause: float) -> None:
        """Calls that were sent together are turned away together, so they halve the limit only once."""
        self._shut_until = max(self._shut_until, time.monotonic() + pause)
        if round == self._round:
            self._round += 1
            self._width = max(1, self._width / 2)
