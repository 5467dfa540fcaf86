"""A batch for any causal model, through its own forward pass and cache. Rows cannot join once it has begun."""

import inspect
from collections.abc import Iterable
from typing import Any

import torch


class GeneralBatch:
    def __init__(self, model: Any) -> None:
        self._model = model
        base = model.get_base_model() if hasattr(model, "get_base_model") else model
        self._accepted = inspect.signature(base.forward).parameters.keys()
        self._cache_name = "cache" if "cache" in self._accepted else "past_key_values"
        self._cache: Any = None
        self._mask: Any = None

    def takes(self, waiting: Iterable[list[int]]) -> int:
        return sum(1 for _ in waiting) if self._mask is None else 0

    def add(self, sequences: list[list[int]], expected: int) -> Any:
        width, device = max(map(len, sequences)), self._model.device
        lengths = torch.tensor([[len(one)] for one in sequences], device=device)
        self._mask = (torch.arange(width, device=device) >= width - lengths).long()
        return self._forward(
            torch.tensor([[0] * (width - len(one)) + one for one in sequences], device=device)
        )

    def keep(self, rows: list[int]) -> None:
        self._cache.reorder_cache(torch.tensor(rows))
        self._mask = self._mask[rows]

    def step(self, tokens: Any) -> Any:
        self._mask = torch.nn.functional.pad(self._mask, (0, 1), value=1)
        return self._forward(tokens[:, None])

    def _forward(self, tokens: Any) -> Any:
        positions = (self._mask.cumsum(dim=1) - 1).clamp(min=0)[:, -tokens.shape[1] :]
        optional = {"position_ids": positions, "logits_to_keep": 1}
        output = self._model(
            input_ids=tokens,
            attention_mask=self._mask,
            use_cache=True,
            **{self._cache_name: self._cache},
            **{name: value for name, value in optional.items() if name in self._accepted},
        )
        self._cache = output[self._cache_name]
        return output.logits[:, -1]
