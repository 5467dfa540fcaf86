"""Tells lines of code from lines of prose, where a reply has no fence to do it."""

import re

from concretize.logic.reader.limits import Unreadable
from concretize.logic.reader.statements import parse

_STATEMENT = re.compile(
    r"#|@\w|from [\w.]++ import|import [\w.]++(?: as \w++)?+\s*+(?:$|[,;#])|(?:assert|global|raise|del) |pass$"
    r"|(?:def|class|for|while|if|elif|else|try|except|finally|with)\b.*[:(\[,\\]"
    r"|[\w\s,*()]{1,2000}+[-+|&]?=(?!=)|\w++(?:: [\w\[\], ]++=|\(|\[|\.[A-Za-z_])|\"{3}|'{3}|[)\]}]"
)
_CERTAIN = re.compile(
    r"(?:from|import|assert|global|raise|del|def|class|for|while|if|elif|except|with) |\w++\W{1,2}add\("
)
_TWO_WORDS = re.compile(r"[*(\s]{0,9}+(?:\w++, ++){0,50}+\w++ ++\w")
# `Solver() finds it`, and `Answer: a = True, b = False`.
_SENTENCE = re.compile(r"\w++\(\) (?!if |and |or |for )[a-z]++ |[A-Z][a-z]++: \w++ ?= ?-?\w++, \w++ ?=")
_NOT_BRACKETS = re.compile(r"\"[^\"]{0,500}+\"|'[^']{0,500}+'|#.*")
_ANSWER = re.compile(r"[\[{]?\w++ ?[=:] ?(?:true|false|-?\d++)\b|\.\.\.|>>>", re.IGNORECASE)


def is_answer(line: str) -> bool:
    """Whether a line that cannot be read is `x = 1, y = 2` or the like."""
    return bool(_ANSWER.match(line))


def _parses(line: str) -> bool:
    try:
        return len(line) < 500 and bool(parse(line))
    except Unreadable:
        return False


def _is_statement(line: str) -> bool:
    if _CERTAIN.match(line):
        return bool(_STATEMENT.match(line)) or "add(" in line
    if ".add(" in line and _parses(line):
        return True
    if _STATEMENT.match(line):
        return not _TWO_WORDS.match(line) and not _SENTENCE.match(line)
    return len(line) > 8 and line[0] in "([{'\"0123456789" and _parses(line)


def without_prose(lines: list[str]) -> list[str]:
    """Blank each line of prose, with what is indented under it. Code may be indented as a whole."""
    first = next((line for line in lines if line.strip()[:1] != "#" and _STATEMENT.match(line.strip())), "")
    margin = first[: len(first) - len(first.lstrip())]
    kept, open_brackets, in_string, in_code = [], 0, False, False
    for line in (line.removeprefix(margin) for line in lines):
        if open_brackets <= 0 and not in_string and line[:1].strip():
            in_code, open_brackets = _is_statement(line), 0
        kept.append(line if in_code else "")
        if in_code:
            in_string ^= (line.count('"""') + line.count("'''")) % 2 == 1
            bare = "" if in_string else _NOT_BRACKETS.sub("", line)
            open_brackets += sum(map(bare.count, "([{")) - sum(map(bare.count, ")]}"))
    return kept
