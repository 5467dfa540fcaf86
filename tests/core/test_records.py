import json

import pytest

from concretize.core.errors import InputError
from concretize.core.files import json_line
from concretize.core.records import Answered, Pair, Result, Template
from concretize.core.runs import Manifest, ModelUse
from concretize.core.validation import validated

TEMPLATE = {"id": "t", "family": "custom", "size": "0i1b", "code": "", "solution": {"A": True}}
RESULT = {"id": "t", "model": "m", "method": "natural", "sample": 0, "status": "wrong", "reply": ""}


@pytest.mark.parametrize(
    ("kind", "row", "format"),
    [
        (Template, TEMPLATE, 1),
        (Template, TEMPLATE | {"dead_ends": 3}, 1),
        (Template, TEMPLATE | {"solution": {"A": "red"}}, 2),
        (Template, TEMPLATE | {"any_solution": True}, 2),
        (Template, TEMPLATE | {"any_solution": True, "solution": {}}, 2),
        (Result, RESULT | {"answer": {"A": 1}, "method": "formal-as-told"}, 1),
        (Result, RESULT | {"answer": {"A": "red"}}, 2),
        (Answered, RESULT | {"answer": {"A": "red"}}, 2),
        (Answered, RESULT | {"answer": "red"}, 1),
        (Manifest, {"kind": "eval", "models": [ModelUse(name="m")]}, 1),
        (Manifest, {"kind": "eval", "models": [ModelUse(name="m", label="new")]}, 2),
    ],
)
def test_only_a_row_that_format_1_cannot_hold_says_2(kind, row, format):
    record = validated(kind, row, "here")
    assert record.format == record.row()["format"] == format
    assert validated(kind, record.row(), "here") == record


def test_a_changed_copy_gets_its_format():
    assert Template(**TEMPLATE).model_copy(update={"any_solution": True}).row()["format"] == 2


def test_a_row_of_format_1_keeps_its_bytes():
    row = {"format": 1, **TEMPLATE, "content": "A.", "definitions": {"A": "a"}}
    row |= {"spans": [{"kind": "rule", "start": 0, "end": 2}], "solutions": "a field of the user's"}
    assert json_line(Pair(**row).row()) == json.dumps(row) + "\n"


def test_an_empty_solution_needs_any_solution():
    with pytest.raises(InputError, match="'solution' is empty"):
        validated(Template, TEMPLATE | {"solution": {}}, "here")


def test_a_notebook_shows_a_pair_as_text():
    shown = Pair(**TEMPLATE, content="<script>", definitions={})._repr_html_()
    assert ("&lt;script&gt;" in shown, "<script>" in shown, "A = True" in shown) == (True, False, True)
