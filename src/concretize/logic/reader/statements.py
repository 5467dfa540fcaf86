"""Follows a program's statements. Nothing is compiled or run: the tree is walked over our own values.

No solver is run either, so a statement that needs the result of `check()` is skipped, and where that result
chooses a branch, both are followed. A blocking clause built from a model is thus left out, a plain constraint
after `check()` counts, and one that only some results would add is unreadable.
"""

import ast
import re
import threading
import warnings
from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any

from concretize.logic.reader import operators, skipped, z3api
from concretize.logic.reader.expressions import SYMBOLS, Evaluator, Scope, outside
from concretize.logic.reader.library import MODULES
from concretize.logic.reader.limits import MAX_BRACES, MAX_CODE, NotPython, PastLimit, Unreadable
from concretize.logic.reader.state import Exit, Solver, State
from concretize.logic.reader.symbolic import FOUND, NeedsModel

# Some releases of CPython 3.11 and 3.12 share the parser's recursion count between threads.
_PARSING = threading.Lock()
_MAY_WARN = re.compile(r"\\|\d\.?[a-z]")
_NEVER = frozenset({"exec", "eval", "compile", "open", "getattr", "setattr", "__import__", "__builtins__"})
_SUSPECT = re.compile("|".join(["import", "__", r"[^\x00-\x7f]", *sorted(_NEVER)]))


def parse(code: str) -> ast.Module:
    if len(code) > MAX_CODE:
        raise PastLimit(f"the code is longer than the limit of {MAX_CODE:,} characters")
    if code.count("{") > MAX_BRACES:
        raise PastLimit(f"the code opens more than the limit of {MAX_BRACES:,} braces")
    try:
        with _PARSING:
            if not _MAY_WARN.search(code):
                return ast.parse(code)
            with warnings.catch_warnings(action="ignore"):
                return ast.parse(code)
    except SyntaxError as error:
        raise NotPython(f"not valid Python: {error.msg}", error.lineno) from None
    except ValueError:
        raise NotPython("not valid Python: it holds a NUL byte or half of a surrogate pair") from None
    except (RecursionError, MemoryError):
        raise PastLimit("the code is nested too deeply to parse") from None


def _imported(node: ast.Import | ast.ImportFrom) -> list[str]:
    if isinstance(node, ast.Import):
        return [alias.name for alias in node.names]
    return ["." * node.level + (node.module or "")]


def _screen(tree: ast.Module) -> bool:
    """Refuse what has no place in a template, even in a part that is skipped. True if Z3 is imported."""
    imports_z3, nodes = False, list(ast.walk(tree))
    own = {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    never = _NEVER - own - {node.arg for node in nodes if isinstance(node, ast.arg)}
    for node in nodes:
        if isinstance(node, ast.Import | ast.ImportFrom):
            for module in _imported(node):
                if module not in MODULES:
                    raise Unreadable(
                        f"importing {module} is outside the subset that can be read", node.lineno
                    )
                imports_z3 |= MODULES[module] is z3api.Z3
        elif isinstance(node, ast.Attribute) and node.attr.startswith("__"):
            raise Unreadable(f"'.{node.attr}' is outside the subset that can be read", node.lineno)
        elif isinstance(node, ast.Name) and node.id in never:
            raise Unreadable(f"'{node.id}' is outside the subset that can be read", node.lineno)
    return imports_z3


class _Jump:
    """What `break`, `continue` and `return` hand up through the blocks around them."""

    def __init__(self, value: Any = None) -> None:
        self.value = value


_BREAK, _CONTINUE = _Jump(), _Jump()


class Interpreter(Evaluator):
    def __init__(self, state: State, implicit: Mapping[str, Any]) -> None:
        super().__init__(state, implicit)
        self.exited = False
        self.skips = 0
        self.exploring: set[ast.stmt] = set()

    def run(self, code: str, scope: Scope) -> None:
        """Z3's names are known from the start, as in the paper, unless the code imports Z3 its own way."""
        tree = parse(code)
        if _SUSPECT.search(code) and _screen(tree):
            self.implicit = {}
        lines = code.split("\n")
        for statement in tree.body:
            try:
                self._top(statement, lines, scope)
            except Exit:
                self.exited = True
                return

    def _adds(self, statement: ast.stmt, scope: Scope) -> Solver | None:
        """The solver, if the statement is `solver.add(...)`."""
        match statement:
            case ast.Expr(ast.Call(ast.Attribute(ast.Name(name), "add"))):
                solver = scope.names.get(name)
                return solver if isinstance(solver, Solver) else None
        return None

    def _top(self, statement: ast.stmt, lines: list[str], scope: Scope) -> None:
        solver = self._adds(statement, scope)
        before = len(solver.stated) if solver else 0
        if self._step(statement, scope):
            raise Unreadable("return, break or continue is outside a function or loop", statement.lineno)
        if solver and len(solver.stated) == before + 1 and statement.lineno == statement.end_lineno:
            line = lines[statement.lineno - 1]
            if len(line) < 2000:
                text = line.encode()[statement.col_offset : statement.end_col_offset].decode()
                solver.stated[-1] = solver.stated[-1]._replace(text=text if text.isprintable() else None)

    def _step(self, statement: ast.stmt, scope: Scope) -> _Jump | None:
        """Follow one statement. After a check, one that cannot be followed and adds nothing is skipped."""
        try:
            jump: _Jump | None = self.visit(statement, scope)
            return jump
        except NeedsModel:
            return self._without_result(statement, scope)
        except Unreadable as error:
            if isinstance(error, PastLimit) or error.in_constraint or not self.state.checked:
                raise
            nodes = self._nodes(statement)
            error.in_constraint = skipped.may_add(nodes, scope)
            if error.in_constraint or isinstance(statement, ast.Return):
                raise
            skipped.forget(nodes, scope, found=False)
            return None

    def _nodes(self, statement: ast.stmt) -> list[ast.AST]:
        nodes = list(ast.walk(statement))
        self.state.spend(10 + len(nodes))
        return nodes

    def _without_result(self, statement: ast.stmt, scope: Scope) -> _Jump | None:
        if not self.state.checked:
            raise Unreadable("the result of check() is used before there is one", statement.lineno)
        nodes = self._nodes(statement)
        self.skips += 1
        if isinstance(statement, ast.If | ast.For | ast.While):
            self._follow_branches(statement, scope)
        elif skipped.may_add(nodes, scope) and not any(solver.has_model for solver in self.state.checked):
            error = Unreadable("a constraint depends on the result of check()", statement.lineno)
            error.in_constraint = True
            raise error
        skipped.forget(nodes, scope, found=True)
        return _Jump(FOUND) if isinstance(statement, ast.Return) else None

    def _follow_branches(self, node: ast.If | ast.For | ast.While, scope: Scope) -> None:
        """Follow each branch once. If one may leave early, all that comes after is conditional."""
        if node in self.exploring:
            return
        if isinstance(node, ast.For):
            skipped.forget(list(ast.walk(node.target)), scope, found=True)
        self.exploring.add(node)
        self.state.open_branches.append(node.lineno)
        try:
            jumps = [self._branch(body, scope) for body in (node.body, node.orelse)]
        finally:
            self.exploring.remove(node)
        if not any(jumps):
            self.state.open_branches.pop()

    def _branch(self, body: list[ast.stmt], scope: Scope) -> bool:
        """Whether it leaves early."""
        try:
            return bool(self.block(body, scope))
        except Exit:
            return True

    def block(self, body: list[ast.stmt], scope: Scope) -> _Jump | None:
        for statement in body:
            if jump := self._step(statement, scope):
                return jump
        return None

    def Expr(self, node: ast.Expr, scope: Scope) -> None:
        self.visit(node.value, scope)

    def Assign(self, node: ast.Assign, scope: Scope) -> None:
        value = self.visit(node.value, scope)
        for target in node.targets:
            self.bind(target, value, scope)

    def AnnAssign(self, node: ast.AnnAssign, scope: Scope) -> None:
        if node.value:
            self.bind(node.target, self.visit(node.value, scope), scope)

    def AugAssign(self, node: ast.AugAssign, scope: Scope) -> None:
        if type(node.op) not in SYMBOLS:
            raise outside(node.op)
        old, value, op = self.visit(node.target, scope), self.visit(node.value, scope), SYMBOLS[type(node.op)]
        if op == "+" and isinstance(old, Solver):
            z3api.add(old, self.state, value)
        elif op == "+" and isinstance(old, list):
            old += self.state.items(value)
        else:
            self.bind(node.target, operators.binary(self.state, op, old, value), scope)

    def If(self, node: ast.If, scope: Scope) -> _Jump | None:
        return self.block(node.body if self.truth(self.visit(node.test, scope)) else node.orelse, scope)

    def _loop(self, node: ast.For | ast.While, rounds: Iterable[object], scope: Scope) -> _Jump | None:
        open_branches, skips = len(self.state.open_branches), self.skips
        for _ in rounds:
            jump = self.block(node.body, scope)
            if jump and jump is not _CONTINUE:
                return None if jump is _BREAK else jump
            # Only the solver can say when such a loop ends.
            if isinstance(node, ast.While) and (
                len(self.state.open_branches) > open_branches
                or (self.skips > skips and isinstance(node.test, ast.Constant))
            ):
                self.state.open_branches.append(node.lineno)
                break
        return self.block(node.orelse, scope)

    def For(self, node: ast.For, scope: Scope) -> _Jump | None:
        values = self.visit(node.iter, scope)
        items = values if isinstance(values, list | range) else self.state.items(values)
        return self._loop(node, map(partial(self.bind, node.target, scope=scope), items), scope)

    def While(self, node: ast.While, scope: Scope) -> _Jump | None:
        return self._loop(node, iter(lambda: self.truth(self.visit(node.test, scope)), False), scope)

    def Try(self, node: ast.Try, scope: Scope) -> _Jump | None:
        """Handlers are never entered: code that raises is unreadable."""
        jump = self.block(node.body, scope) or self.block(node.orelse, scope)
        return self.block(node.finalbody, scope) or jump

    def Assert(self, node: ast.Assert, scope: Scope) -> None:
        if not self.truth(self.visit(node.test, scope)):
            raise Unreadable("an assert fails")

    def Raise(self, node: ast.Raise, _: Scope) -> None:
        raise Exit if self.state.checked else outside(node)

    def FunctionDef(self, node: ast.FunctionDef, scope: Scope) -> None:
        if node.decorator_list:
            raise Unreadable("decorators are outside the subset that can be read")

        def body(inner: Scope) -> Any:
            open_branches = len(self.state.open_branches)
            jump = self.block(node.body, inner)
            if jump in (_BREAK, _CONTINUE):
                raise Unreadable("break or continue is outside a loop")
            return FOUND if len(self.state.open_branches) > open_branches else jump.value if jump else None

        scope.set(node.name, self.function(node.name, node.args, scope, body))

    def Return(self, node: ast.Return, scope: Scope) -> _Jump:
        return _Jump(self.visit(node.value, scope) if node.value else None)

    def Break(self, *_: object) -> _Jump:
        return _BREAK

    def Continue(self, *_: object) -> _Jump:
        return _CONTINUE

    def Pass(self, *_: object) -> None:
        return None

    def Global(self, node: ast.Global, scope: Scope) -> None:
        self.state.spend(len(node.names))
        module = scope
        while module.parent:
            module = module.parent
        scope.homes |= dict.fromkeys(node.names, module)

    def Nonlocal(self, node: ast.Nonlocal, scope: Scope) -> None:
        self.state.spend(len(node.names))
        for name in node.names:
            if not (home := scope.parent and scope.parent.owner(name)):
                raise Unreadable(f"nonlocal '{name}' is not defined")
            scope.homes[name] = home

    def Import(self, node: ast.Import, scope: Scope) -> None:
        self.state.spend(len(node.names))
        for alias in node.names:
            scope.set(alias.asname or alias.name.partition(".")[0], MODULES[alias.name])

    def ImportFrom(self, node: ast.ImportFrom, scope: Scope) -> None:
        """A name outside the subset may be imported, and is refused where it is used."""
        members = MODULES[node.module or ""].members
        self.state.spend(len(node.names) + 5)
        for alias in node.names:
            if alias.name == "*":
                scope.names |= members
            elif alias.name in members:
                scope.set(alias.asname or alias.name, members[alias.name])
