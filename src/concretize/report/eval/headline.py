"""The finding in words: one sentence or two for the report, and a verdict for each model."""

from dataclasses import dataclass

from concretize.report.eval.columns import Column
from concretize.report.eval.load import Subject
from concretize.report.eval.measures import Gain, Gap, Measures
from concretize.report.eval.warnings import at_chance, rests_on_cut_offs
from concretize.report.text import counted, percent, points
from concretize.stats.intervals import Interval, direction

_VERDICTS = {1: ("worse on stories", "bad"), -1: ("better on stories", "good"), 0: ("no clear gap", "")}


@dataclass(frozen=True)
class Finding:
    """A model's gap on one of the widest columns. `tone` is a badge's class; `doubt` overrules the gap."""

    subject: Subject
    column: Column
    gap: Gap
    gains: list[Gain]
    verdict: str
    tone: str
    doubt: str | None


def findings(measures: Measures) -> list[Finding]:
    return [
        _finding(measures, subject, column)
        for subject in measures.subjects
        for column in measures.columns
        if column.overall and (subject.label, column.name) in measures.gaps
    ]


def _finding(measures: Measures, subject: Subject, column: Column) -> Finding:
    gap = measures.gaps[subject.label, column.name]
    gains = [gain for method in measures.methods if (gain := measures.gain(subject, column.name, method))]
    verdict, tone = _VERDICTS[direction(gap.gap)]
    doubt = None
    if at_chance(measures, subject.label, column) and not direction(gap.gap):
        verdict, tone = "at chance", "warn"
        doubt = "It is at or near chance even on code, so this says nothing about wording."
        if gap.cut_off and gap.cut_off.formal and rests_on_cut_offs(gap):
            doubt += " Replies cut off by the token cap may be why."
    elif rests_on_cut_offs(gap):
        verdict, tone = "cut-offs matter", "warn"
        doubt = "Replies cut off by the token cap could change that."
    return Finding(subject, column, gap, gains, verdict, tone, doubt)


def headline(measures: Measures, found: list[Finding]) -> str:
    """Where there are both, the unfiltered pairs lead, since a filter inflates the gap."""
    if not any(cell.pairs for cell in measures.cells.values()):
        return "No call has been answered yet."
    if not found:
        return "No pair has an answer by both formal and natural, so there are accuracies here but no gap."
    lead = [finding for finding in found if not finding.column.filtered_by] or found
    words = _one(lead[0]) if len(lead) == 1 else _several(lead)
    if lead[0].column.filtered_by:
        return f"{words} The pairs were kept for being hard, which inflates the gap."
    return f"On unfiltered pairs, {words}" if len(lead) < len(found) else words


def _interval(difference: Interval) -> str:
    return f"95% interval {points(difference.low)} to {points(difference.high)}"


def _one(finding: Finding) -> str:
    row, gap = finding.gap, finding.gap.gap
    scores = (
        f"{row.model} solves {percent(row.formal)}% of {counted(row.pairs, 'problem')} written as code and "
        f"{percent(row.natural)}% of the same problems told as stories"
    )
    size = f"{percent(abs(gap.value))} points"
    reading = {
        1: f"a gap of {size} ({_interval(gap)})",
        -1: f"it does {size} better on the stories (the gap's {_interval(gap)})",
        0: f"no clear gap ({_interval(gap)} points)",
    }[direction(gap)]
    return f"{scores}: {reading}. {finding.doubt or _best_gain(finding)}".strip()


def _best_gain(finding: Finding) -> str:
    clear = [gain for gain in finding.gains if direction(gain.gain) > 0 and gain.baseline == gain.model]
    if not clear:
        return ""
    best = max(clear, key=lambda gain: gain.gain.value)
    return f"The {best.method} method gains {percent(best.gain.value)} points on the stories."


def _several(found: list[Finding]) -> str:
    worse = [finding for finding in found if direction(finding.gap.gap) > 0]
    verb = "does" if len(worse) == 1 else "do"
    words = (
        f"{len(worse)} of {len(found)} models {verb} clearly worse on stories than on the same logic as code."
    )
    if worse:
        top = max(worse, key=lambda finding: finding.gap.gap.value).gap
        words += (
            f" The widest gap is {percent(top.gap.value)} points ({_interval(top.gap)}), for {top.model}."
        )
    if doubted := sum(finding.doubt is not None for finding in found):
        words += f" For {counted(doubted, 'model')} the gap may mislead: see the warnings."
    return words
