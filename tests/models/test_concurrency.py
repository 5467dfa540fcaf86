import asyncio
import itertools
import signal
from contextlib import aclosing

import pytest

from concretize.models.concurrency import in_order
from concretize.models.sync import run_blocking


async def turns(count):
    for _ in range(count):
        await asyncio.sleep(0)


def test_results_keep_their_order_within_the_width():
    running, peaks = set(), []

    async def work(item):
        running.add(item)
        peaks.append(len(running))
        await turns(item * 7 % 11)
        running.remove(item)
        return item

    async def collect():
        return [result async for result in in_order(range(200), work, 5)]

    assert run_blocking(collect()) == list(range(200))
    assert max(peaks) == 5


def test_a_slow_item_lets_a_bounded_number_pass_it_and_closing_cancels_the_rest():
    started = []

    async def work(item):
        started.append(item)
        await turns(3000 if item == 0 else 0)
        return len(started)

    async def first():
        async with aclosing(in_order(itertools.count(), work, 3)) as results:
            result = await anext(results)
        return result, len(asyncio.all_tasks())

    assert run_blocking(first()) == (96, 1)


def test_an_error_does_not_wait_for_earlier_items():
    async def work(item):
        await (asyncio.Event().wait() if item == 0 else turns(1))
        raise KeyError(item)

    async def collect():
        return [result async for result in in_order(range(2), work, 2)]

    with pytest.raises(KeyError):
        run_blocking(collect())


def test_blocking_works_inside_a_running_loop_and_puts_the_signals_back():
    async def fail():
        raise KeyError

    async def cell():
        handler = signal.getsignal(signal.SIGINT)
        with pytest.raises(KeyError):
            run_blocking(fail())
        assert signal.getsignal(signal.SIGINT) is handler
        return run_blocking(asyncio.sleep(0, "done"))

    assert asyncio.run(cell()) == "done"
