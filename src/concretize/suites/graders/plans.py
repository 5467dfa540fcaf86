"""PlanBench's rules for reading a plan from text, as its later extractor applies them.

The rules are kept with their quirks: a plan that is stated twice is read twice, and `stack,` is no action.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from concretize.suites.graders.pddl import Step

_LETTERS = "abcdefghijkl"
_COLOURS = "red blue orange yellow white magenta black cyan green violet silver gold"
_VEHICLES = {"a": "airplane", "t": "truck"}


@dataclass(frozen=True)
class Vocabulary:
    """Actions with their number of objects, in the domain's order, and the PDDL name of each object."""

    actions: Mapping[str, int]
    objects: Mapping[str, str]


BLOCKS = Vocabulary(
    {"pick-up": 1, "put-down": 1, "stack": 2, "unstack": 2},
    {f"{colour} block": letter for colour, letter in zip(_COLOURS.split(), _LETTERS, strict=True)},
)
MYSTERY = Vocabulary(
    {"attack": 1, "succumb": 1, "overcome": 2, "feast": 2},
    {f"object {letter}": letter for letter in _LETTERS},
)


def _marked_part(text: str) -> str:
    if "### plan:" in text:
        text = text.split("### plan:")[1]
    if "[plan]" in text:
        text = text.split("[plan]")[1].split("[plan end]")[0]
    return text


def _block_step(line: str, vocabulary: Vocabulary) -> Step | None:
    line = line.replace("pick up", "pick-up").replace("put down", "put-down").replace("*", "")
    words = line.split()
    action = next((action for action in vocabulary.actions if action in words), None)
    names = sorted((name for name in vocabulary.objects if name in line), key=line.index)
    if action is None or len(names) != vocabulary.actions[action]:
        return None
    return (action, *(vocabulary.objects[name] for name in names))


def transport_step(verb: str, objects: list[str]) -> Step:
    """A logistics action, named after its vehicle. With no vehicle it is one that the domain lacks."""
    place = 1 if verb.endswith("load") else 0
    vehicle = _VEHICLES.get(objects[place][0]) if len(objects) > place else None
    if vehicle is None:
        return (verb, *objects)
    if verb == "drive" and len(objects) == 3 and (digit := re.search(r"\d", objects[1])):
        objects = [*objects, f"c{digit[0]}"]
    return (f"{verb}-{vehicle}", *objects)


def _logistics_step(line: str) -> Step | None:
    if number := re.match(r"\d\d?\.", line):
        line = line[number.end() :].replace(".", "")
    words = line.split()
    if not words or words[0] not in ("load", "unload", "drive", "fly"):
        return None
    objects = [word[0] + "-".join(word.split("_")[1:]) for word in words if re.search(r"\d", word)]
    return transport_step(words[0], objects)


def read_step(line: str, vocabulary: Vocabulary | None) -> Step | None:
    """The action on one line. Logistics has no vocabulary, since its objects are numbered."""
    line = line.strip().lower()
    return _block_step(line, vocabulary) if vocabulary else _logistics_step(line)


def read_plan(text: str, vocabulary: Vocabulary | None) -> list[Step]:
    text = _marked_part(text.lower()) if vocabulary else text
    return [step for line in text.split("\n") if (step := read_step(line, vocabulary))]


def read_last_run(text: str, vocabulary: Vocabulary | None) -> list[Step]:
    """The last unbroken run of actions, for a reply that does not say where its plan begins."""
    plan: list[Step] = []
    for line in reversed(text.split("\n")):
        if step := read_step(line, vocabulary):
            plan.append(step)
        elif plan and line.strip():
            break
    return plan[::-1]
