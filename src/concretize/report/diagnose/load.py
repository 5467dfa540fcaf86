"""Reads diagnoses from their folders, and merges shards. No reply is kept in memory."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from concretize.analysis.diagnosis.design import PLAIN, DiagnosisDetails
from concretize.analysis.diagnosis.effects import Effect, Outcomes, Recovery, effects, recovery
from concretize.core.errors import InputError
from concretize.core.records import Pair, Result, read_records
from concretize.core.runs import MANIFEST, PAIRS, result_records
from concretize.core.validation import validated
from concretize.models.labels import distinct_labels
from concretize.puzzles.methods import ABSTRACT, FORMAL, NATURAL
from concretize.report.one_model import counts_of
from concretize.report.text import counted
from concretize.runs.merge import MergedModel, Merger, SavedRun, saved_runs
from concretize.stats.intervals import Interval, proportion, ratio


@dataclass
class Diagnosis:
    """One model's part in one experiment. `totals` counts calls by status, and their tokens."""

    model: MergedModel
    details: DiagnosisDetails
    label: str = ""
    pairs: dict[str, Pair] = field(default_factory=dict)
    outcomes: Outcomes = field(default_factory=Outcomes)
    totals: Counter[str] = field(default_factory=Counter)

    @property
    def samples(self) -> int:
        return self.model.runs[0].manifest.samples

    @property
    def pending(self) -> int:
        return sum(run.pending for run in self.model.runs)

    @property
    def templates(self) -> int:
        return sum(pair.set_name == PLAIN for pair in self.pairs.values()) // self.details.tellings

    @property
    def scope(self) -> str:
        """What was tested, in words."""
        times = f", each told {self.details.tellings} times" if self.details.tellings > 1 else ""
        return f"{self.label} on {counted(self.templates, 'template')} of {self.details.set_name}{times}"

    @cached_property
    def effects(self) -> list[Effect]:
        return effects(self.outcomes, self.details.wordings, self.details.margin)

    @cached_property
    def recoveries(self) -> dict[str, Recovery]:
        found = {effect.wording: recovery(self.outcomes, effect.wording) for effect in self.effects}
        return {wording: one for wording, one in found.items() if one}

    def accuracy(self, method: str) -> Interval | None:
        """On the plain tellings."""
        return proportion(self.outcomes.scores(PLAIN, method))

    def count(self, status: str) -> int:
        """Such calls by `formal` and `natural`, on which the effects and the token ratios rest."""
        stories = sum(self.outcomes.count(wording, status) for wording in (PLAIN, *self.details.wordings))
        return stories + self.outcomes.count(PLAIN, status, FORMAL.name)

    def token_ratio(self, wording: str) -> Interval | None:
        """Completion tokens under a wording over those on the plain story, or on that over those on the code."""
        baseline = self.outcomes.tokens(PLAIN, FORMAL.name if wording == PLAIN else NATURAL.name)
        return ratio(self.outcomes.tokens(wording), baseline)

    def results(self) -> Iterator[tuple[Pair, Result]]:
        for run in self.model.runs:
            yield from ((self.pairs[row.id], row) for row in result_records(run.folder, Result))


def read_diagnoses(folders: Sequence[Path]) -> list[Diagnosis]:
    """Runs of one model in one experiment are merged. Every other run stands alone."""
    mergers: dict[tuple[str, int], Merger] = defaultdict(Merger)
    found: dict[MergedModel, tuple[Merger, Diagnosis]] = {}
    for run in saved_runs(folders):
        if not run.manifest.models:
            raise InputError(f"{run.folder / MANIFEST}: names no model; run diagnose again to restore it")
        details = validated(DiagnosisDetails, run.manifest.details, str(run.folder / MANIFEST))
        merger = mergers[details.model_dump_json(exclude={"abstract"}), run.manifest.samples]
        model = merger.model(run, run.manifest.models[0].key)
        found.setdefault(model, (merger, Diagnosis(model, details)))
    labels = distinct_labels([model.use for model in found], [model.runs[0].name for model in found])
    for (merger, diagnosis), label in zip(found.values(), labels, strict=True):
        diagnosis.label = label
        _count(diagnosis, merger)
    return [diagnosis for _, diagnosis in found.values()]


def _count(diagnosis: Diagnosis, merger: Merger) -> None:
    calls: dict[tuple[str, str, int], Result] = {}
    for run in diagnosis.model.runs:
        pairs = {pair.id: pair for pair in read_records(run.folder / PAIRS, Pair)}
        diagnosis.pairs |= pairs
        for row in _rows(run, pairs):
            merger.keep(calls, (row.id, row.method, row.sample), row)
    for row in calls.values():
        pair = diagnosis.pairs[row.id]
        diagnosis.outcomes.add(pair.set_name, row.method, pair.cluster, row.status, row.completion_tokens)
        diagnosis.totals.update(counts_of(row))


def _rows(run: SavedRun, pairs: dict[str, Pair]) -> Iterator[Result]:
    """The run's results without their texts. They show which wordings `abstract` was asked of."""
    arms = {
        NATURAL.name: {pair.set_name for pair in pairs.values()},
        FORMAL.name: {PLAIN},
        ABSTRACT.name: {PLAIN},
    }

    def asked(method: str) -> int:
        return sum(pair.set_name in arms.get(method, ()) for pair in pairs.values())

    for _, row in run.rows(Result, pairs, asked=asked):
        arms.setdefault(row.method, set()).add(pairs[row.id].set_name)
        yield row.model_copy(update={"reply": "", "reasoning": None})
