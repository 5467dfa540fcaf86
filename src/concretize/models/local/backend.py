"""Serves calls from local weights. Models run on a thread apart, so the event loop stays free."""

import asyncio
import functools
import os
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING

from concretize.core.errors import ConcretizeError, ModelError
from concretize.models.calls import Call, Reply
from concretize.models.local.loader import EXCLUSIVE
from concretize.models.settings import Model

if TYPE_CHECKING:
    from concretize.models.local.decoder import Row
    from concretize.models.local.engine import Engine


@functools.cache
def _thread_of(_process: int) -> ThreadPoolExecutor:
    """A process's models share it, since each thread starts a team of torch's threads that slows the others."""
    return ThreadPoolExecutor(1, "concretize-model")


def _advance(engine: "Engine") -> None:
    with EXCLUSIVE:
        engine.decoder.advance()


class Local:
    """The backend of `hf/` models. It loads the weights at the first call, and batches the calls in flight."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._thread = _thread_of(os.getpid())
        self._engine: asyncio.Future[Engine] | None = None
        self._driver: asyncio.Task[None] | None = None
        self._endings: dict[Row, asyncio.Future[None]] = {}

    async def complete(self, call: Call) -> Reply:
        loop = asyncio.get_running_loop()
        self._engine = self._engine or loop.run_in_executor(self._thread, self._load)
        engine = await asyncio.shield(self._engine)
        row = engine.start(call)
        self._endings[row] = ending = loop.create_future()
        if self._driver is None or self._driver.done():
            self._driver = asyncio.create_task(self._drive(engine))
        try:
            await ending
        finally:
            del self._endings[row]
            row.ending = row.ending or "withdrawn"
        return engine.reply(call, row)

    async def close(self) -> None:
        for work in (self._driver, self._engine):
            if work is not None:
                work.cancel()
                await asyncio.gather(work, return_exceptions=True)
        self._engine = self._driver = None

    def _load(self) -> "Engine":
        with EXCLUSIVE:
            from concretize.models.local.engine import Engine

            return Engine(self._model)

    async def _drive(self, engine: "Engine") -> None:
        fault: ConcretizeError | None = None
        while engine.decoder.busy and fault is None:
            try:
                await asyncio.get_running_loop().run_in_executor(self._thread, _advance, engine)
            except Exception as error:  # whatever it is, the calls that wait on the model must hear of it
                said = f"{type(error).__name__}: {str(error)[:300]}"
                fault = ModelError(
                    f"{self._model.name}: cannot be run ({said}); serve it and use server/NAME@URL"
                )
            for row, ending in self._endings.items():
                if row.ending and not ending.done():
                    ending.set_result(None)
                elif fault and not ending.done():
                    ending.set_exception(fault)
