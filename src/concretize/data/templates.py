"""Reads templates from a user's files: JSON Lines, Z3 Python, DIMACS CNF, or a folder of these.

Each is checked to have exactly one solution. Python is read, never run.
"""

import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from importlib.util import decode_source
from pathlib import Path

from concretize.core.errors import InputError
from concretize.core.files import PathLike, open_text, read_jsonl, read_text
from concretize.core.records import Solution, Template
from concretize.core.seeds import digest
from concretize.core.validation import validated
from concretize.logic.dimacs import read_dimacs
from concretize.logic.layout import lay_out
from concretize.logic.matching.canonical import form_of
from concretize.logic.printer import to_code
from concretize.logic.problem import Problem
from concretize.logic.reader import Unreadable, read_code
from concretize.logic.solver import Undecided, solutions

_KINDS = {".py": "python", ".cnf": "dimacs", ".dimacs": "dimacs", ".jsonl": "rows", ".ndjson": "rows"}
_MAX_FILE = 1_000_000
_SHOWN = 12


@contextmanager
def _located(where: str) -> Iterator[None]:
    try:
        yield
    except Unreadable as error:
        place = f"{where}, line {error.line}" if error.line else where
        raise InputError(f"{place}: cannot be read: {error.reason}; correct or simplify it") from None
    except Undecided as error:
        raise InputError(f"{where}: cannot be checked: {error}; make it smaller, or give ranges") from None


def _shown(values: Mapping[str, bool | int], names: list[str]) -> str:
    listed = ", ".join(f"{name}={values[name]}" for name in names[:_SHOWN])
    return f"({listed}{', ...' if len(names) > _SHOWN else ''})"


def _only_solution(problem: Problem, where: str, over: Collection[str] | None = None) -> Solution:
    if not problem.variables:
        raise InputError(f"{where}: has no variables; declare them with Bool or Int")
    found = solutions(problem, over=over)
    if not found:
        raise InputError(f"{where}: has no solution; remove or correct a constraint")
    if len(found) > 1:
        first, second = found
        differing = [name for name in first if first[name] != second[name]]
        names = list(first) if len(first) <= _SHOWN else differing + [n for n in first if n not in differing]
        raise InputError(
            f"{where}: has more than one solution, such as {_shown(first, names)} and "
            f"{_shown(second, names)}; add a constraint that settles {differing[0]}"
        )
    return found[0]


def _check(template: Template, where: str) -> None:
    with _located(f"{where}, 'code'"):
        problem = read_code(template.code)
        stated, declared = template.solution, {name for _, name in problem.variables}
        if unknown := sorted(stated.keys() - declared):
            raise InputError(f"{where}: 'solution' has {unknown[0]!r}, which the code lacks; remove it")
        # Only an auxiliary multiple, or a variable in no constraint, may be left out.
        if declared - stated.keys() and (left := {v[1] for v in form_of(problem).variables} - stated.keys()):
            raise InputError(f"{where}: 'solution' lacks {min(left)!r}; add it")
        solution = _only_solution(problem, where, stated)
    for name, value in solution.items():
        if value != stated[name] or type(value) is not type(stated[name]):
            raise InputError(
                f"{where}: 'solution' says {name}={stated[name]}, but the code gives {value}; correct one of them"
            )


def _rows(path: Path) -> Iterator[tuple[str, Template]]:
    for number, row in read_jsonl(path):
        where = f"{path}, line {number}"
        template = validated(Template, row, where)
        _check(template, where)
        yield where, template


def _text(path: Path, kind: str) -> str:
    """Old DIMACS files have Latin-1 in their comments, and a Python file may name its own encoding."""
    try:
        return read_text(path, limit=_MAX_FILE)
    except InputError:
        with suppress(OSError, SyntaxError, ValueError, LookupError):
            if (
                path.is_file()
                and path.stat().st_size <= _MAX_FILE
                and b"\0" not in (data := path.read_bytes())
            ):
                return (
                    "\n".join(line.decode("latin-1") for line in data.splitlines())
                    if kind == "dimacs"
                    else decode_source(data)
                )
        raise


def _custom(path: Path, name: str, kind: str) -> Template:
    text = _text(path, kind)
    with _located(str(path)):
        code = to_code(lay_out(read_dimacs(text) if kind == "dimacs" else read_code(text)))
    with _located(f"{path}, written out"):
        problem = read_code(code)
    with _located(str(path)):
        solution = _only_solution(problem, str(path))
    integers = sum(sort == "int" for sort, _ in problem.variables)
    stem = re.sub(r"[^\w.-]+", "-", name)
    size = f"{integers}i{len(problem.variables) - integers}b"
    return Template(id=f"{stem}-{digest(code)[:8]}", family="custom", size=size, code=code, solution=solution)


def _kind(path: Path) -> str:
    """By the file's ending, or else by how it starts. A pipe, which cannot be read twice, holds rows."""
    if path.suffix.lower() in _KINDS or not path.is_file():
        return _KINDS.get(path.suffix.lower(), "rows")
    with open_text(path) as file:
        start = file.read(100_000).lstrip()
    if start[:1] in ("{", "[", ""):
        return "rows"
    return (
        "dimacs" if re.search(r"^[ \t]*+(?:p[ \t]++cnf\b|-?\d[-\d \t]*+$)", start, re.MULTILINE) else "python"
    )


def _files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    found = [
        file
        for file in path.rglob("*")
        if file.suffix.lower() in _KINDS
        and not any(part.startswith((".", "__")) for part in file.relative_to(path).parts)
        and not file.is_dir()
    ]
    return sorted(found, key=Path.as_posix)


def read_templates(path: PathLike) -> Iterator[Template]:
    """Each template in turn. A file of logic is one template, of the family `custom`, printed afresh."""
    path = Path(path)
    seen: set[str] = set()
    for file in _files(path):
        name = (file.relative_to(path) if file != path else Path(file.name)).with_suffix("").as_posix()
        kind = _kind(file)
        for where, template in _rows(file) if kind == "rows" else [(str(file), _custom(file, name, kind))]:
            if template.id in seen:
                raise InputError(f"{where}: the id {template.id!r} is used twice; give each template its own")
            seen.add(template.id)
            yield template
    if not seen:
        raise InputError(f"{path}: holds no templates; give .jsonl, .py or .cnf files")
