"""Picks each row's next token.

The random number for a token comes from the row's seed and the token's place alone, so a reply does not
depend on the device's generator or on the other rows of its batch.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import torch

from concretize.core.seeds import derive


class Sampling(NamedTuple):
    temperature: float = 0
    top_p: float = 1
    top_k: int = 0
    min_p: float = 0

    @property
    def greedy(self) -> bool:
        return self.temperature <= 1e-6


def uniform(seed: int, place: int) -> float:
    """A random number in [0, 1), with few enough bits to stay below 1 in float32."""
    return (derive(seed, place) >> 41) / 2**23


def to_device(values: Sequence[Any], device: Any) -> Any:
    """A tensor, sent without waiting for the work that a GPU has queued."""
    return torch.tensor(values).to(device, non_blocking=device.type == "cuda")


def _weights(logits: Any, sampling: Sampling) -> Any:
    probabilities = torch.softmax(logits.float() / sampling.temperature, dim=-1)
    if sampling.min_p > 0:
        probabilities *= probabilities >= sampling.min_p * probabilities.amax(-1, keepdim=True)
    if sampling.top_p < 1 or sampling.top_k > 0:
        ranked, order = probabilities.sort(dim=-1, descending=True, stable=True)
        if sampling.top_k > 0:
            ranked[:, sampling.top_k :] = 0
        running = ranked.cumsum(-1)
        ranked *= running - ranked < sampling.top_p * running[:, -1:]
        probabilities = probabilities.scatter(-1, order, ranked)
    return probabilities


def pick(logits: Any, samplings: Sequence[Sampling], seeds: Sequence[int], places: Sequence[int]) -> Any:
    """A tensor of each row's token. `places` says how long each reply is so far."""
    groups = defaultdict(list)
    for row, sampling in enumerate(samplings):
        groups[sampling].append(row)
    tokens = logits.argmax(-1)
    for sampling, rows in groups.items():
        if not sampling.greedy:
            chosen = slice(None) if len(groups) == 1 else to_device(rows, logits.device)
            running = _weights(logits[chosen], sampling).cumsum(-1)
            uniforms = to_device([[uniform(seeds[row], places[row])] for row in rows], logits.device)
            drawn = torch.searchsorted(running, uniforms * running[:, -1:], right=True)
            tokens[chosen] = drawn[:, 0].clamp(max=logits.shape[-1] - 1)
    return tokens
