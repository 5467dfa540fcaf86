"""A batch for a dense model, which rows join and leave at any time.

Each row has a slot in the cache and a length of its own, so there is no padding to copy. A prompt that is
added several times together is read once. On a GPU, a step is recorded as a CUDA graph and then replayed.
"""

import functools
from collections.abc import Callable, Iterable
from types import SimpleNamespace
from typing import Any

import torch
from torch.nn import functional

from concretize.models.local.dense_model import DenseModel, has_triton
from concretize.models.local.next_token import to_device

# A GPU reads prompts together, up to this many tokens with their padding. A CPU gains nothing by that.
_GPU_PROMPT_TOKENS = 32_768
_SPARE_TOKENS = 256
# A graph steps all its slots, used or not. It is recorded again once the rows would fit in this part of them.
_SHRINK_AT = 1 / 4


class DenseBatch:
    def __init__(self, model: DenseModel) -> None:
        self._model, self._on_gpu = model, model.device.type == "cuda"
        self._lengths: list[int] = []
        # For each layer: keys and values, by slot, head, position and width.
        empty = torch.zeros(
            2, 0, model.key_heads, 0, model.head_width, dtype=model.dtype, device=model.device
        )
        self._cache = [empty] * model.depth
        self._graph: _Graph | None = None
        self._kernel = has_triton(model.device) and model.head_width in (32, 64, 128)

    def takes(self, waiting: Iterable[list[int]]) -> int:
        budget = _GPU_PROMPT_TOKENS if self._on_gpu else 0
        distinct: set[tuple[int, ...]] = set()
        count = width = 0
        for sequence in waiting:
            distinct.add(tuple(sequence))
            width = max(width, len(sequence))
            if len(distinct) > 1 and len(distinct) * width > budget:
                break
            count += 1
        return count

    def add(self, sequences: list[list[int]], expected: int) -> Any:
        distinct = {one: row for row, one in enumerate(dict.fromkeys(map(tuple, sequences)))}
        device, width = self._model.device, max(map(len, distinct))
        slots = slice(len(self._lengths), len(self._lengths) + len(sequences))
        self._lengths += map(len, sequences)
        self._reserve(slots.stop + expected)
        sources = to_device([distinct[tuple(one)] for one in sequences], device)

        def attend(layer: int, parts: Any, rope: tuple[Any, Any]) -> Any:
            queries, keys_and_values = self._model.rotated(parts, rope)
            queries = queries.unflatten(0, (-1, width)).transpose(1, 2)
            both = keys_and_values.unflatten(0, (-1, width)).permute(2, 0, 3, 1, 4)
            self._cache[layer][:, slots, :, :width] = both[:, sources]
            keys, values = both.repeat_interleave(self._model.heads // self._model.key_heads, dim=2)
            output = functional.scaled_dot_product_attention(queries, keys, values, is_causal=True)
            return output.transpose(1, 2).reshape(len(distinct) * width, -1)

        # Padding comes last, where causal attention never sees it.
        tokens = to_device([[*one, *[0] * (width - len(one))] for one in distinct], device)
        positions = torch.arange(width, device=device).repeat(len(distinct))
        ends = to_device([row * width + len(one) - 1 for one, row in distinct.items()], device)
        return self._model.logits(self._model.hidden(tokens.flatten(), positions, attend)[ends])[sources]

    def keep(self, rows: list[int]) -> None:
        if moves := [(new, old) for new, old in enumerate(rows) if new != old]:
            new, old = to_device(moves, self._model.device).T
            length = max(self._lengths[row] for _, row in moves)
            for layer in self._cache:
                layer[:, new, :, :length] = layer[:, old, :, :length]
        self._lengths = [self._lengths[row] for row in rows]

    def step(self, tokens: Any) -> Any:
        count = len(self._lengths)
        self._reserve(count)
        lengths = to_device(self._lengths, self._model.device)
        if not self._on_gpu:
            hidden = self._forward(tokens, lengths, max(self._lengths) + 1)
        else:
            slots, room = self._cache[0].shape[1], self._cache[0].shape[3]
            if self._graph is None or not self._graph.size * _SHRINK_AT < count <= self._graph.size:
                size = min(1 << (count - 1).bit_length(), slots)
                self._graph = _Graph(functools.partial(self._forward, width=room), size, tokens, lengths)
            hidden = self._graph(tokens, lengths)
        self._lengths = [length + 1 for length in self._lengths]
        return self._model.logits(hidden)

    def _reserve(self, rows: int) -> None:
        """Make room for `rows` rows, and for one more token in the longest."""
        _, slots, _, room, _ = self._cache[0].shape
        longest = max(self._lengths)
        more_slots = max(rows - slots, slots // 2) if rows > slots else 0
        more_room = longest - room + max(_SPARE_TOKENS, longest // 4) if longest >= room else 0
        if more_slots or more_room:
            self._graph = None
            for number, layer in enumerate(self._cache):
                self._cache[number] = functional.pad(layer, (0, 0, 0, more_room, 0, 0, 0, more_slots))

    def _forward(self, tokens: Any, lengths: Any, width: int) -> Any:
        """One token for each of the first slots, none of which holds `width` tokens yet."""
        count, device = len(tokens), tokens.device
        slots = torch.arange(count, device=device)
        visible = (torch.arange(width, device=device) <= lengths[:, None])[:, None, None]

        def attend(layer: int, parts: Any, rope: tuple[Any, Any]) -> Any:
            cache = self._cache[layer]
            if self._kernel:
                from concretize.models.local.attention_kernel import append_and_attend

                return append_and_attend(parts, rope, cache, lengths)
            queries, keys_and_values = self._model.rotated(parts, rope)
            cache[:, slots, :, lengths] = keys_and_values
            keys, values = cache[:, :count, :, :width]
            # Query heads that share a key head stand in for positions, which spares copying the keys.
            grouped = queries.unflatten(1, (self._model.key_heads, -1))
            return _attention(grouped, keys, values, visible).reshape(count, -1)

        return self._model.hidden(tokens, lengths, attend)


def _attention(queries: Any, keys: Any, values: Any, visible: Any) -> Any:
    """For one query a head, a CPU's plain products are faster than torch's fused kernel."""
    if queries.shape[2] > 1 or not queries.is_cpu or queries.dtype != torch.float32:
        return functional.scaled_dot_product_attention(queries, keys, values, visible)
    scores = (keys @ (queries * queries.shape[-1] ** -0.5).mT).mT
    return scores.where(visible, -torch.inf).softmax(-1) @ values


class _Graph:
    """`forward` as a CUDA graph over `size` slots. An unused slot has length 0."""

    def __init__(self, forward: Callable[[Any, Any], Any], size: int, tokens: Any, lengths: Any) -> None:
        self.size = size
        self._inputs = tokens.new_zeros(2, size)
        self._fill(tokens, lengths)
        self._graph, recorder = torch.cuda.CUDAGraph(), _recorder(tokens.device)
        stream, pool = recorder.stream, recorder.last and recorder.last.pool()
        stream.wait_stream(torch.cuda.current_stream(tokens.device))
        with torch.cuda.stream(stream):
            # Kernels must be loaded before they are recorded. Running a step twice changes nothing.
            forward(*self._inputs)
            self._graph.capture_begin(pool, capture_error_mode="thread_local")
            try:
                self._hidden = forward(*self._inputs)
            finally:
                self._graph.capture_end()
        torch.cuda.current_stream(tokens.device).wait_stream(stream)
        recorder.last = self._graph

    def __call__(self, tokens: Any, lengths: Any) -> Any:
        self._fill(tokens, lengths)
        self._graph.replay()
        return self._hidden[: len(tokens)]

    def _fill(self, tokens: Any, lengths: Any) -> None:
        self._inputs.zero_()
        self._inputs[:, : len(tokens)] = torch.stack([tokens, lengths])


@functools.cache
def _recorder(device: Any) -> SimpleNamespace:
    """A device's graphs share one stream and one pool of memory, which the last graph keeps alive."""
    return SimpleNamespace(stream=torch.cuda.Stream(device), last=None)
