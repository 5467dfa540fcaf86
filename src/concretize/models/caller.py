"""Calls models through the journal and within the limits. Every command calls them this way.

A caller never breaks a pipeline off. When it has to stop, it keeps answering from the journal and defers the
other calls, so the pipeline runs to its end and saves what it has. `finish` then says what is left and why.
"""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import AsyncExitStack, contextmanager
from pathlib import Path
from typing import Any, Self

from concretize.core.errors import InputError, ModelError, Unfinished
from concretize.core.files import PathLike
from concretize.core.runs import ModelUse
from concretize.models.budget import Budget
from concretize.models.calls import Call, CallDeferred, CallFailed, Messages, Reply
from concretize.models.cost import ModelCost
from concretize.models.journal import Journal
from concretize.models.ledger import Ledger
from concretize.models.profile import Profile
from concretize.models.progress import say, show
from concretize.models.session import Route, Session
from concretize.models.settings import Limits, Model
from concretize.models.sync import on_interrupt

# Seconds that calls in flight get to finish after Ctrl-C.
GRACE = 2.0


class Caller:
    """Answers calls from the journal, or sends them within the limits.

    It is an async context manager. `check` also works before it is entered, and `use` and `finish` after.
    """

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
        self._shows_progress = progress and not dry_run
        self._ledger = Ledger(Journal(Path(journal_path), read_only=dry_run), Budget(self.limits))
        self._session = Session(self._ledger, self.limits, dry_run=dry_run)
        self._progress = self._session.progress
        self._profiles: dict[object, Profile] = {}
        self._routes: dict[Profile, Route] = {}
        self._owners: dict[object, Model] = {}
        self._unasked: set[tuple[str, int]] = set()
        self._costs: dict[object, ModelCost] = {}
        self._last_failure = ""
        self._cleanup = AsyncExitStack()

    async def __aenter__(self) -> Self:
        async with AsyncExitStack() as cleanup:
            cleanup.callback(self._ledger.journal.close)
            self._ledger.open()
            await cleanup.enter_async_context(self._session.cleanup)
            cleanup.enter_context(on_interrupt(self._interrupt))
            if self._shows_progress:
                display = asyncio.create_task(show(self._progress, self._line))
                cleanup.push_async_callback(self._end_progress, display)
            self._cleanup = cleanup.pop_all()
        return self

    async def __aexit__(self, kind: type[BaseException] | None, *_: object) -> None:
        async with self._cleanup:
            self._session.cancel(even_sent=kind is not None and not issubclass(kind, Exception))
            await asyncio.gather(
                *(task for _, task in self._session.pending.values()), return_exceptions=True
            )

    @property
    def failed(self) -> int:
        return self._progress.failed

    @property
    def deferred(self) -> int:
        """In a dry run, the number of calls that would be paid for."""
        return len(self._unasked) if self._dry_run else self._progress.deferred

    @property
    def stopped(self) -> bool:
        return self._session.stop_reason is not None

    def expect(self, calls: int) -> None:
        """Add `calls` to the total that the progress line shows."""
        self._progress.expected += calls

    @contextmanager
    def forecasting(self, calls: Callable[[], int]) -> Iterator[None]:
        """Within the block, progress also counts `calls()`: an estimate of calls that are not expected yet."""
        self._progress.forecasts.append(calls)
        try:
            yield
        finally:
            self._progress.forecasts.remove(calls)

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
            reply = self._ledger.recall(call, model.name) or await self._route(profile).fetch(profile, call)
        except CallFailed as failure:
            self._progress.failed += 1
            self._last_failure = f"{model.name}: {failure}"
            raise
        except CallDeferred:
            self._progress.deferred += 1
            if self._dry_run and (call.key, call.cap) not in self._unasked:
                self._unasked.add((call.key, call.cap))
                self.plan(model, messages, 1)
            raise
        profile.record(reply)
        self._progress.add(reply)
        return reply

    def plan(self, model: Model, messages: Messages, times: int) -> None:
        """Add to `cost_estimate` calls that a dry run cannot ask yet, with prompts like `messages`."""
        profile = self._profile(model)
        cost = ModelCost.of(profile)
        self._costs.setdefault((model.key, cost.prices), cost).add(profile.call("", messages, 0), times)

    def cost_estimate(self) -> list[ModelCost]:
        """For each model, the calls that a dry run deferred or was told to `plan`."""
        return list(self._costs.values())

    def finish(self, result: Any = None) -> None:
        """Raise the error that stopped the run, or `Unfinished` with `result` if any call is left."""
        reason = self._session.stop_reason
        if reason is not None and not isinstance(reason, Unfinished):
            raise reason
        notes = [str(reason)] if reason else []
        notes += [note for route in dict.fromkeys(self._routes.values()) if (note := route.instructions())]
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
        key = (model.model_dump_json(), id(model.function), *model.headers.items())
        if key not in self._profiles:
            profile = Profile(model)
            self._ledger.budget.register(model)
            self._profiles[key] = profile
        return self._profiles[key]

    def _route(self, profile: Profile) -> Route:
        if profile not in self._routes:
            self._routes[profile] = profile.address.provider.route(profile, self._session)
        return self._routes[profile]

    def _call(self, profile: Profile, stage: str, messages: Messages, sample: int) -> Call:
        model = profile.model
        try:
            profile.identify(download=not self._dry_run)
        except ModelError as reason:
            self._session.stop(reason)
        other = self._owners.setdefault((stage, profile.identity), model)
        if (other.name, other.function) != (model.name, model.function):
            raise InputError(
                f"{model.name} and {other.name} would share their replies; keep one, or give each its own revision"
            )
        return profile.call(stage, messages, sample)

    def _interrupt(self) -> None:
        self._session.stop(Unfinished("interrupted; the same command continues"))
        asyncio.get_running_loop().call_later(GRACE, lambda: self._session.cancel(even_sent=True))

    def _line(self) -> str:
        line = self._progress.line(self._ledger.budget)
        calls = [pending for pending, _ in self._session.pending.values()]
        if calls and not any(call.wanted for call in calls):
            cause = f" ({self._session.stop_reason})" if self.stopped else ""
            return f"{line}; stopping{cause} once {len(calls):,} paid call(s) finish, or on Ctrl-C"
        if errors := [call.last_error for call in calls if call.last_error]:
            return f"{line}; {len(errors):,} waiting to retry ({errors[-1][:80]})"
        return line

    async def _end_progress(self, display: asyncio.Task[None]) -> None:
        display.cancel()
        await asyncio.gather(display, return_exceptions=True)
        if self._progress.fresh or (self.failed and self._ledger.budget.assumed_tokens):
            say(self._progress.line(self._ledger.budget))
