"""Runs async work on many items at once, and hands back the results in the order of the items."""

import asyncio
from collections import deque
from collections.abc import AsyncGenerator, Awaitable, Callable, Iterable
from itertools import islice
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")

# Results wait behind a slow item for up to this many rounds of the others.
_ROUNDS_AHEAD = 32


async def in_order(
    items: Iterable[T], work: Callable[[T], Awaitable[R]], width: int
) -> AsyncGenerator[R, None]:
    """`work` on up to `width` items at a time. Items are drawn only as they are needed.

    An error in any item's work is raised at once. That, or closing the generator, cancels the rest, so a
    consumer that may stop early should use `contextlib.aclosing`.
    """
    source = iter(items)
    queue: deque[asyncio.Future[R]] = deque()
    running: set[asyncio.Future[R]] = set()
    errors: list[BaseException] = []
    changed = asyncio.Event()

    def ended(task: asyncio.Future[R]) -> None:
        running.discard(task)
        if not task.cancelled() and (error := task.exception()):
            errors.append(error)
        changed.set()

    try:
        while True:
            if errors:
                raise errors[0]
            if queue and queue[0].done():
                running.discard(queue[0])
                yield queue.popleft().result()
                continue
            for item in islice(source, min(width - len(running), width * _ROUNDS_AHEAD - len(queue))):
                queue.append(task := asyncio.ensure_future(work(item)))
                running.add(task)
                task.add_done_callback(ended)
            if not queue:
                return
            changed.clear()
            await changed.wait()
    finally:
        for unfinished in running:
            unfinished.cancel()
        await asyncio.gather(*running, return_exceptions=True)
