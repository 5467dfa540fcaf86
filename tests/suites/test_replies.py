"""Published replies get their published verdicts."""

import json
from collections import defaultdict

import pytest
from support import rows
from support.cli import concretize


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
