"""The forward pass of a Llama, Mistral or dense Qwen model, in about a third of transformers' kernels.

Projections that share an input are one matrix product. LoRA is kept apart from the weights, since merging it
in half precision would round a small update away.
"""

import importlib.util
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch.nn import functional

_TYPES = ("llama", "mistral", "qwen2", "qwen3")
_FIXED_ROPE = ("default", "linear", "llama3", "yarn")
# The projection kernel serves up to these sizes, and leaves larger products to torch.
_KERNEL_WEIGHTS, _KERNEL_RANK, _KERNEL_ROWS = 2**21, 64, 512

# Takes a layer's number, its query, key and value heads [tokens, heads, width], and RoPE's cosines and sines.
Attend = Callable[[int, Any, tuple[Any, Any]], Any]


def has_triton(device: Any) -> bool:
    return device.type == "cuda" and importlib.util.find_spec("triton") is not None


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
    """Linear layers that share an input. `norm` comes before them and, if `gated`, SwiGLU after them."""

    def __init__(self, linears: Sequence[Any], norm: Any = None, gated: bool = False) -> None:
        self._norm, self._gated = norm, gated
        self._weight = weight = _joined([linear.weight for linear in linears])
        self._bias = None if linears[0].bias is None else _joined([linear.bias for linear in linears])
        down, up = zip(*map(_lora, linears), strict=True)
        self._down, self._up = torch.cat(down), torch.block_diag(*up)
        small = weight.numel() <= _KERNEL_WEIGHTS and len(self._down) <= _KERNEL_RANK
        # The kernel's values before their norm would overflow float16.
        plain = self._bias is None and weight.dtype == torch.bfloat16 and weight.is_contiguous()
        self._kernel = small and plain and has_triton(weight.device)

    def __call__(self, inputs: Any, onto: Any = None) -> Any:
        """The projection of `inputs`, added in place to `onto` if that is given."""
        if self._kernel and len(inputs) <= _KERNEL_ROWS:
            from concretize.models.local.projection_kernel import project

            return project(
                inputs.contiguous(), self._weight, self._down, self._up, self._norm, self._gated, onto
            )
        if self._norm is not None:
            inputs = _norm(self._norm, inputs)
        output = inputs @ self._weight.T if onto is None else onto.addmm_(inputs, self._weight.T)
        if len(self._down):
            output.addmm_(inputs @ self._down.T, self._up.T)
        if self._bias is not None:
            output += self._bias
        if not self._gated:
            return output
        gate, up = output.chunk(2, dim=1)
        return functional.silu(gate).mul_(up)


def _projections(layer: Any) -> list[_Projection]:
    inner, outer, widen, narrow = _linears(layer)
    return [
        _Projection(inner, layer.input_layernorm),
        _Projection(outer),
        _Projection(widen, layer.post_attention_layernorm, gated=True),
        _Projection(narrow),
    ]


def _norm(module: Any, inputs: Any) -> Any:
    return functional.rms_norm(inputs, module.weight.shape, module.weight, module.variance_epsilon)


class DenseModel:
    def __init__(self, model: Any) -> None:
        self._base = base = _base(model)
        with torch.no_grad():
            self._layers = [(layer.self_attn, _projections(layer)) for layer in base.model.layers]
        self.depth, self.device, self.dtype = len(self._layers), base.device, base.dtype
        self.heads, self.key_heads = base.config.num_attention_heads, base.config.num_key_value_heads
        self.head_width = base.model.layers[0].self_attn.head_dim

    def hidden(self, tokens: Any, positions: Any, attend: Attend) -> Any:
        """The last layer's output for a flat list of tokens."""
        model, heads, half = self._base.model, self.heads, self.head_width // 2
        hidden = model.embed_tokens(tokens)
        cos, sin = (part[0, :, None].contiguous() for part in model.rotary_emb(hidden, positions[None]))
        rope = (cos, torch.cat([-sin[..., :half], sin[..., half:]], dim=-1))
        for number, (attention, (inner, outer, widen, narrow)) in enumerate(self._layers):
            parts = inner(hidden).unflatten(1, (-1, self.head_width))
            if hasattr(attention, "q_norm"):
                keys = slice(heads, heads + self.key_heads)
                parts[:, :heads] = _norm(attention.q_norm, parts[:, :heads])
                parts[:, keys] = _norm(attention.k_norm, parts[:, keys])
            outer(attend(number, parts, rope), onto=hidden)
            narrow(widen(hidden), onto=hidden)
        return hidden

    def rotated(self, parts: Any, rope: tuple[Any, Any]) -> tuple[Any, Any]:
        """After RoPE: the queries [tokens, heads, width], and the keys and values [tokens, 2, heads, width]."""
        turned, half = parts[:, : self.heads + self.key_heads], self.head_width // 2
        swapped = torch.cat([turned[..., half:], turned[..., :half]], dim=-1)
        turned.mul_(rope[0]).addcmul_(swapped, rope[1])
        return parts[:, : self.heads], parts[:, self.heads :].unflatten(1, (2, -1))

    def logits(self, hidden: Any) -> Any:
        return self._base.lm_head(_norm(self._base.model.norm, hidden))
