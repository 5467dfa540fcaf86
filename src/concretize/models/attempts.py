"""Takes one call through the gate, the budget and its retries. This is the one place that decides to retry."""

import asyncio
import random
from dataclasses import dataclass

from concretize.core.errors import ConcretizeError, ModelError, Unfinished
from concretize.models.budget import worst_case
from concretize.models.calls import Backend, Call, CallDeferred, CallFailed, Passing, Refused, Reply, Unfit
from concretize.models.gate import Gate
from concretize.models.ledger import Ledger

FIRST_WAIT = 0.5
LONGEST_BACKOFF = 60
LONGEST_RETRY_AFTER = 1800
FAILURES_IN_A_ROW = 50


@dataclass
class Flight:
    """A call on its way. While it is `sent` it is being paid for, so its reply is worth waiting for."""

    call: Call
    askers: int = 0
    sent: bool = False
    wanted: bool = True
    # Set when this call's outcome shows that the run should stop.
    verdict: ConcretizeError | None = None


@dataclass
class Route:
    """The way to one model."""

    model: str
    backend: Backend
    gate: Gate
    ledger: Ledger
    retries: int

    async def fetch(self, flight: Flight) -> Reply:
        tries = 0.0
        replies_at_start = self.gate.replies
        while True:
            replies = self.gate.replies
            try:
                return await self._attempt(flight)
            except Refused as refusal:
                raise self._failed(flight, refusal) from None
            except Passing as fault:
                if not flight.wanted:
                    raise CallDeferred("the run has stopped") from None
                if tries >= self.retries:
                    if fault.fatal and self.gate.replies in (replies, replies_at_start):
                        raise ModelError(fault.fatal) from None
                    raise self._failed(flight, fault) from None
                await asyncio.sleep(self._pause(fault, tries))
                # Being turned away while others get through says little about this call.
                tries += 0.25 if fault.throttled and self.gate.replies > replies else 1

    async def _attempt(self, flight: Flight) -> Reply:
        call, budget = flight.call, self.ledger.budget
        async with self.gate.slot() as round, budget.reserving(worst_case(self.model, call)):
            flight.sent = True
            try:
                reply = await self.backend.complete(call)
            except Passing as fault:
                if fault.billed:
                    self.ledger.record_fault(call, self.model, fault.billed)
                if fault.throttled:
                    self.gate.slow_down(round, fault.wait or 0)
                raise
            finally:
                flight.sent = False
            self.gate.succeeded()
            return self.ledger.record(call, self.model, reply)

    def _pause(self, fault: Passing, tries: float) -> float:
        if fault.wait and fault.wait > LONGEST_RETRY_AFTER:
            minutes = f"{fault.wait / 60:,.0f} minutes"
            raise Unfinished(f"{self.model} asks for a pause of {minutes}; run the same command after that")
        backoff = min(LONGEST_BACKOFF, FIRST_WAIT * 2 ** min(tries + fault.throttled, 30))
        least = backoff if fault.wait is None else max(fault.wait, backoff / 8)
        return least + random.random() * backoff / 4

    def _failed(self, flight: Flight, fault: Exception) -> CallFailed:
        # Calls that failed in an earlier attempt do not count, or they would block the ones behind them forever.
        if not isinstance(fault, Unfit) and not self.ledger.journal.failed_before(flight.call):
            self.gate.failures += 1
        self.ledger.record_fault(flight.call, self.model)
        if self.gate.failures >= FAILURES_IN_A_ROW:
            flight.verdict = Unfinished(
                f"{self.model}: {self.gate.failures} calls in a row failed, so the run has stopped; "
                "mend the cause and run the same command again"
            )
        return CallFailed(str(fault))
