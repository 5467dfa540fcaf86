"""Reads a plan as reasoning models write it: in Markdown, with short names, explained, and then repeated.

An action is a line or list item that starts with its verb, and the plan is the reply's last list of actions.
The reader never consults the problem, so it cannot pick whichever list happens to be valid.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from concretize.suites.graders.markup import without_markup
from concretize.suites.graders.pddl import Step
from concretize.suites.graders.plans import Vocabulary, transport_step

_MARKUP = re.compile(
    r"\\(?:text\w{0,4}|mathrm|boxed)\b|\\begin\{\w+\}(?:\{l\})?|</?answer>|\[plan\]|[*`${}&\\\"'\u2018\u201c]"
)
_HYPHEN = re.compile(r"[\u2010\u2011]")
_KEYCAP = re.compile(r"\ufe0f?\u20e3")
_NEXT_ITEM = re.compile(r"(?<=\S)(?<!step)[ \t](?=\d{1,3}[.)] )")
_NEXT_ACTION = re.compile(r";|→|->|[,.] (?:and )?then\b")
_NEXT_CLAUSE = re.compile(
    rf"{_NEXT_ACTION.pattern}|(?:[,.]|,? and) (?=(?:pick|put|(?:un)?stack|attack|succumb|overcome|feast"
    r"|(?:un)?load|drive|fly)\b)"
)
_MARKER = re.compile(
    r"[\s#>|•+_-]*(?:(?:step|action) ?|[(\[])?(?:(?P<number>\d{1,3})(?:\s?[.)\]:|\u2013\u2014-]|\s|$))?[\s|_]*"
    r"(?:(?:my |final )?(?:plan|answer|action): ?|(?<=action): ?)?(?:(?:first|next|then|now|finally),? )?(?:i )?\(?"
)
_PUT = re.compile(r"^put (?!down)((?:\w+ ){1,3})(?:down|on(?:to)? the table)\b")
_SECTION = re.compile(r"plan|answer|solution|verif|check")
_TRANSPORT = re.compile(r"(load|unload|drive|fly)(?:[-_](?:truck|airplane))?\b")
_NUMBERED_THING = re.compile(
    r"\b(package|truck|airplane|location|city|[ptalc])[ _]?(\d{1,4}(?:[_-]\d{1,4})?)\b"
)
_ARITY = {"load": 3, "unload": 3, "drive": 4, "fly": 3}


def _block_step(text: str, vocabulary: Vocabulary) -> Step | None:
    for action, arity in vocabulary.actions.items():
        if verb := re.match(action.replace("-", "[-_ ]?") + r"\b", text):
            short = {re.sub(r"^object | block$", "", name): id for name, id in vocabulary.objects.items()}
            objects = [short[word] for word in re.findall(r"[a-z]+", text[verb.end() :]) if word in short]
            return (action, *objects[:arity]) if len(objects) >= arity else None
    return None


def _logistics_step(text: str) -> Step | None:
    verb = _TRANSPORT.match(text)
    objects = [kind[0] + number.replace("_", "-") for kind, number in _NUMBERED_THING.findall(text)]
    if verb is None or len(objects) < 2:
        return None
    if verb[1] == "fly" or not objects[-1].startswith("c"):
        objects = [each for each in objects if not each.startswith("c")][:3]
    return transport_step(verb[1], objects[: _ARITY[verb[1]]])


@dataclass(frozen=True)
class _PlanLine:
    """A line, or an item among several on a line. `aside` says that the line is indented."""

    number: int | None
    steps: list[Step]
    text: str
    aside: bool


def _read(part: str, vocabulary: Vocabulary | None) -> tuple[int | None, Step | None]:
    marker = _MARKER.match(part)
    assert marker is not None
    rest = _PUT.sub(r"put down \1", part[marker.end() :])
    step = _block_step(rest, vocabulary) if vocabulary else _logistics_step(rest)
    return int(marker["number"]) if marker["number"] else None, step


def _entries(text: str, vocabulary: Vocabulary | None) -> Iterator[_PlanLine]:
    text = _MARKUP.sub("", _HYPHEN.sub("-", _KEYCAP.sub(".", text)).replace("\\\\", "\n"))
    for line in without_markup(text).splitlines():
        for item in filter(str.strip, _NEXT_ITEM.split(line)):
            number, first = _read(item, vocabulary)
            parts = (_NEXT_CLAUSE if first else _NEXT_ACTION).split(item)
            steps = [step for part in parts if (step := _read(part, vocabulary)[1])]
            yield _PlanLine(number, steps or ([first] if first else []), item, line.startswith(("  ", "\t")))


def _lists(text: str, vocabulary: Vocabulary | None) -> list[list[Step]]:
    """Each list of actions in a reply.

    A numbered list goes on across its explanations. A plain one ends at the first other line at its depth. Actions
    that come straight after a numbered heading, such as `Step 2: Build the tower`, have its number.
    """
    lists: list[list[Step]] = []
    numbered: list[Step] = []
    plain: list[Step] = []
    last, heading, under_heading, indented = 0, None, False, False
    for entry in _entries(text, vocabulary):
        number = heading if entry.number is None else entry.number
        under_heading = under_heading and entry.number is None and bool(entry.steps)
        heading = None if entry.steps or _SECTION.search(entry.text) else entry.number
        if not entry.steps:
            plain = plain if entry.aside and not indented else []
        elif under_heading:
            numbered += entry.steps
        elif number is None:
            if not plain:
                lists.append(plain)
            plain += entry.steps
            indented = entry.aside
        else:
            if not numbered or number <= last:
                numbered = []
            lists.append(numbered)
            numbered += entry.steps
            plain, last, under_heading = [], number, entry.number is None
    return lists


def read_plan(text: str, vocabulary: Vocabulary | None) -> list[Step]:
    # A model that goes on to make up another [STATEMENT] has already given its plan.
    for part in text.lower().split("[statement]"):
        if lists := _lists(part, vocabulary):
            # A lone action after a longer list is a remark about that list.
            return next((steps for steps in reversed(lists) if len(steps) > 1), lists[-1])
    return []
