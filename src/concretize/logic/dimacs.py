"""Reads DIMACS CNF as people save it. The header's counts are often wrong, so the clauses are what counts."""

import re

from concretize.logic.printer import identifier
from concretize.logic.problem import Problem
from concretize.logic.reader.limits import MAX_SIZE, MAX_VARIABLES, PastLimit, Unreadable
from concretize.logic.terms import Node

_LITERAL = re.compile(r"[-+]?[0-9]{1,9}")
_COMMENT = re.compile(r"(?:^|\s)[cC#].*")
_LEAD = r"\s*+[cC#]\s++(?:(?i:var(?:iable)?)\s++)?"
_SIGN = r"(?:\s*+(?:<?[-=]{1,2}>|[:=]|-\s)\s*+|\s++)"
_NAMINGS = (
    re.compile(rf"{_LEAD}[xvb]?(?P<number>[0-9]{{1,9}})\$?{_SIGN}(?P<name>\S.{{0,99}}?)\s*+"),
    re.compile(rf"{_LEAD}(?P<name>\S{{1,100}}?){_SIGN}(?P<number>[0-9]{{1,9}})\s*+"),
)
_STATISTIC = re.compile(r"(?i:n?var(?:iable)?s|n?clauses?|literals|solutions?|models?|seed)\b|[\W\d]++$")


def _rows(text: str) -> tuple[list[list[int]], int | None]:
    """The numbers on each line, and the header's count of clauses."""
    rows: list[list[int]] = []
    promised = None
    for number, line in enumerate(text.split("\n"), start=1):
        words = line.replace("\x1a", " ").split()
        if words[:1] and words[0].startswith("%"):
            if rows:
                break
        elif words[:1] in (["p"], ["P"]):
            if rows or [word.lower() for word in words[1:2]] != ["cnf"]:
                raise Unreadable(
                    "the one header must be 'p cnf VARIABLES CLAUSES', before the clauses", number
                )
            promised = int(words[3]) if words[3:] and _LITERAL.fullmatch(words[3]) else None
        elif words := _COMMENT.sub("", " ".join(words)).split():
            if bad := next((word for word in words if not _LITERAL.fullmatch(word)), None):
                raise Unreadable(f"'{bad[:20]}' is not a variable's number (a comment starts with c)", number)
            rows.append([int(word) for word in words])
    return rows, promised


def _clauses(rows: list[list[int]], promised: int | None) -> list[list[int]]:
    if len(rows) == promised and not any(0 in row for row in rows):
        return rows
    clauses: list[list[int]] = [[]]
    for literal in (literal for row in rows for literal in row):
        if literal:
            clauses[-1].append(literal)
        else:
            clauses.append([])
    if not clauses[-1]:
        clauses.pop()
    # A last lone 0 is a trailer, unless the header counts it as an empty clause.
    return clauses[:-1] if clauses and not clauses[-1] and len(clauses) != promised else clauses


def _names(text: str, numbers: list[int]) -> dict[int, str]:
    """The names that comments give, as in `c 1 numpy`, `c var 1: numpy` or `c numpy = 1`.

    A remark can look like a name. So only `c NUMBER WORD` counts on its own, and any other form counts when it
    names at least two variables and half of them all.
    """
    lines, used = text.split("\n"), set(numbers)
    for naming in _NAMINGS:
        found: dict[int, str] = {}
        for match in filter(None, map(naming.fullmatch, lines)):
            if int(match["number"]) in used and not _STATISTIC.match(match["name"]):
                found.setdefault(int(match["number"]), match["name"])
        if len(found) < max(2, len(numbers) / 2):
            found = {n: name for n, name in found.items() if naming is _NAMINGS[0] and " " not in name}
        if found:
            return {number: re.sub(r"\W+", "_", name).strip("_") for number, name in found.items()}
    return {}


def read_dimacs(text: str) -> Problem:
    """Variable `n` is the Boolean `bn`, unless a comment names it. One that is in no clause is left out.

    Raises `Unreadable`.
    """
    clauses = _clauses(*_rows(text))
    if not clauses:
        raise Unreadable("there are no clauses")
    numbers = sorted({abs(literal) for clause in clauses for literal in clause})
    if len(numbers) > MAX_VARIABLES or sum(map(len, clauses)) > MAX_SIZE:
        raise PastLimit(f"there are more than {MAX_VARIABLES:,} variables or {MAX_SIZE:,} literals")
    names, taken = _names(text, numbers), set[str]()
    literals: dict[int, Node] = {}
    for number in numbers:
        taken.add(name := identifier(names.get(number, f"b{number}"), taken))
        literals |= {number: ("bool", name), -number: ("not", ("bool", name))}
    constraints = (literals[c[0]] if len(c) == 1 else ("or", *(literals[n] for n in c)) for c in clauses)
    return Problem(tuple(literals[number] for number in numbers), tuple(constraints))
