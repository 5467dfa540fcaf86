"""A training run's folder.

Training is a sequence of phases: the stages of a warm start, or the turns of the two translators. Each phase
keeps its checkpoints and final weights under `phases/`, so a killed run skips the finished phases and resumes
the one it was in. Under `accelerate launch`, only the first process writes.
"""

import os
import shutil
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from concretize.core.errors import InputError
from concretize.core.files import read_jsonl, replacing, write_jsonl
from concretize.core.runs import MANIFEST, Manifest, write_manifest
from concretize.models.address import without_place
from concretize.runs.folder import RunFolder
from concretize.training.config import TrainConfig

CURVES = "curves.jsonl"
HELD_OUT = "held-out.jsonl"
_KIND = "train"
# Settings that may change between one attempt and the next, since they leave what was learned valid.
_FREE = {"output", "micro_batch", "checkpoint_activations", "save_every", "log_every", "log_to", "workers"}
_FREE |= {"limits", "generation", "vllm", "eval_every", "attention"}
# The setting that may be raised, to train on from where a run ended.
_LENGTH = {"abstraction": "steps", "translators": "rounds"}
_DIGESTS = {"data": "other pairs or prompts", "start": "other weights in its 'model'"}
_ROLES = ("solver", "translator", "back_translator", "auditor")


def processes() -> int:
    return int(os.environ.get("WORLD_SIZE", "1"))


def rank() -> int:
    return int(os.environ.get("RANK", "0"))


class TrainingRun:
    def __init__(self, folder: Path, details: dict[str, Any]) -> None:
        self.folder = folder
        self.details = details

    def phase(self, name: str) -> Path:
        return self.folder / "phases" / name

    def note(self, **details: Any) -> None:
        self.details.update(details)
        if rank() == 0:
            write_manifest(self.folder, Manifest(kind=_KIND, details=self.details))

    def say(self, text: str) -> None:
        if rank() == 0:
            print(text, file=sys.stderr, flush=True)

    def warn(self, code: str, text: str) -> None:
        """Print a warning, and keep the latest one of each `code` for the report."""
        others = [warning for warning in self.details.get("warnings", []) if warning["code"] != code]
        self.note(warnings=[*others, {"code": code, "text": text}])
        self.say(f"warning: {text}")

    def rows(self, file: str) -> list[dict[str, Any]]:
        path = self.folder / file
        return [row for _, row in read_jsonl(path)] if path.exists() else []

    def record(self, file: str, key: str, value: object, rows: Iterable[Mapping[str, Any]]) -> None:
        """Make `rows` the file's only rows whose `key` is `value`."""
        if rank() == 0:
            others = [row for row in self.rows(file) if row[key] != value]
            write_jsonl(self.folder / file, [*others, *({key: value, **row} for row in rows)])

    def publish(self, weights: Path, name: str = "") -> None:
        """Copy a phase's weights to where `hf/FOLDER` finds them, with the config that announces them last."""
        if rank() == 0:
            for file in sorted(weights.iterdir(), key=lambda file: file.name.endswith("config.json")):
                with replacing(self.folder / name / file.name) as scratch:
                    shutil.copyfile(file, scratch)


@contextmanager
def opened(command: str, config: TrainConfig, data: str, start: str | None = None) -> Iterator[TrainingRun]:
    """The run in `config.output`, new or continued.

    `data` is a digest of the pairs and prompts, and `start` one of the weights that the run starts from.
    """
    folder = config.output
    settings = {**config.model_dump(mode="json"), "data": data, "start": start}
    with RunFolder(folder, _KIND, dry_run=rank() != 0) as held:
        earlier = held.earlier
        # A run that failed before it saved anything, perhaps on a bad setting, binds nothing.
        if earlier is not None and (folder / CURVES).exists():
            _check_same(folder, earlier.details, command, settings)
        elif earlier is not None and rank() == 0:
            earlier = None
            (folder / HELD_OUT).unlink(missing_ok=True)
        elif rank() == 0 and any(folder.glob("*config.json")):
            raise held.refusal(f"holds a model but no {MANIFEST}")
        run = TrainingRun(folder, dict(earlier.details) if earlier else {})
        run.note(command=command, settings=settings, finished=False)
        yield run
        run.note(finished=True)


def _check_same(folder: Path, earlier: dict[str, Any], command: str, settings: dict[str, Any]) -> None:
    fix = "choose another folder with -o"
    if earlier.get("command") != command:
        raise InputError(f"{folder}: holds a run of 'train {earlier.get('command')}'; {fix}")
    before = earlier["settings"]
    for key, value in settings.items():
        # A setting that the folder does not record is newer than the folder.
        if key in _FREE or key not in before or (key == _LENGTH.get(command) and value > before[key]):
            continue
        if _comparable(key, before[key]) != _comparable(key, value):
            what = _DIGESTS.get(key, f"another '{key}'")
            raise InputError(f"{folder}: was started with {what}; restore that, or {fix}")


def _comparable(key: str, value: Any) -> Any:
    """A setting without its server's address, since a served model may come back at another."""
    return {**value, "name": without_place(value["name"])} if key in _ROLES and value else value
