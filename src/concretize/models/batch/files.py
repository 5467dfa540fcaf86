"""Reads and writes the files in a batch's folder, in the OpenAI batch format.

A file is known by its rows and never by its name. The rows are indexed in a scratch database, since the
answers to a large batch do not fit in memory.
"""

import errno
import gzip
import json
import os
import re
import sqlite3
import tempfile
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from concretize.core.errors import InputError
from concretize.core.files import MAX_LINE, open_text, writing
from concretize.core.seeds import digest
from concretize.models.calls import TooLong

MOST_LINES = 50_000
MOST_BYTES = 190_000_000

Row = dict[str, Any]

_SCHEMA = """
CREATE TABLE requests (id TEXT PRIMARY KEY, file TEXT, settings TEXT);
CREATE TABLE answers (id TEXT, row TEXT, failed INTEGER);
CREATE INDEX answers_by_id ON answers (id);
CREATE TABLE unwritten (model TEXT, line TEXT);
"""
_ID = re.compile(r'"custom_id": ?"([\w-]+)"')
# Ids are a prefix, a hyphen and a number, and "." is the character after "-".
_WITH_PREFIX = "id > :prefix || '-' AND id < :prefix || '.'"


def _row(line: str) -> Row | None:
    with suppress(ValueError, RecursionError):
        row = json.loads(line)
        if isinstance(row, dict) and isinstance(id := row.get("custom_id"), str) and id.isascii():
            return row
    return None


def _failed(answer: Row) -> bool:
    response = answer.get("response")
    return not isinstance(response, dict) or response.get("status_code", 200) != 200


def _lines(path: Path) -> Iterator[tuple[int, str]]:
    """The lines that are not blank, of a plain or gzipped file. An overlong answer becomes an error."""
    with path.open("rb") as start:
        gzipped = start.read(2) == b"\x1f\x8b"
    with (
        gzip.open(path, "rt", encoding="utf-8", errors="replace") if gzipped else open_text(path, "replace")
    ) as file:
        for number, line in enumerate(iter(lambda: file.readline(MAX_LINE), ""), start=1):
            rest = line
            while len(rest) == MAX_LINE and not rest.endswith("\n"):
                rest = file.readline(MAX_LINE)
            if len(line) == MAX_LINE and (id := _ID.search(line[:1000] + rest[-1000:])):
                failure = {"response": {"status_code": 413}, "error": str(TooLong())}
                yield number, json.dumps({"custom_id": id[1], **failure})
            elif text := line.lstrip("\ufeff").strip():
                yield number, text


def _files(folder: Path) -> Iterator[Path]:
    """The files at any depth, apart from hidden ones and journals. Opening a journal would release its lock."""
    seen = set()
    for parent, folders, names in os.walk(folder, followlinks=True):
        seen.add(Path(parent).resolve())
        folders[:] = [name for name in folders if name[0] != "." and Path(parent, name).resolve() not in seen]
        paths = (Path(parent, name) for name in names if not name.startswith(".") and ".sqlite" not in name)
        yield from filter(Path.is_file, paths)


class BatchFolder:
    """An index of the requests and answers in a batch's folder.

    `unreadable` has the first place in each file that was passed over. `other_files` hold no batch rows.
    """

    def __init__(self, path: Path) -> None:
        if path.exists() and not path.is_dir():
            raise InputError(f"{path}: is not a folder; write batch/NAME@FOLDER")
        self.path = path
        self.unreadable: dict[Path, str] = {}
        self.other_files: list[Path] = []
        self._db = sqlite3.connect("")
        self._db.executescript(_SCHEMA)
        self._request_files = 0
        for file in sorted(_files(path)):
            try:
                self._index(file)
            except (EOFError, gzip.BadGzipFile, zlib.error):
                self.unreadable.setdefault(file, "the end of the gzipped data")

    def close(self) -> None:
        self._db.close()

    def requests(self, prefix: str) -> dict[str, tuple[str, Row]]:
        """By id, the file that each request is in, and its body without the messages."""
        rows = self._run(f"SELECT * FROM requests WHERE {_WITH_PREFIX}", {"prefix": prefix})
        return {id: (file, json.loads(settings)) for id, file, settings in rows}

    def answers(self, prefix: str) -> list[Row]:
        rows = self._run(
            f"SELECT row FROM answers WHERE {_WITH_PREFIX} ORDER BY id, rowid", {"prefix": prefix}
        )
        return [json.loads(row) for (row,) in rows]

    def failures(self) -> Iterator[tuple[Row, Row]]:
        """Each answer that is an error, after the body of its request without the messages."""
        rows = self._run(
            "SELECT settings, row FROM answers JOIN requests USING (id) WHERE failed ORDER BY id"
        )
        return ((json.loads(settings), json.loads(row)) for settings, row in rows)

    def add(self, id: str, body: Row) -> None:
        """Queue a request for `write`. Until then its file is the empty string."""
        line = json.dumps({"custom_id": id, "method": "POST", "url": "/v1/chat/completions", "body": body})
        self._note_request(id, "", body)
        self._run("INSERT INTO unwritten VALUES (?, ?)", (body["model"], line + "\n"))

    def write(self) -> Counter[str]:
        """Put the queued requests in new files, each for one model and within the limits, and count them."""
        written: Counter[str] = Counter()
        lines: list[str] = []
        size, last_model = 0, None
        for model, line in self._run("SELECT * FROM unwritten ORDER BY model, rowid"):
            if lines and (model != last_model or len(lines) == MOST_LINES or size + len(line) > MOST_BYTES):
                written[self._write_file(lines)] = len(lines)
                lines, size = [], 0
            lines.append(line)
            size, last_model = size + len(line), model
        if lines:
            written[self._write_file(lines)] = len(lines)
        return written

    def _run(self, statement: str, values: Any = ()) -> sqlite3.Cursor:
        try:
            return self._db.execute(statement, values)
        except sqlite3.OperationalError as error:
            raise OSError(errno.ENOSPC, str(error), tempfile.gettempdir()) from None

    def _write_file(self, lines: list[str]) -> str:
        """Writes one request file.

        The digest in its name keeps a new file from taking the name of one that was moved away.
        """
        self._request_files += 1
        name = f"requests-{self._request_files:03}-{digest(sorted(line[:80] for line in lines))[:8]}.jsonl"
        with writing(self.path / name) as file:
            file.writelines(lines)
        return name

    def _note_request(self, id: str, file: str, body: Row) -> None:
        settings = json.dumps({name: value for name, value in body.items() if name != "messages"})
        self._run("INSERT OR IGNORE INTO requests VALUES (?, ?, ?)", (id, file, settings))

    def _index(self, path: Path) -> None:
        known = has_requests = False
        for count, (number, line) in enumerate(_lines(path)):
            row = _row(line)
            known = known or "custom_id" in line
            if row and ("response" in row or "error" in row):
                self._run("INSERT INTO answers VALUES (?, ?, ?)", (row["custom_id"], line, _failed(row)))
            elif row and isinstance(row.get("body"), dict):
                self._note_request(row["custom_id"], str(path.relative_to(self.path)), row["body"])
                has_requests = True
            elif known:
                self.unreadable.setdefault(path, f"line {number}")
            elif count >= 100:
                break
        self._request_files += has_requests
        if not known:
            self.other_files.append(path)
