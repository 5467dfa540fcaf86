"""The forward pass of a Llama, Mistral or dense Qwen model, in about a third of transformers' kernels.

Projections that share an input are one matrix product. LoRA is kept apart from the weights, since merging it
in half precision would round a small update away.
"""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch.nn import functional

_TYPES = ("llama", "mistral", "qwen2", "qwen3")
_FIXED_ROPE = ("default", "linear", "llama3", "yarn")

# Takes a layer's number, its queries [tokens, heads, width], and its keys and values [tokens, 2, heads, width].
Attend = Callable[[int, Any, Any], Any]


def _base(model: Any) -> Any:
    return model.get_base_model() if hasattr(model, "get_base_model") else model


def _linears(layer: Any) -> list[list[Any]]:
    attention, mlp = layer.self_attn, layer.mlp
    inner = [attention.q_proj, attention.k_proj, attention.v_proj]
    return [inner, [attention.o_proj], [mlp.gate_proj, mlp.up_proj], [mlp.down_proj]]


def _is_plain(linear: Any) -> bool:
    """A linear layer with no quantization, under ordinary LoRA at most."""
    if hasattr(linear, "lora_A"):
        variant = linear.lora_variant or any(linear.lora_bias.values()) or linear.merged
        return not variant and _is_plain(linear.base_layer)
    return type(linear) is torch.nn.Linear


def is_dense(model: Any) -> bool:
    base = _base(model)
    config = base.config
    return (
        config.model_type in _TYPES
        and config.hidden_act == "silu"
        and not getattr(config, "sliding_window", None)
        and config.rope_parameters.get("rope_type", "default") in _FIXED_ROPE
        and not getattr(getattr(model, "active_peft_config", None), "is_prompt_learning", False)
        and {weight.device for weight in base.parameters()} == {base.device} != {torch.device("meta")}
        and all(_is_plain(one) for layer in base.model.layers for group in _linears(layer) for one in group)
    )


def _joined(parameters: Sequence[Any]) -> Any:
    """The parameters as one tensor, of which they become views, so that it takes no more memory."""
    whole = torch.cat([parameter.data for parameter in parameters]) if parameters[1:] else parameters[0].data
    for parameter, part in zip(parameters, whole.split([len(one) for one in parameters]), strict=True):
        parameter.data = part
    return whole


def _lora(linear: Any) -> tuple[Any, Any]:
    """The down and up matrices of the adapters that are on. With none, their rank is 0."""
    weight = linear.weight
    on = linear.active_adapters if hasattr(linear, "lora_A") and not linear.disable_adapters else []
    names = [name for name in on if name in linear.lora_A]
    down = [weight[:0], *(linear.lora_A[name].weight for name in names)]
    up = [weight[:, :0], *(linear.lora_B[name].weight * linear.scaling[name] for name in names)]
    return torch.cat(down).to(weight.dtype), torch.cat(up, dim=1).to(weight.dtype)


class _Projection:
    def __init__(self, linears: Sequence[Any]) -> None:
        self._weight = _joined([linear.weight for linear in linears]).T
        self._bias = None if linears[0].bias is None else _joined([linear.bias for linear in linears])
        down, up = zip(*map(_lora, linears), strict=True)
        self._down, self._up = torch.cat(down).T, torch.block_diag(*up).T

    def __call__(self, inputs: Any, onto: Any = None) -> Any:
        """The projection of `inputs`, added in place to `onto` if that is given."""
        output = inputs @ self._weight if onto is None else onto.addmm_(inputs, self._weight)
        if len(self._up):
            output.addmm_(inputs @ self._down, self._up)
        return output if self._bias is None else output.add_(self._bias)


def _norm(module: Any, inputs: Any) -> Any:
    return functional.rms_norm(inputs, module.weight.shape, module.weight, module.variance_epsilon)


class DenseModel:
    def __init__(self, model: Any) -> None:
        self._base = base = _base(model)
        with torch.no_grad():
            self._layers = [(layer, [*map(_Projection, _linears(layer))]) for layer in base.model.layers]
        self.depth, self.device, self.dtype = len(self._layers), base.device, base.dtype
        self.heads, self.key_heads = base.config.num_attention_heads, base.config.num_key_value_heads
        self.head_width = base.model.layers[0].self_attn.head_dim

    def hidden(self, tokens: Any, positions: Any, attend: Attend) -> Any:
        """The last layer's output for a flat list of tokens."""
        model, heads, half = self._base.model, self.heads, self.head_width // 2
        hidden = model.embed_tokens(tokens)
        cos, sin = (part[0, :, None] for part in model.rotary_emb(hidden, positions[None]))
        sin = torch.cat([-sin[..., :half], sin[..., half:]], dim=-1)
        for number, (layer, (inner, outer, widen, narrow)) in enumerate(self._layers):
            parts = inner(_norm(layer.input_layernorm, hidden)).unflatten(1, (-1, self.head_width))
            rotated = parts[:, : heads + self.key_heads]
            if hasattr(layer.self_attn, "q_norm"):
                rotated[:, :heads] = _norm(layer.self_attn.q_norm, rotated[:, :heads])
                rotated[:, heads:] = _norm(layer.self_attn.k_norm, rotated[:, heads:])
            swapped = torch.cat([rotated[..., half:], rotated[..., :half]], dim=-1)
            rotated.mul_(cos).addcmul_(swapped, sin)
            outer(attend(number, parts[:, :heads], parts[:, heads:].unflatten(1, (2, -1))), onto=hidden)
            gate, up = widen(_norm(layer.post_attention_layernorm, hidden)).chunk(2, dim=1)
            narrow(functional.silu(gate).mul_(up), onto=hidden)
        return hidden

    def logits(self, hidden: Any) -> Any:
        return self._base.lm_head(_norm(self._base.model.norm, hidden))
