import json
import sys
from pathlib import Path

import pytest
from support.cli import concretize as cli
from support.tiny import tiny_model

import concretize
from concretize import InputError
from concretize.core.files import write_jsonl
from concretize.core.seeds import Rng
from concretize.puzzles.narrator import narrate
from concretize.puzzles.prompts import Prompts
from concretize.training.config import read_train_config
from concretize.training.inputs import read_inputs
from concretize.training.runs import opened
from concretize.training.sft_data import SftExamples
from concretize.training.targets import shortened
from concretize.training.weights import load_with_adapter, uses_bf16

CONFIGS = Path(__file__).parents[2] / "configs" / "train"
GOOD = """model = "owner/model"
output = "run"
steps = 1
pairs = {size = "2x3", n = 9}
held_out = {size = "2x3", n = 2}
"""


def kind_of(path):
    return next((kind for kind in ("abstraction", "translators") if kind in path.stem), "warmup")


def recipe(kind="abstraction", **changes):
    table = {"model": "owner/model", "output": "run", "steps": 1, "pairs": {"size": "2x2", "n": 300}}
    return read_train_config(kind, {**table, "held_out": {"size": "2x2", "n": 30}}, changes)


@pytest.mark.parametrize("path", sorted(CONFIGS.glob("*.toml")), ids=lambda path: path.stem)
def test_the_shipped_configs_are_valid(path):
    read = read_train_config(kind_of(path), path, {})
    assert read.prompts is None or Prompts.load(CONFIGS.parents[1] / read.prompts).replaced
    if path.stem.startswith("paper"):
        assert (read.lora.rank, read.learning_rate, read.temperature, read.top_p) == (8, 1e-6, 1, 1)


@pytest.mark.parametrize(
    ("kind", "change", "said"),
    [
        ("abstraction", "learning_rat=1e-6", "'learning_rat' is not a setting"),
        ("abstraction", "steps=0", "correct 'steps'"),
        ("abstraction", "rollouts=1", "correct 'rollouts'"),
        ("abstraction", "lora.rnk=4", "'lora.rnk' is not a setting"),
        ("abstraction", "pairs=absent.jsonl", "absent.jsonl"),
        ("abstraction", "pairs.size=huge", "huge"),
        ("abstraction", "pairs.wordings=['rhyme']", "rhyme"),
        ("abstraction", "pairs={size='2x3', n=2, seed=0}", "every template is a held-out one"),
        ("abstraction", "prompts=nowhere", "nowhere"),
        ("abstraction", "model=runs/not/there", "train that model first"),
        ("abstraction", "trl.betta=1", "'betta' is not an argument"),
        ("abstraction", "log_to=['slack']", "log_to"),
        ("abstraction", "steps", "KEY=VALUE"),
        ("warmup", "architecture.model_type=llama", "either 'model'"),
        ("warmup", "stages=[{steps=1}]", "either 'steps'"),
        ("warmup", "tasks.sing=1", "tasks"),
        ("warmup", "attention=fast", "attention"),
        ("translators", "puzzles=p.txt", "'solver' is missing"),
        ("translators", "solver=openai/x", "'puzzles' is missing"),
    ],
)
def test_a_bad_config_gets_one_line_before_any_model_loads(tmp_path, monkeypatch, kind, change, said):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(
        "concretize.training.weights.load", lambda *_, **__: pytest.fail("a model was loaded")
    )
    Path("config.toml").write_text(GOOD)
    ran = cli("train", kind, "config.toml", "--set", change)
    assert (ran.status, ran.err.count("\n")) == (2, 1) and said in ran.err


def test_a_missing_library_is_named_before_any_model_loads(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "vllm", None)
    (tmp_path / "config.toml").write_text(GOOD + "[vllm]")
    ran = cli("train", "abstraction", tmp_path / "config.toml", "-o", tmp_path / "run")
    assert ran.status == 2 and "pip install vllm" in ran.err


def test_no_held_out_template_is_trained_on_under_any_renaming():
    inputs = read_inputs(recipe())
    assert inputs.left_out > 0 and len(inputs.supplies[0]) == 300 - inputs.left_out
    trained = [inputs.supplies[0][number] for number in range(len(inputs.supplies[0]))]
    for pair in inputs.held_out[:6]:
        alike = (one for one in trained if one.code.count("\n") == pair.code.count("\n"))
        assert all(concretize.verify(pair.code, one.code, rename=True).status != "same" for one in alike)


def test_a_renamed_twin_in_a_file_is_left_out(tmp_path):
    first, second = (narrate(template).row() for template in concretize.generate(size="2x2", n=2))
    renamed = json.loads(json.dumps(first).replace("A1", "Z9"))
    write_jsonl(tmp_path / "pairs.jsonl", [renamed, second])
    write_jsonl(tmp_path / "held.jsonl", [first])
    inputs = read_inputs(recipe(pairs=tmp_path / "pairs.jsonl", held_out=tmp_path / "held.jsonl"))
    assert (inputs.left_out, {inputs.supplies[0][n].id for n in range(4)}) == (1, {second["id"]})


def test_a_story_cut_short_is_never_a_held_out_template():
    held_out = {"size": "1x3", "minimal": True, "n": 30}
    changes = {"pairs": {"size": "1x3", "n": 40}, "steps": None, "stages": [{"steps": 1, "constraints": 5}]}
    warmup = recipe("warmup", held_out=held_out, **changes)
    inputs = read_inputs(warmup)
    supply, screen = inputs.supplies[0], inputs.supplies[0].screen
    assert any(screen.finds(shortened(supply[n], 5, Rng("lesson", n)).code) for n in range(100))
    examples = SftExamples(warmup.curriculum[0], supply, inputs.prompts)
    assert not any(screen.finds(examples.example("z3", n)[1].partition("\n")[2]) for n in range(100))


def test_lora_settings_are_refused_where_there_is_no_adapter():
    with pytest.raises(InputError, match="remove 'lora'"):
        recipe("warmup", weights="all", lora={"rank": 4})


def test_each_pass_tells_the_same_templates_anew():
    supply = read_inputs(recipe(**{"pairs.n": 20})).supplies[0]
    first, second = (
        {pair.id: pair for pair in map(supply.__getitem__, range(start, start + len(supply)))}
        for start in (0, len(supply))
    )
    assert first.keys() == second.keys()
    for id, pair in first.items():
        assert pair.content != second[id].content
        assert concretize.verify(pair.code, second[id].code).status == "same"


def test_a_folder_is_continued_only_with_the_same_settings_and_data(tmp_path):
    def reopen(kind="abstraction", data="one", **changes):
        with opened(kind, recipe(kind, output=tmp_path, **changes), data) as run:
            (run.folder / "curves.jsonl").touch()

    reopen(seed=0)
    reopen(save_every=7)
    for said, change in [
        ("'seed'", {"seed": 1}),
        ("other pairs", {"data": "two"}),
        ("'train abstraction'", {"kind": "warmup"}),
    ]:
        with pytest.raises(InputError, match=said):
            reopen(**change)


def test_rounds_may_be_raised_but_not_lowered(tmp_path):
    def reopen(rounds):
        dual = recipe("translators", output=tmp_path, solver="openai/x", puzzles="p", rounds=rounds)
        with opened("translators", dual, "") as run:
            (run.folder / "curves.jsonl").touch()

    reopen(2)
    reopen(3)
    with pytest.raises(InputError, match="'rounds'"):
        reopen(2)


def test_a_run_is_not_continued_on_a_start_that_was_trained_again(small, tmp_path):
    config = {**small, "model": str(tiny_model(tmp_path / "base")), "steps": 1, "batch": 1}
    for _ in range(2):
        concretize.train("warmup", config, output=tmp_path / "run")
    tiny_model(tmp_path / "base", seed=1)
    with pytest.raises(InputError, match="other weights"):
        concretize.train("warmup", config, output=tmp_path / "run")


@pytest.mark.parametrize(("has", "bf16"), [({}, False), ({"avx512_bf16": True}, True)])
def test_a_cpu_gets_bf16_only_if_it_has_the_instructions(monkeypatch, has, bf16):
    monkeypatch.setattr("torch.accelerator.is_available", lambda: False)
    monkeypatch.setattr("torch.cpu.get_capabilities", lambda: has, raising=False)
    assert uses_bf16(recipe()) is bf16
    assert not uses_bf16(recipe(precision="fp32"))


def test_the_choice_of_attention_reaches_the_model(tiny):
    for attention, used in [("auto", "sdpa"), ("eager", "eager")]:
        model, _ = load_with_adapter(str(tiny), recipe(attention=attention))
        assert model.config._attn_implementation == used


def test_a_folder_that_holds_a_model_is_not_overwritten(tmp_path):
    (tmp_path / "config.json").write_text("{}")
    with pytest.raises(InputError, match="holds a model"), opened("abstraction", recipe(output=tmp_path), ""):
        pass


def test_a_roles_headers_are_never_saved(tmp_path):
    solver = {"name": "openai/x", "headers": {"X-Key": "hush"}}
    with opened("translators", recipe("translators", output=tmp_path, solver=solver, puzzles="p"), ""):
        assert "hush" not in (tmp_path / "run.json").read_text()
