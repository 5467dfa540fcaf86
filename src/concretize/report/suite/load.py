"""Reads benchmark runs into one body of outcomes.

Runs share a set of questions only where no id stands for two different questions, and a call that two runs
both hold counts once. A model is told apart by its settings within a set, but not across sets, so that
benchmarks run with different token caps still fill one row of the table. A result file records no
settings, so its model is told from a namesake by their replies and their bases.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from operator import attrgetter
from pathlib import Path

from concretize.core.records import read_records
from concretize.core.runs import MANIFEST, ModelUse, result_records
from concretize.core.seeds import digest
from concretize.core.validation import validated
from concretize.runs.merge import Merger, SavedRun, saved_runs
from concretize.suites.records import QUESTIONS, Question, SuiteDetails, SuiteResult

_PAPER_ORDER = ("typos", "catattack", "natural-plan", "planbench")


@dataclass(frozen=True, slots=True)
class SuiteOutcome:
    id: str
    variant: str | None
    trigger: str | None
    status: str
    lenient: bool | None
    published: bool | None


Outcomes = dict[tuple[str, int], SuiteOutcome]  # by question and sample


@dataclass
class QuestionSet:
    """One domain of one benchmark. `run` is named when an earlier run had other questions under its ids."""

    details: SuiteDetails
    domain: str
    shots: int
    source: str
    run: str | None
    questions: dict[tuple[str, str | None, str | None], str] = field(default_factory=dict)
    models: dict[str, ModelUse] = field(default_factory=dict)
    outcomes: dict[tuple[str, str], Outcomes] = field(default_factory=dict)  # by model and method
    merger: Merger = field(default_factory=Merger)

    @property
    def variants(self) -> list[str | None]:
        found = {variant for _, variant, _ in self.questions}
        return [variant for variant in (None, "original", "edited") if variant in found]


@dataclass
class Author:
    """A model of result files, with a digest of each reply by question, method and sample."""

    label: str
    use: ModelUse
    replies: dict[tuple[str, str, int], str] = field(default_factory=dict)

    def may_be(self, other: "Author") -> bool:
        return self.use == other.use and all(
            self.replies.get(call, said) == said for call, said in other.replies.items()
        )


@dataclass
class MergedSuite:
    """The outcomes of several benchmark runs.

    `benchmarks` follows each one's shards, by its title. `runs` names the first run of each model.
    """

    sets: list[QuestionSet] = field(default_factory=list)
    benchmarks: dict[str, Merger] = field(default_factory=dict)
    authors: list[Author] = field(default_factory=list)
    runs: dict[str, str] = field(default_factory=dict)
    pending: int = 0


def merge(folders: Sequence[Path]) -> MergedSuite:
    merged = MergedSuite()
    for run in saved_runs(folders):
        _add_run(merged, run)
    ranks = {name: rank for rank, name in enumerate(_PAPER_ORDER)}
    merged.sets.sort(key=lambda each: (ranks.get(each.details.suite, len(ranks)), each.details.suite))
    return merged


def _add_run(merged: MergedSuite, run: SavedRun) -> None:
    details = validated(SuiteDetails, run.manifest.details, str(run.folder / MANIFEST))
    homes = {question.item: (question, home) for question, home in _placed(merged, run, details)}
    authors = _authors(merged, run) if details.replies else {}
    for use in () if details.replies else run.manifest.models:
        merged.benchmarks.setdefault(details.title, Merger()).model(run, use.key)
    # A result file need not answer every question.
    asked = 0 if details.replies else len(homes)
    for _, row in run.rows(SuiteResult, homes, item_of=attrgetter("item"), asked=lambda _: asked):
        question, home = homes[row.item]
        model = authors.get(row.model) or home.merger.model(run, row.model)
        # A result file's model may have the name of one that was run.
        is_free = home.models.get(model.label, model.use) == model.use
        label = model.label if is_free else f"{model.label} ({run.name})"
        home.models.setdefault(label, model.use)
        merged.runs.setdefault(label, run.name)
        outcome = SuiteOutcome(
            row.id, question.variant, question.trigger, row.status, row.lenient, row.published
        )
        home.merger.keep(home.outcomes.setdefault((label, row.method), {}), (row.item, row.sample), outcome)
    merged.pending += run.pending


def _authors(merged: MergedSuite, run: SavedRun) -> dict[str, Author]:
    """Each model of a scored result file, which has one label in all of the file's domains."""
    own = {use.name: Author(use.name, use) for use in run.manifest.models}
    for row in result_records(run.folder, SuiteResult):
        if row.status != "error" and row.model in own:
            own[row.model].replies[row.item, row.method, row.sample] = digest(row.reply)
    for model, author in own.items():
        namesakes = [known for known in merged.authors if known.use.name == model]
        if same := next((known for known in namesakes if known.may_be(author)), None):
            same.replies |= author.replies
            own[model] = same
        else:
            author.label = f"{model} ({run.name})" if namesakes else model
            merged.authors.append(author)
    return own


def _placed(
    merged: MergedSuite, run: SavedRun, details: SuiteDetails
) -> Iterator[tuple[Question, QuestionSet]]:
    groups: dict[tuple[str, int, str], list[Question]] = {}
    for question in read_records(run.folder / QUESTIONS, Question):
        groups.setdefault((question.domain, question.shots, question.source), []).append(question)
    for setting, questions in groups.items():
        own = {(each.id, each.variant, each.trigger): each.item for each in questions}
        kin = [
            s
            for s in merged.sets
            if (s.details.suite, s.domain, s.shots, s.source) == (details.suite, *setting)
        ]
        home = next(
            (s for s in kin if all(s.questions.get(key, item) == item for key, item in own.items())), None
        )
        if home is None:
            home = QuestionSet(details, *setting, run=run.name if kin else None)
            merged.sets.append(home)
        home.questions.update(own.items())
        yield from ((question, home) for question in questions)
