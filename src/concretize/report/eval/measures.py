"""Every figure of an evaluation. The classes here are the rows of summary.json.

A pair's score is the mean over its answered samples, so each pair weighs the same whatever calls failed.
Intervals are clustered by template, and a difference uses only the pairs that have both sides.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from statistics import fmean

from concretize.report.eval.columns import Column, columns
from concretize.report.eval.load import CAUSES, Merged, Outcome, PairInfo, Subject
from concretize.stats.grades import clustered
from concretize.stats.intervals import Difference, Interval, paired, proportion

_Answers = dict[PairInfo, list[Outcome]]
_Score = Callable[[Outcome], float]


@dataclass(frozen=True)
class _Row:
    model: str
    set: str
    pooled: bool


@dataclass(frozen=True)
class Cell(_Row):
    """One model on one set by one method. `pairs` have an answer; the counts after it are of calls."""

    method: str
    accuracy: Interval | None
    per_variable: Interval | None
    by_variable: dict[str, float]
    faithful: Interval | None
    pairs: int
    correct: int
    wrong: int
    format_error: int
    truncated: int
    error: int
    causes: dict[str, int]
    judges: list[str]
    prompt_tokens: int | None
    completion_tokens: int | None
    tokens_per_reply: float | None
    cost: float | None

    @property
    def replies(self) -> int:
        return self.correct + self.wrong + self.format_error + self.truncated


@dataclass(frozen=True)
class CutOff:
    """The gap with cut-off replies counted right: on both sides, on `natural` alone and on `formal` alone."""

    formal: int
    natural: int
    counted_right: Difference
    lowest: Difference
    highest: Difference


@dataclass(frozen=True)
class Gap(_Row):
    """`formal` and `natural` are accuracies on the pairs that have both. The `causes` add up to the gap."""

    gap: Difference
    pairs: int
    formal: float
    natural: float
    cut_off: CutOff | None
    causes: dict[str, Difference]


@dataclass(frozen=True)
class Gain(_Row):
    """`model` by `method`, minus `baseline` by `natural`. The baseline is the model itself, or its base."""

    method: str
    baseline: str
    gain: Difference
    pairs: int


@dataclass
class Measures:
    """Keyed by model and set, then by method, then by baseline."""

    subjects: list[Subject]
    methods: list[str]
    columns: list[Column] = field(default_factory=list)
    cells: dict[tuple[str, str, str], Cell] = field(default_factory=dict)
    gaps: dict[tuple[str, str], Gap] = field(default_factory=dict)
    gains: dict[tuple[str, str, str, str], Gain] = field(default_factory=dict)

    @property
    def sets(self) -> list[Column]:
        return [column for column in self.columns if not column.pooled]

    def gain(self, subject: Subject, column: str, method: str) -> Gain | None:
        """The gain that Table 1 shows: a trained model's is over its base."""
        return self.gains.get((subject.label, column, method, (subject.base or subject).label))


def measure(merged: Merged) -> Measures:
    found = columns(merged)
    measures = Measures(merged.subjects, merged.methods, [column for column, _ in found])
    for subject in merged.subjects:
        for column, items in found:
            _add(measures, merged, subject, column, items)
    return measures


def _add(measures: Measures, merged: Merged, subject: Subject, column: Column, items: list[PairInfo]) -> None:
    row = _Row(subject.label, column.name, column.pooled)
    calls = {method: _calls(merged, subject, method, items) for method in measures.methods}
    answers = {method: _answered(calls[method]) for method in calls if calls[method]}
    for method in answers:
        measures.cells[row.model, row.set, method] = _cell(row, method, calls[method], answers[method])
    if gap := _gap(row, answers.get("formal", {}), answers.get("natural", {})):
        measures.gaps[row.model, row.set] = gap
    for baseline in filter(None, [subject, subject.base]):
        before = _answered(_calls(merged, baseline, "natural", items))
        for gain in _gains(row, answers, baseline.label, before):
            measures.gains[row.model, row.set, gain.method, gain.baseline] = gain


def _calls(merged: Merged, subject: Subject, method: str, items: list[PairInfo]) -> _Answers:
    outcomes = merged.of(subject, method)
    return {item: list(outcomes[item].values()) for item in items if item in outcomes}


def _answered(calls: _Answers) -> _Answers:
    kept = {item: [call for call in samples if call.status != "error"] for item, samples in calls.items()}
    return {item: samples for item, samples in kept.items() if samples}


def _right(outcome: Outcome) -> float:
    return outcome.status == "correct"


def _right_or_cut_off(outcome: Outcome) -> float:
    return outcome.status in ("correct", "truncated")


def _scores(answers: _Answers, score: _Score) -> dict[PairInfo, float]:
    return {item: sum(map(score, samples)) / len(samples) for item, samples in answers.items()}


def _clustered(scores: dict[PairInfo, float]) -> dict[Hashable, list[float]]:
    return clustered(scores, lambda item: item.pair.cluster)


def _difference(a: _Answers, b: _Answers, score_a: _Score, score_b: _Score) -> Difference:
    """`a` and `b` hold the same pairs, and at least one."""
    difference = paired(_clustered(_scores(a, score_a)), _clustered(_scores(b, score_b)))
    assert difference is not None
    return difference


def _shared(a: _Answers, b: _Answers) -> tuple[_Answers, _Answers]:
    both = [item for item in a if item in b]
    return {item: a[item] for item in both}, {item: b[item] for item in both}


def _cell(row: _Row, method: str, calls: _Answers, answers: _Answers) -> Cell:
    every = [call for samples in calls.values() for call in samples]
    statuses, causes = Counter(call.status for call in every), Counter(call.cause for call in every)
    missed = _scores(answers, lambda outcome: len(outcome.missed))
    compared = any(call.faithful is not None for call in every)
    lengths = [c.completion_tokens for c in every if c.completion_tokens is not None and c.status != "error"]
    costs = [call.cost for call in every if call.cost is not None]
    return Cell(
        **vars(row),
        method=method,
        accuracy=proportion(_clustered(_scores(answers, _right))),
        per_variable=proportion(_clustered({i: 1 - n / len(i.pair.solution) for i, n in missed.items()})),
        by_variable={} if row.pooled else _by_variable(answers),
        faithful=proportion(_clustered(_scores(answers, lambda o: bool(o.faithful)))) if compared else None,
        pairs=len(answers),
        correct=statuses["correct"],
        wrong=statuses["wrong"],
        format_error=statuses["format_error"],
        truncated=statuses["truncated"],
        error=statuses["error"],
        causes={cause: causes[cause] for cause in CAUSES},
        judges=sorted({call.judge for call in every if call.judge}),
        prompt_tokens=total(call.prompt_tokens for call in every),
        completion_tokens=total(call.completion_tokens for call in every),
        tokens_per_reply=fmean(lengths) if lengths else None,
        cost=math.fsum(costs) if costs else None,
    )


def total(counts: Iterable[int | None]) -> int | None:
    """The sum of what is known, or None if nothing is."""
    known = [count for count in counts if count is not None]
    return sum(known) if known else None


def _by_variable(answers: _Answers) -> dict[str, float]:
    asked: Counter[str] = Counter()
    missed = defaultdict(list)
    for item, samples in answers.items():
        asked.update(item.pair.solution.keys())
        for outcome in samples:
            for name in outcome.missed:
                missed[name].append(1 / len(samples))
    return {name: round(1 - math.fsum(missed[name]) / n, 12) for name, n in asked.items()}


def _gap(row: _Row, formal: _Answers, natural: _Answers) -> Gap | None:
    formal, natural = _shared(formal, natural)
    if not formal:
        return None
    seen = {outcome.cause for side in (formal, natural) for samples in side.values() for outcome in samples}
    return Gap(
        **vars(row),
        gap=_difference(formal, natural, _right, _right),
        pairs=len(formal),
        formal=fmean(_scores(formal, _right).values()),
        natural=fmean(_scores(natural, _right).values()),
        cut_off=_cut_off(formal, natural) if "cut_off" in seen else None,
        causes={cause: _more_of(cause, natural, formal) for cause in CAUSES if cause in seen},
    )


def _more_of(cause: str, a: _Answers, b: _Answers) -> Difference:
    def has_cause(outcome: Outcome) -> float:
        return outcome.cause == cause

    return _difference(a, b, has_cause, has_cause)


def _cut_off(formal: _Answers, natural: _Answers) -> CutOff:
    def count(answers: _Answers) -> int:
        return sum(outcome.status == "truncated" for samples in answers.values() for outcome in samples)

    return CutOff(
        formal=count(formal),
        natural=count(natural),
        counted_right=_difference(formal, natural, _right_or_cut_off, _right_or_cut_off),
        lowest=_difference(formal, natural, _right, _right_or_cut_off),
        highest=_difference(formal, natural, _right_or_cut_off, _right),
    )


def _gains(row: _Row, answers: dict[str, _Answers], baseline: str, before: _Answers) -> Iterator[Gain]:
    for method, after in answers.items():
        if method == "formal" or (method, baseline) == ("natural", row.model):
            continue
        new, old = _shared(after, before)
        if new:
            gain = _difference(new, old, _right, _right)
            yield Gain(**vars(row), method=method, baseline=baseline, gain=gain, pairs=len(new))
