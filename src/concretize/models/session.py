"""The state that one `Caller` shares with its routes: the ledger, the calls in flight, and why it stopped."""

import asyncio
from collections.abc import Callable, Hashable
from contextlib import AsyncExitStack
from typing import Any, Protocol, TypeVar, cast

from concretize.core.errors import ConcretizeError
from concretize.models.calls import Call, Reply
from concretize.models.ledger import Ledger
from concretize.models.profile import Profile
from concretize.models.progress import Progress
from concretize.models.retry import PendingCall
from concretize.models.settings import Limits

T = TypeVar("T")


class Route(Protocol):
    """Gets replies for the calls that are not in the journal."""

    async def fetch(self, profile: Profile, call: Call) -> Reply:
        """The reply, which is in the journal by then. Raises a `NoReply` if there is none."""

    def instructions(self) -> str | None:
        """What the user has to do for the calls that are left, once the session is closed."""


class Session:
    """The state of one caller's run.

    `pending` holds the calls in flight, by journal key and cap. `cleanup` runs when the caller closes.
    """

    def __init__(self, ledger: Ledger, limits: Limits, *, dry_run: bool) -> None:
        self.ledger = ledger
        self.limits = limits
        self.dry_run = dry_run
        self.progress = Progress()
        self.pending: dict[tuple[str, int], tuple[PendingCall, asyncio.Task[Reply]]] = {}
        self.stop_reason: ConcretizeError | None = None
        self.cleanup = AsyncExitStack()
        self._shared: dict[Hashable, Any] = {}

    @property
    def may_send(self) -> bool:
        return not self.dry_run and self.stop_reason is None

    def shared(self, key: Hashable, make: Callable[[], T]) -> T:
        """One object for each key, such as a rate limiter or loaded weights that several roles use."""
        if key not in self._shared:
            self._shared[key] = make()
        return cast(T, self._shared[key])

    def stop(self, reason: ConcretizeError) -> None:
        """Send nothing more. Calls that were sent are being paid for, so they may finish."""
        if self.stop_reason is None:
            self.stop_reason = reason
            self.cancel(even_sent=False)

    def cancel(self, *, even_sent: bool) -> None:
        for pending, task in self.pending.values():
            pending.wanted = False
            if (even_sent or not pending.sent) and task is not asyncio.current_task():
                task.cancel()
