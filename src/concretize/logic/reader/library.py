"""The built-in functions and methods that code may use. Nothing else of Python's is reachable."""

from collections import Counter, defaultdict
from collections.abc import Callable
from functools import partial
from typing import Any

from concretize.logic.reader import z3api
from concretize.logic.reader.declarations import DATATYPE_METHODS, Datatype
from concretize.logic.reader.limits import Unreadable, string_length
from concretize.logic.reader.operators import binary, checked, str_format, text
from concretize.logic.reader.state import Exit, Function, Module, Record, Solver, State, Stream
from concretize.logic.reader.symbolic import Expr, Opaque, integer, kind_of, total
from concretize.logic.terms import is_variable


def native(function: Callable[..., Any], state: State, *arguments: Any, **keywords: Any) -> Any:
    """Calls a real Python function, whose work and result must be no larger than its arguments."""
    state.charged((arguments, keywords))
    return checked(state, function(*arguments, **keywords))


def _keyed(state: State, key: object) -> Callable[[Any], Any]:
    return lambda item: state.charged(item if key is None else state.call(key, item))


def _sorted(state: State, values: object, *, key: object = None, reverse: bool = False) -> list[Any]:
    return sorted(state.items(values), key=_keyed(state, key), reverse=bool(reverse))


def _extreme(pick: Callable[..., Any], state: State, *values: Any, key: object = None, **default: Any) -> Any:
    items = state.items(values[0] if len(values) == 1 else values)
    if key is None and len(items) > 1 and any(isinstance(item, Expr) for item in items):
        raise Unreadable("Python's min and max do not work on Z3 expressions; write If")
    return pick(items, key=_keyed(state, key), **default)


def _sum(state: State, values: object, start: Any = 0) -> Any:
    items = state.items(values)
    if any(isinstance(item, Expr) for item in items):
        return total([integer(item) for item in (items if start == 0 else [start, *items])])
    for item in items:
        start = binary(state, "+", start, item)
    return start


def _zip(state: State, *values: Any, strict: bool = False) -> Stream:
    sources = [value.drained() if isinstance(value, Stream) else state.items(value) for value in values]
    rows = Stream(zip(*sources, strict=strict))
    state.spend(len(rows))
    return rows


def _next(state: State, stream: object, *default: Any) -> Any:
    if not isinstance(stream, Stream):
        raise Unreadable(f"{kind_of(stream)} is not an iterator")
    if not stream and not default:
        raise Unreadable("Python would raise StopIteration")
    state.spend(len(stream) // 64)
    return next(stream.drained(), *default)


def _dict(state: State, pairs: Any = (), /, **keywords: Any) -> dict[Any, Any]:
    rows = map(state.items, state.items(pairs.items() if isinstance(pairs, dict) else pairs))
    return {state.charged(key): value for key, value in rows} | keywords


def _len(_: State, value: Any) -> int:
    kind_of(value)
    return len(value)


def _abs(state: State, value: Any) -> Any:
    return (
        state.call(z3api.Z3.members["Abs"], value) if isinstance(value, Expr) else native(abs, state, value)
    )


def _exit(*_: Any) -> None:
    raise Exit


_TYPES: dict[str, type] = {
    kind.__name__: kind for kind in (bool, int, float, str, list, tuple, set, frozenset, dict)
}


def _isinstance(state: State, value: object, kinds: Any) -> bool:
    kind_of(value)
    listed = state.items(kinds) if isinstance(kinds, tuple) else [kinds]
    if not all(isinstance(kind, Function) and kind.name in _TYPES for kind in listed):
        raise Unreadable("isinstance can be read only with Python's built-in types")
    return isinstance(value, tuple(_TYPES[kind.name] for kind in listed))


_PLAIN: tuple[Callable[..., Any], ...] = (bool, int, float, range, divmod, ord, chr)
_BUILTINS: dict[str, Callable[..., Any]] = {
    **{function.__name__: partial(native, function) for function in _PLAIN},
    "abs": _abs,
    "all": lambda state, values: all(state.charged(state.items(values))),
    "any": lambda state, values: any(state.charged(state.items(values))),
    "dict": _dict,
    "enumerate": lambda state, values, start=0: Stream(enumerate(state.items(values), start)),
    "exit": _exit,
    "filter": lambda state, keep, values: Stream(filter(_keyed(state, keep), state.items(values))),
    "frozenset": lambda state, values=(): frozenset(state.charged(state.items(values))),
    "isinstance": _isinstance,
    "iter": lambda state, values: values if isinstance(values, Stream) else Stream(state.items(values)),
    "len": _len,
    "list": lambda state, values=(): state.items(values),
    "map": lambda state, function, *values: Stream(
        state.call(function, *row) for row in _zip(state, *values)
    ),
    "max": partial(_extreme, max),
    "min": partial(_extreme, min),
    "next": _next,
    "pow": lambda state, base, exp: binary(state, "**", base, exp),
    "print": lambda *_, **__: None,
    "quit": _exit,
    "repr": lambda state, value: text(state, value, conversion="r"),
    "reversed": lambda state, values: Stream(state.items(values)[::-1]),
    "round": lambda state, value: native(round, state, value),
    "set": lambda state, values=(): set(state.charged(state.items(values))),
    "sorted": _sorted,
    "str": lambda state, value="": text(state, value, conversion="s"),
    "sum": _sum,
    "tuple": lambda state, values=(): tuple(state.items(values)),
    "zip": _zip,
}


def functions(table: dict[str, Callable[..., Any]]) -> dict[str, Any]:
    return {name: Function(name, run) for name, run in table.items()}


def outside_subset(name: str, *, is_inert: bool = False) -> Opaque:
    return Opaque(f"{name} is outside the subset that can be read", is_inert=is_inert)


_FOR_CLASSES = ("object", "Exception", "property", "staticmethod", "classmethod")
BUILTINS = (
    functions(_BUILTINS)
    | {name: outside_subset(name, is_inert=True) for name in _FOR_CLASSES}
    | {"__name__": "__main__"}
)


def _method(name: str, owner: Any, state: State, *arguments: Any) -> Any:
    """Calls a real Python method, and counts steps for all of its owner."""
    return native(getattr(state.charged(owner), name), state, *arguments)


def _by_key(name: str, owner: Any, state: State, key: Any, *rest: Any) -> Any:
    return getattr(owner, name)(state.charged(key), *rest)


def _shifting(name: str, owner: list[Any], state: State, *arguments: Any) -> Any:
    state.spend(len(owner) // 64)
    return getattr(owner, name)(*arguments)


def _join(glue: str, state: State, values: object) -> Any:
    parts = state.charged(state.items(values))
    string_length(len(glue) * len(parts))
    return checked(state, glue.join(parts))


def _replace(owner: str, state: State, old: str, new: str) -> Any:
    string_length(state.charged(owner).count(old) * len(new))
    return checked(state, owner.replace(old, new))


def _sort(owner: list[Any], state: State, **options: Any) -> None:
    owner[:] = _sorted(state, owner, **options)


def _methods(run: Callable[..., Any], names: str) -> dict[str, Callable[..., Any]]:
    return {name: partial(run, name) for name in names.split()}


def _set_operation(name: str, owner: Any, state: State, *others: Any) -> Any:
    return _method(name, owner, state, *map(state.items, others))


_SET_OPERATIONS = _methods(
    _set_operation, "union intersection difference issubset issuperset isdisjoint copy"
)
_BUILDING_STRINGS: dict[str, Callable[..., Any]] = {"format": str_format, "join": _join, "replace": _replace}
_METHODS: dict[type, dict[str, Callable[..., Any]]] = {
    Solver: z3api.SOLVER_METHODS,
    Datatype: DATATYPE_METHODS,
    frozenset: _SET_OPERATIONS,
    str: _methods(_method, "split splitlines strip lstrip rstrip lower upper title capitalize")
    | _methods(_method, "startswith endswith isdigit isalpha index find count")
    | _BUILDING_STRINGS,
    tuple: _methods(_method, "index count"),
    list: _methods(_method, "index count remove copy reverse")
    | _methods(_shifting, "insert pop")
    | {
        "append": lambda owner, _, item: owner.append(item),
        "extend": lambda owner, state, values: owner.extend(state.items(values)),
        "sort": _sort,
    },
    dict: _methods(_by_key, "get setdefault pop")
    | {
        "keys": lambda owner, _: owner.keys(),
        "values": lambda owner, _: owner.values(),
        "items": lambda owner, _: owner.items(),
        "copy": lambda owner, state: _dict(state, owner),
        "update": lambda owner, state, *pairs, **keywords: owner.update(_dict(state, *pairs, **keywords)),
    },
    set: _SET_OPERATIONS
    | _methods(_by_key, "add discard remove")
    | {"update": lambda owner, state, values: owner.update(state.charged(state.items(values)))},
}


_METHODS[defaultdict] = _METHODS[dict]
_METHODS[Counter] = {name: _METHODS[dict][name] for name in ("get", "keys", "values", "items")}
_FUNCTION_ATTRIBUTES: dict[tuple[str, str], Callable[..., Any]] = {
    ("chain", "from_iterable"): lambda state, rows: Stream(
        x for row in state.items(rows) for x in state.items(row)
    ),
    ("dict", "fromkeys"): lambda state, keys, value=None: dict.fromkeys(
        state.charged(state.items(keys)), value
    ),
}


def attribute(owner: object, name: str) -> Any:
    """Looks `name` up in the tables above, and never on the Python object."""
    if isinstance(owner, Module):
        if name not in owner.members and not owner.is_inert:
            raise Unreadable(f"{owner.name}.{name} is outside the subset that can be read")
        return owner.members.get(name, outside_subset(f"{owner.name}.{name}", is_inert=True))
    if isinstance(owner, Opaque) and owner.is_inert:
        return owner
    if isinstance(owner, Record) and name in owner.fields:
        return owner[owner.fields.index(name)]
    if isinstance(owner, Expr) and is_variable(owner.term) and name == "decl":
        named = Module("a declaration", functions({"name": lambda _: owner.term[1]}))
        return Function(name, lambda _: named)
    if isinstance(owner, Function) and owner.holds is None and (owner.name, name) in _FUNCTION_ATTRIBUTES:
        return Function(name, _FUNCTION_ATTRIBUTES[owner.name, name])
    method = _METHODS.get(type(owner), {}).get(name)
    if method is None:
        what = "a solver" if isinstance(owner, Solver) else kind_of(owner)
        raise Unreadable(f"'.{name}' of {what} is outside the subset that can be read")
    return Function(name, partial(method, owner), owner)
