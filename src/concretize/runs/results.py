"""Gathers a run's rows as they come, and saves them in input order.

Rows wait in a temporary database, so memory does not grow with their number. A run folder accumulates: rows of
models and methods that are not asked this time stay, as long as their settings and prompts are unchanged.
"""

import errno
import logging
import sqlite3
import tempfile
import weakref
from collections.abc import Callable, Collection, Iterable, Mapping
from itertools import product
from pathlib import Path
from typing import Any

from concretize.core.files import json_line, writing
from concretize.core.records import Answered
from concretize.core.runs import Manifest, ModelUse, result_records
from concretize.models.address import can_move, without_place
from concretize.runs.model_use import chosen

_log = logging.getLogger(__name__)
_ADD = """
INSERT INTO rows VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (place, model, method, sample)
DO UPDATE SET failed = 0, line = excluded.line WHERE ? AND failed AND NOT excluded.failed
"""


class Results:
    """The rows of a run over the items `keys`. `key` says which item a row is about."""

    def __init__(self, keys: Iterable[str], key: Callable[[Answered], str] = lambda row: row.id) -> None:
        self._key = key
        self._places = {item: place for place, item in enumerate(keys)}
        self._db = sqlite3.connect("", check_same_thread=False)
        weakref.finalize(self, self._db.close)
        self._db.execute(
            "CREATE TABLE rows (place, model, method, sample, failed, line, UNIQUE(place, model, method, sample))"
        )

    def add(self, row: Answered, *, over_a_failure: bool = False) -> None:
        """Add a call's row. An earlier row for it is kept, unless that one failed and `over_a_failure` is set."""
        line = json_line(row.row()).encode(errors="backslashreplace")
        failed = row.status == "error" and row.finish_reason is None
        values = (self._places[self._key(row)], row.model, row.method, row.sample, failed, line)
        try:
            self._db.execute(_ADD, (*values, over_a_failure))
        except sqlite3.OperationalError as error:
            raise OSError(errno.ENOSPC, f"no room for the results ({error})", tempfile.gettempdir()) from None

    def __bool__(self) -> bool:
        return self._db.execute("SELECT 1 FROM rows").fetchone() is not None

    def write(self, path: Path, manifest: Manifest) -> None:
        """Write the rows by item, then in the manifest's order of models and of methods, then by sample."""
        names = [*(use.key for use in manifest.models), *manifest.methods]
        order = {name: rank for rank, name in enumerate(names)}
        with writing(path) as file:
            for place in range(len(self._places)):
                rows = self._db.execute(
                    "SELECT model, method, sample, line FROM rows WHERE place = ?", (place,)
                )
                for *_, line in sorted(rows, key=lambda row: (order[row[0]], order[row[1]], row[2])):
                    file.write(line.decode())

    def joined(self, earlier: Manifest, now: Manifest) -> Manifest:
        """The manifest of all the rows, those carried over included."""
        cells = set(self._db.execute("SELECT DISTINCT model, method, sample FROM rows"))
        cells |= set(product((use.key for use in now.models), now.methods, range(now.samples)))
        keys, methods, samples = (set(column) for column in zip(*cells, strict=True))
        (rows,) = self._db.execute("SELECT count(*) FROM rows").fetchone()
        kept = methods - set(now.methods)
        update = {
            "models": list(
                {use.key: use for use in (*earlier.models, *now.models) if use.key in keys}.values()
            ),
            "methods": [
                method for method in dict.fromkeys(earlier.methods + now.methods) if method in methods
            ],
            "samples": max(samples) + 1,
            "pending": max(now.pending, len(cells) * len(self._places) - rows),
            "prompts": {method: text for method, text in earlier.prompts.items() if method in kept}
            | now.prompts,
            "details": now.details or earlier.details,
        }
        return now.model_copy(update=update)

    def carry_over(self, run: Path, now: Manifest, earlier: Manifest, items: Collection[str] | None) -> None:
        """Add the saved rows that still hold. `items` are those that have not changed: by default, all."""
        current = {use.key: use for use in now.models}
        unchanged = _unchanged(earlier, current, cap=True)
        # Under a new cap, an old row stands in until its call has been asked again.
        recapped = _unchanged(earlier, current, cap=False)
        gone = [use for use in earlier.models if use.key not in current]
        renamed = _renamed(gone, now.models)
        weights = {_weights(use) for use in now.models if not use.label}
        moved = {use.key for use in gone if not use.label and _weights(use) in weights}
        reworded = {m for m in now.methods if earlier.prompts.get(m) != now.prompts.get(m)}
        methods = set(earlier.methods) - reworded
        replaced = 0
        for row in result_records(run, Answered):
            if self._key(row) not in (self._places if items is None else items):
                continue
            asked = row.method in now.methods and row.sample < now.samples
            if row.model in moved and row.model not in renamed and asked:
                continue
            if row.method in methods and row.model in (recapped if asked else unchanged):
                kept = row.model_copy(update={"model": renamed.get(row.model, row.model)})
                self.add(kept, over_a_failure=row.model in unchanged)
            else:
                replaced += 1
        # Drop a model that never answered and is no longer asked for: its name was probably mistyped.
        for (name,) in self._db.execute(
            "SELECT model FROM rows GROUP BY model HAVING min(failed)"
        ).fetchall():
            if name not in current:
                self._db.execute("DELETE FROM rows WHERE model = ?", (name,))
        if replaced:
            _log.warning(
                "%s: %d results made with other settings or prompts were replaced; their calls stay in the journal",
                *(run, replaced),
            )


def _unchanged(earlier: Manifest, current: Mapping[str, ModelUse], *, cap: bool) -> set[str]:
    """The earlier models that are not asked now, or are asked with the same settings."""

    def settings(use: ModelUse) -> tuple[Any, ...]:
        return _weights(use), chosen(use) | ({} if cap else {"max_tokens": None})

    return {use.key for use in earlier.models if settings(current.get(use.key, use)) == settings(use)}


def _renamed(gone: Iterable[ModelUse], models: Iterable[ModelUse]) -> dict[str, str]:
    """The new key of each earlier model that comes back under another label or address, and is else the same."""
    renamed = {}
    for old, new in product(gone, models):
        if (_weights(old), chosen(old)) == (_weights(new), chosen(new)):
            renamed[old.key] = new.key
            if old.label and new.label:
                _log.warning(
                    "%r has the name and settings of %r, so that row is renamed and its replies are reused. "
                    "If the weights have changed, give each a --revision.",
                    *(new.label, old.label),
                )
    return renamed


def _weights(use: ModelUse) -> tuple[str, str | None]:
    """What identifies a model's weights. A batch's folder is no part of it, nor is a URL beside a revision."""
    return without_place(use.name) if can_move(use.name, use.revision) else use.name, use.revision
