"""Lets lines that differ only in their variables and numbers share one reading.

A line's pattern has a blank for each variable and number. The pattern is read once, with a marker in each
blank. If every marker comes out exactly once and untouched, Python computed nothing with it, so any other
value would come out in the same place.
"""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from concretize.logic.reader.symbolic import Expr, Sort
from concretize.logic.terms import Node, Term, is_variable

_WORD = re.compile(r"(\w+)")
_PLAIN = re.compile(r"[\w ()\[\],.+\-*/%<>=!~&|^]+", re.ASCII)
_STRUCTURE = re.compile(r"[()\[\],]|[<>=!]=?")
_NUMBER = re.compile(r"0|[1-9][0-9]{0,8}")
_BUILDERS = (
    "And",
    "Or",
    "Not",
    "Implies",
    "Xor",
    "If",
    "Sum",
    "Distinct",
    "Abs",
    "True",
    "False",
    "z3",
    "add",
)
_BLANKS = {"bool": "?b", "int": "?i"}
_BLANK = re.compile(r"\?[bin]")

# A term in which a number stands for that blank, counted from 1, and a negative number for its opposite.
Plan = Any


class NoPattern(Exception):
    pass


def vocabulary(names: Mapping[str, Any], solver: str) -> dict[str, tuple[str, Term | None]]:
    """What each word becomes in a pattern, and the term that fills its blank if it has one."""
    words: dict[str, tuple[str, Term | None]] = {word: (word, None) for word in (*_BUILDERS, solver)}
    for name, value in names.items():
        if (
            isinstance(value, Expr)
            and is_variable(value.term)
            and value.sort in _BLANKS
            and name not in words
        ):
            words[name] = (_BLANKS[value.term[0]], value.term)
    return words


def pattern(statement: str, words: Mapping[str, tuple[str, Term | None]]) -> tuple[str, list[Term]]:
    if not _PLAIN.fullmatch(statement):
        raise NoPattern
    parts = _WORD.split(statement)
    fillers: list[Term] = [0]
    for index in range(1, len(parts), 2):
        word = parts[index]
        if word in words:
            parts[index], filler = words[word]
            if filler is not None:
                fillers.append(filler)
        elif _NUMBER.fullmatch(word):
            parts[index] = "?n"
            fillers.append(int(word))
        else:
            raise NoPattern
    return "".join(parts), fillers


def marked(pattern: str) -> tuple[str, dict[str, Expr], dict[Term, int]]:
    """The pattern as code, with a marker (a dummy variable or number) in each blank.

    Also gives the markers' names, and the number of each one's blank.
    """
    names: dict[str, Expr] = {}
    blanks: dict[Term, int] = {}

    def mark(blank: re.Match[str]) -> str:
        index = len(blanks) + 1
        if blank[0] == "?n":
            marker = 10**17 + 1009 * index**2
            blanks[marker] = index
            return str(marker)
        name = f"marker{index}"
        sort: Sort = "bool" if blank[0] == "?b" else "int"
        names[name], blanks[sort, f"\0{name}"] = Expr((sort, f"\0{name}"), sort), index
        return name

    return _BLANK.sub(mark, pattern), names, blanks


def passes_markers_through(pattern: str) -> bool:
    """Whether the pattern reads the same for any values in its blanks. `a == a == True` does not."""
    if "?n" in pattern and any(operator in pattern for operator in "&|^"):
        return False
    compared = [False]  # for each open bracket, whether its present item has had a comparison
    for mark in _STRUCTURE.findall(pattern):
        if mark in "([":
            compared.append(False)
        elif mark in ")]":
            compared = compared[:-1] or [False]
        elif mark != "," and compared[-1]:
            return False
        else:
            compared[-1] = mark != ","
    return True


def plan(term: Term, blanks: dict[Term, int]) -> Plan:
    """`term` with each marker replaced by the number of its blank, which is then taken out of `blanks`."""
    if not isinstance(term, int) and not is_variable(term):
        return (term[0], *(plan(part, blanks) for part in term[1:]))
    sign = -1 if isinstance(term, int) and term < 0 else 1
    index = blanks.pop(abs(term) if isinstance(term, int) else term, None)
    if index is None:
        raise NoPattern
    return sign * index


def filled(plan: Plan, fillers: Sequence[Any]) -> Node:
    if type(plan) is int:
        return fillers[plan] if plan > 0 else -fillers[-plan]  # type: ignore[no-any-return]
    return (plan[0], *[filled(part, fillers) for part in plan[1:]])
