"""The calls of a diagnosis, and no more of them than it needs.

`natural` is asked of every telling and `formal` once for each template, since its prompt is the same for all
tellings. `abstract` comes last, for the wordings that did harm.
"""

import asyncio
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from concretize.analysis.diagnosis.design import PLAIN, DiagnosisDetails, tell, tellings
from concretize.analysis.diagnosis.effects import Outcomes, effects
from concretize.analysis.diagnosis.size_probe import find_size
from concretize.core.records import Pair, Template
from concretize.logic.generate import Spec, take
from concretize.models.caller import Caller
from concretize.models.calls import NoReply
from concretize.models.settings import Model
from concretize.puzzles.methods import score
from concretize.puzzles.prompts import Prompts, user
from concretize.runs.grid import Grid, reply_fields
from concretize.runs.results import Results
from concretize.runs.shards import Shard


@dataclass
class Experiment:
    caller: Caller
    model: Model
    spec: Spec
    n: int
    seed: int
    samples: int
    prompts: Prompts
    shard: Shard | None
    outcomes: Outcomes = field(default_factory=Outcomes)
    methods: list[str] = field(default_factory=list)

    async def sized(self, details: DiagnosisDetails) -> DiagnosisDetails:
        """`details` with the size that the search finds, which is None while calls are left."""
        size, probes = await find_size(self.spec, self.seed, self.n, self._solves)
        return details.model_copy(update={"size": size, "search": probes})

    def pairs(self, details: DiagnosisDetails) -> list[Pair]:
        templates = take(replace(self.spec, size=details.size), self.seed, self.n)
        return tellings(self.shard.share(templates) if self.shard else templates, details.wordings, self.seed)

    async def run(self, pairs: Sequence[Pair], details: DiagnosisDetails) -> tuple[Results, int]:
        """The rows, and the number of calls that have none yet."""
        results, before = Results(pair.id for pair in pairs), self.caller.deferred
        await self._ask(pairs, "natural", {PLAIN, *details.wordings}, results)
        complete = self.caller.deferred == before
        await self._ask(pairs, "formal", {PLAIN}, results)
        # A stopped caller answers from the journal alone, which costs nothing.
        if lossy := self._for_abstract(details, settled=complete or self.caller.stopped):
            await self._ask(pairs, "abstract", {PLAIN, *lossy}, results)
        return results, self.caller.deferred - before

    def _for_abstract(self, details: DiagnosisDetails, settled: bool) -> list[str]:
        if details.abstract == "all":
            return details.wordings
        if details.abstract == "none" or not settled:
            return []
        found = effects(self.outcomes, details.wordings, details.margin)
        return [effect.wording for effect in found if effect.verdict == "harmful"]

    async def _ask(
        self, pairs: Sequence[Pair], method: str, wordings: Collection[str], results: Results
    ) -> None:
        async def answer(pair: Pair, model: Model, method: str, sample: int) -> dict[str, Any]:
            fields = await self._graded(pair, method, sample)
            self.outcomes.add(pair.set_name, method, pair.cluster, fields["status"])
            return fields

        self.methods.append(method)
        items = [(pair.id, pair) for pair in pairs if pair.set_name in wordings]
        await Grid((self.model,), (method,), self.samples).ask_all(self.caller, items, answer, results)

    async def _solves(self, template: Template) -> bool | None:
        self.caller.expect(1)
        try:
            fields = await self._graded(tell(template, PLAIN, self.seed), "formal", 0)
        except NoReply:
            return None
        return bool(fields["status"] == "correct")

    async def _graded(self, pair: Pair, method: str, sample: int) -> dict[str, Any]:
        reply = await self.caller.ask(self.model, "evaluate", user(self.prompts.solve(pair, method)), sample)
        return reply_fields(reply) | await asyncio.to_thread(
            score, pair, method, reply.text, reply.finish_reason
        )
