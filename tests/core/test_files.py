import json
import subprocess
import sys

import pytest

from concretize import InputError, Unfinished
from concretize.core.files import (
    json_line,
    locked,
    quick_json_line,
    read_json,
    read_jsonl,
    read_text,
    read_toml,
    write_jsonl,
    writing,
)
from concretize.core.seeds import Rng


def test_a_failed_write_leaves_the_old_file_and_no_scratch(tmp_path):
    def rows():
        yield {"a": 2}
        raise OSError("the disk is full")

    path = tmp_path / "rows.jsonl"
    write_jsonl(path, [{"a": 1}])
    with pytest.raises(OSError, match="full"):
        write_jsonl(path, rows())
    assert (path.read_text(), list(tmp_path.iterdir())) == ('{"format": 1, "a": 1}\n', [path])


def test_any_text_survives_and_stays_on_one_line(tmp_path):
    text = "caf\u00e9 \u2028 \x85 \x00 \ud800 \r\n"
    write_jsonl(tmp_path / "a.jsonl", [{"text": text}])
    (line,) = (tmp_path / "a.jsonl").read_text(encoding="utf-8").splitlines()
    assert json.loads(line)["text"] == text


def test_joined_files_keep_their_line_numbers(tmp_path):
    (tmp_path / "a.jsonl").write_bytes('\ufeff{"a": 1}\r\n\r\n\ufeff{"a": 2}'.encode())
    assert list(read_jsonl(tmp_path / "a.jsonl")) == [(1, {"a": 1}), (3, {"a": 2})]


@pytest.mark.parametrize(
    ("data", "message"),
    [(b'{"a": "\xe9"}', "UTF-8"), (b"[" * 100_000, "not valid JSON"), (b'{"a": "b', "Unterminated string.;")],
)
def test_bad_bytes(tmp_path, data, message):
    (tmp_path / "a.jsonl").write_bytes(data)
    with pytest.raises(InputError, match=message):
        list(read_jsonl(tmp_path / "a.jsonl"))


def test_a_json_file_past_the_limit_is_refused_unread(tmp_path):
    with (tmp_path / "a.json").open("wb") as sparse:
        sparse.truncate(2**31 + 1)
    with pytest.raises(InputError, match="2 GiB"):
        read_json(tmp_path / "a.json")


def test_only_a_runs_own_results_may_have_a_line_past_the_limit(tmp_path, monkeypatch):
    monkeypatch.setattr("concretize.core.files.MAX_LINE", 50)
    for name in ("results.jsonl", "pairs.jsonl"):
        write_jsonl(tmp_path / name, [{"reply": "x" * 60}])
    assert [row["reply"] for _, row in read_jsonl(tmp_path / "results.jsonl")] == ["x" * 60]
    with pytest.raises(InputError, match="line 1: is longer than the limit"):
        list(read_jsonl(tmp_path / "pairs.jsonl"))


def test_a_second_holder_is_turned_away(tmp_path):
    with locked(tmp_path / "lock", tmp_path), pytest.raises(Unfinished), locked(tmp_path / "lock", tmp_path):
        pass


def test_random_choices_are_the_same_in_another_process():
    code = "from concretize.core.seeds import Rng; print(Rng('a', {'x': 1, 'y': 2}).shuffled(range(9)))"
    other = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, env={"PYTHONHASHSEED": "7"}
    )
    assert other.stdout.strip() == str(Rng("a", {"y": 2, "x": 1}).shuffled(range(9)))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
def test_each_unicode_encoding_gives_the_same_text(tmp_path, encoding):
    (tmp_path / "a").write_bytes("caf\u00e9\r\n\u4e2d".encode(encoding))
    assert read_text(tmp_path / "a") == "caf\u00e9\n\u4e2d"


def test_comments_in_another_encoding_can_be_passed_over(tmp_path):
    (tmp_path / "a").write_bytes("c M\u00fcller\n1 0".encode("latin-1"))
    assert read_text(tmp_path / "a", errors="replace") == "c M\ufffdller\n1 0"


@pytest.mark.parametrize("value", ["[" * 100_000, "{a=" * 100_000, "9" * 5000, "= ="])
def test_toml_that_cannot_be_read_gets_one_line(tmp_path, value):
    (tmp_path / "a.toml").write_text(f"a = {value}")
    with pytest.raises(InputError, match=r"a\.toml: is (nested too deeply|not valid TOML)"):
        read_toml(tmp_path / "a.toml")


def test_the_next_write_removes_a_killed_writers_scratch_but_not_a_live_ones(tmp_path):
    path = tmp_path / "rows[1].jsonl"
    killed = (
        "import os, sys; from concretize.core.files import writing\nwith writing(sys.argv[1]): os._exit(9)"
    )
    subprocess.run([sys.executable, "-c", killed, path])
    assert len(list(tmp_path.iterdir())) == 1
    with writing(path) as live:
        write_jsonl(path, [{"a": 1}])
        live.write("the later one")
    assert (path.read_text(), list(tmp_path.iterdir())) == ("the later one", [path])


def test_a_fault_in_a_json_file_is_placed_on_its_line(tmp_path):
    (tmp_path / "a.json").write_text('{\n "a": 1\n "b": 2\n}')
    with pytest.raises(InputError, match=r"a\.json, line 3: is not valid JSON"):
        read_json(tmp_path / "a.json")


@pytest.mark.parametrize("text", ['a,\n"b": \\', "\x00\x1f\x7f\b\f\t\r", "é\x85\u2028😀", "\udcff"])
def test_the_quick_line_has_the_same_bytes(text):
    row = {text: [text, {}, [], {"n": -(10**30), "none": None}], "values": {"a": True, "b": False}}
    assert quick_json_line(row) == json_line(row)


def test_a_seed_given_as_json_is_the_same_seed():
    assert Rng.from_json('["\\u00e9",3]').random() == Rng("é", 3).random()
