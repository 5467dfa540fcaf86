"""Reads DIMACS CNF as people save it. The header's counts are often wrong, so the clauses are what counts."""

import re

from concretize.logic.problem import Problem
from concretize.logic.reader.limits import MAX_SIZE, MAX_VARIABLES, PastLimit, Unreadable
from concretize.logic.terms import Node

_LITERAL = re.compile(r"[-+]?[0-9]{1,9}")
_COMMENT = re.compile(r"(?:^|\s)[cC#].*")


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


def _literal(number: int) -> Node:
    variable = ("bool", f"b{abs(number)}")
    return variable if number > 0 else ("not", variable)


def read_dimacs(text: str) -> Problem:
    """Variable `n` is the Boolean `bn`. One that is in no clause is left out. Raises `Unreadable`."""
    clauses = _clauses(*_rows(text))
    if not clauses:
        raise Unreadable("there are no clauses")
    numbers = sorted({abs(literal) for clause in clauses for literal in clause})
    if len(numbers) > MAX_VARIABLES or sum(map(len, clauses)) > MAX_SIZE:
        raise PastLimit(f"there are more than {MAX_VARIABLES:,} variables or {MAX_SIZE:,} literals")
    constraints = (_literal(c[0]) if len(c) == 1 else ("or", *map(_literal, c)) for c in clauses)
    return Problem(tuple(map(_literal, numbers)), tuple(constraints))
