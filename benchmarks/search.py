"""Calls for each hard pair with `--search`, beside `--wording random`, on solvers with planted weaknesses.

    python benchmarks/search.py

The build, the narrator and the stopping rule are the real ones. The solver is simulated: it passes 9 times in 10,
and 2 in 10 when the story has all the wordings of one of its weaknesses.
"""

import asyncio
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from statistics import mean

from concretize.core.records import GradeStatus
from concretize.core.seeds import Rng
from concretize.models.caller import Caller
from concretize.models.settings import Model
from concretize.pipeline.build import Build
from concretize.pipeline.difficulty import PassCount, measure
from concretize.pipeline.recipe import Recipe
from concretize.pipeline.stages import Stages, StoryOutcome
from concretize.puzzles.methods import Method
from concretize.puzzles.prompts import Prompts

PAIRS, SEEDS = 100, range(5)
WEAKNESSES = {
    "one wording": [{"double-negation"}],
    "either of two": [{"aliases"}, {"padding"}],
    "two together": [{"conditionals", "distractors"}],
    "one, or two together": [{"symbols"}, {"typos", "dialogue"}],
}


@dataclass(frozen=True, kw_only=True)
class Simulated(Stages):
    weaknesses: list[set[str]]

    async def _tally(self, outcome: StoryOutcome, solver: Model, method: Method, stage: str) -> PassCount:
        weak = any(weakness <= set(outcome.candidate.wordings) for weakness in self.weaknesses)
        rng = Rng("solver", outcome.row["id"])

        async def draw(sample: int) -> GradeStatus:
            outcome.calls[stage] += 1
            return "correct" if rng.random() < (0.2 if weak else 0.9) else "wrong"

        return await measure(self.recipe.rule, draw)


async def build(weaknesses: list[set[str]], **options: object) -> tuple[float, int, float]:
    """Calls for each hard pair, the combinations among those pairs, and the share of the commonest."""
    recipe = Recipe({"n": PAIRS, "solver": "batch/simulated@unused", "patience": 1000, **options})
    job = Build(Caller(Path("unused"), dry_run=True), recipe, Prompts(), None, None)
    job.stages = Simulated(**vars(job.stages), weaknesses=weaknesses)
    kept = Counter([outcome.candidate.wordings async for outcome in job.outcomes() if outcome.kept])
    return job.funnel.calls.total() / kept.total(), len(kept), max(kept.values()) / kept.total()


async def main() -> None:
    print(f"{PAIRS} hard pairs, mean of {len(SEEDS)} seeds; each cell is random / search")
    print(f"{'weakness':<22}{'calls a pair':>16}{'ratio':>7}{'combinations':>14}{'commonest':>12}")
    for name, weaknesses in WEAKNESSES.items():
        arms = []
        for options in ({"wordings": "random"}, {"search": True}):
            runs = [await build(weaknesses, seed=seed, **options) for seed in SEEDS]
            arms.append([mean(column) for column in zip(*runs, strict=True)])
        (calls, kinds, top), (searched, searched_kinds, searched_top) = arms
        print(
            f"{name:<22}{f'{calls:.1f} / {searched:.1f}':>16}{searched / calls:>7.2f}"
            f"{f'{kinds:.0f} / {searched_kinds:.0f}':>14}{f'{top:.0%} / {searched_top:.0%}':>12}"
        )


if __name__ == "__main__":
    asyncio.run(main())
