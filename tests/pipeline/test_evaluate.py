import asyncio
import json
from collections import Counter
from pathlib import Path

import pytest
from support import rows
from support.cli import concretize
from support.server import ScriptedServer, completion, error, prompt

import concretize as api
from concretize.core.records import write_records

TWO = ("--methods", "formal,natural")


def evaluate(world, name, *flags):
    return concretize("eval", world.pairs, "--model", world.model(name), "-o", "run", *flags)


def results():
    return rows("run/results.jsonl")


def manifest():
    return json.loads(Path("run/run.json").read_text())


def test_every_call_has_its_row_in_input_order(world):
    assert evaluate(world, "perfect", "--samples", 2).status == 0
    methods = ("formal", "natural", "abstract", "z3")
    expected = [
        (pair.id, method, k, "correct") for pair in world.narrated for method in methods for k in (0, 1)
    ]
    assert [(row["id"], row["method"], row["sample"], row["status"]) for row in results()] == expected
    assert {request["temperature"] for request in world.server.requests} == {0}
    assert {"report.html", "summary.json"} <= {path.name for path in Path("run").iterdir()}


def test_work_goes_pair_by_pair_across_the_sets(world):
    write_records(
        world.pairs, [p.model_copy(update={"set": "ab"[i > 2]}) for i, p in enumerate(world.narrated)]
    )
    evaluate(world, "perfect", *TWO, "--concurrency", 1)
    assert [world.index(prompt(r)) for r in world.server.requests] == [0, 0, 3, 3, 1, 1, 4, 4, 2, 2, 5, 5]
    assert [row["id"] for row in results()][::2] == [pair.id for pair in world.narrated]


def test_a_failed_call_is_no_wrong_answer_and_is_asked_again(world):
    sound = world.perfect
    world.perfect = lambda i, *rest: error(400) if i == 2 else sound(i, *rest)
    ran = evaluate(world, "perfect", *TWO)
    assert (ran.status, Counter(row["status"] for row in results())) == (3, {"correct": 10, "error": 2})
    assert "100.0" in ran.out
    world.perfect = sound
    assert evaluate(world, "perfect", *TWO).status == 0
    assert (len(world.server.requests), {row["status"] for row in results()}) == (14, {"correct"})


def test_a_finished_run_repeats_with_the_server_off(world):
    evaluate(world, "solver")
    before = Path("run/results.jsonl").read_bytes(), Path("run/summary.json").read_bytes()
    world.server.stop()
    assert evaluate(world, "solver").status == 0
    assert (Path("run/results.jsonl").read_bytes(), Path("run/summary.json").read_bytes()) == before


def test_a_higher_cap_asks_only_what_was_cut_off(world):
    def wordy(i, text, request):
        cap = request.get("max_tokens") or request["max_completion_tokens"]
        return completion("Hm", "length", completion_tokens=cap) if i == 0 and cap < 99 else world.right(i)

    world.wordy = wordy
    evaluate(world, "wordy", *TWO, "--max-tokens", 50)
    assert Counter(row["status"] for row in results()) == {"correct": 10, "truncated": 2}
    evaluate(world, "wordy", *TWO, "--max-tokens", 100)
    assert (len(world.server.requests), {row["status"] for row in results()}) == (14, {"correct"})


def test_a_run_grows_by_models_methods_and_pairs(world):
    write_records(world.pairs, world.narrated[:3])
    evaluate(world, "perfect", "--methods", "formal")
    evaluate(world, "perfect", "--methods", "natural")
    write_records(world.pairs, world.narrated)
    assert evaluate(world, "solver", *TWO).status == 0
    assert Counter(row["model"] for row in results()) == {
        world.model("perfect"): 6,
        world.model("solver"): 12,
    }
    assert (manifest()["methods"], manifest()["pending"]) == (["formal", "natural"], 6)


def test_other_settings_are_never_mixed(world, caplog):
    evaluate(world, "perfect", *TWO)
    evaluate(world, "perfect", "--methods", "formal", "--temperature", 0.6)
    assert {row["method"] for row in results()} == {"formal"}
    assert manifest()["models"][0]["sampling"]["temperature"] == 0.6
    assert "were replaced" in caplog.text


@pytest.mark.parametrize("change", [{"id": "other"}, {"content": "Another story."}])
def test_a_folder_of_other_pairs_is_refused(world, change):
    evaluate(world, "perfect", *TWO)
    before = Path("run/results.jsonl").read_bytes()
    write_records(world.pairs, [world.narrated[0].model_copy(update=change), *world.narrated[1:]])
    ran = evaluate(world, "perfect", *TWO)
    assert (ran.status, Path("run/results.jsonl").read_bytes()) == (2, before)
    assert "other pairs" in ran.err


def test_a_fatal_fault_loses_no_earlier_result(world):
    evaluate(world, "perfect", *TWO)
    before = results()
    world.typo = lambda *_: error(401)
    assert evaluate(world, "typo").status == 2
    assert results() == before


def test_a_judge_labels_only_wrong_answers_without_code(world):
    world.judge = lambda i, *_: {1: "**Verdict:** Misunderstood", 3: "Verdict: unsolved", 5: "Hard to say."}[
        i
    ]
    evaluate(world, "solver", *TWO, "--judge", world.model("judge"), "--temperature", 0.5)
    labels = [(row["cause"], row.get("judge")) for row in results() if row["status"] == "wrong"]
    judge = world.model("judge")
    assert labels == [("misunderstood", judge), ("unsolved", judge), ("unclassified", None)]
    assert [r["temperature"] for r in world.server.requests if r["model"] == "judge"] == [0, 0, 0]


def test_a_dry_run_counts_only_what_is_not_paid_for(world):
    plan = api.evaluate(world.pairs, world.model("perfect"), output="run", dry_run=True)
    assert (plan.calls, world.server.requests, Path("run").exists()) == (24, [], False)
    assert world.narrated[0].content in plan.prompt
    evaluate(world, "perfect", *TWO)
    assert "Calls to pay for: 12" in evaluate(world, "perfect", "--dry-run").out


def test_shards_merge_into_the_whole(world):
    def table(*runs):
        return api.write_report(runs, output="merged").terminal

    for name, shard in (("a", "1/2"), ("b", "2/2"), ("whole", None)):
        api.evaluate(world.pairs, world.model("solver"), output=name, shard=shard)
    assert len(rows("a/results.jsonl")) == 12
    assert table("a", "b") == table("whole")


def test_it_works_where_an_event_loop_is_running(world):
    async def notebook():
        return api.evaluate(world.narrated, world.model("perfect"), output="run", methods=["formal"])

    assert asyncio.run(notebook()).page.is_file()


def test_a_file_from_windows_reads_like_a_clean_one(world):
    text = world.pairs.read_text().replace("\n", "\r\n\r\n")
    for encoding in ("utf-8-sig", "utf-16"):
        world.pairs.write_bytes(text.encode(encoding))
        assert evaluate(world, "perfect", *TWO).status == 0
    assert len(world.server.requests) == len(results()) == 12


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda row: "{", "not valid JSON"),
        (lambda row: "[]", "not a JSON object"),
        (lambda row: row | {"format": 3}, "upgrade concretize"),
        (lambda row: {k: v for k, v in row.items() if k != "content"}, "'content' is missing"),
        (lambda row: {k: row[k] for k in ("id", "family", "size", "code", "solution")}, "build --templates"),
        (lambda row: row | {"definitions": {}}, "lack A1"),
        (lambda row: row | {"code": "import os"}, "unreadable"),
        (lambda row: row | {"solution": row["solution"] | {"A1": not row["solution"]["A1"]}}, "breaks"),
        (lambda row: row | {"solution": row["solution"] | {"A1": "True"}}, "disagree on the variable A1"),
        (lambda row: row | {"solution": row["solution"] | {"Z9": True}}, "Z9"),
        (lambda row: row, "used twice"),
    ],
)
def test_a_bad_row_is_named_before_any_call(world, spoil, message):
    bad = spoil(world.narrated[0].row())
    with world.pairs.open("a") as file:
        print(bad if isinstance(bad, str) else json.dumps(bad), file=file)
    ran = evaluate(world, "perfect")
    assert (ran.status, len(ran.err.splitlines()), world.server.requests) == (2, 1, [])
    assert "narrated.jsonl, line 7" in ran.err
    assert message in ran.err


def test_cut_off_replies_still_count_until_they_are_asked_again(world):
    world.wordy = lambda i, *_: completion("Hm", "length", completion_tokens=50) if i < 3 else world.right(i)
    evaluate(world, "wordy", *TWO, "--max-tokens", 50)
    assert evaluate(world, "wordy", *TWO, "--max-tokens", 5000, "--max-tokens-total", 1000).status == 3
    assert Counter(row["status"] for row in results()) == {"correct": 6, "truncated": 6}
    assert manifest()["pending"] == 6


def test_weights_with_a_revision_may_move_to_another_server(world):
    evaluate(world, "perfect", *TWO, "--revision", "v1")
    with ScriptedServer(lambda request: "") as moved:
        world.model = moved.model
        assert evaluate(world, "perfect", *TWO, "--revision", "v1").status == 0
    assert (moved.requests, Counter(row["model"] for row in results())) == ([], {moved.model("perfect"): 12})


def test_no_room_for_the_rows_stops_cleanly_and_loses_no_call(world, monkeypatch):
    from concretize.runs.results import Results

    def cramped(self, *arguments, made=Results.__init__):
        made(self, *arguments)
        self._db.execute("PRAGMA max_page_count = 4")

    world.wordy = lambda i, *_: "Let me think. " * 1000 + "\n" + world.right(i)
    with monkeypatch.context() as patch:
        patch.setattr(Results, "__init__", cramped)
        ran = evaluate(world, "wordy", *TWO)
    assert (ran.status, "free some space" in ran.err) == (3, True)
    assert evaluate(world, "wordy", *TWO).status == 0
    assert len(world.server.requests) == len(results()) == 12


def test_a_users_pair_with_a_second_solution_is_refused_before_any_call(world, tmp_path):
    pair = {
        "id": "p",
        "family": "custom",
        "size": "2b",
        "solution": {"a": True, "b": True},
        "content": "A tale.",
    }
    pair |= {"definitions": {"a": "Lamp on.", "b": "Gate shut."}}
    code = "a, b = Bools('a b')\nsolver = Solver()\nsolver.add(a)\nsolver.add(Or(a, b))\n"
    (tmp_path / "own.jsonl").write_text(json.dumps(pair | {"code": code}))
    ran = concretize(
        "eval", tmp_path / "own.jsonl", "--model", world.model("perfect"), "-o", tmp_path / "run"
    )
    assert (ran.status, world.server.requests) == (2, [])
    assert "line 1: its code has more than one solution (b may also be False)" in ran.err


@pytest.mark.parametrize("cut", ["<think>First, A1", ""])
def test_a_higher_cap_asks_again_what_a_server_cut_off_and_called_stop(world, tmp_path, cut):
    def capped(i, text, request):
        return completion(cut if request["max_tokens"] == 100 else world.right(i), completion_tokens=100)

    world.capped = capped
    for cap, status in [(100, "truncated"), (200, "correct")]:
        flags = ["--model", world.model("capped"), "--methods", "formal", "--max-tokens", cap]
        concretize("eval", world.pairs, *flags, "-o", tmp_path / "run")
        assert {row["status"] for row in rows(tmp_path / "run" / "results.jsonl")} == {status}


def test_an_empty_account_behind_a_gateway_stops_at_once(world, tmp_path):
    world.broke = lambda *_: error(400, "Your credit balance is too low to access the API.")
    ran = concretize(
        "eval", world.pairs, "--model", world.model("broke"), "--concurrency", 1, "-o", tmp_path / "run"
    )
    assert (ran.status, len(world.server.requests)) == (2, 1)
    assert "out of credit" in ran.err
