"""Times the default generator beside the paper's algorithms on Z3, in CPU time, in interleaved rounds.

Usage: python benchmarks/generate.py. Exits with 1 if a target is missed.
"""

import sys
import time
from statistics import mean

from concretize import generate
from concretize.logic.generate import Spec

ROUNDS = 5
# For each size: templates a round from ours and from the paper's, and the speed-up that we aim for.
PLAN = {
    "3x3": (400, 30, 30),
    "3x5": (400, 15, 30),
    "5x5": (400, 10, 30),
    "3i3b": (400, 30, 30),
    "3i3b3g": (400, 12, 100),
}


def measure(size, counts):
    seconds, made = dict.fromkeys(counts, 0.0), {generator: [] for generator in counts}
    for seed in range(ROUNDS):
        for generator, n in counts.items():
            start = time.process_time()
            made[generator] += generate(size=size, n=n, seed=seed, generator=generator)
            seconds[generator] += time.process_time() - start
    return {generator: 1000 * seconds[generator] / len(made[generator]) for generator in counts}, made


def describe(templates):
    ranges = len(Spec(size=templates[0].size).schema.ranges)
    constraints = mean(template.code.count("solver.add") - ranges for template in templates)
    true = mean(value for t in templates for value in t.solution.values() if isinstance(value, bool))
    return f"{constraints:.1f} | {true:.0%}"


def main():
    list(generate(n=1, generator="paper"))  # loads Z3 outside the timing
    print("| Size | Ours, ms | Constraints | True | Paper's, ms | Constraints | True | Speed-up | Target |")
    print("|---" * 9 + "|")
    missed = False
    for size, (ours, papers, target) in PLAN.items():
        ms, made = measure(size, {"fast": ours, "paper": papers})
        speed_up = ms["paper"] / ms["fast"]
        missed |= speed_up < target
        print(
            f"| {size} | {ms['fast']:.2f} | {describe(made['fast'])} | {ms['paper']:.0f} | "
            f"{describe(made['paper'])} | {speed_up:.0f}x | {target}x |",
            flush=True,
        )
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
