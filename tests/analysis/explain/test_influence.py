"""Equations 1 and 2 against the plain computation, finite differences and Captum."""

from types import SimpleNamespace

import pytest
import torch
from transformers import AutoConfig, AutoModelForCausalLM

from concretize import InputError, ModelError
from concretize.analysis.explain.influence import attribute, check_differentiable, context_length
from concretize.analysis.explain.prompt_tokens import closing, tokenize_prompt
from concretize.models.local.loader import load

SHAPE = {
    "vocab_size": 97,
    "hidden_size": 32,
    "intermediate_size": 32,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "head_dim": 8,
    "initializer_range": 0.2,
    "attention_dropout": 0.5,
}
ARCHITECTURES = {
    "llama": SHAPE,
    "qwen3_moe": {**SHAPE, "num_experts": 4, "num_experts_per_tok": 2, "moe_intermediate_size": 16},
    "gpt_oss": {**SHAPE, "num_local_experts": 4, "num_experts_per_tok": 2, "sliding_window": 8},
    "gemma2": {**SHAPE, "final_logit_softcapping": 2.0},
    "granite": {**SHAPE, "logits_scaling": 4.0, "embedding_multiplier": 3.0},
    "gpt2": {"vocab_size": 97, "n_embd": 32, "n_layer": 2, "n_head": 4, "bos_token_id": 0, "eos_token_id": 0},
}
PROMPT = [(7 * i * i + 3) % 90 + 3 for i in range(23)]
ANSWER = [5, 60, 8, 41, 41, 17, 9]


def random_model(architecture):
    torch.manual_seed(0)
    config = AutoConfig.for_model(architecture, **ARCHITECTURES[architecture])
    return AutoModelForCausalLM.from_config(config).eval()


def scores(model, embeddings, ids):
    logits = model(inputs_embeds=embeddings).logits[0, :-1]
    return logits.log_softmax(-1).gather(1, torch.tensor(ids)[1:, None])[:, 0]


def embedded(model, ids):
    return model.get_input_embeddings()(torch.tensor([ids])).detach()


def slope(model, prompt, answer, position, step):
    """Grad x Input is the slope of the likelihood as one token's embedding is stretched."""
    ends = []
    for stretch in (1 + step, 1 - step):
        embeddings = embedded(model, prompt + answer)
        embeddings[0, position] *= stretch
        with torch.no_grad():
            ends.append(scores(model, embeddings, prompt + answer)[len(prompt) - 1 :].double().sum().item())
    return (ends[0] - ends[1]) / (2 * step)


def by_captum(model, prompt, answer):
    from captum.attr import InputXGradient

    def likelihood(embeddings):
        whole = torch.cat([embeddings, embedded(model, answer)], dim=1)
        return scores(model, whole, prompt + answer)[len(prompt) - 1 :].sum()[None]

    saliency = InputXGradient(likelihood).attribute(embedded(model, prompt).requires_grad_()).sum(-1)[0]
    return (saliency / saliency.abs().sum()).tolist()


@pytest.mark.parametrize("architecture", ARCHITECTURES)
@pytest.mark.parametrize("chunk", [4, 1024])
def test_agrees_with_captum_and_with_whole_logits(architecture, chunk):
    model = random_model(architecture)
    found = attribute(model, PROMPT, ANSWER, chunk=chunk)
    whole = scores(model, embedded(model, PROMPT + ANSWER), PROMPT + ANSWER)
    assert found.influence == pytest.approx(by_captum(model, PROMPT, ANSWER), abs=2e-5)
    assert found.perplexity[0] is None
    assert found.perplexity[1:] == pytest.approx((-whole[: len(PROMPT) - 1]).exp().tolist(), rel=1e-4)
    assert found.log_likelihood == pytest.approx(whole[len(PROMPT) - 1 :].sum().item(), rel=1e-5)
    assert min(found.influence) < 0 < max(found.influence)


@pytest.mark.parametrize("architecture", ["llama", "qwen3_moe", "gpt_oss"])
def test_agrees_with_finite_differences(architecture):
    model = random_model(architecture)
    found = attribute(model, PROMPT, ANSWER)
    slopes = [slope(model, PROMPT, ANSWER, i, 2e-3) / found.scale for i in range(len(PROMPT))]
    assert found.influence == pytest.approx(slopes, abs=5e-3)


def test_dropout_stays_off_and_the_model_is_left_as_it_was():
    model = random_model("llama")
    expected = attribute(model, PROMPT, ANSWER)
    model.train()
    with torch.no_grad():
        assert attribute(model, PROMPT, ANSWER) == expected
    assert model.training
    assert all(weight.requires_grad and weight.grad is None for weight in model.parameters())
    assert not any("forward" in vars(module) or module._forward_hooks for module in model.modules())


def test_layers_are_run_again_and_logits_come_in_chunks():
    model = random_model("llama")
    runs, widths = [], []
    model.model.layers[0].self_attn.register_forward_hook(lambda *_: runs.append(1))
    model.lm_head.register_forward_hook(lambda module, inputs, logits: widths.append(logits.shape[1]))
    attribute(model, PROMPT, ANSWER, chunk=4)
    assert len(runs) == 2
    assert max(widths) == 4


def test_weights_offloaded_by_a_device_map(tmp_path):
    model = random_model("llama")
    model.save_pretrained(tmp_path / "model")
    places = {"model.embed_tokens": "disk", "model.layers.0": "disk", "model.layers.1": "cpu"}
    places |= {"model.norm": "cpu", "model.rotary_emb": "cpu", "lm_head": "disk"}
    spread = AutoModelForCausalLM.from_pretrained(
        tmp_path / "model", device_map=places, offload_folder=tmp_path / "offload"
    )
    expected = attribute(model, PROMPT, ANSWER).influence
    for _ in range(2):
        assert attribute(spread, PROMPT, ANSWER).influence == pytest.approx(expected, abs=1e-6)


def test_gradients_that_are_not_numbers_are_not_returned():
    model = random_model("llama")
    model.lm_head.weight.data[0, 0] = float("nan")
    with pytest.raises(FloatingPointError):
        attribute(model, PROMPT, ANSWER)


def test_kernels_without_a_gradient_are_refused():
    check_differentiable(SimpleNamespace(hf_quantizer=SimpleNamespace(is_trainable=True)), "m")
    with pytest.raises(InputError, match="bfloat16 copy"):
        check_differentiable(SimpleNamespace(hf_quantizer=SimpleNamespace(is_trainable=False)), "m")


def test_context_length():
    yarn = {"rope_type": "yarn", "factor": 4.0, "original_max_position_embeddings": 32768, "rope_theta": 1e6}
    for architecture, settings, expected in [
        ("gpt2", {}, 1024),
        ("gpt_oss", {}, 131072),
        ("qwen3", {"max_position_embeddings": 40960, "rope_parameters": yarn}, 131072),
        ("mamba", {}, None),
    ]:
        assert (
            context_length(SimpleNamespace(config=AutoConfig.for_model(architecture, **settings))) == expected
        )


def test_a_real_model_agrees_with_captum_and_finite_differences():
    try:
        model, tokenizer = load("HuggingFaceTB/SmolLM2-135M-Instruct", dtype="float32", device_map="cpu")
    except ModelError:
        pytest.skip("SmolLM2-135M-Instruct cannot be downloaded")
    tokenized = tokenize_prompt(
        tokenizer, "p is True, and Not(And(p, q)). What is q?", "q: False", closing(tokenizer)
    )
    prompt, answer = tokenized.prompt_ids, tokenized.answer_ids
    found = attribute(model.requires_grad_(False), prompt, answer, chunk=16)
    assert found.influence == pytest.approx(by_captum(model, prompt, answer), abs=1e-4)
    for i in sorted(range(len(prompt)), key=lambda i: -abs(found.influence[i]))[:4]:
        assert found.influence[i] * found.scale == pytest.approx(
            slope(model, prompt, answer, i, 0.01), rel=0.01
        )
