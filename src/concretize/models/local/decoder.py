"""Generates many replies at once, a token at a time.

This replaces `generate`, which samples a batch from one random stream, carries finished rows to the end, and
applies the model's own sampling defaults. With ordinary attention, each prompt is read alone, so no work goes
on padding, and joins the running batch. Other models start a new batch when the last one has ended.
"""

import inspect
from collections import deque
from dataclasses import dataclass, field
from typing import Any

import torch

from concretize.models.local import attention
from concretize.models.local.next_token import Sampling, pick, uniform


@dataclass(eq=False)
class Row:
    """`ending` is None while the row runs. It is then "stop", "length", "memory" or "withdrawn"."""

    prompt: list[int]
    cap: int
    sampling: Sampling
    seed: int
    reply: list[int] = field(default_factory=list)
    ending: str | None = None

    @property
    def cached(self) -> int:
        """The number of its tokens in the cache, which is all but the newest."""
        return len(self.prompt) + len(self.reply) - 1


def _is_out_of_memory(error: BaseException) -> bool:
    said = str(error).lower()
    return isinstance(error, MemoryError) or "out of memory" in said or "can't allocate memory" in said


class Decoder:
    """Put rows in `waiting`, and call `advance` while it is `busy`."""

    def __init__(self, model: Any, stop_tokens: set[int]) -> None:
        self.waiting: deque[Row] = deque()
        self.most_rows = 1 << 30
        self._model = model
        self._stop_tokens = stop_tokens
        base = model.get_base_model() if hasattr(model, "get_base_model") else model
        self._accepted = inspect.signature(base.forward).parameters.keys()
        self._cache_name = "cache" if "cache" in self._accepted else "past_key_values"
        self._ordinary = attention.is_ordinary(base.config)
        if self._ordinary:
            attention.share_keys(base)
        self._rows: list[Row] = []
        # Together these hold every running row. They are joined into one before a step.
        self._groups: list[tuple[Any, list[Row]]] = []

    @property
    def busy(self) -> bool:
        return bool(self.waiting or self._rows)

    def advance(self) -> None:
        """Read a new prompt if there is room for one, or else add a token to each running row."""
        try:
            with torch.inference_mode():
                if rows := self._admit():
                    self._start(rows)
                elif self._rows:
                    self._step()
        except (RuntimeError, MemoryError) as error:
            if not _is_out_of_memory(error):
                raise
            self._halve()
        self._rows = [row for row in self._rows if row.ending is None]
        if not self._rows:
            self._groups = []

    def _admit(self) -> list[Row]:
        free = self.most_rows - len(self._rows)
        room = min(free, 1) if self._ordinary else 0 if self._rows else free
        rows: list[Row] = []
        while self.waiting and len(rows) < room:
            if (row := self.waiting.popleft()).ending is None:
                rows.append(row)
        self._rows += rows
        return rows

    def _start(self, rows: list[Row]) -> None:
        width = max(row.cached for row in rows) + 1
        tokens = [[0] * (width - row.cached - 1) + row.prompt + row.reply for row in rows]
        self._groups.append((self._extend(rows, tokens, None, width), rows))

    def _step(self) -> None:
        rows, (cache, members) = self._rows, self._groups[0]
        if len(self._groups) > 1 or members != rows:
            if self._ordinary:
                places = {row: (old, place) for old, group in self._groups for place, row in enumerate(group)}
                cache = attention.joined([(*places[row], row.cached) for row in rows])
            else:
                cache.reorder_cache(torch.tensor([members.index(row) for row in rows]))
        width = cache.get_seq_length() + 1
        self._groups = [(self._extend(rows, [row.reply[-1:] for row in rows], cache, width), list(rows))]

    def _extend(self, rows: list[Row], tokens: list[list[int]], cache: Any, width: int) -> Any:
        """Run `tokens` after `cache`, which then holds `width` columns, and give each row its next token."""
        device = self._model.device
        pads = torch.tensor([[width - row.cached - 1] for row in rows], device=device)
        positions = torch.arange(width, device=device) - pads
        optional = {"position_ids": positions[:, -len(tokens[0]) :].clamp(min=0), "logits_to_keep": 1}
        output = self._model(
            input_ids=torch.tensor(tokens, device=device),
            attention_mask=(positions >= 0).long(),
            use_cache=True,
            **{self._cache_name: cache},
            **{name: value for name, value in optional.items() if name in self._accepted},
        )
        uniforms = [uniform(row.seed, len(row.reply)) for row in rows]
        picked = pick(output.logits[:, -1], [row.sampling for row in rows], uniforms)
        for row, token in zip(rows, picked, strict=True):
            row.reply.append(token)
            if token in self._stop_tokens or len(row.reply) >= row.cap:
                row.ending = "stop" if token in self._stop_tokens else "length"
        return output[self._cache_name]

    def _halve(self) -> None:
        """The rows keep their tokens and queue again. One that does not fit even alone fails."""
        if len(self._rows) == 1:
            self._rows[0].ending = "memory"
        else:
            self.most_rows = len(self._rows) // 2
            self.waiting.extendleft(reversed(self._rows))
        self._rows, self._groups = [], []
