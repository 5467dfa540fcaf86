"""Follows a program's statements. Nothing is compiled or run: the tree is walked over our own values.

No solver is run either, so a statement that needs the result of `check()` is skipped, and where that result
chooses a branch, both are followed. A blocking clause built from a model is thus left out, a plain constraint
after `check()` counts, and one that only some results would add is unreadable. A statement that might add a
constraint is never skipped.
"""

import ast
import sys
from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any

from concretize.logic.reader import operators, skipped, z3api
from concretize.logic.reader.expressions import SYMBOLS, Evaluator, Scope, outside
from concretize.logic.reader.library import outside_subset
from concretize.logic.reader.limits import PastLimit, Unreadable
from concretize.logic.reader.modules import module
from concretize.logic.reader.state import Exit, Solver, State, Stream
from concretize.logic.reader.symbolic import FROM_CHECK, FROM_MODEL, Expr, NeedsResult, Opaque, SolverResult
from concretize.logic.reader.syntax import parse, screen
from concretize.logic.terms import is_variable


def _gives_a_value(statement: ast.stmt, scope: Scope) -> bool:
    """Whether the statement assigns to names that hold Z3 variables, and declares nothing."""
    if not isinstance(statement, ast.Assign):
        return False
    nodes = list(ast.walk(statement))
    names = [node for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)]
    held = [(name.id, scope.names.get(name.id)) for name in names]
    are_variables = all(isinstance(v, Expr) and is_variable(v.term) and v.term[1] == name for name, v in held)
    has_text = any(isinstance(node, ast.Constant) and isinstance(node.value, str) for node in nodes)
    return bool(names) and are_variables and not has_text


def _in_constraint(reason: str, line: int) -> Unreadable:
    error = Unreadable(reason, line)
    error.in_constraint = True
    return error


class _Jump:
    """What `break`, `continue` and `return` hand up through the blocks around them."""

    def __init__(self, value: Any = None) -> None:
        self.value = value


_BREAK, _CONTINUE = _Jump(), _Jump()


class Interpreter(Evaluator):
    """Follows statements.

    From the line `prose_from` on, a statement may be a model's reasoning that only looks like code. There, as after
    a check, one that fails is skipped if that is safe, and `a = True` leaves `a` a variable.
    """

    def __init__(self, state: State, implicit: Mapping[str, Any], prose_from: int | None = None) -> None:
        super().__init__(state, implicit)
        self.prose_from = prose_from or sys.maxsize
        self.exited = False
        self.skips = 0
        self.failures = 0
        self.exploring: set[ast.stmt] = set()

    def run(self, code: str, scope: Scope) -> None:
        """Follows a whole program.

        Z3's names are known from the start, as in the paper, unless the code imports Z3 its own way.
        """
        tree = parse(code)
        if screen(code, tree):
            self.implicit = {}
        lines = code.split("\n")
        for statement in tree.body:
            if statement.lineno >= self.prose_from and _gives_a_value(statement, scope):
                continue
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
        start = self.state.left
        try:
            jump: _Jump | None = self.visit(statement, scope)
            return jump
        except NeedsResult as need:
            unknown: SolverResult | Opaque = need.result
            if isinstance(statement, ast.If | ast.For | ast.While) and self.state.checked:
                test = statement.iter if isinstance(statement, ast.For) else statement.test
                self._without_result(test, scope, start)
                self._follow_branches(statement, scope, need.result)
            else:
                self._without_result(statement, scope, start)
        except Unreadable as error:
            is_late = self.state.checked or statement.lineno >= self.prose_from
            if isinstance(error, PastLimit) or error.in_constraint or not is_late:
                raise
            reach = skipped.Reach(self, start).of(statement, scope)
            error.in_constraint = reach.may_add
            if error.in_constraint:
                raise
            unknown = Opaque(f"this depends on line {error.line}, where {error.reason}")
            self.failures += 1
            skipped.spoil(reach.containers, unknown)
        skipped.forget(statement, scope, unknown)
        return _Jump(unknown) if isinstance(statement, ast.Return) else None

    def _without_result(self, node: ast.stmt | ast.expr, scope: Scope, start: int) -> None:
        """Skip something that needs a solver's result, or refuse if it might add a constraint."""
        if not self.state.checked:
            raise Unreadable("the result of check() is used before there is one", node.lineno)
        if skipped.Reach(self, start).of(node, scope).may_add:
            raise _in_constraint("a constraint depends on the result of check()", node.lineno)
        self.skips += 1

    def operand(self, node: ast.expr, scope: Scope) -> list[Any]:
        """The values that one argument of a call gives.

        An argument that needs a solver's result stands for that result, so that the call is still followed.
        """
        start = self.state.left
        try:
            return super().operand(node, scope)
        except NeedsResult as need:
            self._without_result(node, scope, start)
            skipped.forget(node, scope, need.result)
            return [need.result]

    def _follow_branches(
        self, node: ast.If | ast.For | ast.While, scope: Scope, result: SolverResult
    ) -> None:
        """Follow each branch once. If one may leave early, all that comes after is conditional."""
        if node in self.exploring:
            return
        if isinstance(node, ast.For):
            skipped.forget(node.target, scope, result)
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
        self._annotations([node.annotation], scope)

    def _annotations(self, annotations: Iterable[ast.expr | None], scope: Scope) -> None:
        """Python evaluates annotations. Only one with a call in it can change anything."""
        for annotation in filter(None, annotations):
            parts = list(ast.walk(annotation))
            self.state.spend(len(parts))
            if any(isinstance(part, ast.Call) for part in parts):
                self.visit(annotation, scope)

    def AugAssign(self, node: ast.AugAssign, scope: Scope) -> None:
        if type(node.op) not in SYMBOLS:
            raise outside(node.op)
        old, (value,), op = (
            self.visit(node.target, scope),
            self.operand(node.value, scope),
            SYMBOLS[type(node.op)],
        )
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
        items: Iterable[Any] = values if isinstance(values, list | range) else self.state.items(values)
        items = items.drained() if isinstance(items, Stream) else items
        return self._loop(node, map(partial(self.bind, node.target, scope=scope), items), scope)

    def While(self, node: ast.While, scope: Scope) -> _Jump | None:
        return self._loop(node, iter(lambda: self.truth(self.visit(node.test, scope)), False), scope)

    def Try(self, node: ast.Try, scope: Scope) -> _Jump | None:
        """Follows the body. Handlers are never entered: code that raises is unreadable, unless it can be skipped."""
        before = self.skips + self.failures
        jump = self.block(node.body, scope)
        for handler in node.handlers if self.skips + self.failures > before else ():
            if skipped.Reach(self).of(handler, scope).may_add:
                raise _in_constraint("an exception may decide whether a constraint is added", handler.lineno)
        jump = jump or self.block(node.orelse, scope)
        return self.block(node.finalbody, scope) or jump

    def Assert(self, node: ast.Assert, scope: Scope) -> None:
        if not self.truth(self.visit(node.test, scope)):
            raise Unreadable("an assert fails")

    def Raise(self, node: ast.Raise, _: Scope) -> None:
        raise Exit if self.state.checked else outside(node)

    def FunctionDef(self, node: ast.FunctionDef, scope: Scope) -> None:
        def body(inner: Scope) -> Any:
            open_branches = len(self.state.open_branches)
            jump = self.block(node.body, inner)
            if jump in (_BREAK, _CONTINUE):
                raise Unreadable("break or continue is outside a loop")
            if len(self.state.open_branches) > open_branches:
                return FROM_MODEL if any(solver.has_model for solver in self.state.checked) else FROM_CHECK
            return jump.value if jump else None

        function = self.function(node.name, node, scope, body)
        parameters = [part for part in ast.iter_child_nodes(node.args) if isinstance(part, ast.arg)]
        self._annotations([*(parameter.annotation for parameter in parameters), node.returns], scope)
        scope.set(node.name, self._opaque(node, scope, function) if node.decorator_list else function)

    def ClassDef(self, node: ast.ClassDef, scope: Scope) -> None:
        inner = Scope({}, scope)
        self.block(node.body, inner)
        scope.set(node.name, self._opaque(node, scope, (self.spread(node.bases, scope), inner.names)))

    def _opaque(self, node: ast.FunctionDef | ast.ClassDef, scope: Scope, holds: object) -> Opaque:
        """The value for a class or a decorated function.

        A class or a decorated function may be defined, but not used.
        """
        opaque = Opaque(f"'{node.name}' is a class or has a decorator, which cannot be read", holds)
        for decorator in self.spread(node.decorator_list, scope):
            self.state.call(decorator, opaque)
        return opaque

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
        scope.homes |= dict.fromkeys(node.names, scope.module())

    def Nonlocal(self, node: ast.Nonlocal, scope: Scope) -> None:
        self.state.spend(len(node.names))
        for name in node.names:
            if not (home := scope.parent and scope.parent.owner(name)):
                raise Unreadable(f"nonlocal '{name}' is not defined")
            scope.homes[name] = home

    def Import(self, node: ast.Import, scope: Scope) -> None:
        self.state.spend(len(node.names))
        for alias in node.names:
            name = alias.name if alias.asname else alias.name.partition(".")[0]
            scope.set(alias.asname or name, module(name))

    def ImportFrom(self, node: ast.ImportFrom, scope: Scope) -> None:
        """A name outside the subset may be imported, and is refused where it is used."""
        source = module(node.module or "")
        self.state.spend(len(node.names) + 5)
        for alias in node.names:
            if alias.name != "*":
                unknown = outside_subset(f"{source.name}.{alias.name}", is_inert=source.is_inert)
                scope.set(alias.asname or alias.name, source.members.get(alias.name, unknown))
            elif source is z3api.Z3 or source.name.partition(".")[0] in sys.stdlib_module_names:
                scope.names |= source.members
            else:
                raise Unreadable(
                    f"importing * from {source.name} may replace Z3's names; import names one by one"
                )
