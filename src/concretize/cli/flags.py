"""Makes a command's flags from declared options, and prints them under their headings.

A parameter of a command whose type is a `TypedDict` of options stands for all of them, and receives those that
were given. One of the type `ModelFlags` stands for the flags of every command that calls a model.
"""

import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any, ForwardRef, get_args, is_typeddict

import typer
from typer.core import TyperCommand

from concretize.cli.model_flags import ModelFlags
from concretize.core.options import Option, declared

_METAVARS = {int: "N", float: "X", str: "TEXT"}


def _metavar(option: Option, kind: type) -> str | None:
    if option.is_path:
        return "PATH"
    return "MODEL" if isinstance(option.type, ForwardRef) else _METAVARS.get(kind)


def _parameter(name: str, option: Option) -> inspect.Parameter:
    kinds = get_args(option.type) or (option.type,)
    kind: Any = next((kind for kind in (bool, int, float) if kind in kinds), str)
    info = typer.Option(
        option.flag,
        help=option.text(),
        metavar=option.metavar or _metavar(option, kind),
        rich_help_panel=option.heading,
    )
    annotation = Annotated[(list[kind] if option.repeatable else kind) | None, info]  # type: ignore[valid-type]
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)


def with_flags(command: Callable[..., None]) -> Callable[..., None]:
    """`command` with the signature that typer should see."""
    own = inspect.signature(command).parameters
    groups = {name: declared(p.annotation) for name, p in own.items() if is_typeddict(p.annotation)}
    typed = next((own[name].annotation for name in groups), None)
    groups |= {name: ModelFlags.options() for name, p in own.items() if p.annotation is ModelFlags}
    shown = {name: parameter for name, parameter in own.items() if name not in groups}
    for name, options in groups.items():
        groups[name] = {key: option for key, option in options.items() if option.flag and key not in shown}
        shown |= {key: _parameter(key, option) for key, option in groups[name].items()}

    @functools.wraps(command)
    def call(**given: Any) -> None:
        for name, options in groups.items():
            values = {key: value for key in options if (value := given.pop(key)) is not None}
            given[name] = ModelFlags(values, typed) if own[name].annotation is ModelFlags else values
        command(**given)

    call.__signature__ = inspect.Signature([p.replace(kind=p.KEYWORD_ONLY) for p in shown.values()])  # type: ignore[attr-defined]
    call.__annotations__ = {name: parameter.annotation for name, parameter in shown.items()}
    return call


class CommandWithHeadings(TyperCommand):
    """Typer prints headings only in boxes, which are slow to draw and hard to search."""

    def format_options(self, ctx: Any, formatter: Any) -> None:
        sections: dict[str, list[tuple[str, str]]] = {"Arguments": [], "Options": []}
        for parameter in self.get_params(ctx):
            if record := parameter.get_help_record(ctx):
                usual = "Arguments" if parameter.param_type_name == "argument" else "Options"
                sections.setdefault(getattr(parameter, "rich_help_panel", None) or usual, []).append(record)
        for title, records in sections.items():
            if records:
                with formatter.section(title):
                    formatter.write_dl(records)
