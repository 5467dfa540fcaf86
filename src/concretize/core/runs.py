"""A run folder: the names of its files, and the manifest that says what it holds."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field

from concretize.core.errors import InputError
from concretize.core.files import read_json, read_jsonl, write_json
from concretize.core.records import R, Record
from concretize.core.validation import validated
from concretize.core.version import VERSION

MANIFEST = "run.json"
PAIRS = "pairs.jsonl"
RESULTS = "results.jsonl"
JOURNAL = "journal.sqlite"
SUMMARY = "summary.json"
PAGE = "report.html"
LOCK = ".lock"


class ModelUse(BaseModel):
    """A model as a run really used it. `dropped` lists the settings that its server refused or ignores.

    `label` names the model's rows in place of `name`, so one model can be in a run twice. `served` has the
    values of `model`, `fingerprint` and `provider` that came with the replies. `training` names the kinds
    of training that the weights are known to have had. `continues` names the adapters between this one and
    `trained_from`, latest first.
    """

    name: str
    sampling: dict[str, Any] = Field(default_factory=dict)
    dropped: list[str] = Field(default_factory=list)
    revision: str | None = None
    trained_from: str | None = None
    label: str | None = None
    served: dict[str, list[str]] | None = None
    training: list[str] | None = None
    continues: list[str] | None = None

    @property
    def key(self) -> str:
        """The `model` field of this model's results. It is unique in a run."""
        return self.label or self.name

    @property
    def ancestors(self) -> list[str]:
        """The models that this one was trained from, latest first."""
        return [*(self.continues or ()), self.trained_from] if self.trained_from else []

    def descends_from(self, name: str) -> bool:
        return self.distance_from(name) > 0

    def distance_from(self, name: str) -> int:
        """1 if this model was trained straight from `name`, 2 with one adapter between, and 0 if it was not."""
        ancestors = self.ancestors if name != self.name else []
        return next((steps for steps, one in enumerate(ancestors, start=1) if _names(name, one)), 0)


def _names(name: str, model: str) -> bool:
    """An adapter records a whole path, which a name as the user typed it may only end."""
    if model.startswith("hf//") and name.startswith("hf/"):
        typed = [part for part in name.split("/")[1:] if part not in ("", ".", "..", "~")]
        return bool(typed) and model.rstrip("/").split("/")[-len(typed) :] == typed
    return name == model


class Manifest(Record):
    """A run's `run.json`. `kind` names the command that made it, and `details` holds what only that kind needs.

    `pending` counts the calls that have not been answered yet. `prompts` has a digest for each method whose
    prompt the user replaced.
    """

    kind: str
    version: str = VERSION
    models: list[ModelUse] = Field(default_factory=list)
    methods: list[str] = Field(default_factory=list)
    samples: int = 1
    pending: int = 0
    shard: tuple[int, int] | None = None
    prompts: dict[str, str] = Field(default_factory=dict)
    details: dict[str, Any] = Field(default_factory=dict)

    def _needs_format_2(self) -> bool:
        return any(use.label for use in self.models)


def read_manifest(run: Path) -> Manifest:
    path = run / MANIFEST
    if not path.is_file():
        raise InputError(f"{run}: is not a run folder (it has no {MANIFEST}); give a folder made with -o")
    return validated(Manifest, read_json(path), str(path))


def read_results(run: Path) -> Iterator[tuple[int, dict[str, Any]]]:
    """The rows of a run with their line numbers, or none if it has no results yet.

    Half a last line, as an interrupted copy leaves, is a lost row like any other: a report counts it as missing,
    and continuing the run restores it from the journal.
    """
    if (run / RESULTS).exists():
        yield from read_jsonl(run / RESULTS, may_be_cut=True)


def result_records(run: Path, kind: type[R]) -> Iterator[R]:
    """The same rows, as records."""
    path = run / RESULTS
    return (validated(kind, fields, f"{path}, line {line}") for line, fields in read_results(run))


def write_manifest(run: Path, manifest: Manifest) -> None:
    write_json(run / MANIFEST, manifest.row())
