import pytest

from concretize.core.runs import ModelUse


@pytest.mark.parametrize(
    ("base", "name", "expected"),
    [
        ("hf//data/runs/base", "hf/runs/base", True),
        ("hf//data/runs/base", "hf/./runs/base/", True),
        ("hf//data/runs/base", "hf//data/runs/base", True),
        ("hf//data/runs/base", "hf/other/base", False),
        ("hf//data/runs/base", "hf/ase", False),
        ("hf/owner/base", "hf/base", False),
        ("openai/base", "openai/base", True),
        (None, "hf/base", False),
    ],
)
def test_a_trained_model_finds_its_base(base, name, expected):
    assert ModelUse(name="hf/tuned", trained_from=base).descends_from(name) == expected
