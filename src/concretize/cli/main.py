"""The entry point: gathers the commands, and turns errors into one line and an exit status."""

import errno
import functools
import importlib
import re
import signal
import sys
from collections.abc import Callable
from typing import Annotated, Any, NoReturn

import typer

from concretize.cli.flags import CommandWithHeadings, with_flags
from concretize.core.errors import ConcretizeError, Unfinished
from concretize.core.version import VERSION

# Each module has a function `command`, or a dict `COMMANDS` of subcommands under its own docstring.
COMMANDS = [
    "demo",
    "run",
    "generate",
    "build",
    "eval",
    "report",
    "compare",
    "verify",
    "vocabulary",
    "diagnose",
    "ladder",
    "train",
    "suite",
    "explain",
    "diversity",
    "study",
    "export",
]

_OUT_OF_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)

_INTERRUPTED = 130


def _print_version(asked: bool) -> None:
    if asked:
        print(f"concretize {VERSION}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Does a language model follow the logic of a problem, or its wording?

    Exit status: 0 done; 1 a check said no; 2 bad input; 3 work is left, and the same command continues it.
    """


def _listed_only(command: Callable[..., None]) -> Callable[..., None]:
    def stand_in() -> None: ...

    stand_in.__doc__ = command.__doc__
    return stand_in


def _summary(documented: object) -> str:
    """The first sentence of a docstring, for a list of commands. Typer would cut it short."""
    return re.split(r"(?<=\.)\s", documented.__doc__ or "")[0]


@functools.cache
def command_line(*names: str) -> Any:
    """The commands `names`, with their flags. With none, all commands are listed without flags, which is quick."""
    app = typer.Typer(callback=_root, no_args_is_help=True, add_completion=False, rich_markup_mode=None)
    prepared = with_flags if names else _listed_only
    for name in names or COMMANDS:
        module = importlib.import_module(f"concretize.cli.{name}")
        if hasattr(module, "command"):
            app.command(name, cls=CommandWithHeadings, short_help=_summary(module.command))(
                prepared(module.command)
            )
            continue
        group = typer.Typer(no_args_is_help=True, help=module.__doc__)
        for subname, command in module.COMMANDS.items():
            group.command(subname, cls=CommandWithHeadings, short_help=_summary(command))(prepared(command))
        app.add_typer(group, name=name, short_help=_summary(module))
    return typer.main.get_command(app)


def _stop(message: str, status: int) -> NoReturn:
    """One line, and one more for each indented item, with nothing that a terminal would obey."""
    lines = ("".join(c if c.isprintable() else " " for c in line) for line in message.split("\n  "))
    print(*lines, sep="\n  ", file=sys.stderr)
    sys.exit(status)


def main(arguments: list[str] | None = None) -> None:
    if arguments is None:
        arguments = sys.argv[1:]
        # A scheduler's SIGTERM stops any command as Ctrl-C does, with its scratch files removed.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
    first = next((word for word in arguments if word != "--"), None)
    try:
        status = command_line(*[name for name in COMMANDS if name == first]).main(
            arguments, prog_name="concretize", standalone_mode=False
        )
    except typer.TyperException as error:
        message = error.format_message()
        if message.startswith("Usage:"):  # no command was named
            print(message, file=sys.stderr)
            sys.exit(2)
        _stop(f"error: {message.rstrip('.')}; see --help", 2)
    except Unfinished as error:
        _stop(f"unfinished: {error}", error.exit_status)
    except ConcretizeError as error:
        _stop(f"error: {error}", error.exit_status)
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        out_of_room = error.errno in _OUT_OF_ROOM
        fix = "free some space and run the same command again" if out_of_room else "check the path and rights"
        _stop(f"error: {place}{error.strerror or error}; {fix}", 3 if out_of_room else 2)
    if status == _INTERRUPTED:
        _stop("unfinished: interrupted; run the same command again", Unfinished.exit_status)
    sys.exit(status or 0)
