"""The data behind the page's pair browser, as compressed chunks that are opened only when shown.

Results are read a second time, as a stream. When all the replies together pass `BUDGET`, the longest lose
their middle, those that were correct first, and the page says so.
"""

import base64
import json
import re
import zlib
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

import numpy as np

from concretize.core.errors import InputError
from concretize.core.records import Pair
from concretize.core.runs import RESULTS
from concretize.models.address import without_place
from concretize.puzzles.methods import METHODS, NATURAL
from concretize.report.eval.constraint_places import constraint_places
from concretize.report.eval.detail_tables import CAUSE_NAMES
from concretize.report.eval.load import Merged, Outcome, PairInfo, Subject
from concretize.report.text import shortened_apart

BUDGET = 60_000_000  # characters, which take about half as many bytes of page
LONGEST = 200_000  # of one reply, past which a browser is slow to lay it out
_SHORTEST = 200
_CORRECT_SHARE = 0.25
_CHUNK = 250_000
_TITLE = 32  # characters that fit in the list of models
_SHOWN = ("answer", "violated", "faithful", "missing", "extra", "completion_tokens")


@dataclass(frozen=True)
class Packed:
    """The browser's data, whose last chunk is the index. `shortened` replies keep at most `kept` characters."""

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


def pack(merged: Merged, only: Collection[PairInfo] | None = None, baseline: Subject | None = None) -> Packed:
    """The data for every pair, or for `only` some. With a `baseline`, its replies are shown beside the others."""
    chunks, methods = _Chunks(), merged.methods
    numbers = {item: i for i, item in enumerate(i for i in merged.items if only is None or i in only)}
    calls, broken = {}, set()
    for subject, method, item, sample, outcome in merged.each_call():
        if item in numbers:
            calls[outcome] = [numbers[item], merged.subjects.index(subject), methods.index(method), sample]
            broken |= {item} if outcome.violated else set()
    pairs = [
        [item.id, item.set, *chunks.add(_pair(item.unpacked(), item in broken, methods))] for item in numbers
    ]
    kept, addresses = _kept(list(calls)), _addresses(merged)
    results = []
    for outcome, row in merged.rows(calls):
        details = _details(merged, outcome, row, kept)
        details |= {"judge": outcome.judge, "note": addresses.sub("[server]", row.get("note") or "")}
        results.append([*calls[outcome], outcome.status, outcome.cause, *chunks.add(details)])
    chunks.close()
    index = {
        "models": (labels := [subject.label for subject in merged.subjects]),
        "titles": shortened_apart(labels, _TITLE),
        "baseline": merged.subjects.index(baseline) if baseline else None,
        "methods": methods,
        "mitigations": [m for m in methods if m != NATURAL.name and METHODS.get(m, NATURAL).shows_story],
        "causes": CAUSE_NAMES,
    }
    chunks.add(index | {"pairs": pairs, "results": results})
    chunks.close()
    return Packed(chunks.done, sum(outcome.length > _room(outcome, kept) for outcome in calls), kept)


def _pair(pair: Pair, is_broken: bool, methods: list[str]) -> dict[str, Any]:
    made, hard = pair.made, pair.difficulty
    origin = [f"by {without_place(made.writer)}", made.setting, ", ".join(made.wordings)] if made else []
    origin += [f"{without_place(hard.solver)} passed {hard.passes} of {hard.rollouts}"] if hard else []
    fields = {"code", "content", "definitions", "solution", "spans", "any_solution"}
    places = constraint_places(pair.code) if is_broken else []
    other_code = {}
    for method in (METHODS[name] for name in methods if name in METHODS):
        with suppress(InputError):
            if method.code and (code := method.code(pair)) != pair.code:
                other_code[method.name] = code
    more = {"origin": origin, "constraints": places, "other_code": other_code}
    return pair.model_dump(include=fields, exclude_none=True) | more


def _addresses(merged: Merged) -> re.Pattern[str]:
    """Matches any URL, and the host of any run's server, since the note on a failed call may quote them."""
    urls = (re.search(r"https?://\S+", use.name) for run in merged.runs for use in run.manifest.models)
    hosts = sorted({urlsplit(url[0]).hostname or "" for url in urls if url} - {""})
    return re.compile("|".join([r"https?://\S+", *(rf"\b{re.escape(host)}\b(:\d+)?" for host in hosts)]))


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


def _details(merged: Merged, outcome: Outcome, row: dict[str, Any], kept: int) -> dict[str, Any]:
    """What the browser shows of one result. If it is too long, the reasoning is shortened before the reply."""
    reply, reasoning, room = row["reply"], row.get("reasoning") or "", _room(outcome, kept)
    for_reasoning = min(len(reasoning), max(room // 4, room - len(reply)))
    details = {name: row[name] for name in _SHOWN if row.get(name) is not None}
    details |= {"reply": _ends(reply, room - for_reasoning), "reasoning": _ends(reasoning, for_reasoning)}
    if outcome.length > room:
        folder = f"{outcome.run.name}/" if len(merged.runs) > 1 else ""
        details["whole"] = f"{folder}{RESULTS}, line {outcome.line}"
    return details


def _ends(text: str, room: int) -> list[str | int]:
    """The text alone, or its start, how much is left out, and its end, where the answer is."""
    if len(text) <= room:
        return [text]
    start = room // 4
    return [text[:start], len(text) - room, text[len(text) - room + start :]]
