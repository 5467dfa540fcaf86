import gzip
import json

import pytest
from support import rows
from support.asking import ask
from support.server import completion, prompt

from concretize.core.errors import InputError, Unfinished
from concretize.models import calls
from concretize.models.batch import files


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "the batch"


def requests(folder):
    return [row for path in sorted(folder.glob("requests-*.jsonl")) for row in rows(path)]


def answered(request, text=None, **options):
    body = completion(text or prompt(request["body"]).upper(), **options).body
    return {
        "id": "b",
        "custom_id": request["custom_id"],
        "response": {"status_code": 200, "body": body},
        "error": None,
    }


def refused(request, message, **fields):
    response = {"status_code": 400, "body": {"error": {"message": message, **fields}}}
    return {"custom_id": request["custom_id"], "response": response, "error": None}


def save(path, answers, encoding="utf-8", end="\n"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes("".join(json.dumps(answer) + end for answer in answers).encode(encoding))


def test_calls_are_written_once_and_their_answers_picked_up(journal, folder):
    first = ask(journal, f"batch/lab/m@{folder}", "abca")
    (file,) = folder.iterdir()
    assert isinstance(first.error, Unfinished)
    assert f"{file.name} (3 calls)" in str(first.error)
    assert f"vllm run-batch -i '{file}'" in str(first.error)
    request = rows(file)[0]
    assert request.keys() == {"custom_id", "method", "url", "body"}
    assert (request["method"], request["url"], request["body"]["model"]) == (
        "POST",
        "/v1/chat/completions",
        "lab/m",
    )
    assert len(request["custom_id"]) <= 64

    second = ask(journal, f"batch/lab/m@{folder}", "abca")
    assert (list(folder.iterdir()), "do not submit those twice" in str(second.error)) == ([file], True)

    save(folder / "output", map(answered, reversed(rows(file))))
    third = ask(journal, f"batch/lab/m@{folder}", "abca")
    assert (third.texts, third.error) == (list("ABCA"), None)
    assert ask(journal, f"batch/lab/m@{folder}-gone", "abca").texts == list("ABCA")


def test_answer_files_are_read_as_they_come(journal, folder):
    ask(journal, f"batch/m@{folder}", "abcde")
    a, b, c, d, _ = requests(folder)
    save(
        folder / "1.txt", [refused(a, "expired"), answered(a), answered(a, "again")], "utf-8-sig", "\r\n\r\n"
    )
    save(
        folder / "downloads" / "2.json", [answered(b), answered({**b, "custom_id": "another run"})], "utf-16"
    )
    (folder / "3.jsonl").write_text(json.dumps(answered(c)) + "\n" + json.dumps(answered(d))[:70])
    (folder / "picture.png").write_bytes(bytes(range(256)))
    asked = ask(journal, f"batch/m@{folder}", "abcde")
    assert asked.texts == ["A", "B", "C", "CallDeferred", "CallDeferred"]
    assert "3.jsonl, line 2 could not be read" in str(asked.error)
    assert len(requests(folder)) == 5


@pytest.mark.parametrize(
    "failure",
    [
        {"response": None, "error": {"code": "batch_expired", "message": "too late"}},
        {"response": {"status_code": 500, "body": {"error": {"message": "too late"}}}, "error": None},
        {"response": {"status_code": 400, "body": None}, "error": {"error": {"message": "too late"}}},
        {"response": {"status_code": 400}, "error": "too late"},
    ],
)
def test_an_error_fails_its_call_and_puts_it_in_one_new_file(journal, folder, failure):
    ask(journal, f"batch/m@{folder}")
    save(folder / "errors.jsonl", [{"custom_id": requests(folder)[0]["custom_id"], **failure}])
    (failed,) = ask(journal, f"batch/m@{folder}").outcomes
    assert (str(failed), failed.lasting) == (
        "too late",
        (failure["response"] or {}).get("status_code") == 400,
    )
    assert ask(journal, f"batch/m@{folder}").texts == ["CallDeferred"]
    old, new = requests(folder)
    assert old["custom_id"] != new["custom_id"]
    save(folder / "answers.jsonl", [answered(new)])
    assert ask(journal, f"batch/m@{folder}").texts == ["HELLO"]


def test_a_refused_setting_or_cap_is_mended_in_the_next_request(journal, folder):
    for complaint in ("Unsupported parameter: 'top_p'", "max_tokens is too large. It takes at most 4096"):
        assert ask(journal, f"batch/m@{folder}").texts == ["CallDeferred"]
        save(folder / complaint[:3], [refused(requests(folder)[-1], complaint)])
    ask(journal, f"batch/m@{folder}")
    save(folder / "answers", [answered(requests(folder)[-1])])
    use = ask(journal, f"batch/m@{folder}").use
    assert (use.dropped, use.sampling["max_tokens_lowered_to"]) == (["top_p"], 4096)


def test_what_one_round_refused_is_left_out_of_later_calls(journal, folder):
    for complaint in ("Unsupported parameter: 'top_p'", "max_tokens is too large. It takes at most 4096"):
        ask(journal, f"batch/m@{folder}")
        save(folder / complaint[:3], [refused(requests(folder)[-1], complaint)])
    for model in "mn":
        ask(journal, f"batch/{model}@{folder}", ["the next stage"])
    bodies = [request["body"] for request in requests(folder)[-2:]]
    assert [(body.get("top_p"), body["max_completion_tokens"]) for body in bodies] == [
        (None, 4096),
        (1, 32768),
    ]


def test_a_new_cap_waits_for_the_old_batch_and_asks_only_what_was_cut_off(journal, folder):
    for cap in (10, 99):
        ask(journal, f"batch/m@{folder}", "ab", max_tokens=cap)
    a, b = requests(folder)
    save(folder / "answers", [answered(a), answered(b, finish_reason="length")])
    assert ask(journal, f"batch/m@{folder}", "ab", max_tokens=99).texts == ["A", "CallDeferred"]
    assert [request["body"]["max_completion_tokens"] for request in requests(folder)] == [10, 10, 99]


def test_a_request_file_that_was_moved_away_is_pointed_out(journal, folder):
    ask(journal, f"batch/m@{folder}")
    next(folder.iterdir()).unlink()
    assert "no longer there" in str(ask(journal, f"batch/m@{folder}").error)


@pytest.mark.parametrize(("limit", "value"), [("MOST_LINES", 2), ("MOST_BYTES", 700)])
def test_files_keep_to_the_limits_and_to_one_model(journal, folder, monkeypatch, limit, value):
    monkeypatch.setattr(files, limit, value)
    for model in ("m", "n"):
        ask(journal, f"batch/{model}@{folder}", "abc")
    models = [[row["body"]["model"] for row in rows(path)] for path in sorted(folder.iterdir())]
    assert models == [["m", "m"], ["m"], ["n", "n"], ["n"]]


def test_waiting_calls_count_against_the_budget(journal, folder):
    options = {"max_tokens": 100, "limits": {"max_tokens_total": 500}}
    for prompts in ("abcd", "dcba"):
        assert "--max-tokens-total" in str(ask(journal, f"batch/m@{folder}", prompts, **options).error)
    assert len(requests(folder)) == 2
    save(folder / "answers", map(answered, requests(folder)))
    assert ask(journal, f"batch/m@{folder}", "abcd", **options).texts[:2] == ["A", "B"]
    assert len(requests(folder)) == 4


def test_answers_may_be_gzipped_or_deep_and_other_files_are_named(journal, folder):
    ask(journal, f"batch/m@{folder}", "abcd")
    a, b, c, _ = (json.dumps(answered(request)).encode() + b"\n" for request in requests(folder))
    save(folder / "job" / "out" / "0" / "part", [json.loads(a)])
    (folder / "job" / "b.jsonl.gz").write_bytes(gzip.compress(b))
    (folder / "half.gz").write_bytes(gzip.compress(c)[:-30])
    (folder / "d.zip").write_bytes(b"PK\3\4")
    asked = ask(journal, f"batch/m@{folder}", "abcd")
    assert asked.texts == ["A", "B", "CallDeferred", "CallDeferred"]
    assert all(note in str(asked.error) for note in ("half.gz, the end of the gzipped data", "rows (d.zip)"))


def test_an_oversized_answer_fails_its_call_alone(journal, folder, monkeypatch):
    monkeypatch.setattr(calls, "LONGEST_REPLY", 100)
    monkeypatch.setattr(files, "MAX_LINE", 2000)
    ask(journal, f"batch/m@{folder}", "abc")
    save(folder / "answers", map(answered, requests(folder), ["x" * 200, "x" * 9000, "ok"]))
    asked = ask(journal, f"batch/m@{folder}", "abc")
    assert asked.texts == ["CallFailed", "CallFailed", "ok"]
    assert all("longer than the limit" in str(failure) for failure in asked.outcomes[:2])


def test_a_reasoning_models_two_sampling_settings_are_dropped_in_one_round(journal, folder):
    ask(journal, f"batch/m@{folder}")
    save(folder / "errors", [refused(requests(folder)[0], "Unsupported value", param="temperature")])
    ask(journal, f"batch/m@{folder}")
    assert requests(folder)[1]["body"].keys() == {"model", "messages", "seed", "max_completion_tokens"}


def test_a_dry_run_writes_nothing(tmp_path, journal, folder):
    assert ask(journal, f"batch/m@{folder}", "ab", dry_run=True).caller.deferred == 2
    assert not list(tmp_path.iterdir())


def test_a_file_is_no_folder(journal, folder):
    folder.write_text("")
    with pytest.raises(InputError, match="is not a folder"):
        ask(journal, f"batch/m@{folder}")
