"""`export hf`, opened with the real `datasets`."""

import itertools
import json
import re
import runpy
import weakref
from functools import partial
from pathlib import Path

import pytest
from support.cli import concretize
from support.tiny import tiny_model

from concretize import InputError, build, generate, rewards
from concretize.core.records import Difficulty, write_records
from concretize.export import hf
from concretize.export.hf import export_hf
from concretize.logic.families import FAMILIES
from concretize.puzzles.grader import grade
from concretize.puzzles.methods import METHODS
from concretize.puzzles.narrator import narrate
from concretize.puzzles.prompts import Prompts
from concretize.puzzles.worked import worked_solution

datasets = pytest.importorskip("datasets")


def load(folder, config=None):
    return datasets.load_dataset(str(folder), config, cache_dir=str(folder.parent / "cache"))


def up_to_renaming(code):
    """The least spelling of a small sat template over every permutation of its names."""
    pairs = [re.findall(r"(Not\()?([A-Z]\d)", line) for line in code.splitlines() if "solver.add" in line]
    names = sorted({name for pair in pairs for _, name in pair})
    return min(
        str(sorted(sorted((sign, order.index(name)) for sign, name in pair) for pair in pairs))
        for order in itertools.permutations(names)
    )


def test_splits_share_no_template_under_any_renaming(tmp_path):
    # 1x3 and 3x1 name their variables differently, and are so small that renamings abound.
    pairs = [narrate(template) for size in ("1x3", "3x1") for template in generate(size=size, n=100)]
    export_hf(pairs, output=tmp_path / "out")
    data = load(tmp_path / "out")
    kinds = [set(map(up_to_renaming, split["code"])) for split in data.values()]
    assert sum(map(len, kinds)) == len(set().union(*kinds)) < 150
    assert sorted(id for split in data.values() for id in split["id"]) == sorted(pair.id for pair in pairs)
    assert {name: len(split) for name, split in data.items()} == pytest.approx(
        {"train": 160, "validation": 20, "test": 20}, abs=6
    )


def test_mixed_families_and_tellings_load_with_their_keys_and_a_true_card(tmp_path):
    hard = Difficulty(
        solver="server/m@http://127.0.0.1:1/v1",
        passes=0,
        rollouts=4,
        hard=True,
        filtered=True,
        stopped_early=False,
    )
    pairs = [
        narrate(template, telling=k).model_copy(update={"id": f"{template.id}/{k}"})
        for size in ("3x3", "3i3b", "3i3b3g")
        for template in generate(size=size, n=4)
        for k in range(2)
    ]
    pairs[0] = pairs[0].model_copy(update={"difficulty": hard, "set": "<b>|mine", "note": "kept"})
    write_records(tmp_path / "pairs.jsonl", pairs)
    arguments = ["export", "hf", tmp_path / "pairs.jsonl", "-o", tmp_path / "out"]
    assert concretize(*arguments).status == concretize(*arguments, "--splits", "train=75,test=25").status == 0
    data = load(tmp_path / "out")
    assert {path.name for path in (tmp_path / "out" / "data").iterdir()} == {"train.parquet", "test.parquet"}
    assert not set(data["train"]["template_id"]) & set(data["test"]["template_id"])
    assert set(data["test"]["family"]) == {"sat", "int", "abelian"}
    found = {row["id"]: row for split in data.values() for row in split}
    for pair in pairs:
        row = found[pair.id]
        assert (json.loads(row["solution"]), row["content"]) == (pair.solution, pair.content)
        assert (
            grade(row["answer"], row["solution"]).status == "correct"
            and pair.content in row["natural_prompt"]
        )
    assert json.loads(found[pairs[0].id]["extra"]) == {"note": "kept"}
    card = (tmp_path / "out" / "README.md").read_text()
    assert "narrator (24)" in card and "kept as hard for server/m (1)" in card
    assert "<b>" not in card and "127.0.0.1" not in card + str(found)


@pytest.mark.parametrize("worked", [False, True])
def test_chat_rows_ask_what_eval_asks_and_their_completions_earn_the_rewards(tmp_path, worked):
    pairs = {t.id: narrate(t) for family in FAMILIES for t in generate(family=family, n=1)}
    export_hf(pairs.values(), output=tmp_path / "out", splits="train=1", methods=list(METHODS), worked=worked)
    for name, method in METHODS.items():
        columns = load(tmp_path / "out", name)["train"].to_dict()
        asked = [pairs[id] for id in columns["id"]]
        assert columns["prompt"] == [
            [{"role": "user", "content": Prompts().solve(pair, name)}] for pair in asked
        ]
        replies = [worked_solution(pair, name) if worked else method.ideal_reply(pair) for pair in asked]
        assert columns["completion"] == [[{"role": "assistant", "content": reply}] for reply in replies]
        due = [rewards.answer] * method.gives_answer + [rewards.abstraction] * method.writes_code
        for reward in due:
            assert reward(completions=columns["completion"], **columns) == [1] * len(pairs)


def test_own_logic_with_enumerations_and_any_number_of_solutions(tmp_path):
    start = "Colour, (red, blue) = EnumSort('Colour', ['red', 'blue'])\n"
    start += "door, gate = Consts('door gate', Colour)\nsolver = Solver()\nsolver.add(door != gate)\n"
    (tmp_path / "own").mkdir()
    (tmp_path / "own" / "none.py").write_text(f"{start}solver.add(door == gate)")
    (tmp_path / "own" / "two.py").write_text(start)
    built = build(templates=tmp_path / "own", any_solution=True, output=tmp_path / "pairs.jsonl")
    export_hf(built.path, output=tmp_path / "out", splits="train=1", methods="natural")
    columns = load(tmp_path / "out", "natural")["train"].to_dict()
    assert rewards.answer(completions=columns["completion"], **columns) == [1, 1]
    for answer, paid in [
        ("door: red\ngate: blue", [0, 1]),
        ("door: blue\ngate: red", [0, 1]),
        ("door: red\ngate: red", [0, 0]),
        ("no solution", [1, 0]),
    ]:
        assert rewards.answer(completions=[f"Final Answer:\n{answer}"] * 2, **columns) == paid


def test_a_pair_with_no_worked_solution_is_left_out_and_counted(tmp_path, monkeypatch, caplog):
    pairs = [narrate(template) for template in generate(size="2x2", n=3)]

    def only_the_first(pair, method):
        if pair.id != pairs[0].id:
            raise InputError("too long")
        return worked_solution(pair, method)

    monkeypatch.setattr(hf, "worked_solution", only_the_first)
    options = {"output": tmp_path / "out", "splits": "train=1", "methods": "natural", "worked": True}
    export_hf(pairs, **options)
    with pytest.raises(InputError, match="drop --worked"):
        export_hf(pairs[1:], **options)
    assert [len(load(tmp_path / "out", config)["train"]) for config in (None, "natural")] == [3, 1]
    assert "2 pair(s) are left out of 'natural'" in caplog.text


def test_pairs_are_not_held_in_memory(tmp_path):
    seen = []

    def pairs():
        for template in generate(size="2x2", n=20):
            assert sum(ref() is not None for ref in seen) <= 2
            yield (pair := narrate(template))
            seen.append(weakref.ref(pair))

    assert sum(export_hf(pairs(), output=tmp_path).values()) == len(seen) == 20


def test_trls_own_trainers_run_the_manuals_example(tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_DISABLE_TELEMETRY", "1")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(datasets, "load_dataset", partial(datasets.load_dataset, cache_dir="cache"))
    trl = pytest.importorskip("trl")
    small = {
        "max_steps": 1,
        "per_device_train_batch_size": 2,
        "use_cpu": True,
        "bf16": False,
        "report_to": [],
    }
    monkeypatch.setattr(trl, "SFTConfig", partial(trl.SFTConfig, **small))
    monkeypatch.setattr(
        trl, "GRPOConfig", partial(trl.GRPOConfig, num_generations=2, logging_steps=1, **small)
    )
    export_hf(map(narrate, generate(size="1x3", n=2)), output="dataset", splits="train=1", worked=True)
    manual = (Path(__file__).parents[2] / "docs" / "rewards.md").read_text(encoding="utf-8")
    example = manual.partition("```py\n")[2].partition("```")[0].replace("4096", "2")
    Path("example.py").write_text(example.replace("Qwen/Qwen3-0.6B", str(tiny_model("model"))))

    ran = runpy.run_path("example.py")
    labels = next(iter(ran["sft"].get_train_dataloader()))["labels"][0]
    taught = ran["sft"].processing_class.decode(labels[labels >= 0])
    assert taught.removesuffix("<|im_end|>\n") in [row[0]["content"] for row in ran["rows"]["completion"]]
    logged = json.loads(Path("tuned/checkpoint-1/trainer_state.json").read_text())["log_history"][0]
    assert (logged["rewards/answer/mean"], logged["reward/answered"], logged["reward/exact"]) == (0, 0, 0)


@pytest.mark.parametrize(
    ("options", "fix"),
    [
        ([], "too few for 3 splits"),
        (["--splits", "train=0.5,test=0.2"], "add up to 1"),
        (["--splits", "../train=1"], "lower-case names"),
        (["--splits", "train=nan"], "add up to 1"),
        (["--splits", "train=1"], "README.md: is not from an earlier export"),
    ],
)
def test_bad_requests_are_refused_and_leave_the_folder_alone(options, fix, tmp_path):
    write_records(tmp_path / "pairs.jsonl", map(narrate, generate(n=2)))
    (tmp_path / "README.md").write_text("mine")
    ran = concretize("export", "hf", tmp_path / "pairs.jsonl", "-o", tmp_path, *options)
    assert (ran.status, ran.err.count("\n")) == (2, 1) and fix in ran.err
    assert {path.name for path in tmp_path.iterdir()} == {"pairs.jsonl", "README.md"}
    assert (tmp_path / "README.md").read_text() == "mine"
