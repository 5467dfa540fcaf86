import pytest
import torch
from support.tiny import tiny_model

from concretize.models.local.loader import load
from concretize.training.decoding import Decoder, Sampling, supports, up_to_stop

DEVICES = [
    "cpu",
    pytest.param("cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")),
]
PROMPTS = [[5, 6, 7], list(range(30, 70)), [5, 6, 7], [9], list(range(100, 116))]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tiny_model(tmp_path_factory.mktemp("model"), initializer_range=0.3)


@pytest.mark.parametrize("device", DEVICES)
def test_greedy_replies_are_those_of_generate(folder, device):
    model, _ = load(folder, dtype=torch.float32, device_map=device)
    alone = [torch.tensor([prompt], device=device) for prompt in PROMPTS]
    whole = [
        model.generate(one, max_new_tokens=140, do_sample=False, eos_token_id=-1)[0, one.shape[1] :].tolist()
        for one in alone
    ]
    stops = (whole[0][3], whole[1][20])
    decoder = Decoder(model)
    with torch.no_grad():
        assert decoder.decode(PROMPTS, Sampling(0, 1, 140, (999,))) == whole
        stopped = decoder.decode(PROMPTS, Sampling(0, 1, 140, stops))
    assert stopped == [up_to_stop(reply, stops) for reply in whole]
    assert len({len(reply) for reply in stopped}) > 1
    assert model.config._attn_implementation == "sdpa"


@pytest.mark.parametrize("top_p", [1, 0.5])
def test_samples_follow_the_tempered_distribution(folder, top_p):
    model, _ = load(folder, device_map="cpu")
    torch.manual_seed(0)
    with torch.no_grad():
        expected = (model(torch.tensor([[5, 6, 7]])).logits[0, -1] / 0.7).softmax(-1)
        drawn = Decoder(model).decode([[5, 6, 7]] * 3000, Sampling(0.7, top_p, 1, (999,)))
    ranked, order = expected.sort(descending=True)
    expected[order[ranked.cumsum(0) - ranked >= top_p]] = 0
    seen = torch.bincount(torch.tensor(drawn)[:, 0], minlength=len(expected)) / 3000
    assert (seen - expected / expected.sum()).abs().max() < 0.03
    assert not seen[expected == 0].any()


@pytest.mark.parametrize("architecture", ["qwen3_moe", "gpt_oss"])
def test_mixtures_of_experts_are_left_to_generate(tmp_path, architecture):
    assert not supports(load(tiny_model(tmp_path, architecture), device_map="cpu")[0])
