"""Says in a word and a sentence whether a model is better than the baseline.

The verdict rests on the two accuracies and never on the gap, which also shrinks when `formal` falls.
"""

import math
from dataclasses import dataclass
from typing import Literal

from concretize.puzzles.methods import FORMAL, NATURAL
from concretize.report.compare.differences import MethodChange, ModelChange
from concretize.report.text import counted, limits, listed, points
from concretize.stats.grades import could_change
from concretize.stats.intervals import direction
from concretize.stats.power import pairs_needed

MARGIN = 0.05  # within which two models are called the same, unless a limit is given
SHOWN_AS = {FORMAL.name: "code", NATURAL.name: "stories"}
# A verdict as it is said of one model, and of several.
_PHRASES = {
    "better": ("is better", "are better"),
    "worse": ("is worse", "are worse"),
    "mixed": ("gains on one side and loses on the other", "gain on one side and lose on the other"),
    "same": ("is the same", "are the same"),
    "unsettled": ("cannot be judged yet", "cannot be judged yet"),
}


@dataclass(frozen=True)
class ChangeVerdict:
    """Whether a model is better than the baseline on one set, in a word and in a sentence.

    `within` is the largest change in accuracy that the intervals allow. `more_pairs` would settle an open
    verdict 4 times in 5, if the changes are as measured.
    """

    verdict: Literal["better", "worse", "mixed", "same", "unsettled"]
    sentence: str
    within: float
    more_pairs: int | None = None


def verdict_of(row: ModelChange, margin: float, confidence: float) -> ChangeVerdict:
    methods = row.methods
    up, down = ([SHOWN_AS[m] for m in methods if direction(methods[m].change) == sign] for sign in (1, -1))
    within = max(max(-one.change.low, one.change.high) for one in methods.values())
    figures = listed(
        f"{points(one.change.value)} points on {SHOWN_AS[method]} {limits(one.change, signed=True)}"
        for method, one in reversed(methods.items())
    )
    model, baseline, notes = row.model, row.baseline, _notes(row)
    if any(could_change(one.change, one.ungraded) for one in methods.values()):
        words = f"{model} cannot be judged against {baseline} until the failed calls are made again"
        return ChangeVerdict("unsettled", f"{words}; without them it is {figures}.", within)
    # A gain on one side does not earn "better" if the other side fell by the uncorrected test.
    slipped = [SHOWN_AS[method] for method, one in methods.items() if _probably_fell(one)]
    if up and slipped:
        words = f"{model} is better than {baseline} on {up[0]} but {'' if down else 'probably '}worse on {slipped[0]}"
        return ChangeVerdict("mixed", f"{words}: {figures}.{notes}", within)
    if up or down:
        word: Literal["better", "worse"] = "better" if up else "worse"
        return ChangeVerdict(word, f"{model} is {word} than {baseline}: {figures}.{notes}", within)
    if row.dead:
        return ChangeVerdict("unsettled", f"{model} cannot be judged against {baseline}: {row.dead}.", within)
    if within <= margin:
        size = counted(math.ceil(round(100 * within, 6)), "point")
        return ChangeVerdict(
            "same", f"{model} is the same as {baseline} within {size}: {figures}.{notes}", within
        )
    more = _more_pairs(row, margin, confidence)
    advice = (
        f"About {counted(more, 'more pair')} would show a difference, or none beyond {100 * margin:g} points."
    )
    sentence = f"There is no clear difference between {model} and {baseline} yet: {figures}. {advice}{notes}"
    return ChangeVerdict("unsettled", sentence, within, more)


def _probably_fell(one: MethodChange) -> bool:
    return one.change.value < 0 and one.change.p < 0.05


def _notes(row: ModelChange) -> str:
    notes = []
    formal, natural = (row.methods.get(method.name) for method in (FORMAL, NATURAL))
    if row.gap and formal and natural:
        owed_to_code = (
            direction(row.gap) and not direction(natural.change) and 2 * formal.change.value < row.gap.value
        )
        if row.gap.value < 0 and (_probably_fell(formal) or owed_to_code):
            notes.append("Its gap is smaller, but that is no improvement, because accuracy on code fell.")
        elif direction(row.gap):
            change = "narrower" if row.gap.value < 0 else "wider"
            notes.append(
                f"Its gap is {change}: {points(row.gap.value)} points {limits(row.gap, signed=True)}."
            )
    if row.tokens and not row.tokens.low <= 1 <= row.tokens.high:
        estimated = " (some were estimated)" if row.tokens_estimated else ""
        notes.append(f"It uses {row.tokens.value:.2f} times the tokens{estimated}.")
    if any(could_change(one.change, one.unanswered) for one in row.methods.values()):
        notes.append("Cut-off replies and format errors, which count as wrong, could change these figures.")
    return "".join(f" {note}" for note in notes)


def _more_pairs(row: ModelChange, margin: float, confidence: float) -> int:
    """How many more pairs would show a change in one accuracy or, if that takes fewer, that both are the same."""

    def needed(one: MethodChange, distance: float) -> float:
        if distance < 1e-9:
            return math.inf
        return pairs_needed(min(1, distance), discordant=one.discordance, confidence=confidence)

    found = row.methods.values()
    to_differ = min(needed(one, abs(one.change.value)) for one in found)
    to_agree = max(needed(one, margin - abs(one.change.value)) for one in found)
    templates = next(iter(found)).change.n
    # Near the edge the formula may ask for no more than there are.
    more = max(min(to_differ, to_agree) - templates, templates / 10) * row.pairs / templates
    return int(float(f"{math.ceil(more):.2g}"))


def headline(verdicts: list[tuple[ModelChange, ChangeVerdict]], column: str) -> str:
    """Each model's verdict on `column`, then the sets where it has another."""
    lead = [(row, verdict) for row, verdict in verdicts if row.set == column]
    if not lead:
        return "No pair has been answered by both the baseline and another model yet."
    states = [
        f"{listed(models)} {phrases[len(models) > 1]}"
        for word, phrases in _PHRASES.items()
        if (models := [row.model for row, verdict in lead if verdict.verdict == word])
    ]
    baseline = lead[0][0].baseline
    sentences = [lead[0][1].sentence if len(lead) == 1 else f"Against {baseline}: {'; '.join(states)}."]
    for row, verdict in lead:
        for word in (word for word in ("worse", "mixed", "better") if word != verdict.verdict):
            sets = [r.set for r, v in verdicts if r.model == row.model and not r.pooled and v.verdict == word]
            sentences += [f"On {listed(sets)}, {row.model} {_PHRASES[word][0]}."] if sets else []
    return " ".join(sentences)
