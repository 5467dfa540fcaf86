"""Retries a call after transient errors, with exponential backoff. No backend retries by itself.

A gateway may cut a call that stays silent for long, while the model goes on and is paid. Such a call is
counted at its worst case, and from then on that model's calls are streamed, which keeps them from being silent.
"""

import asyncio
import logging
import random
import time
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import cached_property

from concretize.core.errors import ConcretizeError, ModelError, Unfinished
from concretize.models.budget import worst_case
from concretize.models.calls import (
    SLOW_FAILURE,
    AttemptError,
    Backend,
    Call,
    CallDeferred,
    CallFailed,
    PromptRefused,
    Refused,
    Reply,
    TooLong,
    TransientError,
)
from concretize.models.ledger import Ledger
from concretize.models.rate_limit import RateLimiter
from concretize.models.settings import Model

FIRST_WAIT = 0.5
LONGEST_BACKOFF = 60
LONGEST_RETRY_AFTER = 1800
FAILURES_IN_A_ROW = 50
# A call that is cut this often, with no streaming left to try, is given up: each try may be paid for in full.
MOST_CUTS = 2

_log = logging.getLogger(__name__)


@dataclass
class PendingCall:
    """A call that has no reply yet. While it is `sent`, it is being paid for."""

    call: Call
    waiters: int = 0
    sent: bool = False
    wanted: bool = True
    failed_before: bool = False
    cuts: int = 0
    last_error: str | None = None
    # Set when this call's outcome shows that the run should stop.
    stop_reason: ConcretizeError | None = None


@dataclass
class Retrier:
    """Sends calls to one model, with retries, a rate limit and a budget."""

    settings: Model
    backend: Backend
    limiter: RateLimiter
    ledger: Ledger
    retries: int

    @property
    def model(self) -> str:
        return self.settings.name

    async def fetch(self, pending: PendingCall) -> Reply:
        tries = 0.0
        pending.failed_before = self.ledger.journal.failed_before(pending.call)
        # At each fault, how many other calls had got through.
        replies: list[int] = []
        while True:
            try:
                return await self._attempt(pending)
            except Refused as refusal:
                raise self._failed(pending, refusal) from None
            except TransientError as fault:
                if not pending.wanted:
                    raise CallDeferred("the run has stopped") from None
                pause = self._pause(fault, tries)
                replies.append(self.limiter.replies)
                if tries >= self.retries or pending.cuts >= MOST_CUTS:
                    if fault.fatal and replies[0] == replies[-1]:
                        raise ModelError(fault.fatal) from None
                    raise self._failed(pending, fault) from None
                # Being turned away while others get through says little about this call.
                tries += 0.25 if fault.throttled and len(set(replies[-2:])) > 1 else 1
                pending.last_error = str(fault)
            await asyncio.sleep(pause)

    async def _attempt(self, pending: PendingCall) -> Reply:
        budget = self.ledger.budget
        async with (
            self.limiter.slot() as round,
            budget.reserving(worst_case(self.model, pending.call)) as (cap, shortfall),
        ):
            call = replace(pending.call, cap=cap, stream=self._streams)
            if shortfall and self.ledger.journal.find(call):  # it has been cut off under this cap before
                raise Unfinished(shortfall)
            with (
                self.ledger.journal.in_flight(worst_case(self.model, call))
                if self._is_remote
                else nullcontext()
            ):
                reply = self.ledger.record(call, self.model, await self._send(pending, call, round))
            self.limiter.succeeded()
            # The budget cut this reply off and not the user's cap, so it is no result.
            if shortfall and reply.finish_reason == "length":
                raise Unfinished(shortfall)
            return reply

    @cached_property
    def _is_remote(self) -> bool:
        return self.settings.address.provider.remote

    @property
    def _streams(self) -> bool:
        return self.model in self.ledger.cut_models if self.settings.stream is None else self.settings.stream

    async def _send(self, pending: PendingCall, call: Call, round: int) -> Reply:
        pending.sent, pending.last_error, started = True, None, time.monotonic()
        try:
            reply = await self.backend.complete(call)
            if reply.is_too_long:
                raise TooLong(reply)
            return reply
        except AttemptError as error:
            transient = isinstance(error, TransientError)
            if error.billed:
                self.ledger.record_fault(call, self.model, error.billed)
            elif error.may_be_billed:
                if transient:
                    self._note_cut(pending, call, error, time.monotonic() - started)
                self.ledger.record_unconfirmed(call, self.model, cut=transient)
            if isinstance(error, TransientError) and error.throttled:
                self.limiter.slow_down(round, error.wait or 0)
            raise
        except asyncio.CancelledError:
            if self._is_remote:
                self.ledger.record_unconfirmed(call, self.model, cut=False)
            raise
        finally:
            pending.sent = False

    def _note_cut(self, pending: PendingCall, call: Call, error: AttemptError, seconds: float) -> None:
        # A quick cut may be a server that is restarting, and the model has had no time to write.
        pending.cuts += (call.stream or self.settings.stream is False) and seconds >= SLOW_FAILURE
        fix = (
            "raise any gateway's time limit, or lower --max-tokens"
            if call.stream
            else "streaming may get it through"
        )
        error.message = (
            f"the {'streamed ' * call.stream}call was cut after {seconds:,.0f} s ({error}); it may have been "
            f"billed, so it counts at its worst case; {fix}"
        )
        if self.settings.stream is None and not self._streams:
            _log.warning(
                "%s: a call was cut after %.0f s. A gateway may cut calls that stay silent, so "
                "this model's calls are streamed from now on (--stream does that from the start)",
                *(self.model, seconds),
            )

    def _pause(self, fault: TransientError, tries: float) -> float:
        if fault.wait and fault.wait > LONGEST_RETRY_AFTER:
            minutes = f"{fault.wait / 60:,.0f} minutes"
            raise Unfinished(f"{self.model} asks for a pause of {minutes}; run the same command after that")
        backoff = min(LONGEST_BACKOFF, FIRST_WAIT * 2 ** min(tries + fault.throttled, 30))
        least = backoff if fault.wait is None else max(fault.wait, backoff / 8)
        return least + random.random() * backoff / 4

    def _failed(self, pending: PendingCall, fault: Exception) -> CallFailed:
        # Calls that failed in an earlier attempt do not count, or they would block the rest forever.
        if not isinstance(fault, PromptRefused) and not pending.failed_before:
            self.limiter.failures += 1
        self.ledger.record_fault(pending.call, self.model)
        if self.limiter.failures >= FAILURES_IN_A_ROW:
            pending.stop_reason = Unfinished(
                f"{self.model}: {self.limiter.failures} calls in a row failed, so the run has stopped; "
                "fix the cause and run the same command again"
            )
        return CallFailed(str(fault), lasting=isinstance(fault, Refused))
