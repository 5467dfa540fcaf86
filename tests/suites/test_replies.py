"""Scoring result files. Published replies get their published verdicts."""

import json
from collections import defaultdict

import pytest
from support import rows
from support.cli import concretize

from concretize.suites import questions


def scored(name, replies, run, *options):
    ran = concretize("suite", name, "--replies", replies, "-o", run, *options)
    assert ran.status == 0, ran.err
    return rows(run / "results.jsonl")


@pytest.mark.parametrize(
    ("folder", "official", "lenient"), [("rule_extracted", 100, 98), ("llm_extracted", 16, 23)]
)
def test_planbench(public_data, tmp_path, folder, official, lenient):
    data, files = public_data / "planbench", defaultdict(list)
    for verdict in rows(data / "verdicts.jsonl"):
        if verdict["file"].startswith(folder):
            files[verdict["file"]].append(verdict)
    agree = [0, 0]
    for file, verdicts in files.items():
        for row, verdict in zip(
            scored("planbench", data / file, tmp_path, "--data", data), verdicts, strict=True
        ):
            assert (row["id"], row["domain"]) == (str(verdict["instance_id"]), verdict["domain"])
            assert (row["status"] == "correct") == verdict["rerun_analysis_extractor"]
            agree[0] += (row["status"] == "correct") == verdict["published_verdict"]
            agree[1] += row["lenient"] == verdict["published_verdict"]
    assert agree == [official, lenient]


def test_natural_plan(public_data, tmp_path):
    found = scored("natural-plan", public_data / "natural-plan", tmp_path)
    verdicts = rows(public_data / "natural-plan/verdicts.jsonl")
    assert len(found) == 102
    assert {row["id"]: row["status"] == "correct" for row in found} == {
        v["id"]: v["correct"] for v in verdicts
    }


def test_gsm8k(public_data, tmp_path):
    file = public_data / "gsm8k/example_model_solutions.jsonl"
    replies = [said for row in rows(file) for said in row.values() if isinstance(said, dict)]
    found = scored("typos", file, tmp_path)
    assert [(r["reply"], r["status"] == "correct") for r in found] == [
        (r["solution"], r["is_correct"]) for r in replies
    ]
    cells = json.loads((tmp_path / "summary.json").read_text())["benchmarks"]
    assert sum(cell["agreement"]["official"] for cell in cells) == 400


@pytest.mark.parametrize("name", ["typos", "catattack"])
def test_a_file_with_its_own_key_is_never_graded_against_the_default_set(tmp_path, monkeypatch, name):
    monkeypatch.setattr(questions, "hub_rows", lambda *_: pytest.fail("the Hub was asked"))
    (file := tmp_path / "replies.csv").write_text(
        "id,Question,Answer,reply\n1,Two and two?,4,Final Answer: 4\n"
    )
    assert [row["status"] for row in scored(name, file, tmp_path / "run")] == ["correct"]
    for columns in ("query,answer", "qestion,gold", "query,anwser"):
        file.write_text(f"id,{columns},reply\n1,Two and two?,4,Final Answer: 4\n")
        refused = concretize("suite", name, "--replies", file, "-o", tmp_path / "other")
        assert (refused.status, "has no text in 'question'" in refused.err) == (2, True)


def test_a_decimal_comma_in_a_maths_key_is_pointed_out(tmp_path, caplog):
    (file := tmp_path / "replies.csv").write_text(
        "question;answer;reply\nHalf of five?;2,5;Final Answer: 2,5\n"
    )
    ran = concretize("suite", "catattack", "--replies", file, "-o", tmp_path / "run")
    assert "2,5 is read as a list" in ran.err + caplog.text


@pytest.mark.parametrize(
    "reply", ["Final Answer: 18\n\nAlternatively, 20.", "\\boxed{18}\n\nActually, that is incorrect."]
)
def test_an_answer_that_is_doubled_or_taken_back_is_none(tmp_path, reply):
    (file := tmp_path / "r.jsonl").write_text(json.dumps({"question": "Eggs?", "answer": 18, "reply": reply}))
    assert [row["status"] for row in scored("typos", file, tmp_path / "run")] == ["format_error"]
