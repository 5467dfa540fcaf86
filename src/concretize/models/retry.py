"""Takes one call through the gate, the budget and its retries. Nothing else decides to retry."""

import asyncio
import random
from dataclasses import dataclass, replace

from concretize.core.errors import ConcretizeError, ModelError, Unfinished
from concretize.models.budget import worst_case
from concretize.models.calls import (
    Backend,
    Call,
    CallDeferred,
    CallFailed,
    Refused,
    Reply,
    TransientError,
    Unfit,
)
from concretize.models.ledger import Ledger
from concretize.models.rate_limit import Gate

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
    failed_before: bool = False
    trouble: str | None = None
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
        flight.failed_before = self.ledger.journal.failed_before(flight.call)
        # At each fault, how many other calls had got through.
        replies: list[int] = []
        while True:
            try:
                return await self._attempt(flight)
            except Refused as refusal:
                raise self._failed(flight, refusal) from None
            except TransientError as fault:
                if not flight.wanted:
                    raise CallDeferred("the run has stopped") from None
                pause = self._pause(fault, tries)
                replies.append(self.gate.replies)
                if tries >= self.retries:
                    if fault.fatal and replies[0] == replies[-1]:
                        raise ModelError(fault.fatal) from None
                    raise self._failed(flight, fault) from None
                # Being turned away while others get through says little about this call.
                tries += 0.25 if fault.throttled and len(set(replies[-2:])) > 1 else 1
                flight.trouble = str(fault)
            await asyncio.sleep(pause)

    async def _attempt(self, flight: Flight) -> Reply:
        budget = self.ledger.budget
        async with (
            self.gate.slot() as round,
            budget.reserving(worst_case(self.model, flight.call)) as (cap, shortfall),
        ):
            call = replace(flight.call, cap=cap)
            if shortfall and self.ledger.journal.find(call):  # it has been cut off under this cap before
                raise Unfinished(shortfall)
            reply = await self._send(flight, call, round)
            self.gate.succeeded()
            reply = self.ledger.record(call, self.model, reply)
            # The budget cut this reply off and not the user's cap, so it is no result.
            if shortfall and reply.finish_reason == "length":
                raise Unfinished(shortfall)
            return reply

    async def _send(self, flight: Flight, call: Call, round: int) -> Reply:
        flight.sent, flight.trouble = True, None
        try:
            return await self.backend.complete(call)
        except TransientError as fault:
            if fault.billed:
                self.ledger.record_fault(call, self.model, fault.billed)
            if fault.throttled:
                self.gate.slow_down(round, fault.wait or 0)
            raise
        finally:
            flight.sent = False

    def _pause(self, fault: TransientError, tries: float) -> float:
        if fault.wait and fault.wait > LONGEST_RETRY_AFTER:
            minutes = f"{fault.wait / 60:,.0f} minutes"
            raise Unfinished(f"{self.model} asks for a pause of {minutes}; run the same command after that")
        backoff = min(LONGEST_BACKOFF, FIRST_WAIT * 2 ** min(tries + fault.throttled, 30))
        least = backoff if fault.wait is None else max(fault.wait, backoff / 8)
        return least + random.random() * backoff / 4

    def _failed(self, flight: Flight, fault: Exception) -> CallFailed:
        # Calls that failed in an earlier attempt do not count, or they would block the rest forever.
        if not isinstance(fault, Unfit) and not flight.failed_before:
            self.gate.failures += 1
        self.ledger.record_fault(flight.call, self.model)
        if self.gate.failures >= FAILURES_IN_A_ROW:
            flight.verdict = Unfinished(
                f"{self.model}: {self.gate.failures} calls in a row failed, so the run has stopped; "
                "mend the cause and run the same command again"
            )
        return CallFailed(str(fault), lasting=isinstance(fault, Refused))
