"""Rows from JSON Lines, JSON, CSV, parquet or the Hugging Face Hub, each with the place it came from."""

import csv
import json
import logging
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from concretize.core.errors import InputError, require_extra
from concretize.core.files import MAX_LINE, open_text, read_json, read_jsonl, read_lines

Row = tuple[str, dict[str, Any]]
SUFFIXES = (".jsonl", ".ndjson", ".json", ".csv", ".tsv", ".parquet")
_LONGEST_HEADER = 100_000

_log = logging.getLogger(__name__)


def _holds_lines(path: Path) -> bool:
    """Whether a `.json` file is really JSON Lines, as `datasets` writes it."""
    with open_text(path) as file:
        lines = filter(str.strip, iter(lambda: file.readline(MAX_LINE), ""))
        first, second = next(lines, ""), next(lines, None)
    try:
        return second is not None and isinstance(json.loads(first), dict)
    except (ValueError, RecursionError):
        return False


def _json_rows(path: Path) -> Iterator[Row]:
    rows = read_json(path)
    if isinstance(rows, dict):
        rows = next((rows[key] for key in ("examples", "data", "rows") if key in rows), [rows])
    if not isinstance(rows, list) or not all(isinstance(row, dict) for row in rows):
        raise InputError(f"{path}: is not a list of JSON objects; write one object for each problem")
    return ((f"{path}, row {number}", row) for number, row in enumerate(rows, start=1))


def _csv_rows(path: Path) -> Iterator[Row]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE))
    lines = list(read_lines(path))
    skipped, mark = _header(lines)
    # Many programs write tabs between cells and leave the quotes in a cell as they are.
    raw = mark == "\t" and not _is_quoted(lines, mark)
    reader = csv.reader(
        lines, delimiter=mark, strict=True, quoting=csv.QUOTE_NONE if raw else csv.QUOTE_MINIMAL
    )
    try:
        filled = (cells for cells in reader if reader.line_num > skipped and any(map(str.strip, cells)))
        names = next(filled, [])
        for cells in filled:
            where = f"{path}, line {reader.line_num}"
            if any(map(str.strip, cells[len(names) :])):
                raise InputError(f"{where}: has more cells than the header; put quotes around text")
            yield where, dict(zip(names, cells, strict=False))
    except csv.Error as error:
        raise InputError(f"{path}, line {reader.line_num}: is not CSV ({error}); repair its quotes") from None


def _is_quoted(lines: list[str], mark: str) -> bool:
    try:
        deque(csv.reader(lines, delimiter=mark, strict=True), maxlen=0)
    except csv.Error:
        return False
    return True


def _header(lines: list[str]) -> tuple[int, str]:
    """How many lines, such as a title, stand above the header, and its delimiter.

    The header is the first line that splits into several short names. `csv.Sniffer` cannot stand in: it fails on
    a title and on a single column, and drops the quotes of speech in a TSV file.
    """
    for above, line in enumerate(lines[:10]):
        if line.count('"') % 2:
            break  # a cell that runs over several lines, so the rows have begun
        columns = {mark: _count_names(line[:_LONGEST_HEADER], mark) for mark in ",;\t|"}
        if max(columns.values()) > 1:
            return above, max(columns, key=columns.__getitem__)
    return 0, ","


def _count_names(line: str, mark: str) -> int:
    """The cells that `mark` splits a line into, or 0 if one is too long to be a column's name."""
    words = [len(cell.split()) for cell in next(csv.reader([line], delimiter=mark), []) if cell.strip()]
    return len(words) if max(words, default=0) <= 3 else 0


def _parquet_rows(path: Path) -> Iterator[Row]:
    require_extra("data", "reading parquet", "pyarrow")
    import pyarrow
    import pyarrow.parquet

    try:
        rows = pyarrow.parquet.read_table(path).to_pylist()
    except (pyarrow.ArrowException, OSError):
        raise InputError(f"{path}: cannot be read as parquet; download it again") from None
    return ((f"{path}, row {number}", row) for number, row in enumerate(rows, start=1))


def read_rows(path: Path) -> Iterator[Row]:
    suffix = path.suffix.lower()
    if suffix in (".csv", ".tsv"):
        return _csv_rows(path)
    if suffix == ".parquet":
        return _parquet_rows(path)
    if suffix == ".json" and not _holds_lines(path):
        return _json_rows(path)
    return ((f"{path}, line {number}", row) for number, row in read_jsonl(path))


def hub_rows(
    name: str,
    config: str | None,
    split: str,
    fix: str = "check its name, or give a file",
    *,
    join: bool = False,
) -> Iterator[Row]:
    """A data set's `split`. If it has no such split, all of its splits with `join`, and otherwise its first.

    `fix` says what to do when it cannot be loaded.
    """
    require_extra("data", "reading from the Hugging Face Hub", "datasets")
    import datasets

    try:
        splits = datasets.load_dataset(name, config)
    except Exception as error:  # datasets and the Hub's client share no base error
        reason = " ".join(f"{type(error).__name__}: {error}".split())[:200]
        raise InputError(f"{name}: cannot be loaded from the Hub ({reason}); {fix}") from None
    taken = [split] if split in splits else list(splits)[: None if join else 1]
    if split not in splits and len(splits) > 1:
        _log.warning(
            "%s has no split '%s'. Of its %d splits, this takes %s: %d rows.",
            *(name, split, len(splits), ", ".join(taken), sum(len(splits[part]) for part in taken)),
        )
    return (
        (f"{name}, {part}, row {number}", row)
        for part in taken
        for number, row in enumerate(splits[part], start=1)
    )
