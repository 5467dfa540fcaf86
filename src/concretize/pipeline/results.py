"""Asks a grid of models, methods and samples about some items, and saves the rows in input order.

Rows wait in a temporary database, so memory does not grow with their number. A run folder accumulates: rows of
models and methods that are not asked this time stay, as long as their settings and prompts are unchanged.
"""

import logging
import sqlite3
from collections.abc import Awaitable, Callable, Collection, Iterable, Mapping, Sequence
from contextlib import aclosing
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from concretize.core.errors import InputError
from concretize.core.files import json_line, writing
from concretize.core.records import Answered, read_records
from concretize.core.runs import RESULTS, Manifest, ModelUse, write_manifest
from concretize.models.caller import Caller
from concretize.models.calls import CallDeferred, CallFailed, Reply
from concretize.models.ordering import in_order
from concretize.models.settings import Model

T = TypeVar("T")
MAX_SAMPLES = 1024
_log = logging.getLogger(__name__)


class Results:
    """The rows of a run over the items `keys`. `key` says which item a row is about."""

    def __init__(self, keys: Iterable[str], key: Callable[[Answered], str] = lambda row: row.id) -> None:
        self._key = key
        self._places = {item: place for place, item in enumerate(keys)}
        self._db = sqlite3.connect("", check_same_thread=False)
        self._db.execute(
            "CREATE TABLE rows (place, model, method, sample, failed, line, UNIQUE(place, model, method, sample))"
        )

    def add(self, row: Answered) -> None:
        """The first row for a call stands."""
        line = json_line(row.row()).encode(errors="backslashreplace")
        values = (
            self._places[self._key(row)],
            row.model,
            row.method,
            row.sample,
            row.status == "error",
            line,
        )
        self._db.execute("INSERT OR IGNORE INTO rows VALUES (?, ?, ?, ?, ?, ?)", values)

    def __bool__(self) -> bool:
        return self._db.execute("SELECT 1 FROM rows").fetchone() is not None

    def save(
        self, run: Path, now: Manifest, earlier: Manifest | None, still: Collection[str] | None = None
    ) -> None:
        """Write results and manifest. `still` names the earlier items that are unchanged: by default, all."""
        if earlier is None:
            write_manifest(run, now)
        elif (run / RESULTS).exists():
            self._carry_over(run, now, earlier, self._places if still is None else still)
        cells = set(self._db.execute("SELECT DISTINCT model, method, sample FROM rows"))
        cells |= {
            (m.name, method, k) for m in now.models for method in now.methods for k in range(now.samples)
        }
        manifest = _joined(earlier or now, now, cells)
        order = {
            name: rank for rank, name in enumerate([*(m.name for m in manifest.models), *manifest.methods])
        }
        written = 0
        with writing(run / RESULTS) as file:
            for place in range(len(self._places)):
                rows = self._db.execute(
                    "SELECT model, method, sample, line FROM rows WHERE place = ?", (place,)
                )
                for *_, line in sorted(rows, key=lambda row: (order[row[0]], order[row[1]], row[2])):
                    file.write(line.decode())
                    written += 1
        pending = max(now.pending, len(cells) * len(self._places) - written)
        write_manifest(run, manifest.model_copy(update={"pending": pending}))

    def _carry_over(self, run: Path, now: Manifest, earlier: Manifest, still: Collection[str]) -> None:
        current = {use.name: use for use in now.models}
        models = {u.name for u in earlier.models if _settings(current.get(u.name, u)) == _settings(u)}
        # Under a new cap, an old row stands in until its call has been asked again.
        recapped = {
            u.name
            for u in earlier.models
            if _settings(current.get(u.name, u), cap=False) == _settings(u, cap=False)
        }
        moved = {
            u.name
            for u in earlier.models
            if u.name not in current and _weights(u) in map(_weights, now.models)
        }
        methods = {
            m for m in earlier.methods if m not in now.methods or earlier.prompts.get(m) == now.prompts.get(m)
        }
        replaced = 0
        for row in read_records(run / RESULTS, Answered):
            if self._key(row) not in self._places or self._key(row) not in still:
                continue
            asked = row.method in now.methods and row.sample < now.samples
            if row.model in moved and asked:
                continue
            if row.method in methods and row.model in (recapped if asked else models):
                self.add(row)
            else:
                replaced += 1
        # A name that never answered and is no longer asked for was a slip.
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


def _settings(use: ModelUse, cap: bool = True) -> tuple[Any, ...]:
    """How far a cap had to be lowered depends on the prompts, and not on the user."""
    ignored = ("max_tokens_lowered_to",) if cap else ("max_tokens_lowered_to", "max_tokens")
    return use.revision, {name: value for name, value in use.sampling.items() if name not in ignored}


def _weights(use: ModelUse) -> tuple[str, str | None]:
    """A batch's folder may move, and so may a server whose weights have a revision."""
    movable = use.name.startswith("batch/") or (use.name.startswith("server/") and use.revision)
    return use.name.partition("@")[0] if movable else use.name, use.revision


def _joined(earlier: Manifest, now: Manifest, cells: set[tuple[str, str, int]]) -> Manifest:
    names, methods, samples = (set(column) for column in zip(*cells, strict=True))
    uses = {use.name: use for use in (*earlier.models, *now.models) if use.name in names}
    prompts = {
        method: text for method, text in earlier.prompts.items() if method in methods - set(now.methods)
    }
    update = {
        "models": list(uses.values()),
        "methods": [
            method for method in dict.fromkeys((*earlier.methods, *now.methods)) if method in methods
        ],
        "samples": max(samples) + 1,
        "prompts": prompts | now.prompts,
        "details": now.details or earlier.details,
    }
    return now.model_copy(update=update)


def reply_fields(reply: Reply) -> dict[str, Any]:
    """The fields of a row that come from the call itself."""
    return {
        "reply": reply.text,
        "reasoning": reply.reasoning or None,
        "finish_reason": reply.finish_reason,
        "prompt_tokens": reply.prompt_tokens,
        "completion_tokens": reply.completion_tokens,
        "cost": reply.cost,
    }


def read_methods(given: str | Iterable[str], known: Sequence[str]) -> tuple[str, ...]:
    """A list, or names joined by commas."""
    names = [name.strip() for name in (given.split(",") if isinstance(given, str) else given) if name.strip()]
    if not names or not set(names) <= set(known):
        raise InputError(f"--methods {','.join(names)!r}: choose from {', '.join(known)}, joined by commas")
    return tuple(dict.fromkeys(names))


@dataclass(frozen=True)
class Grid:
    """Every item is put to each model, by each method, `samples` times."""

    models: tuple[Model, ...]
    methods: tuple[str, ...]
    samples: int = 1

    def __post_init__(self) -> None:
        if not self.models:
            raise InputError("no model was named; give --model, such as --model openai/o3")
        if len({model.name for model in self.models}) < len(self.models):
            raise InputError("a model is named twice; to compare its settings, give each its own -o")
        if type(self.samples) is not int or not 1 <= self.samples <= MAX_SAMPLES:
            raise InputError(f"--samples {self.samples!r}: give a whole number from 1 to {MAX_SAMPLES}")

    @property
    def calls_each(self) -> int:
        return len(self.models) * len(self.methods) * self.samples

    def manifest(self, caller: Caller, kind: str, prompts: Mapping[str, str], **fields: Any) -> Manifest:
        fields.setdefault("pending", caller.deferred)
        return Manifest(
            kind=kind,
            models=[caller.use(model) for model in self.models],
            methods=list(self.methods),
            samples=self.samples,
            prompts={method: prompts[method] for method in self.methods if method in prompts},
            **fields,
        )

    async def ask_all(
        self,
        caller: Caller,
        items: Sequence[tuple[str, T]],
        answer: Callable[[T, Model, str, int], Awaitable[dict[str, Any]]],
        results: Results,
        about: Callable[[T], dict[str, Any]] = lambda _: {},
    ) -> None:
        """Work through `items`, each with its id, in turn.

        `answer` makes one call and gives its row's fields. `about` gives those that an item's rows have even
        when the call fails.
        """

        async def work(call: tuple[str, T, Model, str, int]) -> None:
            id, item, model, method, sample = call
            try:
                fields = await answer(item, model, method, sample)
            except CallFailed as error:
                fields = {"status": "error", "reply": "", "note": str(error)}
            except CallDeferred:
                return
            fields = {name: value for name, value in (about(item) | fields).items() if value is not None}
            results.add(Answered(id=id, model=model.name, method=method, sample=sample, **fields))

        calls = (
            (id, item, model, method, sample)
            for id, item in items
            for sample in range(self.samples)
            for method in self.methods
            for model in self.models
        )
        caller.expect(len(items) * self.calls_each)
        async with aclosing(in_order(calls, work, 2 * caller.limits.concurrency * len(self.models))) as done:
            async for _ in done:
                pass
