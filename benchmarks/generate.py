"""Times the generators in CPU time, in interleaved rounds, each beside its baseline.

Usage: python benchmarks/generate.py [paper|search]. `paper` sets the paper's families beside its algorithms on
Z3, and `search` sets `zebra` beside Reasoning Gym's zebra puzzles. Exits with 1 if a target is missed.
"""

import sys
import time
from statistics import mean, median

from concretize import generate
from concretize.logic.generate import Spec
from concretize.puzzles.narrator import narrate

ROUNDS = 5
# For each size: templates a round from ours and from the paper's, and the speed-up that we aim for.
PLAN = {
    "3x3": (400, 30, 30),
    "3x5": (400, 15, 30),
    "5x5": (400, 10, 30),
    "3i3b": (400, 30, 30),
    "3i3b3g": (400, 12, 100),
}
SEARCH = [
    *(("sat3", size) for size in ("3x4", "4x5", "5x8", "6x10")),
    *(("zebra", size) for size in ("3x3", "4x4", "5x4", "5x5", "6x6")),
]
ZEBRA_TARGET = 20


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


def beside_the_paper():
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
    return missed


def timed(items):
    """The items of a lazy iterable, and the milliseconds that each took."""
    start = time.process_time()
    made = list(items)
    return made, 1000 * (time.process_time() - start) / len(made)


def beside_reasoning_gym():
    import reasoning_gym

    columns = "Ours, ms | Reasoning Gym's, ms | Speed-up | Minimal and told, ms | Speed-up"
    print(f"| Size | Constraints | Dead ends: median | Most | {columns} |\n" + "|---" * 9 + "|")
    narrate(next(generate("zebra")))  # loads the settings outside the timing
    missed = False
    for family, size in SEARCH:
        places, attributes = map(int, size.split("x"))
        made, ours, told, theirs = [], 0.0, 0.0, 0.0
        for seed in range(ROUNDS):
            templates, ms = timed(generate(family, size, 20, seed))
            made, ours = made + templates, ours + ms / ROUNDS
            if family == "zebra":
                options = {
                    "num_people": places,
                    "num_characteristics": attributes,
                    "size": 2,
                    "seed": 2 * seed,
                }
                theirs += timed(reasoning_gym.create_dataset("zebra_puzzles", **options))[1] / ROUNDS
                told += timed(map(narrate, generate(family, size, 20, seed, minimal=True)))[1] / ROUNDS
        missed |= 0 < theirs < ZEBRA_TARGET * ours
        rules = mean(t.code.count("solver.add") - t.code.count("solver.add(And") for t in made)
        dead_ends = [template.dead_ends for template in made]
        cells = f"{rules:.0f} | {median(dead_ends):.0f} | {max(dead_ends)} | {ours:.1f}"
        baseline = theirs and f"{theirs:,.0f} | {theirs / ours:.0f}x | {told:.1f} | {theirs / told:.0f}x"
        print(f"| {family} {size} | {cells} | {baseline or '| | |'} |", flush=True)
    return missed


if __name__ == "__main__":
    parts = {"paper": beside_the_paper, "search": beside_reasoning_gym}
    sys.exit(max(parts[name]() for name in sys.argv[1:] or parts))
