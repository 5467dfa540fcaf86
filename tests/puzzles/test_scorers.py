import pytest

from concretize import Pair
from concretize.puzzles.judge import read_judgement
from concretize.puzzles.methods import METHODS

HEAD = "from z3 import *\nsolver = Solver()\np, q = Bools('p q')\n"
RULES = ["solver.add(Or(p, q))\n", "solver.add(Implies(q, p))\n", "solver.add(Not(And(p, q)))\n"]
CODE = HEAD + "".join(RULES)
PAIR = Pair(
    id="1",
    family="custom",
    size="2",
    code=CODE,
    solution={"p": True, "q": False},
    content="A tale.",
    definitions={"p": "Rain.", "q": "Snow."},
)
RIGHT, WRONG = "\nFinal Answer:\np: True\nq: False", "\nFinal Answer:\np: True\nq: True"


@pytest.mark.parametrize(
    ("method", "code", "answer", "expected"),
    [
        ("natural", "", RIGHT, ("correct", None, None)),
        ("natural", "", WRONG, ("wrong", "unclassified", None)),
        ("formal", "", "Hm.", ("format_error", "format", None)),
        ("abstract", CODE, RIGHT, ("correct", None, True)),
        ("abstract", CODE, WRONG, ("wrong", "unsolved", True)),
        ("abstract", CODE, "", ("format_error", "format", True)),
        ("abstract", HEAD + RULES[0], WRONG, ("wrong", "misunderstood", False)),
        ("abstract", HEAD + RULES[0], RIGHT, ("correct", None, False)),
        ("abstract", HEAD + "solver.add(", WRONG, ("wrong", "format", False)),
        ("z3", CODE, WRONG, ("correct", None, True)),
        ("z3", HEAD + "solver.add(p, Not(q))", "", ("correct", None, False)),
        ("z3", HEAD + "solver.add(p, q)", RIGHT, ("wrong", "misunderstood", False)),
        ("z3", "import os\nos.getcwd()", RIGHT, ("format_error", "format", False)),
    ],
)
def test_status_cause_and_faithfulness(method, code, answer, expected):
    fields = METHODS[method].score(PAIR, f"Final Z3 Code:\n{code}{answer}" if code else answer, "stop")
    assert (fields["status"], fields.get("cause"), fields.get("faithful")) == expected


@pytest.mark.parametrize(
    ("code", "note"),
    [
        (HEAD + RULES[0], "several solutions"),
        (CODE + "solver.add(q)", "no solution"),
        ("from z3 import *\ns = Solver()\ns.add(Bool('p'))", "leaves out q"),
    ],
)
def test_code_without_one_solution_is_wrong_and_named_so(code, note):
    fields = METHODS["z3"].score(PAIR, code, "stop")
    assert fields["status"] == "wrong"
    assert note in fields["note"]


def test_violated_constraints_are_listed():
    assert METHODS["natural"].score(PAIR, WRONG, "stop")["violated"] == (2,)


@pytest.mark.parametrize("method", ["abstract", "z3"])
def test_cut_off_code_is_not_read(method):
    assert METHODS[method].score(PAIR, CODE + RIGHT, "length") == {"status": "truncated"}


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ("It is not unsolved.\n**Verdict**: Misunderstood.", "misunderstood"),
        ("unsolved", "unsolved"),
        ("<think>Verdict: unsolved</think>I cannot tell.", None),
        ("Verdict: misunderstood or unsolved", None),
    ],
)
def test_a_judges_verdict(reply, cause):
    assert read_judgement(reply, "stop") == cause


@pytest.mark.parametrize(
    "reply",
    [
        "Verdict - unsolved",
        "Verdict: [unsolved]",
        "\\boxed{\\text{Verdict: } \\text{unsolved}}",
        "Verdict\uff1aunsolved",
        "The verdict is unsolved",
        "Misunderstood? No, it read every rule.\nVerdict \u2013 unsolved",
        "It slipped in a sum.\n\n**Unsolved**",
    ],
)
def test_a_verdict_is_read_however_it_is_dressed(reply):
    assert read_judgement(reply, "stop") == "unsolved"
