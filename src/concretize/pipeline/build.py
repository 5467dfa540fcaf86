"""Streams candidates through the stages until enough pairs are kept.

A candidate starts only while fewer pairs are kept or under way than are wanted. So every call goes to a
candidate that a one-at-a-time build would also have tried, and the result is the first pairs in template order
whatever the concurrency.
"""

import asyncio
from collections.abc import AsyncGenerator, Iterator
from contextlib import AsyncExitStack, aclosing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from concretize.core.errors import InputError
from concretize.core.seeds import Rng, digest
from concretize.models.caller import Caller
from concretize.pipeline.backgrounds import Backgrounds
from concretize.pipeline.funnel import Funnel
from concretize.pipeline.recipe import RANDOM, Recipe
from concretize.pipeline.search import ROUND, Search, random_wordings
from concretize.pipeline.stages import Stages, StoryOutcome
from concretize.pipeline.stories import Candidate, told
from concretize.puzzles.narrator import WORDINGS
from concretize.puzzles.prompts import Prompts
from concretize.runs.shards import Shard

# A build gives up after this many times the usual number of rejections in a row, since something has broken.
_STREAK_FACTOR = 20


@dataclass
class _Progress:
    """Counts of candidates, updated as each one ends and not in template order."""

    started: int = 0
    lost: int = 0
    viable: int = 0  # kept, or waiting for a call
    deferred: int = 0
    kept: int = 0
    decided: int = 0
    calls: int = 0  # made for the decided candidates


class Build:
    """Builds one set of pairs. `search_log` is the file in which `--search` saves its choices."""

    def __init__(
        self, caller: Caller, recipe: Recipe, prompts: Prompts, shard: Shard | None, search_log: Path | None
    ) -> None:
        caller.check(*recipe.models)
        self.recipe = recipe
        self.stages = Stages(caller, recipe, prompts, Backgrounds.load(recipe.options["backgrounds"]))
        self.funnel = Funnel(recipe, recipe.share(recipe.wanted, shard))
        self.gave_up = False
        self._shard = shard
        self._pool = [name for name in recipe.wordings if name != RANDOM] or list(WORDINGS)
        self._search = (
            Search(self._pool, f"{self.identity()} {shard}", search_log) if recipe.options["search"] else None
        )
        self._width = caller.limits.concurrency * (len(recipe.models) + 1)
        self._check_inputs()

    def identity(self) -> str:
        """A digest of what decides the pairs. Two builds that differ only in `-n` have the same one."""
        replaced = self.stages.prompts.digests() if self.recipe.translator else {}
        writing = [replaced.get(name) for name in ("translate", "repair", "back-translate")]
        scenes = self.stages.backgrounds.texts if self.recipe.options["backgrounds"] else None
        return digest(self.recipe.identity(), writing, scenes)[:16]

    def _check_inputs(self) -> None:
        """Finds a bad size, or a user's template that the narrator cannot tell, before a call is paid for."""
        for candidate in self.candidates():
            if self.recipe.translator or not self.recipe.models:
                return
            told(candidate, self.recipe)
            if not self.recipe.templates:
                return

    def candidates(self, mapped: Any = map) -> Iterator[Candidate]:
        """Each telling of each template in this shard. `mapped` is `map` or a parallel version of it."""
        recipe, source = self.recipe, self.recipe.source(mapped)
        for template in self._shard.share(source) if self._shard else source:
            for telling in range(recipe.tellings):
                wordings = recipe.wordings
                if RANDOM in wordings:
                    wordings = random_wordings(self._pool, Rng("wordings", recipe.seed, template.id, telling))
                yield Candidate(template, telling, wordings)

    async def outcomes(self) -> AsyncGenerator[StoryOutcome, None]:
        """Each candidate's outcome in template order, until enough pairs are kept or the build gives up."""
        funnel, losing_streak, progress = self.funnel, 0, _Progress()
        async with AsyncExitStack() as stack:
            stack.enter_context(self.stages.caller.forecasting(lambda: self._calls_to_come(progress)))
            ended = await stack.enter_async_context(aclosing(self._in_order(progress)))
            async for outcome in ended:
                funnel.add(outcome)
                if self._search and (rate := outcome.miss_rate) is not None:
                    self._search.learn(outcome.candidate.wordings, rate)
                yield outcome
                losing_streak = 0 if outcome.may_be_kept else losing_streak + 1
                usual = (funnel.tried - losing_streak) / funnel.kept if funnel.kept else 0
                self.gave_up = losing_streak >= self.recipe.options["patience"] + _STREAK_FACTOR * max(
                    0, usual
                )
                if funnel.kept == funnel.wanted:
                    return
                if self.gave_up:
                    # A file that ends just here has run out, which is a normal end.
                    supply = self.recipe.share(self.recipe.supply, self._shard)
                    self.gave_up = not self.recipe.templates or funnel.tried < supply
                    return

    async def _in_order(self, progress: _Progress) -> AsyncGenerator[StoryOutcome, None]:
        candidates = self.candidates()
        running: dict[asyncio.Task[StoryOutcome], int] = {}
        ended: dict[int, StoryOutcome] = {}
        given = 0
        try:
            while True:
                while len(running) < self._width and self._may_start(progress, given):
                    if (candidate := next(candidates, None)) is None:
                        break
                    if self._search:
                        candidate = replace(candidate, wordings=self._search.choose(progress.started))
                    running[asyncio.create_task(self.stages.run(candidate))] = progress.started
                    progress.started += 1
                if not running:
                    return
                for task in (await asyncio.wait(running, return_when=asyncio.FIRST_COMPLETED))[0]:
                    ended[running.pop(task)] = outcome = task.result()
                    progress.deferred += outcome.left == "deferred"
                    progress.viable += outcome.may_be_kept
                    progress.lost += not outcome.may_be_kept
                    if not outcome.left:
                        progress.kept += outcome.kept
                        progress.decided += 1
                        progress.calls += outcome.calls.total()
                while given in ended:
                    yield ended.pop(given)
                    given += 1
        finally:
            for task in running:
                task.cancel()
            await asyncio.gather(*running, return_exceptions=True)

    def _calls_to_come(self, progress: _Progress) -> int:
        """Estimate the remaining calls from the yield so far. With no pair kept yet, assume the next is."""
        least = sum(self.recipe.fewest_calls.values())
        each = progress.calls / progress.kept if progress.kept else progress.calls + least
        total = each * self.funnel.wanted
        if self.recipe.templates and progress.decided:
            stories = self.recipe.share(self.recipe.supply, self._shard)
            total = min(total, stories * progress.calls / progress.decided)
        return max(0, round(total) - self.stages.asked.total())

    def _may_start(self, progress: _Progress, given: int) -> bool:
        recipe = self.recipe
        if progress.started - progress.lost >= self.funnel.wanted + recipe.options["lookahead"]:
            return False
        if recipe.models and not progress.viable and progress.started >= recipe.options["patience"]:
            return False
        if self._search and progress.started % ROUND == 0:
            return given == progress.started and not progress.deferred
        return True

    def raise_if_gave_up(self) -> None:
        if self.gave_up and self.funnel.tried:
            raise InputError(
                f"stopped early, since nothing is being kept: {self.funnel.bottleneck()}; "
                f"correct that, or go on with a --patience above {self.recipe.options['patience']}"
            )
