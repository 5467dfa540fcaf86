"""What a program builds as it is read: its variables, its solvers, and the other objects it can hold."""

from collections.abc import Callable, ItemsView, Iterable, Iterator, KeysView, Mapping, ValuesView
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from concretize.logic.printer import show
from concretize.logic.problem import Enumeration, Problem
from concretize.logic.reader.limits import (
    MAX_DEPTH,
    MAX_SIZE,
    MAX_STEPS,
    MAX_VARIABLES,
    PastLimit,
    StepLimit,
    Unreadable,
)
from concretize.logic.reader.symbolic import Expr, Opaque, SolverResult, Sort, kind_of
from concretize.logic.terms import Node, variables

COLLECTIONS = (list, tuple, set, frozenset, dict, KeysView, ValuesView, ItemsView)


class Constraint(NamedTuple):
    """One constraint. `text` is the statement that added it, where that statement added nothing else."""

    term: Node
    size: int
    text: str | None = None


class ConditionalConstraint(Constraint):
    """A constraint that is added for some results of `check()` only. `line` is where that is decided."""

    line: int | None = None


class Tracker(Constraint):
    """The label of `assert_and_track`, which Z3 assumes to be true. It counts if a constraint mentions it."""


class Program(NamedTuple):
    variables: tuple[Node, ...]
    stated: tuple[Constraint, ...]
    enums: Mapping[str, Enumeration] = {}

    def problem(self) -> Problem:
        return Problem(self.variables, tuple(stated.term for stated in self.stated), self.enums)


@dataclass(frozen=True, eq=False, repr=False)
class Function:
    """Something the code may call. `run` takes the `State` and then the call's arguments.

    `holds` is what a call can reach besides its arguments: a method's owner, or a definition's `Closure`.
    """

    name: str
    run: Callable[..., Any]
    holds: Any = None

    def __repr__(self) -> str:
        return f"<function {self.name}>"


@dataclass(frozen=True, eq=False, repr=False)
class Module:
    """Something with fixed attributes. Those that an `is_inert` one lacks are opaque, and may still be called."""

    name: str
    members: Mapping[str, Any]
    is_inert: bool = False

    def __repr__(self) -> str:
        return f"<module {self.name}>"


class Stream(list[Any]):
    """A generator or an iterator. Its items are all made at once, and each can be taken only once."""

    def drained(self) -> Iterator[Any]:
        while self:
            yield self.pop(0)


class Record(tuple[Any, ...]):
    """An instance of a `namedtuple`."""

    fields: list[str]


@dataclass(eq=False, repr=False)
class Solver:
    """The constraints that the code gave to one `Solver()`.

    `marks` holds the length of `stated` at each open `push`. `asked` is what the latest `check` was about.
    `answered` is what counts even if it is popped afterwards: the first `check` if it had assumptions, and all that
    the first `model` was a model of.
    """

    stated: list[Constraint] = field(default_factory=list)
    marks: list[int] = field(default_factory=list)
    asked: list[Constraint] | None = None
    answered: list[Constraint] = field(default_factory=list)
    has_model: bool = False

    def __repr__(self) -> str:
        return "<solver>"

    def constraints(self) -> list[Constraint]:
        """Its final constraints (or the checked ones, if it ends empty), with those in `answered`."""
        held = _within_limit(self.stated or self.asked or [])
        return _joined(held, _within_limit(self.answered)) if self.answered else held


def _within_limit(stated: list[Constraint]) -> list[Constraint]:
    if sum([constraint.size for constraint in stated]) > MAX_SIZE:
        raise PastLimit(f"the constraints, written out, have more than the limit of {MAX_SIZE:,} parts")
    return stated


def _merged(first: list[Constraint], second: list[Constraint]) -> list[Constraint]:
    known = {constraint.term for constraint in first}
    return first + list({c.term: c for c in second if c.term not in known}.values())


def _joined(first: list[Constraint], second: list[Constraint]) -> list[Constraint]:
    """Two sets of constraints as one problem.

    Two sets of constraints are one problem if one repeats the other, or if they share no variable.
    """
    ours, theirs = ({constraint.term for constraint in stated} for stated in (first, second))
    if not (ours <= theirs or theirs <= ours):
        used = {variable for term in ours for variable in variables(term)}
        if any(variable in used for term in theirs for variable in variables(term)):
            raise Unreadable("the code solves two different sets of constraints, so neither is the problem")
    return _merged(first, second)


class Exit(Exception):
    """The code called `exit()`."""


class State(StepLimit):
    """The variables and solvers of the program that is being read.

    Every operation on the code's values goes through here, so that each counts towards the step limit.
    """

    __slots__ = ("auxiliary", "checked", "enums", "open_branches", "solvers", "sorts", "variables")

    def __init__(self, steps: int = MAX_STEPS) -> None:
        self.left = steps
        self.variables: dict[str, Node] = {}
        self.solvers: list[Solver] = []
        self.checked: list[Solver] = []
        self.sorts: dict[str, Enumeration] = {}  # by their own names
        self.enums: dict[str, Enumeration] = {}  # by their variables' names
        self.auxiliary: set[Node] = set()  # variables that are dropped unless a constraint mentions them
        # The lines where `check()` decides whether the present statement is reached.
        self.open_branches: list[int] = []

    def declare(self, sort: Sort, name: object) -> Expr:
        name = self.name(name)
        is_new, kind = name not in self.variables, "enum" if isinstance(sort, Enumeration) else sort
        variable = self.variables.setdefault(name, (kind, name))
        if is_new and isinstance(sort, Enumeration):
            self.enums[name] = sort
        if (earlier := self.enums.get(name, variable[0])) != sort:
            first, second = (
                f"a {s.name}" if isinstance(s, Enumeration) else "a Bool" if s == "bool" else "an Int"
                for s in (earlier, sort)
            )
            raise Unreadable(f"'{name}' is declared both as {first} and as {second}")
        if len(self.variables) > MAX_VARIABLES:
            raise PastLimit(f"there are more than the limit of {MAX_VARIABLES:,} variables")
        return Expr(variable, sort)

    def name(self, name: object) -> str:
        if not isinstance(name, str) or not name.isprintable() or not 0 < len(name) <= 200:
            raise Unreadable(f"a name must be 1 to 200 printable characters, not {kind_of(name)}")
        self.spend(1)
        return name

    def items(self, value: Any) -> list[Any]:
        """What a loop over `value` would see. A set is sorted, so that the hash seed does not matter."""
        if not isinstance(value, (*COLLECTIONS, str, range)):
            raise Unreadable(f"{kind_of(value)} cannot be looped over")
        self.spend(len(value))
        if isinstance(value, set | frozenset):
            return sorted(self.charged(value), key=lambda x: (0, x) if isinstance(x, int) else (1, repr(x)))
        items = list(value)
        if isinstance(value, Stream):
            value.clear()
        return items

    def charged(self, value: Any) -> Any:
        """`value`, after counting a step for everything inside it. Call this before Python hashes or compares it."""
        level = [value]
        for _ in range(MAX_DEPTH):
            inner: list[Any] = []
            for item in level:
                if isinstance(item, Expr):
                    self.spend(item.size)
                elif isinstance(item, str):
                    self.spend(len(item) // 16)
                elif isinstance(item, COLLECTIONS):
                    self.spend(len(item))
                    inner += [*item, *item.values()] if isinstance(item, dict) else item
                elif not isinstance(item, int):
                    kind_of(item)
            if not inner:
                return value
            level = inner
        raise PastLimit(f"lists are nested deeper than the limit of {MAX_DEPTH}")

    def call(self, function: object, *arguments: Any, **keywords: Any) -> Any:
        if isinstance(function, Opaque) and function.is_inert:
            given = [*arguments, *keywords.values()]
            if any(isinstance(value, Function) and value.holds is not None for value in given):
                raise Unreadable(function.reason)  # it might call what it is given
            # It might hand back a solver or a list, so then the result may be stored but not used.
            is_plain = all(
                isinstance(value, str | int | float | Expr | SolverResult | None) for value in given
            )
            return Opaque(function.reason, (function.holds, given), is_inert=is_plain)
        if not isinstance(function, Function):
            raise Unreadable(f"{kind_of(function)} cannot be called")
        self.spend(1)
        return function.run(self, *arguments, **keywords)

    def _constraints(self) -> list[Constraint]:
        """Those of the solvers that were checked, or else of the last that was given any."""
        stated: list[Constraint] = []
        for solver in self.checked:
            own = solver.constraints()
            if stated:
                self.spend(sum(constraint.size for constraint in stated + own) // 4)
            stated = _joined(stated, own) if stated else own
        return stated or next(filter(None, (solver.stated for solver in reversed(self.solvers))), [])

    def program(self) -> Program:
        if not self.solvers:
            raise Unreadable("the code makes no Solver()")
        stated = _within_limit(self._constraints())
        if conditional := [
            constraint for constraint in stated if isinstance(constraint, ConditionalConstraint)
        ]:
            stated = [
                constraint for constraint in stated if not isinstance(constraint, ConditionalConstraint)
            ]
            sure = {constraint.term for constraint in stated}
            if new := next((constraint for constraint in conditional if constraint.term not in sure), None):
                raise Unreadable(
                    f"the result of check() decides whether {show(new.term)[:80]} is added", new.line
                )
        declared = list(self.variables.values())
        if self.auxiliary:
            terms = (constraint.term for constraint in stated if not isinstance(constraint, Tracker))
            unused = self.auxiliary.difference(*map(variables, terms))
            stated = [c for c in stated if not (isinstance(c, Tracker) and c.term in unused)]
            declared = [variable for variable in declared if variable not in unused]
        return program(declared, stated)._replace(enums=self.enums)


def program(declared: Iterable[Node], stated: list[Constraint]) -> Program:
    return Program(tuple(declared), tuple(_within_limit(stated)))
