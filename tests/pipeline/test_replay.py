"""A build and an evaluation of each family through `batch/`, replayed from model-written replies."""

import json
from collections import Counter
from pathlib import Path

from support import cases, rows
from support.cli import concretize
from support.server import completion

from concretize.core.files import write_jsonl
from concretize.puzzles.parse_story import read_story

CASES = cases("replay")


def reply_to(model, prompt):
    for case in CASES:
        replies = case["replies"]
        if case["code"] in prompt:
            return replies["translate" if model == "writer" else "formal"]
        if read_story(replies["translate"], case["solution"]).content in prompt:
            wants = ("Final Z3 Code:" in prompt, "Final Answer:" in prompt)
            method = {(False, True): "natural", (True, True): "abstract", (True, False): "z3"}[wants]
            return replies["back-translate" if model == "writer" else method]
    raise AssertionError(f"no reply was recorded for {prompt}")


def answer_new_requests():
    (requests,) = (
        path for path in Path("batch").glob("requests*") if not Path(f"batch/to-{path.name}").exists()
    )
    answers = []
    for request in rows(requests):
        body = completion(reply_to(request["body"]["model"], request["body"]["messages"][0]["content"])).body
        answers.append({"custom_id": request["custom_id"], "response": {"status_code": 200, "body": body}})
    Path(f"batch/to-{requests.name}").write_text("\n".join(map(json.dumps, reversed(answers))))
    return len(answers)


def test_a_run_goes_on_batch_by_batch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_jsonl("own.jsonl", ({k: v for k, v in case.items() if k != "replies"} for case in CASES))
    command = "run --templates own.jsonl --translator batch/writer@batch --model batch/solver@batch -o run"
    for calls in (6, 6, 24):
        assert concretize(*command.split()).status == 3
        assert answer_new_requests() == calls
    assert concretize(*command.split()).status == 0
    assert Counter(row["family"] for row in rows("run/pairs.jsonl")) == {"sat": 2, "int": 2, "abelian": 2}
    assert Counter((row["status"], row.get("faithful")) for row in rows("run/results.jsonl")) == {
        ("correct", None): 12,
        ("correct", True): 12,
    }
