"""Reads a plan as reasoning models write it: in Markdown, with short names, explained, and then repeated.

An action is a line or list item that starts with its verb, and the plan is the reply's last list of actions.
The reader never consults the problem, so it cannot pick whichever list happens to be valid.
"""

import re
from collections.abc import Iterator

from concretize.suites.scoring.pddl import Step
from concretize.suites.scoring.plans import Vocabulary, transport_step

_MARKUP = re.compile(r"\\(?:text\w{0,4}|mathrm|boxed)\b|[*`${}\\\"]")
_SAME_LINE = re.compile(r"(?<=\S)[ \t](?=\d{1,3}[.)] )|;|→|->|[,.] (?:and )?then\b")
_MARKER = re.compile(
    r"[\s#>|•+_-]*(?:(?:step|action) ?|\()?(?:(?P<number>\d{1,3})\s?[.):|\u2013\u2014-])?[\s|_]*"
    r"(?:(?:my |final )?(?:plan|answer): ?)?(?:(?:first|next|then|now|finally),? )?\(?"
)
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


def _entries(text: str, vocabulary: Vocabulary | None) -> Iterator[tuple[int | None, Step | None]]:
    """Each line's number in its list, and its action."""
    for line in _MARKUP.sub("", text).splitlines():
        for part in filter(str.strip, _SAME_LINE.split(line)):
            marker = _MARKER.match(part)
            assert marker is not None
            rest = part[marker.end() :]
            step = _block_step(rest, vocabulary) if vocabulary else _logistics_step(rest)
            yield int(marker["number"]) if marker["number"] else None, step


def _lists(text: str, vocabulary: Vocabulary | None) -> list[list[Step]]:
    """A numbered list goes on across its explanations. A plain one ends at the first other line."""
    lists: list[list[Step]] = []
    numbered: list[Step] = []
    plain: list[Step] = []
    last = 0
    for number, step in _entries(text, vocabulary):
        if step is None:
            plain = []
        elif number is None:
            if not plain:
                lists.append(plain)
            plain.append(step)
        else:
            if not numbered or number <= last:
                numbered = []
            lists.append(numbered)
            numbered.append(step)
            plain, last = [], number
    return lists


def read_plan(text: str, vocabulary: Vocabulary | None) -> list[Step]:
    # A model that goes on to make up another [STATEMENT] has already given its plan.
    for part in text.lower().split("[statement]"):
        if lists := _lists(part, vocabulary):
            # A lone action after a longer list is a remark about that list.
            return next((steps for steps in reversed(lists) if len(steps) > 1), lists[-1])
    return []
