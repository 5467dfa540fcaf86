"""Finds where each constraint stands in a pair's code, in any layout, so that the page can light it."""

import ast
from itertools import accumulate
from typing import Any, TypeGuard

from concretize.logic.printer import show, to_code
from concretize.logic.problem import Problem
from concretize.logic.reader import Unreadable, read_code


def constraint_places(code: str) -> list[dict[str, Any]]:
    """For each constraint, its `start` and `end` in characters.

    Where loops or helpers add the constraints, none has a place of its own, and each gets its `text`.
    """
    try:
        problem = read_code(code)
    except Unreadable:
        return []
    tree = _parsed(code)
    calls = [one.value for one in tree.body if isinstance(one, ast.Expr) and _is_add(one.value)]
    nodes = [
        node for call in calls for node in (_constraints(call) if len(_constraints(call)) > 1 else [call])
    ]
    if len(nodes) != len(problem.constraints) or not (
        code == to_code(problem) or _add_all(calls, tree, problem)
    ):
        return [{"text": show(term)} for term in problem.constraints]
    lines = code.encode(errors="replace").splitlines(keepends=True)
    starts = [0, *accumulate(len(line.decode()) for line in lines)]

    def offset(line: int | None, column: int | None) -> int:
        """Python counts columns in bytes."""
        assert line is not None
        return starts[line - 1] + len(lines[line - 1][:column].decode())

    return [
        {"start": offset(node.lineno, node.col_offset), "end": offset(node.end_lineno, node.end_col_offset)}
        for node in nodes
    ]


def _parsed(code: str) -> ast.Module:
    try:
        return ast.parse(code)
    except (SyntaxError, ValueError, RecursionError):
        return ast.Module([], [])


def _constraints(call: ast.Call) -> list[ast.expr]:
    """A call's arguments, or the items of the one list that it is given."""
    match call.args:
        case [ast.List(items) | ast.Tuple(items)]:
            return items
    return call.args


def _add_all(calls: list[ast.Call], tree: ast.Module, problem: Problem) -> bool:
    """Whether these calls add every constraint, in order: negating their arguments must negate each one."""
    for call in calls:
        call.args = [ast.UnaryOp(ast.Invert(), node) for node in _constraints(call)]
    try:
        return read_code(ast.unparse(tree)).constraints == tuple(("not", one) for one in problem.constraints)
    except (Unreadable, RecursionError):
        return False


def _is_add(node: ast.expr) -> TypeGuard[ast.Call]:
    return isinstance(node, ast.Call) and getattr(node.func, "attr", None) in ("add", "append")
