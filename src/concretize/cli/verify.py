"""`concretize verify`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from concretize.core.errors import InputError

_EXIT = {"same": 0, "different": 1, "unreadable": 2, "undecided": 3}


class MatchMode(StrEnum):
    MEANING = "meaning"
    STRICT = "strict"


def command(
    template: Annotated[
        Path, typer.Argument(help="A template: Z3 code, SMT-LIB, DIMACS, or one row of JSON Lines.")
    ],
    candidate: Annotated[
        Path, typer.Argument(help="Z3 code, a model's whole reply, or your own .smt2 or .cnf file.")
    ],
    rename: Annotated[
        bool, typer.Option("--rename", help="Look for a bijection between the variables, and print it.")
    ] = False,
    match: Annotated[
        MatchMode, typer.Option(help="'strict' compares simplified syntax, as the paper does.")
    ] = MatchMode.MEANING,
) -> None:
    """Say whether Z3 code states a template's constraints, without running it.

    Exit status: 0 same; 1 different; 2 unreadable; 3 undecided.
    """
    from concretize.api.verify import verify
    from concretize.core.files import read_text
    from concretize.data.templates import read_template_code

    # Only a file's name sends a candidate to another parser, so that a model's reply cannot choose one.
    is_logic = candidate.suffix.lower() in (".smt2", ".smt", ".cnf")
    codes = (
        read_template_code(template),
        read_template_code(candidate) if is_logic else read_text(candidate, errors="replace"),
    )
    try:
        verdict = verify(*codes, rename=rename, match=match.value)
    except InputError as error:
        raise InputError(f"{template}: {error}") from None
    if verdict.status == "unreadable":
        print("unreadable")
        raise InputError(f"{candidate}: {verdict.reason}; correct the code")
    print(f"{verdict.status}: {verdict.reason}" if verdict.reason else verdict.status)
    for label, lines in (("missing", verdict.missing), ("extra", verdict.extra)):
        for line in lines:
            print(f"  {label}: {line}")
    for ours, theirs in (verdict.mapping or {}).items():
        print(f"  {ours} -> {theirs}")
    raise typer.Exit(_EXIT[verdict.status])
