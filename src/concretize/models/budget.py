"""Counts what is spent, and holds a run within its budgets.

A call reserves the most that it can use before it is sent: a token for each byte of the prompt, plus the
cap. It waits while other reservations may still be freed, so a budget slows a run before it stops it.
When the cap no longer fits at all, calls go one at a time under the cap that does, for as long as that is
ample for this model's replies.
"""

import asyncio
import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

from concretize.core.errors import InputError, Unfinished
from concretize.models.calls import Call
from concretize.models.journal import Usage
from concretize.models.settings import Limits, Model

ASSUMED = "assumed for calls that a gateway, a limit or an interrupt cut"

# What a chat template may add to a prompt, its own system message included.
_TEMPLATE_TOKENS = 128
# Where only total costs are known, a prompt token is taken to cost between these shares of a reply token.
_SHARES = (0.1, 1.0)
# A cap is lowered to fit a budget only as far as this, and as this many times the model's largest call.
_LEAST_CAP = 256
_HEADROOM = 2


@dataclass
class _Account:
    """One model's charges.

    `rates` has, for each share, the highest price of a reply token that the reported costs imply. `assumed` has
    the prompt and reply tokens of attempts that are counted at their worst case.
    """

    prices: tuple[float, float] | None = None
    free: bool = False
    prompt_tokens: int = 0
    completion_tokens: int = 0
    recorded_cost: float = 0
    charges: int = 0
    largest: int = 0
    overrun: tuple[int, int] = (0, 0)
    assumed: tuple[int, int] = (0, 0)
    rates: dict[float, float] = field(default_factory=dict)

    def add(self, usage: Usage) -> None:
        self.charges += 1
        self.largest = max(self.largest, usage.prompt_tokens + usage.completion_tokens)
        self.prompt_tokens += usage.prompt_tokens
        self.completion_tokens += usage.completion_tokens
        cost = (
            usage.cost
            if usage.cost is not None
            else self.at_most(usage.prompt_tokens, usage.completion_tokens)
        )
        self.recorded_cost += cost or 0
        for share in _SHARES if usage.cost is not None else ():
            rate = (cost or 0) / max(usage.completion_tokens + share * usage.prompt_tokens, 1)
            self.rates[share] = max(rate, self.rates.get(share, 0))

    def at_most(self, prompt_tokens: int, completion_tokens: int) -> float | None:
        if self.prices:
            return (prompt_tokens * self.prices[0] + completion_tokens * self.prices[1]) / 1e6
        costs = [rate * (completion_tokens + share * prompt_tokens) for share, rate in self.rates.items()]
        return max(costs, default=0 if self.free else None)

    @property
    def cost(self) -> float:
        known = (
            self.at_most(self.prompt_tokens, self.completion_tokens) if self.prices else self.recorded_cost
        )
        return (known or 0) + (self.at_most(*self.assumed) or 0)


def worst_case(model: str, call: Call) -> Usage:
    return Usage(model, call.size + _TEMPLATE_TOKENS, call.cap)


def _needs_prices(name: str) -> InputError:
    return InputError(
        f"--max-cost: {name} does not report its cost; give its --price-in and --price-out "
        "(for a million tokens), or use --max-tokens-total"
    )


class Budget:
    """Counts tokens and money, and admits a call only if its worst case fits the limits.

    The user's prices, where given, apply to all of a model's tokens. Otherwise reported costs count.
    """

    def __init__(self, limits: Limits) -> None:
        self._max_tokens = math.inf if limits.max_tokens_total is None else limits.max_tokens_total
        self._max_cost = math.inf if limits.max_cost is None else limits.max_cost
        self._accounts: defaultdict[str, _Account] = defaultdict(_Account)
        self._reserved: defaultdict[str, list[int]] = defaultdict(lambda: [0, 0])
        self._in_flight = 0
        self._queue = asyncio.Lock()
        self._freed = asyncio.Event()

    def register(self, model: Model) -> None:
        provider, account = model.address.provider, self._accounts[model.name]
        account.free = provider.free
        if model.price_in is not None and model.price_out is not None:
            account.prices = (model.price_in, model.price_out)
        elif model.price_in is not None or model.price_out is not None:
            raise InputError(f"{model.name}: has only one of --price-in and --price-out; give both")
        elif self._max_cost < math.inf and not (provider.free or provider.may_report_cost or account.prices):
            raise _needs_prices(model.name)

    @property
    def tokens(self) -> int:
        counted = sum(
            account.prompt_tokens + account.completion_tokens for account in self._accounts.values()
        )
        return counted + self.assumed_tokens

    @property
    def assumed_tokens(self) -> int:
        return sum(sum(account.assumed) for account in self._accounts.values())

    @property
    def cost(self) -> float:
        return sum(account.cost for account in self._accounts.values())

    def priced(self, usage: Usage) -> Usage:
        account = self._accounts[usage.model]
        return usage._replace(cost=account.at_most(*usage[1:3])) if account.prices else usage

    def charge(self, charges: Iterable[Usage]) -> None:
        for usage in charges:
            self._accounts[usage.model].add(usage)

    def assume(self, worst: Usage) -> None:
        account = self._accounts[worst.model]
        account.assumed = (
            account.assumed[0] + worst.prompt_tokens,
            account.assumed[1] + worst.completion_tokens,
        )

    def note_overrun(self, model: str, *, prompt: int = 0, completion: int = 0) -> None:
        """Makes later calls reserve more, after a server counted more than the worst case.

        A server may add a long prompt of its own, or think beyond the cap. Later calls allow for that.
        """
        account = self._accounts[model]
        account.overrun = (max(account.overrun[0], prompt), max(account.overrun[1], completion))

    def hold(self, worst: Usage, times: int = 1) -> None:
        """Reserves `worst`, or with `times` at -1 releases it."""
        self._reserved[worst.model][0] += times * worst.prompt_tokens
        self._reserved[worst.model][1] += times * worst.completion_tokens

    @asynccontextmanager
    async def reserving(self, worst: Usage) -> AsyncIterator[tuple[int, str | None]]:
        """Reserves a call's worst case for the length of the block.

        Yields the token cap that was reserved and, if that is lower than the call's own, the reason. Raises
        `Unfinished` when no useful cap fits and nothing in flight can make room for one.
        """
        async with self._queue:
            while self._in_flight and (self.shortfall(self._widened(worst)) or self._is_probing(worst.model)):
                self._freed.clear()
                await self._freed.wait()
            if self._cost_is_unknown(worst.model) and self._accounts[worst.model].charges:
                raise _needs_prices(worst.model)
            cap = worst.completion_tokens
            if problem := self.shortfall(self._widened(worst)):
                cap = self._cap_that_fits(worst)
                if cap < max(_LEAST_CAP, _HEADROOM * self._accounts[worst.model].largest):
                    raise Unfinished(problem)
            self.hold(worst := self._widened(worst._replace(completion_tokens=cap)))
            self._in_flight += 1
        try:
            yield cap, problem
        finally:
            self.hold(worst, -1)
            self._in_flight -= 1
            self._freed.set()

    def shortfall(self, worst: Usage) -> str | None:
        """Why `worst` does not fit, if it does not."""
        tokens = worst.prompt_tokens + worst.completion_tokens
        used = self.tokens + sum(map(sum, self._reserved.values()))
        if used + tokens > self._max_tokens:
            return self._explain("--max-tokens-total", self._max_tokens, used, tokens, ",.0f")
        cost = self._accounts[worst.model].at_most(*worst[1:3]) or 0
        spent = self.cost + sum(
            self._accounts[name].at_most(*held) or 0 for name, held in self._reserved.items()
        )
        unknown = self._cost_is_unknown(worst.model)
        if spent + cost > self._max_cost * (1 + 1e-12) or (unknown and spent >= self._max_cost):
            return self._explain("--max-cost", self._max_cost, spent, cost, ".6g")
        return None

    def _cap_that_fits(self, worst: Usage) -> int:
        def too_high(cap: int) -> bool:
            return self.shortfall(self._widened(worst._replace(completion_tokens=cap))) is not None

        return bisect_left(range(worst.completion_tokens), True, key=too_high) - 1

    def _widened(self, worst: Usage) -> Usage:
        prompt, completion = self._accounts[worst.model].overrun
        return Usage(worst.model, worst.prompt_tokens + prompt, worst.completion_tokens + completion)

    def _cost_is_unknown(self, model: str) -> bool:
        return self._max_cost < math.inf and self._accounts[model].at_most(0, 0) is None

    def _is_probing(self, model: str) -> bool:
        """Whether a model's first call is in flight alone, because its cost can only be learnt from the reply."""
        return any(
            self._cost_is_unknown(name) and (name == model or any(held))
            for name, held in self._reserved.items()
        )

    def _explain(self, flag: str, limit: float, used: float, needed: float, style: str) -> str:
        if needed > limit and not used:
            return (
                f"the budget {flag} {limit:{style}} is less than the {needed:{style}} that one call may take; "
                "raise it, or lower --max-tokens"
            )
        assumed = f", with {self.assumed_tokens:,} tokens {ASSUMED}" if self.assumed_tokens else ""
        return (
            f"the budget {flag} {limit:{style}} is reached ({used:{style}} is used{assumed}, and the next call may "
            f"take {needed:{style}}); raise it, or lower --max-tokens, to continue"
        )
