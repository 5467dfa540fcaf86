"""The worst examples: templates that the model solved when told plainly, and missed under a wording."""

from collections.abc import Collection
from dataclasses import dataclass
from statistics import fmean

from concretize.analysis.diagnosis.design import PLAIN
from concretize.core.records import Pair, Result
from concretize.core.runs import RESULTS
from concretize.puzzles.methods import NATURAL
from concretize.report.diagnose.load import Diagnosis
from concretize.report.text import printable

_EACH = 3
_WITHOUT_HARM = 2
_REPLY_END = 4000


@dataclass(frozen=True)
class Example:
    """A story is a list of pieces, each with whether it states a constraint that the answer breaks."""

    pair: Pair
    plain: list[tuple[str, bool]]
    worded: list[tuple[str, bool]]
    status: str
    mistakes: list[str]
    reply: str


def examples(diagnosis: Diagnosis) -> dict[str, list[Example]]:
    """For each harmful wording or, if there is none, for those with the largest losses."""
    lossy = [effect for effect in diagnosis.effects if effect.change and effect.change.value < 0]
    shown = [effect for effect in lossy if effect.verdict == "harmful"] or lossy[:_WITHOUT_HARM]
    worst = _worst(diagnosis, [effect.wording for effect in shown])
    plain = {pair.cluster: pair for pair in diagnosis.pairs.values() if pair.set_name == PLAIN}
    return {
        wording: [_example(pair := diagnosis.pairs[row.id], plain[pair.cluster], row) for row in rows]
        for wording, rows in worst.items()
        if rows
    }


def _worst(diagnosis: Diagnosis, wordings: list[str]) -> dict[str, list[Result]]:
    """By the fall in accuracy, then wrong answers before missing ones, then by the constraints broken."""
    scores = {wording: diagnosis.outcomes.scores(wording) for wording in (PLAIN, *wordings)}
    ranked: dict[str, dict[str, tuple[tuple[float, bool, int], Result]]] = {
        wording: {} for wording in wordings
    }
    for pair, row in diagnosis.results():
        if pair.set_name not in ranked or row.method != NATURAL.name or row.status in ("correct", "error"):
            continue
        fall = fmean(scores[PLAIN].get(pair.cluster, [0])) - fmean(scores[pair.set_name][pair.cluster])
        kept = ranked[pair.set_name]
        if fall > 0:
            kept.setdefault(row.id, ((-fall, row.status != "wrong", -len(row.violated or ())), row))
            ranked[pair.set_name] = dict(sorted(kept.items(), key=lambda item: item[1][0])[:_EACH])
    return {wording: [row for _, row in kept.values()] for wording, kept in ranked.items()}


def _example(pair: Pair, plain: Pair, row: Result) -> Example:
    # Where any solution will do, a value that differs from the witness need not be a mistake.
    key = {} if pair.any_solution else pair.solution
    given = (row.answer or {}).items()
    mistakes = [
        f"{name} should be {key[name]}, not {value}" for name, value in given if key.get(name, value) != value
    ]
    reply = row.reply
    if len(reply) > 2 * _REPLY_END:
        reply = f"{reply[:_REPLY_END]}\n\n[the middle is in {RESULTS}]\n\n{reply[-_REPLY_END:]}"
    broken = row.violated or ()
    return Example(
        pair, _highlighted(plain, broken), _highlighted(pair, broken), row.status, mistakes, printable(reply)
    )


def _highlighted(pair: Pair, broken: Collection[int]) -> list[tuple[str, bool]]:
    pieces, done = [], 0
    for span in sorted(pair.spans, key=lambda span: span.start):
        if span.constraint in broken and span.start >= done:
            pieces += [(pair.content[done : span.start], False), (pair.content[span.start : span.end], True)]
            done = span.end
    return [*pieces, (pair.content[done:], False)]
