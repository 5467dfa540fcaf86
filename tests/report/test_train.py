import pytest

import concretize
from concretize.training.runs import CURVES, HELD_OUT, TrainingRun


def saved(folder, *points):
    """An unfinished run of the translators. A point has each template's pass rate, or None if it was unfaithful."""
    run = TrainingRun(folder, {})
    run.note(command="translators", settings={"model": "<b>start</b>"}, finished=False, held_out_digest="d")
    run.record(CURVES, "phase", "round-1-translator", [{"step": 1, "reward/score": 0.5, "seconds/step": 2.0}])
    for at, rates in enumerate(points):
        scores = ({"faithful": float(rate is not None), "pass_rate": rate} for rate in rates)
        run.record(
            HELD_OUT, "at", at, ({"id": n, "template_id": n, "scores": one} for n, one in enumerate(scores))
        )
    return folder


def test_the_pass_rate_changes_over_all_faithful_stories_not_just_the_shared_ones(tmp_path):
    report = concretize.write_report(saved(tmp_path, [1, 0, 0, 0, None, None], [0, None, None, None, 1, 1]))
    change = report.summary["training"][0]["change"]
    assert change["pass_rate"]["value"] == pytest.approx(2 / 3 - 1 / 4)
    assert change["pass_rate"]["low"] < 0 < change["pass_rate"]["high"] <= 1
    assert change["faithful"]["value"] == pytest.approx(-1 / 6)


def test_an_unfinished_run_says_so_and_names_stay_text(tmp_path):
    report = concretize.write_report(saved(tmp_path, [None, None]))
    assert [warning["code"] for warning in report.summary["warnings"]] == ["unfinished"]
    page = report.page.read_text()
    assert "&lt;b&gt;start" in page and "<svg" in page
