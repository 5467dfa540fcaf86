"""Finds the block of a reply that holds its answer: what follows the last label, such as `Final Answer:`."""

import functools
import re
from collections.abc import Callable
from dataclasses import dataclass

from concretize.puzzles.parse_answer import stance
from concretize.puzzles.parse_answer.tokens import translations

FINAL_ANSWER = "|".join(translations("final_answer"))
_TAG = r"(?:final[_ -]?)?answer>"
# What may stand before a heading: markup, a number, and a word such as `my`.
_BEFORE_HEADING = re.compile(
    r"(?:[\W\d_]|\\[a-z]{1,12}\b|\b(?:my|the|corrected|revised|updated|step|part|here(?: is|\W?s))\b)*+", re.I
)
_POINTS_BACK = re.compile(r"\b(?:above|as (?:stated|given|shown|listed)|verified|confirmed|unique)\b", re.I)


@dataclass(frozen=True)
class Label:
    """One place where a label such as `Final Answer:` stands.

    `link` is the colon or the verb after its words. `before` is what precedes it in its sentence.
    """

    start: int
    end: int
    words: str
    link: str
    before: str
    is_tag: bool
    is_heading: bool
    is_quoted: bool


@dataclass(frozen=True)
class AnswerBlock:
    """The text after the label that counts. `doubled` says that it is offered beside another labelled answer."""

    label: Label
    text: str
    doubled: bool


@functools.cache
def _pattern(words: str) -> re.Pattern[str]:
    words = words.replace(" ", r"[^\S\n]?[_-]?")
    return re.compile(
        rf"(?P<tag><{_TAG})|</{_TAG}|(?<![^\W_])(?P<words>{words})(?![^\W_])(?: \([^()\n]{{0,40}}\)| #?\d(?=\W?:))?"
        r"(?:[^\w\n:\uff1a(\\$.,?<>+-]{0,6}_{0,3} ?(?P<link>[:\uff1a]|(?:is(?: as follows)?|are)\b:?))?",
        re.I,
    )


def find_labels(text: str, words: str) -> list[Label]:
    """Each place where the pattern `words`, or an `<answer>` tag, stands."""
    labels = []
    for found in _pattern(words).finditer(text):
        if not (found["tag"] or found["words"]):
            continue
        line = text[max(0, found.start() - 200) : found.start()].rpartition("\n")[2]
        rest = text[found.end() : found.end() + 200].partition("\n")[0]
        before, link = stance.sentences(f"{line}X")[-1][:-1], (found["link"] or "").replace("\uff1a", ":")
        stands_alone = not any(map(str.isalnum, rest)) and (bool(link) or "." not in rest)
        opens = bool(_BEFORE_HEADING.fullmatch(before))
        quoted = line[-1:] + rest[:1] in ("''", '""', "``", "\u2018\u2019", "\u201c\u201d")
        heading = opens and not quoted and (link == ":" or stands_alone or bool(found["tag"]))
        labels.append(
            Label(*found.span(), found["words"] or "", link, before, bool(found["tag"]), heading, quoted)
        )
    return labels


def untagged(text: str) -> list[str]:
    """`text` in parts, cut at each `<answer>` and `</answer>`."""
    return re.split(rf"(?i)</?{_TAG}", text)


def answer_block(text: str, words: str, read: Callable[[Label, str], object]) -> AnswerBlock | None:
    """The block under the last label that is a heading or has an answer, and is not only a turn of phrase.

    `read` gets a label and its text up to the next label. It gives the answer that stands there, or a false value.
    """
    labels = [label for label in find_labels(text, words) if not label.is_quoted]
    ends = [*(label.start for label in labels[1:]), len(text)]
    sections = [text[label.end : end] for label, end in zip(labels, ends, strict=False)]
    for index, label in reversed(list(enumerate(labels))):
        section = sections[index]
        opening = untagged(section[:300])[0].strip("*_#: \r\n").partition("\n")[0]
        is_remark = (label.is_tag and not opening) or _POINTS_BACK.search(opening)
        if (label.is_heading and not is_remark) or read(label, section):
            offered = index and _is_offered(text, labels[index - 1], label)
            earlier = read(labels[index - 1], sections[index - 1]) if offered else None
            return AnswerBlock(label, text[label.end :], bool(earlier) and earlier != read(label, section))
    return None


def _is_offered(text: str, earlier: Label, label: Label) -> bool:
    """Whether `label` offers its answer beside the earlier one, and not in its place."""
    between = said_in(text[max(earlier.end, label.start - 2000) : label.start])
    stated = [sentence for sentence in between if not stance.supposes(sentence)]
    if any(map(stance.rejects, stated)) or stance.taken_back(between[1:]):
        return False
    opening = said_in(text[max(0, earlier.start - 300) : earlier.start])[-2:]
    leads = [*between[-1:], label.before + text[label.start : label.end]]
    return any(map(stance.introduces_another, leads)) or any(map(stance.announces_several, opening))


def said_in(text: str) -> list[str]:
    """The sentences of `text`, without answer tags."""
    lines = "\n".join(untagged(text)).splitlines()
    return [
        sentence for line in lines for sentence in stance.sentences(line) if any(map(str.isalnum, sentence))
    ]
