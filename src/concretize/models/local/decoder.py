"""Generates many replies at once, for `hf/` models and for training alike.

This replaces `generate`, which samples a batch from one random stream, carries finished rows to the end, and
applies the model's own sampling defaults. The decoder queues rows and picks their tokens. A `Batch` holds the
cache and runs the model.
"""

from collections import deque
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

import torch

from concretize.models.local.dense_batch import DenseBatch
from concretize.models.local.dense_model import DenseModel, is_dense
from concretize.models.local.general_batch import GeneralBatch
from concretize.models.local.next_token import Sampling, pick, to_device

# On a GPU, this many steps are queued before their tokens are read back.
_GPU_STEPS = 16


@dataclass(eq=False)
class Row:
    """One prompt and its reply. `ending` is None while it runs, then stop, length, memory or withdrawn."""

    prompt: list[int]
    cap: int
    sampling: Sampling
    seed: int
    reply: list[int] = field(default_factory=list)
    ending: str | None = None


class Batch(Protocol):
    def takes(self, waiting: Iterable[list[int]]) -> int:
        """How many of these sequences it would add now."""

    def add(self, sequences: list[list[int]], expected: int) -> Any:
        """Read sequences into new last rows, and return their next logits. `expected` more may follow."""

    def keep(self, rows: list[int]) -> None:
        """Keep these rows alone, in this order."""

    def step(self, tokens: Any) -> Any:
        """Add a token to each row, and return the next logits."""


def _is_out_of_memory(error: BaseException) -> bool:
    said = str(error).lower()
    return isinstance(error, MemoryError) or "out of memory" in said or "can't allocate memory" in said


class Decoder:
    """Put rows in `waiting` and call `advance` while it is `busy`, or just call `run`.

    It reads the model's LoRA weights once, so make a new decoder when they change.
    """

    def __init__(self, model: Any, stop_tokens: Collection[int]) -> None:
        self.waiting: deque[Row] = deque()
        self.most_rows = 1 << 30
        self._model = model
        self._dense = DenseModel(model) if is_dense(model) else None
        self._stop_tokens = stop_tokens
        self._clear()

    @property
    def busy(self) -> bool:
        return bool(self.waiting or self._rows)

    def run(self, rows: Sequence[Row]) -> list[list[int]]:
        """Each row's reply. One that was not cut off ends with its stop token."""
        self.waiting.extend(rows)
        while self.busy:
            self.advance()
        return [row.reply for row in rows]

    def advance(self) -> None:
        """Read new prompts if there is room for any, or else add tokens to the running rows."""
        try:
            with torch.inference_mode():
                if rows := self._admit():
                    expected = min(len(self.waiting), self.most_rows - len(self._rows))
                    logits = self._batch.add([row.prompt + row.reply for row in rows], expected)
                    self._append(rows, [self._pick(rows, logits, 0)])
                elif self._rows:
                    self._step()
                self._drop_ended()
        except (RuntimeError, MemoryError) as error:
            if not _is_out_of_memory(error):
                raise
            self._halve()

    def _clear(self) -> None:
        self._rows: list[Row] = []
        self._batch: Batch = DenseBatch(self._dense) if self._dense else GeneralBatch(self._model)

    def _admit(self) -> list[Row]:
        # Another thread may add to the queue meanwhile, which rules out iterating over it.
        places = range(min(len(self.waiting), self.most_rows - len(self._rows)))
        count = self._batch.takes(self.waiting[at].prompt + self.waiting[at].reply for at in places)
        rows = [row for row in (self.waiting.popleft() for _ in range(count)) if row.ending is None]
        self._rows += rows
        return rows

    def _step(self) -> None:
        rows, device = self._rows, self._model.device
        steps = _GPU_STEPS if device.type == "cuda" and self._dense else 1
        tokens = [to_device([row.reply[-1] for row in rows], device)]
        for ahead in range(min(steps, max(row.cap - len(row.reply) for row in rows))):
            tokens.append(self._pick(rows, self._batch.step(tokens[-1]), ahead).to(device))
        self._append(rows, tokens[1:])

    def _pick(self, rows: list[Row], logits: Any, ahead: int) -> Any:
        places = [len(row.reply) + ahead for row in rows]
        return pick(logits, [row.sampling for row in rows], [row.seed for row in rows], places)

    def _append(self, rows: list[Row], steps: list[Any]) -> None:
        for row, tokens in zip(rows, torch.stack(steps, dim=1).tolist(), strict=True):
            for token in tokens:
                row.reply.append(token)
                if token in self._stop_tokens or len(row.reply) >= row.cap:
                    row.ending = "stop" if token in self._stop_tokens else "length"
                    break

    def _drop_ended(self) -> None:
        """The last rows fill the gaps, so that the others' caches stay where they are."""
        running = [place for place, row in enumerate(self._rows) if row.ending is None]
        if not running:
            self._clear()
        elif len(running) < len(self._rows):
            stay = set(running)
            kept = [place if place in stay else running.pop() for place in range(len(stay))]
            self._rows = [self._rows[place] for place in kept]
            self._batch.keep(kept)

    def _halve(self) -> None:
        """The rows keep their tokens and queue again. One that does not fit even alone fails."""
        if len(self._rows) == 1:
            self._rows[0].ending = "memory"
        else:
            self.most_rows = max(len(self._rows) // 2, 1)
            self.waiting.extendleft(reversed(self._rows))
        self._clear()
