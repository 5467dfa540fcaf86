from collections import Counter

import pytest
import torch
from peft import LoraConfig, get_peft_model
from support.tiny import tiny_model

from concretize.models.local import dense_batch
from concretize.models.local.decoder import Decoder, Row
from concretize.models.local.dense_model import DenseModel, is_dense
from concretize.models.local.loader import load
from concretize.models.local.next_token import Sampling, pick

GPU = pytest.param("cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU"))
PROMPTS = [[5, 6, 7], [5, 6, 7], list(range(30, 130)), [9], list(range(100, 116)), [5, 6, 7]]
CAPS = [24, 3, 5, 1, 40, 18]


def greedy(model, prompt, cap):
    tokens = torch.tensor([prompt], device=model.device)
    return model.generate(tokens, max_new_tokens=cap, do_sample=False, eos_token_id=-1)[
        0, len(prompt) :
    ].tolist()


def rows(temperature=0):
    return [Row(prompt, cap, Sampling(temperature), 3) for prompt, cap in zip(PROMPTS, CAPS, strict=True)]


def loaded(folder, architecture="llama", device="cpu", **config):
    model = load(tiny_model(folder, architecture, initializer_range=0.3, **config), device_map=device)[0]
    for weight in model.parameters():
        if weight.ndim == 1:  # biases start at 0 and norms at 1, which would hide a mistake
            weight.data += torch.linspace(-0.3, 0.3, len(weight), device=device)
    return model


@pytest.mark.parametrize("device", ["cpu", GPU])
@pytest.mark.parametrize("architecture", ["llama", "qwen2", "qwen3", "qwen3_moe", "gpt_oss"])
def test_a_batch_gives_what_transformers_gives_one_at_a_time(tmp_path, monkeypatch, architecture, device):
    monkeypatch.setattr(dense_batch, "_SPARE_TOKENS", 3)
    model = loaded(tmp_path, architecture, device, head_dim=8 if architecture == "qwen2" else 32)
    assert is_dense(model) == (architecture in ("llama", "qwen2", "qwen3"))
    whole = [greedy(model, row.prompt, row.cap) for row in rows()]
    stop = whole[0][10]
    decoder = Decoder(model, {stop})
    decoder.most_rows = 4
    assert decoder.run(rows()) == [
        reply[: reply.index(stop) + 1] if stop in reply else reply for reply in whole
    ]
    assert len(set(whole[0])) > 3
    assert greedy(model, PROMPTS[0], CAPS[0]) == whole[0]


@pytest.mark.parametrize("device", ["cpu", GPU])
def test_the_adapter_that_is_on_is_applied(tmp_path, device):
    config = {"init_lora_weights": False, "lora_alpha": 4}
    model = get_peft_model(loaded(tmp_path, device=device), LoraConfig(target_modules="all-linear", **config))
    model.add_adapter("other", LoraConfig(target_modules=["v_proj", "up_proj"], r=2, **config))

    def checked():
        reply = Decoder(model.eval(), ()).run(rows()[:1])[0]
        assert is_dense(model) and reply == greedy(model, PROMPTS[0], CAPS[0])
        return tuple(reply)

    first = checked()
    model.set_adapter("other")
    second = checked()
    with model.disable_adapter():
        assert len({first, second, checked()}) == 3


@pytest.mark.parametrize("device", ["cpu", GPU])
@pytest.mark.parametrize("adapted", [False, True])
def test_bfloat16_is_as_near_to_float32_as_it_is_in_transformers(tmp_path, device, adapted):
    """On a GPU, only bfloat16 goes through the projection kernel."""
    model = loaded(tmp_path, device=device, head_dim=32, hidden_size=96, intermediate_size=200)
    if adapted:
        torch.manual_seed(0)
        model = get_peft_model(
            model, LoraConfig(target_modules="all-linear", init_lora_weights=False, lora_alpha=32)
        )
    tokens = torch.arange(37 * 5, device=device).reshape(37, 5)
    with torch.inference_mode():
        exact = model(tokens).logits[:, -1]
    model.bfloat16()
    batch = dense_batch.DenseBatch(DenseModel(model))
    with torch.inference_mode():
        batch.add(tokens[:, :-1].tolist(), 0)
        ours, theirs = batch.step(tokens[:, -1]), model(tokens).logits[:, -1]
    assert (ours - exact).norm() < 1.5 * (theirs - exact).norm() < 0.2 * exact.norm()


@pytest.mark.parametrize(
    ("sampling", "shares"),
    [
        (Sampling(1), [0.1, 0.5, 0.15, 0.25]),
        (Sampling(0.5), [0.029, 0.725, 0.065, 0.181]),
        (Sampling(1, top_p=0.7), [0, 2 / 3, 0, 1 / 3]),
        (Sampling(1, top_k=3), [0, 5 / 9, 1 / 6, 5 / 18]),
        (Sampling(1, min_p=0.4), [0, 2 / 3, 0, 1 / 3]),
        (Sampling(0), [0, 1, 0, 0]),
    ],
)
def test_tokens_are_drawn_with_the_right_chances(sampling, shares):
    logits = torch.tensor([0.1, 0.5, 0.15, 0.25]).log().expand(4001, 4)
    *drawn, greedy_one = pick(logits, [sampling] * 4000 + [Sampling()], [7] * 4001, range(4001)).tolist()
    counts = Counter(drawn)
    assert [counts[token] / 4000 for token in range(4)] == pytest.approx(shares, abs=0.025)
    assert set(counts) == {token for token, share in enumerate(shares) if share} and greedy_one == 1


def test_running_out_of_memory_halves_the_batch_and_keeps_the_replies(tmp_path, monkeypatch):
    model, hidden = loaded(tmp_path), DenseModel.hidden
    expected = Decoder(model, ()).run(rows(temperature=1))

    def on_a_small_device(self, tokens, positions, attend):
        is_step = bool(positions[0])
        if len(tokens) > (2 if is_step else 90):
            raise torch.OutOfMemoryError("CUDA out of memory")
        return hidden(self, tokens, positions, attend)

    monkeypatch.setattr(DenseModel, "hidden", on_a_small_device)
    squeezed = rows(temperature=1)
    assert Decoder(model, ()).run(squeezed) == [*expected[:2], [], *expected[3:]]
    assert [row.ending for row in squeezed] == ["length"] * 2 + ["memory"] + ["length"] * 3


def test_a_model_whose_heads_share_no_keys_gives_what_transformers_gives(tmp_path):
    model = loaded(tmp_path, num_key_value_heads=4)
    assert Decoder(model, ()).run(rows()) == [greedy(model, row.prompt, row.cap) for row in rows()]
