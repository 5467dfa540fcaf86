"""Spreads work over every core, and gives the results in the order of the items."""

import functools
import multiprocessing
import os
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Future
from itertools import islice
from typing import Any, TypeVar

from concretize.core.errors import Unfinished

T = TypeVar("T")
R = TypeVar("R")

# Workers take about a second to start, so shorter work stays in this process.
SECONDS_ALONE = 2.0
_SECONDS_A_BATCH = 0.05


def _start_worker(parent: int) -> None:
    """Leave Ctrl-C to the parent, which ends its workers, and exit if the parent is killed."""

    def end_with_parent() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=end_with_parent, daemon=True).start()


def _map_batch(function: Callable[[T], R], items: list[T]) -> list[R]:
    return list(map(function, items))


def map_in_order(function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """Like `map`, and as lazy but for a few batches. `function` and the items must be cheap to pickle.

    `LOKY_MAX_CPU_COUNT` limits the number of processes.
    """
    source, started, busy, done, size = iter(items), time.monotonic(), 0.0, 0, 1
    # Batches pay even in one process, since the processor's caches then serve one stage at a time.
    while batch := list(islice(source, size)):
        before = time.monotonic()
        results = _map_batch(function, batch)
        busy, done = busy + time.monotonic() - before, done + size
        yield from results
        size = 1 + min(done // 4, int(_SECONDS_A_BATCH * done / max(busy, 1e-3)))
        if before - started >= SECONDS_ALONE and (workers := _cores()) > 1:
            yield from _in_workers(function, source, size, workers)


@functools.cache
def _cores() -> int:
    """How many workers to start. A daemon, such as a data loader's worker, may start none."""
    import loky

    return 1 if multiprocessing.current_process().daemon else int(loky.cpu_count())


def worker_pool(workers: int) -> Any:
    """An executor whose processes never outlive this one."""
    import loky

    return loky.ProcessPoolExecutor(workers, initializer=_start_worker, initargs=(os.getpid(),))


def _in_workers(function: Callable[[T], R], source: Iterator[T], size: int, workers: int) -> Iterator[R]:
    pool = worker_pool(workers)
    queue: deque[Future[list[R]]] = deque()
    try:
        while batch := list(islice(source, size)):
            queue.append(pool.submit(_map_batch, function, batch))
            if len(queue) > 2 * workers:
                yield from queue.popleft().result()
        while queue:
            yield from queue.popleft().result()
    except BrokenExecutor:
        raise Unfinished(
            "a worker process was killed; run this again, with a lower LOKY_MAX_CPU_COUNT"
        ) from None
    finally:
        pool.shutdown(kill_workers=True)
