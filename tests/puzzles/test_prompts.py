from pathlib import Path

import pytest

from concretize import InputError, Pair
from concretize.puzzles.methods import METHODS
from concretize.puzzles.prompts import Prompts, prompt

PAIR = Pair(
    id="1",
    family="sat",
    size="1x2",
    code="from z3 import *\nsolver = Solver()\nA1, A2 = Bools('A1 A2')\nsolver.add(A1, Not(A2))\n",
    solution={"A1": True, "A2": False},
    content="Night fell.\n\nThe lamp is on and the gate is open.",
    definitions={"A1": "Lamp on.", "A2": "Gate shut."},
)


@pytest.mark.parametrize("method", ["formal", "natural", "abstract", "z3"])
def test_a_prompt_holds_one_side_of_the_pair_and_never_the_solution(method):
    text = prompt(PAIR, method)
    assert (PAIR.code in text) == (method == "formal")
    assert (PAIR.content in text) == ("A2: Gate shut." in text) == (method != "formal")
    assert ("Final Answer:" in text) == (method != "z3")
    assert ("Final Z3 Code:" in text) == (method in ("abstract", "z3"))
    assert text == prompt(PAIR.model_copy(update={"solution": {"A1": False, "A2": True}}), method)


def test_a_row_of_a_file_has_the_prompt_of_its_pair():
    assert prompt(PAIR.row(), "natural") == prompt(PAIR, "natural")
    with pytest.raises(InputError, match="the pair: 'id' is missing"):
        prompt({}, "natural")


def test_an_unknown_method_is_refused():
    with pytest.raises(InputError, match="choose one of formal, "):
        prompt(PAIR, "story")


def test_a_users_prompt_replaces_only_its_own(tmp_path):
    (tmp_path / "Natural.TXT").write_bytes(b'\xef\xbb\xbf{content}\r\n{definitions}\r\nAs {"A1": 1} {x}\r\n')
    prompts = Prompts.load(tmp_path)
    assert (
        prompts.solve(PAIR, "natural")
        == f'{PAIR.content}\nA1: Lamp on.\nA2: Gate shut.\nAs {{"A1": 1}} {{x}}'
    )
    assert prompts.solve(PAIR, "formal") == prompt(PAIR, "formal")
    assert list(prompts.digests()) == ["natural"]


def test_the_papers_prompts_do_not_promise_one_solution():
    prompts = Prompts.load(Path(__file__).parents[2] / "configs" / "paper-prompts")
    for name, method in METHODS.items():
        if method.default:
            assert ("exactly one" in prompt(PAIR, name)) == method.gives_answer
            assert "exactly one" not in prompts.solve(PAIR, name)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("natral.txt", "{content}", "not a prompt's name"),
        ("natural.txt", "{content}", "has no {definitions}"),
        ("back_translate.txt", "{content} {definitions} {code}", "not given {code}"),
        ("natural.md", "", "not a folder of prompts"),
    ],
)
def test_bad_prompts(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=message):
        Prompts.load(tmp_path)
