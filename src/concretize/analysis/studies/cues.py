"""The audit's mechanical check: how well Boolean answers can be guessed without reasoning.

Each guess is a fixed rule with nothing fitted, and a tie scores a half. A rule that is reliably wrong is as
much of a cue as one that is reliably right, since it can be inverted.
"""

import math
import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from concretize.analysis.tellings import grouped
from concretize.analysis.words import is_function_word, is_negation, words
from concretize.core.records import Pair
from concretize.logic.polarity import polarity_votes
from concretize.logic.reader import Unreadable, read_code
from concretize.stats.intervals import proportion

# Evidence for each variable: above zero guesses True and below zero False. None is no guess at all.
Evidence = Mapping[str, int] | None

_CLAUSE = re.compile(r"[.,;:!?\n\u2014]|\b(?:and|or|but|while|when|whenever|if|then|unless)\b", re.IGNORECASE)
_STEM = 4


def _always_true(pair: Pair) -> Evidence:
    return dict.fromkeys(pair.solution, 1)


def _negations_in_code(pair: Pair) -> Evidence:
    try:
        return polarity_votes(read_code(pair.code))
    except Unreadable:
        return None


def _stems(text: str) -> set[str]:
    return {word[:_STEM] for word in words(text) if not is_function_word(word) and not is_negation(word)}


def _negations_in_story(pair: Pair) -> Evidence:
    """A clause mentions the one variable whose name and definition share the most words with it."""
    meanings = {name: _stems(f"{name} {meaning}") for name, meaning in pair.definitions.items()}
    evidence: Counter[str] = Counter()
    for clause in _CLAUSE.split(pair.content):
        stems = _stems(clause)
        shared = Counter({name: len(stems & meaning) for name, meaning in meanings.items()})
        (name, most), (_, next_most) = [*shared.most_common(2), ("", 0), ("", 0)][:2]
        if most > next_most:
            evidence[name] += -1 if sum(map(is_negation, words(clause))) % 2 else 1
    return evidence


GUESSES: dict[str, Callable[[Pair], Evidence]] = {
    "always True": _always_true,
    "negations in the code": _negations_in_code,
    "negations in the story": _negations_in_story,
}


def _scores(pair: Pair, evidence: Evidence) -> list[float]:
    if evidence is None or pair.any_solution:
        return []
    booleans = {name: value for name, value in pair.solution.items() if isinstance(value, bool)}
    return [
        float((evidence[name] > 0) == value) if evidence[name] else 0.5 for name, value in booleans.items()
    ]


def _row(
    pairs: Sequence[Pair], guess: Callable[[Pair], Evidence], confidence: float
) -> dict[str, Any] | None:
    scored = [(pair.code, scores) for pair in pairs if (scores := _scores(pair, guess(pair)))]
    templates = grouped(scored, lambda one: one[0]).values()
    right = proportion(([score for _, scores in told for score in scores] for told in templates), confidence)
    if right is None:
        return None
    return {
        "variables_right": right.row(),
        "all_right": sum(math.prod(scores) for _, scores in scored) / len(scored),
        "all_right_by_chance": sum(0.5 ** len(scores) for _, scores in scored) / len(scored),
        "cue": not right.low <= 0.5 <= right.high,
    }


def guessability(pairs: Sequence[Pair]) -> list[dict[str, Any]]:
    """A row for each set and guess. A set with no Boolean variable, or no unique solutions, has none.

    The intervals are widened to hold together (Bonferroni), or one row in twenty would be a false alarm.
    """
    sets = grouped(pairs, lambda pair: pair.set_name)
    confidence = 1 - 0.05 / (len(sets) * len(GUESSES))
    return [
        {"set": name, "guess": label, **row}
        for name, group in sets.items()
        for label, guess in GUESSES.items()
        if (row := _row(group, guess, confidence))
    ]
