"""Several runs in one report."""

import shutil

import pytest
from support.saved_runs import both, codes, only, pair, results, save

from concretize.core.records import Origin

FORMAL, NATURAL = "111111011110", "100101000110"


def shard(folder, number):
    start = 4 * (number - 1)
    rows = both(FORMAL[start : start + 4], NATURAL[start : start + 4], start=start)
    return save(folder / f"part{number}", rows, shard=(number, 3))


def test_shards_in_any_order_give_the_whole_run(tmp_path, summarise):
    whole = summarise(save(tmp_path / "whole", both(FORMAL, NATURAL)))
    assert summarise(*(shard(tmp_path, number) for number in (3, 1, 2))) == whole


def test_a_missing_shard_is_named(tmp_path, summarise):
    summary = summarise(shard(tmp_path, 1), shard(tmp_path, 3))
    assert "lacks 2/3." in only(summary["warnings"], code="missing_shards")["text"]
    assert not summary["complete"]


def test_a_call_in_two_runs_counts_once(tmp_path, summarise):
    run = save(tmp_path / "a", both(FORMAL, NATURAL))
    alone, twice = summarise(run), summarise(run, shutil.copytree(run, tmp_path / "b"))
    assert twice["cells"] == alone["cells"]
    assert "24 results" in only(twice["warnings"], code="repeated_calls")["text"]
    assert summarise(run, tmp_path / "b" / ".." / "a") == alone


def test_an_answer_replaces_a_failed_call_and_the_first_answer_stands(tmp_path, summarise):
    runs = [save(tmp_path / marks, results("natural", marks)) for marks in ("e1", "10")]
    summary = summarise(*runs)
    assert (only(summary["cells"])["correct"], only(summary["cells"])["error"]) == (2, 0)
    assert "(1 with another grade)" in only(summary["warnings"], code="repeated_calls")["text"]


@pytest.mark.parametrize(
    ("change", "name"),
    [
        ({"uses": {"m": {"sampling": {"temperature": 1}}}}, "m (temperature=1)"),
        ({"uses": {"m": {"revision": "new"}}}, "m (revision=new)"),
        ({"prompts": {"natural": "digest"}}, "m (b/run)"),
    ],
)
def test_other_settings_make_another_model(tmp_path, summarise, change, name):
    summary = summarise(
        save(tmp_path / "a/run", both("11", "11")), save(tmp_path / "b/run", both("11", "00"), **change)
    )
    assert {gap["model"]: gap["gap"]["value"] for gap in summary["gaps"]} == {"m": 0, name: 1}
    assert "different_settings" in codes(summary)


def test_methods_from_two_runs_are_paired(tmp_path, summarise):
    later = save(tmp_path / "b", results("abstract", "11"), prompts={"abstract": "digest"})
    summary = summarise(save(tmp_path / "a", both("11", "10")), later)
    assert only(summary["gains"])["gain"]["value"] == 0.5
    assert only(summary["models"])["prompts"] == {"abstract": "digest"}


@pytest.mark.parametrize(
    "other",
    [pair(0, content="Told otherwise."), pair(9, made=Origin(writer="narrator", wordings=("typos",)))],
)
def test_pairs_told_otherwise_make_another_set(tmp_path, summarise, other):
    later = save(tmp_path / "b", both("1", "0", start=int(other.id)), [other])
    summary = summarise(save(tmp_path / "a", both("1", "1")), later)
    gaps = {gap["set"]: gap["gap"]["value"] for gap in summary["gaps"] if not gap["pooled"]}
    assert gaps == {"int 1i3b": 0, "int 1i3b (b)": 1}
    assert "different_sets" in codes(summary)


def test_models_on_different_pairs_are_flagged(tmp_path, summarise):
    first = save(tmp_path / "a", both("111", "110", model="a"))
    assert "different_pairs" in codes(summarise(first, save(tmp_path / "b", both("11", "11", model="b"))))
    assert "different_pairs" not in codes(
        summarise(first, save(tmp_path / "c", both("000", "000", model="c")))
    )


def test_shards_may_each_have_their_own_server(tmp_path, summarise):
    def part(name, number, **sampling):
        uses = {name: {"sampling": sampling}}
        rows = both("1", "0", model=name, start=number)
        return save(tmp_path / f"{name[-1]}{number}", rows, uses=uses, shard=(number, 2))

    summary = summarise(part("server/m@http://a", 1), part("server/m@http://b", 2, max_tokens_lowered_to=900))
    assert (only(summary["gaps"])["pairs"], summary["complete"]) == (2, True)
    assert only(summary["models"])["sampling"] == {"max_tokens_lowered_to": 900}
    assert "several_servers" in codes(summary)
    assert len(summarise(part("server/m@http://a", 1), part("server/m@http://b", 1))["models"]) == 2
    assert len(summarise(part("server/m@http://a", 1), part("server/n@http://c", 2))["models"]) == 2
