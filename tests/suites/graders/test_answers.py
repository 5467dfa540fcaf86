"""Short answers: numbers, choices and formulas."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from concretize.suites.graders import maths
from concretize.suites.graders.choices import options_in
from concretize.suites.graders.equivalence import Reference, judge, maths_equal, plain_equal

AMC = r"How many? $\textbf{(A) }20\qquad\textbf{(B) }30\qquad\textbf{(C) }40\qquad\textbf{(D) }\frac12$"
LISTED = "Which is red?\nA: the sea\nB: a ruby\nC: grass"


def correct(reference, reply, equal, question=""):
    return judge(Reference.of(reference, options_in(question)), reply, equal).correct


@pytest.mark.parametrize("equal", [plain_equal, maths_equal])
@pytest.mark.parametrize(
    ("reference", "reply", "expected"),
    [
        ("18", "3 * 6 = 18\nA: 18", True),
        ("18", "Calculation: 17\nFinal Answer: 18", True),
        ("18", "Calculation: 18\nFinal Answer: 17", False),
        ("18", "**Final Answer:** $18.00", True),
        ("18", "**Final Answer**\n\n\\[\n18\n\\]", True),
        ("18", "### Final Answer\n**18**", True),
        ("18", "Final Answer: 18 dollars for 3 days.", True),
        ("18", "Final Answer: After 3 days she has $18.", True),
        ("18", "Final Answer: She has **$18** after 3 days.", True),
        ("18", "Final Answer: 9 * 2 = 18", True),
        ("18", "Final Answer: 18\nThat took 3 steps.", True),
        ("18", "Final Answer: 17\nNo, wait.\nFinal Answer: 18", True),
        ("18", "Final Answer: 17\nNo, wait: \\boxed{18}", True),
        ("18", "\\boxed{18}\nThat is my final answer", True),
        ("18", "\\boxed{\\$18}", True),
        ("18", "\\boxed{18 \\text{ dollars}}", True),
        ("18", "I put it in \\boxed{}. The answer is 18.", True),
        ("18", "Working.\n#### 18", True),
        ("18", "So she makes 18 dollars.", True),
        ("18", "Final Answer: 18 or 19", False),
        ("18", "Final Answer: -18", False),
        ("18", "Final Answer: 180", False),
        ("18", "Final Answer: 18.5", False),
        ("18", "Final Answer: 18/5", False),
        ("18", "\\boxed{\\frac{5}{18}}", False),
        ("18", "\\boxed{\\sqrt{18}}", False),
        ("18", "\\boxed{18^2}", False),
        ("18", "\\boxed{18", False),
        ("18", "\\[ \\textbf{Final Answer: } 18 \\]", True),
        ("18", "\\boxed{\\text{Final Answer: }18}", True),
        ("18", "\\boxed{\\textbf{(C) }18}", True),
        (r"\textbf{(C) \frac{1}{2}}", "\\boxed{C}", True),
        ("-3", "Final Answer: \u22123", True),
        ("70,000", "Final Answer: 70000", True),
        ("70000", "\\boxed{70{,}000}", True),
        ("70000", "\\boxed{70\\,000}", True),
        ("25", "Final Answer: 25%", True),
        ("0.5", "\\boxed{\\frac{1}{2}}", True),
        ("Yes", "Final Answer: yes, it does.", True),
        ("Yes", "\\boxed{\\text{No}}", False),
        ("valid", "Final Answer: invalid", False),
        ("ant bee cat", "Final Answer: ant, bee, cat", True),
        ("A", "Final Answer: (A)", True),
        ("(A)", "\\boxed{\\text{A}}", True),
        ("A", "Final Answer: a", True),
        ("A", "Final Answer: B", False),
        ("A", "Final Answer: A or B", False),
        ("A", "Final Answer: (A) and (B)", False),
        ("A", "Final Answer: A ruby", False),
        ("B", "The correct choice is (B).", True),
        ("B", "Final Answer: B - a ruby", True),
        (r"\textbf{(C) }40", "\\boxed{C}", True),
        (r"\textbf{(C) }40", "\\boxed{40}", True),
        (r"\textbf{(C)}\ 40", "Final Answer: C) 40", True),
        (r"\textbf{(C) }40", "\\boxed{\\textbf{(C)}\\ 40}", True),
        (r"\textbf{(C) }40", "Final Answer: 40 (option C)", True),
        (r"\textbf{(C) }40", "\\boxed{\\textbf{(B) }40}", False),
        (r"\textbf{(C) }40", "\\boxed{\\textbf{(C) }41}", False),
        (r"\textbf{(C) }40", "\\boxed{30}", False),
    ],
)
def test_final_answers(reference, reply, expected, equal):
    assert correct(reference, reply, equal) is expected


@pytest.mark.parametrize(
    ("reference", "reply", "question", "expected"),
    [
        ("C", "\\boxed{40}", AMC, True),
        ("C", "\\boxed{30}", AMC, False),
        ("40", "\\boxed{C}", AMC, True),
        ("40", "\\boxed{B}", AMC, False),
        ("D", "\\boxed{0.5}", AMC, True),
        ("B", "Final Answer: A ruby", LISTED, True),
        (r"\frac{\sqrt{2}}{2}", "Final Answer: It equals $\\frac{1}{\\sqrt2}$.", "", True),
        (r"\frac{\sqrt{2}}{2}", "Final Answer: sqrt(2)/2", "", True),
        ("(x+1)^2", "\\boxed{x^2+2x+1}", "", True),
        ("(x+1)^2", "\\boxed{x^2+1}", "", False),
        (r"\{1, 2\}", "\\boxed{2, 1}", "", True),
        ("(1, 2)", "\\boxed{(2, 1)}", "", False),
        ("(1, 2)", "Final Answer: 1 or 2", "", False),
        (r"(-\infty,2)\cup(3,\infty)", r"\boxed{(-\infty, 2) \cup (3, \infty)}", "", True),
        ("2", r"\boxed{2 (\sqrt{3}+1)}", "", False),
        ("2", r"\boxed{2 (3+4)}", "", False),
        ("2000", r"\boxed{2k}", "", False),
        ("1", r"\boxed{1+xyz}", "", False),
        (r"\frac12", r"Final Answer: The value of $f(2)$ is $\frac{1}{2}$.", "", True),
        ("10", "\\boxed{x = 10}", "", True),
        ("x", "\\boxed{x}", "", True),
        ("30", "\\boxed{30^\\circ}", "", True),
        ("1024", "Final Answer: 2^{10}", "", True),
        (r"2\pi", "Final Answer: 2π", "", True),
        (r"2\sqrt{3}", "Final Answer: 2√3", "", True),
        (r"2\sqrt{3}", "Final Answer: 2\\sqrt{3} units", "", True),
        ("2", "Final Answer: 2\\sqrt{3} units", "", False),
    ],
)
def test_maths(reference, reply, question, expected):
    assert correct(reference, reply, maths_equal, question) is expected


def status(reference, reply, equal, question=""):
    verdict = judge(Reference.of(reference, options_in(question)), reply, equal)
    if verdict.answer is None:
        return "ambiguous" if verdict.note else "no answer"
    return "correct" if verdict.correct else "wrong"


STATEMENTS = {
    ("18", "correct"): [
        *[
            "Janet makes $18 from selling 9 eggs.",
            "18 (since 16-7=9)",
            "18, because 9 * 2 = 18",
            "18, not 20",
        ],
        *["$18 (9 eggs \u00d7 $2)", "She makes $18 every day (9 eggs at $2 each).", "9 x 2 = 18 dollars"],
        *["The total for 3 days is 18.", "She sells 9 eggs and makes **$18**.", "`18`", "*18*", "\n- 18"],
        *["18 cm^2", "18 m\u00b2", "\\boxed{18 \\text{ cm}^2}", "$18.00/1", "18 or 18.0", "$18$ dollars"],
        "\\boxed{18}\nThe final answer is consistent with the 9 eggs.",
        "18\n\nI hope the final answer is helpful",
        "18\nLet me check the final answer: it fits all 3 clues.",
        "17\nWait, the final answer is 18.",
        "The final answer is $18$. I hope it is correct.",
    ],
    ("18", "wrong"): [
        *["Janet makes $20 from 18 eggs", "20 (not 9*2=18)", "18 million", "**18** million", "18 1/2"],
        *["18\u00bd", "\u201318", "$2.50/3 eggs", "1.5/2", "18/0", "9" * 5000, "18 and a half"],
    ],
    ("18", "ambiguous"): [
        *["18, 19, 20", "17, 18", "18 or 19", "18 (or 19)", "18 (maybe 19)", "**18**, 19, 20", "18\nor 19"],
        *["x = 17 and x = 18", "$x=17$ or $x=18$", "\\boxed{17} or \\boxed{18}", "\\boxed{18} or 19"],
        *["between 17 and 18", "not 18", "more than 18", "18 or more", "She has 18 cats and 9 dogs."],
        *["She sells 9 eggs for $18.", "18 eggs, or in 2 days 19", "It is $17$ or maybe $18$."],
    ],
    ("-3", "correct"): ["\u20133", "It is \u20133 degrees.", "-$3", "- 3"],
    ("1.5/2", "correct"): ["0.75", "1.5/2", "3/4 cups"],
    ("18.5", "correct"): ["18 1/2", "18\\frac{1}{2}"],
    ("-0.5", "correct"): ["\\boxed{-\\frac{1}{2}}"],
    ("1800000", "correct"): ["$1.8 million", "1 800 000"],
    ("Yes", "ambiguous"): ["Yes, or no", "yes, no"],
}


@pytest.mark.parametrize("equal", [plain_equal, maths_equal])
@pytest.mark.parametrize(("reference", "expected"), STATEMENTS)
def test_what_a_final_answer_states(reference, expected, equal):
    found = {
        each[:60]: status(reference, f"Final Answer: {each}", equal)
        for each in STATEMENTS[reference, expected]
    }
    assert found == dict.fromkeys(found, expected)


@pytest.mark.parametrize(
    ("reference", "reply"),
    [
        ("18", "So the final answer is computed as below.\n9*2 = 18\nAnswer: 18"),
        ("18", "So the final answer is computed as below.\n9*2 = 18"),
        ("18", "The final answer is obtained from 16 - 7:\n9\nThe answer is 18"),
        ("18", "\\boxed{18}\nThe final answer is consistent with the 9 eggs."),
        ("18", "The answer is that she makes $18.\nGood luck!"),
        ("yes", "Answer: Let us see.\nSo the answer is yes.\nThe answer is consistent with the rule."),
    ],
)
def test_a_remark_on_the_answer_is_not_the_answer(reference, reply):
    assert correct(reference, reply, plain_equal)


@pytest.mark.parametrize(
    ("reference", "answer"),
    [
        *[
            ("2, 3", each)
            for each in ("x = 2 or x = 3", "\\boxed{2} and \\boxed{3}", "The roots are 3 and 2.")
        ],
        (r"2 \text{ or } 3", "3, 2"),
        (r"12 \text{ cm}^2", "12"),
        (r"4\pi", "4\\pi cm^2"),
        (r"\frac{1}{3}", "It is about 0.3333333"),
        ("(2, 3)", "The point is (2, 3)."),
        ("2x+1", "The line is $2x + 1$."),
    ],
)
def test_lists_units_and_sentences_in_maths(reference, answer):
    assert correct(reference, f"Final Answer: {answer}", maths_equal)


@pytest.mark.parametrize("equal", [plain_equal, maths_equal])
def test_spellings_of_a_choice(equal):
    question = "Which? (A) Paris (B) Rome (C) Berlin"
    spellings = [
        "C (Berlin)",
        "**C** Berlin",
        "C, Berlin",
        "*C*",
        "`C`",
        '"C"',
        "[C]",
        "C Berlin",
        "Berlin (C)",
    ]
    hedges = ["C, B", "A, B, C", "C or B", "C/B", "C (or B)", "C (Rome)", "(C) Berlin or (B) Rome", "not (C)"]
    for key, answers, expected in [
        ("C", spellings, "correct"),
        ("A", spellings, "wrong"),
        ("C", hedges, "ambiguous"),
    ]:
        found = {each: status(key, f"Final Answer: {each}", equal, question) for each in answers}
        assert found == dict.fromkeys(answers, expected)
    assert correct(r"\textbf{(C) }40", "Final Answer: C (40)", equal)
    assert not correct(r"\textbf{(C) }40", "Final Answer: C (41)", equal)
    assert correct("C", "Final Answer: (C) A and B", equal, "Which?\n(A) x\n(B) y\n(C) A and B")


PIECES = [
    *[
        "0",
        "1",
        "18",
        "1.5",
        ".5",
        "/",
        "/0",
        ",",
        ".",
        "-",
        "e",
        "e999",
        "$",
        "%",
        "=",
        "(",
        ")",
        "{",
        "}",
        "[",
        "]",
        "*",
        "**",
        "^",
        ":",
        "C",
        "(C)",
        "or",
        "million",
        "k",
        "\\boxed{",
        "\\frac{",
        "\\text{",
    ],
    *[
        " ",
        "\n",
        "Final Answer: ",
        "answer is ",
        "9" * 5000,
        ",000",
        " 000",
        "\x00",
        "\ud83d",
        "m\u0130llion",
    ],
    *"\u0661\u00b2\u00bd\u2013\u221a\uff11\u2044\u212a",
]
TEXTS = st.lists(st.sampled_from(PIECES) | st.text(max_size=2), max_size=10).map("".join)


@settings(max_examples=300, deadline=None, derandomize=True, database=None)
@given(TEXTS | st.sampled_from(["18", "C"]), TEXTS)
def test_any_text_gets_a_verdict(reference, reply):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(maths, "equal", lambda a, b: a == b)
        for equal in (plain_equal, maths_equal):
            verdict = judge(Reference.of(reference, options_in(reference)), reply, equal)
            assert verdict.answer or not verdict.correct


def test_a_reply_with_no_number_has_no_answer():
    assert judge(Reference.of("18", {}), "I cannot tell.", plain_equal).answer is None


def test_maths_works_in_threads():
    with ThreadPoolExecutor(4) as pool:
        verdicts = list(pool.map(lambda n: maths.equal(str(n), rf"\frac{{{n * n}}}{{3}}"), range(1, 6)))
    assert verdicts == [False, False, True, False, False]


@pytest.mark.skipif(sys.platform == "win32", reason="there the limit is two minutes")
def test_a_huge_power_is_wrong_and_the_next_answer_is_still_scored():
    verdict = judge(Reference.of("10", {}), "\\boxed{9^{9^{9^{9}}}}", maths_equal)
    assert not verdict.correct
    assert "time allowed" in verdict.note
    assert maths.equal("10", "5 + 5")


def test_code_in_a_reply_is_not_run(tmp_path):
    code = f"open({str(tmp_path / 'ran')!r}, 'w')"
    for answer in (code, f"\\text{{{code}}}", f"1 + {code}", f"\\begin{{pmatrix}}{code}\\end{{pmatrix}}"):
        assert not maths.equal("10", answer)
    assert not (tmp_path / "ran").exists()


def test_sympy_cannot_evaluate_text_in_the_worker():
    script = (
        "import sympy; from concretize.suites.graders.maths_worker import _forbid_eval; _forbid_eval()\n"
        "print(sympy.sympify('2.5')); sympy.sympify('print(7)')"
    )
    ran = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=False)
    assert ran.stdout == "2.50000000000000\n"
    assert "never evaluated" in ran.stderr


WRAPPINGS = [
    "### \u2705 Final Answer\n\n**X**\n\nAsk me 2 more!",
    "Final Answer: X \u2705",
    "Final\u00a0Answer\uff1aX\nDone.",
    "Final Answer:\n```text\nX\n```",
    "Final Answer:\n---\n> X",
    "<answer>\nX\n</answer>",
    "<answer>\nIt takes 3 steps.\nFinal Answer: X\n</answer>",
    "So <|begin_of_box|>X<|end_of_box|> it is.",
    '```json\n{\n "steps": 3,\n "final_answer": "X"\n}\n```',
    "\\boxed{\\displaystyle \\boldsymbol{X}}",
    "\\boxed{\\mathsf{X}}",
    "Final Answer: X\n\nI ended with 'Final Answer:' as asked.",
    "**X**\n\n---\n\nLet me know if you have 2 more!",
]


@pytest.mark.parametrize("equal", [plain_equal, maths_equal])
@pytest.mark.parametrize(("right", "wrong", "question"), [("18", "19", ""), ("B", "C", LISTED)])
def test_what_chat_models_put_around_an_answer(right, wrong, question, equal):
    for said, expected in [(right, "correct"), (wrong, "wrong")]:
        found = {each: status(right, each.replace("X", said), equal, question) for each in WRAPPINGS}
        assert found == dict.fromkeys(WRAPPINGS, expected)


@pytest.mark.parametrize("equal", [plain_equal, maths_equal])
@pytest.mark.parametrize(
    ("reference", "reply", "expected"),
    [
        ("18", "Eggs: \\boxed{9}\n**Answer:** 18", "correct"),
        ("9", "Eggs: \\boxed{9}\n**Answer:** 18", "wrong"),
        ("18", "\\boxed{18}\nSo it is false that the answer is 175.", "correct"),
        ("18", "\\boxed{18}\nAnswer: No, it is far from 175.", "correct"),
        ("18", "Final Answer: 18. She sells 9 eggs at $2 each.", "correct"),
        ("18", "Final Answer: 18 dollars \u2014 she sells 9 eggs", "correct"),
        ("18", "Final Answer: 18. Wait, that makes 19 eggs.", "ambiguous"),
        ("18", "Final Answer: negative 18", "wrong"),
        ("-18", "Final Answer: It is minus 18 degrees.", "correct"),
        ("18", "\\boxed{18^{\\text{th}}}", "correct"),
        ("18", "Final Answer: 18 km/h", "correct"),
        ("23", "Final Answer: 2**3", "wrong"),
        ("No", "Final Answer: No (he lies)", "correct"),
        ("No", "Final Answer: No \u2014 or yes", "ambiguous"),
        ("B", "Final Answer: B because it is red", "correct"),
    ],
)
def test_answers_with_more_around_them(reference, reply, expected, equal):
    assert status(reference, reply, equal) == expected


@pytest.mark.parametrize(
    ("reference", "right", "wrong"),
    [
        (r"(3,\infty)", "(3, \u221e)", "(4, \u221e)"),
        ("x^2-1", "x\u00b2 \u2212 1", "x\u00b3 \u2212 1"),
        ("x^2+1", "x**2 + 1", "x**3 + 1"),
        (r"\frac{\pi}{3}", "pi/3", "pi/4"),
        (r"6\times10^{-5}", "6 \u00d7 10\u207b\u2075", "6 \u00d7 10\u2075"),
        (r"\ln 2", "ln(2)", "ln 3"),
        (r"90^\circ", "90\u00b0", "9\u00b0"),
        (r"\frac13", "1/3 (\u2248 0.33)", "1/4 (\u2248 0.25)"),
    ],
)
def test_maths_typed_without_latex(reference, right, wrong):
    found = [status(reference, f"Final Answer: {each}", maths_equal) for each in (right, wrong)]
    assert found == ["correct", "wrong"]


@pytest.mark.parametrize(
    ("reference", "right", "wrong"),
    [("] ) }", "`])}`", "] )"), ("} ]", "} ]", "]"), ("18 eggs", "18", "18 hens"), ("25%", "25", "26%")],
)
def test_references_that_are_brackets_or_have_a_unit(reference, right, wrong):
    found = [status(reference, f"Final Answer: {each}", plain_equal) for each in (right, wrong)]
    assert found == ["correct", "wrong"]


@pytest.mark.parametrize("equal", [plain_equal, maths_equal])
def test_letters_glued_to_a_number_change_it_unless_they_are_a_unit(equal):
    right = [("18", "18kg"), ("18", "18th"), ("18", "18min"), ("18000000", "$18M"), ("2abc", "2abc")]
    wrong = [("2", "2abc"), ("18", "18x"), ("18", "$18M")]
    found = {case: correct(case[0], f"Final Answer: {case[1]}", equal) for case in right + wrong}
    assert found == dict.fromkeys(right, True) | dict.fromkeys(wrong, False)
