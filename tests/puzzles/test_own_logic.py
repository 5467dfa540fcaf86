"""Prompts and grades for enumerations, and for problems with several solutions or none."""

import json

import pytest

from concretize import InputError, Pair, grade
from concretize.puzzles import scorers
from concretize.puzzles.methods import METHODS, Z3
from concretize.puzzles.prompts import prompt

HEAD = (
    "from z3 import *\nsolver = Solver()\n"
    "Day, (mon, tue, wed) = EnumSort('Day', ['mon', 'tue', 'wed'])\nana, ben = Consts('ana ben', Day)\n"
)
SEVERAL = HEAD + "solver.add(ana != ben)\nsolver.add(ana != wed)\n"
ONE = SEVERAL + "solver.add(ben == mon)\n"
NONE = ONE + "solver.add(ana == mon)\n"
SOLUTION = {"ana": "tue", "ben": "mon"}


def pair(code):
    return Pair(
        id="1",
        family="custom",
        size="2",
        code=code,
        solution={} if code == NONE else SOLUTION,
        any_solution=None if code == ONE else True,
        content="A roster.",
        definitions={"ana": "Ana's day.", "ben": "Ben's day."},
    )


@pytest.mark.parametrize("code", [ONE, SEVERAL, NONE], ids=["one", "several", "none"])
@pytest.mark.parametrize("name", ["formal", "natural", "abstract", "z3"])
def test_the_ideal_reply_is_right_and_an_echo_of_the_prompt_is_not(name, code):
    asked, method = pair(code), METHODS[name]
    assert method.score(asked, method.ideal_reply(asked))["status"] == "correct"
    assert method.score(asked, prompt(asked, name))["status"] != "correct"


@pytest.mark.parametrize(
    ("answer", "status"),
    [
        ("pay: 39,000\nzone: eu-west-1", "correct"),
        ("pay = $39\u202f000, zone = eu_west_1", "correct"),
        ("pay: 39{,}000\nzone: Zone.eu_west_1", "correct"),
        ("pay: 39,000,000\nzone: eu-west-1", "wrong"),
        ("pay: 39,000\nzone: Zone.us_east_1", "wrong"),
    ],
)
def test_thousands_may_be_grouped_and_a_value_spelt_as_in_the_program(answer, status):
    code = (
        "from z3 import *\nsolver = Solver()\nZone, (eu, us) = EnumSort('Zone', ['eu-west-1', 'us-east-1'])\n"
        "pay, zone = Int('pay'), Const('zone', Zone)\nsolver.add(pay == 39000, zone == eu)\n"
    )
    assert grade(f"Final Answer:\n{answer}", {"pay": 39000, "zone": "eu-west-1"}, code=code).status == status


def test_prompts_name_the_values_and_do_not_tell_whether_there_is_a_solution():
    assert "ana: <mon, tue or wed>" in prompt(pair(ONE), "natural")
    assert "mon, tue or wed for ana, ben" in prompt(pair(ONE), "z3")
    assert prompt(pair(SEVERAL), "natural") == prompt(pair(NONE), "natural")
    assert "exactly one" not in prompt(pair(SEVERAL), "formal")
    assert '"no solution"' in prompt(pair(SEVERAL), "formal")


@pytest.mark.parametrize(
    ("answer", "one", "several", "none"),
    [
        ("ana: tue\nben: mon", "correct", "correct", "wrong"),
        ("ana: Mon\nben: Wed", "wrong", "correct", "wrong"),
        ("ana: mon\nben: mon", "wrong", "wrong", "wrong"),
        ("ana: fri\nben: mon", "wrong", "wrong", "wrong"),
        ("ana: mon or tue\nben: wed", "format_error", "format_error", "format_error"),
        ("ana: tue", "format_error", "format_error", "format_error"),
        ("I cannot solve this.", "format_error", "format_error", "format_error"),
        ("There is no unique solution.", "format_error", "format_error", "format_error"),
        ("no solution\nor\nana: tue\nben: mon", "format_error", "format_error", "format_error"),
        ("no solution (maybe there is one)", "format_error", "format_error", "format_error"),
        *(
            (said, "format_error", "wrong", "correct")
            for said in [
                *(
                    "no solution",
                    "**No solution.**",
                    '"no solution"',
                    "\\boxed{\\text{no solution}}",
                    "UNSAT",
                ),
                *(
                    "None",
                    "There is no valid assignment.",
                    "The puzzle is unsatisfiable.",
                    "No solution exists",
                ),
                "No solution, since rules 3 and 4 conflict with each other.",
                "no solution\n\nIf ana = mon, then ben = mon breaks rule 1.",
                "ana: mon\nben: mon\nWait, that violates rule 1. So there is no solution.",
            ]
        ),
    ],
)
def test_an_answer_is_graded_against_the_constraints(answer, one, several, none):
    reply = f"Final Answer:\n{answer}"
    found = [METHODS["natural"].score(pair(code), reply)["status"] for code in (ONE, SEVERAL, NONE)]
    assert found == [one, several, none]
    assert grade(reply, json.dumps(SOLUTION)).status == one
    assert [grade(reply, "{}", code=code).status for code in (SEVERAL, NONE)] == [several, none]


@pytest.mark.parametrize(
    ("template", "written", "status"),
    [
        (SEVERAL, ONE, "correct"),
        (SEVERAL, HEAD + "solver.add(ana != ben)", "wrong"),
        (SEVERAL, NONE, "wrong"),
        (NONE, HEAD + "solver.add(ana != ana)", "correct"),
        (NONE, ONE, "wrong"),
    ],
)
def test_code_that_differs_is_right_if_each_of_its_solutions_is(template, written, status):
    fields = Z3.score(pair(template), written)
    assert (fields["status"], fields["faithful"]) == (status, False)


def test_matching_code_is_not_solved_and_undecided_code_is_not_the_models_fault(monkeypatch):
    def out_of_work(*_, **__):
        raise scorers.Undecided("the limit on work was reached")

    monkeypatch.setattr(scorers, "solutions", out_of_work)
    assert Z3.score(pair(ONE), ONE)["answer"] == SOLUTION
    fields = Z3.score(pair(ONE), SEVERAL)
    assert (fields["status"], fields.get("cause")) == ("error", None)
    assert fields["note"].startswith(scorers.UNDECIDED)


@pytest.mark.parametrize("solution", ["A1: True", "[true]", None, {"A1": [1]}, '{"A1": 1.5}'])
def test_a_solution_that_is_no_dict_of_values_is_refused(solution):
    with pytest.raises(InputError, match="is not a dict or its JSON text"):
        grade("A1: True", solution)


def test_a_solution_from_an_arrow_table_may_be_padded():
    assert grade("A1: True", {"A1": True, "x1": None}).status == "correct"
