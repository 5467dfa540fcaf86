import json

import pytest

from concretize import InputError
from concretize.data.pairs import PackedPairs, read_pairs

COLOUR = "C, (red, blue) = EnumSort('C', ['red', 'blue'])\nhat = Const('hat', C)\ns = Solver()\n"
ROW = {"id": "a", "family": "custom", "size": "1", "content": "A hat.", "definitions": {"hat": "Its colour."}}
ONE, NONE = COLOUR + "s.add(hat != red)", COLOUR + "s.add(hat != red, hat != blue)"
TWO = COLOUR + "s.add(Or(hat == red, hat == blue))"


@pytest.mark.parametrize(
    "row",
    [
        {"code": ONE, "solution": {"hat": "blue"}},
        {"code": TWO, "solution": {"hat": "red"}, "any_solution": True},
        {"code": NONE, "solution": {}, "any_solution": True},
    ],
)
def test_enumerations_and_any_solution_rows_are_read_and_packed(row):
    pairs = read_pairs([ROW | row | {"note": "\ud800 a field of the user's"}])
    assert (pairs[0].solution, list(PackedPairs(pairs))) == (row["solution"], pairs)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"code": ONE, "solution": {"hat": "green"}}, "disagree on the variable hat"),
        ({"code": ONE, "solution": {"hat": "blue", "cap": True}}, "disagree on the variable cap"),
        ({"code": ONE, "solution": {"hat": "red"}, "any_solution": True}, "breaks its code"),
        ({"code": TWO, "solution": {"hat": "red"}}, 'or add "any_solution": true'),
        ({"code": TWO, "solution": {}, "any_solution": True}, "its code has one"),
        ({"code": NONE, "solution": {}, "any_solution": True, "definitions": {}}, "lack hat"),
    ],
)
def test_a_wrong_key_is_refused(row, message):
    with pytest.raises(InputError, match=message):
        read_pairs([ROW | row])


def test_a_users_field_that_cannot_be_saved_is_refused():
    pairs = read_pairs(
        [ROW | {"code": ONE, "solution": {"hat": "blue"}, "mine": json.loads("[" * 400 + "]" * 400)}]
    )
    with pytest.raises(InputError, match="'a' cannot be saved"):
        PackedPairs(pairs)
