"""`concretize compare`. Its error rates at length are in benchmarks/error_rates.py."""

import json

import pytest
from scipy import stats
from support.cli import concretize
from support.saved_runs import both, codes, only, pair, results, save

from concretize import InputError, Unfinished, compare

pytestmark = pytest.mark.usefixtures("undrawn")
ALL, MOST, HALF = "1" * 60, "1" * 45 + "0" * 15, "1" * 30 + "0" * 30


@pytest.fixture
def runs(tmp_path):
    """Saves a run for each (formal, natural), of the models a, b, c and so on."""

    def make(*marks, **fields):
        return [
            save(tmp_path / name, both(*own, model=name, **fields))
            for name, own in zip("abcd", marks, strict=False)
        ]

    return make


def test_differences_are_paired_and_corrected(tmp_path):
    a = save(tmp_path / "a", both(ALL, HALF, model="a", completion_tokens=100))
    b = save(tmp_path / "b", both("0" + "1" * 59, MOST, model="b", completion_tokens=150))
    assert concretize("compare", a, b).status == 0
    summary = json.loads((a / "comparison" / "summary.json").read_text(encoding="utf-8"))
    row = only(summary["comparisons"], baseline="a", model="b", set="int 1i3b", pooled=False)
    values = [row[name]["value"] for name in ("formal", "natural", "gap", "tokens")]
    assert values == pytest.approx([-1 / 60, 0.25, -16 / 60, 1.5])
    assert row["natural"]["p"] == pytest.approx(stats.binomtest(15, 15).pvalue)
    assert (row["verdict"], row["flipped"]["natural"]) == ("better", {"fixed": 15, "broken": 0})
    assert summary["confidence"] == 1 - 0.05 / 4
    c = save(tmp_path / "c", both(ALL, HALF, model="c"))
    assert (
        only(compare([a, b, c]).summary["comparisons"], model="b")["natural"]["low"] < row["natural"]["low"]
    )


@pytest.mark.parametrize(
    ("before", "after", "verdict", "words"),
    [
        ((ALL, MOST), (ALL, HALF), "worse", "b is worse than a: -25.0 points on stories"),
        ((ALL, HALF), (MOST, HALF), "worse", "no improvement, because accuracy on code fell"),
        ((ALL, HALF), (MOST, MOST), "mixed", "better than a on stories but worse on code"),
        ((ALL * 3, HALF * 3), (ALL * 3, HALF * 3), "same", "the same as a within 3 points"),
        ((ALL, HALF), (ALL, "1" * 33 + "0" * 27), "unsettled", "more pairs would show"),
        ((ALL * 3, HALF * 3), (ALL * 3, ("1" * 30 + "e" * 30) * 3), "unsettled", "failed calls"),
        (("f" * 180,) * 2, ("f" * 180,) * 2, "unsettled", "no answer to grade"),
        ((ALL, ALL), (ALL, ALL), "unsettled", "concretize ladder"),
    ],
)
def test_verdicts(runs, before, after, verdict, words):
    summary = compare(runs(before, after)).summary
    assert only(summary["comparisons"])["verdict"] == verdict
    assert words in summary["headline"]


def test_the_headline_sets_the_baseline_apart_from_several_models(runs):
    summary = compare(runs((ALL, HALF), (ALL, MOST), (ALL, MOST))).summary
    assert summary["headline"].startswith("Against a: b and c are better.")


@pytest.mark.parametrize("natural", ["1" * 30 + "e" * 30, HALF])
def test_no_ceiling_is_read_from_the_easy_pairs_that_are_left(runs, natural):
    assert "ladder" not in compare(runs((ALL, natural), (ALL, "1" * 30 + "e" * 30))).summary["headline"]


def test_the_pairs_asked_for_would_settle_it(runs):
    before, after = (ALL, HALF), (ALL, "1" * 35 + "0" * 25)
    copies = 1 + round(only(compare(runs(before, after)).summary["comparisons"])["more_pairs"] / 60)
    again = compare(runs(*([marks * copies for marks in side] for side in (before, after))))
    assert copies < 6 and only(again.summary["comparisons"])["verdict"] == "better"


@pytest.mark.parametrize(
    ("before", "after", "status"),
    [
        ((ALL, HALF), (ALL, HALF), 0),
        ((MOST, HALF), (ALL, HALF), 0),
        ((ALL, ALL), (ALL, HALF), 1),
        ((ALL, HALF), (HALF, HALF), 1),
        (("111", "110"), ("ttt", "ttt"), 1),
        (("111", "110"), ("000", "000"), 1),
        (("111", "000"), ("111", "fff"), 1),
        (("fff", "fff"), ("111", "111"), 1),
        ((ALL, HALF), (ALL, HALF[:-1] + "e"), 3),
        ((ALL, HALF), ("e" * 60, "e" * 60), 3),
        ((ALL, HALF), (ALL[:30], HALF[:30]), 3),
        ((ALL, HALF), (ALL, ""), 3),
        ((ALL, ""), (ALL, HALF), 3),
    ],
)
def test_fail_if_worse(runs, before, after, status):
    assert concretize("compare", *runs(before, after), "--fail-if-worse", "5%").status == status


def test_the_gate_in_python(runs):
    assert [row["model"] for row in compare(runs((ALL, ALL), (ALL, HALF), (ALL, ALL))).worse_than(0.05)] == [
        "b"
    ]
    with pytest.raises(Unfinished):
        compare(runs(("11", "11"), ("11", "1e"))).worse_than(0.05)


def test_checkpoints_served_under_one_name_stay_apart_and_shards_join(tmp_path):
    name = "server/m@http://10.1.2.3:8000/v1"
    folders = [
        save(
            tmp_path / f"{step}-{n + 1}",
            both("1" * 10, marks * 10, model=name, start=10 * n),
            shard=(n + 1, 2),
        )
        for step, marks in [("old", "0"), ("new", "1")]
        for n in range(2)
    ]
    comparison = compare(folders)
    row = only(comparison.summary["comparisons"])
    assert (row["baseline"], row["model"], row["pairs"]) == ("server/m (old-1)", "server/m (new-1)", 20)
    assert (row["natural"]["value"], comparison.summary["complete"]) == (1, True)
    assert not any(
        "10.1.2.3" in path.read_text(encoding="utf-8") for path in comparison.page.parent.iterdir()
    )
    assert comparison.to_pandas().groupby("label").correct.mean().tolist() == [1, 0.5]


def test_the_baseline_is_the_first_model_or_the_one_named(tmp_path):
    rows = both("11", "11", model="rl") + both("11", "00", model="base") + both("11", "01", model="x")
    run = save(tmp_path, rows, uses={"rl": {"trained_from": "base"}})
    summary = compare(run).summary
    assert {row["baseline"] for row in summary["comparisons"]} == {"rl"}
    assert [(point["model"], point["gap"]["value"]) for point in summary["curve"]] == [
        ("rl", 0),
        ("base", 1),
        ("x", 0.5),
    ]
    assert {row["baseline"] for row in compare(run, baseline="x").summary["comparisons"]} == {"x"}
    with pytest.raises(InputError, match="choose from 'rl', 'base' and 'x'"):
        compare(run, baseline="y")


def test_a_set_that_got_worse_is_in_the_headline(tmp_path):
    pairs = [pair(i, set="st"[i // 60]) for i in range(120)]
    rows = both(ALL + ALL, HALF + ALL, model="a") + both(ALL + ALL, ALL + HALF, model="b")
    comparison = compare(save(tmp_path, rows, pairs))
    assert "On t, b is worse. On s, b is better." in comparison.summary["headline"]
    assert [row["set"] for row in comparison.worse_than(0.05)] == ["t"]


def test_one_method_alone_and_other_prompts(tmp_path):
    a = save(tmp_path / "a", results("natural", HALF, model="a"))
    summary = compare(
        [a, save(tmp_path / "b", results("natural", ALL, model="b"), prompts={"natural": "x"})]
    ).summary
    row = only(summary["comparisons"])
    assert (row["formal"], row["gap"], row["verdict"], codes(summary)) == (
        None,
        None,
        "better",
        ["different_prompts"],
    )


def test_what_cannot_be_compared_is_refused(tmp_path, runs):
    a, b = runs(("11", "11"), ("11", "11"))
    other = save(tmp_path / "other", both("1", "1", model="o"), [pair(0, content="Another story.")])
    for arguments, message in [
        ([a], "hold one model"),
        ([a, other], "no model has a pair in common"),
        ([a, b, "-o", a], "own report would be replaced"),
        ([a, b, "--fail-if-worse", "1"], "write 1% or 100%"),
    ]:
        ran = concretize("compare", *arguments)
        assert (ran.status, message in ran.err) == (2, True)


def test_failed_calls_are_not_also_called_missing_pairs(runs):
    assert codes(compare(runs((ALL, ALL), (ALL, "1" * 50 + "e" * 10))).summary) == ["failed_calls"]
    warning = only(compare(runs((ALL, ALL), (ALL, "1" * 50))).summary["warnings"], code="missing_pairs")
    assert "on 10 pairs that a has" in warning["text"]
