"""Puts pairs to models by each method, and grades the replies."""

import asyncio
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from concretize.core.records import Pair
from concretize.logic.printer import show
from concretize.logic.reader import read_code
from concretize.models.caller import Caller
from concretize.models.calls import NoReply, Reply
from concretize.models.settings import Model
from concretize.puzzles.judge import read_judgement
from concretize.puzzles.methods import METHODS
from concretize.puzzles.prompts import Prompts, user
from concretize.runs.folder import RunFolder
from concretize.runs.grid import Grid, reply_fields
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


def balanced(pairs: Sequence[Pair]) -> list[Pair]:
    """The first pair of every set, then the second of each, and so on."""
    seen: Counter[str] = Counter()
    ranks = []
    for pair in pairs:
        ranks.append(seen[pair.set_name])
        seen[pair.set_name] += 1
    return [pair for _, pair in sorted(zip(ranks, pairs, strict=True), key=lambda ranked: ranked[0])]


async def ask(
    caller: Caller, evaluation: Evaluation, pair: Pair, model: Model, method: str, sample: int
) -> Reply:
    """The stage is `evaluate`, so a hardness filter's rollouts are never reused here."""
    return await caller.ask(model, "evaluate", user(evaluation.prompts.solve(pair, method)), sample)


async def evaluate(caller: Caller, pairs: Sequence[Pair], evaluation: Evaluation) -> Results:
    async def answer(pair: Pair, model: Model, method: str, sample: int) -> dict[str, Any]:
        reply = await ask(caller, evaluation, pair, model, method, sample)
        score = METHODS[method].score
        if METHODS[method].writes_code:  # it may wait for Z3
            fields = await asyncio.to_thread(score, pair, reply.text, reply.finish_reason)
        else:
            fields = score(pair, reply.text, reply.finish_reason)
            if evaluation.judge and fields["status"] == "wrong":
                prompt = _judge_prompt(evaluation.prompts, pair, method, reply, fields["violated"])
                fields |= await _judged(caller, evaluation.judge, prompt)
        return reply_fields(reply) | fields

    results = Results(pair.id for pair in pairs)
    await evaluation.grid.ask_all(caller, [(pair.id, pair) for pair in balanced(pairs)], answer, results)
    return results


def _judge_prompt(prompts: Prompts, pair: Pair, method: str, reply: Reply, violated: Sequence[int]) -> str:
    text = f"{reply.reasoning or ''}\n{reply.text}".strip()
    if len(text) > 2 * _JUDGED_END:
        text = f"{text[:_JUDGED_END]}\n[the middle is left out]\n{text[-_JUDGED_END:]}"
    constraints = read_code(pair.code).constraints
    return prompts.judge(prompts.solve(pair, method), text, (show(constraints[index]) for index in violated))


async def _judged(caller: Caller, judge: Model, prompt: str) -> dict[str, Any]:
    """Without a verdict the miss stays unclassified, and its grade stands."""
    caller.expect(1)
    try:
        reply = await caller.ask(judge, "judge", user(prompt))
    except NoReply:
        return {}
    cause = read_judgement(reply.text, reply.finish_reason)
    return {"cause": cause, "judge": judge.name} if cause else {}


def refuse_other_pairs(run: Path, pairs: Sequence[Pair]) -> None:
    # Until diagnose uses RunFolder.
    RunFolder(run, "").check_pairs(pairs)
