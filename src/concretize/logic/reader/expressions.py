"""Evaluates Python's expressions by walking their syntax tree."""

import ast
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

from concretize.logic.reader import operators, symbolic
from concretize.logic.reader.library import BUILTINS, attribute
from concretize.logic.reader.limits import MAX_NESTING, PastLimit, Undefined, Unreadable, number
from concretize.logic.reader.state import Function, State, Stream
from concretize.logic.reader.symbolic import Expr, kind_of

SYMBOLS: dict[type, str] = {
    ast.Add: "+",
    ast.Sub: "-",
    ast.Mult: "*",
    ast.Div: "/",
    ast.FloorDiv: "//",
    ast.Mod: "%",
    ast.Pow: "**",
    ast.LShift: "<<",
    ast.RShift: ">>",
    ast.BitAnd: "&",
    ast.BitOr: "|",
    ast.BitXor: "^",
    ast.Eq: "==",
    ast.NotEq: "!=",
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
    ast.USub: "-",
    ast.UAdd: "+",
    ast.Invert: "~",
}


class Scope:
    """The names of the module, of one call or of one comprehension. `homes` are its global and nonlocal ones."""

    __slots__ = ("homes", "names", "parent")

    def __init__(self, names: dict[str, Any], parent: "Scope | None" = None) -> None:
        self.names = names
        self.parent = parent
        self.homes: dict[str, Scope] = {}

    def owner(self, name: str) -> "Scope | None":
        scope: Scope | None = self.homes.get(name, self)
        while scope is not None and name not in scope.names:
            scope = scope.parent
        return scope

    def module(self) -> "Scope":
        return self.parent.module() if self.parent else self

    def set(self, name: str, value: Any) -> None:
        self.homes.get(name, self).names[name] = value


class Closure(NamedTuple):
    """What a function that the code defines can reach."""

    definition: ast.FunctionDef | ast.Lambda
    scope: Scope
    defaults: dict[str, Any]


def outside(node: ast.AST) -> Unreadable:
    return Unreadable(f"Python's {type(node).__name__} is outside the subset that can be read")


class Evaluator:
    """Evaluates expressions. A method named after a kind of node handles it. A kind without one is unreadable."""

    def __init__(self, state: State, implicit: Mapping[str, Any]) -> None:
        self.state = state
        self.implicit = implicit
        self.nesting = 0
        # For each call, the steps that were left when it last finished, and its result.
        self.finished: dict[ast.AST, tuple[int, Any]] = {}

    def visit(self, node: Any, scope: Scope) -> Any:
        self.state.spend(1)
        self.nesting += 1
        try:
            if self.nesting > MAX_NESTING:
                raise PastLimit(f"the code is nested, or recurses, deeper than the limit of {MAX_NESTING}")
            handler = getattr(self, type(node).__name__, None)
            if handler is None:
                raise outside(node)
            return handler(node, scope)
        except Unreadable as error:
            error.line = error.line or node.lineno
            raise
        except (TypeError, ValueError, LookupError, ArithmeticError, AttributeError, RuntimeError) as error:
            raise _python_error(error, node.lineno) from None
        finally:
            self.nesting -= 1

    def truth(self, value: Any) -> bool:
        return bool(self.state.charged(value) if isinstance(value, Expr) else value)

    def spread(self, nodes: list[ast.expr], scope: Scope) -> list[Any]:
        values = []
        for node in nodes:
            if isinstance(node, ast.Starred):
                values += self.state.items(self.visit(node.value, scope))
            else:
                values.append(self.visit(node, scope))
        return values

    def bind(self, target: ast.expr, value: Any, scope: Scope) -> None:
        self.state.spend(1)
        if isinstance(target, ast.Name):
            scope.set(target.id, value)
        elif isinstance(target, ast.Tuple | ast.List):
            self._unpack(target.elts, self.state.items(value), scope)
        elif isinstance(target, ast.Subscript) and not isinstance(target.slice, ast.Slice):
            owner = self.visit(target.value, scope)
            if not isinstance(owner, list | dict):
                raise Unreadable(f"{kind_of(owner)} has no items to set")
            owner[self.state.charged(self.visit(target.slice, scope))] = value
        else:
            raise outside(target)

    def _unpack(self, targets: list[ast.expr], values: list[Any], scope: Scope) -> None:
        for index, target in enumerate(targets):
            if isinstance(target, ast.Starred) and len(values) >= len(targets) - 1:
                end = len(values) - (len(targets) - index - 1)
                values[index:end] = [values[index:end]]
        if len(values) != len(targets):
            raise Unreadable(f"{len(values)} values cannot be unpacked into {len(targets)} names")
        for target, value in zip(targets, values, strict=True):
            self.bind(target.value if isinstance(target, ast.Starred) else target, value, scope)

    def function(
        self, name: str, node: ast.FunctionDef | ast.Lambda, scope: Scope, body: Callable[[Scope], Any]
    ) -> Function:
        spec = node.args
        positional = [arg.arg for arg in spec.posonlyargs + spec.args]
        names = {*positional, *(arg.arg for arg in spec.kwonlyargs)}
        self.state.spend(len(names))
        defaults = dict(zip(reversed(positional), reversed(self.spread(spec.defaults, scope)), strict=False))
        for arg, default in zip(spec.kwonlyargs, spec.kw_defaults, strict=True):
            if default:
                defaults[arg.arg] = self.visit(default, scope)

        def run(state: State, /, *arguments: Any, **keywords: Any) -> Any:
            state.spend(len(names) + 2)
            if spec.kwarg:
                raise Unreadable("** parameters are outside the subset that can be read")
            given = dict(zip(positional, arguments, strict=False))
            local, rest = defaults | given | keywords, arguments[len(positional) :]
            if local.keys() != names or given.keys() & keywords.keys() or (rest and not spec.vararg):
                raise Unreadable(f"{name}() is called with the wrong arguments")
            return body(Scope(local | ({spec.vararg.arg: rest} if spec.vararg else {}), scope))

        return Function(name, run, Closure(node, scope, defaults))

    def _rounds(self, loops: list[ast.comprehension], scope: Scope) -> Iterator[Scope]:
        for item in self.state.items(self.visit(loops[0].iter, scope)):
            self.bind(loops[0].target, item, scope)
            if all(self.truth(self.visit(test, scope)) for test in loops[0].ifs):
                yield from self._rounds(loops[1:], scope) if loops[1:] else (scope,)

    def rounds(self, loops: list[ast.comprehension], scope: Scope) -> Iterator[Scope]:
        if len(loops) > 10:
            raise PastLimit("a comprehension has more than the limit of 10 loops")
        return self._rounds(loops, Scope({}, scope))

    def Constant(self, node: ast.Constant, _: Scope) -> Any:
        if isinstance(node.value, int):
            return number(node.value)
        if node.value in (None, ...) or isinstance(node.value, str | float):
            return node.value
        raise Unreadable(f"{kind_of(node.value)} is outside the subset that can be read")

    def Name(self, node: ast.Name, scope: Scope) -> Any:
        if owner := scope.owner(node.id):
            return owner.names[node.id]
        if (found := self.implicit.get(node.id, BUILTINS.get(node.id))) is not None:
            return found
        if node.id == "globals":
            return Function(node.id, lambda _: scope.module().names, scope.module().names)
        raise Undefined(f"'{node.id}' is not defined, or is outside the subset that can be read")

    def NamedExpr(self, node: ast.NamedExpr, scope: Scope) -> Any:
        value = self.visit(node.value, scope)
        self.bind(node.target, value, scope)
        return value

    def List(self, node: ast.List, scope: Scope) -> Any:
        return self.spread(node.elts, scope)

    def Tuple(self, node: ast.Tuple, scope: Scope) -> Any:
        return tuple(self.spread(node.elts, scope))

    def Set(self, node: ast.Set, scope: Scope) -> Any:
        return set(self.state.charged(self.spread(node.elts, scope)))

    def Dict(self, node: ast.Dict, scope: Scope) -> Any:
        result: dict[Any, Any] = {}
        for key, value in zip(node.keys, node.values, strict=True):
            if key is None:
                result |= self.state.call(BUILTINS["dict"], self.visit(value, scope))
            else:
                result[self.state.charged(self.visit(key, scope))] = self.visit(value, scope)
        return result

    def ListComp(self, node: ast.ListComp | ast.SetComp | ast.GeneratorExp, scope: Scope) -> Any:
        return [self.visit(node.elt, inner) for inner in self.rounds(node.generators, scope)]

    def GeneratorExp(self, node: ast.GeneratorExp, scope: Scope) -> Any:
        return Stream(self.ListComp(node, scope))

    def SetComp(self, node: ast.SetComp, scope: Scope) -> Any:
        return set(self.state.charged(self.ListComp(node, scope)))

    def DictComp(self, node: ast.DictComp, scope: Scope) -> Any:
        rounds = self.rounds(node.generators, scope)
        return {self.state.charged(self.visit(node.key, s)): self.visit(node.value, s) for s in rounds}

    def JoinedStr(self, node: ast.JoinedStr, scope: Scope) -> Any:
        return operators.checked(self.state, "".join(self.state.charged(self.spread(node.values, scope))))

    def FormattedValue(self, node: ast.FormattedValue, scope: Scope) -> Any:
        spec = self.visit(node.format_spec, scope) if node.format_spec else ""
        conversion = chr(node.conversion) if node.conversion > 0 else None
        return operators.text(self.state, self.visit(node.value, scope), spec, conversion)

    def BinOp(self, node: ast.BinOp, scope: Scope) -> Any:
        left, right = self.visit(node.left, scope), self.visit(node.right, scope)
        if type(node.op) not in SYMBOLS:
            raise outside(node.op)
        return operators.binary(self.state, SYMBOLS[type(node.op)], left, right)

    def UnaryOp(self, node: ast.UnaryOp, scope: Scope) -> Any:
        value = self.visit(node.operand, scope)
        if isinstance(node.op, ast.Not):
            return not self.truth(value)
        op = SYMBOLS[type(node.op)]
        if isinstance(value, Expr):
            return symbolic.unary(op, value)
        kind_of(value)
        return ~int(+value) if op == "~" else -value if op == "-" else +value

    def BoolOp(self, node: ast.BoolOp, scope: Scope) -> Any:
        for operand in node.values[:-1]:
            value = self.visit(operand, scope)
            if self.truth(value) == isinstance(node.op, ast.Or):
                return value
        return self.visit(node.values[-1], scope)

    def Compare(self, node: ast.Compare, scope: Scope) -> Any:
        left, result = self.visit(node.left, scope), True
        for op, operand in zip(node.ops, node.comparators, strict=True):
            if not self.truth(result):
                break
            right = self.visit(operand, scope)
            left, result = right, self._compare(op, left, right)
        return result

    def _compare(self, op: ast.cmpop, left: Any, right: Any) -> Any:
        if isinstance(op, ast.In | ast.NotIn):
            return operators.contains(self.state, right, left) == isinstance(op, ast.In)
        if isinstance(op, ast.Is | ast.IsNot):
            kind_of(left)
            return (left is right) == isinstance(op, ast.Is)
        return operators.binary(self.state, SYMBOLS[type(op)], left, right)

    def IfExp(self, node: ast.IfExp, scope: Scope) -> Any:
        return self.visit(node.body if self.truth(self.visit(node.test, scope)) else node.orelse, scope)

    def Lambda(self, node: ast.Lambda, scope: Scope) -> Any:
        return self.function("lambda", node, scope, lambda inner: self.visit(node.body, inner))

    def Attribute(self, node: ast.Attribute, scope: Scope) -> Any:
        return attribute(self.visit(node.value, scope), node.attr)

    def Subscript(self, node: ast.Subscript, scope: Scope) -> Any:
        return operators.subscript(self.state, self.visit(node.value, scope), self.visit(node.slice, scope))

    def Slice(self, node: ast.Slice, scope: Scope) -> Any:
        ends = [part and self.visit(part, scope) for part in (node.lower, node.upper, node.step)]
        return slice(*self.state.charged(ends))

    def operand(self, node: ast.expr, scope: Scope) -> list[Any]:
        """The values that one argument of a call gives."""
        return self.spread([node], scope)

    def Call(self, node: ast.Call, scope: Scope) -> Any:
        function = self.visit(node.func, scope)
        if self.state.checked:
            arguments = [value for argument in node.args for value in self.operand(argument, scope)]
        else:
            arguments = self.spread(node.args, scope)
        keywords = {}
        for keyword in node.keywords:
            if keyword.arg is None:
                raise Unreadable("** arguments are outside the subset that can be read")
            keywords[keyword.arg] = self.visit(keyword.value, scope)
        try:
            result = self.state.call(function, *arguments, **keywords)
        except TypeError:
            raise Unreadable(f"{function.name}() is called with the wrong arguments") from None
        self.finished[node] = (self.state.left, result)
        return result


def _python_error(error: Exception, line: int) -> Unreadable:
    if isinstance(error, RecursionError):
        return PastLimit("the code is nested too deeply", line)
    return Unreadable(f"Python would raise {type(error).__name__}: {error}", line)
