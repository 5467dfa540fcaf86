import json

import numpy
import pytest

from concretize import InputError, rewards

SOLUTION = {"A1": True, "x1": 2}
RIGHT, WRONG = "Final Answer:\nA1: True\nx1: 2", "Final Answer:\nA1: True\nx1: 1"


@pytest.mark.parametrize("solution", [SOLUTION, json.dumps(SOLUTION), SOLUTION | {"padding": None}])
def test_only_a_whole_right_answer_pays(solution):
    replies = [RIGHT, [{"role": "assistant", "content": RIGHT}], WRONG, "A1: True", f"<think>{RIGHT}", ""]
    assert rewards.answer(completions=replies, solution=[solution] * 6, id=range(6)) == [1, 1, 0, 0, 0, 0]


def test_with_code_any_answer_that_satisfies_it_pays():
    code = "A1 = Bool('A1')\nx1 = Int('x1')\nsolver = Solver()\nsolver.add(A1, x1 >= 1, x1 <= 2)"
    replies = [RIGHT, WRONG, WRONG.replace("x1: 1", "x1: 3"), WRONG]
    assert rewards.answer(replies, [SOLUTION] * 4, code=[code, code, code, None]) == [1, 1, 0, 0]


@pytest.mark.parametrize("solution", [SOLUTION, ["not JSON", "{}"], [SOLUTION]])
def test_a_bad_column_is_refused(solution):
    with pytest.raises(InputError, match="solution"):
        rewards.answer([RIGHT, WRONG], solution)


def test_columns_may_be_arrays():
    replies, solutions = ["Final Answer:\na: True", "Final Answer:\na: False"], ['{"a": true}'] * 2
    assert rewards.answer(numpy.array(replies), numpy.array(solutions), prompts=numpy.array(["?", "?"])) == [
        1,
        0,
    ]
