"""Gathers every figure of an evaluation, for each model and each set."""

from dataclasses import dataclass, field

from concretize.puzzles.methods import FORMAL, NATURAL
from concretize.report.eval.cells import MethodScores, SetRow, method_scores
from concretize.report.eval.columns import Column, columns
from concretize.report.eval.gaps import Gain, Gap, gains_of, gap_of, shared_scores
from concretize.report.eval.load import Merged, PairInfo, Subject
from concretize.stats.intervals import Interval, corrected, direction

FLOOR, CEILING = 0.05, 0.95  # accuracies


@dataclass
class Measures:
    """Every figure of an evaluation. The dicts are keyed by model and set, then method, then baseline."""

    subjects: list[Subject]
    methods: list[str]
    columns: list[Column] = field(default_factory=list)
    cells: dict[tuple[str, str, str], MethodScores] = field(default_factory=dict)
    gaps: dict[tuple[str, str], Gap] = field(default_factory=dict)
    gains: dict[tuple[str, str, str, str], Gain] = field(default_factory=dict)

    @property
    def sets(self) -> list[Column]:
        return [column for column in self.columns if not column.pooled]

    def accuracy(self, model: str, column: str, method: str) -> Interval | None:
        cell = self.cells.get((model, column, method))
        return cell.accuracy if cell else None

    def gain(self, subject: Subject, column: str, method: str) -> Gain | None:
        """The gain that Table 1 shows: a trained model's is over its base."""
        return self.gains.get((subject.label, column, method, (subject.base or subject).label))

    def training_gain(self, subject: Subject, column: Column) -> Gain | None:
        """A trained model's gain over its base: by `natural` if that was run, or else by the first method."""
        gains = (self.gain(subject, column.name, method) for method in [NATURAL.name, *self.methods])
        return next(filter(None, gains), None) if subject.base else None

    def disagreeing(self, pool: Gap, column: Column) -> list[Gap]:
        """The sets whose gaps a pooled gap hides: two that are clear and opposite, or one that the pool lacks."""
        members = (one for one in self.sets if bool(one.filtered_by) == bool(column.filtered_by))
        gaps = [gap for one in members if (gap := self.gaps.get((pool.model, one.name)))]
        clear = sorted((gap for gap in gaps if direction(gap.gap)), key=lambda gap: -gap.gap.value)
        if clear and direction(clear[0].gap) != direction(clear[-1].gap):
            return [clear[0], clear[-1]]
        return [gap for gap in clear if direction(gap.corrected) not in (0, direction(pool.gap))][:1]


def at_chance(accuracy: Interval | None, column: Column) -> bool:
    """Whether an accuracy cannot be told from guessing, or is so near zero that a gap has no room to show."""
    if accuracy is None:
        return False
    chance = column.chance or 0
    # Two right out of two cannot be told from a lucky guess either, but that is for lack of pairs.
    return accuracy.value < FLOOR or (accuracy.low <= chance and accuracy.value <= (1 + chance) / 2)


def measure(merged: Merged) -> Measures:
    found = columns(merged)
    measures = Measures(merged.subjects, merged.methods, [column for column, _ in found])
    rows = [(subject, column, items) for subject in merged.subjects for column, items in found]
    gaps = sum(
        bool(shared_scores(merged.calls(subject, FORMAL.name, items), merged.calls(subject, NATURAL.name))[0])
        for subject, _, items in rows
    )
    for subject, column, items in rows:
        _add(measures, merged, subject, column, items, corrected(gaps))
    return measures


def _add(
    measures: Measures, merged: Merged, subject: Subject, column: Column, items: list[PairInfo], level: float
) -> None:
    row = SetRow(subject.label, column.name, column.pooled)
    calls = {method: of for method in measures.methods if (of := merged.calls(subject, method, items))}
    for method in calls:
        measures.cells[row.model, row.set, method] = method_scores(row, method, calls[method])
    guessing = at_chance(measures.accuracy(row.model, row.set, FORMAL.name), column)
    if gap := gap_of(row, calls, at_chance=guessing, confidence=level):
        measures.gaps[row.model, row.set] = gap
    for baseline in filter(None, [subject, subject.base]):
        for gain in gains_of(row, calls, baseline.label, merged.calls(baseline, NATURAL.name, items)):
            measures.gains[row.model, row.set, gain.method, gain.baseline] = gain
