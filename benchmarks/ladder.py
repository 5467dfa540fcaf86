"""Plants an edge, and finds it by `ladder` and by a full grid that has three times its budget.

Usage: python benchmarks/ladder.py [RUNS]. Both use the same estimator, on the sizes of `sat3`, for one method.
Exits with 1 if `ladder` misses the edge by more than one rung in over 5% of all runs.
"""

import math
import sys
from bisect import bisect
from statistics import fmean

from concretize.analysis.ladder.edge import Fit, Rung
from concretize.analysis.ladder.schedule import next_round
from concretize.core.seeds import Rng
from concretize.logic.families import FAMILIES
from concretize.logic.generate import Spec

SIZES = [len(Spec("sat3", size).schema.variables) for size in FAMILIES["sat3"].ladder]
BUDGET = 100
# The factor in size over which accuracy falls from 90% to 10% of its ceiling, and that ceiling.
CURVES = [(1.001, 1), (1.5, 1), (2, 1), (2, 0.85), (4, 1)]


def planted(edge, fall, ceiling):
    slope = 2 * math.log(9) / math.log(fall)
    return lambda size: ceiling / (1 + (2 * ceiling - 1) * math.exp(min(50, slope * math.log(size / edge))))


def asked(rung, calls, accuracy, rng):
    correct = sum(rng.random() < accuracy(rung.variables) for _ in range(calls))
    return Rung(rung.variables, rung.asked + calls, rung.graded + calls, rung.correct + correct)


def by_ladder(accuracy, rng):
    rungs = list(map(Rung, SIZES))
    while calls := next_round({"formal": rungs}, BUDGET - sum(rung.asked for rung in rungs)):
        for (_, place), count in calls.items():
            rungs[place] = asked(rungs[place], count, accuracy, rng)
    return rungs


def by_grid(accuracy, rng):
    return [asked(Rung(size), math.ceil(3 * BUDGET / len(SIZES)), accuracy, rng) for size in SIZES]


def measure(design, fall, ceiling, runs):
    """The means of: calls, error as a share of the edge, being within a rung, coverage, and having two ends."""
    rows = []
    for run in range(runs):
        rng = Rng("ladder", run)
        edge = 6 * (80 / 6) ** rng.random()
        rungs = design(planted(edge, fall, ceiling), rng)
        fit, above = Fit([rung for rung in rungs if rung.graded]), bisect(SIZES, edge)
        near = abs(math.log(fit.median / edge)) <= math.log(SIZES[above] / SIZES[above - 1])
        calls = sum(rung.asked for rung in rungs)
        closed = bool(fit.edge.low and fit.edge.high)
        rows.append((calls, abs(fit.median / edge - 1), near, fit.low <= edge <= fit.high, closed))
    return [fmean(column) for column in zip(*rows, strict=True)]


def main(runs=300):
    print("| Fall from 90% to 10% | Ceiling | Design | Calls | Error | Within a rung | Coverage | Closed |")
    print("|---" * 8 + "|")
    found = []
    for fall, ceiling in CURVES:
        for name, design in (("ladder", by_ladder), ("grid", by_grid)):
            calls, error, *shares = measure(design, fall, ceiling, runs)
            found += shares[:1] * (design is by_ladder)
            shape = "a step" if fall < 1.01 else f"over {fall} times the size"
            cells = [shape, f"{ceiling:.0%}", name, f"{calls:.0f}", f"{error:.1%}"]
            cells += [f"{share:.0%}" for share in shares]
            print(f"| {' | '.join(cells)} |", flush=True)
    return int(fmean(found) < 0.95)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
