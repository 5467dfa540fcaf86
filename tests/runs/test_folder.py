import json
import shutil
from pathlib import Path

import pytest
from support import rows
from support.cli import concretize
from support.server import error

import concretize as api


def evaluate(world, *flags, name="perfect"):
    return concretize(
        "eval", world.pairs, "--model", world.model(name), "--methods", "formal", "-o", "run", *flags
    )


def graded():
    return {(row["model"], row["status"]) for row in rows("run/results.jsonl")}


@pytest.mark.parametrize("flags", [(), ("--dry-run",), ("--label", "renamed")])
@pytest.mark.parametrize("leftover", [None, b""])
def test_a_folder_without_its_journal_is_refused_and_left_whole(world, flags, leftover):
    evaluate(world)
    before, calls = Path("run/results.jsonl").read_bytes(), len(world.server.requests)
    Path("run/journal.sqlite").unlink()
    if leftover is not None:
        Path("run/journal.sqlite").write_bytes(leftover)
    ran = evaluate(world, *flags)
    assert (ran.status, "copy that file too" in ran.err) == (2, True)
    assert (Path("run/results.jsonl").read_bytes(), len(world.server.requests)) == (before, calls)


def test_a_new_model_may_join_a_folder_without_its_journal_and_the_old_one_is_still_refused(world):
    evaluate(world)
    Path("run/journal.sqlite").unlink()
    assert evaluate(world, name="solver").status == 0
    assert graded() == {(world.model(name), "correct") for name in ("perfect", "solver")}
    assert evaluate(world).status == 2


@pytest.mark.parametrize("end", [b"", b"\xc3"])
@pytest.mark.parametrize(
    "command",
    [
        ("eval", "PAIRS", "--methods", "formal"),
        ("diagnose", "--size", "2x2", "-n", 2, "--wording", "padding"),
        ("ladder", "--family", "sat", "--calls", 12),
    ],
)
def test_results_cut_in_mid_line_are_reported_as_unfinished_and_restored_with_no_call(world, command, end):
    world.index, world.perfect = lambda _: 0, lambda *_: "I cannot tell."
    command = [world.pairs if word == "PAIRS" else word for word in command]
    command += ["--model", world.model("perfect"), "-o", "run"]
    assert concretize(*command).status == 0
    results, calls = Path("run/results.jsonl"), len(world.server.requests)
    whole = results.read_bytes()
    results.write_bytes(whole[:-20] + end)
    assert "unfinished" in [warning["code"] for warning in api.write_report("run").summary["warnings"]]
    assert concretize(*command).status == 0
    assert (results.read_bytes(), len(world.server.requests)) == (whole, calls)


def test_a_damaged_row_before_the_last_is_refused(world):
    evaluate(world)
    results = Path("run/results.jsonl")
    results.write_bytes(damaged := results.read_bytes()[20:])
    ran = evaluate(world)
    assert (ran.status, "results.jsonl, line 1" in ran.err, results.read_bytes()) == (2, True, damaged)


def test_a_failed_call_does_not_replace_a_graded_row(world):
    evaluate(world)
    shutil.copy("run/journal.sqlite", "older.sqlite")
    evaluate(world, "--samples", 2, "--temperature", 0)
    shutil.copy("older.sqlite", "run/journal.sqlite")
    world.perfect = lambda *_: error(400)
    assert evaluate(world, "--samples", 2).status == 3
    assert [row["status"] for row in rows("run/results.jsonl")] == ["correct"] * 12


def test_a_build_without_its_journal_is_refused(world):
    options = {"templates": world.file, "translator": world.model("writer"), "output": "pairs.jsonl"}
    api.build(**options)
    Path("pairs.journal.sqlite").unlink()
    with pytest.raises(api.InputError, match="paid for again"):
        api.build(**options)
    assert len(rows("pairs.jsonl")) == 6


def test_a_run_does_not_pay_for_its_build_again_when_a_new_model_joins_without_the_journal(world):
    options = {"templates": world.file, "translator": world.model("writer"), "output": "run"}
    api.run(world.model("perfect"), methods="formal", **options)
    Path("run/journal.sqlite").unlink()
    calls = len(world.server.requests)
    with pytest.raises(api.InputError, match="paid for again"):
        api.run(world.model("solver"), methods="formal", **options)
    assert len(world.server.requests) == calls


def test_a_log_that_a_kill_left_is_read_in_place_and_not_copied(world, monkeypatch):
    evaluate(world)
    Path("run/journal.sqlite-wal").touch()
    monkeypatch.setattr("tempfile.tempdir", "no-such-folder")
    assert (evaluate(world).status, len(world.server.requests)) == (0, 6)


def test_a_resumed_run_removes_scratch_files(world):
    evaluate(world)
    Path("run/.table9.csv.0123abcd.tmp").write_text("half")
    Path("run/.notes.tmp").write_text("a user's")
    evaluate(world)
    assert [path.name for path in Path("run").glob(".*.tmp")] == [".notes.tmp"]


def test_labels_keep_two_settings_of_one_model_apart_and_a_new_label_renames(world, caplog):
    evaluate(world, "--label", "low", "--reasoning-effort", "low")
    evaluate(world, "--label", "high", "--reasoning-effort", "high")
    assert graded() == {("low", "correct"), ("high", "correct")}
    evaluate(world, "--label", "quick", "--reasoning-effort", "low")
    assert graded() == {("quick", "correct"), ("high", "correct")}
    assert (len(world.server.requests), "give each a --revision" in caplog.text) == (12, True)
    assert json.loads(Path("run/run.json").read_text())["pending"] == 0


def test_a_label_that_moves_to_another_model_keeps_none_of_the_old_rows(world):
    evaluate(world, "--label", "mine", "--methods", "formal,natural")
    evaluate(world, "--label", "mine", name="solver")
    assert {row["method"] for row in rows("run/results.jsonl")} == {"formal"}
