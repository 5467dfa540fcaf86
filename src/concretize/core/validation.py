"""Turns pydantic's findings into one line that names the place and the fix."""

from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from concretize.core.errors import InputError

M = TypeVar("M", bound=BaseModel)


def validated(kind: type[M], data: Any, where: str) -> M:
    """`data` as a `kind`. `where` names the file and row, or the option, that it came from."""
    try:
        return kind.model_validate(data)
    except ValidationError as error:
        first = error.errors()[0]
    # After a field, pydantic names the branch of a union that it tried.
    path = [str(part) for part in first["loc"]]
    field = ".".join(
        path[:1] + [part for part in path[1:] if part not in ("bool", "int", "str") and "[" not in part]
    )
    message = first["msg"].removeprefix("Value error, ")
    if "recursion" in first["type"]:
        raise InputError(f"{where}: '{path[0]}' is nested too deeply; flatten it")
    if first["type"] == "missing":
        raise InputError(f"{where}: '{field}' is missing; add it")
    if first["type"] == "too_short":
        message = f"it has too few entries; give at least {first['ctx']['min_length']}"
    if first["type"] == "extra_forbidden":
        known = f" (known: {', '.join(kind.model_fields)})" if len(first["loc"]) == 1 else ""
        raise InputError(f"{where}: '{field}' is not a setting; correct or remove it{known}")
    if not field:
        raise InputError(f"{where}: {message}")
    raise InputError(f"{where}: correct '{field}': {message[:1].lower()}{message[1:]}")
