"""Faster forward passes for RMSNorm and LoRA, which compute what transformers' and peft's do.

A small model's training step is bound by memory traffic, and these two cause almost half of it. `torch.compile`
would fuse them too, but takes minutes to start.
"""

from types import MethodType
from typing import Any

import torch
from peft.tuners.lora import Linear as LoraLinear
from torch.nn import functional

_RMS_NORMS = ("LlamaRMSNorm", "MistralRMSNorm", "Qwen2RMSNorm", "Qwen3RMSNorm", "Qwen3MoeRMSNorm")


def fuse_layers(model: Any) -> None:
    for module in model.modules():
        if type(module).__name__ in _RMS_NORMS:
            module.forward = MethodType(_rms_norm, module)
        elif type(module) is LoraLinear and _is_ordinary(module):
            module.forward = MethodType(_lora, module)


def _is_ordinary(layer: Any) -> bool:
    dropout = any(type(one) is not torch.nn.Identity for one in layer.lora_dropout.values())
    special = dropout or layer.lora_variant or any(layer.lora_bias.values())
    return not special and type(layer.base_layer) is torch.nn.Linear


def _rms_norm(norm: Any, inputs: Any) -> Any:
    weight = norm.weight
    with torch.autocast(inputs.device.type, enabled=False):
        return functional.rms_norm(inputs.to(weight.dtype), weight.shape, weight, norm.variance_epsilon)


def _lora(layer: Any, inputs: Any) -> Any:
    """The update is added by its own matrix product, where peft writes it, scales it and then adds it."""
    if layer.disable_adapters or layer.merged:
        return LoraLinear.forward(layer, inputs)
    rows = inputs.flatten(0, -2)
    output = layer.base_layer(rows)
    for name in layer.active_adapters:
        if name in layer.lora_A:
            down, up = layer.lora_A[name].weight, layer.lora_B[name].weight
            narrow = functional.linear(rows.to(output.dtype), down.to(output.dtype))
            output.addmm_(narrow, up.to(output.dtype).T, alpha=layer.scaling[name])
    return output.unflatten(0, inputs.shape[:-1])
