"""Writes terms and problems as Z3 Python code."""

from itertools import groupby

from concretize.logic.problem import Problem
from concretize.logic.terms import FALSE, TRUE, Node, Term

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
RESERVED = frozenset(
    {*_CALLS.values(), "AtMost", "AtLeast", "PbEq", "BoolVal", "IntVal", "Bool", "Bools", "Int", "Ints"}
    | {"Solver", "solver"}
)


def _operand(term: Term, context: int, others: list[Term]) -> str:
    """Wraps a number in `IntVal` if all operands are numbers, because Python's `/` and `%` differ from Z3's."""
    is_python = all(isinstance(other, int) for other in others)
    return f"IntVal({term})" if is_python else show(term, context)


def show(term: Term, context: int = 0) -> str:
    """One term as code, in brackets if it binds less tightly than `context`."""
    if isinstance(term, int):
        return str(term)
    op, *args = term
    if op in ("bool", "int"):
        return str(args[0])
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


def _declarations(variables: tuple[Node, ...]) -> list[str]:
    """One line for each run of Booleans, and for each run of integers that share a first letter."""
    lines = []
    for (sort, _), run in groupby(variables, key=lambda v: (v[0], v[1][0] if v[0] == "int" else "")):
        names = [name for _, name in run]
        maker = sort.capitalize() + ("s" if len(names) > 1 else "")
        lines.append(f"{', '.join(names)} = {maker}('{' '.join(names)}')")
    return lines


def to_code(problem: Problem) -> str:
    """A template's code. Names must be Python identifiers that hide nothing of Z3's."""
    adds = (f"solver.add({show(term)})" for term in problem.constraints)
    return "\n".join(["from z3 import *", "solver = Solver()", *_declarations(problem.variables), *adds, ""])
