"""Makes batched decoding cheap for models with ordinary attention.

At each step, transformers copies the whole key-value cache to append to it, and copies it again for each query
head when a batch is padded. With long prompts that is most of the work. Here the cache grows in place, and
the query heads of a group share their keys.
"""

from collections.abc import Sequence
from typing import Any

import torch
from transformers import AttentionInterface, AttentionMaskInterface, DynamicCache, DynamicLayer
from transformers.integrations.sdpa_attention import sdpa_attention_forward
from transformers.masking_utils import sdpa_mask

_SPARE = 256
_NAME = "concretize_sdpa"


class _GrowingLayer(DynamicLayer):  # type: ignore[misc]
    """`keys` and `values` are views of buffers that have room to spare."""

    def __init__(self, keys: Sequence[Any], values: Sequence[Any]) -> None:
        super().__init__()
        self.dtype, self.device, self.is_initialized = keys[0].dtype, keys[0].device, True
        self._fill(keys, values)

    def update(self, keys: Any, values: Any, *_: Any, **__: Any) -> tuple[Any, Any]:
        start = self.keys.shape[2]
        if start == self._buffers[0].shape[2]:
            self._fill(self.keys, self.values)
        for buffer, new in zip(self._buffers, (keys, values), strict=True):
            buffer[:, :, start : start + 1] = new
        self._show(start + 1)
        return self.keys, self.values

    def _fill(self, keys: Sequence[Any], values: Sequence[Any]) -> None:
        """Each row is heads by tokens by width. Shorter ones are padded on the left."""
        length = max(row.shape[1] for row in keys)
        self._buffers = []
        for rows in (keys, values):
            heads, _, width = rows[0].shape
            self._buffers.append(buffer := rows[0].new_zeros(len(rows), heads, length + _SPARE, width))
            for place, row in enumerate(rows):
                buffer[place, :, length - row.shape[1] : length] = row
        self._show(length)

    def _show(self, length: int) -> None:
        self.keys, self.values = (buffer[:, :, :length] for buffer in self._buffers)


def is_ordinary(config: Any) -> bool:
    """Whether every layer keeps the keys and values of every token, with no window or recurrent state."""
    layers = DynamicCache(config=config).layers
    return bool(layers) and all(type(layer) is DynamicLayer for layer in layers)


def joined(parts: Sequence[tuple[Any, int, int]]) -> Any:
    """One cache from parts, each a cache, a row of it, and that row's length. The old caches are used up."""
    cache = DynamicCache()
    for depth in range(len(parts[0][0].layers)):
        keys = [old.layers[depth].keys[row, :, -length:] for old, row, length in parts]
        values = [old.layers[depth].values[row, :, -length:] for old, row, length in parts]
        cache.layers.append(_GrowingLayer(keys, values))
        for old, _, _ in parts:
            old.layers[depth] = None
    return cache


def _attend(module: Any, query: Any, key: Any, value: Any, attention_mask: Any, **options: Any) -> Any:
    rows, heads, tokens, width = query.shape
    if tokens > 1 or options.get("position_bias") is not None:
        return sdpa_attention_forward(module, query, key, value, attention_mask, **options)
    grouped = query.reshape(rows, key.shape[1], -1, width)
    attended = torch.nn.functional.scaled_dot_product_attention(
        grouped, key, value, attention_mask, scale=options.get("scaling")
    )
    return attended.reshape(rows, 1, heads, -1), None


def share_keys(model: Any) -> None:
    if model.config._attn_implementation == "sdpa" and model.is_backend_compatible():
        AttentionInterface.register(_NAME, _attend)
        AttentionMaskInterface.register(_NAME, sdpa_mask)
        model.set_attn_implementation(_NAME)
