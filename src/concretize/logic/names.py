"""Meaningful ("telling") names, such as `eligible`, and their replacement by neutral ones, such as `b1`.

Telling names help a model with the code. If the story is about something else, that help is part of the gap.
"""

import re
from collections import Counter
from collections.abc import Mapping

from concretize.logic.problem import Enumeration, Problem
from concretize.logic.terms import Node, Term, substituted

_WORD = re.compile(r"[^\W\d_]+")
_PLACEHOLDERS = frozenset({"mod", "var", "val", "value", "bool", "int", "lit", "sort", "enum"})
_PREFIXES = {"bool": "b", "int": "x", "enum": "e"}


def _is_telling(name: str) -> bool:
    """A word has three letters or more, or is in a script where one or two characters make a word."""
    words = (word for word in _WORD.findall(name) if word.lower() not in _PLACEHOLDERS)
    return any(len(word) > 2 or max(word) >= "\u3040" for word in words)


def telling_names(problem: Problem) -> list[str]:
    """The names of variables, enumerations and values that hold a word."""
    names = [name for _, name in problem.variables]
    names += [name for enum in problem.enumerations for name in (enum.name, *enum.values)]
    return [name for name in dict.fromkeys(names) if _is_telling(name)]


def renamed(
    problem: Problem, names: Mapping[str, str], sorts: Mapping[Enumeration, Enumeration] | None = None
) -> Problem:
    """The problem with these variables renamed, and each enumeration in `sorts` replaced value by value."""
    sorts = sorts or {}
    leaves: dict[Node, Term] = {
        (sort, name): (sort, names.get(name, name)) for sort, name in problem.variables
    }
    for old, new in sorts.items():
        leaves |= zip(old.terms(), new.terms(), strict=True)
    return Problem(
        tuple(substituted(variable, leaves) for variable in problem.variables),
        tuple(substituted(term, leaves) for term in problem.constraints),
        {names.get(name, name): sorts.get(enum, enum) for name, enum in problem.enums.items()},
    )


def neutral_renaming(problem: Problem) -> tuple[dict[str, str], dict[Enumeration, Enumeration]]:
    """Arguments for `renamed`: variables become `b1`, `x1` or `e1`, enumerations `S1` and their values `v1`."""
    numbers = Counter[str]()

    def numbered(prefix: str) -> str:
        numbers[prefix] += 1
        return f"{prefix}{numbers[prefix]}"

    names = {name: name if name == "MOD" else numbered(_PREFIXES[sort]) for sort, name in problem.variables}
    sorts = {
        enum: Enumeration(numbered("S"), tuple(numbered("v") for _ in enum.values))
        for enum in problem.enumerations
    }
    return names, sorts
