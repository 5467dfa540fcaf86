"""Z3's functions that declare sorts and variables. One of a sort that cannot be read may be declared, but not used."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from concretize.logic.problem import Enumeration
from concretize.logic.reader.limits import Unreadable
from concretize.logic.reader.state import Function, Module, State
from concretize.logic.reader.symbolic import Expr, Opaque, Sort, binary, kind_of

NO_REALS = "reals are not supported; scale the numbers to integers"
_UNREADABLE_SORTS = {
    NO_REALS: "Real Reals RealVector RealSort FreshReal RatVal Q FP FPs FPSort Float32 Float64",
    "strings are not supported; use an EnumSort": "String Strings StringSort StringVal CharSort Re",
    "bit vectors are not supported; use Int with a range": "BitVec BitVecs BitVecSort BitVecVal",
    "arrays and sets are not supported; declare a variable for each entry": "Array ArraySort K SetSort "
    "SeqSort EmptySet FullSet",
    "functions are not supported; declare a variable for each argument": "Function FreshFunction RecFunction",
    "uninterpreted sorts are not supported; use an EnumSort": "DeclareSort",
    "tactics and contexts are not supported; use Solver()": "Context Goal Tactic Fixedpoint",
}


@dataclass(frozen=True, eq=False, repr=False)
class SortRef(Module):
    sort: Sort = "int"


@dataclass(eq=False, repr=False)
class Datatype:
    """A datatype whose constructors are still being declared."""

    name: str
    constructors: list[str] = field(default_factory=list)
    has_fields: bool = False


def _one(sort: Sort | Opaque, state: State, name: object) -> Expr | Opaque:
    return sort if isinstance(sort, Opaque) else state.declare(sort, name)


def _several(sort: Sort | Opaque, state: State, names: object) -> list[Expr | Opaque]:
    listed = state.charged(names).split(" ") if isinstance(names, str) else state.items(names)
    return [_one(sort, state, name) for name in listed]


def _vector(sort: Sort | Opaque, state: State, prefix: object, sz: int) -> list[Expr | Opaque]:
    return [_one(sort, state, f"{state.name(prefix)}__{index}") for index in state.items(range(sz))]


def _fresh(sort: Sort | Opaque, state: State, prefix: str = "k") -> Expr | Opaque:
    return _one(sort, state, f"{state.charged(prefix)}!{len(state.variables)}")


def _const(make: Callable[..., Any], state: State, name: object, sort: object) -> Any:
    if not isinstance(sort, SortRef | Opaque):
        raise Unreadable(f"Z3 expects a sort here, not {kind_of(sort)}")
    return make(sort.sort if isinstance(sort, SortRef) else sort, state, name)


def enumeration(state: State, name: object, values: object) -> tuple[Enumeration, list[Expr]]:
    enum = Enumeration(state.name(name), tuple(map(state.name, state.items(values))))
    if not enum.values or len(set(enum.values)) < len(enum.values):
        raise Unreadable(f"{enum.name} needs at least one value, and no value twice")
    if state.sorts.setdefault(enum.name, enum) != enum:
        raise Unreadable(f"the sort {enum.name} is declared twice")
    return enum, [Expr(term, enum) for term in enum.terms()]


def _enum_sort(state: State, name: object, values: object) -> tuple[SortRef, list[Expr]]:
    enum, members = enumeration(state, name, values)
    return SortRef(enum.name, {}, sort=enum), members


def _declare(datatype: Datatype, state: State, name: object, *fields: object) -> None:
    datatype.constructors.append(state.name(name))
    datatype.has_fields |= bool(fields)


def _create(datatype: Datatype, state: State) -> SortRef | Opaque:
    if datatype.has_fields:
        return Opaque(f"{datatype.name} has fields, and only datatypes without fields can be read")
    enum, values = enumeration(state, datatype.name, datatype.constructors)
    members: dict[str, Any] = dict(zip(enum.values, values, strict=True))
    for name, value in list(members.items()):
        members[f"is_{name}"] = Function(f"is_{name}", lambda _, x, v=value: binary("==", x, v))
    return SortRef(enum.name, members, sort=enum)


def _unreadable(name: str, reason: str) -> Callable[..., Any]:
    if name.endswith("s"):
        return lambda state, names, *_: _several(Opaque(reason), state, names)
    if name.endswith("Vector"):
        return partial(_vector, Opaque(reason))
    return lambda *_: Opaque(reason, is_inert=name in ("Function", "Array"))  # as in `f(1)` and `a[1]`


DATATYPE_METHODS: dict[str, Callable[..., Any]] = {"declare": _declare, "create": _create}
_BOOL, _INT = SortRef("Bool", {}, sort="bool"), SortRef("Int", {}, sort="int")
_MAKERS: dict[str, Callable[..., Any]] = {"{}": _one, "{}s": _several, "{}Vector": _vector, "Fresh{}": _fresh}
DECLARATIONS: dict[str, Callable[..., Any]] = {
    **{name.format(s.name): partial(make, s.sort) for name, make in _MAKERS.items() for s in (_BOOL, _INT)},
    "BoolSort": lambda _: _BOOL,
    "IntSort": lambda _: _INT,
    "Const": partial(_const, _one),
    "Consts": partial(_const, _several),
    "EnumSort": _enum_sort,
    "Datatype": lambda state, name: Datatype(state.name(name)),
    "CreateDatatypes": lambda state, *datatypes: tuple(_create(one, state) for one in datatypes),
    **{name: _unreadable(name, why) for why, names in _UNREADABLE_SORTS.items() for name in names.split()},
}
