import json
import re
import threading
from pathlib import Path

import pytest
from support import rows
from support.cli import concretize
from support.server import completion, error, prompt
from support.world import World, without_last_rule

import concretize as api
from concretize.models.caller import Caller
from concretize.puzzles.parse_story import code_text, story_text


def build(world, *flags, **roles):
    named = [
        part for role, name in roles.items() for part in (f"--{role.replace('_', '-')}", world.model(name))
    ]
    source = [] if "--family" in flags else ["--templates", world.file]
    return concretize("build", *source, *named, *flags, *([] if "-o" in flags else ["-o", "pairs.jsonl"]))


def kept(world, file="pairs.jsonl"):
    ids = [template.id for template in world.templates]
    return [ids.index(row["template_id"]) for row in rows(file)]


def funnel():
    return json.loads(Path("pairs.funnel.json").read_text())


def test_the_narrator_needs_no_model_and_leaves_one_file(tmp_path):
    built = api.build(output=tmp_path / "pairs.jsonl", family="int", n=4, seed=3)
    assert [path.name for path in tmp_path.iterdir()] == ["pairs.jsonl"]
    assert [row["code"] for row in rows(built.path)] == [t.code for t in api.generate("int", n=4, seed=3)]


def test_the_first_hard_pairs_are_kept_and_no_call_goes_to_a_later_template(world):
    ran = build(
        world, "--family", "sat", "-n", 2, translator="writer", back_translator="reader", solver="solver"
    )
    assert ran.status == 0
    assert kept(world) == [1, 3]
    assert world.calls("writer") == world.calls("reader") == {0: 1, 1: 1, 2: 1, 3: 1}
    assert world.calls("solver") == {0: 8, 1: 9, 2: 8, 3: 9}
    assert [row["stage"] for row in rows("pairs.rejected.jsonl")] == ["easy", "easy"]
    counts = [
        funnel()[step] for step in ("written", "well_formed", "faithful", "hard", "tokens_per_kept_pair")
    ]
    assert counts == [4, 4, 4, 2, 42 * 15 // 2]
    assert "315 for each kept pair" in ran.out
    assert {(r["model"], r["temperature"]) for r in world.server.requests} == {
        ("writer", 1),
        ("reader", 0),
        ("solver", 1),
    }


def test_the_back_translator_is_the_translator_and_never_sees_the_template(world):
    assert build(world, translator="writer").status == 0
    assert kept(world) == list(range(6))
    reading = [r for r in world.server.requests if "Final Z3 Code" in prompt(r)]
    assert [r["temperature"] for r in reading] == [0] * 6
    lines = {line for template in world.templates for line in template.code.splitlines()[2:]}
    assert not any(line in prompt(r) for r in reading for line in lines)


def test_all_stages_are_busy_at_once(world):
    rolling = threading.Event()

    def writer(i, text, request):
        assert i == 0 or rolling.wait(20)
        return story_text(*world.story(i, text))

    world.writer = writer
    world.solver = lambda i, text, request: rolling.set() or world.wrong(i)
    assert build(world, translator="writer", back_translator="reader", solver="solver").status == 0
    assert kept(world) == list(range(6))


@pytest.mark.parametrize("allow", [False, True])
def test_a_malformed_story_costs_no_further_call(world, allow):
    def writer(i, text, request):
        content, definitions = world.story(i, text)
        changes = [{"A1": ""}, {"A1": definitions["A2"]}, {}, {}, {}, {}][i]
        reply = story_text(content + " A1 holds." * (i == 2), definitions | changes)
        return completion(reply, "length" if i == 3 else "stop")

    world.writer = writer
    build(world, *["--allow-symbols"] * allow, translator="writer", back_translator="reader")
    assert kept(world) == sorted(world.calls("reader")) == [2] * allow + [4, 5]
    assert [row["made"]["quotes_symbols"] for row in rows("pairs.jsonl")] == [True] * allow + [False, False]
    assert (funnel()["tried"], funnel()["written"], funnel()["well_formed"]) == (6, 5, 2 + allow)
    assert "A1 and A2" in rows("pairs.rejected.jsonl")[1]["reason"]


def test_repairs_are_told_what_differs_and_are_bounded(world):
    def reader(i, text, request):
        mended = i > 1 or (i == 1 and "draft 1" in text)
        return code_text(world.templates[i].code if mended else without_last_rule(world.templates[i].code))

    world.reader = reader
    build(world, translator="writer", back_translator="reader", solver="solver")
    assert [world.calls("writer")[i] for i in range(3)] == [3, 2, 1]
    assert 0 not in world.calls("solver")
    assert rows("pairs.jsonl")[0]["made"]["repairs"] == 1
    dropped = world.templates[1].code.splitlines()[-1].removeprefix("solver.add(")[:-1]
    repair = next(
        prompt(r) for r in world.server.requests if r["model"] == "writer" and "Tale 1" in prompt(r)
    )
    assert dropped in repair.partition("not found in the story")[2]


def test_unreadable_code_is_the_readers_fault(world):
    world.reader = lambda i, text, _: (
        code_text(world.templates[i].code) if i and "earlier try" in text else "No."
    )
    build(world, translator="writer", back_translator="reader")
    assert kept(world) == [1, 2, 3, 4, 5]
    assert (world.calls("writer")[0], world.calls("reader")[0]) == (1, 2)


def test_cut_off_rollouts_make_no_puzzle_hard(world):
    world.solver = lambda i, *_: (
        completion(world.wrong(i), "length") if i < 3 else ["", world.wrong(i)][i % 2]
    )
    assert build(world, solver="solver").status == 0
    assert kept(world) == [3, 5]
    assert {row["stage"] for row in rows("pairs.rejected.jsonl")} == {"undecided"}


def test_the_control_and_the_auditor(world):
    world.solver = lambda i, text, _: (
        world.right(i) if i > 1 and world.templates[i].code in text else world.wrong(i)
    )
    world.reader = lambda i, *_: code_text(world.templates[i if i < 5 else 0].code)
    ran = build(world, "--control", solver="solver", auditor="reader")
    assert kept(world) == [2, 3, 4]
    assert sorted(world.calls("reader")) == [2, 3, 4, 5]
    assert [funnel()[step] for step in ("hard", "controlled", "audited")] == [6, 4, 3]
    assert "lost 1: the back-translation differs" in ran.out


def test_tellings_with_all_rollouts_give_easy_and_hard_stories_of_one_logic(world):
    from concretize.data.pairs import read_pairs

    world.writer = lambda i, text, r: story_text(f"Tale {i} of {r['seed']}.", world.story(i, text)[1])
    build(
        world, "--tellings", 3, "--all-rollouts", translator="writer", back_translator="reader", solver="coin"
    )
    both = read_pairs("pairs.jsonl", with_easy=True)
    assert len({pair.content for pair in both}) == len({pair.id for pair in both}) == 18
    assert {pair.difficulty.rollouts for pair in both} == {16}
    assert all(pair.difficulty.hard == (pair.difficulty.passes <= 7) for pair in both)
    assert {pair.difficulty.hard for pair in both} == {True, False}
    assert len({pair.made.background for pair in both if pair.cluster == both[0].cluster}) == 3


def test_concurrency_changes_neither_the_pairs_nor_the_calls(world):
    seen = []
    for concurrency in (1, 64):
        world.server.requests.clear()
        build(world, "-n", 2, "--concurrency", concurrency, "-o", f"{concurrency}.jsonl", solver="coin")
        seen.append(
            (Path(f"{concurrency}.jsonl").read_bytes(), sorted(r["seed"] for r in world.server.requests))
        )
    assert seen[0] == seen[1]
    assert len(rows("1.jsonl")) == 2


def test_a_failed_call_is_passed_over_and_asked_again(world):
    sound = world.solver
    world.solver = lambda i, *rest: error(400) if i == 1 else sound(i, *rest)
    assert build(world, "-n", 2, solver="solver").status == 3
    assert kept(world) == [3, 5]
    world.solver = sound
    world.server.requests.clear()
    assert build(world, "-n", 2, solver="solver").status == 0
    assert (kept(world), world.calls("solver")) == ([1, 3], {1: 9})
    world.server.stop()
    assert build(world, "-n", 2, solver="solver").status == 0


def test_a_budget_stop_is_continued_without_repeating_a_call(world):
    flags = ["--max-tokens", 10, "--max-tokens-total"]
    assert build(world, *flags, 2500, solver="solver").status in (0, 3)
    assert build(world, *flags, 100_000, solver="solver").status == 0
    assert kept(world) == [1, 3, 5]
    assert len(world.server.requests) == 3 * 8 + 3 * 9


def test_a_fatal_fault_leaves_an_earlier_output_alone(world):
    Path("pairs.jsonl").write_text("mine")
    world.solver = lambda *_: error(401)
    assert build(world, solver="solver").status == 2
    assert Path("pairs.jsonl").read_text() == "mine"


def test_it_stops_early_when_nothing_is_kept(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with World(tmp_path, n=60) as world:
        world.writer = lambda *_: "Once upon a time."
        ran = build(world, "--family", "sat", "-n", 500, translator="writer")
    assert ran.status == 2
    assert "50 of 50 were lost at 'well-formed', mostly because a definition is missing" in ran.err
    assert len(world.server.requests) == len(rows("pairs.rejected.jsonl")) == 50


def test_running_out_of_templates_is_a_normal_end(world):
    ran = build(world, "-n", 50, "--patience", 6, solver="perfect")
    assert (ran.status, rows("pairs.jsonl")) == (0, [])
    assert "lost at 'hard'" in ran.out


def test_lookahead_changes_no_pair(world):
    assert build(world, "-n", 1, "--lookahead", 5, solver="solver").status == 0
    assert kept(world) == [1]


@pytest.mark.parametrize("numbers", [(1, 2, 3), (0, 1, 2)])
def test_shards_join_into_the_whole(tmp_path, numbers):
    def lines(**shard):
        return api.build(output=tmp_path / "p.jsonl", n=11, tellings=2, **shard).path.read_text().splitlines()

    assert sorted(line for i in numbers for line in lines(shard=f"{i}/3")) == sorted(lines())


def test_a_dry_run_calls_and_writes_nothing(world, tmp_path):
    before = set(tmp_path.iterdir())
    ran = build(world, "--family", "sat", "-n", 500, "--dry-run", translator="writer", solver="solver")
    assert (ran.status, world.server.requests, set(tmp_path.iterdir())) == (0, [], before)
    assert world.templates[0].code in ran.out
    assert "at least 5,500" in ran.out


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--control"], "--control does nothing without --solver"),
        (["--wording", "fancy"], "'fancy' is not a wording"),
        (["--templates", "t.jsonl", "--size", "3x3"], "do not go together"),
        (["--translator", "batch/m@b", "--wording", "typos"], "do not go together"),
        (["--solver", "batch/m@b", "--max-passes", 16], "below --rollouts"),
        (["--solver", "gpt"], "gpt"),
        (["-n", 0], "-n 0: give a whole number from 1"),
        (["--size", "1x2", "-n", 999], "different templates"),
        (["--shard", "3/2"], "write I/N"),
        (["--templates", "out.jsonl"], "also an input"),
    ],
)
def test_bad_options(tmp_path, monkeypatch, flags, message):
    monkeypatch.chdir(tmp_path)
    ran = concretize("build", *flags, "-o", "out.jsonl")
    assert (ran.status, len(ran.err.splitlines()), list(tmp_path.iterdir())) == (2, 1, [])
    assert message in ran.err


def test_a_passing_fault_buys_no_stand_in(world):
    sound = world.solver
    world.solver = lambda i, text, request: (
        error(500) if i == 1 and request["seed"] % 4 == 0 else sound(i, text, request)
    )
    assert build(world, "-n", 2, "--retries", 0, solver="solver").status == 3
    assert kept(world) == [3]
    world.solver = sound
    assert build(world, "-n", 2, solver="solver").status == 0
    assert (kept(world), sorted(world.calls("solver"))) == ([1, 3], [0, 1, 2, 3])


def test_no_side_file_outlives_its_build(world):
    build(world, solver="solver")
    build(world)
    assert not Path("pairs.rejected.jsonl").exists()
    assert Path("pairs.journal.sqlite").exists()


@pytest.mark.parametrize(("command", "total"), [("build", 12), ("run", 18)])
def test_progress_projects_the_whole_job_and_not_only_the_calls_under_way(world, monkeypatch, command, total):
    lines, ask = [], Caller.ask

    async def watched(caller, *call):
        reply = await ask(caller, *call)
        lines.append(caller._line())
        return reply

    monkeypatch.setattr(Caller, "ask", watched)
    world.priced = lambda i, text, request: completion(world.writer(i, text, request), cost=1)
    model = world.model("priced")
    flags = ["--model", model, "--methods", "formal"] * (command == "run")
    concretize(
        command, "--templates", world.file, "--translator", model, *flags, "--concurrency", 1, "-o", "out"
    )
    assert abs(float(re.search(r"projected total ([\d.]+)", lines[2])[1]) - total) <= 1
    assert "projected" not in lines[-1]
