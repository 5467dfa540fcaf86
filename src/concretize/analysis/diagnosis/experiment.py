"""Makes the calls of a diagnosis.

`natural` is asked of every telling and `formal` once for each template, since its prompt is the same for all
tellings. `abstract` comes last, for the wordings that did harm.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any

from concretize.analysis.diagnosis.design import PLAIN, DiagnosisDetails, tell, tellings
from concretize.analysis.diagnosis.effects import Outcomes, effects
from concretize.analysis.diagnosis.size_probe import find_size
from concretize.core.records import Pair, Template
from concretize.logic.generate import Spec, take
from concretize.models.caller import Caller
from concretize.models.calls import NoReply
from concretize.models.settings import Model
from concretize.pipeline.evaluate import Evaluation, graded
from concretize.pipeline.recipe import Recipe
from concretize.puzzles.methods import ABSTRACT, FORMAL, NATURAL
from concretize.runs.results import Results
from concretize.runs.shards import Shard


@dataclass
class Experiment:
    caller: Caller
    evaluation: Evaluation
    recipe: Recipe
    spec: Spec
    shard: Shard | None
    outcomes: Outcomes = field(default_factory=Outcomes)
    methods: list[str] = field(default_factory=list)

    @property
    def templates(self) -> int:
        """How many templates are told."""
        return self.recipe.n or self.recipe.wanted // self.recipe.tellings

    async def sized(self, details: DiagnosisDetails) -> DiagnosisDetails:
        """`details` with the size that the search finds, which is None while calls are left."""
        size, probes = await find_size(self.spec, self.recipe.seed, self.recipe.wanted, self._solves)
        return details.model_copy(update={"size": size, "search": probes})

    def pairs(self, details: DiagnosisDetails) -> list[Pair]:
        """Every story of the diagnosis, at the family's default size while none has been found."""
        recipe = self.recipe
        templates = (
            islice(recipe.source(), self.templates)
            if recipe.templates
            else take(self.spec.at(details.size or self.spec.size), recipe.seed, recipe.wanted)
        )
        share = self.shard.share(templates) if self.shard else templates
        return tellings(share, details.wordings, recipe.style(()), recipe.seed, recipe.tellings)

    async def run(self, pairs: Sequence[Pair], details: DiagnosisDetails) -> tuple[Results, int]:
        """The rows, and the number of calls that have none yet."""
        results, before = Results(pair.id for pair in pairs), self.caller.deferred
        await self._ask(pairs, NATURAL.name, {PLAIN, *details.wordings}, results)
        complete = self.caller.deferred == before
        await self._ask(pairs, FORMAL.name, {PLAIN}, results)
        # A stopped caller answers from the journal alone, which costs nothing.
        if chosen := self._for_abstract(details, settled=complete or self.caller.stopped):
            await self._ask(pairs, ABSTRACT.name, {PLAIN, *chosen}, results)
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
            fields = await graded(self.caller, self.evaluation, pair, model, method, sample)
            self.outcomes.add(pair.set_name, method, pair.cluster, fields["status"])
            return fields

        self.methods.append(method)
        items = [(pair.id, pair) for pair in pairs if pair.set_name in wordings]
        await replace(self.evaluation.grid, methods=(method,)).ask_all(self.caller, items, answer, results)

    async def _solves(self, template: Template) -> bool | None:
        self.caller.expect(1)
        pair = tell(template, PLAIN, self.recipe.style(()), self.recipe.seed)
        try:
            fields = await graded(
                self.caller, self.evaluation, pair, self.evaluation.grid.models[0], FORMAL.name, 0
            )
        except NoReply:
            return None
        return bool(fields["status"] == "correct")
