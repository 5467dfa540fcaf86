"""The one way to call a model: through the journal, within the limits.

A caller does not break a pipeline off. When it has to stop, it goes on answering from the journal and defers
the rest, so the pipeline runs to its end and saves what it has. `finish` then says what is left and why.
"""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import AsyncExitStack, contextmanager
from pathlib import Path
from typing import Any, Self

from concretize.core.errors import ConcretizeError, InputError, ModelError, Unfinished
from concretize.core.files import PathLike
from concretize.core.runs import ModelUse
from concretize.models.backends import Backends
from concretize.models.budget import Budget
from concretize.models.calls import Call, CallDeferred, CallFailed, Messages, Reply
from concretize.models.journal import Journal
from concretize.models.ledger import Ledger
from concretize.models.local import weights
from concretize.models.profile import Profile
from concretize.models.progress import Tally, say, show
from concretize.models.retry import Flight
from concretize.models.settings import Limits, Model
from concretize.models.sync import on_interrupt

# Seconds that calls in flight get to land after Ctrl-C.
GRACE = 2.0


class Caller:
    """An async context manager. `check` also works before it is entered, and `use` and `finish` after."""

    def __init__(
        self,
        journal_path: PathLike,
        limits: Limits | None = None,
        *,
        dry_run: bool = False,
        progress: bool = True,
    ) -> None:
        self.limits = limits or Limits()
        self._dry_run = dry_run
        self._progress = progress and not dry_run
        self._ledger = Ledger(Journal(Path(journal_path), read_only=dry_run), Budget(self.limits))
        self._backends = Backends(self._ledger, self.limits, dry_run=dry_run)
        self._profiles: dict[object, Profile] = {}
        self._names: dict[object, str] = {}
        self._flights: dict[tuple[str, int], tuple[Flight, asyncio.Task[Reply]]] = {}
        self._unasked: set[str] = set()
        self._tally = Tally()
        self._reason: ConcretizeError | None = None
        self._last_failure = ""
        self._cleanup = AsyncExitStack()

    async def __aenter__(self) -> Self:
        async with AsyncExitStack() as cleanup:
            cleanup.callback(self._ledger.journal.close)
            self._ledger.open()
            cleanup.push_async_callback(self._backends.close)
            cleanup.enter_context(on_interrupt(self._interrupt))
            if self._progress:
                cleanup.push_async_callback(
                    self._end_progress, asyncio.create_task(show(self._tally, self._line))
                )
            self._cleanup = cleanup.pop_all()
        return self

    async def __aexit__(self, kind: type[BaseException] | None, *_: object) -> None:
        async with self._cleanup:
            self._withdraw(even_sent=kind is not None and not issubclass(kind, Exception))
            await asyncio.gather(*(task for _, task in self._flights.values()), return_exceptions=True)

    @property
    def failed(self) -> int:
        return self._tally.failed

    @property
    def deferred(self) -> int:
        """In a dry run, the number of calls that would be paid for."""
        return len(self._unasked) if self._dry_run else self._tally.deferred

    @property
    def stopped(self) -> bool:
        return self._reason is not None

    def expect(self, calls: int) -> None:
        self._tally.expected += calls

    @contextmanager
    def forecasting(self, calls: Callable[[], int]) -> Iterator[None]:
        """Within the block, progress also counts `calls()`: an estimate of calls that are not expected yet."""
        self._tally.forecasts.append(calls)
        try:
            yield
        finally:
            self._tally.forecasts.remove(calls)

    def check(self, *models: Model) -> None:
        """Refuse bad names and settings. Nothing is contacted or loaded, and no key is needed."""
        for model in models:
            self._profile(model)

    def use(self, model: Model) -> ModelUse:
        """The settings behind the replies that `ask` has given, those from the journal included."""
        return self._profile(model).use()

    async def ask(self, model: Model, stage: str, messages: Messages, sample: int = 0) -> Reply:
        """The reply, which is in the journal by then. Raises a `NoReply` if there is none."""
        profile = self._profile(model)
        call = self._call(profile, stage, messages, sample)
        try:
            reply = self._ledger.recall(call, model.name) or await self._obtain(profile, call)
        except CallFailed as failure:
            self._tally.failed += 1
            self._last_failure = f"{model.name}: {failure}"
            raise
        except CallDeferred:
            self._tally.deferred += 1
            if self._dry_run:
                self._unasked.add(call.key)
            raise
        profile.saw(reply)
        self._tally.add(reply)
        return reply

    def finish(self, result: Any = None) -> None:
        """Raise the fault that stopped the run, or `Unfinished` with `result` if any call is left."""
        if self._reason is not None and not isinstance(self._reason, Unfinished):
            raise self._reason
        notes = [str(self._reason)] if self._reason else []
        notes += [note for batch in self._backends.batches.values() if (note := batch.instructions())]
        if self.failed:
            notes.append(
                f"{self.failed:,} call(s) failed, and the same command asks them again "
                f"(the last: {self._last_failure})"
            )
        if self.deferred and not notes:
            notes.append(f"{self.deferred:,} call(s) are left, and the same command asks them")
        if notes and not self._dry_run:
            raise Unfinished("; ".join(notes), result)

    def _profile(self, model: Model) -> Profile:
        key = (model.model_dump_json(), *model.headers.items())
        if key not in self._profiles:
            profile = Profile(model)
            self._ledger.budget.register(model)
            if profile.address.kind == "hf":
                weights.check(profile.address.name)
            self._profiles[key] = profile
        return self._profiles[key]

    def _call(self, profile: Profile, stage: str, messages: Messages, sample: int) -> Call:
        name = profile.model.name
        if profile.address.kind == "hf" and profile.weights is None:
            profile.weights = self._fingerprint(profile)
        if (other := self._names.setdefault((stage, profile.identity), name)) != name:
            raise InputError(
                f"{name} and {other} would share their replies; keep one, or give each its own revision"
            )
        return profile.call(stage, messages, sample)

    def _fingerprint(self, profile: Profile) -> str:
        try:
            return weights.fingerprint(profile.address.name, profile.model.revision, fetch=not self._dry_run)
        except ModelError as reason:
            self._stop(reason)
            return ""

    async def _obtain(self, profile: Profile, call: Call) -> Reply:
        if profile.address.kind == "batch":
            return self._from_batch(profile, call)
        if (call.key, call.cap) not in self._flights:
            if self._dry_run or self.stopped:
                raise CallDeferred(str(self._reason or "this is a dry run"))
            self._launch(profile, Flight(call))
        flight, task = self._flights[call.key, call.cap]
        if task.cancelling() or task.done():  # it has only just been given up, or has failed
            await asyncio.wait([task])
            return await self._obtain(profile, call)
        flight.askers += 1
        flight.wanted = not self.stopped
        try:
            await asyncio.wait([task])
        finally:
            flight.askers -= 1
            if not flight.askers:
                flight.wanted = False
                if not flight.sent or profile.address.kind == "hf":
                    task.cancel()
        if task.cancelled():
            raise CallDeferred(str(self._reason))
        return task.result()

    def _from_batch(self, profile: Profile, call: Call) -> Reply:
        batch = self._backends.batch(profile)
        try:
            reply = batch.fetch(profile, call, may_request=not self.stopped)
        except Unfinished as reason:
            self._stop(reason)
            raise CallDeferred(str(reason)) from None
        self._tally.fresh += 1
        return reply

    def _launch(self, profile: Profile, flight: Flight) -> None:
        def landed(task: asyncio.Task[Reply]) -> None:
            del self._flights[place]
            if not task.cancelled():
                task.exception()  # marks it as seen, since every asker may have left

        place = (flight.call.key, flight.call.cap)
        task = asyncio.create_task(self._fly(profile, flight))
        task.add_done_callback(landed)
        self._flights[place] = (flight, task)

    async def _fly(self, profile: Profile, flight: Flight) -> Reply:
        try:
            reply = await self._backends.route(profile).fetch(flight)
            self._tally.fresh += 1
            return reply
        except ConcretizeError as reason:
            flight.verdict = reason
            raise CallDeferred(str(reason)) from None
        finally:
            if flight.verdict:
                self._stop(flight.verdict)

    def _stop(self, reason: ConcretizeError) -> None:
        if self._reason is None:
            self._reason = reason
            self._withdraw(even_sent=False)

    def _interrupt(self) -> None:
        self._stop(Unfinished("interrupted; the same command continues"))
        asyncio.get_running_loop().call_later(GRACE, lambda: self._withdraw(even_sent=True))

    def _withdraw(self, *, even_sent: bool) -> None:
        for flight, task in self._flights.values():
            flight.wanted = False
            if (even_sent or not flight.sent) and task is not asyncio.current_task():
                task.cancel()

    def _line(self) -> str:
        line = self._tally.line(self._ledger.budget)
        flights = [flight for flight, _ in self._flights.values()]
        if flights and not any(flight.wanted for flight in flights):
            cause = f" ({self._reason})" if self._reason else ""
            return f"{line}; stopping{cause} once {len(flights):,} paid call(s) land, or on Ctrl-C"
        if troubles := [flight.trouble for flight in flights if flight.trouble]:
            return f"{line}; {len(troubles):,} waiting to retry ({troubles[-1][:80]})"
        return line

    async def _end_progress(self, display: asyncio.Task[None]) -> None:
        display.cancel()
        await asyncio.gather(display, return_exceptions=True)
        if self._tally.fresh:
            say(self._tally.line(self._ledger.budget))
