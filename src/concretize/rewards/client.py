"""Lets a synchronous reward function call models, through a `Caller` on a background thread."""

import asyncio
import atexit
import tempfile
import threading
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from concretize.core.files import PathLike
from concretize.core.reasoning_tags import is_cut_off
from concretize.core.runs import JOURNAL
from concretize.models.settings import Limits, Model, as_model
from concretize.puzzles.prompts import user

# A reply to each prompt: None where the model could not be reached, and "" where it was cut off.
Ask = Callable[[Sequence[str]], Sequence[str | None]]
Role = str | Model | Ask


class ModelClient:
    """An open `Caller` that any thread may use. A prompt that is repeated is sampled again."""

    def __init__(self, portal: Any, caller: Any) -> None:
        self._portal, self.caller = portal, caller

    def to(self, model: Model, stage: str) -> Ask:
        self.caller.check(model)
        return lambda prompts: self._portal.call(self._ask_all, model, stage, prompts)

    async def _ask_all(self, model: Model, stage: str, prompts: Sequence[str]) -> list[str | None]:
        seen: Counter[str] = Counter()
        calls = []
        for prompt in prompts:
            calls.append(self._ask(model, stage, prompt, seen[prompt]))
            seen[prompt] += 1
        return await asyncio.gather(*calls)

    async def _ask(self, model: Model, stage: str, prompt: str, sample: int) -> str | None:
        from concretize.models.calls import NoReply

        try:
            reply = await self.caller.ask(model, stage, user(prompt), sample)
        except NoReply:
            return None
        return "" if is_cut_off(reply.finish_reason) else reply.text


@contextmanager
def open_client(journal: Path, limits: Limits) -> Iterator[ModelClient]:
    from anyio.from_thread import start_blocking_portal

    from concretize.models.caller import Caller

    with (
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(Caller(journal, limits, progress=False)) as caller,
    ):
        yield ModelClient(portal, caller)


class _SharedClients:
    """A client for each journal, kept open between rewards so that a local model loads once."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._clients: dict[Path | None, ModelClient] = {}
        self._open = ExitStack()

    def get(self, journal: Path | None, limits: Limits) -> ModelClient:
        with self._lock:
            if not self._clients:
                atexit.register(self._open.close)
            # A caller that met a fatal error makes no more calls, but the server may be back by now.
            if journal not in self._clients or self._clients[journal].caller.stopped:
                path = journal or Path(self._open.enter_context(tempfile.TemporaryDirectory())) / JOURNAL
                self._clients[journal] = self._open.enter_context(open_client(path, limits))
            return self._clients[journal]


shared_client = _SharedClients().get


def as_ask(role: Role, stage: str, temperature: float, journal: PathLike | None) -> Ask:
    if callable(role):
        return role
    client = shared_client(None if journal is None else Path(journal).resolve(), Limits())
    return client.to(as_model(role, temperature=temperature), stage)
