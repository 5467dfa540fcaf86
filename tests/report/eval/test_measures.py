"""The figures of summary.json, against values worked out by hand."""

import pytest
from scipy import stats
from support.saved_runs import both, codes, only, pair, results, save

from concretize.core.records import Difficulty


def test_accuracy_gap_and_gain(tmp_path, summarise):
    rows = both("1" * 36 + "0" * 4, "1" * 20 + "0" * 18 + "11") + results("abstract", "1" * 30 + "0" * 10)
    summary = summarise(save(tmp_path, rows))
    formal, gap = only(summary["cells"], method="formal")["accuracy"], only(summary["gaps"])["gap"]
    exact = stats.binomtest(36, 40).proportion_ci()
    assert formal == pytest.approx({"value": 0.9, "low": exact.low, "high": exact.high, "n": 40}, abs=1e-6)
    assert (gap["value"], gap["test"]) == (0.35, "exact McNemar")
    assert gap["p"] == pytest.approx(stats.binomtest(16, 18).pvalue)
    assert only(summary["gains"], method="abstract", baseline="m")["gain"]["value"] == 0.2
    assert "a gap of 35.0 points" in summary["headline"]
    assert (summary["warnings"], summary["complete"]) == ([], True)


def test_failed_calls_are_left_out_of_both_sides_and_counted(tmp_path, summarise):
    summary = summarise(save(tmp_path, both("1100e1", "10ee1-"), pending=1))
    natural, gap = only(summary["cells"], method="natural"), only(summary["gaps"])
    assert (natural["accuracy"]["value"], natural["error"], natural["wrong"]) == (2 / 3, 2, 1)
    assert (gap["pairs"], gap["formal"], gap["natural"], gap["gap"]["value"]) == (2, 1, 0.5, 0.5)
    assert codes(summary)[:2] == ["unfinished", "failed_calls"]
    assert not summary["complete"]


def test_samples_and_tellings_are_clustered(tmp_path, summarise):
    once = summarise(save(tmp_path / "once", both("1111", "1000")))
    rows = [row for k in range(5) for row in both("1" * 8, "11000000", sample=k)]
    again = summarise(save(tmp_path / "again", rows, [pair(i, template_id=f"t{i // 2}") for i in range(8)]))
    assert again["gaps"][0]["gap"] == once["gaps"][0]["gap"]
    assert (again["gaps"][0]["pairs"], again["sets"][0]["templates"], again["models"][0]["samples"]) == (
        8,
        4,
        5,
    )


def test_a_pair_weighs_the_same_however_many_of_its_samples_failed(tmp_path, summarise):
    rows = [row for k, marks in enumerate(["10", "1e", "1e"]) for row in results("natural", marks, sample=k)]
    assert only(summarise(save(tmp_path, rows))["cells"])["accuracy"]["value"] == 0.5


def test_per_variable_tokens_and_chance(tmp_path, summarise):
    summary = summarise(
        save(tmp_path, results("formal", "10ft", prompt_tokens=10, completion_tokens=7, cost=0.5))
    )
    cell, column = only(summary["cells"]), only(summary["sets"])
    assert cell["per_variable"]["value"] == (1 + 0.75) / 4
    assert cell["by_variable"] == {"x1": 0.5, "b1": 0.5, "b2": 0.5, "b3": 0.25}
    assert [cell[name] for name in ("correct", "wrong", "format_error", "truncated")] == [1, 1, 1, 1]
    assert (cell["prompt_tokens"], cell["completion_tokens"], cell["cost"]) == (40, 28, 2)
    assert (column["chance"], column["chance_per_variable"]) == pytest.approx((1 / 40, (0.2 + 1.5) / 4))


def test_chance_under_an_unknown_modulus(tmp_path, summarise):
    code = "g1, MOD = Ints('g1 MOD')\nsolver = Solver()\nsolver.add(And(MOD >= 5, MOD <= 9))\n"
    code = f"from z3 import *\n{code}solver.add(And(g1 >= 0, g1 < MOD))\n"
    pairs = [pair(0, code=code, solution={"g1": 2, "MOD": 7}), pair(1, code="?", set="unread")]
    sets = summarise(save(tmp_path, results("formal", "11"), pairs))["sets"]
    assert [column["chance"] for column in sets] == [pytest.approx(1 / 35), None, None]


@pytest.mark.parametrize(
    ("marks", "warned"), [("00", True), ("11" + "0" * 38, True), ("1" * 8 + "0" * 32, False), ("1", False)]
)
def test_at_chance(tmp_path, summarise, marks, warned):
    summary = summarise(save(tmp_path, both(marks, marks)))
    assert ("at_chance" in codes(summary)) == ("chance" in summary["headline"]) == warned


@pytest.mark.parametrize(
    ("formal", "natural", "warned"),
    [("1" * 10, "0" * 10, False), ("10" * 20, "01" * 20, True), ("1" * 40, "1" * 40, False)],
)
def test_too_few_pairs(tmp_path, summarise, formal, natural, warned):
    assert ("few_pairs" in codes(summarise(save(tmp_path, both(formal, natural))))) == warned


def test_cut_offs_give_bounds_and_a_warning(tmp_path, summarise):
    summary = summarise(save(tmp_path, both("1" * 38 + "tt", "1" * 24 + "t" * 12 + "0" * 4)))
    gap = only(summary["gaps"])
    bounds = [gap["cut_off"][name]["value"] for name in ("lowest", "counted_right", "highest")]
    assert (gap["gap"]["value"], bounds) == (0.35, [0.05, 0.1, 0.4])
    text = only(summary["warnings"], code="cut_off")["text"]
    assert "+35.0 points with them counted wrong, +10.0 with them counted right" in text


def test_one_cut_off_does_not_explain_a_wide_gap(tmp_path, summarise):
    assert codes(summarise(save(tmp_path, both("1" * 60, "1" * 20 + "t" + "0" * 39)))) == []


def test_causes_add_up_to_the_gap(tmp_path, summarise):
    rows = results("formal", "0", cause="unsolved", judge="j") + results("formal", "1" * 7, start=1)
    rows += results("natural", "000", cause="misunderstood", judge="j") + results("natural", "0ft11", start=3)
    summary = summarise(save(tmp_path, rows))
    gap = only(summary["gaps"])
    extra = {cause: 8 * difference["value"] for cause, difference in gap["causes"].items()}
    assert extra == {"misunderstood": 3, "unsolved": -1, "format": 1, "cut_off": 1, "unclassified": 1}
    assert sum(extra.values()) == 8 * gap["gap"]["value"]
    assert only(summary["cells"], method="natural")["judges"] == ["j"]


def test_faithful_abstractions_are_out_of_every_reply(tmp_path, summarise):
    rows = results("z3", "11", faithful=True) + results("z3", "0", start=2, faithful=False)
    summary = summarise(save(tmp_path, rows + results("z3", "te", start=3) + results("natural", "1")))
    assert only(summary["cells"], method="z3")["faithful"]["value"] == 0.5
    assert only(summary["cells"], method="natural")["faithful"] is None


def test_hard_sets_are_flagged_and_never_pooled_with_the_rest(tmp_path, summarise):
    hard = Difficulty(solver="m", passes=1, rollouts=10, hard=True, filtered=True, stopped_early=True)
    pairs = [pair(i, set="a", difficulty=hard) for i in range(4)]
    pairs += [pair(i, set="a unfiltered" if i < 6 else "b") for i in range(4, 8)]
    summary = summarise(save(tmp_path, both("1" * 8, "00001110"), pairs))
    gaps = {gap["set"]: gap["gap"]["value"] for gap in summary["gaps"]}
    assert gaps == {"a": 1, "a unfiltered": 0, "b": 0.5, "all unfiltered sets": 0.25}
    warning = only(summary["warnings"], code="filtered")
    assert (warning["model"], warning["sets"]) == ("m", ["a"])
    assert "inflates" in warning["text"] and "Compare with a unfiltered" in warning["text"]
    assert summary["headline"].startswith("On unfiltered pairs, m solves 100.0% of 4 problems")


def test_a_trained_model_follows_its_base_and_gains_over_it(tmp_path, summarise):
    rows = results("natural", "1100", model="rl") + results("abstract", "1111", model="rl")
    trained = save(tmp_path / "rl", rows, uses={"rl": {"trained_from": "base", "training": ["abstraction"]}})
    base = save(tmp_path / "base", both("1111", "1000", model="base") + both("1111", "1111", model="other"))
    summary = summarise(trained, base)
    assert [model["model"] for model in summary["models"]] == ["base", "rl", "other"]
    gains = {(gain["method"], gain["baseline"]): gain["gain"]["value"] for gain in summary["gains"]}
    assert gains == {("natural", "base"): 0.25, ("abstract", "base"): 0.75, ("abstract", "rl"): 0.5}
    table = (trained / "combined" / "table1.md").read_text(encoding="utf-8")
    assert "| rl (RL) | natural | 50.0 [" in table and "| abstract gain over base | +75.0 [" in table
    assert "missing_base" in codes(summarise(trained))


def test_models_that_name_each_other_as_base_are_still_shown(tmp_path, summarise):
    uses = {"a": {"trained_from": "b"}, "b": {"trained_from": "a"}, "c": {"trained_from": "c"}}
    summary = summarise(
        save(tmp_path, [row for name in uses for row in both("1", "0", model=name)], uses=uses)
    )
    assert sorted(gap["model"] for gap in summary["gaps"]) == ["a", "b", "c"]


def test_rows_lost_from_a_finished_run_are_noticed(tmp_path, summarise):
    summary = summarise(save(tmp_path, both("111", "1--")))
    assert "2 calls" in only(summary["warnings"], code="unfinished")["text"]
