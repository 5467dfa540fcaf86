"""Whether the solution of a model's code is the known solution of a real puzzle.

The model chooses its own variables, so each of the solution's names is looked for in a variable's name, then in
its definition. If that fails, the variables are taken in the order of their declaration.
"""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

from concretize.core.records import Solution, Value
from concretize.puzzles.grader import read_solution

KnownSolution = Mapping[str, Any] | Sequence[Any] | str | None

# Knights and Knaves records True for a knight. A variable that says "X is a knave" holds the opposite.
_ROLE = re.compile(
    r"\b(not (?:an? )?)?(?:(knight|truth\w*)|knave|liar|(?:lies|lying)(?! (?:in|on|at|under)\b))\b"
)


def known_solution(solution: KnownSolution, names: Sequence[str] | None = None) -> Solution | None:
    """A dict, a list in the order of `names`, or the JSON text of either. Other text gives None."""
    try:
        values: Any = json.loads(solution) if isinstance(solution, str) else solution
    except (ValueError, RecursionError):
        return None
    if hasattr(values, "tolist"):  # pandas reads a parquet list as an array
        values = values.tolist()
    if isinstance(values, list | tuple):
        keys = (
            names
            if names is not None and len(names) == len(values)
            else map("#{}".format, range(len(values)))
        )
        values = dict(zip(keys, values, strict=True))
    return (read_solution(values) or None) if isinstance(values, Mapping) else None


def _words(text: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).casefold()))


def _first_named(text: str, names: Sequence[str]) -> str | None:
    places = {name: f" {_words(text)} ".find(f" {_words(name)} ") for name in names}
    return min((name for name in names if places[name] >= 0), key=places.__getitem__, default=None)


def _says_knight(text: str) -> bool | None:
    if not (role := _ROLE.search(words := _words(text))):
        return None
    before = words[: role.start()].split()
    return bool(role[1]) ^ bool(role[2]) ^ ("false" in before and "true" not in before)


def _same(value: Value, meaning: str, name: str, known: Value) -> bool:
    """Whether a variable's value says what the known one does. Either may speak of the opposite role."""
    knight = _says_knight(value if isinstance(value, str) else meaning)
    if knight is None or not isinstance(known, bool):
        return value == known
    return (bool(value) == knight) == (known == (_says_knight(name) is not False))


def agrees(found: Solution, definitions: Mapping[str, str], known: Solution) -> bool:
    """`found` is the code's solution, and `definitions` says what its variables mean."""
    names = list(known)
    variables: dict[str | None, str] = {}
    for texts in ({variable: variable for variable in found}, definitions):
        for variable, text in texts.items():
            if variable in found and variable not in variables.values():
                variables.setdefault(_first_named(text, names), variable)
        variables.pop(None, None)
    if len(variables) < len(known):
        if len(found) != len(known):
            return False
        variables = dict(zip(names, found, strict=True))
    return all(
        _same(found[variable], f"{definitions.get(variable, '')} {variable}", name or "", known[name or ""])
        for name, variable in variables.items()
    )
