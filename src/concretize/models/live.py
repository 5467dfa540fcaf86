"""Sends a model's calls as they are asked. Identical calls in flight are sent once and share the reply."""

import asyncio
from functools import cached_property

from concretize.core.errors import ConcretizeError
from concretize.models.calls import Call, CallDeferred, Reply
from concretize.models.profile import Profile
from concretize.models.rate_limit import RateLimiter
from concretize.models.retry import PendingCall, Retrier
from concretize.models.session import Session


class LiveRoute:
    def __init__(self, profile: Profile, session: Session) -> None:
        self._profile = profile
        self._session = session

    async def fetch(self, profile: Profile, call: Call) -> Reply:
        session = self._session
        if (call.key, call.cap) not in session.pending:
            if not session.may_send:
                raise CallDeferred(str(session.stop_reason or "this is a dry run"))
            self._start(PendingCall(call))
        pending, task = session.pending[call.key, call.cap]
        if task.cancelling() or task.done():  # it has only just been given up, or has failed
            await asyncio.wait([task])
            return await self.fetch(profile, call)
        pending.waiters += 1
        pending.wanted = session.may_send
        try:
            await asyncio.wait([task])
        finally:
            pending.waiters -= 1
            if not pending.waiters:
                pending.wanted = False
                # A call that was sent to a service is paid for, so its reply is still worth journalling.
                if not pending.sent or profile.address.provider.local_weights:
                    task.cancel()
        if task.cancelled():
            raise CallDeferred(str(session.stop_reason))
        return task.result()

    def instructions(self) -> None:
        """Nothing: running the same command again is all that a live model needs."""

    @cached_property
    def _retrier(self) -> Retrier:
        """The backend opens on the first call that is sent, so a finished run needs no key and no weights."""
        session, name = self._session, self._profile.model.name
        backend = self._profile.address.provider.backend(self._profile, session)
        session.cleanup.push_async_callback(backend.close)
        limiter = session.shared(name, lambda: RateLimiter(session.limits.concurrency))
        return Retrier(self._profile.model, backend, limiter, session.ledger, session.limits.retries)

    def _start(self, pending: PendingCall) -> None:
        def ended(task: asyncio.Task[Reply]) -> None:
            del self._session.pending[place]
            if not task.cancelled():
                task.exception()  # marks it as seen, since every waiter may have left

        place = (pending.call.key, pending.call.cap)
        task = asyncio.create_task(self._send(pending))
        task.add_done_callback(ended)
        self._session.pending[place] = (pending, task)

    async def _send(self, pending: PendingCall) -> Reply:
        try:
            reply = await self._retrier.fetch(pending)
            self._session.progress.fresh += 1
            return reply
        except ConcretizeError as reason:
            pending.stop_reason = reason
            raise CallDeferred(str(reason)) from None
        finally:
            if pending.stop_reason:
                self._session.stop(pending.stop_reason)
