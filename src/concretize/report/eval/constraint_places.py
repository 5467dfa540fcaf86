"""Finds where each constraint stands in a pair's code, in any layout, so that the page can light it."""

import ast
from itertools import accumulate
from typing import Any, TypeGuard

from concretize.logic.printer import show
from concretize.logic.reader import Unreadable, read_code


def constraint_places(code: str) -> list[dict[str, Any]]:
    """For each constraint, its `start` and `end` in characters.

    Where loops, lists or helpers add the constraints, none has a place of its own, and each gets its `text`.
    """
    try:
        constraints = read_code(code).constraints
    except Unreadable:
        return []
    nodes = _added(code)
    if len(nodes) != len(constraints):
        return [{"text": show(term)} for term in constraints]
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


def _added(code: str) -> list[ast.expr]:
    """The arguments of the `add` calls, or a whole call if it has one. Empty unless all are plain statements."""
    try:
        tree = ast.parse(code)
    except (SyntaxError, ValueError, RecursionError):
        return []
    nodes: list[ast.expr] = []
    for statement in tree.body:
        if isinstance(statement, ast.Expr) and _is_add(call := statement.value):
            nodes += call.args if len(call.args) > 1 else [call]
        elif any(map(_is_add, ast.walk(statement))):
            return []
    return nodes


def _is_add(node: ast.AST) -> TypeGuard[ast.Call]:
    return isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and node.func.attr == "add"
