"""Reads benchmark runs into one body of outcomes.

Runs share a set of questions only where no id stands for two different questions, and a call that two runs
both hold counts once. A model is told apart by its settings within a set, but not across sets, so that
benchmarks run with different token caps still fill one row of the table. A result file records no
settings, so its model is told from a namesake by their replies and their bases.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from concretize.core.errors import InputError
from concretize.core.records import read_records
from concretize.core.runs import MANIFEST, RESULTS, Manifest, ModelUse, read_manifest
from concretize.core.seeds import digest
from concretize.core.validation import validated
from concretize.report.uses import absorb, alike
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
class Sharded:
    """A model whose run of a benchmark was cut in `parts`. `names` are its addresses in those `given`."""

    title: str
    use: ModelUse
    parts: int
    given: set[int] = field(default_factory=set)
    names: set[str] = field(default_factory=set)


@dataclass
class MergedSuite:
    sets: list[QuestionSet] = field(default_factory=list)
    sharded: list[Sharded] = field(default_factory=list)
    authors: list[Author] = field(default_factory=list)
    pending: int = 0
    repeats: int = 0


def merge(runs: Sequence[Path]) -> MergedSuite:
    merged = MergedSuite()
    names = [run.resolve().name for run in runs]
    for run, name in zip(runs, names, strict=True):
        manifest = read_manifest(run)
        merged.pending += manifest.pending
        _add_run(merged, run, name if names.count(name) == 1 else str(run), manifest)
    ranks = {name: rank for rank, name in enumerate(_PAPER_ORDER)}
    merged.sets.sort(key=lambda each: (ranks.get(each.details.suite, len(ranks)), each.details.suite))
    return merged


def _add_run(merged: MergedSuite, run: Path, name: str, manifest: Manifest) -> None:
    details = validated(SuiteDetails, manifest.details, str(run / MANIFEST))
    homes = {question.item: (question, home) for question, home in _placed(merged, run, name, details)}
    uses = {use.name: _at_first_address(merged, use, details, manifest.shard) for use in manifest.models}
    labels = _authors(merged, run, name, uses) if details.replies else {}
    for row in (
        read_records(run / RESULTS, SuiteResult) if (run / RESULTS).exists() or not manifest.pending else ()
    ):
        if row.item not in homes:
            raise InputError(
                f"{run / RESULTS}: {row.id!r} is not in {QUESTIONS}; restore the run's own files"
            )
        question, home = homes[row.item]
        label = _label(home, uses.get(row.model) or ModelUse(name=row.model), name, labels.get(row.model))
        outcomes = home.outcomes.setdefault((label, row.method), {})
        earlier = outcomes.get((row.item, row.sample))
        if earlier is None or earlier.status == "error":
            outcome = SuiteOutcome(
                row.id, question.variant, question.trigger, row.status, row.lenient, row.published
            )
            outcomes[row.item, row.sample] = outcome
        else:
            merged.repeats += row.status != "error"


def _at_first_address(
    merged: MergedSuite, use: ModelUse, details: SuiteDetails, shard: tuple[int, int] | None
) -> ModelUse:
    if shard is None:
        return use
    part, parts = shard
    kin = [s for s in merged.sharded if (s.title, s.parts) == (details.title, parts) and alike(s.use, use)]
    found = [s for s in kin if use.name in s.names] or [s for s in kin if part not in s.given]
    if not found:
        merged.sharded += (found := [Sharded(details.title, use, parts)])
    found[0].given.add(part)
    found[0].names.add(use.name)
    return use.model_copy(update={"name": found[0].use.name})


def _authors(merged: MergedSuite, run: Path, name: str, uses: dict[str, ModelUse]) -> dict[str, str]:
    """The label of each model in a scored result file, which is the same in all of the file's domains."""
    own = {model: Author(model, use) for model, use in uses.items()}
    for row in read_records(run / RESULTS, SuiteResult):
        if row.status != "error" and row.model in own:
            own[row.model].replies[row.item, row.method, row.sample] = digest(row.reply)
    for model, author in own.items():
        namesakes = [known for known in merged.authors if known.use.name == model]
        if same := next((known for known in namesakes if known.may_be(author)), None):
            same.replies |= author.replies
            own[model] = same
        else:
            author.label = f"{model} ({name})" if namesakes else model
            merged.authors.append(author)
    return {model: author.label for model, author in own.items()}


def _placed(
    merged: MergedSuite, run: Path, name: str, details: SuiteDetails
) -> Iterator[tuple[Question, QuestionSet]]:
    groups: dict[tuple[str, int, str], list[Question]] = {}
    for question in read_records(run / QUESTIONS, Question):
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
            home = QuestionSet(details, *setting, run=name if kin else None)
            merged.sets.append(home)
        home.questions.update(own.items())
        yield from ((question, home) for question in questions)


def _label(home: QuestionSet, use: ModelUse, run: str, author: str | None) -> str:
    if author:
        label = author if home.models.get(author, use) == use else f"{author} (result file)"
        home.models.setdefault(label, use.model_copy())
        return label
    for label, known in home.models.items():
        if known.name == use.name and alike(known, use):
            absorb(known, use)
            return label
    label = f"{use.name} ({run})" if use.name in home.models else use.name
    home.models[label] = use.model_copy(deep=True)
    return label
