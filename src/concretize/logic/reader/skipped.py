"""Looks over a statement after `check()` that cannot be followed, to see what skipping it would lose."""

import ast

from concretize.logic.reader.expressions import Scope
from concretize.logic.reader.state import Solver
from concretize.logic.reader.symbolic import FOUND

_ADDING = frozenset({"add", "assert_exprs", "assert_and_track", "from_string", "from_file"})
_CHANGING = frozenset({"add", "append", "extend", "insert", "update", "setdefault", "pop", "remove", "sort"})


def _value(node: ast.expr, scope: Scope) -> object:
    owner = scope.owner(node.id) if isinstance(node, ast.Name) else None
    return owner.names[node.id] if owner and isinstance(node, ast.Name) else None


def may_add(nodes: list[ast.AST], scope: Scope) -> bool:
    """Whether a statement with these nodes might give a solver a constraint."""
    for node in nodes:
        match node:
            case ast.Attribute(owner, name) if name in _ADDING:
                if not isinstance(value := _value(owner, scope), set) and value is not FOUND:
                    return True
            case ast.Attribute(owner, "append" | "insert") | ast.AugAssign(owner):
                if isinstance(_value(owner, scope), Solver):
                    return True
    return False


def _changed(node: ast.AST) -> ast.expr | None:
    match node:
        case ast.Attribute(owner, name) if name in _CHANGING:
            return owner
        case ast.Subscript(owner, _, ast.Store()):
            return owner
    return None


def forget(nodes: list[ast.AST], scope: Scope, *, found: bool) -> None:
    """Whatever the statement might have changed now comes from the solver, or else has no value."""
    for node in nodes:
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            if not isinstance(_value(node, scope), Solver):
                scope.set(node.id, FOUND)
                if not found:
                    del scope.homes.get(node.id, scope).names[node.id]
        elif isinstance(owner := _changed(node), ast.Name) and isinstance(
            _value(owner, scope), list | dict | set
        ):
            (scope.owner(owner.id) or scope).names[owner.id] = FOUND
