"""Python's operators, subscripts and formatting on the code's own values, within the step limit."""

import operator
import re
import string
from collections.abc import Callable
from typing import Any

from concretize.logic.reader import symbolic
from concretize.logic.reader.limits import PastLimit, Unreadable, number, string_length
from concretize.logic.reader.state import State
from concretize.logic.reader.symbolic import Expr, Opaque, kind_of

_NATIVE: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "//": operator.floordiv,
    "%": operator.mod,
    "**": operator.pow,
    "<<": operator.lshift,
    ">>": operator.rshift,
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_SEQUENCES = (str, list, tuple)
_WIDE = re.compile(r"\d{3}|\*")


def checked(state: State, value: Any) -> Any:
    """A value that Python has just made, checked against the limits and counted."""
    if isinstance(value, int):
        number(value)
    elif isinstance(value, str):
        string_length(len(value))
        state.spend(len(value) // 16)
    elif isinstance(value, list | tuple | set | dict):
        state.spend(len(value))
    return value


def binary(state: State, op: str, left: Any, right: Any) -> Any:
    if op == "%" and isinstance(left, str):
        return _percent(state, left, right)
    if opaque := [side for side in (left, right) if isinstance(side, Opaque)]:
        return Opaque(opaque[0].reason, (left, right))  # refused only where it is used
    if isinstance(left, Expr) or isinstance(right, Expr):
        if op in ("==", "!=") and (left is None or right is None):
            return op == "!="
        return symbolic.binary(op, left, right)
    if isinstance(left, int | float) and isinstance(right, int | float):
        if op in ("**", "<<") and right > 64 and abs(left) > (op == "**"):
            raise PastLimit("a number is larger than the limit of 10**18")
    elif op == "*":
        _pay_for_copies(state, *((left, right) if isinstance(left, _SEQUENCES) else (right, left)))
    elif not (op == "+" and isinstance(left, _SEQUENCES) and type(left) is type(right)):
        state.charged((left, right))
    return checked(state, _NATIVE[op](left, right))


def _pay_for_copies(state: State, sequence: Any, times: Any) -> None:
    if not isinstance(sequence, _SEQUENCES) or not isinstance(times, int):
        raise Unreadable(f"'*' is not available between {kind_of(sequence)} and {kind_of(times)}")
    if isinstance(sequence, str):
        string_length(len(sequence) * times)
    else:
        state.spend(len(sequence) * max(times, 0))


def contains(state: State, collection: Any, item: Any) -> bool:
    if isinstance(collection, range) and not isinstance(item, int):
        raise Unreadable(f"'in range(...)' is Python's test, and does not work on {kind_of(item)}")
    if isinstance(collection, dict | set | range):
        return state.charged(item) in collection
    state.charged((collection, item))
    return item in collection


def subscript(state: State, collection: Any, key: Any) -> Any:
    if isinstance(collection, Opaque) and collection.is_inert:
        return collection
    if not isinstance(collection, (*_SEQUENCES, dict, range)):
        raise Unreadable(f"{kind_of(collection)} cannot be indexed")
    if isinstance(key, slice):
        return checked(state, collection[key])
    if isinstance(key, Expr) and not isinstance(collection, dict):
        raise Unreadable(f"{kind_of(collection)} cannot be indexed by a Z3 expression")
    return collection[key if type(key) is int else state.charged(key)]


def text(state: State, value: Any, spec: str = "", conversion: str | None = None) -> str:
    """One field of an f-string or of `str.format`."""
    if _WIDE.search(spec):
        raise PastLimit("a format is wider than the limit of 99 characters")
    state.charged(value)
    if conversion:
        value = str(value) if conversion == "s" else repr(value)
    formatted: str = checked(state, format(value, spec))
    return formatted


def _percent(state: State, pattern: str, values: Any) -> Any:
    string_length(len(pattern))
    fields = pattern.split("%")[1:]
    if any(field.startswith("(") or re.match(r"[-+ #.\d]*(\d{3}|\*)", field) for field in fields):
        raise Unreadable("this % format is outside the subset; use an f-string")
    return checked(state, state.charged(pattern) % state.charged(values))


def str_format(pattern: str, state: State, *arguments: Any, **keywords: Any) -> Any:
    """`str.format` with plain fields alone, because `{0.name}` would reach into Python's own objects."""
    parts, unnamed = [], iter(range(len(pattern)))
    for literal, field, spec, conversion in string.Formatter().parse(state.charged(pattern)):
        state.spend(1)
        parts.append(literal)
        if field is None:
            continue
        value = keywords[field] if field.isidentifier() else arguments[int(field or next(unnamed))]
        parts.append(text(state, value, spec or "", conversion))
    return checked(state, "".join(parts))
