"""Calls for each hardness decision, beside the paper's 16, on simulated solvers with evenly spread pass rates.

python benchmarks/rollouts.py
"""

import asyncio

from concretize.core.records import GradeStatus
from concretize.core.seeds import Rng
from concretize.pipeline.difficulty import HardnessRule, measure

PUZZLES = 20_000
RULES = {
    "all 16 (the paper, --all-rollouts)": HardnessRule(exhaustive=True),
    "stop when certain (the default)": HardnessRule(),
    "--risk 0.01": HardnessRule(risk=0.01),
    "--risk 0.05": HardnessRule(risk=0.05),
}


async def decide(rule: HardnessRule, puzzle: int) -> tuple[int, bool]:
    """The calls made, and whether the decision is that of all 16 rollouts."""
    rng, rate = Rng("rollouts", puzzle), (puzzle + 0.5) / PUZZLES
    passed = [rng.random() < rate for _ in range(16)]

    async def draw(sample: int) -> GradeStatus:
        return "correct" if passed[sample] else "wrong"

    tally = await measure(rule, draw)
    return tally.passes + tally.misses, tally.hard == (sum(passed) <= 7)


async def main() -> None:
    print(f"{'rule':<36}{'calls':>7}{'same decision':>15}")
    for name, rule in RULES.items():
        calls, agreed = zip(*[await decide(rule, puzzle) for puzzle in range(PUZZLES)], strict=True)
        print(f"{name:<36}{sum(calls) / PUZZLES:>7.2f}{sum(agreed) / PUZZLES:>15.2%}")


if __name__ == "__main__":
    asyncio.run(main())
