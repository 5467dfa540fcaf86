"""The model that a phase trains: loading it, and putting LoRA on the intended layers.

The adapter under training is always named `default`, the only name that TRL and transformers handle fully.
"""

import os
from pathlib import Path
from typing import Any

import torch
from peft import LoraConfig, PeftModel, get_peft_model
from safetensors.torch import load_file
from transformers import set_seed

from concretize.core.errors import InputError
from concretize.models.local.loader import load
from concretize.training.config import Lora, TrainConfig
from concretize.training.fused_layers import fuse_layers
from concretize.training.runs import processes

ADAPTER = "adapter_model.safetensors"
TRAINED = "default"
_ROUTERS = ("gate", "router", "shared_expert_gate")


def on_cpu() -> bool:
    return not torch.accelerator.is_available()


def uses_bf16(settings: TrainConfig) -> bool:
    if settings.precision != "auto":
        return settings.precision == "bf16"
    if on_cpu():
        # Without instructions of its own, a CPU is far slower in bf16. An older torch does not say.
        has: dict[str, Any] = getattr(torch.cpu, "get_capabilities", dict)()
        return bool(has.get("avx512_bf16") or has.get("amx_bf16"))
    return bool(torch.cuda.is_available() and torch.cuda.is_bf16_supported())


def is_adapter(name: str | Path) -> bool:
    return (Path(name) / "adapter_config.json").is_file()


def for_training(model: Any, settings: TrainConfig) -> Any:
    if settings.attention != "auto":
        model.set_attn_implementation(settings.attention)
    # FSDP gathers a layer's weights when that layer is called, which the fused LoRA does not do.
    if processes() == 1 and "ACCELERATE_USE_FSDP" not in os.environ:
        fuse_layers(model)
    return model.train()


def load_whole(name: str, settings: TrainConfig) -> tuple[Any, Any]:
    """A model with every weight open to training, kept in float32 so that small updates are not lost."""
    model, tokenizer = load(name, dtype=torch.float32, device_map=_device())
    if isinstance(model, PeftModel):
        model = model.merge_and_unload()
    return for_training(model.requires_grad_(True), settings), tokenizer


def load_with_adapter(name: str, settings: TrainConfig) -> tuple[Any, Any]:
    """The adapter in the folder `name`, to be continued, or else the model `name` under a new adapter."""
    dtype = torch.bfloat16 if uses_bf16(settings) else torch.float32
    model, tokenizer = load(name, dtype=dtype, device_map=_device())
    if isinstance(model, PeftModel):
        _check_continues(name, model.peft_config[TRAINED], settings.lora)
        model.peft_config[TRAINED].inference_mode = False
        model.set_adapter(TRAINED)
    else:
        set_seed(settings.seed)
        model = get_peft_model(model, lora_config(model, settings.lora))
    return for_training(model, settings), tokenizer


def _device() -> str:
    """With several processes the model waits on the CPU, for accelerate to place or shard it."""
    return "cpu" if on_cpu() or processes() > 1 else f"{torch.accelerator.current_accelerator().type}:0"


def _check_continues(name: str, config: Any, lora: Lora) -> None:
    has = {"rank": config.r, "alpha": config.lora_alpha, "experts": bool(config.target_parameters)}
    for key in sorted(lora.model_fields_set):
        if getattr(lora, key) != has[key]:
            raise InputError(
                f"{name}: is an adapter with {key} {has[key]}; remove 'lora.{key}' to continue it"
            )


def lora_config(model: Any, lora: Lora) -> Any:
    """Targets are named one by one, since what peft's `all-linear` means for experts depends on its version."""
    layers = [
        name
        for name, module in model.named_modules()
        if type(module).__name__ in ("Linear", "Conv1D")
        and module is not model.get_output_embeddings()
        and name.rpartition(".")[2] not in _ROUTERS
        and (lora.experts or ".experts." not in name)
    ]
    fused = [name for name, weight in model.named_parameters() if ".experts." in name and weight.ndim == 3]
    if lora.experts and not any(".experts." in name for name in layers + fused):
        raise InputError(f"{model.name_or_path}: has no experts; remove 'lora.experts'")
    return LoraConfig(
        task_type="CAUSAL_LM",
        r=lora.rank,
        lora_alpha=lora.alpha,
        target_modules=_endings(layers),
        target_parameters=_endings(fused) if lora.experts and fused else None,
    )


def _endings(names: list[str]) -> list[str]:
    return sorted({".".join(name.split(".")[-2:]) for name in names})


def same_adapter(one: Path, other: Path) -> bool:
    """Whether two adapter folders hold the same tensors, bit for bit."""
    first, second = load_file(one / ADAPTER), load_file(other / ADAPTER)
    return first.keys() == second.keys() and all(torch.equal(first[name], second[name]) for name in first)
