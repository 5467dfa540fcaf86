"""The built-in functions, methods and modules that code may use. Nothing else of Python's is reachable.

Generators and iterators are lists here, so all of their items are made and counted at once.
"""

import itertools
import string
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from concretize.logic.reader import z3api
from concretize.logic.reader.limits import Unreadable, string_length
from concretize.logic.reader.operators import binary, checked, str_format, text
from concretize.logic.reader.state import Exit, Function, Module, Solver, State
from concretize.logic.reader.symbolic import FOUND, Expr, integer, kind_of, total
from concretize.logic.terms import is_variable


def _native(function: Callable[..., Any], state: State, *arguments: Any, **keywords: Any) -> Any:
    """For a function whose work and result are no larger than its arguments."""
    state.charged((arguments, keywords))
    return checked(state, function(*arguments, **keywords))


def _listed(state: State, rows: Iterable[tuple[Any, ...]]) -> list[tuple[Any, ...]]:
    drawn = []
    for row in rows:
        state.spend(1 + len(row))
        drawn.append(row)
    return drawn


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


def _reduce(state: State, function: object, values: object, *start: Any) -> Any:
    result, *rest = [*start, *state.items(values)]
    for item in rest:
        result = state.call(function, result, item)
    return result


def _zip(state: State, *values: Any, strict: bool = False) -> list[tuple[Any, ...]]:
    return list(zip(*map(state.items, values), strict=strict))


def _arrangements(arrange: Callable[..., Any], state: State, values: object, r: int | None = None) -> Any:
    state.spend(abs(r or 0))
    return _listed(state, arrange(state.items(values), r))


def _product(state: State, *values: Any, repeat: int = 1) -> list[tuple[Any, ...]]:
    state.spend(abs(repeat) * len(values))
    return _listed(state, itertools.product(*map(state.items, values), repeat=repeat))


def _dict(state: State, pairs: Any = (), /, **keywords: Any) -> dict[Any, Any]:
    rows = map(state.items, state.items(pairs.items() if isinstance(pairs, dict) else pairs))
    return {state.charged(key): value for key, value in rows} | keywords


def _len(_: State, value: Any) -> int:
    kind_of(value)
    return len(value)


def _abs(state: State, value: Any) -> Any:
    return (
        state.call(z3api.Z3.members["Abs"], value) if isinstance(value, Expr) else _native(abs, state, value)
    )


def _exit(*_: Any) -> None:
    raise Exit


_TYPES: dict[str, type] = {kind.__name__: kind for kind in (bool, int, float, str, list, tuple, set, dict)}


def _isinstance(state: State, value: object, kinds: Any) -> bool:
    kind_of(value)
    listed = state.items(kinds) if isinstance(kinds, tuple) else [kinds]
    if not all(isinstance(kind, Function) and kind.name in _TYPES for kind in listed):
        raise Unreadable("isinstance can be read only with Python's built-in types")
    return isinstance(value, tuple(_TYPES[kind.name] for kind in listed))


def _chain(state: State, *values: Any) -> list[Any]:
    return [item for value in values for item in state.items(value)]


_PLAIN: tuple[Callable[..., Any], ...] = (bool, int, float, range, divmod, ord, chr)
_BUILTINS: dict[str, Callable[..., Any]] = {
    **{function.__name__: partial(_native, function) for function in _PLAIN},
    "abs": _abs,
    "all": lambda state, values: all(state.charged(state.items(values))),
    "any": lambda state, values: any(state.charged(state.items(values))),
    "dict": _dict,
    "enumerate": lambda state, values, start=0: list(enumerate(state.items(values), start)),
    "exit": _exit,
    "filter": lambda state, keep, values: list(filter(_keyed(state, keep), state.items(values))),
    "isinstance": _isinstance,
    "len": _len,
    "list": lambda state, values=(): state.items(values),
    "map": lambda state, function, *values: [state.call(function, *row) for row in _zip(state, *values)],
    "max": partial(_extreme, max),
    "min": partial(_extreme, min),
    "print": lambda *_, **__: None,
    "quit": _exit,
    "repr": lambda state, value: text(state, value, conversion="r"),
    "reversed": lambda state, values: state.items(values)[::-1],
    "set": lambda state, values=(): set(state.charged(state.items(values))),
    "sorted": _sorted,
    "str": lambda state, value="": text(state, value, conversion="s"),
    "sum": _sum,
    "tuple": lambda state, values=(): tuple(state.items(values)),
    "zip": _zip,
}


def _functions(table: dict[str, Callable[..., Any]]) -> dict[str, Any]:
    return {name: Function(name, run) for name, run in table.items()}


BUILTINS = _functions(_BUILTINS) | {"__name__": "__main__"}
_ITERTOOLS: dict[str, Callable[..., Any]] = {
    "chain": _chain,
    "combinations": partial(_arrangements, itertools.combinations),
    "pairwise": lambda state, values: list(itertools.pairwise(state.items(values))),
    "permutations": partial(_arrangements, itertools.permutations),
    "product": _product,
}
_HABITUAL = "__future__ collections copy dataclasses enum math numpy operator pprint random re time typing"
_ALPHABETS = {
    "ascii_lowercase": string.ascii_lowercase,
    "ascii_uppercase": string.ascii_uppercase,
    "ascii_letters": string.ascii_letters,
    "digits": string.digits,
}
MODULES = {
    "z3": z3api.Z3,
    "z3.z3": z3api.Z3,
    "itertools": Module("itertools", _functions(_ITERTOOLS)),
    "functools": Module("functools", _functions({"reduce": _reduce})),
    "string": Module("string", dict(_ALPHABETS)),
    # These serve only annotations and the printing of an answer.
    "json": Module("json", _functions({"dumps": lambda *_, **__: FOUND})),
    "sys": Module("sys", _functions({"exit": _exit})),
    # Models import these out of habit. A use of one is refused where it stands.
    **{name: Module(name, {}) for name in _HABITUAL.split()},
}


def _method(name: str, owner: Any, state: State, *arguments: Any) -> Any:
    """For a method that may look at all of its owner."""
    return _native(getattr(state.charged(owner), name), state, *arguments)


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


_BUILDING_STRINGS: dict[str, Callable[..., Any]] = {"format": str_format, "join": _join, "replace": _replace}
_METHODS: dict[type, dict[str, Callable[..., Any]]] = {
    Solver: z3api.SOLVER_METHODS,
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
    set: _methods(_by_key, "add discard remove")
    | {"update": lambda owner, state, values: owner.update(state.charged(state.items(values)))},
}


def attribute(owner: object, name: str) -> Any:
    """Looks `name` up in the tables above, and never on the Python object."""
    if isinstance(owner, Module):
        if name not in owner.members:
            raise Unreadable(f"{owner.name}.{name} is outside the subset that can be read")
        return owner.members[name]
    if isinstance(owner, Expr) and is_variable(owner.term) and name == "decl":
        named = Module("a declaration", _functions({"name": lambda _: owner.term[1]}))
        return Function(name, lambda _: named)
    if owner is MODULES["itertools"].members["chain"] and name == "from_iterable":
        return Function(name, lambda state, values: _chain(state, *state.items(values)))
    method = _METHODS.get(type(owner), {}).get(name)
    if method is None:
        what = "a solver" if isinstance(owner, Solver) else kind_of(owner)
        raise Unreadable(f"'.{name}' of {what} is outside the subset that can be read")
    return Function(name, partial(method, owner))
