import json

import pytest
from support import cases

from concretize.puzzles.guards import fault
from concretize.puzzles.parse_story import Story, read_story, story_text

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
