"""`export hf`, opened with the real `datasets`."""

import itertools
import json
import re

import pytest
from support.cli import concretize

from concretize import generate
from concretize.core.records import Difficulty, write_records
from concretize.export.hf import export_hf
from concretize.puzzles.grader import grade
from concretize.puzzles.narrator import narrate

datasets = pytest.importorskip("datasets")


def load(folder):
    return datasets.load_dataset(str(folder), cache_dir=str(folder.parent / "cache"))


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
            grade(row["answer"], pair.solution).status == "correct" and pair.content in row["natural_prompt"]
        )
    assert json.loads(found[pairs[0].id]["extra"]) == {"note": "kept"}
    card = (tmp_path / "out" / "README.md").read_text()
    assert "narrator (24)" in card and "kept as hard for server/m (1)" in card
    assert "<b>" not in card and "127.0.0.1" not in card + str(found)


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
