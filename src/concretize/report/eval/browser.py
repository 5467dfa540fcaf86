"""The data behind the browser of pairs, as compressed chunks that the page opens only when it shows them.

Results are read a second time, as a stream. When all the replies together pass `BUDGET`, the longest lose
their middle, those that were correct first, and the page says so.
"""

import base64
import json
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from concretize.core.files import read_jsonl
from concretize.core.runs import RESULTS
from concretize.report.eval.accuracy_tables import CAUSE_NAMES
from concretize.report.eval.load import Merged, Outcome

BUDGET = 60_000_000  # characters, which take about half as many bytes of page
LONGEST = 200_000  # of one reply, past which a browser is slow to lay it out
_SHORTEST = 200
_CORRECT_SHARE = 0.25
_CHUNK = 250_000
_SHOWN = ("answer", "violated", "faithful", "missing", "extra", "judge", "note", "completion_tokens")


@dataclass(frozen=True)
class Packed:
    """The last chunk is the index. `shortened` counts replies, and `kept` is the most that a miss keeps."""

    chunks: list[str]
    shortened: int
    kept: int


class _Chunks:
    def __init__(self) -> None:
        self.done: list[str] = []
        self._open: list[str] = []
        self._size = 0

    def add(self, entry: object) -> tuple[int, int]:
        """The chunk, and the place in it, where `entry` will be."""
        if self._size > _CHUNK:
            self.close()
        self._open.append(json.dumps(entry, separators=(",", ":")))
        self._size += len(self._open[-1])
        return len(self.done), len(self._open) - 1

    def close(self) -> None:
        packed = zlib.compress(f"[{','.join(self._open)}]".encode(), 4)
        self.done.append(base64.b64encode(packed).decode())
        self._open, self._size = [], 0


def pack(merged: Merged) -> Packed:
    chunks = _Chunks()
    items = [item for known in merged.sets.values() for item in known.values()]
    fields = {"code", "content", "definitions", "solution", "spans", "made", "difficulty"}
    pairs = [
        [item.pair.id, item.set, *chunks.add(item.pair.model_dump(include=fields, exclude_none=True))]
        for item in items
    ]
    numbers, methods = {item: i for i, item in enumerate(items)}, merged.methods
    calls = {
        outcome: [numbers[item], merged.subjects.index(subject), methods.index(method), sample]
        for (subject, method), by_pair in merged.outcomes.items()
        for item, samples in by_pair.items()
        for sample, outcome in samples.items()
    }
    kept = _kept(list(calls))
    results = [
        [*calls[outcome], outcome.status, outcome.cause, *chunks.add(_details(merged, outcome, row, kept))]
        for outcome, row in _rows(merged, list(calls))
    ]
    chunks.close()
    models = [subject.label for subject in merged.subjects]
    chunks.add(
        {"models": models, "methods": methods, "causes": CAUSE_NAMES, "pairs": pairs, "results": results}
    )
    chunks.close()
    return Packed(chunks.done, sum(outcome.length > _room(outcome, kept) for outcome in calls), kept)


def _room(outcome: Outcome, kept: int) -> int:
    if outcome.status != "correct" or kept == LONGEST:
        return kept
    return max(_SHORTEST, int(kept * _CORRECT_SHARE))


def _kept(outcomes: list[Outcome]) -> int:
    """The most characters that a miss can keep within the budget."""
    lengths = np.minimum([outcome.length for outcome in outcomes], LONGEST)
    if lengths.sum() <= BUDGET:
        return LONGEST
    shares = np.array([_CORRECT_SHARE if outcome.status == "correct" else 1 for outcome in outcomes])
    kept = LONGEST - 1
    while kept > _SHORTEST and np.minimum(lengths, kept * shares).sum() > BUDGET:
        kept = int(kept * 0.95)
    return kept


def _rows(merged: Merged, outcomes: list[Outcome]) -> Iterator[tuple[Outcome, dict[str, Any]]]:
    for number, run in enumerate(merged.runs):
        wanted = {outcome.line: outcome for outcome in outcomes if outcome.run == number}
        for line, row in read_jsonl(run.folder / RESULTS) if wanted else ():
            if line in wanted:
                yield wanted[line], row


def _details(merged: Merged, outcome: Outcome, row: dict[str, Any], kept: int) -> dict[str, Any]:
    """The reply comes before the reasoning in its claim to the room."""
    reply, reasoning, room = row["reply"], row.get("reasoning") or "", _room(outcome, kept)
    for_reasoning = min(len(reasoning), max(room // 4, room - len(reply)))
    details = {name: row[name] for name in _SHOWN if row.get(name) is not None}
    details |= {"reply": _ends(reply, room - for_reasoning), "reasoning": _ends(reasoning, for_reasoning)}
    if outcome.length > room:
        folder = f"{merged.runs[outcome.run].name}/" if len(merged.runs) > 1 else ""
        details["whole"] = f"{folder}{RESULTS}, line {outcome.line}"
    return details


def _ends(text: str, room: int) -> list[str | int]:
    """The text alone, or its start, how much is left out, and its end, where the answer is."""
    if len(text) <= room:
        return [text]
    start = room // 4
    return [text[:start], len(text) - room, text[len(text) - room + start :]]
