"""Finds the code in a model's reply: after the reasoning and the last label, in fences or among prose.

A broken final program is unreadable. An earlier draft never stands in for it.
"""

import re
import textwrap
from dataclasses import dataclass, field

from concretize.core.thinking import after_thinking
from concretize.logic.reader.limits import MAX_CODE, MAX_REPLY, NotPython, PastLimit, Undefined, Unreadable
from concretize.logic.reader.lines import read_program
from concretize.logic.reader.state import Program

_MARKED = ("```", "~~~", "inal", "INAL", "<code", "<python")
_FENCE = re.compile(r"(?:`{3,}+|~{3,}+)(?:[ \t]*[\w+-]{1,20}+[ \t]*$|python3?\b)?|</?(?:code|python)>")
_LABEL = re.compile(
    r"[\s>#*_`\d.)-]{0,20}+final[ _](?:(?P<code>(?:z3[ _-])?(?:python )?code)|answers?)"
    r"[*_` ]{0,6}+(?:[:\uff1a][*_` ]{0,6}?(?=```|[^*_` ]|$)|$)",
    re.IGNORECASE,
)
_INLINE_LABEL = re.compile(r"(?P<code>final z3 code)[*_]{0,3}:[*_ ]{0,6}", re.IGNORECASE)
_SOLVER = re.compile(r"\b(?:\w{0,6}Solver\w{0,3}|Optimize)\(|^[ \t]{0,40}(?:z3\.)?solve\(", re.MULTILINE)
_ADDS = re.compile(r"\.(?:add|append|extend|assert_\w{1,12})\(|\+=|\bsolve\(")
_STATEMENT = re.compile(
    r"#|@\w|(?:from [\w.]++ import|import [\w.]++(?: as \w++)?+\s*+(?:$|[,;#])|assert |global |pass$|raise )"
    r"|(?:def|class|for|while|if|elif|else|try|except|finally|with)\b.*[:(\[,\\]"
    r"|[\w\s,*()\[\]]{1,2000}+[-+*|&]?=(?!=)|\w++(?:: [\w\[\], ]++=|\(|\[|\.[A-Za-z_])|\[.*\.add\(|\"{3}|'{3}"
)
_TWO_WORDS = re.compile(r"[*(\s]{0,9}+\w++,? ++(?:\w++,? ++){0,50}?\w++ ++\w|\w++ ++\w")
_KEYWORD = re.compile(r"(?:from|import|assert|global|raise|def|class|for|while|if|elif|except|with) ")
_NOT_BRACKETS = re.compile(r"\"[^\"]{0,500}+\"|'[^']{0,500}+'|#.*")
_MAX_LINES = 40_000


@dataclass
class _Block:
    """Lines between two fences or labels. `start` counts the lines before it, `section` the code labels."""

    start: int
    fenced: bool
    section: int
    lines: list[str] = field(default_factory=list)

    def code(self) -> str:
        lines = textwrap.dedent("\n".join(self.lines)).split("\n")
        return "\n".join(lines if self.fenced else _without_prose(lines))


def _blocks(lines: list[str]) -> list[_Block]:
    blocks = [_Block(0, False, 0)]
    for number, line in enumerate(lines):
        last = blocks[-1]
        label = _LABEL.match(line) or (None if last.fenced else _INLINE_LABEL.search(line))
        # Inside code, `# Final answer` is a comment. Outside, it is a heading.
        if label and not (line.lstrip().startswith("#") and (last.fenced or line[0] != "#")):
            blocks.append(_Block(number, last.fenced, last.section + bool(label["code"])))
            line = line[label.end() :]
        first, *others = _FENCE.split(line, maxsplit=2)
        blocks[-1].lines.append(first)
        for part in others:
            blocks.append(_Block(number, not blocks[-1].fenced, blocks[-1].section, [part.strip()]))
    return blocks


def _is_statement(line: str) -> bool:
    return bool(_STATEMENT.match(line)) and bool(_KEYWORD.match(line) or not _TWO_WORDS.match(line))


def _without_prose(lines: list[str]) -> list[str]:
    """Blank each line of prose, with what is indented under it. Code may be indented as a whole."""
    first = next((line for line in lines if line.strip()[:1] != "#" and _is_statement(line.strip())), "")
    margin = first[: len(first) - len(first.lstrip())]
    kept, open_brackets, in_string, in_code = [], 0, False, False
    for line in (line.removeprefix(margin) for line in lines):
        if open_brackets <= 0 and not in_string and line[:1].strip():
            in_code, open_brackets = _is_statement(line), 0
        kept.append(line if in_code else "")
        if in_code:
            in_string ^= (line.count('"""') + line.count("'''")) % 2 == 1
            bare = "" if in_string else _NOT_BRACKETS.sub("", line)
            open_brackets += sum(map(bare.count, "([{")) - sum(map(bare.count, ")]}")) + bare.endswith("\\")
    return kept


def _final_blocks(blocks: list[_Block]) -> tuple[list[tuple[int, str]], int]:
    """The blocks that hold code, each with its offset, and the index at which the final program starts."""
    codes = [(block, block.code()) for block in blocks if any("(" in line for line in block.lines)]
    stating = [block for block, code in codes if _SOLVER.search(code) or ".add(" in code]
    if not stating:
        raise Unreadable("there is no Z3 code: nothing makes a Solver() or adds a constraint")
    section = stating[-1].section
    fenced = any(block.fenced for block in stating if block.section == section)
    codes = [(block, code) for block, code in codes if block.fenced == fenced and block.section == section]
    last = max((i for i, (_, code) in enumerate(codes) if _ADDS.search(code)), default=len(codes) - 1)
    start = max((i for i, (_, code) in enumerate(codes[: last + 1]) if _SOLVER.search(code)), default=last)
    end = next((i for i in range(start, last) if ".check(" in codes[i][1]), last)
    return [(block.start, code) for block, code in codes[: end + 1]], start


def _read_blocks(blocks: list[tuple[int, str]]) -> Program:
    """Read blocks as one program, and number its lines as the reply does."""
    offset, lines = blocks[0][0], list[str]()
    for start, code in blocks:
        lines += [""] * (start - offset - len(lines)) + code.split("\n")
    try:
        return _read_to_prose(lines)
    except Unreadable as error:
        error.line = error.line and error.line + offset
        raise


def _read_to_prose(lines: list[str]) -> Program:
    """What follows the constraints may look like code without being any, as `x = 1, y = 2` does."""
    try:
        return read_program("\n".join(lines))
    except NotPython as error:
        cut = (error.line or 1) - 1
        rest = "\n".join(lines[cut:])
        if not re.match(r"\w+ ?[=:] ?[-\w]+\W*(?:\w+ ?[=:]|$)|\.\.\.|>>>", rest[:200].partition("\n")[0]):
            raise
        if _ADDS.search(rest):
            raise
        return read_program("\n".join(lines[:cut]))


def _read_answer(text: str) -> Program:
    if len(text) <= MAX_CODE and not any(mark in text for mark in _MARKED):
        try:
            return read_program(text)
        except NotPython:
            pass
    lines = text.replace("\r\n", "\n").replace("\r", "\n").removeprefix("\ufeff").split("\n")
    if len(text) > 2 * MAX_CODE or len(lines) > _MAX_LINES:
        raise PastLimit(
            f"the answer is longer than the limit of {2 * MAX_CODE:,} characters or {_MAX_LINES:,} lines"
        )
    blocks, start = _final_blocks(_blocks(lines))
    try:
        return _read_blocks(blocks[start:])
    except Undefined:
        if start == 0:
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
        error.line = error.line and error.line + reply.count("\n") - answer.count("\n")
        raise
