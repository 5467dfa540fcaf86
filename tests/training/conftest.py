import re

import pytest
from support import rows
from support.tiny import tiny_model
from support.training import script_rollouts

import concretize
from concretize.core.files import write_jsonl

PROMPTS = {
    "z3": "{content}\n{definitions}\ncode",
    "back-translate": "{content}\n{definitions}\ncode",
    "natural": "{content}\n{definitions}\nanswer",
    "translate": "{code}\nstory",
    "formalize": "{content}\nboth",
}


def terse(template):
    """A story of a few words, which a tiny model can learn by heart in seconds."""
    meanings = dict(zip(template.solution, ["sun", "fog", "ice"], strict=True))
    rules = [re.findall(r"(Not\()?(A\d)", line[18:]) for line in template.code.splitlines()[3:]]
    said = (" ".join(f"{'no ' * bool(no)}{meanings[name]}" for no, name in rule) for rule in rules)
    return {**template.row(), "content": f"Never {', '.join(said)}.", "definitions": meanings}


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    return tiny_model(tmp_path_factory.mktemp("tiny"))


@pytest.fixture(scope="session")
def small(tmp_path_factory):
    """The settings that the tests' configs share: two pairs to train on, two held out, and short prompts."""
    folder = tmp_path_factory.mktemp("small")
    for name, text in PROMPTS.items():
        (folder / f"{name}.txt").write_text(text)
    pairs = sorted(map(terse, concretize.generate(size="1x3", n=20)), key=lambda pair: len(pair["code"]))
    write_jsonl(folder / "pairs.jsonl", pairs[:2])
    write_jsonl(folder / "held-out.jsonl", pairs[-2:])
    write_jsonl(folder / "puzzles.jsonl", ({"text": pair["content"]} for pair in pairs[:2]))
    files = {"pairs": str(folder / "pairs.jsonl"), "held_out": str(folder / "held-out.jsonl")}
    return {**files, "prompts": str(folder), "log_to": [], "precision": "fp32"}


@pytest.fixture(scope="session")
def warm(tmp_path_factory, small):
    """A model trained from no weights until it earns some of every reward."""
    shape = {"hidden_size": 48, "intermediate_size": 96, "num_hidden_layers": 2, "num_attention_heads": 4}
    config = {
        **small,
        "architecture": {"model_type": "llama", "vocab_size": 500, **shape},
        "optimizer": "muon",
        "learning_rate": 0.01,
        "batch": 2,
        "steps": 150,
        "save_every": 1000,
        "log_every": 6,
        "tasks": {"z3": 1, "translate": 1, "formalize": 1},
    }
    return concretize.train("warmup", config, output=tmp_path_factory.mktemp("warm"))


@pytest.fixture
def reinforced(small, warm, monkeypatch):
    script_rollouts(monkeypatch, rows(small["pairs"]))
    sampling = {"batch": 2, "rollouts": 8, "micro_batch": 16, "max_tokens": 24, "temperature": 1.2}
    return {**small, **sampling, "model": str(warm), "steps": 2, "learning_rate": 1e-3}
