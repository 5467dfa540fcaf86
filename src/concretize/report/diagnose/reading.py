"""One diagnosis as its folder holds it. Only the few replies that the page shows are kept in memory."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from concretize.analysis.diagnosis.design import PLAIN, Details
from concretize.analysis.diagnosis.effects import Effect, Outcomes, Recovery, effects, recovery
from concretize.core.errors import InputError
from concretize.core.records import Pair, Result, read_records
from concretize.core.runs import MANIFEST, PAIRS, RESULTS, Manifest, read_manifest
from concretize.core.validation import validated
from concretize.stats.intervals import Interval, proportion


@dataclass(frozen=True)
class Diagnosis:
    folder: Path
    manifest: Manifest
    details: Details
    pairs: dict[str, Pair]
    outcomes: Outcomes
    totals: Counter[str]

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


def read_diagnosis(folder: Path) -> Diagnosis:
    manifest = read_manifest(folder)
    details = validated(Details, manifest.details, str(folder / MANIFEST))
    if not manifest.models:
        raise InputError(f"{folder / MANIFEST}: names no model; run diagnose again to restore it")
    pairs = {pair.id: pair for pair in read_records(folder / PAIRS, Pair)}
    outcomes, totals = Outcomes(), Counter[str]()
    for row in read_records(folder / RESULTS, Result):
        if (pair := pairs.get(row.id)) is None:
            raise InputError(
                f"{folder / RESULTS}: {row.id!r} is not in {PAIRS}; run diagnose again to restore it"
            )
        outcomes.add(pair.set_name, row.method, pair.cluster, row.status)
        totals.update({"calls": 1, row.status: 1})
        totals.update(prompt_tokens=row.prompt_tokens or 0, completion_tokens=row.completion_tokens or 0)
    return Diagnosis(folder, manifest, details, pairs, outcomes, totals)
