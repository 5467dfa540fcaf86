"""The one function that grades an answer.

The answer is the first whole assignment under the last `Final Answer` label, or the last whole assignment of a
reply with no label. Reasoning never counts. A reply that offers two values for a variable has not answered.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from concretize.core.records import GradeStatus, Solution
from concretize.core.thinking import after_thinking
from concretize.puzzles.assignments import Assignment, Line, Reader, plain_lines

CUT_OFF = frozenset({"length", "max_tokens", "model_length", "content_filter", "repetition", "abort"})

_LABEL = re.compile(
    r"(?<![a-z])final[ _]?answers?(?![a-z])_{0,2}(?: \([^()]{0,40}\))?(?: is| are)? ?(:?)", re.I
)
_HEADING = re.compile(
    r"[\W\d_]{0,20}(?:(?:my|the|corrected|revised|updated) |step \d{1,2}\W{1,3}){0,2}", re.I
)
_CORRECTS = re.compile(
    r"\b(?:wait|actually|correction|corrected|mistake|oops|sorry|revised|instead|final answer)\b", re.I
)
_OFFERS_ANOTHER = re.compile(r"\W{0,5}(?:or|alternatively|another|also possible)\b", re.I)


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

    def add(self, assignments: Iterable[Assignment]) -> None:
        for name, value in assignments:
            self.values[name] = value if self.values.get(name, value) == value else None


def finished_text(reply: str | None, finish_reason: str | None) -> str | None:
    """What a reply says outside its reasoning, or None when it was cut off."""
    return None if (finish_reason or "").lower() in CUT_OFF else after_thinking(reply or "")


def grade(reply: str | None, solution: Mapping[str, bool | int], finish_reason: str | None = "stop") -> Grade:
    """Grade a whole reply against `solution`, in time linear in the reply.

    The status is `correct`, `wrong`, `format_error` (a variable has no single value) or `truncated`.
    """
    text = finished_text(reply, finish_reason)
    if text is None:
        return Grade("truncated")
    values = _read(text, solution)
    answer = {name: value for name in solution if (value := values.get(name)) is not None}
    if len(answer) < len(solution):
        return Grade("format_error")
    return Grade("correct" if answer == dict(solution) else "wrong", answer)


def _read(text: str, solution: Mapping[str, bool | int]) -> Mapping[str, bool | int | None]:
    reader = Reader(solution)
    lines = _rejoined(plain_lines(text), reader)
    labelled = _under_last_label(lines, reader)
    read = [(line, reader.line(line)) for line in (lines if labelled is None else labelled) if line]
    blocks = list(_blocks(read, len(solution)))
    whole = [index for index, block in enumerate(blocks) if len(block.values) == len(solution)]
    if whole:
        if labelled is None:
            return (
                {} if len(whole) > 1 and _is_alternative(blocks[whole[-1]]) else _amended(blocks[whole[-1] :])
            )
        return _amended(blocks[whole[0] :])
    # An answer in sections, such as the integers and then the Booleans.
    scattered = _Block("", in_prose=False)
    scattered.add(one for _, line in read if line.leads or labelled for one in line.assignments)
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
    for index in reversed(range(len(lines))):
        labels = list(_LABEL.finditer(lines[index]))
        if not labels:
            continue
        first, rest = labels[0], lines[index][labels[-1].end() :].strip()
        heading = _HEADING.fullmatch(lines[index], 0, first.start()) and (first[1] or not rest.strip("#-="))
        following = rest or "".join(lines[index + 1 : index + 2])
        if heading or reader.line(following).leads:
            return [rest, *lines[index + 1 :]]
    return None


def _blocks(lines: list[tuple[str, Line]], size: int) -> Iterator[_Block]:
    block: _Block | None = None
    prose: list[str] = []
    for text, line in lines:
        done = block is not None and len(block.values) == size
        if line.leads and (line.bare or not done):
            if block is None:
                block, prose = _Block("\n".join(prose), in_prose=False), []
            block.add(line.assignments)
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


def _is_alternative(block: _Block) -> bool:
    return bool(_OFFERS_ANOTHER.match(block.preface.rpartition("\n")[2]))


def _amended(blocks: list[_Block]) -> Mapping[str, bool | int | None]:
    """The first block, as far as the later ones let it stand. An explanation or a check changes nothing."""
    answer = blocks[0].values
    for block in blocks[1:]:
        if block.values.items() <= answer.items():
            continue
        whole = len(block.values) == len(answer)
        if _CORRECTS.search(block.preface) and (whole or not block.in_prose):
            answer = block.values if whole else {}
        elif _is_alternative(block) or (whole and not block.in_prose):
            answer = {}
        if not answer:
            break
    return answer
