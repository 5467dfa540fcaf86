"""A decoding loop for dense models, where `generate` spends most of a GRPO step on overhead.

It departs from `generate` in three ways. A prompt that occurs several times is read once. Replies are
written in stretches, and finished rows are dropped between stretches. Within a stretch every tensor keeps its
shape and address, so on a GPU one step is recorded as a CUDA graph and then replayed.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import torch
from torch.nn import functional
from transformers import AttentionInterface, TopPLogitsWarper

# Models whose logits are the output layer over plain causal attention, and nothing more.
_PLAIN = ("llama", "mistral", "qwen2", "qwen3")
_ATTENTION = "concretize"
_STRETCH = {"cuda": 128, "cpu": 16}
_CHECK_EVERY = 8


@dataclass(frozen=True)
class Sampling:
    """Temperature 0 is greedy."""

    temperature: float
    top_p: float
    max_tokens: int
    stops: tuple[int, ...]


def supports(model: Any) -> bool:
    config = model.config
    rope = (getattr(config, "rope_parameters", None) or {}).get("rope_type", "default")
    fixed_rope = rope in ("default", "linear", "llama3", "yarn")
    return config.model_type in _PLAIN and not getattr(config, "sliding_window", None) and fixed_rope


class _Rows:
    """The state of the rows still being written: each layer's keys and values, and which slots are filled."""

    def __init__(self, filled: Any) -> None:
        self.layers: dict[int, list[Any]] = {}
        self.filled = filled
        self.positions = filled.sum(dim=1, keepdim=True)
        self.slot = torch.tensor([filled.shape[1]], device=filled.device)
        self.mask: Any = None

    def keep(self, rows: Any, room: int) -> None:
        """Keep `rows` alone, which may repeat, with `room` more slots."""
        for index, tensors in self.layers.items():
            self.layers[index] = [functional.pad(tensor[rows], (0, 0, 0, room)) for tensor in tensors]
        self.filled = functional.pad(self.filled[rows], (0, room))
        self.positions = self.positions[rows]


def _attend(module: Any, query: Any, key: Any, value: Any, _: Any, *, rows: _Rows, **options: Any) -> Any:
    attend = functional.scaled_dot_product_attention
    query, key = query.to(value.dtype), key.to(value.dtype)
    if module.layer_idx not in rows.layers:
        rows.layers[module.layer_idx] = [key, value]
        groups = query.shape[1] // key.shape[1]
        key, value = key.repeat_interleave(groups, dim=1), value.repeat_interleave(groups, dim=1)
        return attend(query, key, value, attn_mask=rows.mask, scale=options["scaling"]).transpose(1, 2), None
    keys, values = rows.layers[module.layer_idx]
    keys.index_copy_(2, rows.slot, key)
    values.index_copy_(2, rows.slot, value)
    # Query heads that share a key head are laid out as positions, which spares copying the keys.
    folded = query.reshape(query.shape[0], keys.shape[1], -1, query.shape[-1])
    if folded.is_cpu:  # for so few queries, twice as fast in bf16 as the fused kernel
        weights = (folded @ keys.mT * options["scaling"]).masked_fill(~rows.mask, -torch.inf)
        output = weights.softmax(dim=-1, dtype=torch.float32).to(values.dtype) @ values
    else:
        output = attend(folded, keys, values, attn_mask=rows.mask, scale=options["scaling"])
    return output.reshape(query.shape[0], 1, query.shape[1], -1), None


@contextmanager
def _own_attention(config: Any) -> Iterator[None]:
    AttentionInterface.register(_ATTENTION, _attend)
    usual, config._attn_implementation = config._attn_implementation, _ATTENTION
    try:
        yield
    finally:
        config._attn_implementation = usual


class Decoder:
    """Writes replies with `model`, a causal language model for which `supports` holds."""

    def __init__(self, model: Any) -> None:
        self._model = model
        self._graph: Any = None
        self._stream: Any = None

    def decode(self, prompts: Sequence[Sequence[int]], sampling: Sampling) -> list[list[int]]:
        """A reply to each prompt. One that was not cut off ends with its stop token."""
        with _own_attention(self._model.config):
            rows, logits, origins = self._read(prompts)
            replies: list[list[int]] = [[] for _ in prompts]
            active, left = list(range(len(prompts))), sampling.max_tokens
            while active and left:
                room = min(left, _STRETCH.get(logits.device.type, _STRETCH["cpu"]))
                kept = torch.tensor(origins, device=logits.device)
                rows.keep(kept, room)
                written, logits = self._stretch(rows, logits[kept], room, sampling)
                for index, tokens in zip(active, written, strict=True):
                    replies[index] += up_to_stop(tokens, sampling.stops)
                origins = [
                    row for row, index in enumerate(active) if replies[index][-1] not in sampling.stops
                ]
                active, left = [active[row] for row in origins], left - room
        return replies

    def _read(self, prompts: Sequence[Sequence[int]]) -> tuple[_Rows, Any, list[int]]:
        """The state and logits after each distinct prompt, and for each prompt its row among those."""
        distinct = {prompt: row for row, prompt in enumerate(dict.fromkeys(map(tuple, prompts)))}
        device, width = self._model.device, -(-max(map(len, distinct)) // 16) * 16
        tokens = torch.tensor([[0] * (width - len(one)) + list(one) for one in distinct], device=device)
        padding = torch.tensor([[width - len(one)] for one in distinct], device=device)
        slots = torch.arange(width, device=device)
        rows = _Rows(slots >= padding)
        # Padding attends to itself, since a row with nothing to attend to would not be a number.
        rows.mask = (rows.filled[:, None, None, :] & (slots <= slots[:, None])) | (slots == slots[:, None])
        logits = self._logits(tokens, (slots - padding).clamp(min=0), rows)
        return rows, logits, [distinct[tuple(prompt)] for prompt in prompts]

    def _logits(self, tokens: Any, positions: Any, rows: _Rows) -> Any:
        hidden = self._model.base_model(input_ids=tokens, position_ids=positions, use_cache=False, rows=rows)
        return self._model.get_output_embeddings()(hidden.last_hidden_state[:, -1]).float()

    def _stretch(
        self, rows: _Rows, logits: Any, room: int, sampling: Sampling
    ) -> tuple[list[list[int]], Any]:
        """Up to `room` more tokens for each row, and the logits that follow them."""
        tokens = torch.zeros_like(rows.positions)
        stops = torch.tensor(sampling.stops, device=tokens.device)
        rows.mask = rows.filled[:, None, None, :]

        def step() -> None:
            rows.filled.index_fill_(1, rows.slot, True)
            logits.copy_(self._logits(tokens, rows.positions, rows))
            rows.positions.add_(1)
            rows.slot.add_(1)

        written, advance = [], step
        for count in range(1, room + 1):
            written.append(_choose(logits, sampling))
            if count % _CHECK_EVERY == 0 and torch.isin(torch.stack(written), stops).any(dim=0).all():
                break
            tokens.copy_(written[-1][:, None])
            advance()
            if count == 1 and tokens.is_cuda:
                advance = self._recorded(step)
        return torch.stack(written, dim=1).tolist(), logits

    def _recorded(self, step: Callable[[], None]) -> Callable[[], None]:
        """`step` as a CUDA graph. It reuses the memory of the last graph, which is never replayed again."""
        graph, self._stream = torch.cuda.CUDAGraph(), self._stream or torch.cuda.Stream()
        torch.cuda.synchronize()
        with torch.cuda.stream(self._stream):
            graph.capture_begin(self._graph.pool() if self._graph else None, "thread_local")
            try:
                step()
            finally:
                graph.capture_end()
        self._graph = graph
        replay: Callable[[], None] = graph.replay
        return replay


def _choose(logits: Any, sampling: Sampling) -> Any:
    if sampling.temperature == 0:
        return logits.argmax(dim=-1)
    logits = logits / sampling.temperature
    if sampling.top_p < 1:
        logits = TopPLogitsWarper(sampling.top_p)(None, logits)
    if not logits.is_cpu:
        return torch.multinomial(logits.softmax(dim=-1), 1)[:, 0]
    # `multinomial` draws a random number for every token of the vocabulary, which a CPU is slow to do.
    totals = logits.softmax(dim=-1).cumsum(dim=-1)
    return torch.searchsorted(totals, (1 - torch.rand(len(totals), 1)) * totals[:, -1:])[:, 0]


def up_to_stop(tokens: list[int], stops: Sequence[int]) -> list[int]:
    return tokens[: next((index + 1 for index, token in enumerate(tokens) if token in stops), None)]
