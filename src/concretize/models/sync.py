"""Runs async work from ordinary code, in a script or in a notebook whose own event loop is running.

The first Ctrl-C (or SIGTERM) asks the open `Caller` to stop, so that the work can end by itself and save what
it has. A second one, or one that comes while no `Caller` is open, raises KeyboardInterrupt as usual.
"""

import asyncio
import signal
import threading
from collections.abc import Callable, Coroutine, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar, copy_context
from typing import Any, TypeVar

T = TypeVar("T")

_listeners: ContextVar[list[Callable[[], object]]] = ContextVar("listeners")


@contextmanager
def on_interrupt(stop: Callable[[], None]) -> Iterator[None]:
    """Within `run_blocking`, have the first Ctrl-C call `stop` on the running loop."""
    loop, listeners = asyncio.get_running_loop(), _listeners.get([])

    def listener() -> None:
        loop.call_soon_threadsafe(stop)

    listeners.append(listener)
    try:
        yield
    finally:
        listeners.remove(listener)


@contextmanager
def _catching_interrupts() -> Iterator[None]:
    listeners: list[Callable[[], object]] = []
    interrupted = False

    def handle(*_: object) -> None:
        nonlocal interrupted
        if interrupted or not listeners:
            raise KeyboardInterrupt
        interrupted = True
        for listener in list(listeners):
            listener()

    with ExitStack() as undo:
        undo.callback(_listeners.reset, _listeners.set(listeners))
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGINT, signal.SIGTERM):
                if signal.getsignal(number) is not None:  # None is a handler that Python cannot put back
                    undo.callback(signal.signal, number, signal.signal(number, handle))
        yield


def _in_a_thread(coroutine: Coroutine[Any, Any, T]) -> T:
    started: Future[asyncio.Future[T]] = Future()

    async def main() -> T:
        started.set_result(task := asyncio.ensure_future(coroutine))
        return await task

    with ThreadPoolExecutor(1) as pool:
        outcome = pool.submit(copy_context().run, asyncio.run, main())
        try:
            # An endless wait would not wake for a signal on every system.
            while not wait([outcome], timeout=0.1).done:
                pass
        except BaseException:
            with suppress(RuntimeError):  # the loop may just have closed
                started.result().get_loop().call_soon_threadsafe(started.result().cancel)
            raise
        return outcome.result()


def _loop_is_running() -> bool:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True


def run_blocking(coroutine: Coroutine[Any, Any, T]) -> T:
    with _catching_interrupts():
        return _in_a_thread(coroutine) if _loop_is_running() else asyncio.run(coroutine)
