"""Finds a local model's files and tells one set of weights from another, without loading them or torch.

A Hub model is identified by its commit. One that is in the cache is used as it stands, with no look at the
Hub, so a run neither needs the network nor changes its model halfway.
"""

import hashlib
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from concretize.core.errors import InputError, ModelError, require_extra
from concretize.core.files import read_json
from concretize.core.runs import MANIFEST, read_manifest
from concretize.core.seeds import digest

ADAPTER = "adapter_config.json"
_CONFIGS = (ADAPTER, "config.json")
_MODEL_FILE = re.compile(
    r"(adapter_|generation_|tokenizer_)?config\.json|(tokenizer|vocab|merges|spiece|chat_template)\..*"
    r"|(special_tokens_map|added_tokens)\.json|.*\.safetensors|(pytorch|adapter)_model.*\.bin"
)
_BLOCK = 1 << 16
_BLOCKS = 4096


def check(name: str) -> None:
    """Refuse a name that is neither a model's folder nor shaped like a Hub repository."""
    require_extra("local", f"hf/{name}", "torch", "transformers")
    folder = Path(name).expanduser()
    if folder.is_dir():
        if not any((folder / config).is_file() for config in _CONFIGS):
            raise InputError(
                f"{name}: has no config.json or {ADAPTER}; give the folder of a model or adapter"
            )
    elif folder.exists() or not re.fullmatch(r"(\w[\w.-]*/)?\w[\w.-]*", name):
        raise InputError(f"{name}: is not a folder or a Hub repository; write hf/OWNER/NAME or hf/FOLDER")


def _cached(name: str, revision: str | None) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    found = (try_to_load_from_cache(name, config, revision=revision) for config in _CONFIGS)
    return next((Path(path).parent for path in found if isinstance(path, str)), None)


def _fetched(name: str, revision: str | None) -> Path:
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import RemoteEntryNotFoundError

    try:
        try:
            return Path(hf_hub_download(name, "config.json", revision=revision)).parent
        except RemoteEntryNotFoundError:
            return Path(hf_hub_download(name, ADAPTER, revision=revision)).parent
    except Exception as error:  # the Hub's errors and those of its HTTP client have no common base
        raise ModelError(
            f"hf/{name}: is not a folder, and the Hub did not give it ({type(error).__name__}); "
            "check the name and the network, and log in if the model is gated"
        ) from None


def locate(name: str, revision: str | None = None) -> tuple[Path, str | None]:
    """The folder that holds the model's config, and its commit if it is from the Hub."""
    check(name)
    if (folder := Path(name).expanduser()).is_dir():
        return folder, None
    folder = _cached(name, revision) or _fetched(name, revision)
    return folder, folder.name


def base_of(folder: Path) -> str | None:
    """The model that the adapter in `folder` was trained on, or None if it holds a whole model.

    A path that starts with `../` and is not found from the working directory is read from the adapter's folder,
    so that the two folders can be moved together.
    """
    if not (folder / ADAPTER).is_file():
        return None
    config = read_json(folder / ADAPTER)
    base = config.get("base_model_name_or_path") if isinstance(config, dict) else None
    if isinstance(base, str) and base.startswith("../") and not Path(base).is_dir():
        base = str((folder / base).resolve())
    if not isinstance(base, str) or not base or Path(base).resolve() == folder.resolve():
        raise InputError(f"{folder / ADAPTER}: names no base model; set 'base_model_name_or_path'")
    return base


def origin(name: str, revision: str | None = None) -> str | None:
    """The base of an adapter that is on this machine, as a model's name."""
    folder = Path(name).expanduser()
    found = folder if folder.is_dir() else _cached(name, revision)
    base = base_of(found) if found else None
    return f"hf/{base}" if base else None


def _start(run: Path, settings: dict[str, Any]) -> Path | None:
    """A config's paths were relative to some working directory, so the start is first sought from the run."""
    if not (model := settings.get("model")):
        return None
    start = Path(model.removeprefix("hf/")).expanduser()
    beside = run / os.path.relpath(start, settings.get("output", run))
    return beside if beside.is_dir() and not start.is_absolute() else start


def training_runs(name: str) -> Iterator[tuple[Path, dict[str, Any], Path | None]]:
    """Each run of `concretize train` behind a folder, latest first: its folder, details and starting model."""
    seen = set()
    folder: Path | None = Path(name).expanduser()
    while folder and folder.is_dir() and folder.resolve() not in seen:
        seen.add(folder.resolve())
        run = folder.parent if folder.name in ("translator", "back-translator") else folder
        if not (run / MANIFEST).is_file() or (manifest := read_manifest(run)).kind != "train":
            return
        folder = _start(run, manifest.details.get("settings", {}))
        yield run, manifest.details, folder


def training_of(name: str) -> list[str]:
    """The kinds of `concretize train` that made a folder's weights, in order, as far as their runs record it."""
    return [details["command"] for _, details, _ in training_runs(name)][::-1]


def earlier_adapters(name: str) -> list[str]:
    """The adapters that this one continues, latest first, as long as their folders still hold the same weights."""
    found = []
    with suppress(InputError):  # an earlier adapter may no longer find its base
        for _, details, start in training_runs(name):
            if not start or not (start / ADAPTER).is_file():
                break
            if fingerprint(str(start), fetch=False)[:16] != details["settings"].get("start"):
                break
            found.append(f"hf/{start.resolve()}")
    return found


def _hash(path: Path) -> str:
    """The whole file up to 256 MiB. Past that, as much again in evenly spaced blocks."""
    size = path.stat().st_size
    sha = hashlib.sha256(str(size).encode())
    with path.open("rb") as file:
        for start in range(0, size, max(_BLOCK, size // _BLOCKS)):
            file.seek(start)
            sha.update(file.read(_BLOCK))
    return sha.hexdigest()


def fingerprint(name: str, revision: str | None = None, *, fetch: bool = True) -> str:
    """An adapter's covers its base too. Without `fetch`, a model that is not on this machine has none."""
    check(name)
    if not fetch and not Path(name).expanduser().is_dir() and not _cached(name, revision):
        return ""
    folder, own = locate(name, revision)
    if own is None:
        files = sorted(
            path for path in folder.iterdir() if _MODEL_FILE.fullmatch(path.name) and path.is_file()
        )
        own = digest([(path.name, _hash(path)) for path in files])[:40]
    base = base_of(folder)
    return digest(own, fingerprint(base, fetch=fetch))[:40] if base else own
