"""Files of pairs. Every row is checked before a call is paid for, since a wrong key gives a wrong number."""

import functools
import json
import os
import sys
import zlib
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from concretize.core.errors import InputError
from concretize.core.files import PathLike, read_jsonl
from concretize.core.records import Pair, Solution, Template
from concretize.core.seeds import digest
from concretize.core.validation import validated
from concretize.logic.problem import Problem, satisfies
from concretize.logic.reader import Unreadable, read_code
from concretize.logic.solver import Undecided, solutions

EASY = "easy"
# The family of a user's own problems, and the name of the set that they count in when their sizes are joined.
CUSTOM = "custom"
_SMALL_SET = 10


def beside(pairs: Path, name: str) -> Path:
    """A file that a build keeps next to its output, such as `pairs.rejected.jsonl`."""
    return pairs.with_name(f"{pairs.name.removesuffix('.jsonl')}.{name}")


def fingerprint(pair: Pair) -> str:
    """A digest of the fields that a pair's results depend on."""
    return digest(
        pair.family, pair.code, pair.content, list(pair.definitions.items()), pair.solution, pair.any_solution
    )


def may_join_other_sizes(pair: Pair) -> bool:
    """Whether the pair is a user's own problem, in no named set and not kept for being hard."""
    return pair.family == CUSTOM and not pair.set and not (pair.difficulty and pair.difficulty.filtered)


def are_too_small_apart(sizes: Collection[int]) -> bool:
    """Whether sets of a user's own problems with so many pairs each are reported as one set."""
    return len(sizes) > 1 and sum(sizes) < _SMALL_SET * len(sizes)


class PackedPairs(Sequence[Pair]):
    """Pairs kept compressed, at about a tenth of the memory that the objects take."""

    def __init__(self, pairs: Iterable[Pair] = ()) -> None:
        self.ids: list[str] = []
        self.sets: list[str] = []
        self._rows: list[bytes] = []
        for pair in pairs:
            self.append(pair)

    def append(self, pair: Pair) -> None:
        self.ids.append(pair.id)
        self.sets.append(sys.intern(pair.set_name))
        self._rows.append(zlib.compress(json.dumps(pair.row()).encode(), 1))

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, index: Any) -> Any:
        return _unpacked(self._rows[index])


@functools.lru_cache(maxsize=256)
def _unpacked(row: bytes) -> Pair:
    return Pair.model_validate(json.loads(zlib.decompress(row)))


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


def variables_of(template: Template) -> Collection[str]:
    """The names that an answer gives values to. It is the solution itself where there is one."""
    return template.solution or [name for _, name in read_code(template.code).variables]


def undefined_variable(pair: Pair) -> str | None:
    return next((name for name in variables_of(pair) if not pair.definitions.get(name, "").strip()), None)


def _fault(pair: Pair) -> str | None:
    try:
        problem = read_code(pair.code)
    except Unreadable as error:
        return f"its code is unreadable ({error}); correct it"
    if (pair.solution and not satisfies(problem, pair.solution)) or pair.solution.keys() - {
        name for _, name in problem.variables
    }:
        return _wrong_solution(problem, pair.solution)
    if undefined := undefined_variable(pair):
        return f"its definitions lack {undefined}; define every variable"
    # A build has solved its own pairs already, and that is slow for large ones.
    with suppress(Undecided):
        return _other_solution(problem, pair) if pair.made is None else None
    return None


def _wrong_solution(problem: Problem, solution: Solution) -> str:
    declared = {name: sort for sort, name in problem.variables}
    for name in sorted(declared.keys() | solution.keys()):
        alone = replace(problem, variables=((declared.get(name, ""), name),), constraints=())
        if not satisfies(alone, solution):
            return f"its solution and its code disagree on the variable {name}; give each one a value of its sort"
    return "its solution breaks its code's constraints; correct one of the two"


def _other_solution(problem: Problem, pair: Pair) -> str | None:
    if pair.any_solution:
        is_solvable = not pair.solution and solutions(problem, limit=1)
        return "its solution is empty, but its code has one; give any of them" if is_solvable else None
    for other in solutions(problem, over=pair.solution):
        if name := next((name for name, value in pair.solution.items() if other[name] != value), None):
            return (
                f"its code has more than one solution ({name} may also be {other[name]}); "
                f'add a constraint that settles {name}, or add "any_solution": true'
            )
    return None
