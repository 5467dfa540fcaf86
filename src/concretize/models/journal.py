"""The SQLite journal, which keeps every reply that was paid for.

Each row is committed on its own to a write-ahead log, so a killed process loses nothing that it had been
given. The database is locked while it is open. That keeps a second process out, and needs no shared memory,
which network file systems lack.
"""

import json
import os
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

from concretize.core.errors import ConcretizeError, InputError, Unfinished
from concretize.core.files import make_folder
from concretize.core.version import FORMAT
from concretize.models.calls import Call, Reply

_APPLICATION = int.from_bytes(b"cncr")
_SCHEMA = f"""
BEGIN;
CREATE TABLE replies (
    key TEXT NOT NULL, cap INTEGER NOT NULL, model TEXT NOT NULL,
    prompt_tokens INTEGER NOT NULL, completion_tokens INTEGER NOT NULL, cost REAL,
    finish_reason TEXT NOT NULL, lowered_cap INTEGER, dropped TEXT NOT NULL,
    text TEXT NOT NULL, reasoning TEXT,
    UNIQUE (key, cap)
);
-- Attempts that gave no reply, with whatever was charged for them.
CREATE TABLE faults (
    key TEXT NOT NULL, model TEXT NOT NULL,
    prompt_tokens INTEGER NOT NULL, completion_tokens INTEGER NOT NULL, cost REAL
);
CREATE INDEX faults_by_key ON faults (key);
-- Calls in a batch that has not come back, with the most that each can use.
CREATE TABLE waiting (
    key TEXT NOT NULL, cap INTEGER NOT NULL, model TEXT NOT NULL, prompt_tokens INTEGER NOT NULL,
    PRIMARY KEY (key, cap)
);
PRAGMA application_id = {_APPLICATION};
PRAGMA user_version = {FORMAT};
COMMIT;
"""
# These are made on first use, so a journal from before them is read as it is.
_LATER_TABLES = """
BEGIN;
-- The fields of a reply that have no column in `replies`, as JSON.
CREATE TABLE details (key TEXT NOT NULL, cap INTEGER NOT NULL, fields TEXT NOT NULL, PRIMARY KEY (key, cap));
-- Attempts that may have been billed and brought no usage, at their worst case. `cut` is by the server's side.
CREATE TABLE unconfirmed (
    model TEXT NOT NULL, prompt_tokens INTEGER NOT NULL, completion_tokens INTEGER NOT NULL, cut INTEGER NOT NULL
);
COMMIT;
"""
_DETAILS = ("estimated", "reasoning_tokens", "served")
# A cut-off reply stands for any cap up to its own, and a finished one for any cap that it fits.
_FIND = """
SELECT text, reasoning, finish_reason, prompt_tokens, completion_tokens, cost, dropped, lowered_cap, cap
FROM replies WHERE key = :key AND CASE finish_reason
    WHEN 'length' THEN cap >= :cap ELSE cap <= :cap OR completion_tokens <= :cap END
ORDER BY cap != :cap, rowid LIMIT 1
"""
_SPENT = """
SELECT model, prompt_tokens, completion_tokens, cost FROM replies UNION ALL
SELECT model, prompt_tokens, completion_tokens, cost FROM faults WHERE prompt_tokens + completion_tokens > 0
"""


class Usage(NamedTuple):
    model: str
    prompt_tokens: int
    completion_tokens: int
    cost: float | None = None


class Journal:
    """A journal's file, which is made on first use. With `read_only`, nothing beside it is made or changed."""

    def __init__(self, path: Path, *, read_only: bool = False) -> None:
        self.path = path
        self._read_only = read_only
        self._db: sqlite3.Connection | None = None
        self._has_later_tables = False
        self._cleanup = ExitStack()

    def close(self) -> None:
        self._cleanup.close()

    def find(self, call: Call) -> Reply | None:
        for *fields, dropped, lowered, cap in self._run(_FIND, {"key": call.key, "cap": call.cap}):
            text, reasoning, finish, prompt, completion, cost = fields
            lowered = lowered if lowered and lowered < call.cap else None
            rows = self._read_later("SELECT fields FROM details WHERE key = ? AND cap = ?", (call.key, cap))
            details = json.loads(rows[0][0]) if rows else {}
            details = {name: details[name] for name in _DETAILS if name in details}
            return Reply(
                text,
                reasoning,
                finish,
                prompt,
                completion,
                cost,
                tuple(json.loads(dropped)),
                lowered,
                **details,
            )
        return None

    def has(self, call: Call) -> bool:
        """Whether there is a reply under exactly this cap."""
        return bool(self._run("SELECT 1 FROM replies WHERE key = ? AND cap = ?", (call.key, call.cap)))

    def add(self, call: Call, model: str, reply: Reply) -> None:
        counts = (reply.prompt_tokens, reply.completion_tokens, reply.cost)
        ending = (reply.finish_reason, reply.lowered_cap, json.dumps(reply.dropped))
        row = (call.key, call.cap, model, *counts, *ending, reply.text, reply.reasoning)
        if reply.estimated or reply.served or reply.reasoning_tokens is not None:
            details = json.dumps({name: getattr(reply, name) for name in _DETAILS})
            self._write_later(
                "INSERT OR REPLACE INTO details VALUES (?, ?, ?)", (call.key, call.cap, details)
            )
        self._write("INSERT INTO replies VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", row)

    def add_fault(self, call: Call, usage: Usage) -> None:
        self._write("INSERT INTO faults VALUES (?, ?, ?, ?, ?)", (call.key, *usage))

    def add_unconfirmed(self, worst: Usage, *, cut: bool) -> None:
        self._write_later("INSERT INTO unconfirmed VALUES (?, ?, ?, ?)", (*worst[:3], cut))

    @contextmanager
    def in_flight(self, worst: Usage) -> Iterator[None]:
        """Lists an attempt as unconfirmed until the block ends, so that it counts if the process is killed."""
        self.add_unconfirmed(worst, cut=False)
        row = self._run("SELECT last_insert_rowid()", ())[0]
        try:
            yield
        finally:
            self._write("DELETE FROM unconfirmed WHERE rowid = ?", row)

    def unconfirmed(self) -> list[tuple[Usage, bool]]:
        """Each attempt that may have been billed, at its worst case, and whether it was cut."""
        rows = self._read_later("SELECT * FROM unconfirmed", ())
        return [(Usage(model, prompt, completion), bool(cut)) for model, prompt, completion, cut in rows]

    def failed_before(self, call: Call) -> bool:
        return bool(self._run("SELECT 1 FROM faults WHERE key = ? LIMIT 1", (call.key,)))

    def add_waiting(self, call: Call, worst: Usage) -> None:
        row = (call.key, call.cap, worst.model, worst.prompt_tokens)
        self._write("INSERT OR REPLACE INTO waiting VALUES (?, ?, ?, ?)", row)

    def spent(self) -> Iterator[Usage]:
        """Every charge of earlier attempts."""
        if self.path.exists():
            with self._explained():
                yield from map(Usage._make, self._connection().execute(_SPENT))

    def models(self) -> set[str]:
        """The names of the models that have a reply here."""
        rows = self._run("SELECT DISTINCT model FROM replies", ()) if self.path.exists() else []
        return {name for (name,) in rows}

    def overruns(self) -> dict[str, int]:
        """By model, the most tokens by which a reply has passed its cap."""
        query = "SELECT model, max(completion_tokens - cap) FROM replies GROUP BY model"
        return dict(self._run(query, ()) if self.path.exists() else [])

    def waiting(self) -> dict[tuple[str, int], Usage]:
        """By key and cap, the most that each unanswered call of a batch can use."""
        query = "SELECT * FROM waiting WHERE (key, cap) NOT IN (SELECT key, cap FROM replies)"
        rows = self._run(query, ()) if self.path.exists() else []
        return {(key, cap): Usage(model, prompt, cap) for key, cap, model, prompt in rows}

    def _write(self, statement: str, values: Any) -> None:
        if not self._read_only:
            self._run(statement, values)

    def _write_later(self, statement: str, values: Any) -> None:
        if not self._read_only:
            with self._explained():
                db = self._connection()
                if not self._has_later_tables:
                    db.executescript(_LATER_TABLES)
                    self._has_later_tables = True
            self._run(statement, values)

    def _read_later(self, query: str, values: Any) -> list[Any]:
        if self._db is None and self.path.exists():
            with self._explained():
                self._connection()
        return self._run(query, values) if self._has_later_tables else []

    def _run(self, statement: str, values: Any) -> list[Any]:
        with self._explained():
            return self._connection().execute(statement, values).fetchall()

    def _connection(self) -> sqlite3.Connection:
        if self._db is None:
            db = self._open_unchanged() if self._read_only else self._open(self.path)
            if self._is_new(db):
                db = self._open(None) if self._read_only else db
                db.execute("PRAGMA journal_mode = WAL")
                db.executescript(_SCHEMA)
            db.execute("PRAGMA synchronous = NORMAL")
            self._has_later_tables = bool(db.execute("PRAGMA table_info(details)").fetchall())
            self._db = db
        return self._db

    def _open(self, path: Path | None, *, immutable: bool = False) -> sqlite3.Connection:
        if path is not None:
            make_folder(path.parent)
        target = str(path.resolve()) if path else ":memory:"
        if immutable:  # with no `//`, after which SQLite would take a network share's name for a host
            target = f"file:{quote(os.fsencode(target))}?immutable=1"
        db = sqlite3.connect(target, uri=immutable, timeout=0.5, isolation_level=None)
        self._cleanup.callback(db.close)
        db.execute("PRAGMA locking_mode = EXCLUSIVE")
        return db

    def _open_unchanged(self) -> sqlite3.Connection:
        log = Path(f"{self.path}-wal")
        if not self.path.exists():
            return self._open(None)
        if not log.exists():
            return self._open(self.path, immutable=True)
        # Reading a log that a killed or running process left would fold it in, so that is done on a copy.
        folder = self._cleanup.enter_context(tempfile.TemporaryDirectory())
        shutil.copy(log, folder)
        return self._open(Path(shutil.copy(self.path, folder)))

    def _is_new(self, db: sqlite3.Connection) -> bool:
        if not db.execute("SELECT 1 FROM sqlite_master").fetchall():
            return True
        if db.execute("PRAGMA application_id").fetchone()[0] != _APPLICATION:
            raise InputError(
                f"{self.path}: is not a journal of model calls; move it, or choose another output"
            )
        if (found := db.execute("PRAGMA user_version").fetchone()[0]) != FORMAT:
            raise InputError(
                f"{self.path}: this release reads format {FORMAT}, not {found}; upgrade concretize"
            )
        return False

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            if self._db is None:
                self.close()
            raise self._explain(error) from None

    def _explain(self, error: sqlite3.DatabaseError) -> ConcretizeError:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
            return Unfinished(f"{self.path}: another process is working on it; run this again when it ends")
        if code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
            return Unfinished(
                f"{self.path}: cannot be written ({error}); free some space and run the same command again"
            )
        if code in (sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY, sqlite3.SQLITE_PERM):
            return InputError(f"{self.path}: cannot be opened ({error}); check the path and rights")
        return InputError(
            f"{self.path}: the journal is damaged ({error}); restore it from a copy, "
            "or move it away to pay for its calls again"
        )


def models_with_replies(path: Path, *, read_only: bool = True) -> set[str]:
    """The names of the models that the journal at `path`, if there is one, has replies from.

    With `read_only`, the journal of a killed run has to be copied first, and it may be large.
    """
    with closing(Journal(path, read_only=read_only or not path.exists())) as journal:
        return journal.models()
