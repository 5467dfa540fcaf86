"""Signed Grad x Input and perplexity for each token of a prompt: the paper's equations 1 and 2.

The numbers are those of one plain forward and backward pass; the memory is not. Weights take no gradient, a
layer's activations are made again in the backward pass, and logits exist for one chunk of positions at a
time. Transformers checkpoints only in training mode, which would also turn dropout on, so the layers are
wrapped here and the model stays in evaluation mode.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.utils.checkpoint import checkpoint
from transformers.modeling_layers import GradientCheckpointingLayer

from concretize.core.errors import InputError

CHUNK = 1024
_LARGEST_EXPONENT = 700.0  # exp of more than about 709 is no longer a float

_Head = Callable[[Tensor], Tensor]


@dataclass(frozen=True)
class Attribution:
    """One prompt's numbers. `influence` is equation 1 over `scale`, so that its absolute values sum to 1."""

    influence: list[float]
    perplexity: list[float | None]
    log_likelihood: float
    scale: float


def context_length(model: Any) -> int | None:
    """How many tokens the model can read, or None when it states no limit."""
    config = model.config.get_text_config()
    rope = getattr(config, "rope_parameters", None) or {}
    stretched = 0
    if rope.get("rope_type") == "yarn":
        stretched = int((rope.get("factor") or 1) * rope.get("original_max_position_embeddings", 0))
    stated = getattr(config, "max_position_embeddings", None) or getattr(config, "max_seq_len", None)
    return max(stated or 0, stretched) or None


def check_differentiable(model: Any, name: str) -> None:
    """Refuse kernels that are made for inference alone, which silently drop their part of the gradient."""
    quantizer = getattr(model, "hf_quantizer", None)
    if quantizer is not None and not quantizer.is_trainable:
        raise InputError(
            f"{name}: its quantised kernels pass no gradient; use a bfloat16 copy of the weights"
        )


@contextmanager
def _frozen_and_checkpointed(model: Any) -> Iterator[None]:
    with ExitStack() as undo:
        undo.callback(model.train, model.training)
        model.eval()
        for weight in model.parameters():
            undo.callback(weight.requires_grad_, weight.requires_grad)
            weight.requires_grad_(False)
        for layer in model.modules():
            if isinstance(layer, GradientCheckpointingLayer):
                if "forward" in vars(layer):  # a device map's own wrapper
                    undo.callback(setattr, layer, "forward", layer.forward)
                else:
                    undo.callback(delattr, layer, "forward")
                layer.forward = partial(checkpoint, layer.forward, use_reentrant=False)
        yield


def _forward(model: Any, ids: Tensor) -> tuple[Tensor, Tensor, _Head]:
    """The embeddings, the output layer's input, and the function from that input to logits."""
    seen: dict[str, Tensor] = {}
    head = model.get_output_embeddings()

    def as_leaf(module: Any, inputs: Any, embeddings: Tensor) -> Tensor:
        seen["embeddings"] = embeddings.detach().requires_grad_()
        return seen["embeddings"].clone()  # some models add to it in place

    def last_only(module: Any, inputs: tuple[Tensor]) -> Tensor:
        seen["hidden"] = inputs[0]
        return inputs[0][:, -1:]

    with (
        model.get_input_embeddings().register_forward_hook(as_leaf),
        head.register_forward_pre_hook(last_only),
        head.register_forward_hook(lambda module, inputs, logits: seen.update(logits=logits)),
    ):
        logits = model(input_ids=ids, use_cache=False).logits
    if seen["hidden"].shape[1] != ids.shape[1]:
        raise InputError("the model adds tokens of its own to a prompt; use a whole model or a LoRA adapter")
    plain = logits is seen["logits"]
    return seen["embeddings"], seen["hidden"], head if plain else partial(_through_model, model, ids[:, :1])


def _through_model(model: Any, token: Tensor, hidden: Tensor) -> Tensor:
    """Logits with whatever the model does after its output layer, such as Gemma's cap or Granite's scale."""
    with model.get_output_embeddings().register_forward_pre_hook(lambda module, inputs: hidden):
        return model(input_ids=token, use_cache=False).logits


def _log_probabilities(head: _Head, hidden: Tensor, targets: Tensor) -> Tensor:
    logits = head(hidden)[0]
    logits = logits.to(torch.promote_types(logits.dtype, torch.float32))
    return -torch.nn.functional.cross_entropy(logits, targets[0].to(logits.device), reduction="none")


def _chunks(start: int, stop: int, size: int) -> list[slice]:
    return [slice(low, min(low + size, stop)) for low in range(start, stop, size)]


def _perplexities(head: _Head, hidden: Tensor, targets: Tensor, chunks: list[slice]) -> list[float]:
    values: list[float] = []
    with torch.no_grad():
        for part in chunks:
            surprise = -_log_probabilities(head, hidden[:, part], targets[:, part]).cpu().double()
            values += surprise.clamp(max=_LARGEST_EXPONENT).exp().tolist()
    return values


def _objective(head: _Head, hidden: Tensor, targets: Tensor, chunks: list[slice]) -> tuple[float, Tensor]:
    """The log-likelihood of the targets in `chunks`, and its gradient with respect to `hidden`."""
    total, gradient = 0.0, torch.zeros_like(hidden)
    for part in chunks:
        states = hidden[:, part].detach().requires_grad_()
        likelihood = _log_probabilities(head, states, targets[:, part]).sum()
        (gradient[:, part],) = torch.autograd.grad(likelihood, states)
        total += likelihood.item()
    return total, gradient


def attribute(model: Any, prompt: Sequence[int], answer: Sequence[int], *, chunk: int = CHUNK) -> Attribution:
    """How each token of `prompt` bears on the log-likelihood of `answer`. The model is left as it was."""
    device = model.get_input_embeddings().weight.device
    # Weights that a device map offloaded are on "meta", and fetch their own input.
    ids = torch.tensor([[*prompt, *answer]], device="cpu" if device.type == "meta" else device)
    targets, last = ids[:, 1:], len(prompt) - 1
    with torch.enable_grad(), _frozen_and_checkpointed(model):
        embeddings, hidden, head = _forward(model, ids)
        perplexity = _perplexities(head, hidden, targets, _chunks(0, last, chunk))
        likelihood, upstream = _objective(head, hidden, targets, _chunks(last, last + len(answer), chunk))
        (gradient,) = torch.autograd.grad(hidden, embeddings, upstream)
    wide = torch.promote_types(gradient.dtype, torch.float32)
    saliency = (gradient.to(wide) * embeddings.detach().to(wide)).sum(-1)[0, : len(prompt)].cpu().double()
    scale = saliency.abs().sum().item()
    if not 0 < scale < float("inf"):
        raise FloatingPointError(f"the gradients sum to {scale}")
    return Attribution((saliency / scale).tolist(), [None, *perplexity], likelihood, scale)
