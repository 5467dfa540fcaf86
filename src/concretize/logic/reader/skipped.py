"""Works out what a statement that cannot be followed could do, to see whether it is safe to skip.

It could use whatever its names reach: the items of containers, the owners of methods, and the names inside the
functions that it mentions. It is safe if no solver is among those, other than to be read or printed.
"""

import ast
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from concretize.logic.reader.expressions import Closure, Evaluator, Scope
from concretize.logic.reader.state import COLLECTIONS, Function, Module, Solver
from concretize.logic.reader.symbolic import FROM_MODEL, Opaque, SolverResult
from concretize.logic.reader.z3api import SOLVER_MAKERS, Z3

_READING = frozenset(
    {"assertions", "model", "num_scopes", "proof", "reason_unknown", "set", "sexpr", "statistics", "to_smt2"}
    | {"unsat_core"}
)
_ADDING = frozenset({"add", "assert_exprs", "assert_and_track", "from_string", "from_file"})
_CHANGING = frozenset({"add", "append", "extend", "insert", "update", "setdefault", "pop", "remove", "sort"})
_REPEATING = (ast.For, ast.While, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_REFLECTIVE = frozenset({"locals", "vars", "modules", "_getframe", "currentframe", "get_objects"})


def _only_read(nodes: list[ast.AST]) -> Iterator[ast.expr]:
    """The places where a solver would only be asked something or printed, or `globals()` gives an argument."""
    for node in nodes:
        match node:
            case ast.Attribute(owner, name) if name in _READING:
                yield owner
            case ast.Call(ast.Attribute(owner, "check"), []) | ast.FormattedValue(owner):
                yield owner
            case ast.Call(ast.Name("print" | "str" | "repr"), arguments):
                yield from arguments
        uses = (
            node.args
            if isinstance(node, ast.Call)
            else [node.slice]
            if isinstance(node, ast.Subscript)
            else []
        )
        for use in uses:
            match use:
                case ast.Subscript(ast.Call(ast.Name("globals") as function) as call):
                    yield from (call, function)


def _local_names(node: ast.AST) -> tuple[set[str], list[ast.AST]]:
    """The names that a function or comprehension binds, and its parts that are evaluated outside it."""
    if isinstance(node, ast.Lambda | ast.FunctionDef):
        return {arg.arg for arg in node.args.args}, list(node.args.defaults)
    if isinstance(node, ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp):
        targets = (part for loop in node.generators for part in ast.walk(loop.target))
        return {part.id for part in targets if isinstance(part, ast.Name)}, [node.generators[0].iter]
    return set(), []


def _value(node: ast.AST, scope: Scope) -> object:
    owner = scope.owner(node.id) if isinstance(node, ast.Name) else None
    return owner.names[node.id] if owner and isinstance(node, ast.Name) else None


@dataclass
class Reach:
    """Works out what a statement could touch.

    `may_add` is true if the statement could change what a solver holds. `containers` are those it can get at.
    """

    reader: Evaluator
    start: int = 0  # the steps left when the statement began; a call that finished since was followed
    may_add: bool = False
    containers: list[Any] = field(default_factory=list)
    _waiting: list[Any] = field(default_factory=list)
    _seen: set[int] = field(default_factory=set)

    def _unfollowed(self, tree: ast.AST, may_repeat: bool) -> Iterator[ast.AST]:
        """The tree's nodes, without local names and the insides of calls that will not be made again."""
        waiting = [(tree, may_repeat, frozenset[str]())]
        while waiting:
            node, may_repeat, local = waiting.pop()
            if isinstance(node, ast.Name) and node.id in local:
                continue
            self.reader.state.spend(1)
            yield node
            if may_repeat or not self._has_finished(node):
                repeats = may_repeat or isinstance(node, _REPEATING)
                names, outside = _local_names(node)
                inner = local | names if names else local
                waiting += [(child, repeats, inner) for child in ast.iter_child_nodes(node)]
                waiting += [(child, repeats, local) for child in outside]

    def _has_finished(self, node: ast.AST) -> bool:
        return node in self.reader.finished and self.reader.finished[node][0] < self.start

    def of(self, tree: ast.AST, scope: Scope) -> "Reach":
        self._scan(tree, scope, may_repeat=False)
        while self._waiting:
            if id(value := self._waiting.pop()) not in self._seen:
                self._seen.add(id(value))
                self._follow(value)
        return self

    def _scan(self, tree: ast.AST, scope: Scope, *, may_repeat: bool) -> None:
        nodes = list(self._unfollowed(tree, may_repeat))
        self.reader.state.spend(10)
        only_read = set(_only_read(nodes))
        for node in nodes:
            match node:
                case ast.Name(name, ast.Load()) | ast.AugAssign(ast.Name(name)):
                    owner = scope.owner(name)
                    value = owner.names[name] if owner else self.reader.implicit.get(name)
                    self.may_add |= not owner and name in _REFLECTIVE
                    if name == "globals" and not owner and node not in only_read:
                        value = scope.module().names
                    if not (node in only_read and isinstance(value, Solver)):
                        self._waiting.append(value)
                case ast.Call() if self._has_finished(node) and node not in only_read:
                    self._waiting.append(self.reader.finished[node][1])
                case ast.Attribute(owner_node, name):
                    value = _value(owner_node, scope)
                    is_known = isinstance(value, set | SolverResult | Module)
                    self.may_add |= name in _REFLECTIVE or (name in _ADDING and not is_known)
                    self.may_add |= value is Z3 and name in SOLVER_MAKERS

    def _follow(self, value: object) -> None:
        if isinstance(value, Closure):
            self._waiting.append(value.defaults)
            self._scan(value.definition, value.scope, may_repeat=True)
        elif isinstance(value, Function | Opaque):
            self.may_add |= (
                isinstance(value, Function) and value.holds is None and value.name in SOLVER_MAKERS
            )
            self._waiting.append(value.holds)
        elif isinstance(value, COLLECTIONS):
            self.reader.state.spend(len(value) // 8)
            self._waiting += [*value, *value.values()] if isinstance(value, dict) else value
            self.containers.append(value)
        else:
            self.may_add |= isinstance(value, Solver)


def _changed(node: ast.AST) -> ast.expr | None:
    match node:
        case ast.Attribute(owner, name) if name in _CHANGING:
            return owner
        case ast.Subscript(owner, _, ast.Store()):
            return owner
    return None


def spoil(containers: list[Any], unknown: Opaque) -> None:
    """Replaces the containers' contents with `unknown`, since a skipped statement may have changed them."""
    for container in containers:
        if isinstance(container, list):
            container[:] = [unknown] * max(len(container), 1)
        elif isinstance(container, dict):
            container.update(dict.fromkeys([*container, unknown], unknown))
        elif isinstance(container, set):
            container.add(unknown)


def forget(tree: ast.AST, scope: Scope, unknown: SolverResult | Opaque) -> None:
    """Give `unknown` to each name that the statement may have assigned or changed, unless a model gave its value."""
    for node in ast.walk(tree):
        is_assigned = isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)
        if not isinstance(target := node if is_assigned else _changed(node), ast.Name):
            continue
        value = _value(target, scope)
        items = value.values() if isinstance(value, dict) else value if isinstance(value, list) else [value]
        new = (
            FROM_MODEL
            if isinstance(unknown, SolverResult) and any(x is FROM_MODEL for x in items)
            else unknown
        )
        if is_assigned and not isinstance(value, Solver):
            scope.set(target.id, new)
        elif isinstance(value, list | dict | set):
            (scope.owner(target.id) or scope).names[target.id] = new
