"""Reads a ladder from its folder, and fits its edges."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from concretize.analysis.ladder.climb import SIDES, LadderDetails, rung
from concretize.analysis.ladder.edge import Edge, Fit, Rung
from concretize.core.errors import InputError
from concretize.core.records import Pair, Result, read_records
from concretize.core.runs import MANIFEST, PAIRS, ModelUse
from concretize.core.validation import validated
from concretize.models.labels import distinct_labels
from concretize.report.one_model import counts_of
from concretize.runs.merge import SavedRun, saved_runs
from concretize.stats.intervals import Interval, proportion, ratio


@dataclass
class Ladder:
    """The results of one ladder run.

    `statuses` are counted by method and size. `tokens` has each method's completion tokens by pair.
    """

    run: SavedRun
    label: str
    details: LadderDetails
    statuses: dict[tuple[str, str], Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    tokens: dict[str, dict[str, int]] = field(default_factory=lambda: defaultdict(dict))
    totals: Counter[str] = field(default_factory=Counter)

    @property
    def use(self) -> ModelUse:
        return self.run.manifest.models[0]

    @property
    def tried(self) -> list[str]:
        return [size for size in self.details.sizes if any(self.statuses[method, size] for method in SIDES)]

    def rungs(self, method: str, **counted_as: str) -> dict[str, Rung]:
        """The sizes that have a graded reply. `counted_as` is passed to `rung`."""
        sizes = self.details.sizes.items()
        found = {
            size: rung(variables, self.statuses[method, size], **counted_as) for size, variables in sizes
        }
        return {size: one for size, one in found.items() if one.graded}

    def fit(self, method: str, **counted_as: str) -> Fit | None:
        rungs = self.rungs(method, **counted_as)
        return Fit(list(rungs.values())) if rungs else None

    @cached_property
    def fits(self) -> dict[str, Fit]:
        return {method: fit for method in SIDES if (fit := self.fit(method))}

    def edge(self, method: str) -> Edge:
        return self.fits[method].edge if method in self.fits else Edge(None, None, None)

    def accuracy(self, method: str, size: str) -> Interval | None:
        one = self.rungs(method).get(size, Rung(0))
        return proportion([1.0] * one.correct + [0.0] * (one.graded - one.correct))

    @property
    def edge_ratio(self) -> Interval | None:
        """The story's edge over the code's, if both intervals lie within the sizes tried."""
        code, story = SIDES
        bounded = all(self.edge(method).low and self.edge(method).high for method in SIDES)
        return self.fits[story].over(self.fits[code]) if bounded else None

    @property
    def token_ratio(self) -> Interval | None:
        code, story = SIDES
        return ratio(self.tokens[story], self.tokens[code])


def read_ladders(folders: Sequence[Path]) -> list[Ladder]:
    """Each run stands alone, since its calls were placed by its own results."""
    runs = saved_runs(folders)
    for run in runs:
        if not run.manifest.models:
            raise InputError(f"{run.folder / MANIFEST}: names no model; run ladder again to restore it")
    labels = distinct_labels([run.manifest.models[0] for run in runs], [run.name for run in runs])
    return [_read(run, label) for run, label in zip(runs, labels, strict=True)]


def _read(run: SavedRun, label: str) -> Ladder:
    details = validated(LadderDetails, run.manifest.details, str(run.folder / MANIFEST))
    ladder = Ladder(run, label, details)
    sizes = {pair.id: pair.size for pair in read_records(run.folder / PAIRS, Pair)}
    for _, row in run.rows(Result, sizes, asked=lambda method: sum(details.asked.get(method, {}).values())):
        ladder.statuses[row.method, sizes[row.id]][row.status] += 1
        if row.completion_tokens is not None:
            ladder.tokens[row.method][row.id] = row.completion_tokens
        ladder.totals.update(counts_of(row))
    return ladder
