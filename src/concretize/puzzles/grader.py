"""The one function that grades an answer.

The answer is the first whole assignment under the last `Final Answer` label, or the last whole assignment of a
reply with no label. Reasoning and assignments that are only tried out never count. Where a reply leaves two
answers standing, it has not answered.
"""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from pydantic import TypeAdapter

from concretize.core.errors import InputError
from concretize.core.reasoning_tags import CUT_OFF as CUT_OFF
from concretize.core.reasoning_tags import finished_text as finished_text
from concretize.core.records import GradeStatus, Solution
from concretize.logic.problem import violated
from concretize.logic.reader import read_code
from concretize.puzzles.parse_answer import AnswerLine, Assignment, Reader, plain_lines

_SOLUTION = TypeAdapter(Solution)

_LABEL = re.compile(r"(?<![a-z])final[ _]?answers?(?![a-z])(?: \([^()]{0,40}\))?( is\b| are\b)? ?(:?)", re.I)
_HEADING = re.compile(
    r"[\W\d_]{0,20}(?:(?:my|the|corrected|revised|updated) |step \d{1,2}\W{1,3}){0,2}", re.I
)
_POINTS_BACK = re.compile(r"\b(?:above|as (?:stated|given|shown|listed)|verified|confirmed|unique)\b", re.I)
_GIVES_UP = re.compile(r"\bno (?:\w{1,12} )?solution|\bunsat|\bclosest\b", re.I)
_RULES_OUT_OTHERS = re.compile(r"\b(?:no|all|every|any|the) (?:other|second|further)\b[^.,;:\n]{0,80}", re.I)
_SUPPOSES = re.compile(
    r"^\W{0,9}(?:(?:note|now|next|first|but|and|what|let ?s|let us|let me)\W{1,3}){0,2}(?:if|try|trying|consider)\b"
    r"(?!.{0,300}\b(?:so|answer|solution|get)\b.{0,30}:$|.{0,300}\bwe (?:get|have|obtain):?$)"
    r"|\b(?:suppos(?:e|ing)|(?<!variables )assume|the alternative)\b",
    re.I,
)
_REJECTS = re.compile(r"\b(?:violat(?:es?|ed)|breaks?|broken|fails?|contradicts?)\b(?! no)", re.I)
_DENIES = re.compile(
    rf"(?:\b(?:no|not|none|never|nothing)|n['\u2019]?t) (?:\w{{1,12}} ){{0,2}}{_REJECTS.pattern}", re.I
)
_OTHERWISE = re.compile(r"\botherwise\b", re.I)
_RETRACTS = re.compile(
    rf"\b(?:wait|hmm+|actually|correction|corrected|mistake|wrong|oops|sorry|revised|final answer)\b"
    rf"|{_REJECTS.pattern}",
    re.I,
)
_AMENDS = re.compile(r"\W{0,5}(?:correction|oops|sorry|i meant?)\b", re.I)
_OFFERS_ANOTHER = re.compile(r"\W{0,5}(?:or|alternatively|another|also possible)\b", re.I)
_SECTION = re.compile(r"[\w #-]{1,30}:?")


@dataclass(frozen=True)
class Grade:
    """`answer` is the assignment that was read, when `status` is `correct` or `wrong`."""

    status: GradeStatus
    answer: Solution | None = None


@dataclass
class _Block:
    """Assignments that stand together, and the prose between them and the block before."""

    preface: str
    in_prose: bool
    values: dict[str, bool | int | None] = field(default_factory=dict)

    @property
    def lead_in(self) -> str:
        """The sentence that holds the assignments, or the one before them."""
        sentences = re.split(r"(?<=[.!?]) ", self.preface.rpartition("\n")[2])
        holding = [one for one in sentences if self.in_prose and "=" in one]
        return (holding or sentences)[-1]

    @property
    def is_trial(self) -> bool:
        return bool(_SUPPOSES.search(self.lead_in) or (self.in_prose and _rejects(self.lead_in)))

    def add(self, assignments: Iterable[Assignment]) -> None:
        for name, value in assignments:
            self.values[name] = value if self.values.get(name, value) == value else None


def _rejects(text: str) -> bool:
    """`breaks rule 2`, and not `does not break a rule`."""
    return bool(_REJECTS.search(_DENIES.sub("", text)))


def _gives_up(text: str) -> bool:
    """`no solution exists`, and not `no other solution exists`."""
    return bool(_GIVES_UP.search(_RULES_OUT_OTHERS.sub("", text)))


def grade(
    reply: str | None,
    solution: Mapping[str, bool | int] | str,
    finish_reason: str | None = "stop",
    code: str | None = None,
) -> Grade:
    """Grade a whole reply against `solution`, a dict or its JSON text, in time linear in the reply.

    With `code`, any answer that satisfies that Z3 program is correct.

    The status is `correct`, `wrong`, `format_error` (a variable has no single value) or `truncated`.
    """
    solution = read_solution(solution)
    text = finished_text(reply, finish_reason)
    if text is None:
        return Grade("truncated")
    values = _read(text, solution)
    answer = {name: value for name in solution if (value := values.get(name)) is not None}
    if len(answer) < len(solution):
        return Grade("format_error")
    right = answer == solution if code is None else not violated(read_code(code), answer)
    return Grade("correct" if right else "wrong", answer)


def read_solution(solution: Mapping[str, Any] | str) -> Solution:
    """A dict or its JSON text. Arrow pads a dict with the keys of other rows, and those are dropped."""
    try:
        values = json.loads(solution) if isinstance(solution, str) else solution
        return _SOLUTION.validate_python({name: value for name, value in values.items() if value is not None})
    except (ValueError, AttributeError, RecursionError):
        raise InputError(
            f'the solution {solution!r:.80} is not a dict or its JSON text, such as {{"A1": true, "x1": 2}}'
        ) from None


def _read(text: str, solution: Mapping[str, bool | int]) -> Mapping[str, bool | int | None]:
    reader = Reader(solution)
    lines = _rejoined(plain_lines(text), reader)
    labelled = _under_last_label(lines, reader)
    read = [(line, reader.line(line)) for line in (lines if labelled is None else labelled) if line]
    blocks = [block for block in _blocks(read, len(solution)) if not block.is_trial]
    whole = [index for index, block in enumerate(blocks) if len(block.values) == len(solution)]
    if whole and labelled is None:
        offered = len(whole) > 1 and _OFFERS_ANOTHER.match(blocks[whole[-1]].lead_in)
        return {} if offered else _amended(blocks[whole[-1] :])
    if whole:
        return {} if _gives_up(blocks[whole[0]].preface) else _amended(blocks[whole[0] :])
    scattered = _Block("", in_prose=False)
    for block in blocks:
        if not block.in_prose or (labelled and not _OTHERWISE.search(block.lead_in)):
            scattered.add(block.values.items())
    return scattered.values


def _rejoined(lines: list[str], reader: Reader) -> list[str]:
    """Joins `A1:` to a value on the line below."""
    joined = [""]
    for line in filter(None, lines):
        last = joined[-1]
        if last.endswith(":") and len(last) < 90 and reader.name(last.strip("-#: ")):
            joined[-1] = f"{last} {line.lstrip('- ')}"
        else:
            joined.append(line)
    return joined


def _under_last_label(lines: list[str], reader: Reader) -> list[str] | None:
    """The label is a heading, or comes right before an assignment. Otherwise it is only a turn of phrase."""
    named = False  # whether a variable stands in this line or below it
    for index in reversed(range(len(lines))):
        named = named or any(map(reader.name, re.findall(r"\w+", lines[index])))
        labels = list(_LABEL.finditer(lines[index]))
        if not labels:
            continue
        first, rest = labels[0], lines[index][labels[-1].end() :].strip()
        heading = _HEADING.fullmatch(lines[index], 0, first.start()) and (
            any(first.groups()) or not rest.strip("#-=")
        )
        following = rest or "".join(lines[index + 1 : index + 2])
        remark = rest if named else following
        points_back = _POINTS_BACK.search(remark) and not _gives_up(remark)
        if reader.line(following).leads or (heading and not points_back):
            return [rest, *lines[index + 1 :]]
    return None


def _blocks(lines: list[tuple[str, AnswerLine]], size: int) -> Iterator[_Block]:
    block: _Block | None = None
    prose: list[str] = []
    for index, (text, line) in enumerate(lines):
        done = block is not None and len(block.values) == size
        refuted = len(line.assignments) == size > 1 and _rejects(text)
        if line.leads and (line.bare or not (done or refuted)):
            if block is None:
                block, prose = _Block("\n".join(prose), in_prose=False), []
            block.add(line.assignments)
        elif block and _starts_section(text, lines[index + 1 : index + 2], block):
            continue
        elif any(character.isalpha() for character in text):
            if block is not None:
                yield block
            block = None
            prose.append(text)
            if line.assignments:
                sentence, prose = _Block("\n".join(prose), in_prose=True), [text]
                sentence.add(line.assignments)
                yield sentence
    if block is not None:
        yield block


def _starts_section(text: str, following: list[tuple[str, AnswerLine]], block: _Block) -> bool:
    """A heading such as `Integers:`, over variables that the block does not have yet."""
    names = {name for _, line in following if line.leads for name, _ in line.assignments}
    return bool(names and names.isdisjoint(block.values) and _SECTION.fullmatch(text))


def _amended(blocks: list[_Block]) -> Mapping[str, bool | int | None]:
    """The first block, as far as the later ones let it stand. An explanation or a check changes nothing."""
    answer = blocks[0].values
    retracted = False
    for block in blocks[1:]:
        retracted = retracted or bool(_RETRACTS.search(block.preface))
        if block.values.items() <= answer.items():
            continue
        if len(block.values) == len(answer) and retracted and not _OFFERS_ANOTHER.match(block.lead_in):
            answer, retracted = block.values, False
        elif (
            len(block.values) == len(answer)
            or _OFFERS_ANOTHER.match(block.lead_in)
            or _AMENDS.match(block.lead_in)
        ):
            return {}
    return answer
