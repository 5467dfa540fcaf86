"""Limits the calls in flight to one model.

The limit halves under a rate limit and grows back by one for each round of replies, as TCP's window does.
"""

import asyncio
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager


class RateLimiter:
    """An adaptive limit on one model's calls in flight.

    `replies` counts the model's successes, and `failures` its failed calls since the last success.
    """

    def __init__(self, most: int) -> None:
        self.replies = 0
        self.failures = 0
        self._most = most
        self._width = float(most)
        self._inside = 0
        self._round = 0
        self._pause: asyncio.TimerHandle | None = None
        self._queue: deque[asyncio.Future[None]] = deque()

    @asynccontextmanager
    async def slot(self) -> AsyncIterator[int]:
        """Waits in turn for room. Yields the number of times that the limit has been halved, for `slow_down`."""
        self._queue.append(turn := asyncio.get_running_loop().create_future())
        self._admit()
        try:
            await turn
            yield self._round
        finally:
            if not turn.cancelled():
                self._inside -= 1
                self._admit()

    def succeeded(self) -> None:
        self.replies += 1
        self.failures = 0
        self._width = min(self._most, self._width + 1 / self._width)

    def slow_down(self, round: int, pause: float) -> None:
        """Halves the limit, and pauses if the server asked for that.

        Calls that were sent together are turned away together, so they halve the limit only once.
        """
        loop = asyncio.get_running_loop()
        if pause > 0 and (self._pause is None or self._pause.when() < loop.time() + pause):
            if self._pause:
                self._pause.cancel()
            self._pause = loop.call_later(pause, self._resume)
        if round == self._round:
            self._round += 1
            self._width = max(1, self._width / 2)

    def _resume(self) -> None:
        self._pause = None
        self._admit()

    def _admit(self) -> None:
        """Lets in all waiting calls that fit. One for each turn of a busy event loop would leave slots empty."""
        while self._queue and not self._pause and self._inside < int(self._width):
            if not (turn := self._queue.popleft()).cancelled():
                turn.set_result(None)
                self._inside += 1
