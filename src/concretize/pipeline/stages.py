"""Takes one telling of one template through the stages of the paper's Figure 2.

Each stage is paid for only by a story that passed the cheaper ones before it.
"""

import asyncio
from collections import Counter
from dataclasses import dataclass, field
from typing import Any, Literal, cast

from concretize.core.reasoning_tags import finished_text
from concretize.core.records import Difficulty, GradeStatus, Origin, Pair
from concretize.data.pairs import EASY, variables_of
from concretize.logic.matching.matcher import Verdict, match
from concretize.models.caller import Caller
from concretize.models.calls import CallDeferred, CallFailed, Reply
from concretize.models.settings import Model
from concretize.pipeline.backgrounds import Backgrounds
from concretize.pipeline.difficulty import PassCount, measure
from concretize.pipeline.recipe import Recipe
from concretize.pipeline.stories import Candidate, bare_row, told
from concretize.puzzles import guards
from concretize.puzzles.methods import FORMAL, NATURAL, Method
from concretize.puzzles.parse_story import Story, read_story
from concretize.puzzles.prompts import Prompts, user

# Why a story is rejected, in the order of the stages.
UNWRITTEN, MALFORMED, UNFAITHFUL, UNDECIDED, CONTROL, AUDIT = (
    "unwritten",
    "malformed",
    "unfaithful",
    "undecided",
    "control",
    "audit",
)


@dataclass
class StoryOutcome:
    """What became of one candidate.

    `row` is the pair as far as it got, and `stage` is where it was rejected, if it was. `left` is set when a call
    has no reply yet, so nothing is decided. A `refused` call will likely be refused again, so the build starts
    another candidate. After a `failed` or `deferred` call it does not, since that one may turn out not to be needed.
    """

    candidate: Candidate
    row: dict[str, Any]
    stage: str | None = None
    reason: str = ""
    left: Literal["refused", "failed", "deferred"] | None = None
    tally: PassCount | None = None
    calls: Counter[str] = field(default_factory=Counter)
    tokens: int = 0

    @property
    def kept(self) -> bool:
        return self.stage is None and self.left is None

    @property
    def may_be_kept(self) -> bool:
        return self.stage is None and self.left != "refused"

    @property
    def miss_rate(self) -> float | None:
        """What a search learns. A story whose rollouts could not be graded is as useless to it as an easy one."""
        if self.tally:
            return self.tally.misses / (self.tally.passes + self.tally.misses)
        return 0.0 if self.stage == UNDECIDED else None


class _Rejected(Exception):
    def __init__(self, stage: str, reason: str) -> None:
        self.stage, self.reason = stage, reason


def _disagreement(verdict: Verdict) -> str:
    if verdict.status != "different":
        return f"the back-translation is {verdict.status}: {verdict.reason}"
    sides = (("lacks", verdict.missing), ("adds", verdict.extra))
    details = "; ".join(f"it {verb} {', '.join(lines)}" for verb, lines in sides if lines)
    return f"the back-translation differs: {details or verdict.reason}"


@dataclass(frozen=True)
class Stages:
    caller: Caller
    recipe: Recipe
    prompts: Prompts
    backgrounds: Backgrounds
    asked: Counter[str] = field(default_factory=Counter)

    def request(self, candidate: Candidate) -> tuple[str, str]:
        """The translator's prompt, and the background in it."""
        background = self.backgrounds.pick(self.recipe.seed, candidate.template.id, candidate.telling)
        return self.prompts.translate(candidate.template, background), background

    async def run(self, candidate: Candidate) -> StoryOutcome:
        outcome = StoryOutcome(candidate, bare_row(candidate, self.recipe))
        try:
            await self._write(outcome)
            if solver := self.recipe.solver:
                await self._roll_out(outcome, solver)
                if self.recipe.options["control"]:
                    await self._control(outcome, solver)
            if auditor := self.recipe.auditor:
                await self._audit(outcome, auditor)
        except _Rejected as rejection:
            outcome.stage, outcome.reason = rejection.stage, rejection.reason
        except CallFailed as failure:
            outcome.left = "refused" if failure.lasting else "failed"
            outcome.reason = f"a call failed: {failure}"
        except CallDeferred:
            outcome.left = "deferred"
        return outcome

    async def _ask(
        self, outcome: StoryOutcome, model: Model, stage: str, prompt: str, sample: int = 0
    ) -> Reply:
        self.caller.expect(1)
        self.asked[stage] += 1
        reply = await self.caller.ask(model, stage, user(prompt), sample)
        outcome.calls[stage] += 1
        outcome.tokens += reply.prompt_tokens + reply.completion_tokens
        return reply

    async def _write(self, outcome: StoryOutcome) -> None:
        """Put a well-formed story in `outcome`, checked by the back-translator if there is one."""
        recipe = self.recipe
        request, _ = self.request(outcome.candidate)
        prompt = request
        for repairs in range(recipe.options["repairs"] + 1 if recipe.translator else 1):
            if recipe.translator:
                await self._translate(outcome, recipe.translator, prompt, repairs)
            else:
                outcome.row = told(outcome.candidate, recipe)
            if not recipe.back_translator:
                return
            verdict = await self._back_translate(outcome, recipe.back_translator, "back-translate")
            if verdict.status == "same":
                outcome.row["made"]["back_translator"] = recipe.back_translator.name
                return
            if verdict.status != "different":
                break  # the story may be sound, so there is nothing to tell the translator
            story = Story(outcome.row["content"], outcome.row["definitions"])
            prompt = self.prompts.repair(request, story, verdict.missing, verdict.extra)
        raise _Rejected(UNFAITHFUL, _disagreement(verdict))

    async def _translate(self, outcome: StoryOutcome, translator: Model, prompt: str, repairs: int) -> None:
        candidate, recipe = outcome.candidate, self.recipe
        stage = f"repair {repairs}" if repairs else "translate"
        reply = await self._ask(outcome, translator, stage, prompt, candidate.telling)
        names = variables_of(candidate.template)
        if finished_text(reply.text, reply.finish_reason) is None:
            raise _Rejected(
                UNFAITHFUL if repairs else UNWRITTEN, "the translator was cut off: raise --max-tokens"
            )
        story = read_story(reply.text, names)
        made = Origin(
            writer=translator.name,
            seed=recipe.seed,
            telling=candidate.telling,
            background=self.request(candidate)[1][:100],
            repairs=repairs,
            quotes_symbols=guards.quoted_symbol(story, names) is not None,
        )
        outcome.row |= {"content": story.content, "definitions": story.definitions}
        outcome.row["made"] = made.model_dump(mode="json", exclude_none=True)
        if fault := guards.fault(story, names, allow_symbols=recipe.options["allow_symbols"]):
            raise (
                _Rejected(UNFAITHFUL, f"a repair is malformed: {fault}")
                if repairs
                else _Rejected(MALFORMED, fault)
            )

    async def _back_translate(self, outcome: StoryOutcome, model: Model, stage: str) -> Verdict:
        """Match the model's code with the template. Unreadable code is not the story's fault, so ask twice."""
        row = outcome.row
        prompt = self.prompts.back_translate(row["content"], row["definitions"], row["family"], row["code"])
        for _ in range(2):
            reply = await self._ask(outcome, model, stage, prompt)
            if finished_text(reply.text, reply.finish_reason) is None:
                lost_at = AUDIT if stage == "audit" else UNFAITHFUL
                raise _Rejected(lost_at, "the back-translation was cut off: raise --max-tokens")
            verdict = await asyncio.to_thread(match, row["code"], reply.text)
            if verdict.status != "unreadable":
                break
            prompt += f"\n\nAn earlier try could not be read ({verdict.reason}), so keep the code plain."
        return verdict

    async def _tally(self, outcome: StoryOutcome, solver: Model, method: Method, stage: str) -> PassCount:
        pair = Pair.model_validate(outcome.row)
        prompt = self.prompts.solve(pair, method.name)

        async def draw(sample: int) -> GradeStatus:
            reply = await self._ask(outcome, solver, stage, prompt, sample)
            return cast(GradeStatus, method.score(pair, reply.text, reply.finish_reason)["status"])

        tally = await measure(self.recipe.rule, draw)
        if tally.hard is None:
            reason = (
                f"too many rollouts were cut off or malformed: {tally.ungraded} on the {method.name} form"
            )
            raise _Rejected(UNDECIDED if method.shows_story else CONTROL, reason)
        return tally

    async def _roll_out(self, outcome: StoryOutcome, solver: Model) -> None:
        outcome.tally = tally = await self._tally(outcome, solver, NATURAL, "rollout")
        drawn = tally.passes + tally.misses
        outcome.row["difficulty"] = Difficulty(
            solver=solver.name,
            temperature=solver.temperature,
            passes=tally.passes,
            rollouts=drawn,
            hard=cast(bool, tally.hard),
            filtered=True,
            stopped_early=drawn < self.recipe.options["rollouts"],
        ).model_dump(exclude_none=True)
        if not tally.hard:
            raise _Rejected(EASY, f"the solver finds it easy: {tally.passes} passes in {drawn}")

    async def _control(self, outcome: StoryOutcome, solver: Model) -> None:
        tally = await self._tally(outcome, solver, FORMAL, "control")
        outcome.row["difficulty"]["control_passed"] = not tally.hard
        if tally.hard:
            drawn = tally.passes + tally.misses
            raise _Rejected(
                CONTROL, f"the solver fails the formal twin too: {tally.passes} passes in {drawn}"
            )

    async def _audit(self, outcome: StoryOutcome, auditor: Model) -> None:
        verdict = await self._back_translate(outcome, auditor, "audit")
        outcome.row["made"]["auditor"] = auditor.name
        if verdict.status != "same":
            raise _Rejected(AUDIT, _disagreement(verdict))
