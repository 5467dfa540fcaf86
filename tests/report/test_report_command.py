import json
import os
import subprocess
import sys

import pytest
from support.cli import concretize
from support.saved_runs import both, pair, results, save

from concretize import InputError, write_report

pytestmark = pytest.mark.usefixtures("undrawn")


@pytest.fixture
def run(tmp_path):
    """Its gap is 30 points, from 19.8 to 40.0."""
    return save(tmp_path / "run", both("1" * 100, "1" * 70 + "0" * 30))


def test_one_run_gets_its_own_report(run):
    ran = concretize("report", run)
    assert ran.status == 0
    assert "+30.0 [+19.8, +40.0]" in ran.out and ran.out.endswith(f"Report: {run / 'report.html'}\n")
    summary = json.loads((run / "summary.json").read_text(encoding="utf-8"))
    assert summary == write_report(str(run)).summary
    assert summary["format"] == 1
    assert "m,,int 1i3b,gap,0.3,0.19" in (run / "table1.csv").read_text(encoding="utf-8")


def test_several_runs_leave_each_own_report_alone(run, tmp_path):
    other = save(tmp_path / "other", both("1", "0", model="n"))
    own = write_report(run).page.read_bytes()
    assert write_report([run, other]).page == run / "combined" / "report.html"
    for output in (run, run / "report.html"):
        refused = concretize("report", run, other, "-o", output)
        assert (refused.status, "own report would be replaced" in refused.err) == (2, True)
    assert (run / "report.html").read_bytes() == own


def test_an_html_output_is_the_page_alone(run, tmp_path):
    assert concretize("report", run, "-o", tmp_path / "out" / "team.html").status == 0
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["team.html"]


def test_a_figure_that_no_longer_applies_is_removed(run):
    (run / "summary.json").write_text(json.dumps({"files": ["figure4.svg", "pairs.jsonl"]}))
    for name in ("figure4.svg", "mine.svg"):
        (run / name).write_text("<svg/>")
    write_report(run)
    assert [(run / name).exists() for name in ("figure4.svg", "mine.svg", "pairs.jsonl")] == [
        False,
        True,
        True,
    ]


def test_the_same_inputs_give_the_same_bytes(tmp_path):
    rows = both("110t1f", "10t0f1") + results("z3", "1100e1")
    made = []
    for seed in "12":
        run = save(tmp_path / seed, rows, [pair(i, set=f"s{i % 2}") for i in range(6)])
        command = [sys.executable, "-m", "concretize", "report", run]
        subprocess.run(command, env=os.environ | {"PYTHONHASHSEED": seed}, check=True, capture_output=True)
        made.append({path.name: path.read_bytes() for path in run.iterdir()})
    assert made[0] == made[1]
    assert {"figure1.svg", "figure4.svg", "table1.md", "table1.tex"} < set(made[0])


@pytest.mark.parametrize(
    ("options", "status"),
    [
        *((limit, 1) for limit in ("0", "0.19", "19", "19%", "1%", "0.5%")),
        *((limit, 0) for limit in ("0.2", "20", "20%", "100", "0.41 --gap-end high")),
        ("0.35 --gap-end high", 1),
        *((limit, 2) for limit in ("1", "-3", "nan", "101", "5,5", "5 --gap-end middle")),
    ],
)
def test_fail_if_gap(run, options, status):
    assert concretize("report", run, "--fail-if-gap", *options.split()).status == status


def test_a_pass_says_its_unit_and_what_is_not_settled(run):
    out = concretize("report", run, "--fail-if-gap", "0.25").out
    assert "at most 25 points" in out and "could still be above" in out


def test_the_check_never_passes_for_lack_of_data(tmp_path):
    def status(name, rows, **manifest):
        return concretize("report", save(tmp_path / name, rows, **manifest), "--fail-if-gap", "5%").status

    assert status("one side", results("natural", "11")) == 2
    assert status("unfinished", both("11", "1-"), pending=1) == 3
    assert status("failed", both("11", "ee")) == 3
    assert status("already shown", both("1" * 20, "0" * 19), pending=1) == 1


def test_a_run_with_no_answer_yet_has_a_page(tmp_path):
    run = save(tmp_path, [], [pair(0)], uses={"m": {}}, pending=4)
    (run / "results.jsonl").unlink()
    report = write_report(run)
    assert report.summary["headline"] == "No call has been answered yet."
    assert "4 calls" in report.page.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("name", "line", "message"),
    [
        ("results.jsonl", "{\n", "results.jsonl, line 201: is not valid JSON"),
        ("results.jsonl", '{"id": "0"}', "results.jsonl, line 201: 'model' is missing"),
        (
            "results.jsonl",
            results("z3", "1", start=500)[0].model_dump_json(),
            "line 201: the run has no pair",
        ),
        ("pairs.jsonl", pair(0).model_dump_json(), "pairs.jsonl, line 101: the id '0' is used twice"),
    ],
)
def test_a_bad_row_is_named(run, name, line, message):
    with (run / name).open("a") as file:
        file.write(line)
    ran = concretize("report", run)
    assert (ran.status, ran.err.count("\n"), message in ran.err) == (2, 1, True)
    assert not (run / "report.html").exists()


def test_what_is_not_a_run_is_refused(tmp_path):
    assert "is not a run folder" in concretize("report", tmp_path).err
    with pytest.raises(InputError, match="at least one"):
        write_report([])
