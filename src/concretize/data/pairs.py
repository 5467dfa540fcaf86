"""Files of pairs. Every row is checked before a call is paid for, since a wrong key gives a wrong number."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from concretize.core.errors import InputError
from concretize.core.files import PathLike, read_jsonl
from concretize.core.records import Pair, Solution
from concretize.core.seeds import digest
from concretize.core.validation import validated
from concretize.logic.problem import Problem, violated
from concretize.logic.reader import Unreadable, read_code
from concretize.logic.solver import Undecided, solutions

EASY = "easy"


def beside(pairs: Path, name: str) -> Path:
    """A file that a build keeps next to its output, such as `pairs.rejected.jsonl`."""
    return pairs.with_name(f"{pairs.name.removesuffix('.jsonl')}.{name}")


def fingerprint(pair: Pair) -> str:
    """All that a result depends on."""
    return digest(pair.family, pair.code, pair.content, list(pair.definitions.items()), pair.solution)


def read_pairs(source: PathLike | Iterable[Pair], *, with_easy: bool = False) -> list[Pair]:
    return list(iter_pairs(source, with_easy=with_easy))


def iter_pairs(source: PathLike | Iterable[Pair], *, with_easy: bool = False) -> Iterator[Pair]:
    """The pairs of a file, or those given. `with_easy` adds the tellings that its build rejected as easy."""
    rows: Iterable[tuple[str, Any]]
    if isinstance(source, str | os.PathLike):
        name, rows = str(source), _rows(Path(source), with_easy)
    else:
        name, rows = "pairs", ((f"pair {number}", pair) for number, pair in enumerate(source, start=1))
    ids: set[str] = set()
    for where, row in rows:
        if isinstance(row, dict) and "code" in row and not {"content", "definitions"} & row.keys():
            raise InputError(f"{where}: is a template with no 'content'; make pairs with build --templates")
        pair = validated(Pair, row, where)
        if problem := _fault(pair):
            raise InputError(f"{where}: {problem}")
        if pair.id in ids:
            raise InputError(f"{where}: the id {pair.id!r} is used twice; give each pair its own")
        ids.add(pair.id)
        yield pair
    if not ids:
        raise InputError(f"{name}: holds no pairs; make some with concretize build")


def _rows(path: Path, with_easy: bool) -> Iterator[tuple[str, dict[str, Any]]]:
    yield from ((f"{path}, line {number}", row) for number, row in read_jsonl(path))
    rejected = beside(path, "rejected.jsonl")
    if with_easy and rejected.is_file():
        for number, row in read_jsonl(rejected):
            if row.get("stage") == EASY:
                yield f"{rejected}, line {number}", row


def _fault(pair: Pair) -> str | None:
    try:
        problem = read_code(pair.code)
    except Unreadable as error:
        return f"its code is unreadable ({error}); correct it"
    sorts = {name: "bool" if isinstance(value, bool) else "int" for name, value in pair.solution.items()}
    declared = {name: sort for sort, name in problem.variables}
    if odd := sorted({name for name, _ in sorts.items() ^ declared.items()}):
        return (
            f"its solution and its code disagree on the variable {odd[0]}; give each one a value of its sort"
        )
    if violated(problem, pair.solution):
        return "its solution breaks its code's constraints; correct one of the two"
    if undefined := [name for name in pair.solution if not pair.definitions.get(name, "").strip()]:
        return f"its definitions lack {undefined[0]}; define every variable"
    # A build has solved its own pairs already, and that is slow for large ones.
    return _second_solution(problem, pair.solution) if pair.made is None else None


def _second_solution(problem: Problem, solution: Solution) -> str | None:
    with suppress(Undecided):
        for other in solutions(problem, over=solution):
            if name := next((name for name in solution if other[name] != solution[name]), None):
                return (
                    f"its code has more than one solution ({name} may also be {other[name]}); "
                    f"add a constraint that settles {name}"
                )
    return None
