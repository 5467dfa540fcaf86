import pytest
from support.server import ScriptedServer

from concretize import InputError, evaluate, generate, prompt, verify
from concretize.puzzles.methods import DEFAULT_METHODS, METHODS, Method
from concretize.puzzles.narrator import narrate
from concretize.puzzles.prompts import Prompts


@pytest.fixture(scope="module")
def pair():
    return narrate(next(generate("sat", "3x3", n=1)))


def test_the_defaults_are_the_released_methods():
    assert DEFAULT_METHODS == ("formal", "natural", "abstract", "z3")


@pytest.mark.parametrize("family", ["sat", "int", "abelian", "sat3", "zebra"])
def test_each_methods_ideal_reply_is_right(family):
    pair = narrate(next(generate(family, n=1)))
    found = {name: method.score(pair, method.ideal_reply(pair))["status"] for name, method in METHODS.items()}
    assert found == dict.fromkeys(METHODS, "correct")


def test_formal_as_told_shows_the_same_logic_in_the_storys_form(pair):
    shown = prompt(pair, "formal-as-told").split("```")[1].removeprefix("python\n")
    assert verify(pair.code, shown).status == "same"
    assert ("Implies(" in shown, "Implies(" in pair.code) == (True, False)
    assert prompt(pair, "formal-as-told").replace(shown, pair.code) == prompt(pair, "formal")


def test_formal_as_told_follows_a_users_formal_prompt(pair, tmp_path):
    (tmp_path / "formal.txt").write_text("Solve {code}")
    prompts = Prompts.load(tmp_path)
    assert prompts.solve(pair, "formal-as-told").startswith("Solve from z3")
    assert prompts.digests()["formal-as-told"] == prompts.digests()["formal"]


def test_formal_as_told_needs_a_narrators_story(pair):
    with pytest.raises(InputError, match="narrator did not write"):
        prompt(pair.model_copy(update={"made": None}), "formal-as-told")


def test_a_new_method_is_one_record(pair, tmp_path, monkeypatch):
    brief = Method("brief", "The model answers at once.", "{content}\n{definitions}\n{answer_form}")
    monkeypatch.setitem(METHODS, brief.name, brief)
    with ScriptedServer(lambda _: brief.ideal_reply(pair)) as server:
        report = evaluate([pair], server.model(), methods="natural,brief", output=tmp_path)
    assert {cell["method"]: cell["accuracy"]["value"] for cell in report.summary["cells"]} == {
        "natural": 1,
        "brief": 1,
    }
    assert brief.summary in report.page.read_text()
