"""Scores guesses that need no reasoning, on the families that need search, as points above chance.

Usage: python benchmarks/shortcuts.py [--minimal]. Each guess sees the clues one variable at a time. `learned`
is the best table from a variable's counts of clues to its value, fitted on other templates.
"""

import re
import sys
from collections import Counter, defaultdict
from statistics import fmean

from concretize import generate

VARIABLES = 12_000
SIZES = {
    "sat3": ("2x2", "2x3", "3x3", "3x4", "4x5", "5x6", "6x10"),
    "zebra": ("2x2", "3x2", "3x3", "4x3", "4x4", "5x4", "5x5", "6x6"),
}


def mentions(template):
    """For each variable, the clues that mention it: each as its line, with `@` for it and `_` for others."""
    found = {name: [] for name in template.solution}
    for line in re.findall(r"solver\.add\((?!And|Distinct)(.*)\)", template.code):
        for name in re.findall(r"[A-Z]\d+", line):
            found[name].append(re.sub(r"[A-Z]\d+", "_", re.sub(rf"\b{name}\b", "@", line)))
    return found


def sign(clue):
    """1 if the clue forbids the variable's being False, and -1 otherwise."""
    return 1 if "Not(@)" in clue else -1


def against(clues):
    """`order` in `zebra`: the clues that put the value later, less those that put it earlier."""
    return sum(clue in ("_ < @", "_ + 1 == @") for clue in clues) - sum(
        clue in ("@ < _", "@ + 1 == _") for clue in clues
    )


def stated(clues, places):
    numbers = [(clue[2], int(clue[-1])) for clue in clues if re.fullmatch(r"@ .= \d", clue)]
    return [p for p in places if all((p == number) == (relation == "=") for relation, number in numbers)]


def by_sign(score, values):
    return values[-1:] if score > 0 else values[:1] if score < 0 else values


# Each takes a variable's name, its clues and its possible values, and gives the values that it would pick from.
GUESSES = {
    "sat3": {
        "constant": lambda name, clues, values: values[-1:],
        "polarity": lambda name, clues, values: by_sign(sum(map(sign, clues)), values),
        "clear majority": lambda name, clues, values: by_sign(int(sum(map(sign, clues)) / 2), values),
        "first mention": lambda name, clues, values: by_sign(sign(clues[0]), values),
        "odd one out": lambda name, clues, values: by_sign(
            sum(sign(clue) for clue in clues if clue.count("Not(_)") == 1 - sign(clue)), values
        ),
    },
    "zebra": {
        "constant": lambda name, clues, values: values[:1],
        "own number": lambda name, clues, values: [int(name[1:])],
        "order": lambda name, clues, values: by_sign(against(clues), values),
        "stated place": lambda name, clues, values: stated(clues, values),
        "middle if adjacent": lambda name, clues, values: (
            (values[1:-1] or values) if any(clue.endswith(") == 1") for clue in clues) else values
        ),
    },
}
FEATURES = {
    "sat3": lambda clues, values: (sum(map(sign, clues)), len(clues) // 4),
    "zebra": lambda clues, values: (
        against(clues),
        tuple(stated(clues, values)),
        any(clue.endswith(") == 1") for clue in clues),
    ),
}


def advantages(family, templates):
    """Each guess's share of variables right, less chance."""
    values = sorted({value for template in templates for value in template.solution.values()})
    rows = [(name, clues, t.solution[name]) for t in templates for name, clues in mentions(t).items()]
    table = defaultdict(Counter)
    for _, clues, right in rows[: len(rows) // 2]:
        table[FEATURES[family](clues, values)][right] += 1

    def learned(name, clues, values):
        return [value for value, _ in table[FEATURES[family](clues, values)].most_common(1)] or values

    def score(guess, rows):
        picks = ((guess(name, clues, values), right) for name, clues, right in rows)
        return fmean((right in pick) / len(pick) for pick, right in picks) - 1 / len(values)

    found = {name: score(guess, rows) for name, guess in GUESSES[family].items()}
    return found | {"learned": score(learned, rows[len(rows) // 2 :])}


def main():
    for family, sizes in SIZES.items():
        print(f"\n| {family} | {' | '.join(GUESSES[family])} | learned |\n" + "|---" * 7 + "|")
        for size in sizes:
            rows, columns = map(int, size.split("x"))
            n = min(VARIABLES // (rows * columns), 100 if size == "2x2" else VARIABLES)
            templates = list(generate(family, size, n, minimal="--minimal" in sys.argv))
            scores = advantages(family, templates).values()
            print(f"| {size} | {' | '.join(f'{100 * score:+.1f}' for score in scores)} |", flush=True)


if __name__ == "__main__":
    main()
