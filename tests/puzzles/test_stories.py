import json

import pytest
from support import cases

from concretize import InputError, Pair
from concretize.puzzles.guards import fault
from concretize.puzzles.parse_story import Story, read_story, story_text
from concretize.puzzles.prompts import Prompts

NAMES = ["A1", "A2"]
STORY = Story(
    "Night fell.\n\nThe lamp is on only if the gate is shut.", {"A1": "Lamp on.", "A2": "Gate shut."}
)


@pytest.mark.parametrize("frame", ["{}", "```json\n{}\n```"])
@pytest.mark.parametrize(
    "fields",
    [
        {"Natural Language Content": STORY.content, "Definitions": STORY.definitions},
        {"definitions": STORY.definitions, "natural_language_content": STORY.content, "note": "Enjoy."},
        {"story": STORY.content, "solution": {"A1": True}, "definitions": ["A1: Lamp on.", "A2: Gate shut."]},
    ],
)
def test_a_story_in_a_json_object(fields, frame):
    assert read_story(frame.format(json.dumps(fields, indent=2)), NAMES) == STORY


@pytest.mark.parametrize("case", cases("round-trips"), ids=lambda case: case["id"])
def test_real_stories_are_read_and_pass_the_guards(case):
    story = read_story(case["story_reply"], case["solution"])
    assert list(story.definitions) == list(case["solution"])
    assert story.content in case["story_reply"]
    assert len(story.content) > 500
    assert "efinitions" not in story.content
    assert "Language Content" not in story.content
    assert fault(story, case["solution"]) is None


@pytest.mark.parametrize(
    "reply",
    [
        story_text(STORY.content, STORY.definitions),
        "Natual Language Content:\n{}\nDifinitions:\nA1: Lamp on.\nA2: Gate shut.",
        "Sure!\n\n**Natural Language Content:**\n\n{}\n\n---\n\n**Definitions:**\n\n- **A1**: Lamp on.\n"
        "- **A2:** Gate shut.\n\nI hope that helps!",
        "### Natural Language Content\n{}\n### Variable Definitions\n1. `A1` - Lamp on.\n2. $A_2$ \u2014 Gate shut.",
        "```text\nNatural Language Content: {}\nDefinitions:\n[A2]: [Gate shut.]\n[A1]: [Lamp on.]\n```",
        "<think>Natural Language Content:\nno\nDefinitions:\nA1: x</think>{}\nDefinitions:\n"
        "| Name | Meaning |\n|--|--|\n| A1 | Lamp on. |\n| A2 | Gate shut. |",
        "Natural Language Content:\ndraft\nDefinitions:\nA1: x\nA2: y\nBetter:\nNatural Language Content:\n{}\n"
        "Definitions:\nA1 (Boolean): Lamp\n  on.\nA2:\nGate shut.",
        "Let me plan: the lamp is on.\n\n**Puzzle:**\n{}\n**Definitions (variables):**\n"
        "A1 represents Lamp on.\nA2 means Gate shut.",
        "Definitions:\nA1: Lamp on.\nA2: Gate shut.\n\nNatural Language Content:\n{}",
        "Content:\r\n{}\r\nDefinitions:\r\nA1 = Lamp on.\r\nA2 = Gate shut.\r\n\r\nSolution:\r\nA1: True",
        "Natural\u202fLanguage\u00a0Content:\n{}\nDefinitions:\n- **A1**\u202f\u2013\u202fLamp on.\n"
        "- **A2**\u00a0:\u00a0Gate shut.",
        "## \U0001f4d6 Natural\u2011Language Content\n{}\n## \U0001f511 Definitions\nA1 \u2194 Lamp on.\n"
        "*A2:* Gate shut.",
        '**Natural Language Content (story):**\n{}\n**Definitions of each variable:**\n"A1": "Lamp on.",\n'
        "\\(\\text{{A2}}\\): Gate shut.",
        "Here it is. Natural Language Content: {} Definitions: A1: Lamp on. A2: Gate shut.",
        "<answer>Natural Language Content:\n{}\nDefinitions:\nA1 is true if Lamp on.\n"
        "A2 = True: Gate shut.</answer>",
    ],
)
def test_layouts(reply):
    assert read_story(reply.format(STORY.content), NAMES) == STORY


@pytest.mark.parametrize(
    ("content", "second", "reason"),
    [
        ("", "Gate shut.", "no story"),
        ("A tale.", "", "missing: A2"),
        ("A tale.", "whether the LAMP is on", "alike: A1 and A2"),
        ("A tale.", "The gate is shut (True).", "value: A2"),
        ("A tale.", "The gate is shut (this is false)", "value: A2"),
        ("A tale.", "False: the gate is shut", "value: A2"),
        ("A tale.\n\n**Solution:** the lamp is on.", "Gate shut.", "its solution"),
        ("A tale.", "The opposite of A1.", "name: A1"),
        ("The lamp (A1) is on.", "Gate shut.", "name: A1"),
        ("The lamp, $A_{2}$, is on.", "Gate shut.", "name: A2"),
        ("The lamp, A\u2081, is on.", "Gate shut.", "name: A1"),
        ("It is Not(And(lamp, gate)).", "Gate shut.", "name: Not("),
    ],
)
def test_guards(content, second, reason):
    assert reason in fault(Story(content, {"A1": "The lamp is on.", "A2": second}), NAMES)


def test_guards_let_ordinary_words_through():
    definitions = {
        "a": "It snows (True/False).",
        "rain": "It rains; 1 = True, 0 = False",
        "A1": "It does not rain.",
    }
    assert fault(Story("If (as a rule) rain falls on the A10, or not...", definitions), definitions) is None


def test_symbols_can_be_allowed_but_other_faults_cannot():
    assert fault(Story("A1 holds.", STORY.definitions), NAMES, allow_symbols=True) is None
    assert fault(Story("A1 holds.", {"A1": "Lamp on."}), NAMES, allow_symbols=True)


PAIR = Pair(
    id="p",
    family="sat",
    size="1x2",
    code="THE CODE\n",
    solution={"A1": True, "A2": False},
    content="A tale with {code} and $1 in it.",
    definitions=STORY.definitions,
)


@pytest.mark.parametrize("method", ["formal", "natural", "abstract", "z3"])
def test_a_prompt_holds_one_side_of_the_pair_and_never_the_solution(method):
    prompt = Prompts().solve(PAIR, method)
    assert (PAIR.code in prompt) == (method == "formal")
    assert (PAIR.content in prompt) == ("A2: Gate shut." in prompt) == (method != "formal")
    assert ("Final Answer:" in prompt) == (method != "z3")
    assert ("Final Z3 Code:" in prompt) == (method in ("abstract", "z3"))
    assert prompt == Prompts().solve(PAIR.model_copy(update={"solution": {"A1": False, "A2": True}}), method)


def test_a_users_prompt_replaces_only_its_own(tmp_path):
    (tmp_path / "natural.txt").write_bytes(b'\xef\xbb\xbf{content}\r\n{definitions}\r\nAs {"A1": 1} {x}\r\n')
    prompts = Prompts.load(tmp_path)
    assert (
        prompts.solve(PAIR, "natural")
        == f'{PAIR.content}\nA1: Lamp on.\nA2: Gate shut.\nAs {{"A1": 1}} {{x}}'
    )
    assert prompts.solve(PAIR, "formal") == Prompts().solve(PAIR, "formal")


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
