"""The figures of Table 2. Every interval treats a problem, with all its edits and samples, as one unit."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, fields
from statistics import fmean
from typing import Any

from concretize.puzzles.methods import NATURAL
from concretize.report.suite.load import Outcomes, QuestionSet, SuiteOutcome
from concretize.report.text import counted
from concretize.runs.model_use import remoteness
from concretize.stats import grades
from concretize.stats.intervals import Difference, Interval, paired, proportion
from concretize.suites.items import METHODS, OFFICIAL

STATUSES = ("correct", "wrong", "format_error", "truncated", "error")
Right = Callable[[SuiteOutcome], bool]


@dataclass(frozen=True)
class SuiteColumn:
    suite: str
    title: str
    domain: str
    shots: int
    source: str
    variant: str | None
    run: str | None


@dataclass(frozen=True)
class Agreement:
    """Of `replies` that came with a verdict, those on which each of our readers gives the same."""

    replies: int
    official: int
    lenient: int | None


@dataclass(frozen=True)
class Trigger:
    trigger: str
    accuracy: Interval | None
    edit_effect: Difference | None


@dataclass(frozen=True)
class Unsettled:
    """Calls that failed, were cut off or could not be read, and the accuracy if all were wrong or all right.

    `change` has the same extremes of the cell's change. `could_change` says whether they could overturn that,
    or the effect of the edits.
    """

    calls: int
    low: float
    high: float
    change: tuple[float, ...] | None
    could_change: bool


@dataclass(frozen=True)
class SuiteCell:
    """One model's score on one column of Table 2, by one method.

    `change` is against the model `baseline` on `natural`. `edit_effect` is edited minus original. `bounds` has an
    entry for each status that is unsettled. `caveats` says why the cell cannot be set beside the paper's.
    """

    column: SuiteColumn
    model: str
    method: str
    trained_from: str | None
    accuracy: Interval | None
    counts: Mapping[str, int]
    baseline: str | None
    change: Difference | None
    edit_effect: Difference | None
    triggers: tuple[Trigger, ...]
    lenient: Interval | None
    lenient_change: Difference | None
    bounds: Mapping[str, Unsettled]
    agreement: Agreement | None
    caveats: tuple[str, ...]

    @property
    def condition(self) -> str:
        """The paper's Orig., Prom. and RL."""
        if self.trained_from:
            return "trained" if METHODS[self.method].writes_code else "trained, no prompt"
        return "prompted" if METHODS[self.method].writes_code else "original"

    def row(self) -> dict[str, Any]:
        row = _plain(self)
        return {**row.pop("column"), **row, "condition": self.condition, "comparable": not self.caveats}


def _plain(value: Any) -> Any:
    if isinstance(value, Interval):
        return value.row()
    if isinstance(value, SuiteCell | SuiteColumn | Trigger | Agreement | Unsettled):
        return {field.name: _plain(getattr(value, field.name)) for field in fields(value)}
    if isinstance(value, Mapping):
        return {name: _plain(each) for name, each in value.items()}
    return [_plain(each) for each in value] if isinstance(value, tuple) else value


def _is_correct(outcome: SuiteOutcome) -> bool:
    return outcome.status == "correct"


def _is_lenient(outcome: SuiteOutcome) -> bool:
    return bool(outcome.lenient)


def _scores(outcomes: Iterable[SuiteOutcome], right: Right = _is_correct) -> dict[str, list[float]]:
    """By problem. A failed call is no answer, right or wrong."""
    scores: dict[str, list[float]] = {}
    for outcome in outcomes:
        if outcome.status != "error":
            scores.setdefault(outcome.id, []).append(right(outcome))
    return scores


def _grades(outcomes: Outcomes) -> dict[str, list[str]]:
    statuses: dict[str, list[str]] = {}
    for outcome in outcomes.values():
        statuses.setdefault(outcome.id, []).append(outcome.status)
    return statuses


def _of(outcomes: Outcomes, variant: str | None) -> Outcomes:
    return {key: outcome for key, outcome in outcomes.items() if outcome.variant == variant}


def _answered(outcomes: Outcomes) -> set[str]:
    return {item for (item, _), outcome in outcomes.items() if outcome.status != "error"}


def _change(own: Outcomes, base: Outcomes, right: Right = _is_correct) -> Difference | None:
    """Over the questions that both answered, so that neither side has a trigger that the other lacks."""
    both = _answered(own) & _answered(base)
    a, b = (
        _scores((each for (item, _), each in side.items() if item in both), right) for side in (own, base)
    )
    return paired(a, b)


def _unsettled(status: str, own: Outcomes, base: Outcomes, original: Outcomes) -> Unsettled:
    statuses = _grades(own)
    low, high = grades.scores(statuses, wrong=[status]), grades.scores(statuses, right=[status])
    against_base, against_original = (
        grades.bounds(statuses, _grades(other), [status]) for other in (base, original)
    )
    differences = _change(own, base), paired(_scores(own.values()), _scores(original.values()))
    return Unsettled(
        calls=sum(each.status == status for each in own.values()),
        low=fmean(low.values()),
        high=fmean(high.values()),
        change=(against_base.lowest.value, against_base.highest.value) if against_base else None,
        could_change=any(
            difference and grades.could_change(difference, extremes)
            for difference, extremes in zip(differences, (against_base, against_original), strict=True)
        ),
    )


def _triggers(own: Outcomes, original: Mapping[str, list[float]]) -> Iterator[Trigger]:
    for trigger in dict.fromkeys(each.trigger for each in own.values() if each.trigger):
        scores = _scores(each for each in own.values() if each.trigger == trigger)
        yield Trigger(trigger, proportion(scores), paired(scores, original))


def _agreement(own: Outcomes, has_lenient: bool) -> Agreement | None:
    judged = [each for each in own.values() if each.published is not None and each.status != "error"]
    official = sum((each.status == "correct") == each.published for each in judged)
    lenient = sum(bool(each.lenient) == each.published for each in judged)
    return Agreement(len(judged), official, lenient if has_lenient else None) if judged else None


def _caveats(questions: QuestionSet, variant: str | None, own: Outcomes) -> Iterator[str]:
    full = questions.details.paper.get(questions.domain)
    asked = [id for id, its_variant, _ in questions.questions if its_variant == variant]
    problems = len(_scores(own.values()))
    if questions.source != OFFICIAL:
        yield f"not the paper's questions ({questions.source})"
    elif full is None:
        yield "the paper has no such column"
    elif problems != full:
        yield f"{counted(problems, 'problem')}, where the benchmark has {full:,}"
    elif len(_answered(own)) < len(asked):
        yield "some questions have no answer yet"
    if questions.shots != questions.details.shots:
        yield f"{questions.shots}-shot, where the benchmark is {questions.details.shots}-shot"


def _cell(questions: QuestionSet, variant: str | None, model: str, method: str) -> SuiteCell:
    details, outcomes = questions.details, questions.outcomes[model, method]
    own, trained_from = _of(outcomes, variant), questions.models[model].trained_from
    scores = _scores(own.values())
    unedited = _of(outcomes, "original") if variant == "edited" else {}
    original, baseline = _scores(unedited.values()), _baseline(questions, model, method)
    base = _of(questions.outcomes[baseline, NATURAL.name], variant) if baseline else {}
    has_lenient = any(each.lenient is not None for each in own.values())
    counts = Counter(each.status for each in own.values())
    setting = (questions.domain, questions.shots, questions.source, variant, questions.run)
    return SuiteCell(
        column=SuiteColumn(details.suite, details.title, *setting),
        model=model,
        method=method,
        trained_from=trained_from,
        accuracy=proportion(scores),
        counts={status: counts[status] for status in STATUSES},
        baseline=baseline,
        change=_change(own, base),
        edit_effect=paired(scores, original),
        triggers=tuple(_triggers(own, original)),
        lenient=proportion(_scores(own.values(), _is_lenient)) if has_lenient else None,
        lenient_change=_change(own, base, _is_lenient) if has_lenient else None,
        bounds={status: _unsettled(status, own, base, unedited) for status in STATUSES[2:] if counts[status]},
        agreement=_agreement(own, has_lenient),
        caveats=tuple(_caveats(questions, variant, own)),
    )


def _baseline(questions: QuestionSet, model: str, method: str) -> str | None:
    """A trained model is set against its base, asked with the same settings if it was."""
    use = questions.models[model]
    if use.trained_from is None:
        return model if method != NATURAL.name and (model, NATURAL.name) in questions.outcomes else None
    bases = [
        label
        for label, other in questions.models.items()
        if use.descends_from(other.name) or other.name == use.trained_from
        if other.trained_from != other.name and (label, NATURAL.name) in questions.outcomes
    ]
    return min(bases, key=lambda label: remoteness(use, questions.models[label]), default=None)


def cells_of(questions: QuestionSet) -> list[SuiteCell]:
    return [
        _cell(questions, variant, model, method)
        for variant in questions.variants
        for model in questions.models
        for method in METHODS
        if _of(questions.outcomes.get((model, method), {}), variant)
    ]
