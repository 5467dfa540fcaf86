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
_SHOWN_AS = {FORMAL.name: "code", NATURAL.name: "stories"}


@dataclass(frozen=True)
class ChangeVerdict:
    """`within` is the largest change in accuracy that the intervals allow.

    `more_pairs` would settle an open verdict 4 times in 5, if the changes are as measured.
    """

    verdict: Literal["better", "worse", "mixed", "same", "unsettled"]
    sentence: str
    within: float
    more_pairs: int | None = None


def verdict_of(row: ModelChange, margin: float, confidence: float) -> ChangeVerdict:
    methods = row.methods
    up, down = ([_SHOWN_AS[m] for m in methods if direction(methods[m].change) == sign] for sign in (1, -1))
    within = max(max(-one.change.low, one.change.high) for one in methods.values())
    figures = listed(
        f"{points(one.change.value)} points on {_SHOWN_AS[method]} {limits(one.change, signed=True)}"
        for method, one in reversed(methods.items())
    )
    model, baseline, notes = row.model, row.baseline, _notes(row)
    if any(could_change(one.change, one.ungraded) for one in methods.values()):
        words = f"{model} cannot be judged against {baseline} until the failed calls are made again"
        return ChangeVerdict("unsettled", f"{words}; without them it is {figures}.", within)
    if up and down:
        words = f"{model} is better than {baseline} on {up[0]} but worse on {down[0]}"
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


def _notes(row: ModelChange) -> str:
    notes = []
    formal, natural = (row.methods.get(method.name) for method in (FORMAL, NATURAL))
    if row.gap and formal and natural:
        if row.gap.value < 0 and direction(formal.change) < 0:
            notes.append("Its gap is smaller, but that is no improvement, because accuracy on code fell.")
        elif direction(row.gap):
            change = "narrower" if row.gap.value < 0 else "wider"
            notes.append(
                f"Its gap is {change}: {points(row.gap.value)} points {limits(row.gap, signed=True)}."
            )
    if row.tokens and not row.tokens.low <= 1 <= row.tokens.high:
        notes.append(f"It uses {row.tokens.value:.2f} times the tokens.")
    if any(could_change(one.change, one.unanswered) for one in row.methods.values()):
        notes.append("Cut-off replies and format errors, which count as wrong, could change this.")
    return "".join(f" {note}" for note in notes)


def _more_pairs(row: ModelChange, margin: float, confidence: float) -> int:
    """The fewer of those that would show one change, and those that would show all to be within the margin."""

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
