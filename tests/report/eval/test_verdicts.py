"""The headline, the warnings and the gate: each must speak exactly when a number would mislead."""

import pytest
from support.cli import concretize
from support.saved_runs import both, codes, only, pair, results, save

from concretize import Unfinished, write_report
from concretize.core.records import Difficulty

pytestmark = pytest.mark.usefixtures("undrawn")


def gate(run, *options):
    return concretize("report", run, "--fail-if-gap", "5%", *options)


@pytest.mark.parametrize("end", ["low", "high"])
@pytest.mark.parametrize("marks", ["f" * 80, "t" * 80, "0" * 80, "1" * 40 + "t" * 40])
def test_the_gate_fails_when_no_gap_could_be_seen(tmp_path, marks, end):
    run = save(tmp_path, both(marks, marks))
    ran = gate(run, "--gap-end", end)
    assert (ran.status, "could not be seen" in ran.out) == (1, True)
    assert len(write_report(run).gaps_above(0.05, end=end)) == 1


def test_the_gate_does_not_pass_beside_a_model_with_no_answer(tmp_path):
    run = save(tmp_path, both("111", "111") + both("eee", "eee", model="dead"))
    assert gate(run).status == 3
    with pytest.raises(Unfinished):
        write_report(run).gaps_above(0.05)


@pytest.mark.parametrize("method", ["natural", "z3"])
def test_the_gate_does_not_pass_beside_a_model_that_was_not_asked_both_ways(tmp_path, method):
    other = results(method, "000", model="half")
    ran = gate(save(tmp_path / "passing", both("111", "111") + other))
    assert (ran.status, "no gap to check for half;" in ran.err) == (2, True)
    assert gate(save(tmp_path / "failing", both("1" * 20, "0" * 20) + other)).status == 1


def test_the_gate_is_corrected_for_its_rows(tmp_path):
    unlucky = both("1" * 50, "1" * 41 + "0" * 9)
    others = [row for name in "abcd" for row in both("1" * 50, "1" * 48 + "00", model=name)]
    assert gate(save(tmp_path / "one", unlucky)).status == 1
    assert gate(save(tmp_path / "five", unlucky + others)).status == 0
    assert gate(save(tmp_path / "bad", both("1" * 50, "1" * 30 + "0" * 20) + others)).status == 1


def test_a_gateway_that_drops_hard_calls_is_bounded(tmp_path, summarise):
    marks = "1" * 72 + "e" * 28
    summary = summarise(save(tmp_path, both(marks, marks)))
    failed = only(summary["gaps"])["failed"]
    assert (failed["lowest"]["value"], failed["highest"]["value"], failed["natural"]) == (-0.28, 0.28, 28)
    assert only(summary["cells"], method="natural")["lowest"] == 0.72
    assert "counted wrong, it solves 72.0% and 72.0%" in summary["headline"]
    assert "ceiling" not in summary["headline"]
    assert "-28.0 to +28.0" in only(summary["warnings"], code="failed_calls")["text"]


def test_format_errors_that_make_the_gap_are_flagged(tmp_path, summarise):
    summary = summarise(save(tmp_path, both("1" * 100, "1" * 91 + "f" * 9)))
    assert only(summary["gaps"])["format_error"]["lowest"]["value"] == 0
    assert "Format errors could change that" in summary["headline"]
    assert only(summary["warnings"], code="no_answer")["model"] == "m"


def test_kinds_that_matter_only_together_are_flagged(tmp_path, summarise):
    summary = summarise(save(tmp_path, both("1" * 100, "1" * 91 + "000" + "00" + "fftt")))
    assert codes(summary) == ["cut_off", "no_answer"]


def test_an_undecided_grade_is_no_failed_call(tmp_path, summarise):
    rows = results("z3", "1" * 30) + results("z3", "e" * 10, start=30, note="undecided: too much work")
    summary = summarise(save(tmp_path, rows))
    cell = only(summary["cells"])
    assert (cell["accuracy"]["value"], cell["lowest"], cell["undecided"], cell["error"]) == (1, 0.75, 10, 0)
    assert (codes(summary), summary["complete"]) == (["undecided"], True)


@pytest.mark.parametrize(
    ("formal", "natural"),
    [
        ("1" * 50, "1" * 49 + "t"),
        ("1" * 200, "1" * 194 + "t00000"),
        ("1" * 14, "0" * 14),
        ("1" * 60, "ff" + "0" * 58),
    ],
)
def test_no_warning_when_nothing_could_change(tmp_path, summarise, formal, natural):
    assert codes(summarise(save(tmp_path, both(formal, natural)))) == []


def test_too_few_pairs_names_its_model_and_counts_pairs(tmp_path, summarise):
    rows = both("1" * 12, "0" * 12, model="clear") + both("1" * 12, "1" * 10 + "00", model="unclear")
    summary = summarise(save(tmp_path, rows, [pair(i, template_id=f"t{i // 2}") for i in range(12)]))
    warning = only(summary["warnings"], code="few_pairs")
    assert warning["model"] == "unclear" and "unclear has 12 pairs from 6 templates" in warning["text"]
    gap = only(summary["gaps"], model="unclear")["gap"]
    assert f"could be {100 * gap['low']:+.1f} to {100 * gap['high']:+.1f} points" in warning["text"]


def test_the_headline_names_sets_that_disagree(tmp_path, summarise):
    good, bad = "1" * 40, "1" * 28 + "0" * 12
    pairs = [pair(i, set="ab"[i // 40]) for i in range(80)]
    words = summarise(save(tmp_path, both(good + bad, bad + good), pairs))["headline"]
    assert "The sets disagree: the gap is +30.0 points on a and -30.0 points on b." in words


def test_the_headline_names_a_model_that_is_better_on_stories(tmp_path, summarise):
    good, bad = "1" * 40, "1" * 28 + "0" * 12
    words = summarise(save(tmp_path, both(bad, good, model="a") + both(good, bad, model="b")))["headline"]
    assert "1 of 2 models does clearly worse" in words and "a (by 30.0 points) does clearly better" in words


def test_the_token_gap_speaks_at_the_ceiling(tmp_path, summarise):
    rows = results("formal", "1" * 40, completion_tokens=100) + results(
        "natural", "1" * 20, completion_tokens=100
    )
    rows += results("natural", "1" * 19 + "t", start=20, completion_tokens=300, tokens_estimated=True)
    summary = summarise(save(tmp_path, rows))
    tokens = only(summary["gaps"])["tokens"]
    assert tokens["value"] == 2 and 1.6 < tokens["low"] < 1.8 and 2.2 < tokens["high"] < 2.5
    for words in (
        "2.00 times the tokens",
        "tokens were estimated",
        "1 reply was cut off",
        "concretize ladder",
    ):
        assert words in summary["headline"]


def test_one_pair_has_a_token_ratio_with_no_upper_limit(tmp_path, summarise):
    tokens = only(summarise(save(tmp_path, both("1", "1", completion_tokens=5)))["gaps"])["tokens"]
    assert (tokens["value"], tokens["high"]) == (1, None)


def test_code_as_told_splits_the_gap(tmp_path, summarise):
    rows = both("1" * 40, "1" * 16 + "0" * 24) + results("formal-as-told", "1" * 32 + "0" * 8)
    summary = summarise(save(tmp_path, rows))
    split = only(summary["gaps"])["split"]
    assert (split["logical_form"]["value"], split["wording"]["value"], summary["gains"]) == (0.2, 0.4, [])
    assert "Of the gap, +20.0 points come from the rules' logical form" in summary["headline"]


@pytest.mark.parametrize(
    ("method", "marks", "words"),
    [
        ("formal-as-told", "1" * 20 + "t" * 20, "no usable answer could make the first 0.0 to +50.0."),
        ("formal-as-told", "-" * 30 + "1" * 10, "Of the gap on the 10 pairs asked by formal-as-told,"),
        ("abstract", "1" * 28 + "e" * 12, "no usable answer could make that +20.0 to +50.0."),
        ("abstract", "1" * 39 + "e", "gains 48.7 points on the stories."),
    ],
)
def test_a_split_or_a_gain_says_what_it_rests_on(tmp_path, summarise, method, marks, words):
    rows = both("1" * 40, "1" * 20 + "0" * 20) + results(method, marks)
    assert words in summarise(save(tmp_path, rows))["headline"]


def test_a_gain_from_training_is_bounded_over_failed_calls(tmp_path, summarise):
    rows = both("1" * 40, "1" * 20 + "0" * 20, model="base") + both("1" * 40, "1" * 20 + "e" * 20)
    summary = summarise(save(tmp_path, rows, uses={"m": {"trained_from": "base"}}))
    assert only(summary["gains"])["could_be"] == [0, 0.5]
    assert "could make that 0.0 to +50.0" in summary["headline"]


@pytest.mark.parametrize("methods", [["z3"], ["natural"], ["formal", "natural", "formal-as-told"]])
def test_the_ceiling_points_to_ladder_by_any_method(tmp_path, summarise, methods):
    words = summarise(save(tmp_path, [row for one in methods for row in results(one, "1" * 40)]))["headline"]
    assert "concretize ladder" in words and "Of the gap" not in words


@pytest.mark.parametrize(("mark", "advice"), [("0", "a stronger model."), ("t", "replies have no answer.")])
def test_a_model_at_chance_is_told_the_likely_cause(tmp_path, summarise, mark, advice):
    warnings = summarise(save(tmp_path, both(mark * 40, mark * 40)))["warnings"]
    assert only(warnings, code="at_chance")["text"].endswith(advice)


@pytest.mark.parametrize(
    ("use", "samples", "expected"),
    [
        ({"sampling": {"temperature": 0}}, 2, ["repeated_samples"]),
        ({"sampling": {"temperature": 0}}, 1, []),
        ({"sampling": {"temperature": 0.7}}, 2, []),
        ({"sampling": {"temperature": 0}, "dropped": ["temperature"]}, 2, ["dropped_settings"]),
        ({"served": {"model": ["m-1"], "provider": ["A", "B"]}}, 1, ["served_varies"]),
    ],
)
def test_warnings_about_sampling_and_serving(tmp_path, summarise, use, samples, expected):
    rows = [row for k in range(samples) for row in both("1" * 8, "0" * 8, sample=k)]
    assert codes(summarise(save(tmp_path, rows, uses={"m": use}))) == expected


@pytest.mark.parametrize(
    ("temperature", "rollouts", "warned"), [(0, 9, True), (0.7, 9, False), (0, 1, False)]
)
def test_pairs_kept_on_rollouts_at_temperature_0(tmp_path, summarise, temperature, rollouts, warned):
    kept = {"passes": 0, "hard": True, "stopped_early": False, "filtered": True}
    hard = Difficulty(solver="m", rollouts=rollouts, temperature=temperature, **kept)
    summary = summarise(save(tmp_path, both("111", "000"), [pair(i, difficulty=hard) for i in range(3)]))
    assert ("repeated_rollouts" in codes(summary)) == warned


def test_a_few_own_problems_of_many_sizes_are_one_set(tmp_path, summarise):
    pairs = [pair(i, family="custom", size=f"{i}i3b") for i in range(4)]
    assert only(summarise(save(tmp_path, both("1111", "1100"), pairs))["gaps"])["set"] == "custom"


@pytest.mark.parametrize(
    ("training", "name"), [(["warmup", "abstraction"], "RL"), (["warmup"], "SFT"), (None, "training")]
)
def test_a_model_is_called_rl_only_if_it_is_known_to_be(tmp_path, training, name):
    rows = both("1" * 20, "0" * 20, model="base") + both("1" * 20, "1" * 15 + "0" * 5, model="new")
    uses = {"new": {"trained_from": "base", "training": training}}
    report = write_report(save(tmp_path, rows, uses=uses, details={"about": "A <toy>."}))
    assert (
        f"After {name}, new solves 75.0% of the stories: a gain of 75.0 points" in report.summary["headline"]
    )
    assert ("RL" in report.terminal) == (name == "RL")
    assert "A &lt;toy&gt;." in report.page.read_text(encoding="utf-8")
