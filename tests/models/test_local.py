import json
import os
import shutil
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
from safetensors.torch import load_file, save_file
from support.asking import ask, user
from support.tiny import tiny_model
from transformers import LlamaForCausalLM, PreTrainedModel

from concretize.core.errors import InputError, ModelError
from concretize.models.local import attention, backend, weights
from concretize.models.local.decoder import Decoder, Row
from concretize.models.local.loader import load, prompt_ids
from concretize.models.local.next_token import Sampling, pick, uniform

PROMPTS = ["a", "a much longer prompt than the others are", "two words", "ünï\0code"]


@pytest.fixture(scope="module")
def llama(tmp_path_factory):
    return tiny_model(tmp_path_factory.mktemp("llama"), initializer_range=0.3)


def greedy(model, prompt, cap):
    tokens = model.generate(torch.tensor([prompt]), max_new_tokens=cap, do_sample=False)
    return tokens[0, len(prompt) :].tolist()


def decode(decoder, rows):
    decoder.waiting.extend(rows)
    while decoder.busy:
        decoder.advance()
    return [row.reply for row in rows]


@pytest.mark.parametrize("architecture", ["llama", "qwen3_moe", "gpt_oss"])
def test_a_batch_gives_what_transformers_gives_one_at_a_time(tmp_path, monkeypatch, architecture):
    monkeypatch.setattr(attention, "_SPARE", 3)
    model, tokenizer = load(tiny_model(tmp_path, architecture, initializer_range=0.3), device_map="cpu")
    rows = [
        Row(prompt_ids(tokenizer, user(text)), cap, Sampling(), 0)
        for text, cap in zip(PROMPTS, [24, 5, 1, 18], strict=True)
    ]
    expected = [greedy(model, row.prompt, row.cap) for row in rows]
    decoder = Decoder(model, {tokenizer.eos_token_id})
    decoder.most_rows = 3
    assert decode(decoder, rows) == expected
    assert len(set(expected[0])) > 5


def test_samples_do_not_depend_on_the_batch(tmp_path, llama):
    settings = {"temperature": 1, "max_tokens": 12}
    together = ask(tmp_path / "a", f"hf/{llama}", PROMPTS, **settings)
    alone = ask(tmp_path / "b", f"hf/{llama}", PROMPTS[::-1], limits={"concurrency": 1}, **settings)
    assert together.error is None
    assert together.texts == alone.texts[::-1]
    assert together.texts != ask(tmp_path / "c", f"hf/{llama}", PROMPTS, max_tokens=12).texts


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
    logits = torch.tensor([0.1, 0.5, 0.15, 0.25]).log().expand(4000, 4)
    counts = Counter(pick(logits, [sampling] * 4000, [uniform(7, place) for place in range(4000)]))
    assert [counts[token] / 4000 for token in range(4)] == pytest.approx(shares, abs=0.025)
    assert set(counts) == {token for token, share in enumerate(shares) if share}


def test_the_models_own_sampling_defaults_are_not_applied(tmp_path, llama):
    other = shutil.copytree(llama, tmp_path / "other")
    config = json.loads((other / "generation_config.json").read_text())
    config |= {"do_sample": True, "top_k": 2, "temperature": 0.2, "repetition_penalty": 5.0}
    (other / "generation_config.json").write_text(json.dumps(config))
    plain, opinionated = (
        ask(tmp_path / "j", f"hf/{f}", PROMPTS, temperature=1, max_tokens=9) for f in (llama, other)
    )
    assert plain.texts == opinionated.texts


def test_running_out_of_memory_halves_the_batch_and_keeps_the_replies(llama):
    model, tokenizer = load(llama, device_map="cpu")

    def rows():
        return [Row(prompt_ids(tokenizer, user(text)), 8, Sampling(1), 3) for text in [*PROMPTS, "x" * 200]]

    def small_device(_, __, inputs):
        if len(inputs["input_ids"]) > 2 or inputs["input_ids"].shape[1] > 200:
            raise torch.OutOfMemoryError("CUDA out of memory")

    expected = decode(Decoder(model, set()), rows())
    model.register_forward_pre_hook(small_device, with_kwargs=True)
    decoder, squeezed = Decoder(model, set()), rows()
    assert decode(decoder, squeezed)[:4] == expected[:4]
    assert [row.ending for row in squeezed] == ["length"] * 4 + ["memory"]


def test_the_context_caps_a_reply_and_a_longer_prompt_fails(tmp_path):
    folder = tiny_model(tmp_path / "short", max_position_embeddings=40)
    asked = ask(
        tmp_path / "j", f"hf/{folder}", ["hi", "x" * 40], reasoning_effort="low", extra={"top_k": 4, "foo": 1}
    )
    reply, failure = asked.outcomes
    assert (reply.finish_reason, reply.prompt_tokens + reply.completion_tokens) == ("length", 40)
    assert "context only 40" in str(failure)
    assert asked.use.sampling["max_tokens_lowered_to"] == reply.completion_tokens
    assert asked.use.dropped == ["foo", "reasoning_effort"]


def test_a_finished_run_loads_nothing_and_new_weights_are_asked_again(tmp_path, monkeypatch):
    folder = tiny_model(tmp_path / "model", initializer_range=0.3)
    first = ask(tmp_path / "j", f"hf/{folder}", max_tokens=8)
    os.utime(folder / "model.safetensors", (0, 0))
    (folder / "README.md").write_text("notes")
    with monkeypatch.context() as patch:
        patch.setattr(backend.Local, "_load", lambda _: pytest.fail("the model was loaded"))
        assert ask(tmp_path / "j", f"hf/{folder}", max_tokens=8).texts == first.texts
    tiny_model(folder, seed=1, initializer_range=0.3)
    second = ask(tmp_path / "j", f"hf/{folder}", max_tokens=8)
    assert second.texts != first.texts
    assert second.use.revision != first.use.revision


def test_an_adapter_runs_over_its_base_and_its_fingerprint_covers_both(tmp_path):
    from peft import LoraConfig, get_peft_model

    base = tiny_model(tmp_path / "base", initializer_range=0.3)
    model, tokenizer = load(base, device_map="cpu")
    torch.manual_seed(0)
    tuned = get_peft_model(model, LoraConfig(target_modules="all-linear", init_lora_weights=False))
    tuned.save_pretrained(adapter := tmp_path / "adapter")
    expected = tokenizer.decode(greedy(tuned, prompt_ids(tokenizer, user("hello")), 10))
    asked = ask(tmp_path / "j", f"hf/{adapter}", max_tokens=10)
    assert (asked.texts, asked.use.trained_from) == ([expected], f"hf/{base.resolve()}")
    assert ask(tmp_path / "j", f"hf/{base}", max_tokens=10).texts != [expected]
    before = weights.fingerprint(str(adapter))
    tiny_model(base, seed=1, initializer_range=0.3)
    assert weights.fingerprint(str(adapter)) != before


def test_models_asked_at_once_answer_as_each_does_alone(tmp_path, monkeypatch):
    folders = [
        tiny_model(tmp_path / str(seed), seed=seed, initializer_range=0.3, tie_word_embeddings=True)
        for seed in range(3)
    ]

    def texts(journal, folder):
        return ask(tmp_path / f"{journal}-{folder.name}", f"hf/{folder}", max_tokens=8).texts

    alone = [texts("alone", folder) for folder in folders]
    build = LlamaForCausalLM.post_init
    monkeypatch.setattr(LlamaForCausalLM, "post_init", lambda model: (time.sleep(0.3), build(model)))
    # Loads that overlap leave this patched for good, so have it restored for the other tests.
    monkeypatch.setattr(PreTrainedModel, "tie_weights", PreTrainedModel.tie_weights)
    with ThreadPoolExecutor(3) as threads:
        assert list(threads.map(texts, ["together"] * 3, folders)) == alone


def test_a_model_that_lacks_weights_is_refused_and_not_filled_in_at_random(tmp_path):
    file = tiny_model(tmp_path) / "model.safetensors"
    kept = {name: weight for name, weight in load_file(file).items() if name != "model.norm.weight"}
    save_file(kept, file)
    with pytest.raises(ModelError, match=r"lack 1 of its weights, such as model\.norm\.weight"):
        load(tmp_path)


def test_a_cached_hub_model_runs_offline_under_its_commit(tmp_path, monkeypatch, llama):
    from huggingface_hub import constants

    repository, commit = tmp_path / "hub" / "models--lab--tiny", "ab" * 20
    shutil.copytree(llama, repository / "snapshots" / commit)
    (repository / "refs").mkdir()
    (repository / "refs" / "main").write_text(commit)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    asked = ask(tmp_path / "j", "hf/lab/tiny", max_tokens=3)
    assert (asked.error, asked.use.revision) == (None, commit)
    assert ask(tmp_path / "j", "hf/lab/absent", dry_run=True).caller.deferred == 1
    absent = ask(tmp_path / "j", "hf/lab/absent")
    assert isinstance(absent.error, ModelError)
    assert "the Hub did not give it" in str(absent.error)


def test_a_folder_that_is_no_model_is_refused(tmp_path, llama):
    for name, fix in [(tmp_path, "has no config.json"), (tmp_path / "absent", "is not a folder")]:
        with pytest.raises(InputError, match=fix):
            ask(tmp_path / "j", f"hf/{name}")
    broken = shutil.copytree(llama, tmp_path / "broken")
    (broken / "model.safetensors").write_bytes(b"cut")
    asked = ask(tmp_path / "j", f"hf/{broken}", PROMPTS)
    assert isinstance(asked.error, ModelError)
    assert "cannot be loaded" in str(asked.error)


def test_a_chat_template_that_fails_stops_the_run(tmp_path, llama):
    strict = shutil.copytree(llama, tmp_path / "strict")
    (strict / "chat_template.jinja").write_text("{{ raise_exception('needs a system message') }}")
    assert "needs a system message" in str(ask(tmp_path / "j", f"hf/{strict}").error)


def test_a_model_without_a_chat_template_gets_the_plain_text(llama):
    _, tokenizer = load(llama, device_map="cpu")
    chat = tokenizer.decode(prompt_ids(tokenizer, user("hi")))
    assert chat == "<|im_start|>user\nhi<|im_end|>\n<|im_start|>assistant\n"
    tokenizer.chat_template = None
    assert tokenizer.decode(prompt_ids(tokenizer, user("hi"))) == "hi\n\n"
