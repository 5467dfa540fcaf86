"""How often `compare`, `--fail-if-gap` and the ranking of misread sentences err, on simulated models.

    python benchmarks/error_rates.py [--runs 400]

Each pair has a difficulty that all models and methods share, as real pairs do. Beside each rate is the rate of
the same check without the correction for the number of comparisons.
"""

import argparse
import functools
import tempfile
from collections import Counter
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np

import concretize
from concretize.core.records import Result, write_records
from concretize.core.runs import PAIRS, RESULTS, Manifest, ModelUse, write_manifest
from concretize.logic.problem import violated
from concretize.logic.reader import read_code
from concretize.puzzles.narrator import forms_of, narrate
from concretize.report.compare.differences import COMPARED, changes
from concretize.report.compare.gate import falls
from concretize.report.compare.verdicts import verdict_of
from concretize.report.eval.columns import columns
from concretize.report.eval.gate import is_above
from concretize.report.eval.load import merge
from concretize.report.eval.misread import misreadings
from concretize.stats.intervals import corrected, paired

LIMIT = 0.05
BASELINE = (0.9, 0.6)
# Each case has the pairs, the samples, and each other model's true accuracy on code and on stories.
CASES = {
    "no change": (200, 1, [BASELINE]),
    "no change, 4 checkpoints": (200, 1, [BASELINE] * 4),
    "no change, 4 samples": (100, 4, [BASELINE]),
    "both down 5, at the limit": (600, 1, [(0.85, 0.55)]),
    "stories down 20": (200, 1, [(0.9, 0.4)]),
    "stories up 15": (200, 1, [(0.9, 0.75)]),
    "code down 20, so the gap shrinks": (200, 1, [(0.7, 0.6)]),
}


def evaluation(pairs, models):
    """A merged run, and a right and a wrong outcome to fill it with."""
    with tempfile.TemporaryDirectory() as scratch:
        run, names = Path(scratch), [str(i) for i in range(models)]
        write_records(run / PAIRS, map(narrate, concretize.generate("sat", "3x3", pairs)))
        first = next(iter(concretize.generate("sat", "3x3", 1))).id
        call = {"id": first, "model": "0", "method": "formal", "reply": ""}
        rows = [Result(**call, sample=i, status=status) for i, status in enumerate(["wrong", "correct"])]
        write_records(run / RESULTS, rows)
        write_manifest(run, Manifest(kind="eval", models=[ModelUse(name=name) for name in names]))
        merged = merge([run])
    return merged, [outcome for *_, outcome in merged.each_call()]


def right(rng, difficulty, accuracy, samples=1):
    """Half of the replies follow the pair's difficulty, and half are luck."""
    shape = (len(difficulty), samples)
    return np.where(rng.random(shape) < 0.5, difficulty[:, None], rng.random(shape)) < accuracy


def compare_rates(rng, runs, pairs, samples, others):
    merged, outcomes = evaluation(pairs, 1 + len(others))
    found, counts = columns(merged), Counter()
    for _ in range(runs):
        difficulty = rng.random(pairs)
        for subject, accuracies in zip(merged.subjects, [BASELINE, *others], strict=True):
            for method, accuracy in zip(COMPARED, accuracies, strict=True):
                marks = zip(merged.items, right(rng, difficulty, accuracy, samples).tolist(), strict=True)
                merged.outcomes[subject.source, method] = {
                    item: {k: outcomes[mark] for k, mark in enumerate(own)} for item, own in marks
                }
        rows, confidence = changes(merged, merged.subjects[0], found)
        verdicts = {verdict_of(row, LIMIT, confidence).verdict for row in rows}
        counts.update(verdicts - {"unsettled"})
        counts["fails the gate"] += any(
            falls({method: asdict(one.change) for method, one in row.methods.items()}, LIMIT) for row in rows
        )
        counts["a difference, uncorrected"] += any(
            m.change.p < 0.05 for r in rows for m in r.methods.values()
        )
    return counts


@functools.cache
def gap(only_formal, only_natural, pairs, confidence):
    formal = dict(enumerate([1] * only_formal + [0] * (pairs - only_formal)))
    return asdict(
        paired(formal, dict(enumerate([0] * (pairs - only_natural) + [1] * only_natural)), confidence)
    )


def gate_rates(rng, runs, rows, worst, pairs=300):
    """Every row's true gap is at the limit, but for one whose gap is `worst`."""
    counts = Counter()
    for _ in range(runs):
        flips = []
        for size in [worst, *[LIMIT] * (rows - 1)]:
            difficulty = rng.random(pairs)
            formal, natural = right(rng, difficulty, 0.9), right(rng, difficulty, 0.9 - size)
            flips.append((int((formal & ~natural).sum()), int((natural & ~formal).sum())))
        for name, confidence in [("fails", corrected(rows)), ("fails, uncorrected", 0.95)]:
            counts[name] += any(
                is_above({"corrected": gap(*own, pairs, confidence)}, LIMIT, "low") for own in flips
            )
    return counts


def misread_rates(rng, runs, planted_rate, pairs=100):
    """A model slips on one variable in 30% of stories, and breaks the rule of one form at `planted_rate`."""
    merged, (wrong, correct) = evaluation(5 * pairs, 1)
    told = {
        item: (read_code(pair.code), forms_of(pair)) for item in merged.items if (pair := item.unpacked())
    }
    forms, counts = sorted({rule.form for _, rules in told.values() for rule in rules}), Counter()

    def outcome(item, planted):
        problem, rules = told[item]
        slip = {name: not item.solution[name] for name in [rng.choice(list(item.solution))]}
        broken = set(violated(problem, item.solution | slip)) if rng.random() < 0.3 else set()
        broken |= {r.span.constraint for r in rules if r.form == planted and rng.random() < planted_rate}
        return replace(wrong, violated=tuple(broken)) if broken else correct

    for _ in range(runs):
        planted, drawn = rng.choice(forms), rng.choice(merged.items, pairs, replace=False)
        merged.outcomes = {
            (merged.subjects[0].source, "natural"): {i: {0: outcome(i, planted)} for i in drawn}
        }
        rows = misreadings(merged)
        ranked = [row for row in rows if row.by == "form"]
        counts["ranked first"] += ranked[0].name == planted
        counts["stands out"] += any(row.stands_out and row.name == planted for row in ranked)
        innocent = [row for row in ranked if row.name != planted] if planted_rate else rows
        counts["a false alarm"] += any(row.stands_out for row in innocent)
    return counts


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=400)
    runs, rng = parser.parse_args().runs, np.random.default_rng(0)

    def show(name, counts):
        print(
            f"{name}: " + "; ".join(f"{key} {n / runs:.1%}" for key, n in sorted(counts.items())), flush=True
        )

    for name, case in CASES.items():
        show(f"compare, {name}", compare_rates(rng, runs, *case))
    show("--fail-if-gap, 30 rows at the limit", gate_rates(rng, runs, 30, LIMIT))
    show("--fail-if-gap, one of 30 rows at 20 points", gate_rates(rng, runs, 30, 0.2))
    show("misread sentences, none planted", misread_rates(rng, runs, 0))
    show("misread sentences, one form misread half the time", misread_rates(rng, runs, 0.5))


if __name__ == "__main__":
    main()
