"""The finding in words: a few sentences for the report, and a verdict for each model."""

from dataclasses import dataclass

from concretize.puzzles.methods import FORMAL, NATURAL
from concretize.report.eval.columns import Column
from concretize.report.eval.gaps import Gain, Gap
from concretize.report.eval.load import Subject
from concretize.report.eval.measures import CEILING, Measures
from concretize.report.eval.warnings import UNSETTLED_NAMES, doubts
from concretize.report.text import counted, listed, percent, points
from concretize.stats.intervals import Interval, direction

_VERDICTS = {1: ("worse on stories", "bad"), -1: ("better on stories", "good"), 0: ("no clear gap", "")}


@dataclass(frozen=True)
class Finding:
    """A model's gap over all its sets, and the verdict on it.

    `tone` is the CSS class of the verdict's badge. `doubt` says why the gap may mislead. `disagreeing` has the
    sets whose gaps the pooled one hides. `trained` is the model's gain over its base, and `gains` are the others.
    """

    subject: Subject
    column: Column
    gap: Gap
    trained: Gain | None
    gains: list[Gain]
    verdict: str
    tone: str
    doubt: str | None
    disagreeing: list[Gap]


def findings(measures: Measures) -> list[Finding]:
    return [
        _finding(measures, subject, column)
        for subject in measures.subjects
        for column in measures.columns
        if column.overall and (subject.label, column.name) in measures.gaps
    ]


def _finding(measures: Measures, subject: Subject, column: Column) -> Finding:
    gap = measures.gaps[subject.label, column.name]
    trained = measures.training_gain(subject, column)
    by_method = (measures.gain(subject, column.name, method) for method in measures.methods)
    gains = [gain for gain in by_method if gain and gain is not trained]
    verdict, tone = _VERDICTS[direction(gap.gap)]
    kinds, doubt, disagreeing = doubts(gap), None, measures.disagreeing(gap, column)
    names = listed(UNSETTLED_NAMES[kind] for kind in kinds)
    if gap.at_chance and not direction(gap.gap):
        verdict, tone = "at chance", "warn"
        doubt = "It is at or near chance even on code, so this says nothing about wording."
        doubt += f" Its {names} may be why." if kinds else ""
    elif kinds:
        verdict, tone = f"{UNSETTLED_NAMES[kinds[0]]} matter", "warn"
        ends = gap.bounds["unsettled"]
        doubt = (
            f"{names.capitalize()} could change that: the gap could be {points(ends.lowest.value)} to "
            f"{points(ends.highest.value)} points."
        )
        if "failed" in kinds:
            code, stories = (measures.cells[gap.model, gap.set, m.name].lowest for m in (FORMAL, NATURAL))
            doubt += f" With failed calls counted wrong, it solves {percent(code)}% and {percent(stories)}%."
    elif disagreeing:
        verdict, tone = "sets disagree", "warn"
    return Finding(subject, column, gap, trained, gains, verdict, tone, doubt, disagreeing)


def lead_column(measures: Measures, found: list[Finding]) -> Column | None:
    """The column that the headline is about. Unfiltered pairs come first, since a filter inflates the gap."""
    overall = [finding.column for finding in found] or [one for one in measures.columns if one.overall]
    return min(overall, key=lambda column: bool(column.filtered_by), default=None)


def headline(measures: Measures, found: list[Finding]) -> str:
    column = lead_column(measures, found)
    if column is None or not any(cell.pairs for cell in measures.cells.values()):
        return "No call has been answered yet."
    lead = [finding for finding in found if finding.column is column]
    untrained = [finding for finding in lead if finding.subject.base is None]
    if not lead:
        sentences = [
            "No pair has an answer by both formal and natural, so there are accuracies here but no gap."
        ]
    elif len(lead) == 1 or (len(untrained) == 1 and len(lead) <= 3):
        first = (untrained or lead)[0]
        sentences = [_one(first), *_mislead([finding for finding in lead if finding is not first])]
        sentences += _tokens(first.gap, "Stories" if len(lead) == 1 else f"For {first.gap.model}, stories")
    else:
        sentences = _several(lead)
    sentences[1:1] = _training(measures, column)
    if lead and column.filtered_by:
        sentences.append("The pairs were kept for being hard, which inflates the gap.")
    words = " ".join([*sentences, *_ceiling(measures, column, lead)])
    return f"On unfiltered pairs, {words}" if len(lead) < len(found) else words


def _interval(difference: Interval) -> str:
    return f"95% interval {points(difference.low)} to {points(difference.high)}"


def _one(finding: Finding) -> str:
    row, gap = finding.gap, finding.gap.gap
    size = f"{percent(abs(gap.value))} points"
    reading = {
        1: f"a gap of {size} ({_interval(gap)})",
        -1: f"it does {size} better on the stories (the gap's {_interval(gap)})",
        0: f"no clear gap{' when the sets are pooled' if finding.disagreeing else ''} ({_interval(gap)} points)",
    }[direction(gap)]
    sentences = [
        f"{row.model} solves {percent(row.formal)}% of {counted(row.pairs, 'problem')} written as code and "
        f"{percent(row.natural)}% of the same problems told as stories: {reading}."
    ]
    if finding.disagreeing:
        sentences.append(f"The sets disagree: {_disagreement(finding)}.")
    if finding.doubt:
        return " ".join([*sentences, finding.doubt])
    sentences += _split(row)
    if clear := [gain for gain in finding.gains if direction(gain.gain) > 0 and gain.baseline == gain.model]:
        best = max(clear, key=lambda gain: gain.gain.value)
        words = f"The {best.method} method gains {percent(best.gain.value)} points on the stories"
        sentences.append(f"{words}{_caveat('that', best.could_be)}.")
    return " ".join(sentences)


def _split(row: Gap) -> list[str]:
    """The gap's two parts, if the gap or one of them is clear of zero."""
    if not (split := row.split) or not any(map(direction, (row.gap, split.logical_form, split.wording))):
        return []
    form, wording = split.logical_form, split.wording
    subset = (
        f" on the {counted(split.pairs, 'pair')} asked by formal-as-told" if split.pairs < row.pairs else ""
    )
    return [
        f"Of the gap{subset}, {points(form.value)} points come from the rules' logical form ({_interval(form)}) and "
        f"{points(wording.value)} from their wording ({_interval(wording)}){_caveat('the first', split.could_be)}."
    ]


def _caveat(what: str, could_be: list[float] | None) -> str:
    if could_be is None:
        return ""
    return (
        f", but calls with no usable answer could make {what} {points(could_be[0])} to {points(could_be[1])}"
    )


def _disagreement(finding: Finding) -> str:
    return "the gap is " + listed(
        f"{points(gap.gap.value)} points on {gap.set}" for gap in finding.disagreeing
    )


def _tokens(row: Gap, opening: str) -> list[str]:
    if (ratio := row.tokens) is None:
        return []
    notes = [f"95% interval {ratio.low:.2f} to {ratio.high:.2f}"] if ratio.high < 1e6 else []
    notes += ["tokens were estimated"] if row.tokens_estimated else []
    if cut := row.bounds.get("cut_off"):
        notes.append(f"{counted(cut.in_a + cut.in_b, 'reply was', 'replies were')} cut off")
    words = f"{opening} take {ratio.value:.2f} times the tokens of code"
    return [f"{words} ({'; '.join(notes)})." if notes else f"{words}."]


def _several(found: list[Finding]) -> list[str]:
    worse, better = ([one.gap for one in found if direction(one.gap.gap) == sign] for sign in (1, -1))
    verb = "does" if len(worse) == 1 else "do"
    words = [
        f"{len(worse)} of {len(found)} models {verb} clearly worse on stories than on the same logic as code."
    ]
    if worse:
        top = max(worse, key=lambda row: row.gap.value)
        words.append(
            f"The widest gap is {percent(top.gap.value)} points ({_interval(top.gap)}), for {top.model}."
        )
    if better:
        amounts = listed(f"{row.model} (by {percent(-row.gap.value)} points)" for row in better)
        words.append(f"{amounts} {'does' if len(better) == 1 else 'do'} clearly better on stories.")
    sentences = [" ".join(words), *_mislead(found)]
    if ratios := [(one.gap.tokens.value, one.gap) for one in found if one.gap.tokens]:
        costliest = max(ratios, key=lambda ratio: ratio[0])[1]
        sentences += _tokens(costliest, f"The token ratio is highest for {costliest.model}, whose stories")
    return sentences


def _mislead(found: list[Finding]) -> list[str]:
    sentences = [
        f"For {one.gap.model} the sets disagree: {_disagreement(one)}." for one in found if one.disagreeing
    ]
    if doubted := [finding.gap.model for finding in found if finding.doubt]:
        sentences.append(f"For {listed(doubted)} the gap may mislead: see the warnings.")
    return sentences


def _training(measures: Measures, column: Column) -> list[str]:
    sentences = []
    for subject in measures.subjects:
        if (row := measures.training_gain(subject, column)) is None:
            continue
        size = f"{percent(abs(row.gain.value))} points"
        change = {1: f"a gain of {size}", -1: f"a loss of {size}", 0: "no clear change"}[direction(row.gain)]
        sentences.append(
            f"After {'training' if subject.training == 'trained' else subject.training}, {row.model} solves "
            f"{percent(row.after)}% of the stories{'' if row.method == NATURAL.name else ' by ' + row.method}: "
            f"{change} over its base ({_interval(row.gain)}){_caveat('that', row.could_be)}."
        )
    return sentences


def _ceiling(measures: Measures, column: Column, found: list[Finding]) -> list[str]:
    """Names the models for which these problems are too easy to show a gap."""
    excluded = {one.subject for one in found if one.doubt or one.disagreeing or direction(one.gap.gap)}
    models = []
    for subject in (subject for subject in measures.subjects if subject not in excluded):
        cells = [
            cell for m in measures.methods if (cell := measures.cells.get((subject.label, column.name, m)))
        ]
        of_gap = [cell for cell in cells if cell.method in (FORMAL.name, NATURAL.name)]
        if min((cell.lowest for cell in of_gap or cells), default=0) >= CEILING:
            models.append(subject.label)
    return [ladder_advice(models)] if models else []


def ladder_advice(models: list[str]) -> str:
    return (
        f"{listed(models)} {'misses' if len(models) == 1 else 'miss'} few or none of these problems. For a model "
        "at the ceiling, concretize ladder finds the size at which it starts to fail."
    )
