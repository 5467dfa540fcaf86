"""Writes terms and problems as Z3 Python code."""

import keyword
import re
import unicodedata
from collections.abc import Collection
from itertools import groupby

from concretize.logic.problem import Problem
from concretize.logic.terms import FALSE, TRUE, Node, Term, substituted

_CALLS = {
    "not": "Not",
    "and": "And",
    "or": "Or",
    "implies": "Implies",
    "xor": "Xor",
    "if": "If",
    "distinct": "Distinct",
    "abs": "Abs",
}
_BINDING = {"==": 1, "!=": 1, "<": 1, "<=": 1, ">": 1, ">=": 1, "+": 2, "-": 2, "*": 3, "/": 3, "%": 3}
# The names that printed code needs for itself.
_RESERVED = frozenset(
    {*_CALLS.values(), "AtMost", "AtLeast", "PbEq", "BoolVal", "IntVal", "Bool", "Bools", "Int", "Ints"}
    | {"Solver", "solver", "EnumSort", "Const", "Consts"}
)


def is_identifier(name: str) -> bool:
    """Whether printed code can use the name as it is."""
    is_free = not keyword.iskeyword(name) and name not in _RESERVED and not name.startswith("__")
    return is_free and name.isidentifier() and name == unicodedata.normalize("NFKC", name)


def identifier(name: str, taken: Collection[str] = ()) -> str:
    """The name, or the nearest to it that printed code can use and that is not taken."""
    stem = name if is_identifier(name) else re.sub(r"[^A-Za-z0-9]+", "_", name).strip("_")
    free = stem = stem if is_identifier(stem) else f"v_{stem}"
    number = 1
    while free in taken:
        free = f"{stem}_{(number := number + 1)}"
    return free


def _operand(term: Term, context: int, others: list[Term]) -> str:
    """Wraps a number in `IntVal` if all operands are numbers, because Python's `/` and `%` differ from Z3's."""
    is_python = all(isinstance(other, int) for other in others)
    return f"IntVal({term})" if is_python else show(term, context)


def show(term: Term, context: int = 0) -> str:
    """One term as code, in brackets if it binds less tightly than `context`."""
    if isinstance(term, int):
        return str(term)
    op, *args = term
    if op in ("bool", "int", "enum"):
        return str(args[0])
    if op == "value":
        return identifier(args[0])
    if term in (TRUE, FALSE):
        return f"BoolVal({term == TRUE})"
    if op == "distinct":
        return f"Distinct({', '.join(_operand(arg, 0, args) for arg in args)})"
    if op in _CALLS:
        return f"{_CALLS[op]}({', '.join(map(show, args))})"
    if op in ("atmost", "atleast"):
        return f"{'AtMost' if op == 'atmost' else 'AtLeast'}({', '.join(map(show, args[1:]))}, {args[0]})"
    if op == "exactly":
        return f"PbEq([{', '.join(f'({show(p)}, 1)' for p in args[1:])}], {args[0]})"
    if op == "neg":
        return f"-{_operand(args[0], 4, args)}"
    binding = _BINDING[op]
    # Python chains comparisons, so one on the left of another needs brackets too.
    parts = [_operand(args[0], max(binding, 2), args[:2]), *(show(arg, binding + 1) for arg in args[1:])]
    text = ("*" if op == "*" else f" {op} ").join(parts)
    return f"({text})" if binding < context else text


def _declarations(problem: Problem, sorts: dict[str, str]) -> list[str]:
    """One line for each run of Booleans, of one enumeration, and of integers that share a first letter."""

    def kind(variable: Node) -> tuple[str, str]:
        sort, name = variable
        return sort, problem.enums[name].name if sort == "enum" else name[0] if sort == "int" else ""

    lines = []
    for (sort, key), run in groupby(problem.variables, key=kind):
        names = [name for _, name in run]
        maker, rest = ("Const", f", {sorts[key]}") if sort == "enum" else (sort.capitalize(), "")
        lines.append(f"{', '.join(names)} = {maker}{'s' * (len(names) > 1)}('{' '.join(names)}'{rest})")
    return lines


def to_code(problem: Problem) -> str:
    """A template's code. The variables' names must pass `is_identifier`."""
    taken = {name for _, name in problem.variables}

    def claim(name: str) -> str:
        taken.add(free := identifier(name, taken))
        return free

    lines = ["from z3 import *", "solver = Solver()"]
    sorts: dict[str, str] = {}
    values: dict[Node, Term] = {}
    for enum in problem.enumerations:
        names = [claim(value) for value in enum.values]
        values |= {term: ("enum", name) for term, name in zip(enum.terms(), names, strict=True)}
        sorts[enum.name] = claim(enum.name)
        unpacked = ", ".join(names) + "," * (len(names) == 1)
        lines.append(f"{sorts[enum.name]}, ({unpacked}) = EnumSort({enum.name!r}, {list(enum.values)!r})")
    terms = (substituted(term, values) if values else term for term in problem.constraints)
    adds = (f"solver.add({show(term)})" for term in terms)
    return "\n".join([*lines, *_declarations(problem, sorts), *adds, ""])
