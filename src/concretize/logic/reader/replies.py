"""Finds the code in a model's reply: after the reasoning and the last label, in fences or among prose.

A broken final program is unreadable. An earlier draft never stands in for it.
"""

import re
import textwrap
from dataclasses import dataclass, field
from typing import NamedTuple

from concretize.core.reasoning_tags import after_thinking
from concretize.logic.reader.limits import MAX_CODE, MAX_REPLY, NotPython, PastLimit, Undefined, Unreadable
from concretize.logic.reader.line_cache import read_program
from concretize.logic.reader.prose import ADDS, is_answer, without_prose
from concretize.logic.reader.state import Program

_MARKED = ("```", "~~~", "<code", "<python")
_CODE_LABEL = re.compile(r"(?:inal|INAL) (?i:(?:z3[ _-])?(?:python )?code)")
_FENCE = re.compile(
    r"(?:`{3,}+|~{3,}+)(?:[ \t]*+[{.\w+-]{1,20}+}?(?: (?:title|filename|id)=\"[^\"]{0,80}+\")?[ \t]*+$|python3?\b)?"
    r"|</?(?:code|python)>"
)
_QUOTED_FENCE = re.compile(r" {0,3}> ?```")
_WRAPPER = re.compile(r"</?(?:answer|final|output|solution)>")
_SHELL = re.compile(r"[!%$ ]{0,3}(?:pip3?|python3?|conda|uv) (?!(?:if|and|or|in|is|not) )[\w-]")
_LABEL = re.compile(
    r"[\s>#*_`\d.)-]{0,20}+final (?:(?P<code>(?:z3[ _-])?(?:python )?code)|answers?)"
    r"[*_` ]{0,6}+(?:[:\uff1a][*_` ]{0,6}?(?=```|[^*_` ]|$)|$)",
    re.IGNORECASE,
)
_INLINE_LABEL = re.compile(r"[^#(]{0,2000}?(?P<code>final z3 code)[*_]{0,3}:[*_ ]{0,6}", re.IGNORECASE)
_SOLVER = re.compile(r"Solver(?:For)?\(|Optimize\(|^[ \t]{0,40}+(?:z3\.)?solve\(", re.MULTILINE)
_IMPORT = re.compile(r"from z3 import|import z3")
_MAX_ANSWER, _MAX_LINES = 400_000, 20_000
_RETRIED_LENGTH = 30_000  # longer code gets one reading, so that no reply takes long to refuse


class _Code(NamedTuple):
    """A block's text without prose. `start` and `prose_from` count lines of the reply."""

    start: int
    text: str
    prose_from: int | None


@dataclass
class _CodeBlock:
    """Lines between two fences or labels. `start` counts the lines before it, `section` the code labels."""

    start: int
    fenced: bool
    section: int
    lines: list[str] = field(default_factory=list)

    def code(self) -> _Code:
        text = textwrap.dedent("\n".join(self.lines).replace("\xa0", " "))
        bare = text.strip()
        if not self.fenced and bare[:1] + bare[-1:] in ("``", "[]") and _IMPORT.match(bare[1:].lstrip()):
            text = text.replace(bare, bare[1:-1])
        elif not self.fenced and bare.count("`") == 1 and bare.endswith(")`"):
            text = text.replace("`", "")  # a label took the opening one
        lines = ["" if _SHELL.match(line) else line.replace("\u2026", "...") for line in text.split("\n")]
        lines, prose_from = (lines, None) if self.fenced else without_prose(lines)
        return _Code(self.start, "\n".join(lines), prose_from and self.start + prose_from)


def _blocks(lines: list[str]) -> list[_CodeBlock]:
    blocks = [_CodeBlock(0, False, 0)]
    is_quoted = any(map(_QUOTED_FENCE.match, lines))
    for number, line in enumerate(lines):
        last = blocks[-1]
        line = _WRAPPER.sub("", re.sub(r"^ {0,3}> ?", "", line) if is_quoted else line)
        if last.fenced and line.lstrip().startswith("#"):
            last.lines.append(line)
            continue
        label = _LABEL.match(line) or (None if last.fenced else _INLINE_LABEL.match(line))
        # Inside code, `# Final answer` is a comment. Outside, it is a heading.
        if label and not (line.lstrip().startswith("#") and line[0] != "#"):
            blocks.append(_CodeBlock(number, last.fenced, last.section + bool(label["code"])))
            line = line[label.end() :]
        first, *others = _FENCE.split(line, maxsplit=2)
        blocks[-1].lines.append(first)
        for part in others:
            blocks.append(_CodeBlock(number, not blocks[-1].fenced, blocks[-1].section, [part.strip()]))
    return blocks


def _final_blocks(blocks: list[_CodeBlock]) -> tuple[list[_Code], int]:
    """The blocks that hold code, and the index at which the final program starts."""
    codes = [(block, block.code()) for block in blocks if any("(" in s or "import" in s for s in block.lines)]
    starting = [block for block, code in codes if _SOLVER.search(code.text) or _IMPORT.search(code.text)]
    adding = [block for block, code in codes if ".add(" in code.text]
    if not starting and not adding:
        raise Unreadable("there is no Z3 code: nothing makes a Solver() or adds a constraint")
    section = max(block.section for block in starting + adding)
    # A fenced snippet that reasoning quotes does not displace a whole program outside fences.
    own = [block for block in starting if block.section == section]
    fenced = any(block.fenced for block in own or adding if block.section == section)
    earlier = [code for block, code in codes if block.section < section and block.fenced]
    final = [
        code
        for block, code in codes
        if block.section == section and (block.fenced == fenced or (block.fenced and ".add(" in code.text))
    ]

    def last(*marks: re.Pattern[str]) -> int:
        return max((i for i, code in enumerate(final) if any(m.search(code.text) for m in marks)), default=0)

    start, end = last(_SOLVER, _IMPORT), last(_SOLVER, _IMPORT, ADDS)
    # A program that asks its solver is whole, and a snippet after it is a remark.
    end = next((i for i in range(start, end) if ".check(" in final[i].text), end)
    return earlier + final[: end + 1], len(earlier) + start


def _read_blocks(blocks: list[_Code]) -> Program:
    """Read blocks as one program, and number its lines as the reply does."""
    offset, lines = blocks[0].start, list[str]()
    for code in blocks:
        lines += [""] * (code.start - offset - len(lines)) + code.text.split("\n")
    prose_from = next((code.prose_from - offset + 1 for code in blocks if code.prose_from), len(lines))
    try:
        return _read_to_prose(lines, prose_from if any(map(str.strip, lines[prose_from:])) else None)
    except Unreadable as error:
        error.line = error.line and error.line + offset
        raise


def _read_to_prose(lines: list[str], prose_from: int | None) -> Program:
    """Reads the lines, up to an answer that follows the constraints.

    What follows the constraints may look like code without being any, as `x = 1, y = 2` does.
    """
    code = "\n".join(lines)
    try:
        return read_program(code, prose_from)
    except (NotPython, Undefined) as error:
        cut = (error.line or 1) - 1
        rest = "\n".join(lines[cut:])
        if not is_answer(rest) or ADDS.search(rest) or len(code) > _RETRIED_LENGTH:
            raise
        return read_program("\n".join(lines[:cut]))


def _read_answer(text: str) -> Program:
    if len(text) <= MAX_CODE and not any(mark in text for mark in _MARKED) and not _CODE_LABEL.search(text):
        try:
            return read_program(text)
        except (NotPython, Undefined):
            if len(text) > _RETRIED_LENGTH and _IMPORT.match(text):
                raise
    if len(text) > _MAX_ANSWER or text.count("\n") + text.count("\r") > _MAX_LINES:
        raise PastLimit(f"the answer is longer than {_MAX_ANSWER:,} characters or {_MAX_LINES:,} lines")
    lines = text.replace("\r\n", "\n").replace("\r", "\n").removeprefix("\ufeff").split("\n")
    blocks, start = _final_blocks(_blocks(lines))
    try:
        return _read_blocks(blocks[start:])
    except Undefined:
        if start == 0 or sum(len(code.text) for code in blocks) > _RETRIED_LENGTH:
            raise
        return _read_blocks(blocks)


def read_final(reply: str) -> Program:
    if len(reply) > MAX_REPLY:
        raise PastLimit(f"the reply is longer than the limit of {MAX_REPLY:,} characters")
    answer = after_thinking(reply)
    if answer is None:
        raise Unreadable("the reply ends inside its reasoning, so it has no final code")
    try:
        return _read_answer(answer)
    except Unreadable as error:
        error.line = error.line and error.line + reply.count("\n", 0, max(reply.rfind(answer), 0))
        raise
