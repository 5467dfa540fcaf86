"""Reading and checking PlanBench's plans."""

import pytest
from support import benchmarks
from support.benchmarks import PLAN

from concretize.core.errors import InputError
from concretize.puzzles.methods import ABSTRACT, NATURAL
from concretize.suites.benchmarks.planbench import SUITE
from concretize.suites.graders import plans, plans_lenient
from concretize.suites.items import Selection

FORMAL = "Abstract CSP Problem:\nAn action such as stack the red block on the blue block needs a hand.\n"


@pytest.fixture
def item(tmp_path):
    return next(iter(SUITE.load(Selection(str(benchmarks.planbench(tmp_path))))))


@pytest.mark.parametrize(
    ("reply", "official", "lenient"),
    [
        (PLAN + "\n[PLAN END]", True, True),
        (
            PLAN + "\nunstack the blue block from the red block\nstack the blue block on the red block",
            True,
            True,
        ),
        (PLAN.rpartition("\n")[0], False, False),
        (PLAN.replace("put down the red block\n", ""), False, False),
        (PLAN.replace("blue", "gold"), False, False),
        (f"{PLAN}\nIn short:\n{PLAN}", False, True),
        (f"[PLAN]\n{PLAN}\n[PLAN END]\nNow pick up the red block if you like.", True, True),
        (
            "1. **Unstack** red from blue\n   - the hand is empty\n"
            "2. Put down red\n3. Pick up blue\n4. Stack blue on red",
            False,
            True,
        ),
        (
            "Step 1: unstack(red, blue); Step 2: put-down(red); "
            "Step 3: pickup(blue); Step 4: stack(blue, red)",
            False,
            True,
        ),
        (
            "| 1 | Unstack red from blue |\n| 2 | Put down red |\n"
            "| 3 | Pick up blue |\n| 4 | Stack blue on red |",
            False,
            True,
        ),
        (f"{PLAN}\nNo, this is better:\npick up the red block\nput down the red block", False, False),
        ("", False, False),
    ],
)
def test_natural_replies(item, reply, official, lenient):
    verdict = SUITE.judge(item, reply, NATURAL)
    assert (verdict.correct, verdict.lenient) == (official, lenient)


@pytest.mark.parametrize(
    "label",
    [
        "My Plan:",
        "**My Plan:**",
        "## My Plan",
        "2. **My plan**:",
        "So. My Plan:",
        "Final plan:",
        "[PLAN]",
        "### \u2705 My Plan",
        "My\u00a0Plan\uff1a",
        "Here is my plan:",
    ],
)
def test_abstract_reads_the_final_plan_alone(item, label):
    assert SUITE.judge(item, f"{FORMAL}{label}\n{PLAN}", ABSTRACT).correct
    drafted = f"Abstract CSP Problem:\nPlan:\n{PLAN}\n{label}\nThere is none."
    verdict = SUITE.judge(item, drafted, ABSTRACT)
    assert (verdict.correct, verdict.lenient, verdict.answer) == (False, False, None)


@pytest.mark.parametrize(
    ("reply", "correct"),
    [
        (f"Abstract CSP Problem:\n{PLAN}", False),
        (f"Abstract CSP Problem:\nPlan:\n{PLAN}\nMy Plan:\n", False),
        (f"[PLAN]\nAbstract CSP Problem:\n{PLAN}", False),
        (f"{FORMAL}My Plan:\n[PLAN]\n{PLAN}\n[PLAN END]\npick up the red block", True),
        (f"One may stack the red block on the blue block.\nHere goes.\n{PLAN}", True),
    ],
)
def test_abstract_replies_with_odd_labels(item, reply, correct):
    assert SUITE.judge(item, reply, ABSTRACT).correct is correct


@pytest.mark.parametrize("label", ["My Plan:", "So. My Plan:", "Final plan:"])
@pytest.mark.parametrize(
    "remark", ["(Only actions follow the label My Plan: as asked.)", "I used 'My Plan:'."]
)
def test_a_remark_that_names_the_label_hides_no_plan(item, label, remark):
    assert SUITE.judge(item, f"{FORMAL}{label}\n{PLAN}\n\n{remark}", ABSTRACT).correct


def test_a_label_in_mid_line_can_replace_a_draft(item):
    reply = f"{FORMAL}My Plan:\npick up the red block\nThat fails, so here is My Plan:\n{PLAN}"
    assert SUITE.judge(item, reply, ABSTRACT).correct


def test_a_wrong_plan_says_where_it_fails(item):
    assert (
        SUITE.judge(item, "pick up the blue block", NATURAL).note == "the preconditions of step 1 do not hold"
    )


def test_logistics_and_mystery_steps():
    text = (
        "1. Load package_0 into truck_1 at location_1_0.\n"
        "drive truck_1 from location_1_0 to location_1_2\nfly away"
    )
    steps = [("load-truck", "p0", "t1", "l1-0"), ("drive-truck", "t1", "l1-0", "l1-2", "c1")]
    assert plans.read_plan(text, None) == [*steps, ("fly",)]
    loose = "- **Load** `package_0` into truck 1 at location_1_0\n- (drive-truck t1 l1-0 l1-2 c1)"
    assert plans_lenient.read_plan(loose, None) == steps
    assert plans.read_plan("Feast object b from object a", plans.MYSTERY) == [("feast", "b", "a")]
    assert plans_lenient.read_plan("1. Feast B from A 2. Succumb B", plans.MYSTERY) == [
        ("feast", "b", "a"),
        ("succumb", "b"),
    ]


def test_zero_shots_drop_the_example(tmp_path):
    first = next(iter(SUITE.load(Selection(str(benchmarks.planbench(tmp_path)), shots=0))))
    assert first.question.startswith("Rules of the blocks.\n\n[STATEMENT]\nTask 2")
    assert "gold" not in SUITE.prompt(first, NATURAL)


def test_a_result_of_another_domain_is_not_checked_against_these_problems(tmp_path):
    result = {"domain": "blocksworld", "instances": [{"instance_id": 2, "llm_raw_response": PLAN}]}
    file = benchmarks.planbench(tmp_path) / "plan-bench/results/blocksworld_hard/m/plans.json"
    with pytest.raises(InputError, match="is of the domain blocksworld_hard"):
        list(SUITE.published(benchmarks.write(file, result), Selection()))


def test_damaged_pddl_is_bad_input(item):
    item.key.problem_file.write_text("(define (problem")
    with pytest.raises(InputError, match=r"instance-2\.pddl: is not a PDDL problem"):
        SUITE.judge(item, PLAN, NATURAL)


@pytest.mark.parametrize("heading", ["Verification:", "### Why this works", "**Final Answer**"])
def test_abstract_does_not_read_a_review_as_more_steps(item, heading):
    assert SUITE.judge(item, f"{FORMAL}My Plan:\n{PLAN}\n\n{heading}\n{PLAN}", ABSTRACT).correct
    each_step = PLAN.replace("\n", f"\n\n{heading}\nIt is free.\n")
    assert SUITE.judge(item, f"{FORMAL}My Plan:\n{each_step}", ABSTRACT).correct


def test_a_formalisation_under_an_emoji_is_not_a_plan(item):
    assert not SUITE.judge(item, f"## \U0001f9e9 Abstract CSP Problem\n{PLAN}", ABSTRACT).correct


STEPS = [("unstack", "a", "b"), ("put-down", "a"), ("pick-up", "b"), ("stack", "b", "a")]


@pytest.mark.parametrize(
    "layout",
    [
        "### Step {n}\n{step}\n*The hand changes.*\n",
        "- {step}\n  - the hand changes\n",
        "{n}. **Action:** {step}\n",
        "{n}. {step}\n   - {step}\n",
        "{n}\ufe0f\u20e3 {step}\n",
        "[{n}] I {step}\n",
        "'{step}'\n",
        '"{step}", ',
        "{step}. ",
        "&{n}.\\ \\text{{{step}}} \\\\ ",
    ],
)
def test_lenient_layouts(layout):
    text = "".join(layout.format(n=n, step=step) for n, step in enumerate(PLAN.splitlines(), start=1))
    assert plans_lenient.read_plan(text, plans.BLOCKS) == STEPS


@pytest.mark.parametrize(
    "text",
    [
        "1. Unstack red from blue, then put red on the table\n2. Pick\u2011up blue and stack blue on red",
        "1. **Free blue:**\n   - Unstack red from blue\n   - Put the red block down\n"
        "2. **Build:**\n   - Pick up blue\n   - Stack blue on red",
        f"1. A first try\npick up red\nput down red\n2. Final plan\n{PLAN}",
        f"<answer>{PLAN}</answer>",
    ],
)
def test_lenient_groups_of_steps(text):
    assert plans_lenient.read_plan(text, plans.BLOCKS) == STEPS
