"""Puts pairs to models by each method, and grades the replies."""

import asyncio
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from concretize.core.records import Pair
from concretize.data.pairs import PackedPairs
from concretize.logic.printer import show
from concretize.logic.reader import read_code
from concretize.models.caller import Caller
from concretize.models.calls import NoReply, Reply
from concretize.models.settings import Model
from concretize.puzzles.judge import read_judgement
from concretize.puzzles.methods import FORMAL, METHODS
from concretize.puzzles.prompts import Prompts, user
from concretize.runs.grid import Grid, in_turn, result_fields
from concretize.runs.results import Results

# A judge reads at most this many characters from each end of a reply and its reasoning.
_JUDGED_END = 30_000


@dataclass(frozen=True)
class Evaluation:
    grid: Grid
    prompts: Prompts = field(default_factory=Prompts)
    judge: Model | None = None

    @property
    def models(self) -> tuple[Model, ...]:
        return (*self.grid.models, *([self.judge] if self.judge else []))

    def check(self, pairs: Iterable[Pair]) -> None:
        """Raise, before any call, for a pair whose code a method such as `formal-as-told` cannot rewrite."""
        if codes := [
            code for name in self.grid.methods if name != FORMAL.name and (code := METHODS[name].code)
        ]:
            for pair in pairs:
                for code in codes:
                    code(pair)


def balanced(pairs: Sequence[Pair]) -> list[Pair]:
    """The pairs with their sets interleaved, so that a run which stops early has some of each."""
    return [pairs[index] for index in in_turn([pair.set_name for pair in pairs])]


async def ask(
    caller: Caller, evaluation: Evaluation, pair: Pair, model: Model, method: str, sample: int
) -> Reply:
    """Make one call. It is journalled under the stage `evaluate`, so it never reuses a build's rollouts."""
    return await caller.ask(model, "evaluate", user(evaluation.prompts.solve(pair, method)), sample)


async def graded(
    caller: Caller, evaluation: Evaluation, pair: Pair, model: Model, method: str, sample: int
) -> dict[str, Any]:
    """Make one call, and give the fields of its result."""
    reply = await ask(caller, evaluation, pair, model, method, sample)
    score = partial(METHODS[method].score, pair, reply.text, reply.finish_reason)
    if METHODS[method].writes_code:  # it may wait for Z3
        return result_fields(reply, await asyncio.to_thread(score))
    grade = score()
    if evaluation.judge and grade["status"] == "wrong":
        prompt = _judge_prompt(evaluation.prompts, pair, method, reply, grade.get("violated") or ())
        grade |= await _judged(caller, evaluation.judge, prompt)
    return result_fields(reply, grade)


async def evaluate(caller: Caller, pairs: PackedPairs, evaluation: Evaluation) -> Results:
    async def answer(index: int, model: Model, method: str, sample: int) -> dict[str, Any]:
        return await graded(caller, evaluation, pairs[index], model, method, sample)

    results = Results(pairs.ids)
    await evaluation.grid.ask_all(
        caller, [(pairs.ids[index], index) for index in in_turn(pairs.sets)], answer, results
    )
    return results


def _judge_prompt(prompts: Prompts, pair: Pair, method: str, reply: Reply, violated: Sequence[int]) -> str:
    text = f"{reply.reasoning or ''}\n{reply.text}".strip()
    if len(text) > 2 * _JUDGED_END:
        text = f"{text[:_JUDGED_END]}\n[the middle is left out]\n{text[-_JUDGED_END:]}"
    constraints = read_code(pair.code).constraints
    return prompts.judge(prompts.solve(pair, method), text, (show(constraints[index]) for index in violated))


async def _judged(caller: Caller, judge: Model, prompt: str) -> dict[str, Any]:
    """The cause that the judge gives for a miss. With no verdict, the miss stays unclassified."""
    caller.expect(1)
    try:
        reply = await caller.ask(judge, "judge", user(prompt))
    except NoReply:
        return {}
    cause = read_judgement(reply.text, reply.finish_reason)
    return {"cause": cause, "judge": judge.name} if cause else {}
