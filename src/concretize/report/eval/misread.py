"""Which sentence forms and kinds of rule a model misreads, for the narrator's pairs.

A sentence counts as misread when the answer breaks its constraint or, for a method that writes code, when the
code does not state that constraint. Replies with no readable answer or code are left out. If one constraint is
told in several sentences, each of them counts.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field

from concretize.core.records import Pair
from concretize.logic.matching.canonical import line_of
from concretize.logic.printer import show
from concretize.logic.reader import Unreadable
from concretize.logic.reader.line_cache import read_program
from concretize.puzzles.methods import FORMAL, METHODS
from concretize.puzzles.narrator import forms_of
from concretize.report.eval.load import Merged, Outcome, PairInfo, Subject
from concretize.report.text import percent
from concretize.stats.intervals import Interval, proportion

MOST_FORMS = 20  # that are ranked for each model and kind of evidence


@dataclass(frozen=True)
class MisreadExample:
    id: str
    method: str
    sample: int
    sentence: str
    constraint: str


@dataclass(frozen=True)
class Misread:
    """A row of `misread` in summary.json: one form or kind of rule (`by`), judged by answers or by code.

    `rate` is `misread` out of `occurs`, and `overall` is the same for all sentences. `as_code` is how often
    answers by `formal` break the same constraints, where no sentence can be at fault.
    """

    model: str
    evidence: str
    by: str
    name: str
    occurs: int
    misread: int
    rate: Interval
    overall: float
    as_code: float | None
    example: MisreadExample | None


@dataclass(frozen=True)
class _Sentence:
    constraint: int
    text: str
    code: str
    line: str  # as a result's `missing` spells it
    groups: tuple[tuple[str, str], ...]


@dataclass
class _Tally:
    """Occurrences and misreadings, by template."""

    occurs: Counter[str] = field(default_factory=Counter)
    misread: Counter[str] = field(default_factory=Counter)
    example: MisreadExample | None = None
    example_rank: tuple[float, str, str, int] = (math.inf, "", "", 0)

    @property
    def share(self) -> float:
        return self.misread.total() / self.occurs.total()


_Tallies = dict[tuple[str, str], _Tally]  # by `by` and `name`
_ALL = ("all", "")


def misreadings(merged: Merged) -> list[Misread]:
    """For each model and kind of evidence, the forms and then the kinds, by the low end of their interval."""
    evidence = {FORMAL.name: "control"} | {
        name: "code" if method.writes_code else "answer"
        for name, method in METHODS.items()
        if method.shows_story
    }
    calls: dict[PairInfo, list[tuple[Subject, str, int, Outcome]]] = defaultdict(list)
    for subject, name, item, sample, outcome in merged.each_call():
        if name in evidence:
            calls[item].append((subject, name, sample, outcome))
    if not any(outcome.violated or outcome.missing for own in calls.values() for *_, outcome in own):
        return []
    tallies: dict[tuple[Subject, str], _Tallies] = defaultdict(lambda: defaultdict(_Tally))
    for item in merged.items:
        sentences = _sentences(item.unpacked()) if item.made and item in calls else []
        readable: Counter[tuple[Subject, str]] = Counter()
        for subject, name, sample, outcome in calls[item]:
            kind = evidence[name]
            wrong = _mistranslated(outcome, sentences) if kind == "code" else outcome.violated
            readable[subject, kind] += wrong is not None
            if wrong:
                _count_misread(tallies[subject, kind], item, (name, sample), sentences, wrong)
        groups = Counter(group for sentence in sentences for group in sentence.groups)
        for key, replies in (+readable).items():
            for group, times in groups.items():
                tallies[key][group].occurs[item.cluster] += replies * times
    return [
        row
        for subject in merged.subjects
        for kind, control in [("answer", tallies[subject, "control"]), ("code", {})]
        for row in _ranked(subject.label, kind, tallies[subject, kind], control)
    ]


def standouts(found: list[Misread]) -> list[str]:
    """A sentence on each model's worst form, if it is clearly misread half as often again as the average."""
    worst: dict[str, str] = {}
    for row in found:
        if row.by == "form" and row.example and row.rate.low > 1.5 * row.overall:
            words = (
                f"{row.model} misreads sentences like \u201c{row.example.sentence}\u201d {percent(row.rate.value)}% "
                f"of the time, against {percent(row.overall)}% for all sentences."
            )
            worst.setdefault(row.model, words)
    return list(worst.values())


def _sentences(pair: Pair) -> list[_Sentence]:
    try:
        rules = forms_of(pair)
        constraints = read_program(pair.code).stated if rules else ()
    except Unreadable:
        return []
    return [
        _Sentence(
            rule.span.constraint,
            pair.content[rule.span.start : rule.span.end],
            show(constraints[rule.span.constraint].term),
            line_of(constraints[rule.span.constraint]),
            (("form", rule.form), ("kind", rule.kind), _ALL),
        )
        for rule in rules
        if rule.span.constraint is not None and rule.span.constraint < len(constraints)
    ]


def _mistranslated(outcome: Outcome, sentences: list[_Sentence]) -> Collection[int] | None:
    if outcome.missing is None:
        return None
    return {one.constraint for one in sentences if one.line in outcome.missing}


def _count_misread(
    tallies: _Tallies,
    item: PairInfo,
    call: tuple[str, int],
    sentences: list[_Sentence],
    wrong: Collection[int],
) -> None:
    for sentence in (sentence for sentence in sentences if sentence.constraint in wrong):
        for tally in (tallies[group] for group in sentence.groups):
            tally.misread[item.cluster] += 1
            # The clearest example is a reply with little else wrong. Ties must not depend on the runs' order.
            if (rank := (len(wrong), item.id, *call)) < tally.example_rank:
                tally.example = MisreadExample(item.id, *call, sentence.text, sentence.code)
                tally.example_rank = rank


def _ranked(model: str, evidence: str, tallies: _Tallies, on_code: _Tallies) -> Iterator[Misread]:
    if not tallies[_ALL].misread:
        return
    for by in ("form", "kind"):
        groups = [group for group in tallies if group[0] == by and (by == "kind" or tallies[group].misread)]
        # An exact interval is slow, so a rough bound picks the forms that get one.
        groups.sort(key=lambda group: (-_rough_low(tallies[group]), group))
        rows = []
        for group in groups[:MOST_FORMS]:
            tally, control = tallies[group], on_code.get(group)
            rate = proportion([tally.misread[template] / n] * n for template, n in tally.occurs.items())
            assert rate is not None
            counts = tally.occurs.total(), tally.misread.total(), rate, tallies[_ALL].share
            rows.append(
                Misread(
                    model, evidence, by, group[1], *counts, control.share if control else None, tally.example
                )
            )
        yield from sorted(rows, key=lambda row: (-row.rate.low, -row.rate.value))


def _rough_low(tally: _Tally) -> float:
    """Wilson's lower limit, with a template as the unit."""
    n, share = len(tally.occurs), tally.share
    return (share + 2 / n - 2 * math.sqrt(share * (1 - share) / n + 1 / n**2)) / (1 + 4 / n)
