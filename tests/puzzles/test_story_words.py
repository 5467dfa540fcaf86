"""The story's words beside an answer never change its grade. If they did, the grader would invent a gap."""

import json

import pytest

from concretize import generate, grade
from concretize.puzzles.narrator import Style, narrate
from concretize.puzzles.narrator.settings import built_in, either, grid_settings

# A heading, a line for each variable, and what joins the lines.
DRESSES = [
    *(
        ("", line, "\n")
        for line in [
            "{name}: {value} ({meaning})",
            "{name}: {value} \u2013 {Meaning}.",
            "{name} ({meaning}): {value}",
            "{name}: {Meaning}. {value}",
            "{name}: {Meaning}? {value}",
            "{name}: {Meaning}.\n   Value: {value}",
            '{name} "{Meaning}": {value}',
            "**{name}** \u2014 {Meaning} \u2192 **{value}**",
            "{name} = {value}  # {meaning}",
            "{name}, {meaning}, is {value}.",
            "- {Meaning} ({name}): {value}",
            "- {Meaning}: {name} = {value}",
            "{Meaning} \u2192 {name}: {value}",
            "{Meaning}. ({name}: {value})",
            "{Meaning}.\n{name}: {value}",
            "{name} is {value} because {meaning}.",
        ]
    ),
    ("| Fact | Value |\n|---|---|\n", "| {Meaning} ({name}) | {value} |", "\n"),
    ("", "| {name} \u2013 {Meaning} | {value} |", "\n"),
    ("| Name | Meaning | Value |\n|-|-|-|\n", "| {name} | {Meaning}. | {value} |", "\n"),
    ("", "| {Meaning} | {name} | {value} |", "\n"),
    ("", "{meaning} ({name} = {value})", ", "),
    ("", "{name}: {Meaning}: {value}", "; "),
    ("[", '{{\n "name": "{name}",\n "meaning": "{Meaning}.",\n "value": {json}\n}}', ",\n"),
]


def facts(setting):
    """Every fact of a setting, stated and denied, with a numbered one."""
    patterns = [each[0] for each in setting.facts] + [setting.numbered[0].format(1)]
    return [either(pattern, side) for pattern in patterns for side in (0, 1)]


def assert_read_in_every_dress(solution, meanings):
    for heading, line, joint in DRESSES:
        lines = [
            line.format(
                name=name,
                value=value,
                json=json.dumps(value),
                meaning=meanings[name],
                Meaning=meanings[name][0].upper() + meanings[name][1:],
            )
            for name, value in solution.items()
        ]
        assert grade(f"Final Answer:\n{heading}{joint.join(lines)}", solution).answer == solution, line


@pytest.fixture(scope="module")
def numbers():
    return next(generate("abelian", "6i1b7g", n=1))


@pytest.mark.parametrize("setting", built_in(), ids=lambda setting: setting.name)
def test_a_right_answer_stays_right_in_the_words_of_any_setting(setting, numbers):
    pair = narrate(numbers, Style(setting=setting.name))
    meanings = {f"A{index}": fact for index, fact in enumerate(facts(setting))}
    solution = {name: index % 3 == 0 for index, name in enumerate(meanings)} | pair.solution
    meanings |= {name: text.removesuffix(".") for name, text in pair.definitions.items()}
    assert_read_in_every_dress(solution, meanings)


@pytest.mark.parametrize("setting", grid_settings(), ids=lambda setting: setting.name)
def test_and_in_the_words_of_any_grid(setting):
    pair = narrate(next(generate("zebra", "3x4", n=1)), Style(setting=setting.name))
    assert_read_in_every_dress(
        pair.solution, {n: text.removesuffix(".") for n, text in pair.definitions.items()}
    )
