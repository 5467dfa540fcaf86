"""Joins saved runs, such as the shards of one, for every kind of report.

A model is joined across runs only where that changes no meaning: one that was asked with other settings or
prompts stays apart. A call that two runs both hold counts once. Missing shards and lost rows are counted.
"""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, MutableMapping, Sequence
from dataclasses import dataclass, field
from operator import attrgetter
from pathlib import Path
from typing import Protocol, TypeVar

from concretize.core.errors import InputError
from concretize.core.files import read_jsonl
from concretize.core.records import Answered
from concretize.core.runs import RESULTS, Manifest, ModelUse, read_manifest
from concretize.core.validation import validated
from concretize.runs.model_use import absorb, alike


class _Graded(Protocol):
    @property
    def status(self) -> str: ...


A = TypeVar("A", bound=Answered)
G = TypeVar("G", bound=_Graded)
K = TypeVar("K")


@dataclass(eq=False)
class SavedRun:
    """A run folder that is being read for a report.

    `name` tells it from the other runs. `pending` counts the calls that have no row. Once `rows` has been read to
    its end, that includes rows that were lost from the file.
    """

    folder: Path
    name: str
    manifest: Manifest
    pending: int

    def rows(
        self,
        kind: type[A],
        items: Collection[str],
        *,
        item_of: Callable[[A], str] = attrgetter("id"),
        asked: Callable[[str], int] | None = None,
    ) -> Iterator[tuple[int, A]]:
        """Each row of results.jsonl with its line number. A row must be about one of the run's `items`.

        `asked(method)` is the number of items that a method was put to, where that is not all of them.
        """
        path, manifest = self.folder / RESULTS, self.manifest
        calls: dict[tuple[str, str, int], set[str]] = {}
        for line, fields in (
            read_jsonl(path, may_be_cut=True) if path.exists() or not manifest.pending else ()
        ):
            row = validated(kind, fields, f"{path}, line {line}")
            if (item := item_of(row)) not in items:
                raise InputError(
                    f"{path}, line {line}: the run has no pair or question with the id {row.id!r}; "
                    "restore the run's own files, or remove the row"
                )
            calls.setdefault((row.model, row.method, row.sample), set()).add(item)
            yield line, row
        size = asked or (lambda _: len(items))
        lost = sum(max(0, size(method) - len(found)) for (_, method, _), found in calls.items())
        # Models need not share their methods and samples, so only a lower bound is known for a model, method or
        # sample that has no row at all.
        models, methods, samples = (Counter(cell[part] for cell in calls) for part in range(3))
        least = min(map(size, manifest.methods), default=0)
        lost += max(
            sum(size(method) for method in manifest.methods if method not in methods),
            least * sum(use.key not in models for use in manifest.models),
            least * (manifest.samples - len(samples)),
        )
        self.pending = max(manifest.pending, lost)


def saved_runs(folders: Sequence[Path]) -> list[SavedRun]:
    """Open the runs. Each is named by as much of the end of its path as tells them all apart."""
    paths, depth = [folder.resolve().parts for folder in folders], 1
    while len({path[-depth:] for path in paths}) < len(set(paths)):
        depth += 1
    manifests = map(read_manifest, folders)
    return [
        SavedRun(folder, "/".join(path[-depth:]), manifest, manifest.pending)
        for folder, path, manifest in zip(folders, paths, manifests, strict=True)
    ]


@dataclass(eq=False)
class MergedModel:
    """A model under one choice of settings and prompts, in all the runs that have it.

    `label` is its key, with its first run's name if an earlier model has that key. `prompts` has each method's
    digest, or None for the built-in one. `other_names` are its addresses in other shards.
    """

    label: str
    use: ModelUse
    runs: list[SavedRun] = field(default_factory=list)
    prompts: dict[str, str | None] = field(default_factory=dict)
    other_names: list[str] = field(default_factory=list)

    @property
    def shards(self) -> set[tuple[int, int]]:
        return {run.manifest.shard for run in self.runs if run.manifest.shard}

    @property
    def missing_shards(self) -> list[tuple[int, int]]:
        shards = self.shards
        every = {(part, parts) for parts in {of for _, of in shards} for part in range(1, parts + 1)}
        return sorted(every - shards)


class Merger:
    """Joins the models and the outcomes of several runs.

    `repeats` counts the answered calls that more than one row holds, and `disputed` those whose grades differ.
    """

    def __init__(self) -> None:
        self.models: list[MergedModel] = []
        self.repeats = self.disputed = 0
        self._known: dict[tuple[SavedRun, str], MergedModel] = {}

    def model(
        self, run: SavedRun, key: str, may_join: Callable[[MergedModel], bool] | None = None
    ) -> MergedModel:
        """The model behind the rows of `run` whose `model` field is `key`. A new one joins `models`.

        `may_join` can forbid joining an earlier model that has the same settings.
        """
        if (run, key) not in self._known:
            use = next((use for use in run.manifest.models if use.key == key), ModelUse(name=key))
            self._known[run, key] = self._join(run, use, may_join)
        return self._known[run, key]

    def keep(self, outcomes: MutableMapping[K, G], call: K, outcome: G) -> None:
        """Put `outcome` in `outcomes`. The first answer to a call stands, and any answer replaces an error."""
        earlier = outcomes.get(call)
        if earlier is None or earlier.status == "error":
            outcomes[call] = outcome
        elif outcome.status != "error":
            self.repeats += 1
            self.disputed += outcome.status != earlier.status

    def _join(
        self, run: SavedRun, use: ModelUse, may_join: Callable[[MergedModel], bool] | None
    ) -> MergedModel:
        prompts = {method: run.manifest.prompts.get(method) for method in run.manifest.methods}
        namesakes = [model for model in self.models if use.key in (model.use.key, *model.other_names)]
        fitting = (
            model
            for model in namesakes or self._in_other_shards(run)
            if alike(model.use, use)
            and all(model.prompts.get(method, own) == own for method, own in prompts.items())
            and (may_join is None or may_join(model))
        )
        if (model := next(fitting, None)) is None:
            model = MergedModel(
                f"{use.key} ({run.name})" if namesakes else use.key, use.model_copy(deep=True)
            )
            self.models.append(model)
        elif not namesakes:
            model.other_names.append(use.key)
        model.runs.append(run)
        model.prompts |= prompts
        absorb(model.use, use)
        return model

    def _in_other_shards(self, run: SavedRun) -> list[MergedModel]:
        shard = run.manifest.shard
        return [
            model
            for model in self.models
            if shard and shard not in model.shards and {parts for _, parts in model.shards} == {shard[1]}
        ]
