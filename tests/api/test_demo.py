import json
from pathlib import Path

import pytest
from support import rows
from support.cli import concretize

import concretize as api
from concretize.api.demo import _HELD_OUT, _MODELS, _pairs
from concretize.core.seeds import digest
from concretize.training.config import read_train_config

pytest.importorskip("peft")
CONFIGS = Path(__file__).parents[2] / "configs" / "train"
RUNS = [("toy", "warmup"), ("toy-trained", "abstraction")]


def record(name):
    return json.loads((_MODELS / name / "run.json").read_text())["details"]


def test_both_models_answer_live_and_the_page_says_what_they_are(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ran = concretize("demo", "-n", "4")
    assert ran.status == 0, ran.err
    results = rows("runs/demo/results.jsonl")
    assert len(results) == 16
    assert [row["status"] for row in results if row["method"] == "formal"] == ["correct"] * 8
    assert "toy-trained (RL)" in ran.out
    assert "natural gain over base" in ran.out
    assert "This model is a toy" in Path("runs/demo/report.html").read_text(encoding="utf-8")
    assert Path("runs/demo/training.svg").exists()


def test_the_seed_changes_the_problems_and_their_stories():
    first, second = _pairs(40, 0), _pairs(40, 1)
    assert first == _pairs(40, 0)
    assert {pair.code for pair in first} != {pair.code for pair in second}
    assert not {pair.content for pair in first} & {pair.content for pair in second}


@pytest.mark.parametrize("name", dict(RUNS))
def test_every_problem_was_held_out_of_training(name):
    assert {digest(pair.code)[:10] for pair in _pairs(_HELD_OUT, 7)} == set(record(name)["held_out"])


@pytest.mark.parametrize(("name", "kind"), RUNS)
def test_the_shipped_config_is_the_one_that_was_trained(name, kind):
    config = read_train_config(kind, CONFIGS / f"demo-{kind}.toml", {}).model_dump(mode="json")
    trained = record(name)["settings"]
    shared = config.keys() & trained.keys()
    assert {key: config[key] for key in shared} == {key: trained[key] for key in shared}


def test_the_models_fit_in_12_mb():
    assert sum(file.stat().st_size for file in _MODELS.glob("*/*")) <= 12e6


@pytest.mark.parametrize("n", [0, 201])
def test_more_pairs_than_were_held_out_are_refused(n, tmp_path):
    with pytest.raises(api.InputError, match="give 1 to 200"):
        api.demo(output=tmp_path / "run", n=n)
    assert not (tmp_path / "run").exists()


def test_the_readme_shows_a_pair_that_the_narrator_tells(tmp_path):
    built = api.build(
        size="1x3", minimal=True, n=5, half="a", wordings=["conditionals"], output=tmp_path / "p"
    )
    cell = (CONFIGS.parents[1] / "README.md").read_text(encoding="utf-8").partition("</td></tr>")[0]
    code, story = cell.partition("```text\n")[2].split("```\n\n</td><td>")
    (pair,) = [pair for pair in rows(built.path) if code.strip() in pair["code"]]
    assert all(" ".join(part.split()) in pair["content"] for part in story.split("…"))
