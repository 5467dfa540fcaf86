"""Tells lines of code from lines of prose, where a reply has no fence to do it."""

import re
from itertools import islice

from concretize.logic.reader.limits import Unreadable
from concretize.logic.reader.syntax import parse

_STATEMENT = re.compile(
    r"#|@\w|from [\w.]++ import|import [\w.]++(?: as \w++)?+\s*+(?:$|[,;#])|(?:assert|global|raise|del) |pass$"
    r"|(?:def|class|for|while|if|elif|else|try|except|finally|with)\b.*[:(\[,\\]"
    r"|[\w\s,*()]++[-+|&]?=(?!=)|\w++(?:: [\w\[\], ]++=|\(|\[|\.[A-Za-z_])|\"{3}|'{3}|[)\]}]"
)
_CERTAIN = re.compile(
    r"(?:from|import|assert|global|raise|del|def|class|for|while|if|elif|except|with) |\w++\W{1,2}add\("
)
_TWO_WORDS = re.compile(r"[*(\s]{0,9}+(?:\w++, ++){0,50}+\w++ ++\w")
# `Solver() finds it`, and `Answer: a = True, b = False`.
_SENTENCE = re.compile(r"\w++\(\) (?!if |and |or |for )[a-z]++ |[A-Z][a-z]++: \w++ ?= ?-?\w++, \w++ ?=")
_NOT_BRACKETS = re.compile(r"\"[^\"]{0,500}+\"|'[^']{0,500}+'|#.*")
_ANSWER = re.compile(r"[\[{]?\w++ ?[=:] ?(?:true|false|-?\d++)\b|\.\.\.|>>>", re.IGNORECASE)
ADDS = re.compile(r"\.(?:add|append|extend|assert_\w{1,12})\(|\+=|\bsolve\(")
_CONTINUES = re.compile(r"(?:elif|else|except|finally)\b")
_DEFINED = re.compile(r"^[ \t]{0,40}+(?:def (\w++)|(\w++) ?= ?(?!-?\d|True|False))", re.MULTILINE)
_CALLED = re.compile(r"\b(\w++)\(")
_MAX_REASONING = 2_000  # characters of a statement that may be reasoning
_MAX_QUOTED = 500  # lines of code that it is searched for


def is_answer(line: str) -> bool:
    """Whether a line that cannot be read is `x = 1, y = 2` or the like."""
    return bool(_ANSWER.match(line))


def _parses(line: str) -> bool:
    try:
        return len(line) < _MAX_REASONING and bool(parse(line))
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


def _statements(lines: list[str]) -> list[list[str]]:
    """The lines, grouped into top-level statements. Prose, with what is indented under it, is left blank."""
    first = next((line for line in lines if line.strip()[:1] != "#" and _STATEMENT.match(line.strip())), "")
    margin = first[: len(first) - len(first.lstrip())]
    groups: list[list[str]] = [[]]
    open_brackets, in_string, in_code = 0, False, False
    for line in (line.removeprefix(margin) for line in lines):
        if open_brackets <= 0 and not in_string and line[:1].strip():
            previous = groups[-1][-1] if groups[-1] else ""
            goes_on = in_code and (line[0] == "#" or _CONTINUES.match(line) or previous[:1] == "@")
            if not (goes_on or (in_code and previous.endswith("\\"))):
                groups.append([])
            in_code, open_brackets = _is_statement(line), 0
        groups[-1].append(line if in_code else "")
        if in_code:
            in_string ^= (line.count('"""') + line.count("'''")) % 2 == 1
            bare = "" if in_string else _NOT_BRACKETS.sub("", line)
            open_brackets += sum(map(bare.count, "([{")) - sum(map(bare.count, ")]}"))
    return groups


def _is_reasoning(text: str, added: dict[str, None], defined: set[str]) -> bool:
    """Whether a statement is not Python, and adds nothing but what it quotes from the lines in `added`."""
    if len(text) >= _MAX_REASONING or _parses(text):
        return False
    for line in islice(added, _MAX_QUOTED) if ADDS.search(text) else ():
        text = text.replace(line, "")
    return not ADDS.search(text) and defined.isdisjoint(_CALLED.findall(text))


def without_prose(lines: list[str]) -> tuple[list[str], int | None]:
    """The lines with prose left blank, and the index of the first blank one after a constraint was added.

    From there on, what looks like code may be reasoning about it. Code may be indented as a whole.
    """
    kept: list[str] = []
    added: dict[str, None] = {}
    defined: set[str] = set()
    prose_from = None
    for group in _statements(lines):
        text = "\n".join(group)
        if added and text.strip() and _is_reasoning(text, added, defined):
            group, text = [""] * len(group), ""
        added |= dict.fromkeys(line.partition("#")[0].strip() for line in group if ADDS.search(line))
        defined.update("".join(names) for names in _DEFINED.findall(text))
        kept += group
        if added and prose_from is None and group and not group[-1].strip():
            prose_from = len(kept) - 1
    return kept, prose_from
