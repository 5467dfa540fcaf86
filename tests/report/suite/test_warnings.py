"""A benchmark's warnings fire when they matter, and only then."""

import pytest
from support import benchmarks
from support.benchmarks import PLAN, sums, write
from support.server import ScriptedServer

from concretize import Model, suite

RIGHT, WRONG = {"reply": "Final Answer: 18"}, {"reply": "Final Answer: 17"}
KINDS = {
    "errors": ("error", {"reply": None}),
    "truncated": ("truncated", RIGHT | {"finish_reason": "content_filter: RECITATION"}),
    "unreadable": ("format_error", {"reply": "No idea."}),
}


def scored(tmp_path, replies):
    rows = [{"question": f"Question {n}?", "answer": 18, **reply} for n, reply in enumerate(replies)]
    return suite("typos", replies=write(tmp_path / "m.jsonl", rows), output=tmp_path / "run").summary


@pytest.mark.parametrize("code", KINDS)
def test_calls_with_no_answer_get_bounds_and_a_warning(tmp_path, code):
    status, reply = KINDS[code]
    summary = scored(tmp_path, [RIGHT] * 36 + [reply] * 14)
    bounds = summary["benchmarks"][0]["bounds"][status]
    assert (bounds["calls"], bounds["low"], bounds["high"]) == (14, 0.72, 1)
    [warning] = summary["warnings"]
    assert (warning["code"], warning["model"]) == (code, "m")
    assert "14 of 50" in warning["text"]
    assert "from 72.0% to 100.0%" in warning["text"]


@pytest.mark.parametrize("code", KINDS)
def test_one_such_call_in_200_raises_no_warning(tmp_path, code):
    assert scored(tmp_path, [RIGHT] * 150 + [WRONG] * 49 + [KINDS[code][1]])["warnings"] == []


@pytest.mark.parametrize(("temperature", "codes"), [(0, ["repeated_samples"]), (0.7, [])])
def test_samples_at_temperature_0(tmp_path, temperature, codes):
    data = write(tmp_path / "sums.jsonl", sums(2))
    with ScriptedServer(lambda _: "Final Answer: 10") as server:
        model = Model(name=server.model("m"), temperature=temperature, label="mine")
        report = suite("typos", model, data=data, typos=0, samples=2, output=tmp_path / "run")
    assert [(each["code"], each["model"]) for each in report.summary["warnings"]] == [
        (c, "mine") for c in codes
    ]


@pytest.mark.parametrize(("reply", "official"), [(PLAN, "100.0"), (f"{PLAN}\nIn short:\n{PLAN}", "0.0")])
def test_table_2_has_the_lenient_score_beside_the_official_one(tmp_path, reply, official):
    file = write(tmp_path / "m.jsonl", [{"id": 2, "reply": reply}])
    report = suite("planbench", data=benchmarks.planbench(tmp_path), replies=file, output=tmp_path / "run")
    first, second = (tmp_path / "run/table2.md").read_text().splitlines()[2:4]
    assert f"| original | {official} " in first
    assert "| lenient | 100.0 " in second
    assert "lenient 100.0" in report.page.read_text()
    assert [each["code"] for each in report.summary["warnings"]] == ["lenient_differs"] * (official == "0.0")
