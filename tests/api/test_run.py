import json
from collections import Counter
from pathlib import Path

import pytest
from support import rows
from support.cli import concretize
from support.server import ScriptedServer, completion, error

import concretize as api
from concretize.api.config import read_config
from concretize.core.options import declared
from concretize.pipeline.options import RunOptions
from concretize.puzzles.methods import DEFAULT_METHODS
from concretize.puzzles.narrator import narrate
from concretize.puzzles.prompts import Prompts

PAPER = Path(__file__).parents[2] / "configs" / "paper.toml"


def run(world, *flags):
    return concretize(
        "run", "--model", world.model("solver"), "--methods", "formal,natural", "-o", "run", *flags
    )


@pytest.mark.parametrize(
    ("options", "sizes"),
    [({}, ["3x3", "3i3b", "3i3b3g"]), ({"preset": "paper"}, ["3x3", "3x5", "5x5", "3i3b", "3i3b3g"])],
)
def test_the_sets(tmp_path, options, sizes):
    with ScriptedServer(lambda request: "No idea.") as server:
        api.run(server.model(), output=tmp_path, n=1, methods="formal", int_max=8, **options)
    assert [row["size"] for row in rows(tmp_path / "pairs.jsonl")] == sizes


def test_a_hard_set_stands_beside_an_unfiltered_one_and_rollouts_are_not_reused(world):
    roles = ["--translator", world.model("writer"), "--solver", world.model("solver")]
    assert run(world, "--family", "sat", "-n", 2, *roles, "--temperature", 1).status == 0
    sets = [(row.get("set"), world.index(row["content"])) for row in rows("run/pairs.jsonl")]
    assert sets == [(None, 1), (None, 3), ("sat 3x3 unfiltered", 0), ("sat 3x3 unfiltered", 1)]
    assert world.calls("writer") == {0: 2, 1: 2, 2: 2, 3: 2}
    assert world.calls("solver") == {0: 8 + 2, 1: 9 + 2, 2: 8, 3: 9 + 2}
    assert any("inflate" in w["text"] for w in json.loads(Path("run/summary.json").read_text())["warnings"])


def test_a_run_can_grow_but_not_change(world):
    for n in (2, 4):
        assert run(world, "--family", "sat", "-n", n).status == 0
    assert len(world.server.requests) == len(rows("run/results.jsonl")) == 8
    for flags in (["-n", 3], ["-n", 4, "--seed", 1], ["-n", 4, "--wording", "typos"]):
        assert "other pairs" in run(world, "--family", "sat", *flags).err
    assert len(world.server.requests) == len(rows("run/results.jsonl")) == 8


def test_each_set_and_role_has_its_own_settings(world, monkeypatch):
    monkeypatch.setenv("COIN_KEY", "coin-secret")
    Path("conf").mkdir()
    Path("conf/own.jsonl").write_bytes(world.file.read_bytes())
    Path("conf/run.toml").write_text(f"""
        solver = {{ top_p = 0.9 }}
        [[sets]]
        family = "sat"
        solver = "{world.model("solver")}"
        [[sets]]
        templates = "own.jsonl"
        solver = {{ name = "{world.model("coin")}", key_env = "COIN_KEY", extra = {{ top_k = 5 }} }}
    """)
    flags = ["--config", "conf/run.toml", "-n", 1, "--unfiltered", 0, "--set", "solver.headers.X-Team=evals"]
    assert run(world, *flags).status == 0
    sent = {
        (r["model"], r["top_p"], r.get("top_k"), h.get("x-team"), "coin-secret" in h.get("authorization", ""))
        for r, h in zip(world.server.requests, world.server.headers, strict=True)
    }
    assert sent == {
        ("solver", 0.9, None, "evals", False),
        ("coin", 0.9, 5, "evals", True),
        ("solver", 1, None, None, False),
    }
    assert Counter(row.get("set") for row in rows("run/pairs.jsonl")) == {None: 1, "own": 1}


def test_one_key_is_not_sent_to_two_hosts(world, monkeypatch):
    monkeypatch.setenv("KEY", "secret")
    with ScriptedServer(lambda request: "") as other:
        ran = run(world, "--solver", other.model(), "--key-env", "KEY")
    assert (ran.status, world.server.requests, other.requests) == (2, [], [])
    assert "--set ROLE.key_env" in ran.err


def test_the_papers_config_repairs_no_story_and_promises_no_single_solution():
    options = read_config(PAPER, declared(RunOptions)).options
    pair = narrate(next(api.generate()))
    prompts = [Prompts.load(options["prompts"]).solve(pair, method) for method in DEFAULT_METHODS]
    assert "exactly one solution" in api.prompt(pair, "natural")
    assert (options["repairs"], [text for text in prompts if "exactly one solution" in text]) == (0, [])


def test_the_papers_experiment_can_be_planned(tmp_path):
    ran = concretize("run", "--config", PAPER, "-n", 20, "--dry-run", "-o", tmp_path / "run")
    assert (ran.status, list(tmp_path.iterdir())) == (0, [])
    assert "1,100 or more to build, and up to 4,000 to evaluate 200 pairs" in ran.out


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[modle]", "'modle' is not a setting"),
        ("[model]\ntemprature = 1", "'temprature' is not a setting"),
        ("[limits]\nconcurrency = 0", "correct 'concurrency'"),
        ("[[sets]]\nsise = '3x3'", "'sise' is not a setting"),
        ("model = ", "not valid TOML"),
    ],
)
def test_a_bad_config(world, text, message):
    Path("run.toml").write_text(text)
    ran = run(world, "--config", "run.toml")
    assert (ran.status, len(ran.err.splitlines())) == (2, 1)
    assert message in ran.err


def test_a_roles_key_is_not_sent_to_two_hosts_either(world):
    with ScriptedServer(lambda request: "") as other:
        ran = run(world, "--model", other.model(), "--set", "model.key_env=HOME")
    assert (ran.status, world.server.requests, other.requests) == (2, [], [])


@pytest.mark.parametrize(
    "setting", ["solver.top_p=0.5", "model.name=hf/other", "modle.top_p=1", "model.headers=x"]
)
def test_a_setting_that_would_do_nothing_is_refused(world, setting):
    assert run(world, "--set", setting).err.startswith("error: --set")


def test_other_templates_in_the_same_file_are_refused(world):
    run(world, "--templates", world.file)
    lines = world.file.read_text().splitlines(keepends=True)
    world.file.write_text("".join(lines[:2]))
    assert "other pairs" in run(world, "--templates", world.file, "-n", 6).err
    assert len(rows("run/results.jsonl")) == 12


def test_a_story_that_is_no_longer_cut_off_takes_its_place(world):
    sound = world.writer
    world.writer = lambda i, text, r: (
        completion("", "length") if i == 0 and r["max_tokens"] < 99 else sound(i, text, r)
    )
    for cap, expected in ((50, [1, 2]), (100, [0, 1])):
        flags = ["--family", "sat", "-n", 2, "--translator", world.model("writer"), "--max-tokens", cap]
        assert run(world, *flags).status == 0
        assert [world.index(row["content"]) for row in rows("run/pairs.jsonl")] == expected


def test_a_bad_key_for_the_evaluated_model_stops_the_build(world):
    world.solver = lambda *_: error(401)
    ran = run(world, "--templates", world.file, "--translator", world.model("writer"), "--concurrency", 1)
    assert ran.status == 2
    assert world.calls("writer").total() < 12


def test_each_hard_set_of_a_joint_report_is_pointed_to_its_own_unfiltered_sample(world, tmp_path):
    world.other = world.solver
    for name, told in [("solver", []), ("other", ["--translator", world.model("writer")])]:
        flags = ["--templates", world.file, "-n", 1, *told, "--solver", world.model(name)]
        concretize(
            "run", *flags, "--model", world.model("solver"), "--methods", "natural", "-o", tmp_path / name
        )
    said = " ".join(concretize("report", tmp_path / "solver", tmp_path / "other").out.split())
    assert "Compare with sat 3x3 unfiltered (other)." in said


def test_a_dry_run_counts_own_problems_of_many_sizes_as_the_one_set_that_is_reported(tmp_path):
    for size in range(2, 14):
        clauses = "".join(f"{variable} 0\n" for variable in range(1, size + 1))
        (tmp_path / f"{size}.cnf").write_text(f"p cnf {size} {size}\n{clauses}")
    model = api.Model(name="silent", function=lambda messages: "")
    options = {"templates": tmp_path, "methods": "formal,natural", "output": tmp_path / "run"}
    plan = api.run(model, dry_run=True, **options)
    assert "custom, n = 12:" in plan.terminal and plan.smallest_gap is not None
    assert [(gap["set"], gap["pairs"]) for gap in api.run(model, **options).summary["gaps"]] == [
        ("custom", 12)
    ]
