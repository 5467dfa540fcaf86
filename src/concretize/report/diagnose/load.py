"""One diagnosis as its folder, or the folders of its shards, hold it. No reply is kept in memory."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from concretize.analysis.diagnosis.design import PLAIN, DiagnosisDetails
from concretize.analysis.diagnosis.effects import Effect, Outcomes, Recovery, effects, recovery
from concretize.core.errors import InputError
from concretize.core.records import Pair, Result, read_records
from concretize.core.runs import MANIFEST, PAIRS, RESULTS, Manifest, read_manifest
from concretize.core.validation import validated
from concretize.report.uses import alike
from concretize.stats.intervals import Interval, proportion


@dataclass(frozen=True)
class Diagnosis:
    """`manifests` has one entry for each folder, and they agree on all but their shards and what is pending."""

    manifests: dict[Path, Manifest]
    details: DiagnosisDetails
    pairs: dict[str, Pair]
    outcomes: Outcomes
    totals: Counter[str]

    @property
    def manifest(self) -> Manifest:
        return next(iter(self.manifests.values()))

    @property
    def pending(self) -> int:
        return sum(manifest.pending for manifest in self.manifests.values())

    @property
    def missing_shards(self) -> int:
        return self.manifest.shard[1] - len(self.manifests) if self.manifest.shard else 0

    @property
    def model(self) -> str:
        return self.manifest.models[0].name

    @property
    def set_name(self) -> str:
        return f"{self.details.family} {self.details.size}"

    @property
    def templates(self) -> int:
        return sum(pair.set_name == PLAIN for pair in self.pairs.values())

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

    def results(self) -> Iterator[tuple[Pair, Result]]:
        for folder in self.manifests:
            for row in read_records(folder / RESULTS, Result):
                if row.id not in self.pairs:
                    raise InputError(f"{folder / RESULTS}: {row.id!r} is not in {PAIRS}; run diagnose again")
                yield self.pairs[row.id], row


def read_diagnoses(folders: Sequence[Path]) -> list[Diagnosis]:
    """Shards of one experiment are merged. Every other run stands alone."""
    groups: list[dict[Path, Manifest]] = []
    for folder in folders:
        manifest = read_manifest(folder)
        _details(folder, manifest)
        home = next((group for group in groups if all(_twins(manifest, m) for m in group.values())), None)
        if home is None:
            groups.append(home := {})
        home[folder] = manifest
    return [_read(group) for group in groups]


def _details(folder: Path, manifest: Manifest) -> DiagnosisDetails:
    if not manifest.models:
        raise InputError(f"{folder / MANIFEST}: names no model; run diagnose again to restore it")
    return validated(DiagnosisDetails, manifest.details, str(folder / MANIFEST))


def _twins(one: Manifest, other: Manifest) -> bool:
    """Whether these are two different shards of one experiment. Each may have had its own server."""

    def experiment(manifest: Manifest) -> tuple[object, ...]:
        return manifest.details | {"abstract": None}, manifest.samples, manifest.prompts

    if not (one.shard and other.shard and alike(one.models[0], other.models[0])):
        return False
    return (
        one.shard != other.shard and one.shard[1] == other.shard[1] and experiment(one) == experiment(other)
    )


def _read(manifests: dict[Path, Manifest]) -> Diagnosis:
    pairs = {pair.id: pair for folder in manifests for pair in read_records(folder / PAIRS, Pair)}
    diagnosis = Diagnosis(manifests, _details(*next(iter(manifests.items()))), pairs, Outcomes(), Counter())
    for pair, row in diagnosis.results():
        diagnosis.outcomes.add(pair.set_name, row.method, pair.cluster, row.status)
        tokens = {"prompt_tokens": row.prompt_tokens or 0, "completion_tokens": row.completion_tokens or 0}
        diagnosis.totals.update({"calls": 1, row.status: 1, **tokens})
    return diagnosis
