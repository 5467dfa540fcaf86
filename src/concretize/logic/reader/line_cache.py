"""Reads code through a cache of the lines that were read before.

Most code is a head of declarations, one `solver.add(...)` a line, and perhaps a tail that prints. Under one
head such a line always means the same, so it is parsed once. Anything else is read whole, by the same
interpreter, which also gives every error message.
"""

import re
import unicodedata
import weakref
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, cast

from concretize.logic.reader import line_patterns
from concretize.logic.reader.expressions import Scope
from concretize.logic.reader.limits import MAX_CODE, MAX_STEPS, Unreadable
from concretize.logic.reader.state import (
    ConditionalConstraint,
    Constraint,
    Function,
    Module,
    Program,
    Solver,
    State,
    program,
)
from concretize.logic.reader.statements import Interpreter
from concretize.logic.reader.symbolic import Expr, SolverResult
from concretize.logic.reader.z3api import Z3
from concretize.logic.terms import Node, Term

_FIRST_ADD = re.compile(r"^(\w{1,40})\.add\(", re.MULTILINE)
# What could rebind a name, or keep a scope alive, and so make one line depend on another.
_STATEFUL = re.compile(r";|:=|\blambda\b|\bdef\b|\bimport\b|\bglobals\b")
_HEAD_STEPS, _LINE_STEPS, _TAIL_STEPS = 2000, 300, 2000
_LINE_LENGTH, _PART_LENGTH = 400, 4000
_EARLIER = Constraint(("bool", ""), 1)

_Added = tuple[tuple[Constraint, ...], int]  # constraints, and the steps that they took


def read_whole(code: str, prose_from: int | None = None) -> Program:
    state = State()
    Interpreter(state, Z3.members, prose_from).run(code, Scope({}))
    return state.program()


@dataclass(frozen=True, eq=False)
class _Head:
    solver: str
    names: dict[str, Any]
    implicit: Any
    variables: dict[str, Node]
    words: dict[str, tuple[str, Term | None]]


# The caches of lines outlive a head, and must not keep it alive.
_Key = weakref.ref[_Head]


def _held(key: _Key) -> _Head:
    return cast(_Head, key())


def _is_fixed(value: object) -> bool:
    """Whether no later line can change the value."""
    if isinstance(value, Function):
        return Z3.members.get(value.name) is value
    return isinstance(value, Expr | Module | SolverResult | int | str)


@lru_cache(maxsize=256)
def _head(text: str, solver: str) -> _Head | None:
    state, scope = State(_HEAD_STEPS), Scope({})
    reader = Interpreter(state, Z3.members)
    try:
        reader.run(text, scope)
    except Unreadable:
        return None
    made = scope.names.pop(solver, None)
    if not isinstance(made, Solver) or state.solvers != [made] or made.stated or made.marks:
        return None
    if (
        reader.exited
        or state.checked
        or state.auxiliary
        or state.sorts
        or not all(map(_is_fixed, scope.names.values()))
    ):
        return None
    return _Head(
        solver, scope.names, reader.implicit, state.variables, line_patterns.vocabulary(scope.names, solver)
    )


def _follow(head: _Head, text: str, steps: int, *, last: bool) -> _Added | None:
    """What `text` adds to the head's solver and the steps it takes, or None if it does anything else."""
    state, solver = State(steps), Solver([_EARLIER])
    state.variables, state.solvers = head.variables.copy(), [solver]
    reader = Interpreter(state, head.implicit)
    try:
        reader.run(text, Scope({**head.names, head.solver: solver}))
        stated = solver.constraints()
    except Unreadable:
        return None
    if not last and (reader.exited or state.checked or solver.marks):
        return None
    if state.auxiliary or len(state.solvers) > 1 or len(state.variables) > len(head.variables):
        return None
    if len(stated) != len(solver.stated) or any(
        isinstance(constraint, ConditionalConstraint) for constraint in stated
    ):
        return None
    return (tuple(stated[1:]), steps - state.left) if stated and stated[0] is _EARLIER else None


@lru_cache(maxsize=10_000)
def _plans(key: _Key, pattern: str) -> tuple[list[tuple[line_patterns.Plan, Constraint]], int] | None:
    head = _held(key)
    if not line_patterns.passes_markers_through(pattern):
        return None
    code, names, blanks = line_patterns.marked(pattern)
    read = _follow(replace(head, names=head.names | names), code, _LINE_STEPS, last=False)
    try:
        plans = read and ([(line_patterns.plan(stated.term, blanks), stated) for stated in read[0]], read[1])
    except line_patterns.NoPattern:
        return None
    return None if blanks else plans


def _by_pattern(head: _Head, line: str) -> _Added | None:
    statement = line.partition("#")[0].rstrip(" ")
    try:
        pattern, fillers = line_patterns.pattern(statement, head.words)
    except line_patterns.NoPattern:
        return None
    if not line.isprintable() or not (found := _plans(weakref.ref(head), pattern)):
        return None
    added = [
        Constraint(line_patterns.filled(plan, fillers), s.size, s.text and statement) for plan, s in found[0]
    ]
    return tuple(added), found[1]


@lru_cache(maxsize=50_000)
def _line(key: _Key, line: str) -> _Added | None:
    head = _held(key)
    if added := _by_pattern(head, line):
        return added
    statement = line if "'" in line or '"' in line else line.partition("#")[0]
    if _STATEFUL.search(line) or not statement.isascii():
        return None
    if len(re.findall(rf"\b{head.solver}\b", statement)) > 1:
        return None
    return _follow(head, line, _LINE_STEPS, last=False)


@lru_cache(maxsize=256)
def _tail(head: _Head, text: str) -> _Added | None:
    if "import" in text or "assertions" in unicodedata.normalize("NFKC", text):
        return None
    return _follow(head, text, _TAIL_STEPS, last=True)


def _read_by_line(code: str) -> Program | None:
    first = _FIRST_ADD.search(code, 0, _PART_LENGTH)
    head = first and _head(code[: first.start()], first[1])
    if not first or not head:
        return None
    stated: list[Constraint] = []
    key, start, left = weakref.ref(head), first[0], MAX_STEPS - _HEAD_STEPS - _TAIL_STEPS
    lines = code[first.start() :].split("\n")
    for index, line in enumerate(lines):
        if line.startswith(start):
            read = _line(key, line) if len(line) <= _LINE_LENGTH else None
            if not read or (left := left - read[1]) < 0:
                return None
            stated += read[0]
        elif line and not (line[0] == "#" and line.isprintable()):
            tail = "\n".join(lines[index:])
            if len(tail) > _PART_LENGTH or not (read := _tail(head, tail)):
                return None
            stated += read[0]
            break
    return program(head.variables.values(), stated)


def read_program(code: str, prose_from: int | None = None) -> Program:
    """Reads code, with a cache of its lines.

    From the line `prose_from` on, statements may be a model's reasoning: see `Interpreter`.
    """
    if "\r" in code:
        code = code.replace("\r\n", "\n").replace("\r", "\n")
    code = code.removeprefix("\ufeff")
    by_line = _read_by_line(code) if len(code) <= MAX_CODE // 2 and not prose_from else None
    return by_line or read_whole(code, prose_from)
