"""What code gets when it imports a module. Any module may be imported; only these members may be used."""

import itertools
import math
import string
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from concretize.logic.reader.library import BUILTINS, functions, native
from concretize.logic.reader.limits import Unreadable
from concretize.logic.reader.operators import binary, subscript
from concretize.logic.reader.state import Function, Module, Record, State, Stream
from concretize.logic.reader.symbolic import Opaque
from concretize.logic.reader.z3api import Z3


def _listed(state: State, rows: Iterable[tuple[Any, ...]]) -> Stream:
    listed = Stream()
    for row in rows:
        state.spend(1 + len(row))
        listed.append(row)
    return listed


def _arrangements(arrange: Callable[..., Any], state: State, values: object, r: int | None = None) -> Stream:
    state.spend(abs(r or 0))
    return _listed(state, arrange(state.items(values), r))


def _product(state: State, *values: Any, repeat: int = 1) -> Stream:
    state.spend(abs(repeat) * len(values))
    return _listed(state, itertools.product(*map(state.items, values), repeat=repeat))


def _reduce(state: State, function: object, values: object, *start: Any) -> Any:
    result, *rest = [*start, *state.items(values)]
    for item in rest:
        result = state.call(function, result, item)
    return result


def _accumulate(state: State, values: object, function: object = None) -> Stream:
    combine = partial(binary, state, "+") if function is None else partial(state.call, function)
    return Stream(itertools.accumulate(state.items(values), combine))


def _zip_longest(state: State, *values: Any, fillvalue: object = None) -> Stream:
    return _listed(state, itertools.zip_longest(*map(state.items, values), fillvalue=fillvalue))


def _partial(_: State, function: object, /, *first: Any, **given: Any) -> Function:
    def run(state: State, /, *rest: Any, **more: Any) -> Any:
        state.spend(len(first) + len(given))
        return state.call(function, *first, *rest, **given | more)

    return Function("partial", run, (function, first, given))


def _defaultdict(state: State, factory: object = None, pairs: object = ()) -> dict[Any, Any]:
    return defaultdict(
        None if factory is None else partial(state.call, factory), state.call(BUILTINS["dict"], pairs)
    )


def _counter(state: State, values: object = ()) -> Counter[Any]:
    return Counter(state.charged(values if isinstance(values, dict) else state.items(values)))


def _namedtuple(state: State, _name: object, names: object, **_options: Any) -> Function:
    """Every field must be given, so defaults never apply."""
    fields = state.charged(names).replace(",", " ").split() if isinstance(names, str) else state.items(names)

    def run(state: State, /, *values: Any, **named: Any) -> Record:
        state.spend(len(fields))
        record = Record((*values, *(named.pop(field) for field in fields[len(values) :] if field in named)))
        if named or len(record) != len(fields):
            raise Unreadable("a namedtuple can be read only with a value for each of its fields")
        record.fields = fields
        return record

    return Function("namedtuple", run)


def _islice(state: State, values: object, *bounds: int | None) -> Stream:
    source = values.drained() if isinstance(values, Stream) else state.items(values)
    return Stream(state.items(list(itertools.islice(source, *bounds))))


def _itemgetter(_: State, key: int | str) -> Function:
    return Function("itemgetter", lambda state, values: subscript(state, values, key))


def _unusable(source: str, names: str) -> dict[str, Any]:
    """Functions that may be called, although what they return may only be stored."""

    def run(name: str, _: State, /, *arguments: Any, **keywords: Any) -> Opaque:
        return Opaque(f"{source}.{name} is outside the subset that can be read", (arguments, keywords))

    return functions({name: partial(run, name) for name in names.split()})


def _operator(op: str) -> Callable[..., Any]:
    return lambda state, left, right: binary(state, op, left, right)


_ARRANGEMENTS = (itertools.combinations, itertools.combinations_with_replacement, itertools.permutations)
_MATH = (math.floor, math.ceil, math.trunc, math.gcd, math.sqrt, math.isqrt)
_OPERATORS = {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">=", "add": "+", "sub": "-"}
_OPERATORS |= {"mul": "*", "mod": "%", "and_": "&", "or_": "|", "xor": "^"}
_ALPHABETS = ("ascii_lowercase", "ascii_uppercase", "ascii_letters", "digits")
_MEMBERS: dict[str, dict[str, Any]] = {
    "collections": functions({"Counter": _counter, "defaultdict": _defaultdict, "namedtuple": _namedtuple})
    | {"OrderedDict": BUILTINS["dict"]}
    | _unusable("collections", "deque"),
    "functools": functions({"reduce": _reduce, "partial": _partial}),
    "itertools": functions(
        {
            "accumulate": _accumulate,
            "chain": lambda state, *values: Stream(item for value in values for item in state.items(value)),
            "islice": _islice,
            "pairwise": lambda state, values: Stream(itertools.pairwise(state.items(values))),
            "product": _product,
            "starmap": lambda state, function, rows: Stream(
                state.call(function, *state.items(row)) for row in state.items(rows)
            ),
            "zip_longest": _zip_longest,
            **{arrange.__name__: partial(_arrangements, arrange) for arrange in _ARRANGEMENTS},
        }
    ),
    "math": functions({f.__name__: partial(native, f) for f in _MATH}) | {"prod": Z3.members["Product"]},
    "operator": functions(
        {name: _operator(op) for name, op in _OPERATORS.items()} | {"itemgetter": _itemgetter}
    ),
    "random": _unusable("random", "seed"),
    "string": {name: getattr(string, name) for name in _ALPHABETS},
    "sys": {"exit": BUILTINS["exit"]} | _unusable("sys", "setrecursionlimit"),
}
# These change nothing that they are given, so a call of one matters only if its result is used.
_INERT = "copy dataclasses datetime decimal enum fractions json logging math pprint re time typing warnings"


def module(name: str) -> Module:
    return Z3 if name in ("z3", "z3.z3") else Module(name, _MEMBERS.get(name, {}), name in _INERT.split())
