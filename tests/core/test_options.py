from pathlib import Path

import pytest

from concretize import InputError
from concretize.core.options import checked
from concretize.export.options import HfOptions
from concretize.pipeline.options import RunOptions


def test_defaults_are_filled_in_and_usual_spellings_are_taken():
    options = checked(RunOptions, {"n": 5.0, "seed": None, "methods": {"z3"}, "templates": Path("a")}, "run")
    assert [options[name] for name in ("n", "seed", "methods", "rollouts")] == [5, 0, ["z3"], 16]
    assert Path(options["templates"]) == Path("a")


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"temperature": 1}, "'temperature' is not an option of run"),
        ({"samples": 0}, "--samples 0: give a whole number from 1 to 1,024"),
        ({"samples": True}, "--samples True"),
        ({"risk": float("nan")}, "--risk nan: give a number from 0 to 0.25"),
        ({"half": "c"}, "--half 'c': give 'a' or 'b'"),
        ({"wordings": 5}, "--wording 5"),
    ],
)
def test_a_bad_value_names_its_flag(given, message):
    with pytest.raises(InputError, match=message):
        checked(RunOptions, given, "run")


def test_a_mapping_stays_a_mapping():
    assert checked(HfOptions, {"splits": {"train": 0.5, "test": 0.5}}, "export")["splits"] == {
        "train": 0.5,
        "test": 0.5,
    }
