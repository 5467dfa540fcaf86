import json

import pytest

from concretize import InputError
from concretize.logic.families import FAMILIES
from concretize.puzzles.methods import METHODS
from concretize.puzzles.parse_story import answer_text


@pytest.fixture(scope="module")
def gym():
    reasoning_gym = pytest.importorskip("reasoning_gym")
    from concretize.integrations.reasoning_gym import register

    register()
    register()
    return reasoning_gym


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("family", FAMILIES)
def test_reasoning_gym_pays_the_right_answer_and_nothing_else(gym, family, method):
    data = gym.create_dataset("concretize", family=family, method=method, seed=1, size=2, wordings=["typos"])
    score = gym.get_score_answer_fn("concretize")
    first, second = json.loads(json.dumps(list(data)))
    for reply in (first["answer"], f"<think>hm</think>\n<answer>{first['answer']}</answer>"):
        assert score(reply, first) == 1
    for reply in (second["answer"], f"<think><answer>{first['answer']}</answer>", "", None):
        assert score(reply, first) == 0


@pytest.mark.parametrize("method", ["abstract", "z3"])
def test_reasoning_gym_pays_nothing_for_code_that_only_states_the_answer(gym, method):
    data = gym.create_dataset("concretize", method=method, seed=1, size=1)
    item = data[0]
    pair = json.loads(item["metadata"]["pair"])
    stated = "".join(f"solver.add({name} == {value})\n" for name, value in pair["solution"].items())
    code, answer = pair["code"].partition("solver.add")[0] + stated, answer_text(pair["solution"])
    assert data.score_answer(f"Final Z3 Code:\n{code}\n{answer}", item) == 0
    assert data.score_answer(f"Final Z3 Code:\n{pair['code']}\n<answer>{answer}</answer>", item) == 1


def test_reasoning_gym_dials_dead_ends(gym):
    data = gym.create_dataset("concretize", family="sat3", min_dead_ends=8, seed=1, size=3)
    assert min(item["metadata"]["difficulty"]["dead_ends"] for item in data) >= 8


def test_reasoning_gym_items_are_fixed_by_seed_and_index(gym):
    def questions(seed, size):
        return [item["question"] for item in gym.create_dataset("concretize", seed=seed, size=size)]

    assert questions(1, 3) == questions(1, 6)[:3]
    assert not set(questions(1, 6)) & set(questions(2, 6))
    assert gym.create_dataset("concretize", seed=1, size=10**9)[10**8]["metadata"]["source_index"] == 10**8
    with pytest.raises(InputError, match="template_size"):
        gym.create_dataset("concretize", size="3x3")
