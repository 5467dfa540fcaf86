"""The Inspect task `concretize/gap`.

Each pair gives one sample for each method, side by side, so that `--limit` keeps pairs whole. Inspect imports
this module whenever it looks for plug-ins, so the rest of the package is imported only when the task is made.
"""

import asyncio
from collections import defaultdict
from typing import Any

from inspect_ai import Task, task
from inspect_ai.dataset import MemoryDataset, Sample
from inspect_ai.model import GenerateConfig
from inspect_ai.scorer import CORRECT, INCORRECT, SampleScore, Score, metric, scorer
from inspect_ai.solver import generate

from concretize.core.records import Pair


@task  # type: ignore[untyped-decorator]
def gap(
    pairs: str | None = None,
    family: str | None = None,
    size: str | None = None,
    n: int | None = None,
    seed: int | None = None,
    wording: str | list[str] | None = None,
    methods: str | list[str] = "formal,natural",
    prompts: str | None = None,
    min_dead_ends: int | None = None,
) -> Any:
    """Accuracy on logic problems as code and as stories, and the gap between the two.

    Args:
        pairs: A file of pairs. Without one, the narrator tells new ones.
        family, size, seed, wording, min_dead_ends: Which pairs the narrator tells, as in `concretize build`.
        n: How many pairs. By default 100, or all of the file's.
        methods: Any of those of `concretize eval`.
        prompts: A folder of prompts that replace the built-in ones.
    """
    from concretize.export.task_rows import task_row
    from concretize.integrations.pair_source import chosen_pairs
    from concretize.models.profile import DEFAULT_CAP
    from concretize.puzzles.methods import METHODS
    from concretize.puzzles.prompts import Prompts
    from concretize.runs.grid import read_methods

    asked, texts = read_methods(methods, METHODS), Prompts.load(prompts)
    chosen = chosen_pairs(
        "concretize/gap",
        pairs,
        n,
        family=family,
        size=size,
        seed=seed,
        wordings=wording,
        min_dead_ends=min_dead_ends,
    )
    samples = [_sample(pair, task_row(pair, method, texts)) for pair in chosen for method in asked]
    return Task(
        dataset=MemoryDataset(samples, name=pairs or "narrator"),
        solver=generate(),
        scorer=grade(),
        # Without a cap of ours, some of Inspect's providers stop a reply at 2,048 tokens.
        config=GenerateConfig(temperature=0, max_tokens=DEFAULT_CAP),
    )


def _sample(pair: Pair, asked: dict[str, str]) -> Any:
    metadata = {"set": pair.set_name, "template": pair.cluster, "pair_id": pair.id}
    return Sample(
        id=f"{pair.id}/{asked['method']}",
        input=asked["prompt"],
        target=asked["answer"],
        metadata={**metadata, "method": asked["method"], "pair": asked["pair"]},
    )


@metric(scores="unreduced")  # type: ignore[untyped-decorator]
def accuracies() -> Any:
    """Each method's accuracy, the gap with its 95% interval, and the shares of replies with no answer."""

    def compute(scores: list[SampleScore]) -> dict[str, float]:
        from concretize.puzzles.methods import FORMAL, METHODS, NATURAL

        statuses = [(one.score.metadata or {}).get("status") for one in scores]
        by_method: dict[str, dict[tuple[str, str], list[float]]] = defaultdict(lambda: defaultdict(list))
        # Code that Z3 could not decide is left out, as in `concretize eval`.
        for one in (one for one, status in zip(scores, statuses, strict=True) if status != "error"):
            about = one.sample_metadata
            by_method[about["method"]][about["template"], about["pair_id"]].append(one.score.value == CORRECT)
        figures = {
            method: sum(map(sum, by_pair.values())) / sum(map(len, by_pair.values()))
            for method in METHODS
            if (by_pair := by_method[method])
        }
        lost = {name: statuses.count(name) / len(scores) for name in ("truncated", "format_error") if scores}
        return figures | _gap(by_method[FORMAL.name], by_method[NATURAL.name]) | lost

    return compute


def _gap(*sides: dict[tuple[str, str], list[float]]) -> dict[str, float]:
    """Over the pairs that have a reply on both sides, clustered by template."""
    from concretize.stats.intervals import paired

    clustered: list[dict[str, list[float]]] = [defaultdict(list), defaultdict(list)]
    for key in sorted(sides[0].keys() & sides[1].keys()):
        for side, by_template in zip(sides, clustered, strict=True):
            by_template[key[0]] += side[key]
    found = paired(clustered[0], clustered[1])
    return {"gap": found.value, "gap_low": found.low, "gap_high": found.high} if found else {}


@scorer(metrics=[accuracies()])  # type: ignore[untyped-decorator]
def grade() -> Any:
    """The grader of `concretize eval`. A cut-off reply is not correct."""
    from concretize.export.task_rows import status

    async def score(state: Any, target: Any) -> Any:
        output = state.output
        finish_reason = output.stop_reason if output.choices else None
        found = await asyncio.to_thread(status, state.metadata, output.completion, finish_reason)
        value = CORRECT if found == "correct" else INCORRECT
        return Score(value=value, explanation=found, metadata={"status": found})

    return score
