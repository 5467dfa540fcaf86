import copy

import pytest
import torch
from peft import get_peft_model
from support.tiny import tiny_model

from concretize.models.local.loader import load
from concretize.training.config import Lora
from concretize.training.fused_layers import fuse_layers
from concretize.training.weights import lora_config

TOKENS = torch.arange(40).view(2, 20)


def adapted(folder, architecture, dtype):
    model, _ = load(tiny_model(folder, architecture), dtype=dtype, device_map="cpu")
    torch.manual_seed(0)
    model = get_peft_model(model, lora_config(model, Lora(alpha=24)))
    for name, weight in model.named_parameters():
        if "lora_B" in name or "norm" in name:
            weight.data += torch.randn_like(weight) / 10
    return model


def logits_and_gradient(model, bf16):
    with torch.autocast("cpu", enabled=bf16):
        output = model(TOKENS, labels=TOKENS)
    output.loss.backward()
    gradient = torch.cat([weight.grad.flatten() for weight in model.parameters() if weight.requires_grad])
    return output.logits.float(), gradient


@pytest.mark.parametrize("architecture", ["llama", "qwen3", "qwen3_moe"])
@pytest.mark.parametrize(("dtype", "error"), [("float32", 1e-5), ("bfloat16", 0.05)])
def test_fused_layers_give_the_librarys_logits_and_gradients(tmp_path, architecture, dtype, error):
    plain = adapted(tmp_path, architecture, dtype)
    fused = copy.deepcopy(plain)
    fuse_layers(fused)
    assert sum("forward" in vars(module) for module in fused.modules()) >= 13
    results = (logits_and_gradient(model, dtype == "bfloat16") for model in (plain, fused))
    for expected, got in zip(*results, strict=True):
        assert (got - expected).norm() < error * expected.norm()


def test_an_adapter_that_is_turned_off_adds_nothing(tmp_path):
    model = adapted(tmp_path, "llama", "float32")
    with model.disable_adapter():
        expected = model(TOKENS).logits
    fuse_layers(model)
    with model.disable_adapter():
        assert torch.allclose(model(TOKENS).logits, expected, atol=1e-5)
    assert not torch.allclose(model(TOKENS).logits, expected, atol=1e-3)
