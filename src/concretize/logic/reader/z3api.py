"""The part of Z3's Python API that can be read, over our own terms."""

import math
from collections.abc import Callable, KeysView, ValuesView
from functools import partial
from typing import Any

from concretize.logic.matching.arithmetic import multiple
from concretize.logic.reader.declarations import DECLARATIONS, NO_REALS
from concretize.logic.reader.limits import Unreadable, number
from concretize.logic.reader.state import (
    ConditionalConstraint,
    Constraint,
    Function,
    Module,
    Solver,
    State,
    Tracker,
)
from concretize.logic.reader.symbolic import (
    FROM_CHECK,
    FROM_MODEL,
    Expr,
    Opaque,
    alike,
    binary,
    boolean,
    build,
    integer,
    kind_of,
    product,
    total,
)
from concretize.logic.terms import is_variable


def _spread(state: State, arguments: tuple[Any, ...]) -> list[Any]:
    """The arguments as a list. Z3 takes either several arguments or one collection of them."""
    if len(arguments) == 1 and isinstance(
        arguments[0], list | tuple | set | frozenset | KeysView | ValuesView
    ):
        return state.items(arguments[0])
    return list(arguments)


def _has_expression(values: list[Any]) -> bool:
    """One that cannot be read counts, so that using it gives its own reason."""
    return any(isinstance(value, Expr | Opaque) for value in values)


def _whole(value: object) -> int:
    if not (isinstance(value, int) or (isinstance(value, float) and value.is_integer())):
        raise Unreadable(f"Z3 expects a Python integer here, not {kind_of(value)}")
    return number(int(value))


def _connective(op: str, state: State, *arguments: Any) -> Expr:
    return build(op, "bool", [boolean(value) for value in _spread(state, arguments)])


def _if(_: State, condition: object, then: object, otherwise: object) -> Expr:
    branches = alike((then, otherwise))
    return build(
        "if", "int" if branches[0].sort == "real" else branches[0].sort, (boolean(condition), *branches)
    )


def _fold(
    combine: Callable[[list[Expr]], Expr], native: Callable[..., int], state: State, *given: Any
) -> Any:
    values = _spread(state, given)
    if any(isinstance(value, Expr) for value in values):
        return combine([integer(value) for value in values])
    result = native(())
    for value in values:
        result = native((result, value if isinstance(value, float) else _whole(value)))
        number(result)
    return result


def _distinct(state: State, *arguments: Any) -> Expr:
    values = _spread(state, arguments)
    if not _has_expression(values):
        raise Unreadable("Distinct needs at least one Z3 expression")
    return build("distinct", "bool", alike(values))


def _abs(_: State, value: object) -> Expr:
    if isinstance(value, Expr) and value.sort == "bool":
        raise Unreadable("Abs needs an integer, not a Z3 Boolean")
    return build("abs", "int", (integer(value),))


def _real(_: State, value: object) -> Expr | Opaque:
    """A whole number or an integer term, as a real. Any other real may be made, but not used."""
    if not (isinstance(value, int | Expr) or (isinstance(value, float) and value.is_integer())):
        return Opaque(NO_REALS)
    whole = integer(value)
    return Expr(whole.term, "real", whole.size, whole.depth, whole.degree)


def _simplify(_: State, value: object) -> Expr:
    if not isinstance(value, Expr):
        raise Unreadable(f"simplify needs a Z3 expression, not {kind_of(value)}")
    return value


def _count(op: str, state: State, *arguments: Any) -> Expr:
    *values, bound = _spread(state, arguments)
    if not _has_expression(values) or _whole(bound) < 0:
        raise Unreadable("AtMost and AtLeast take Z3 Booleans, one by one, and then a count")
    return build(op, "bool", [integer(bound), *map(boolean, values)])


def _weighted(op: str, comparison: str, state: State, args: object, k: object) -> Expr:
    pairs = [(boolean(value), _whole(weight)) for value, weight in map(state.items, state.items(args))]
    if not pairs:
        raise Unreadable("PbEq, PbLe and PbGe need at least one (Boolean, weight) pair")
    if _whole(k) >= 0 and all(weight == 1 for _, weight in pairs):
        return build(op, "bool", [integer(k), *(value for value, _ in pairs)])
    return binary(comparison, total([_if(state, value, weight, 0) for value, weight in pairs]), _whole(k))


def _exists(state: State, bound: object, body: object) -> Expr:
    """Only `Exists([k], e == k*m)`, which says that `m` divides `e`."""
    names, claim = _spread(state, (bound,)), state.charged(boolean(body))
    if len(names) == 1 and is_variable(integer(names[0]).term):
        found = multiple(claim.term, names[0].term)
        if found:
            state.auxiliary.add(names[0].term)
            return Expr(("==", ("%", *found), 0), "bool", 3 * claim.size, claim.depth + 3)
    raise Unreadable("Exists can be read only as a congruence, such as Exists([k], a == b + k*MOD)")


def _solver(state: State) -> Solver:
    state.solvers.append(Solver())
    return state.solvers[-1]


def add(solver: Solver, state: State, *arguments: Any) -> None:
    """Adds constraints to a solver.

    A constraint that is built from a model, such as a blocking clause, is left out.
    """
    values = [boolean(value) for value in _spread(state, arguments) if value is not FROM_MODEL]
    for value in values:
        stated = Constraint(value.term, value.size)
        if state.open_branches:
            stated = ConditionalConstraint(*stated)
            stated.line = state.open_branches[-1]
        solver.stated.append(stated)


def _track(solver: Solver, state: State, a: object, p: object) -> None:
    """`assert_and_track`. Z3 asserts that the label implies the constraint, and assumes the label."""
    label = state.declare("bool", p) if isinstance(p, str) else boolean(p)
    if not is_variable(label.term):
        raise Unreadable("the label of assert_and_track must be a Boolean variable or its name")
    add(solver, state, [a])
    state.auxiliary.add(label.term)
    solver.stated.append(Tracker(label.term, 1))


def _push(solver: Solver, _: State) -> None:
    solver.marks.append(len(solver.stated))


def _pop(solver: Solver, state: State, num: object = 1) -> None:
    if state.open_branches and not solver.marks:
        return  # the other branch has popped already
    if not 0 <= _whole(num) <= len(solver.marks):
        raise Unreadable("pop() has no push() to undo")
    for _level in range(_whole(num)):
        del solver.stated[solver.marks.pop() :]


def _reset(solver: Solver, state: State) -> None:
    if state.open_branches:
        error = Unreadable("the result of check() decides whether the solver is reset")
        error.in_constraint = True
        raise error
    solver.stated, solver.marks = [], []


def _check(solver: Solver, state: State, *assumptions: Any) -> object:
    assumed = Solver()
    add(assumed, state, *assumptions)
    if solver.asked is None:
        solver.answered = assumed.stated and solver.stated + assumed.stated
        state.checked.append(solver)
    state.spend(len(solver.stated) // 64)
    solver.asked = solver.stated + assumed.stated
    return FROM_CHECK


def _model(solver: Solver, _: State) -> object:
    if solver.asked is None:
        raise Unreadable("model() is called before check()")
    if not solver.has_model:
        solver.answered, solver.has_model = solver.asked + solver.answered, True
    return FROM_MODEL


def _assertions(solver: Solver, state: State) -> list[Expr]:
    stated = [c for c in state.items(solver.stated) if not isinstance(c, Tracker)]
    # A constraint's depth is not kept, and its size is a bound on it.
    return [Expr(c.term, "bool", c.size, min(c.size, 90)) for c in stated]


def _solve(state: State, *arguments: Any) -> None:
    solver = _solver(state)
    add(solver, state, *arguments)
    _check(solver, state)


def _refuse(reason: str, *_: Any, **__: Any) -> None:
    raise Unreadable(reason)


def _ignore(*_: Any, **__: Any) -> None:
    return None


SOLVER_METHODS: dict[str, Callable[..., Any]] = {
    **dict.fromkeys(("add", "append", "insert", "assert_exprs"), add),
    "assert_and_track": _track,
    "push": _push,
    "pop": _pop,
    "reset": _reset,
    "check": _check,
    "model": _model,
    "assertions": _assertions,
    **dict.fromkeys(("set", "sexpr", "to_smt2"), _ignore),
    **dict.fromkeys(
        ("maximize", "minimize", "add_soft"),
        partial(
            _refuse, "objectives are not supported, because they pick among solutions; state a bound instead"
        ),
    ),
}

SOLVER_MAKERS = frozenset({"Solver", "SimpleSolver", "Optimize", "SolverFor", "solve"})
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    **DECLARATIONS,
    "BoolVal": lambda state, value: boolean(bool(state.charged(value))),
    "IntVal": lambda _, value: integer(_whole(value)),
    **dict.fromkeys(("RealVal", "ToReal"), _real),
    "And": partial(_connective, "and"),
    "Or": partial(_connective, "or"),
    "Not": lambda _, p: build("not", "bool", (boolean(p),)),
    "Implies": lambda _, p, q: build("implies", "bool", (boolean(p), boolean(q))),
    "Xor": lambda _, p, q: build("xor", "bool", (boolean(p), boolean(q))),
    "If": _if,
    "Sum": partial(_fold, total, sum),
    "Product": partial(_fold, product, math.prod),
    "Distinct": _distinct,
    "Abs": _abs,
    "AtMost": partial(_count, "atmost"),
    "AtLeast": partial(_count, "atleast"),
    "PbLe": partial(_weighted, "atmost", "<="),
    "PbGe": partial(_weighted, "atleast", ">="),
    "PbEq": partial(_weighted, "exactly", "=="),
    "Exists": _exists,
    "ForAll": partial(_refuse, "ForAll is not supported; write a loop over the values"),
    "simplify": _simplify,
    **dict.fromkeys(("Solver", "SimpleSolver", "Optimize"), _solver),
    "SolverFor": lambda state, logic: _solver(state),
    "solve": _solve,
    **dict.fromkeys(("set_param", "set_option"), _ignore),
    **dict.fromkeys(("is_true", "is_false"), lambda *_: FROM_MODEL),
}
Z3 = Module(
    "z3",
    {name: Function(name, run) for name, run in _FUNCTIONS.items()}
    | dict.fromkeys(("sat", "unsat", "unknown"), FROM_CHECK),
)
