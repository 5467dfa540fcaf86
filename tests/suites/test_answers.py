"""Short answers: numbers, choices and formulas."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from concretize.suites.scoring import maths
from concretize.suites.scoring.answers import options_in
from concretize.suites.scoring.comparing import Reference, judge, maths_equal, plain_equal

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
        "import sympy; from concretize.suites.scoring.maths_worker import _forbid_eval; _forbid_eval()\n"
        "print(sympy.sympify('2.5')); sympy.sympify('print(7)')"
    )
    ran = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=False)
    assert ran.stdout == "2.50000000000000\n"
    assert "never evaluated" in ran.stderr
