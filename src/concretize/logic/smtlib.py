"""Reads SMT-LIB with Z3's own parser. Only a user's files come here, and never a model's text.

The parser returns assertions alone, with no lines and no declarations. So the file is first split into its
commands: each declaration gets an assertion that reveals it, and commands that only ask something are blanked.
"""

import re
from collections.abc import Iterator
from functools import partial, reduce
from typing import Any

from concretize.logic.problem import Problem
from concretize.logic.reader import symbolic
from concretize.logic.reader.declarations import enumeration
from concretize.logic.reader.limits import MAX_DEPTH, PastLimit, Unreadable, number
from concretize.logic.reader.state import State
from concretize.logic.reader.symbolic import Expr, Sort
from concretize.logic.reader.z3api import Z3
from concretize.logic.terms import Node

_TOKEN = re.compile(r""";[^\n]*+|"[^"]*+"|\|[^|]*+\||[()]|[^\s();"|]++|["|]""")
_IGNORED = ("set-", "get-", "check-sat", "echo", "eval", "exit", "simplify", "display")
_REFUSED = {
    "minimize": "objectives are not supported, because they pick among solutions; state a bound instead",
    "check-sat-assuming": "assumptions are not supported; assert them instead",
}
_REFUSED |= dict.fromkeys(("maximize", "assert-soft"), _REFUSED["minimize"])
_CALLS = {
    "and": "And",
    "or": "Or",
    "not": "Not",
    "if": "If",
    "distinct": "Distinct",
    "abs": "Abs",
    "+": "Sum",
}
_OPERATORS = {"=": "==", "div": "/", "mod": "%", "xor": "^"} | {
    op: op for op in ("<", "<=", ">", ">=", "-", "*")
}


def _commands(text: str) -> Iterator[tuple[int, list[str], str]]:
    """Each top-level command's line, its tokens and its text."""
    tokens: list[str] = []
    depth, start, line = 0, 0, 1
    for token in _TOKEN.finditer(text):
        if token[0][0] == ";":
            continue
        if depth == 0:
            line, start = line + text.count("\n", start, token.start()), token.start()
            if token[0] != "(":
                raise Unreadable(f"'{token[0][:20]}' is outside any command", line)
        tokens.append(token[0])
        depth += (token[0] == "(") - (token[0] == ")")
        if depth == 0:
            yield line, tokens, text[start : token.end()]
            tokens = []
    if depth:
        raise Unreadable("a bracket is never closed", line)


def _script(text: str) -> tuple[str, list[tuple[int, bool]]]:
    """The text for Z3, and for each assertion that it will return: its line, and whether it reveals a declaration."""
    parts, last_line = list[str](), 1
    places: list[tuple[int, bool]] = []
    marks: list[int] = []
    for line, (_, name, *rest), command in _commands(text):
        if name == "exit":
            break
        if name.startswith(_IGNORED) and name not in _REFUSED:
            continue
        if name == "assert":
            places.append((line, False))
        elif name == "declare-const" or (name == "declare-fun" and rest[1:3] == ["(", ")"]):
            places.append((line, True))
            command += f"(assert (= {rest[0]} {rest[0]}))"
        elif name in ("push", "pop"):
            levels = int(rest[0]) if re.fullmatch("[0-9]{1,3}", rest[0]) else 1
            for _ in range(levels):
                if name == "push":
                    marks.append(len(places))
                elif marks:
                    del places[marks.pop() :]
        elif not name.startswith(("declare-", "define-")):
            raise Unreadable(_REFUSED.get(name, f"the command '{name}' cannot be read"), line)
        parts += ["\n" * (line - last_line), command]
        last_line = line + command.count("\n")
    return "".join(parts), places


class _Converter:
    """Turns Z3's expressions into ours, within the limits of the Python reader."""

    def __init__(self, z3: Any) -> None:
        self.z3 = z3
        self.state = State()
        # Each formula is held too, since Z3 gives the id of one that was freed to the next.
        self.done: dict[int, tuple[Any, Expr]] = {}

    def sort(self, sort: Any) -> Sort:
        kind, z3 = sort.kind(), self.z3
        if kind in (z3.Z3_BOOL_SORT, z3.Z3_INT_SORT):
            return "bool" if kind == z3.Z3_BOOL_SORT else "int"
        if kind == z3.Z3_REAL_SORT:
            raise Unreadable("reals are not supported; scale the numbers to integers")
        if kind != z3.Z3_DATATYPE_SORT:
            raise Unreadable(
                f"the sort {sort.sexpr()} is not supported; use Bool, Int or a datatype without fields"
            )
        constructors = [sort.constructor(index) for index in range(sort.num_constructors())]
        if any(constructor.arity() for constructor in constructors):
            raise Unreadable(f"{sort.name()} has fields, and only datatypes without fields can be read")
        known = self.state.sorts.get(sort.name())
        return known or enumeration(self.state, sort.name(), [c.name() for c in constructors])[0]

    def expression(self, formula: Any, depth: int = 0) -> Expr:
        if depth > MAX_DEPTH:
            raise PastLimit(f"an assertion is nested deeper than the limit of {MAX_DEPTH}")
        if (key := formula.get_id()) not in self.done:
            self.done[key] = formula, self._converted(formula, depth)
        return self.done[key][1]

    def _converted(self, formula: Any, depth: int) -> Expr:
        z3 = self.z3
        if z3.is_quantifier(formula):
            raise Unreadable("quantifiers are not supported; write out the cases")
        sort, declaration = self.sort(formula.sort()), formula.decl()
        if z3.is_int_value(formula):
            return symbolic.integer(number(int(formula.as_string()[:40])))
        if declaration.kind() == z3.Z3_OP_DT_CONSTRUCTOR:
            return Expr(("value", declaration.name(), formula.sort().name()), sort)
        if declaration.kind() in (z3.Z3_OP_UNINTERPRETED, z3.Z3_OP_RECURSIVE):
            if formula.num_args():
                raise Unreadable("functions are not supported; declare a variable for each argument")
            return self.state.declare(sort, declaration.name())
        parts = [self.expression(child, depth + 1) for child in formula.children()]
        if declaration.kind() in (z3.Z3_OP_DT_IS, z3.Z3_OP_DT_RECOGNISER):
            return symbolic.binary("==", parts[0], self.expression(declaration.params()[0]()))
        return self._applied(declaration.name(), declaration.params(), parts)

    def _applied(self, name: str, params: list[int], parts: list[Expr]) -> Expr:
        def call(function: str, *arguments: object) -> Expr:
            result: Expr = self.state.call(Z3.members[function], *arguments)
            return result

        if name in ("true", "false"):
            return symbolic.boolean(name == "true")
        if name == "-" and len(parts) == 1:
            is_number = isinstance(parts[0].term, int)
            return symbolic.integer(-parts[0].term) if is_number else symbolic.unary("-", parts[0])
        if name in _CALLS:
            return call(_CALLS[name], *parts)
        if name in _OPERATORS:
            return reduce(partial(symbolic.binary, _OPERATORS[name]), parts)
        if name == "=>":
            return reduce(lambda then, condition: call("Implies", condition, then), reversed(parts))
        if name in ("at-most", "at-least"):
            return call("AtMost" if name == "at-most" else "AtLeast", *parts, params[0])
        if name in ("pble", "pbge", "pbeq"):
            return call(f"Pb{name[2:].title()}", list(zip(parts, params[1:], strict=True)), params[0])
        raise Unreadable(f"'{name}' is outside the subset that can be read")


def read_smtlib(text: str) -> Problem:
    """The assertions that stand at the end of the file. Raises `Unreadable`."""
    import z3

    script, places = _script(text)
    try:
        formulas = z3.parse_smt2_string(script, ctx=z3.Context())
    except z3.Z3Exception as error:
        message = error.value.decode(errors="replace") if isinstance(error.value, bytes) else str(error)
        found = re.search(r'line (\d+) column \d+: (.*?)(?:"\))?$', message, re.MULTILINE)
        raise Unreadable(f"Z3 says: {found[2] if found else message}", found and int(found[1])) from None
    if len(formulas) != len(places):
        raise Unreadable("Z3 finds other assertions than the file's assert commands")
    converter, constraints = _Converter(z3), list[Node]()
    for (line, is_declaration), formula in zip(places, formulas, strict=True):
        try:
            term = converter.expression(formula).term
        except Unreadable as error:
            if is_declaration and not isinstance(error, PastLimit):
                continue  # it is refused where it is used
            error.line = line
            raise
        constraints += [] if is_declaration else [term]
    return Problem(tuple(converter.state.variables.values()), tuple(constraints), converter.state.enums)
