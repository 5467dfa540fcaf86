import json
import os
import shutil
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
from safetensors.torch import load_file, save_file
from support.asking import ask, user
from support.tiny import tiny_model
from transformers import LlamaForCausalLM, PreTrainedModel

from concretize.core.errors import InputError, ModelError
from concretize.models.local import backend, weights
from concretize.models.local.loader import load, prompt_ids

PROMPTS = ["a", "a much longer prompt than the others are", "two words", "ünï\0code"]


@pytest.fixture(scope="module")
def llama(tmp_path_factory):
    return tiny_model(tmp_path_factory.mktemp("llama"), initializer_range=0.3)


def greedy(model, prompt, cap):
    tokens = model.generate(torch.tensor([prompt]), max_new_tokens=cap, do_sample=False)
    return tokens[0, len(prompt) :].tolist()


def test_samples_do_not_depend_on_the_batch(tmp_path, llama):
    settings = {"temperature": 1, "max_tokens": 12}
    together = ask(tmp_path / "a", f"hf/{llama}", PROMPTS, **settings)
    alone = ask(tmp_path / "b", f"hf/{llama}", PROMPTS[::-1], limits={"concurrency": 1}, **settings)
    assert together.error is None
    assert together.texts == alone.texts[::-1]
    assert together.texts != ask(tmp_path / "c", f"hf/{llama}", PROMPTS, max_tokens=12).texts


def test_the_models_own_sampling_defaults_are_not_applied(tmp_path, llama):
    other = shutil.copytree(llama, tmp_path / "other")
    config = json.loads((other / "generation_config.json").read_text())
    config |= {"do_sample": True, "top_k": 2, "temperature": 0.2, "repetition_penalty": 5.0}
    (other / "generation_config.json").write_text(json.dumps(config))
    plain, opinionated = (
        ask(tmp_path / "j", f"hf/{f}", PROMPTS, temperature=1, max_tokens=9) for f in (llama, other)
    )
    assert plain.texts == opinionated.texts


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
