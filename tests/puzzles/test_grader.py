import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import cases, rows

from concretize import grade
from concretize.puzzles.parse_story import answer_text

BOOLS = {"A1": True, "A2": False, "B1": True}
MIXED = {"x1": 2, "b1": False, "g1": 3, "MOD": 7}
RIGHT = "A1: True\nA2: False\nB1: True"
WRONG = "A1: False\nA2: False\nB1: True"


@pytest.mark.parametrize(
    "case",
    [
        pytest.param(
            case, id=case["id"], marks=pytest.mark.xfail("missed" in case, reason="misread", strict=True)
        )
        for name in ("replies", "replies-2", "replies-3", "replies-4")
        for case in cases(name)
    ],
)
def test_cases(case):
    status = grade(case["reply"], case["solution"], case["finish_reason"], case.get("code")).status
    assert status != "correct" if case["status"] == "not_correct" else status == case["status"]


# Each has {} where A1's value goes, so that it is tried both right and wrong.
LAYOUTS = [
    "Final Answer:\r\nA1: {}\r\nA2: False\r\nB1: True\r\n",
    "## Final Answer ##\n1. A1: {}\n2. A2: False\n3. B1: True",
    "**Final Answer**\n\n* `A1`: `{}`\n\n* `A2`: `False`\n\n* `B1`: `True`",
    "__Final Answer:__\n__A1__: {}\n_A2_: False\nB1: _True_",
    "Final Answer\uff1a\nA\u2081\uff1a{}\nA\u2082\uff1aFalse\nB\u2081\uff1aTrue",
    "Final Answer: A1: {}; A2: False; B1: True",
    "Final Answer: A1: {} A2: False B1: True",
    "Final Answer:\nA1 = {}\nA2 = F\nB1 = T",
    "Final Answer:\nA1 -> {}\nA2 \u2192 no\nB1 => yes",
    "Final Answer:\nA1 - {}\nA2 \u2013 0\nB1 \u2014 1",
    "Final Answer:\na1: {}\na2: FALSE\nb1: TRUE",
    "Final Answer:\nA1:\n{}\nA2:\nFalse\nB1:\nTrue",
    'Final Answer:\n```json\n{{\n  "A1": {},\n  "A2": false,\n  "B1": true\n}}\n```',
    "Final Answer: {{'A1': {}, 'A2': False, 'B1': True}}",
    '{{"final_answer": {{"A1": {}, "A2": false, "B1": true}}}}',
    "Final Answer: [B1 = True, A2 = False, A1 = {}]",
    "Final Answer: (A1, A2, B1) = ({}, False, True)",
    "Final Answer: (A1: {}, A2: False, B1: True)",
    "Final Answer: The final answer is $\\boxed{{A_1 = \\text{{{}}}, A_{{2}} = \\text{{False}}, B_1 = \\top}}$",
    "**Final Answer**\n\\[\n\\boxed{{\\begin{{aligned}} A1 &: \\text{{{}}} \\\\ A2 &: \\text{{False}} \\\\"
    " B1 &: \\text{{True}} \\end{{aligned}}}}\n\\]",
    "Final Answer: \\(A1=\\mathrm{{{}}},\\quad A2=\\mathrm{{False}},\\ B1=\\mathrm{{True}}\\)",
    "Final Answer:\n\\begin{{array}}{{l|l}}\nA1 & {} \\\\\nA2 & False \\\\\nB1 & True\n\\end{{array}}",
    "Final Answer:\n| A1 | A2 | B1 |\n|---|---|---|\n| {} | False | True |",
    "Final Answer:\n| # | Name | Meaning | Value |\n|-|-|-|-|\n| 1 | A1 | lamp | **{}** |\n"
    "| 2 | A2 | gate | False |\n| 3 | B1 | bell | True (forced) |",
    "Final Answer: A1: {} | A2: False | B1: True",
    "Final Answer:\nA1 (the lamp is on): {}\nA2 (gate): False\nB1 (bell): True",
    "Final Answer:\nA1: The lamp is on \u2014 {}\nA2: No gate is open: False\nB1: One bell rings. True",
    "Final Answer:\nA1: {} (since A2: True is impossible)\nA2: False  # B1 = False fails\n"
    "B1: True because A2 = True fails",
    "Final Answer:\nA1: {} \u2705\nA2: False, as the gate is shut or locked\nB1: True.",
    "Final Answer:\nA1: {}\nA2: False\nB1: True\nC9: True",
    "Final Answer:\nThe first group:\nA1: {}\nA2: False\nThe second group:\nB1: True",
    "Final Answer:\nIf A2 = True we get a clash, so:\nA1: {}\nA2: False\nB1: True",
    "Final Answer:\nA1: {}\nA2: False\nB1: True\n\nExplanation: if A2 = True then rule 3 fails.",
    "Final Answer:\nA1: {}\nA2: False\nB1: True\nA2 = True would break rule 3.",
    "Final Answer:\nA1: {}\nA2: False\nB1: True\n\nThat is my final answer.",
    'Final Answer:\nA1: {}\nA2: False\nB1: True\n\nI used the label "Final Answer:" as asked.',
    "Final Answer:\nA1: {}\nA2: False\nB1: True\n\nFinal Z3 Code:\nA1 = Bool('A1')\nsolver.add(A2 == True)",
    "Final Answer:\nA1: True\nA2: True\nB1: True\nWait, that breaks rule 2. It should be:\nA1: {}\nA2: False\n"
    "B1: True",
    "Try A1 = True, A2 = True, B1 = True: no.\nSo the final answer is A1 = {}, A2 = False, and B1 = True.",
    "Thus A1 is {}, A2 is false and B1 is true.",
    "<answer>A1: {}<br>A2: False<br>B1: True</answer>",
    "<|channel|>analysis<|message|>A2: True<|end|><|start|>assistant<|channel|>final<|message|>"
    "Final Answer:\nA1: {}\nA2: False\nB1: True<|return|>",
    "[THINK]A1: True\nA2: True\nB1: True[/THINK]A1: {}\nA2: False\nB1: True",
    *(
        f"{opening}Final Answer:\nA1: True\nA2: True\nB1: True{closing}A1: {{}}\nA2: False\nB1: True{end}"
        for opening, closing, end in [
            ("<|begin_of_thought|>", "<|end_of_thought|><|begin_of_solution|>", "<|end_of_solution|>"),
            ("<|START_THINKING|>", "<|END_THINKING|><|START_RESPONSE|>", "<|END_RESPONSE|>"),
            ("<|channel>thought\n", "<channel|>", ""),
            ("", "\n[BEGIN FINAL RESPONSE]\n", "\n[END FINAL RESPONSE]"),
            ("<think>", "</think><|begin_of_box|>", "<|end_of_box|>"),
        ]
    ),
    "Final Answer:\nA1: {}\nA2: False\nB1: True\n\n**Final Answer**\n\\boxed{{\\text{{see above}}}}",
    "A1: {}\nA2: False\nB1: True\n\n**Final Answer**\nThe assignment above satisfies every rule.",
    "Final Answer:\n{}: A1\nFalse: A2\nTrue variables: B1",
    "Final Answer: A1 is {}, while A2 is false but B1 is also true.",
    "Final Answer:\nA1\t{}\nA2 False\nB1,True",
    "Final Answer: [('A1', {}), ('A2', False), ('B1', True)]",
    'Final Answer: [{{"name": "A1", "value": {}}}, {{"name": "A2", "value": false}}, {{"name":"B1","value":true}}]',
    "Final Answer:\nA1 \u2011 {}\nA<sub>2</sub>&nbsp;=&nbsp;False\nB1 = True",
    "Final Answer: $A_1=\\textcolor{{green}}{{{}}},\\hspace{{1em}} A_2=\\color{{red}}{{F}}, B_1=T$",
    "Final Answer:\n- The lamp is on (A1): {}\n- No gate is open (**A2**): False\n- It rains (B1): True.",
    "Final Answer:\nA1: {} (if not, rule 4 fails)\nA2: False (if it were true, rule 3 would fail)\nB1: True",
    "Final Answer:\nA1: {}\n  - by rule 1\nA2: False\n  - otherwise B1 = False would follow\nB1: True",
    "Final Answer:\n| Variable | Value | Rule |\n|-|-|-|\n| A1 | {} | 3 |\n| A2 | False | 1 |\n| B1 | True | 2 |",
    "Final Answer:\nA1: {}\nA2: False\nB1: True\n\nCheck:\n1. A1=False, A2=True, B1=True would violate rule 2.",
    "Final Answer:\nNo other solution exists, so:\nA1: {}\nA2: False\nB1: True",
    "Final Answer:\nAll other branches are unsatisfiable, leaving:\nA1: {}\nA2: False\nB1: True",
    "Final Answer: the only assignment that does not violate a rule is A1={}, A2=False, B1=True.",
    "No rule is broken with A1={}, A2=False, B1=True.",
    "Final Answer:\nIf we combine these, we have\nA1: {}\nA2: False\nB1: True",
    "Final Answer:\nThe variables assume these values:\nA1: {}\nA2: False\nB1: True",
    "Final Answer:\n<answer><A1>{}</A1><A2>False</A2>\n<B1> True </B1></answer>",
    'Final Answer:\n<var name="A1">{}</var>\n<var name="A2">False</var>\n<var name="B1">True</var>',
    "Thus the unique solution is (A1, A2, B1) = ({}, F, T).",
    "Final Answer: \\boxed{{(A_1, A_2) = ({}, F),\\; B_1 = T}}",
]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts(layout):
    assert grade(layout.format("True"), BOOLS).status == "correct"
    wrong = grade(layout.format("False"), BOOLS)
    assert (wrong.status, wrong.answer) == ("wrong", {**BOOLS, "A1": False})


@pytest.mark.parametrize(
    "table",
    [
        "| | 1 | 2 |\n|-|-|-|\n| A | {} | True |\n| B | False | False |",
        "| Row | Col 1 | Col 2 |\n|-|-|-|\n| **Row A** | {} | T |\n| **Row B** | F | F |",
        "| # | A | B |\n|-|-|-|\n| 1 | {} | False |\n| 2 | True | False |",
    ],
)
@pytest.mark.parametrize("value", [True, False])
def test_a_grid_of_rows_and_columns(table, value):
    solution = {"A1": True, "A2": True, "B1": False, "B2": False}
    assert grade(f"Final Answer:\n{table.format(value)}", solution).answer == {**solution, "A1": value}


@pytest.mark.parametrize(
    ("answer", "status"),
    [
        ("A1 \u2227 \u00acA2 \u2227 B1", "correct"),
        ("$A_1 \\land \\neg A_2 \\land B_1$", "correct"),
        ("A1, not A2, and B1.", "correct"),
        ("!A1, !A2, B1", "wrong"),
        ("A1, A2, B1", "format_error"),
        ("A1, \u00acA2", "format_error"),
        ("A1 \u2228 \u00acA2 \u2228 B1", "format_error"),
        ("\u00ac(A1 \u2227 A2) \u2227 B1", "format_error"),
        ("A1, \u00acA2, B1, \u00acA1", "format_error"),
    ],
)
def test_an_answer_as_literals(answer, status):
    assert grade(f"Final Answer: {answer}", BOOLS).status == status


@pytest.mark.parametrize(
    "remark", ["This assignment works.", "The statement holds.", "A different valid route."]
)
def test_a_word_that_ends_in_nt_is_no_negation(remark):
    assert grade(f"Try:\n{RIGHT}\n{remark} All rules hold.", BOOLS).status == "correct"


def test_two_answers_spoil_each_other_unless_both_solve_the_puzzle():
    code = "from z3 import *\nA1, A2, B1 = Bools('A1 A2 B1')\nsolve(Not(A2), {})"
    reply = f"Final Answer:\n{RIGHT}\n\nAnother solution:\n{WRONG}"
    found = [grade(reply, BOOLS, code=code.format(rule)).status for rule in ("B1", "A1", "A1, B1")]
    assert found == ["correct", "format_error", "format_error"]


def test_several_names_share_a_value():
    assert grade("Final Answer: A1 = B1 = True, A2 = False", BOOLS).status == "correct"
    assert grade("Final Answer:\nA1 and B1 are true.\nA2 is false.", BOOLS).status == "correct"
    assert grade("Final Answer:\nA1, A2, B1: True", BOOLS).status == "wrong"


@pytest.mark.parametrize(
    "value",
    [
        *("True or False", "True/False", "[True/False]", "<True or False>", "True (or False)", "True, False"),
        *("True | False", "either", "unknown", "not False", "2", "Trueish", "True if B1 else False", ""),
        *("True, or possibly False", "True - False"),
    ],
)
def test_a_boolean_needs_one_value(value):
    assert grade(f"Final Answer:\nA1: {value}\nA2: False\nB1: True", BOOLS).status == "format_error"


@pytest.mark.parametrize(
    ("value", "status"),
    [
        *((value, "correct") for value in ("+2", "2.", "2.0", "02", "two", "2 pies", "$2$", "1 + 1 = 2")),
        *(
            (value, "correct")
            for value in ("2 (not 3)", "9 mod 7 = 2", "2 - the number of pies", "\\boxed{2}")
        ),
        *((value, "wrong") for value in ("\u22122", "20", "12", "-2", "2,000", "2 + 1 = 3")),
        *((value, "format_error") for value in ("2.5", "2/3", "2 or 3", "2-3", "2, 3", "2 to 3", "True")),
        *(
            (value, "format_error")
            for value in ("2 + g1", "2 or more", "2*3", "2,5", "9" * 5000, ">= 2", "2e3")
        ),
    ],
)
def test_integers(value, status):
    assert grade(f"Final Answer:\nx1: {value}\nb1: False\ng1: 3 (mod 7)\nMOD: 7", MIXED).status == status


@pytest.mark.parametrize(
    "reply",
    [
        f"Final Answer:\n{RIGHT}\n\nor\n\n{WRONG}",
        f"Final Answer:\n{WRONG}\nA second solution:\n{RIGHT}",
        f"Final Answer:\n{RIGHT}\n\nA1: False",
        f"Final Answer:\n{RIGHT}\nCorrection:\nA1: False",
        f"Final Answer:\n{RIGHT}\nAlternatively, A1 = False, A2 = False, B1 = True.",
        "Final Answer: A1: True, A2: False, B1: True or A1: False, A2: False, B1: True",
        f"{WRONG}\nor\n{RIGHT}",
        f"Final Answer:\n{RIGHT}\nNo.\nFinal Answer: there is no solution.",
        f"{RIGHT}\nSo my final answer: A1: True, A2: False",
        f"{RIGHT}\nFinal Answer: there is no unique solution.",
        f"{RIGHT}\nFinal Answer:\nNo solution, as shown above.",
        "Final Answer: (A1, A2, B1) = (T, F, T) or (F, F, T)",
        "Final Answer:\nTrue: A1, B1\nFalse: A1, A2",
        "Final Answer:\n| Name | Try | Value |\n| A1 | True | ? |\n| A2 | False | False |\n| B1 | True | True |",
        "A1=True, A2=False, B1=True violates rule 2.",
        "solver.add(A1 == True)\nsolver.add(A2 == False)\nsolver.add(B1 == True)",
        None,
    ],
)
def test_no_single_answer(reply):
    assert grade(reply, BOOLS).status == "format_error"


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        (f"Final Answer:\n{RIGHT}", "length"),
        (f"Final Answer:\n{RIGHT}", "MAX_TOKENS"),
        (None, "length"),
        (f"<|begin_of_thought|>Final Answer:\n{RIGHT}", "stop"),
        (f"analysisWe need to answer. Final Answer:\n{RIGHT}", "stop"),
        (f"<|channel|>analysis<|message|>Final Answer:\n{RIGHT}", "stop"),
        (f"<think>a</think><think>Final Answer:\n{RIGHT}", None),
    ],
)
def test_cut_off(reply, reason):
    assert grade(reply, BOOLS, reason).status == "truncated"


def test_names_that_differ_only_in_case_stay_apart():
    assert grade("a: 1\nA: 2\nis_open: True", {"a": 1, "A": 2, "is_open": True}).status == "correct"


@pytest.mark.parametrize(
    "junk",
    [
        *(
            "A1",
            "A1, ",
            "A1: ",
            "Final Answer",
            "Final Answer:\n",
            "(",
            " ",
            "|",
            "\\text{",
            "A1 = True\nso\n",
        ),
        *("(A1) ", "<answer>"),
    ],
)
def test_a_huge_repetitive_reply_is_graded(junk):
    reply = junk * (30_000 // len(junk)) + f"\nFinal Answer:\n{RIGHT}"
    assert grade(reply, BOOLS).status == "correct"
    assert grade(junk * (30_000 // len(junk)), BOOLS).status == "format_error"


def test_real_reasoning_before_the_answer_changes_nothing(public_data):
    for row in rows(public_data / "replies" / "math_and_logic.jsonl"):
        assert grade(f"{json.dumps(row)}\n</think>\nFinal Answer:\n{RIGHT}", BOOLS).status == "correct"


@pytest.mark.parametrize(
    "layout",
    [
        "Final Answer:\n{meant}\n\nNote: if instead {other_inline}, rule 3 would be broken.",
        "Final Answer:\n{meant}\n\nThe alternative {other_inline} actually violates rule 3.",
        "Final Answer:\n{other}\n\nHmm, that breaks rule 3. So the solution is {meant_inline}.",
        "Try\n{other}\nThat fails.\n\nAnswer:\nFirst row:\nA1: {value}\nA2: False\nSecond row:\nB1: True",
        "Solution:\n{meant}\n\nTo check uniqueness, suppose instead:\n{other}\nThis violates rule 2.",
        "If we put all this together, we get:\n{meant}",
        "{meant}\n\nFinal Answer: as above.",
        "Final Answer:\n{meant}\nWait, let me check: A2 = True gives a clash. Good.",
        "Final Answer:\nA1: No rain fell: {value}\nA2: No snow - False\nB1: No hail (True)",
        "Final Answer:\nA1: ~~{opposite}~~ {value}\nA2: <False>\nB1: \u2705 True",
        "Final Answer:\nA1 == {value}\nA2 == False\nB1 == True",
    ],
)
@pytest.mark.parametrize("value", [True, False])
def test_what_is_graded_is_what_the_reply_stands_by(layout, value):
    meant, other = (RIGHT, WRONG) if value else (WRONG, RIGHT)
    inline = {
        f"{k}_inline": v.replace(":", " =").replace("\n", ", ")
        for k, v in (("meant", meant), ("other", other))
    }
    reply = layout.format(meant=meant, other=other, value=value, opposite=not value, **inline)
    assert grade(reply, BOOLS).answer == {**BOOLS, "A1": value}


@pytest.mark.parametrize(
    "reply",
    [
        f"Final Answer:\n{WRONG}\n\nCorrection: A1 = True",
        f"Try:\n{RIGHT}\nfails.\nThe final answer is that no solution exists.",
        f"Final Answer: No solution. The closest is\n{RIGHT}",
        *(
            f"Final Answer:\n{a1}\nA2: False\nB1: True"
            for a1 in ("\u00acA1 = True", "!A1: True", "A1: False -> True")
        ),
        "Final Answer: Not A1 = True, A2 = False, B1 = True",
        "Final Answer:\nA1: True\nA2: No snow fell\nB1: True",
    ],
)
def test_an_answer_that_is_taken_back_or_negated_is_none(reply):
    assert grade(reply, BOOLS).status == "format_error"


@pytest.mark.parametrize(
    "solution",
    [
        {"t": False, "f": True, "no": True, "or": False, "if": True, "wait": False, "a": True, "value": 3},
        {
            "lib-ssl": True,
            "python3.11": False,
            "lib": False,
            "x[0]": -2,
            "_hidden": True,
            "gr\u00f6\u00dfe": 1,
        },
        {"grade": "A+", "other": "A", "case": "a", "team": "R&D", "time": "9:30", "who": "O'Neil", "n": "1"},
        {"vote": "maybe", "month": "may", "state": "unknown", "gate": "or", "none": "none", "red": "red"},
    ],
)
def test_the_form_that_the_prompt_asks_for_is_read_with_any_names_and_values(solution):
    assert grade(answer_text(solution), solution).answer == solution


PIECES = [
    "A1",
    "A2",
    "x1",
    "c",
    "red",
    "True",
    "2",
    "Final Answer:",
    "<answer>",
    "or",
    "not",
    "is",
    "\u00b2",
    *"(),:=|-.\n",
]


@settings(max_examples=300, deadline=None, derandomize=True, database=None)
@given(st.lists(st.sampled_from(PIECES), max_size=14).map(" ".join))
def test_any_text_gets_a_grade_and_leaves_a_later_answer_standing(text):
    solution = {"A1": True, "A2": False, "x1": 2, "c": "red"}
    assert grade(text, solution).status in ("correct", "wrong", "format_error")
    assert grade(f"{text}\nWait, that is wrong.\n{answer_text(solution)}", solution).status == "correct"


def test_a_tuple_that_stops_short():
    assert grade("A1, A2, B1 = True, False,", BOOLS).status == "format_error"


@pytest.mark.parametrize(
    "afterword",
    [
        "Actually A1 should be False.",
        "Wait, A1 must be False.",
        "Checking again, rule 3 is not satisfied, so this is not a solution.",
    ],
)
def test_last_words_may_take_an_answer_back(afterword):
    assert grade(f"Final Answer:\n{RIGHT}\n\n{afterword}", BOOLS).status == "format_error"


@pytest.mark.parametrize(
    "reply",
    [
        f"Final Answer:\n{RIGHT}\nWait, A1 = False would break rule 2.",
        f"Final Answer:\n{RIGHT}\nWait, A1 must be True.",
        *(
            f"At first I had\n{WRONG}\nAssume the lamp is on.\n{lead} A1 is True, A2 is False, and B1 is True."
            for lead in ("Therefore,", "So", "This gives", "We conclude that", "Putting it together,")
        ),
        f"<draft>Final Answer:\n{WRONG}</draft>\n{RIGHT}",
        f"<final_draft>\n{RIGHT}\n</final_draft>",
        f"Final Answer:\n{RIGHT}[EOS]\nFinal Answer:\n{WRONG}",
        "Final Answer:\nA1\tTrue\nA2\tFalse\nB1\tTrue",
        "Final Answer:\n1)\tA1: True\n2)\tA2: False\n3)\tB1: True",
        "Final Answer:\n1\tA1\tTrue\n2\tA2\tFalse\n3\tB1\tTrue",
        "Final Answer:\nA1:\tTrue\t(it is lit)\nA2\t= False\nB1 (the dog)\tTrue",
        "Final Answer:\nA1: True\tA2: False\tB1: True",
    ],
)
def test_the_answer_that_a_reply_ends_its_turn_with_stands(reply):
    assert grade(reply, BOOLS).status == "correct"


def test_a_number_among_words_may_have_a_gloss():
    assert grade("Final Answer:\nx1: Day 2 (Tuesday)", {"x1": 2}).status == "correct"
    assert grade("Final Answer:\nx1\tThe pies that Al can see (0 to 4)\t2", {"x1": 2}).status == "correct"
    assert grade("Final Answer:\nx1: Day 2 (maybe)", {"x1": 2}).status == "format_error"
