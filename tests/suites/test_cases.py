"""The cases of `tests/cases`, and other spellings of each."""

from pathlib import Path

import pytest
from support import benchmarks, cases, rows
from support.benchmarks import PLAN, write

from concretize import InputError, suite
from concretize.puzzles.methods import ABSTRACT, NATURAL
from concretize.suites import runner
from concretize.suites.benchmarks import planbench, typos
from concretize.suites.graders import pddl
from concretize.suites.items import Selection


def statuses(tmp_path, key, replies, name="typos"):
    given = [{"question": "What?", "answer": key, "reply": reply} for reply in replies]
    suite(name, replies=write(tmp_path / "said.jsonl", given), output=tmp_path / "run")
    return {row["reply"]: row["status"] for row in rows(tmp_path / "run/results.jsonl")}


def test_short_answers(tmp_path):
    given = cases("short-answers")
    suite("typos", replies=write(tmp_path / "said.jsonl", given), output=tmp_path / "run")
    assert [row["status"] for row in rows(tmp_path / "run/results.jsonl")] == [
        case["status"] for case in given
    ]


SAYINGS = [
    *(
        "Final Answer: X",
        "The answer is X.",
        "So the final answer is `X`",
        "**Answer:** **X**",
        'The answer is "X".',
    ),
    *(
        "<answer>X</answer>",
        "Final Answer:\n\nX\n\nHope that helps!",
        "They close in turn:\nX",
        "Answer: $X$",
    ),
    "Final Answer:\n```\nX\n```",
]


@pytest.mark.parametrize("key", ["}", "} }", "] }", "} )", "> }", "> >"])
def test_closing_brackets_are_an_answer(tmp_path, key):
    for said, status in [(key, "correct"), (f"{key} }}", "wrong")]:
        replies = [saying.replace("X", said) for saying in SAYINGS]
        assert statuses(tmp_path, key, replies) == dict.fromkeys(replies, status)


@pytest.mark.parametrize(
    ("status", "replies"),
    [
        (
            "correct",
            [
                "<mm:think>Final Answer: 17</mm:think>It is 18.",
                "Final Answer: 18<|im_end|>\n<|im_start|>assistant\nFinal Answer: 17",
                "The answer is 17 at first.\n<answer>\nShe sells 9 eggs.\nSo she makes 18 dollars.\n</answer>",
                "Final Answer: 18\n\nOr, in short:\nFinal Answer: 18",
                "Final Answer: 17\nThat is wrong. Alternatively:\nFinal Answer: 18",
                "Final Answer: 18\nIf she sold none, there would be no solution.",
                "Final Answer: 18\nWait, is that wrong? No, it is correct.",
                "The answer is 18. A common mistake is to answer 26.",
                "\\boxed{18}\nOne might get \\boxed{19}, but that is wrong.",
                "The answer is 18. If we assume otherwise, the answer is 19, which is wrong.",
                "The answer is 18, which is not wrong.",
                "Final Answer: 18\nWait, let me check. Yes, it is 18.",
                "Final Answer: 18\nIt could also be 36/2.",
            ],
        ),
        (
            "format_error",
            [
                "Final Answer: 17\n\nor\n\nFinal Answer: 18",
                "Final Answer (option 1): 17\nFinal Answer (option 2): 18",
                "<answer>17</answer> or <answer>18</answer>",
                "\\[\\boxed{17}\\]\nor\n\\[\\boxed{18}\\]",
                "Final Answer: 18\nWait, that is wrong. I cannot solve this.",
                "The answer is 18.\nActually, there is no solution.",
                "Final Answer: 18\n\nActually, it should be 19.",
                "Final Answer: 18\nIt could also be 19.",
                "I get \\boxed{18}, but that is wrong.",
                "I get \\boxed{18}.\nAgain \\boxed{18}, which is wrong.",
            ],
        ),
    ],
)
def test_a_short_answer_is_what_the_reply_stands_by(tmp_path, status, replies):
    assert statuses(tmp_path, "18", replies) == dict.fromkeys(replies, status)


def test_a_french_spreadsheet():
    file = Path(__file__).parents[1] / "cases/files/french-answers.csv"
    *_, van = typos.SUITE.load(Selection(str(file), typos=0))
    for said, right in [("1250.5", True), ("$1,250.50", True), ("1 250,5", True), ("1250", False)]:
        assert typos.SUITE.judge(van, f"Final Answer: {said}", NATURAL).correct is right


@pytest.mark.parametrize(
    "key", ["1\u00a0250,5", "1\u202f250,50", "1.250,5", "1'250.5", "1 250,5 \u20ac", "1 250.5"]
)
@pytest.mark.parametrize("name", ["typos", "catattack"])
def test_a_key_with_grouped_thousands_is_a_number(tmp_path, key, name):
    replies = {"Final Answer: 1250.5": "correct", "Final Answer: 1250": "wrong"}
    assert statuses(tmp_path, key, replies, name) == replies


@pytest.mark.parametrize("key", ["1250,5", "12,5 %", "-0,5", "\u20ac 12,50", "12,5 kg", "\u22121,5"])
def test_a_key_that_may_be_a_number_or_a_list_is_refused_or_named(tmp_path, key, caplog):
    with pytest.raises(InputError, match="is not a plain number"):
        statuses(tmp_path, key, ["Final Answer: 1"])
    statuses(tmp_path, key, ["Final Answer: 1"], "catattack")
    assert "is read as a list of two numbers" in caplog.text


@pytest.mark.parametrize("key", ["1,250", "-1.200"])
def test_beside_a_decimal_comma_one_mark_before_three_digits_is_refused(tmp_path, key):
    given = [{"question": f"Is it {each}?", "answer": each, "reply": "1"} for each in (key, "1.250,5")]
    with pytest.raises(InputError, match=r"line 1: .* two ways"):
        suite("typos", replies=write(tmp_path / "said.jsonl", given), output=tmp_path / "run")


def test_a_key_in_full_width_digits(tmp_path):
    replies = {"Final Answer: 12.5": "correct", "Final Answer: 125": "wrong"}
    assert statuses(tmp_path, "\uff11\uff12\uff0e\uff15", replies) == replies


@pytest.mark.parametrize("case", cases("plans"), ids=lambda case: case["id"])
def test_plans(case, tmp_path, request):
    """A plan that is explained or repeated is right to the lenient reader. The official rules read it twice."""
    if is_valid := case["status"] == "correct":
        data = benchmarks.planbench(tmp_path)
        problems = data / "plan-bench/instances/blocksworld/generated_basic_3"
        problems.mkdir()
        (problems / "instance-2.pddl").write_text(
            "(define (problem tower) (:domain towers) (:objects a b c) (:init (idle) (low a) (low b) (low c) "
            "(free a) (free b) (free c)) (:goal (and (on a c) (on b a))))"
        )
    else:
        data = request.getfixturevalue("public_data") / "planbench"
    result = {"instances": [{"instance_id": case["instance_id"], "llm_raw_response": case["reply"]}]}
    replies = write(tmp_path / "m.json", result)
    report = suite("planbench", data=data, domain=case["domain"], replies=replies, output=tmp_path / "run")
    (row,) = rows(tmp_path / "run/results.jsonl")
    assert (row["status"], row["lenient"]) == ("wrong", is_valid)
    assert ("lenient_differs" in str(report.summary["warnings"])) == is_valid


def test_a_step_that_can_never_be_taken_is_wrong(tmp_path):
    task = pddl.Task(tmp_path / "domain.pddl", tmp_path / "problem.pddl")
    task.domain_file.write_text(
        "(define (domain roads) (:predicates (road ?a ?b) (at ?a)) (:action go :parameters (?a ?b) "
        ":precondition (and (road ?a ?b) (at ?a)) :effect (and (at ?b) (not (at ?a)))))"
    )
    task.problem_file.write_text(
        "(define (problem p) (:domain roads) (:objects x y z) (:init (at x) (road x y) (road y z)) (:goal (at z)))"
    )
    assert pddl.fault(task, [("go", "x", "y"), ("go", "y", "z")]) is None
    assert pddl.fault(task, [("go", "x", "z")]) == "the preconditions of step 1 do not hold"


def test_two_plans_side_by_side_are_none(tmp_path):
    item = next(iter(planbench.SUITE.load(Selection(str(benchmarks.planbench(tmp_path))))))
    for between, status in [("or", "format_error"), ("That fails.", "correct")]:
        reply = f"My Plan:\npick up the red block\n\n{between}\n\nMy Plan:\n{PLAN}"
        assert runner.score(planbench.SUITE, item, ABSTRACT.name, reply, "stop")["status"] == status


def test_a_tag_inside_a_sentence_is_a_label(tmp_path):
    replies = {
        "Of 3 options I pick <answer>18</answer> after 2 tries.": "correct",
        "Use <answer> tags.\n18": "correct",
    }
    assert statuses(tmp_path, "18", replies) == replies


@pytest.mark.parametrize(("reply", "pointed"), [("18", True), ("17", False)])
def test_a_model_at_the_ceiling_is_pointed_to_ladder(tmp_path, reply, pointed):
    given = [{"question": f"What is {k} + {18 - k}?", "answer": "18", "reply": reply} for k in range(9)]
    report = suite("typos", replies=write(tmp_path / "said.jsonl", given), output=tmp_path / "run")
    assert ("concretize ladder" in report.summary["headline"]) is pointed
