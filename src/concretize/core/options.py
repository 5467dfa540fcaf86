"""An option is declared once, as a key of a `TypedDict` or a field of a settings class, annotated with `Option`.

The keyword, the flag, the config key, the default, the bounds and the help all follow from that line. Modules
that declare options import nothing heavy, so that `--help` is quick.
"""

import functools
import importlib
import inspect
import os
import textwrap
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Annotated, Any, ForwardRef, TypeVar, cast, get_args, get_origin

from concretize.core.errors import InputError

G = TypeVar("G")
F = TypeVar("F", bound=Callable[..., Any])


@dataclass(frozen=True)
class Option:
    """The declaration of one option.

    Attributes:
        flag: By default the name with dashes. With `""` the option is for Python alone.
        heading: Where --help lists it.
        names: A registry, as `module:NAME`, whose keys fill `{names}` in `help`.
        least: With `most`, the bounds of a number.
        sampling: Marks a model's setting whose flag does not apply to an auxiliary role, such as the judge.
    """

    help: str
    default: Any = None
    flag: str | None = None
    metavar: str | None = None
    heading: str | None = None
    repeatable: bool = False
    names: str | None = None
    least: float | None = None
    most: float | None = None
    sampling: bool = False
    type: Any = None  # filled in by `declared`

    @property
    def is_path(self) -> bool:
        return any(get_origin(kind) is os.PathLike for kind in get_args(self.type))

    def text(self) -> str:
        text = self.help
        if self.names:
            module, _, registry = self.names.partition(":")
            found = getattr(importlib.import_module(f"concretize.{module}"), registry)
            text = text.replace("{names}", ", ".join(found))
        shown = type(self.default) in (int, float, str)
        return f"{text} Default: {self.default}." if shown else text


def heading(title: str) -> Callable[[G], G]:
    """A decorator for a `TypedDict`: --help lists its options under `title`, unless they have a heading."""

    def decorate(group: G) -> G:
        hints = group.__annotations__
        for name, hint in hints.items():
            kind, option = get_args(hint)
            hints[name] = Annotated[kind, replace(option, heading=option.heading or title)]
        # From Python 3.14 on, a subclass gets its keys from this function and not from `__annotations__`.
        group.__annotate__ = lambda _format: hints  # type: ignore[attr-defined]
        return group

    return decorate


@functools.cache
def declared(group: Any) -> dict[str, Option]:
    """The options of a `TypedDict` or of a pydantic class, each with its type and flag."""
    hints = group.__annotations__
    fields = getattr(group, "model_fields", {})
    found = {}
    for name, hint in hints.items():
        for option in getattr(hint, "__metadata__", ()):
            if isinstance(option, Option):
                flag = f"--{name.replace('_', '-')}" if option.flag is None else option.flag
                default = (
                    fields[name].default if fields and not fields[name].default_factory else option.default
                )
                found[name] = replace(option, flag=flag, default=default, type=get_args(hint)[0])
    return found


def checked(group: type[G], given: Mapping[str, Any], command: str) -> G:
    """Every option of `group`, checked against its type and bounds. One that is absent or None gets its default."""
    options = declared(cast(Any, group))
    if unknown := sorted(given.keys() - options.keys()):
        raise InputError(
            f"'{unknown[0]}' is not an option of {command}; correct it, or put it in a Model if it is a model's"
        )
    return cast(
        G,
        {
            name: option.default if given.get(name) is None else _valid(option, name, given[name])
            for name, option in options.items()
        },
    )


def _valid(option: Option, name: str, value: Any) -> Any:
    from pydantic import Field, TypeAdapter, ValidationError

    if isinstance(option.type, ForwardRef):  # a class such as `Model`, which checks itself
        return value
    where = f"{option.flag or name} {value!r:.60}"
    kinds = get_args(option.type) or (option.type,)
    if isinstance(value, bool) and bool not in kinds:
        raise InputError(f"{where}: give a value, not true or false")
    if isinstance(value, Iterable) and not isinstance(value, str | Mapping):
        value = list(value)
    finite = False if float in kinds else None
    bounds = Field(ge=option.least, le=option.most, allow_inf_nan=finite)
    try:
        return TypeAdapter(cast(Any, Annotated[option.type, bounds])).validate_python(value)
    except ValidationError as error:
        problem = error.errors()[0]["msg"].replace("Input should be", "give")
    if option.least is not None:
        limit = (
            f"of at least {option.least:,}"
            if option.most is None
            else f"from {option.least:,} to {option.most:,}"
        )
        problem = f"give a {'whole ' * (int in kinds)}number {limit}"
    raise InputError(f"{where}: {'give a path' if option.is_path else problem}")


def only(group: type[G], options: Mapping[str, Any]) -> G:
    """Those of `options` that belong to `group`."""
    return cast(G, {name: value for name, value in options.items() if name in declared(cast(Any, group))})


def listed(given: str | Iterable[str] | None) -> tuple[str, ...]:
    """The distinct names in a list, or in a text that joins them with commas."""
    texts = [given] if isinstance(given, str) else given or ()
    return tuple(dict.fromkeys(name for text in texts for part in text.split(",") if (name := part.strip())))


def documents(group: Any) -> Callable[[F], F]:
    """A decorator that spells out a function's `**options` for `help()` and notebooks.

    The options of `group` go in its signature, and in its docstring in place of a line `{options}`.
    """

    def decorate(function: F) -> F:
        lines = (
            textwrap.fill(f"{name}: {option.text()}", 100, initial_indent=" " * 4, subsequent_indent=" " * 8)
            for name, option in declared(group).items()
        )
        function.__doc__ = (inspect.getdoc(function) or "").replace("{options}", "\n".join(lines).lstrip())
        signature = inspect.signature(function)
        own = [one for one in signature.parameters.values() if one.kind is not one.VAR_KEYWORD]
        keywords = [
            inspect.Parameter(
                name,
                inspect.Parameter.KEYWORD_ONLY,
                default=option.default,
                annotation=getattr(option.type, "__forward_arg__", option.type),
            )
            for name, option in declared(group).items()
            if name not in signature.parameters
        ]
        function.__signature__ = signature.replace(parameters=own + keywords)  # type: ignore[attr-defined]
        return function

    return decorate
