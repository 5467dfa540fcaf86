"""Reads evaluation runs into one table of outcomes, which holds no reply.

`runs.merge` joins the models of several runs. This module joins their sets: a set whose pairs were told or
chosen differently stays apart.
"""

import json
import math
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from concretize.core.errors import InputError
from concretize.core.files import read_jsonl
from concretize.core.records import Pair, Result
from concretize.core.runs import PAIRS, ModelUse, read_results
from concretize.core.validation import validated
from concretize.data.pairs import CUSTOM, are_too_small_apart, fingerprint, may_join_other_sizes
from concretize.models.address import without_place
from concretize.models.labels import distinct_labels
from concretize.puzzles.methods import METHODS
from concretize.puzzles.scorers import UNDECIDED
from concretize.report.eval.chance import baselines
from concretize.report.warnings import telling_name
from concretize.runs.merge import MergedModel, Merger, SavedRun, saved_runs
from concretize.runs.model_use import alike, remoteness

CAUSES = ("misunderstood", "unsolved", "format", "cut_off", "unclassified")
_TRAINING = {"warmup": "SFT", "abstraction": "RL", "translators": "RL"}


@dataclass(eq=False)
class Subject:
    """A model that a report is about. `label` is shown; `key`, its name in summary.json, keeps its address."""

    source: MergedModel
    label: str
    key: str
    base: "Subject | None" = None

    @property
    def use(self) -> ModelUse:
        return self.source.use

    @property
    def training(self) -> str | None:
        """How a model with a base was last trained: `RL`, `SFT`, or `trained` if that is not known."""
        if not self.use.trained_from:
            return None
        return _TRAINING.get((self.use.training or [""])[-1], "trained")

    @property
    def base_name(self) -> str:
        """The ancestor that the gains are over, or else the first one. Empty if there is none."""
        if self.base:
            return self.use.ancestors[self.use.distance_from(self.base.use.name) - 1]
        return self.use.trained_from or ""


class PairInfo:
    """What the figures need of a pair, and the set that it counts in. The rest is kept compressed."""

    def __init__(self, pair: Pair) -> None:
        self.id, self.cluster, self.solution = pair.id, pair.cluster, pair.solution
        self.set = self.set_name = pair.set_name  # `set` changes if the pair's set is kept apart
        self.any_solution, self.made, self.difficulty = pair.any_solution, pair.made, pair.difficulty
        self.fingerprint, self.baselines = fingerprint(pair), baselines(pair)
        self.telling_name, self.is_own = telling_name(pair), may_join_other_sizes(pair)
        self._packed = zlib.compress(json.dumps(pair.row()).encode(), 1)

    def unpacked(self) -> Pair:
        return Pair.model_validate(json.loads(zlib.decompress(self._packed)))

    @property
    def filtered_by(self) -> str | None:
        """The solver whose failure on the pair is why it was kept."""
        return self.difficulty.solver if self.difficulty and self.difficulty.filtered else None


def template_of(item: PairInfo) -> str:
    return item.cluster


@dataclass(frozen=True, slots=True, eq=False)
class Outcome:
    """What the figures need of a result, and the run and line that hold all of it.

    `status` is the result's, or `undecided`. `missed` names the variables that it got wrong.
    """

    status: str
    cause: str | None
    missed: tuple[str, ...]
    violated: tuple[int, ...] | None
    faithful: bool | None
    missing: tuple[str, ...] | None
    judge: str | None
    prompt_tokens: int | None
    completion_tokens: int | None
    tokens_estimated: bool
    cost: float | None
    run: SavedRun
    line: int
    length: int


Calls = dict[PairInfo, list[Outcome]]


@dataclass
class Merged:
    """The models, pairs and outcomes of several runs. `subjects` keep their order, each after its base."""

    runs: list[SavedRun]
    merger: Merger = field(default_factory=Merger)
    subjects: list[Subject] = field(default_factory=list)
    sets: dict[str, dict[str, PairInfo]] = field(default_factory=dict)
    outcomes: dict[tuple[MergedModel, str], dict[PairInfo, dict[int, Outcome]]] = field(default_factory=dict)

    @property
    def methods(self) -> list[str]:
        found = dict.fromkeys(method for _, method in self.outcomes)
        return [method for method in dict.fromkeys([*METHODS, *found]) if method in found]

    @property
    def in_given_order(self) -> list[Subject]:
        """The models in the order of the runs, whatever they were trained from."""
        return sorted(self.subjects, key=lambda subject: self.merger.models.index(subject.source))

    @property
    def items(self) -> list[PairInfo]:
        return [item for known in self.sets.values() for item in known.values()]

    def calls(self, subject: Subject, method: str, items: Iterable[PairInfo] | None = None) -> Calls:
        """The outcomes of each pair that was asked, out of `items` or of all."""
        found = self.outcomes.get((subject.source, method), {})
        return {i: list(found[i].values()) for i in (found if items is None else items) if i in found}

    def each_call(self) -> Iterator[tuple[Subject, str, PairInfo, int, Outcome]]:
        """The model, method, pair, sample and outcome of every call."""
        for subject in self.subjects:
            for method in self.methods:
                for item, samples in self.outcomes.get((subject.source, method), {}).items():
                    for sample, outcome in samples.items():
                        yield subject, method, item, sample, outcome

    def rows(self, outcomes: Iterable[Outcome]) -> Iterator[tuple[Outcome, dict[str, Any]]]:
        """The whole row of each outcome, read again from its run."""
        wanted: dict[SavedRun, dict[int, Outcome]] = defaultdict(dict)
        for outcome in outcomes:
            wanted[outcome.run][outcome.line] = outcome
        for run, lines in wanted.items():
            yield from ((lines[n], row) for n, row in read_results(run.folder) if n in lines)


def statuses(calls: Calls) -> dict[PairInfo, list[str]]:
    return {item: [outcome.status for outcome in outcomes] for item, outcomes in calls.items()}


def merge(folders: Sequence[Path], *, keep_reruns_apart: bool = False) -> Merged:
    """Reads and joins the runs. With `keep_reruns_apart`, a run that repeats a model's calls is another model."""
    merged = Merged(saved_runs(folders))
    for run in merged.runs:
        _add_run(merged, run, keep_reruns_apart)
    _join_own_sizes(merged)
    models = merged.merger.models
    labels = distinct_labels([model.use for model in models], [model.runs[0].name for model in models])
    subjects = [
        Subject(model, label, _key(model, label, models)) for model, label in zip(models, labels, strict=True)
    ]
    merged.subjects = _under_their_bases(subjects)
    return merged


def _join_own_sizes(merged: Merged) -> None:
    """Makes one set of a user's own problems, if splitting them by size would leave a handful in each set."""
    sets = {
        name: items
        for name, items in merged.sets.items()
        if all(item.is_own and item.set_name == name for item in items.values())
    }
    joined = {id: item for items in sets.values() for id, item in items.items()}
    has_unique_ids = len(joined) == sum(map(len, sets.values()))
    if are_too_small_apart(list(map(len, sets.values()))) and has_unique_ids and CUSTOM not in merged.sets:
        merged.sets = {name: items for name, items in merged.sets.items() if name not in sets}
        merged.sets[CUSTOM] = joined
        for item in joined.values():
            item.set = item.set_name = CUSTOM


def _key(model: MergedModel, label: str, models: list[MergedModel]) -> str:
    """The model's name as the user gave it, with its settings or its run's name if another model has that name."""
    key = model.use.key
    if all(alike(model.use, other.use) for other in models if other.use.key == key):
        return model.label
    return label.replace(without_place(key), key, 1)


def _add_run(merged: Merged, run: SavedRun, keep_reruns_apart: bool) -> None:
    items = _add_pairs(merged, run)

    def is_new_to(model: MergedModel) -> bool:
        asked = (merged.outcomes.get((model, method), {}) for method in run.manifest.methods)
        return all(earlier.keys().isdisjoint(items.values()) for earlier in asked)

    for use in run.manifest.models:
        merged.merger.model(run, use.key, may_join=is_new_to if keep_reruns_apart else None)
    for line, result in run.rows(Result, items):
        item, model = items[result.id], merged.merger.model(run, result.model)
        samples = merged.outcomes.setdefault((model, result.method), {}).setdefault(item, {})
        merged.merger.keep(samples, result.sample, _outcome(result, item, run, line))


def _read_sets(path: Path) -> dict[str, list[PairInfo]]:
    sets, seen = defaultdict(list), set()
    for line, row in read_jsonl(path):
        pair = validated(Pair, row, f"{path}, line {line}")
        if pair.id in seen:
            raise InputError(f"{path}, line {line}: the id {pair.id!r} is used twice; remove one of the rows")
        seen.add(pair.id)
        sets[pair.set_name].append(PairInfo(pair))
    return sets


def _add_pairs(merged: Merged, run: SavedRun) -> dict[str, PairInfo]:
    items = {}
    for name, pairs in _read_sets(run.folder / PAIRS).items():
        same_sets = (label for label, known in merged.sets.items() if _extend_set(pairs, known, run))
        label = next(same_sets, None) or (f"{name} ({run.name})" if name in merged.sets else name)
        known = merged.sets.setdefault(label, {})
        for pair in pairs:
            pair.set = label
            items[pair.id] = known.setdefault(pair.id, pair)
    return items


def _extend_set(pairs: list[PairInfo], known: dict[str, PairInfo], run: SavedRun) -> bool:
    """Whether `pairs` belong to the earlier set `known`: they have its name, and were told and chosen alike."""
    earlier = list(known.values())
    if earlier[0].set_name != pairs[0].set_name:
        return False
    shared = [(pair, known[pair.id]) for pair in pairs if pair.id in known]
    if any(new.fingerprint != old.fingerprint for new, old in shared):
        return False
    if {pair.filtered_by for pair in pairs}.isdisjoint(pair.filtered_by for pair in earlier):
        return False
    ours, theirs = set(map(_how_made, pairs)), set(map(_how_made, earlier))
    # The shards of a set with mixed wordings need not each have every one.
    return (
        bool(shared) or ours == theirs or (run.manifest.shard is not None and max(len(ours), len(theirs)) > 1)
    )


def _how_made(pair: PairInfo) -> tuple[object, ...]:
    made = pair.made
    return (pair.filtered_by, *((made.writer, frozenset(made.wordings), made.half) if made else ()))


def _under_their_bases(subjects: list[Subject]) -> list[Subject]:
    """Sets each trained model's `base`, and returns the models with each one right after its base."""
    ordered: list[Subject] = []

    def place(subject: Subject, base: Subject | None) -> None:
        if subject not in ordered:
            subject.base = base
            ordered.append(subject)
            for other in subjects:
                if bases[other] is subject:
                    place(other, subject)

    bases = {subject: _base(subject, subjects) for subject in subjects}
    for subject in sorted(subjects, key=lambda subject: bases[subject] is not None):
        place(subject, None)
    return ordered


def _base(subject: Subject, subjects: list[Subject]) -> Subject | None:
    found = [
        other
        for other in subjects
        if subject.use.descends_from(other.use.name) and other.use.trained_from != other.use.name
    ]
    return min(found, key=lambda other: remoteness(subject.use, other.use), default=None)


def _outcome(result: Result, item: PairInfo, run: SavedRun, line: int) -> Outcome:
    solution, answer = item.solution, result.answer or {}
    right = result.status == "correct"
    undecided = result.status == "error" and (result.note or "").startswith(UNDECIDED)
    return Outcome(
        status="undecided" if undecided else result.status,
        cause=_cause(result),
        missed=() if right else tuple(name for name in solution if answer.get(name) != solution[name]),
        violated=() if right else result.violated,
        faithful=result.faithful,
        missing=() if result.faithful else result.missing,
        judge=result.judge and without_place(result.judge),
        prompt_tokens=result.prompt_tokens,
        completion_tokens=result.completion_tokens,
        tokens_estimated=bool(result.tokens_estimated),
        cost=result.cost if math.isfinite(result.cost or 0) else None,
        run=run,
        line=line,
        length=len(result.reply) + len(result.reasoning or ""),
    )


def _cause(result: Result) -> str | None:
    if result.status in ("correct", "error"):
        return None
    if result.status == "truncated":
        return "cut_off"
    return result.cause or ("format" if result.status == "format_error" else "unclassified")
