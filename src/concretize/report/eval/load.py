"""Reads evaluation runs into one body of outcomes, which holds no reply.

Runs are pooled only where that changes no meaning. A model asked with other settings or prompts becomes a
model of its own, a set whose pairs were told or chosen otherwise becomes a set of its own, and a call that
two runs both hold counts once.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from concretize.core.errors import InputError
from concretize.core.files import read_jsonl
from concretize.core.records import Pair, Result
from concretize.core.runs import PAIRS, RESULTS, Manifest, ModelUse, read_manifest
from concretize.core.validation import validated
from concretize.data.pairs import fingerprint
from concretize.puzzles.methods import METHODS
from concretize.report.uses import absorb, alike, chosen

CAUSES = ("misunderstood", "unsolved", "format", "cut_off", "unclassified")


@dataclass(frozen=True)
class EvalRun:
    folder: Path
    name: str
    manifest: Manifest


@dataclass(eq=False)
class Subject:
    """A model under one choice of settings.

    `prompts` has each method's digest, or None for the built-in one. `other_names` are its addresses in other shards.
    """

    label: str
    use: ModelUse
    prompts: dict[str, str | None] = field(default_factory=dict)
    shards: set[tuple[int, int]] = field(default_factory=set)
    other_names: list[str] = field(default_factory=list)
    base: "Subject | None" = None

    def sampled_like(self, other: "Subject") -> bool:
        return chosen(self.use) == chosen(other.use)


@dataclass(frozen=True, eq=False)
class PairInfo:
    """A pair in the set that it counts in."""

    pair: Pair
    set: str


@dataclass(frozen=True, slots=True, eq=False)
class Outcome:
    """What the figures need of a result, and where the whole of it is. `missed` names the variables."""

    status: str
    cause: str | None
    missed: tuple[str, ...]
    faithful: bool | None
    judge: str | None
    prompt_tokens: int | None
    completion_tokens: int | None
    cost: float | None
    run: int
    line: int
    length: int


Outcomes = dict[PairInfo, dict[int, Outcome]]  # by pair, then by sample


@dataclass
class Merged:
    """`repeats` counts answered calls that an earlier row held; `disputed`, those graded otherwise."""

    runs: list[EvalRun] = field(default_factory=list)
    pending: dict[str, int] = field(default_factory=dict)  # by run
    subjects: list[Subject] = field(default_factory=list)
    sets: dict[str, dict[str, PairInfo]] = field(default_factory=dict)
    outcomes: dict[tuple[Subject, str], Outcomes] = field(default_factory=dict)
    repeats: int = 0
    disputed: int = 0

    @property
    def methods(self) -> list[str]:
        found = dict.fromkeys(method for _, method in self.outcomes)
        return [method for method in dict.fromkeys([*METHODS, *found]) if method in found]

    def of(self, subject: Subject, method: str) -> Outcomes:
        return self.outcomes.get((subject, method), {})


def merge(folders: Sequence[Path]) -> Merged:
    merged = Merged()
    for folder, name in zip(folders, _names(folders), strict=True):
        run = EvalRun(folder, name, read_manifest(folder))
        merged.pending[name] = _add_run(merged, run)
        merged.runs.append(run)
    merged.subjects = _under_their_bases(merged.subjects)
    return merged


def _add_run(merged: Merged, run: EvalRun) -> int:
    """Add a run, and count the calls that it has no row for. Rows may have been lost since its manifest was written."""
    items = _add_pairs(merged, run)
    subjects = {use.name: _add_subject(merged, run, use) for use in run.manifest.models}
    rows: Counter[tuple[str, str, int]] = Counter()
    for line, result in _results(run):
        if (item := items.get(result.id)) is None:
            raise InputError(
                f"{run.folder / RESULTS}, line {line}: no pair in {PAIRS} has the id {result.id!r}; "
                "restore the run's own pairs, or remove the row"
            )
        if result.model not in subjects:
            subjects[result.model] = _add_subject(merged, run, ModelUse(name=result.model))
        rows[result.model, result.method, result.sample] += 1
        by_pair = merged.outcomes.setdefault((subjects[result.model], result.method), {})
        _keep(
            merged,
            by_pair.setdefault(item, {}),
            result.sample,
            _outcome(result, item, len(merged.runs), line),
        )
    return max(run.manifest.pending, max(1, len(rows)) * len(items) - rows.total())


def _names(folders: Sequence[Path]) -> list[str]:
    """As much of the end of each path as tells them all apart."""
    paths, depth = [folder.resolve().parts for folder in folders], 1
    while len({path[-depth:] for path in paths}) < len(set(paths)):
        depth += 1
    return ["/".join(path[-depth:]) for path in paths]


def _results(run: EvalRun) -> Iterator[tuple[int, Result]]:
    path = run.folder / RESULTS
    if run.manifest.pending and not path.exists():
        return
    for line, row in read_jsonl(path):
        yield line, validated(Result, row, f"{path}, line {line}")


def _read_sets(path: Path) -> dict[str, list[Pair]]:
    sets, seen = defaultdict(list), set()
    for line, row in read_jsonl(path):
        pair = validated(Pair, row, f"{path}, line {line}")
        if pair.id in seen:
            raise InputError(f"{path}, line {line}: the id {pair.id!r} is used twice; remove one of the rows")
        seen.add(pair.id)
        sets[pair.set_name].append(pair)
    return sets


def _add_pairs(merged: Merged, run: EvalRun) -> dict[str, PairInfo]:
    items = {}
    for name, pairs in _read_sets(run.folder / PAIRS).items():
        kin = (label for label, known in merged.sets.items() if _belong(pairs, known, run))
        label = next(kin, None) or (f"{name} ({run.name})" if name in merged.sets else name)
        known = merged.sets.setdefault(label, {})
        items.update({pair.id: known.setdefault(pair.id, PairInfo(pair, label)) for pair in pairs})
    return items


def _belong(pairs: list[Pair], known: dict[str, PairInfo], run: EvalRun) -> bool:
    """Whether `pairs` are more of a set that an earlier run had."""
    earlier = [item.pair for item in known.values()]
    if earlier[0].set_name != pairs[0].set_name:
        return False
    shared = [(pair, known[pair.id].pair) for pair in pairs if pair.id in known]
    if any(fingerprint(new) != fingerprint(old) for new, old in shared):
        return False
    if {filtered_by(pair) for pair in pairs}.isdisjoint(map(filtered_by, earlier)):
        return False
    ours, theirs = set(map(_making, pairs)), set(map(_making, earlier))
    # The shards of a set with mixed wordings need not each have every one.
    return (
        bool(shared) or ours == theirs or (run.manifest.shard is not None and max(len(ours), len(theirs)) > 1)
    )


def _making(pair: Pair) -> tuple[object, ...]:
    made = pair.made
    return (filtered_by(pair), *((made.writer, frozenset(made.wordings), made.half) if made else ()))


def filtered_by(pair: Pair) -> str | None:
    """The solver whose failure on the pair is why it was kept."""
    return pair.difficulty.solver if pair.difficulty and pair.difficulty.filtered else None


def _add_subject(merged: Merged, run: EvalRun, use: ModelUse) -> Subject:
    prompts = {method: run.manifest.prompts.get(method) for method in run.manifest.methods}
    namesakes = [
        subject for subject in merged.subjects if use.name in (subject.use.name, *subject.other_names)
    ]
    fitting = (
        subject
        for subject in namesakes or _elsewhere(merged, run)
        if alike(subject.use, use)
        and all(subject.prompts.get(method, own) == own for method, own in prompts.items())
    )
    subject = next(fitting, None)
    if subject is None:
        subject = Subject(f"{use.name} ({run.name})" if namesakes else use.name, use.model_copy(deep=True))
        merged.subjects.append(subject)
    elif not namesakes:
        subject.other_names.append(use.name)
    subject.prompts |= prompts
    subject.shards |= {run.manifest.shard} if run.manifest.shard else set()
    absorb(subject.use, use)
    return subject


def _elsewhere(merged: Merged, run: EvalRun) -> list[Subject]:
    """The models of the other shards of this run."""
    shard = run.manifest.shard
    return [
        subject
        for subject in merged.subjects
        if shard and shard not in subject.shards and {parts for _, parts in subject.shards} == {shard[1]}
    ]


def _under_their_bases(subjects: list[Subject]) -> list[Subject]:
    """Link each trained model to its base, sampled alike if there is a choice, and put it next."""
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
    return min(found, key=lambda other: not other.sampled_like(subject), default=None)


def _outcome(result: Result, item: PairInfo, run: int, line: int) -> Outcome:
    solution, answer = item.pair.solution, result.answer or {}
    right = result.status == "correct"
    return Outcome(
        status=result.status,
        cause=_cause(result),
        missed=() if right else tuple(name for name in solution if answer.get(name) != solution[name]),
        faithful=result.faithful,
        judge=result.judge,
        prompt_tokens=result.prompt_tokens,
        completion_tokens=result.completion_tokens,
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


def _keep(merged: Merged, samples: dict[int, Outcome], sample: int, outcome: Outcome) -> None:
    earlier = samples.get(sample)
    if earlier is None or earlier.status == "error":
        samples[sample] = outcome
    elif outcome.status != "error":
        merged.repeats += 1
        merged.disputed += outcome.status != earlier.status
