"""Simulates diagnoses of ten wordings, to count false alarms and the weaknesses that are found.

Usage: python benchmarks/diagnose.py [RUNS]. The baseline is the same intervals with no correction.
Exits with 1 if false alarms are more frequent than stated.
"""

import sys
from collections import Counter

from concretize.analysis.diagnosis.design import PLAIN
from concretize.analysis.diagnosis.effects import Outcomes, effects
from concretize.core.seeds import Rng
from concretize.puzzles.narrator import WORDINGS

PLANTED, MARGIN, FALSE_ALARMS = "dialogue", 0.1, 0.05
# Templates, the least chance of solving one (the chances run evenly from it to 1), and the planted loss.
SCENARIOS = [
    (100, 0.6, 0),
    (100, 0.9, 0),
    (400, 0.6, 0),
    (100, 0.6, 0.3),
    (100, 0.9, 0.2),
    (400, 0.6, 0.1),
    (400, 0.6, 0.15),
]


def simulate(rng, n, hardest, loss):
    """Every telling is an independent try, which is the noisiest that a model can be."""
    outcomes = Outcomes()
    for template in range(n):
        ease = hardest + (1 - hardest) * rng.random()
        for wording in (PLAIN, *WORDINGS):
            solved = rng.random() < ease - loss * (wording == PLANTED)
            outcomes.add(wording, "natural", str(template), "correct" if solved else "wrong")
    return effects(outcomes, WORDINGS, MARGIN)


def tally(runs, n, hardest, loss):
    counts = Counter()
    for run in range(runs):
        found = simulate(Rng("diagnose", n, hardest, loss, run), n, hardest, loss)
        innocent = [effect for effect in found if not (loss and effect.wording == PLANTED)]
        planted = next(effect for effect in found if effect.wording == PLANTED)
        counts["alarm"] += any(not e.change.low <= 0 <= e.change.high for e in innocent)
        counts["uncorrected"] += any(e.change.p < FALSE_ALARMS for e in innocent)
        counts["first"] += found[0] is planted
        counts[planted.verdict] += 1
    return counts


def main(runs=300):
    columns = ["Templates", "Plain accuracy", "Planted loss", "Any false alarm", "Uncorrected"]
    print("|", " | ".join([*columns, "Ranked first", "Called harmful", "Called harmless"]), "|")
    print("|---" * 8 + "|")
    alarms = 0
    for n, hardest, loss in SCENARIOS:
        counts = tally(runs, n, hardest, loss)
        shares = [
            f"{counts[key] / runs:.1%}" for key in ("alarm", "uncorrected", "first", "harmful", "harmless")
        ]
        cells = [str(n), f"{(1 + hardest) / 2:.0%}", f"{100 * loss:.0f} points" if loss else "none"]
        print("|", " | ".join([*cells, *(shares if loss else [*shares[:2], "", "", ""])]), "|", flush=True)
        alarms += counts["alarm"]
    return int(alarms > FALSE_ALARMS * runs * len(SCENARIOS))


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
