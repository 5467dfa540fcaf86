"""The named sets of texts that `diversity` compares."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from concretize.core.errors import InputError
from concretize.core.files import PathLike, read_jsonl
from concretize.core.records import Pair, read_records
from concretize.data.texts import read_texts
from concretize.models.calls import well_formed

Sources = PathLike | Iterable[PathLike] | Mapping[str, Iterable[str]]


def _holds_pairs(path: Path) -> bool:
    if not path.is_file() or path.suffix.lower() != ".jsonl":
        return False
    first = next((row for _, row in read_jsonl(path)), {})
    is_template = {"family", "size", "code", "solution"} <= first.keys()
    return is_template and ("content" in first or "definitions" in first)


def _names(paths: list[Path]) -> list[str]:
    """Short names, unless two would be alike."""
    short = [path.stem if path.is_file() else path.resolve().name for path in paths]
    return [name if short.count(name) == 1 else str(path) for name, path in zip(short, paths, strict=True)]


def _from_files(sources: Iterable[PathLike]) -> dict[str, list[str]]:
    """Pairs give their stories, and their code too unless another file holds just that."""
    paths = list({Path(source).resolve(): Path(source) for source in sources}.values())
    sets, codes = {}, {}
    for name, path in zip(_names(paths), paths, strict=True):
        if _holds_pairs(path):
            pairs = list(read_records(path, Pair))
            sets[f"{name}: stories"] = [pair.content for pair in pairs]
            codes[f"{name}: code"] = list(dict.fromkeys(pair.code.strip() for pair in pairs))
        else:
            sets[name] = read_texts(path)
    for name, texts in codes.items():
        if set(texts) not in map(set, sets.values()):
            sets[name] = texts
    return sets


def read_sets(sources: Sources) -> dict[str, list[str]]:
    if isinstance(sources, Mapping):
        sets = {name: [texts] if isinstance(texts, str) else list(texts) for name, texts in sources.items()}
    else:
        sets = _from_files([sources] if isinstance(sources, str | os.PathLike) else sources)
    if not sets:
        raise InputError("there is nothing to compare; give at least one file of texts")
    for name, texts in sets.items():
        if not texts or not all(isinstance(text, str) and text.strip() for text in texts):
            raise InputError(f"{name}: is empty, or has an entry that is not a text; give it texts only")
    return {name: list(map(well_formed, texts)) for name, texts in sets.items()}
