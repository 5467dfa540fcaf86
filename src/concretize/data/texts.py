"""Reads a collection of texts, however it is kept: backgrounds, real puzzles, or any set to compare."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from concretize.core.errors import InputError
from concretize.core.files import PathLike, read_json, read_lines, read_text
from concretize.data.rows import SUFFIXES, Row, hub_rows, read_rows

_PROSE = (".txt", ".md", ".text")
_COLUMNS = ("story", "background", "quiz", "puzzle", "content", "text", "question", "problem", "body", "code")
_SHORTEST = 12  # under another name, anything shorter is taken for an id
_HUB_NAME = re.compile(r"(?:hf://datasets/|hf/|hf:)?([\w-][\w.-]*/[\w-][\w.-]*?)(?::([\w.-]+))?")
_SEPARATOR = re.compile(r"^[ \t]*(?:-{3,}|={3,}|\f)[ \t]*$", re.MULTILINE)

Text = tuple[str, dict[str, Any]]  # with the row that it came from, which is empty for prose


def read_text_rows(source: PathLike, limit: int | None = None) -> list[Text]:
    """The first `limit` texts of a file, a folder of files, or a Hub data set (`OWNER/NAME[:CONFIG]`)."""
    texts = list(islice(((text.strip(), row) for text, row in _texts(source) if text.strip()), limit))
    if not texts:
        raise InputError(f"{source}: holds no text; give one with at least one")
    return texts


def read_texts(source: PathLike, limit: int | None = None) -> list[str]:
    return [text for text, _ in read_text_rows(source, limit)]


def _texts(source: PathLike) -> Iterator[Text]:
    path = Path(source)
    hub = _HUB_NAME.fullmatch(str(source))
    if path.is_dir():
        for file in sorted(filter(_holds_texts, path.rglob("*"))):
            # In a folder, a prose file is one text.
            yield from [(read_text(file), {})] if file.suffix.lower() in _PROSE else _file_texts(file)
    elif hub and not path.parent.exists() and not _holds_texts(path, exists=False):
        yield from _column(hub_rows(hub[1], hub[2], "train", join=True))
    else:
        yield from _file_texts(path)


def _holds_texts(file: Path, exists: bool = True) -> bool:
    about_the_data = file.name.startswith(".") or file.stem.upper() in ("README", "LICENSE", "SOURCE")
    known = file.suffix.lower() in (*SUFFIXES, *_PROSE, ".wp_target")
    return known and not about_the_data and (file.is_file() or not exists)


def _file_texts(path: Path) -> Iterator[Text]:
    if path.suffix.lower() == ".json" and (listed := _listed(path)):
        yield from _column((f"{path}, row {number}", row) for number, row in enumerate(listed, start=1))
    elif path.suffix.lower() in (".csv", ".tsv"):
        yield from _column(_with_its_first_row(read_rows(path)))
    elif path.suffix.lower() in SUFFIXES:
        yield from _column(read_rows(path))
    elif path.suffix.lower() == ".wp_target":
        yield from ((_detokenised(line), {}) for line in read_lines(path))
    else:
        yield from ((text, {}) for text in _split(read_text(path)))


def _listed(path: Path) -> list[dict[str, Any]]:
    """The items of a JSON list, bare or under one key, with each text as a row. Empty for any other file."""
    try:
        items = read_json(path)
    except InputError:
        return []
    if isinstance(items, dict) and len(items) == 1:
        (items,) = items.values()
    if not isinstance(items, list) or not all(isinstance(item, str | dict) for item in items):
        return []
    return [{"text": item} if isinstance(item, str) else item for item in items]


def _with_its_first_row(rows: Iterable[Row]) -> Iterator[Row]:
    """Put back the first text of a table that has no header, which was read as a column's name."""
    for index, (where, row) in enumerate(rows):
        if not index and any(len(name.split()) > 3 and name.rstrip()[-1] in '.!"' for name in row):
            yield where, {name: name for name in row}
        yield where, row


def _split(text: str) -> list[str]:
    """Split at lines of `---`, else at blank lines, else at every line unless the text is wrapped."""
    if _SEPARATOR.search(text):
        return _SEPARATOR.split(text)
    if len(paragraphs := re.split(r"\n\s*\n", text.strip())) > 1:
        return paragraphs
    lines = text.strip().split("\n")
    return (
        [text]
        if any(line.lstrip()[:1].islower() for line in lines[1:]) and text.lstrip()[:1].isupper()
        else lines
    )


def _column(rows: Iterable[Row]) -> Iterator[Text]:
    """The texts of one column: the first that is named in `_COLUMNS`, or else the longest in the first row."""
    column = None
    for where, row in rows:
        if column is None:
            names = {str(name).strip().lower(): name for name in row}
            prose = [
                name for name, value in row.items() if isinstance(value, str) and len(value) >= _SHORTEST
            ]
            longest = max(prose, key=lambda name: len(row[name]), default=None)
            column = next((names[name] for name in _COLUMNS if name in names), longest)
        if column not in row or not isinstance(row[column], str | None):
            raise InputError(f"{where}: has no text under {column or 'story'!r}; give every row one")
        yield _detokenised(text) if "<newline>" in (text := row[column] or "") else text, row


def _detokenised(line: str) -> str:
    """Undo the format of WritingPrompts, which puts spaces around tokens and writes `<newline>`."""
    line = re.sub(r" ?''", '"', re.sub(r"`` ?", '"', line))
    line = re.sub(r" (?=[.,!?;:)%]|n't\b|'(?:s|re|ve|ll|d|m)\b)|(?<=[($]) ", "", line)
    return re.sub(r" ?<newline> ?", "\n", line)
