"""Reads templates from a user's files: JSON Lines, Z3 Python, SMT-LIB, DIMACS CNF, or a folder of these.

Each is checked to have exactly one solution, unless any solution is accepted. Python is read, never run.
"""

import re
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

from concretize.core.errors import InputError
from concretize.core.files import PathLike, open_text, read_jsonl, read_text
from concretize.core.records import Solution, Template, Value
from concretize.core.seeds import digest
from concretize.core.validation import validated
from concretize.logic.dimacs import read_dimacs
from concretize.logic.layout import lay_out
from concretize.logic.matching.canonical import form_of
from concretize.logic.names import neutral_renaming, renamed, telling_names
from concretize.logic.printer import to_code
from concretize.logic.problem import Problem, satisfies
from concretize.logic.reader import Unreadable, read_code
from concretize.logic.smtlib import read_smtlib
from concretize.logic.solution_count import count_solutions
from concretize.logic.solver import Undecided, solutions

# How each kind of file is read. None stands for rows of JSON Lines.
_Reader = Callable[[str], Problem] | None
_READERS: dict[str, _Reader] = {
    ".py": read_code,
    **dict.fromkeys((".smt2", ".smt"), read_smtlib),
    **dict.fromkeys((".cnf", ".dimacs"), read_dimacs),
    **dict.fromkeys((".jsonl", ".ndjson")),
}
_DIMACS_LINE = re.compile(r"^[ \t]*+(?:p[ \t]++cnf\b|-?\d[-\d \t]*+$)", re.MULTILINE)
_MAX_FILE = 1_000_000
_SHOWN = 12


@contextmanager
def _located(where: str) -> Iterator[None]:
    try:
        yield
    except Unreadable as error:
        place = f"{where}, line {error.line}" if error.line else where
        advice = "save it as UTF-8" if "\ufffd" in error.reason else "correct or simplify it"
        fix = "" if "; " in error.reason else f"; {advice}"
        raise InputError(f"{place}: cannot be read: {error.reason}{fix}") from None
    except Undecided as error:
        raise InputError(f"{where}: cannot be checked: {error}; make it smaller, or give ranges") from None


def _shown(values: Mapping[str, Value], names: list[str]) -> str:
    listed = ", ".join(f"{name}={values[name]}" for name in names[:_SHOWN])
    return f"({listed}{', ...' if len(names) > _SHOWN else ''})"


def _only_solution(problem: Problem, where: str, over: Collection[str] | None = None) -> Solution:
    found = solutions(problem, over=over)
    if not found:
        raise InputError(f"{where}: has no solution; remove or correct a constraint, or pass --any-solution")
    if len(found) > 1:
        first, second = found
        differing = [name for name in first if first[name] != second[name]]
        names = list(first) if len(first) <= _SHOWN else differing + [n for n in first if n not in differing]
        raise InputError(
            f"{where}: has more than one solution, such as {_shown(first, names)} and "
            f"{_shown(second, names)}; add a constraint that settles {differing[0]}, or pass --any-solution"
        )
    return found[0]


def _any_solution(problem: Problem, where: str, witness: Solution) -> dict[str, Any]:
    """The fields of a template that may have several solutions or none."""
    if witness and not satisfies(problem, witness):
        raise InputError(f"{where}: 'solution' is not a solution of the code; correct it or leave it out")
    witness = witness or next(iter(solutions(problem, 1)), {})
    return {"solution": witness, "any_solution": True, "solution_count": count_solutions(problem)}


def _check_solution(problem: Problem, stated: Solution, where: str) -> None:
    declared = {name for _, name in problem.variables}
    if unknown := sorted(stated.keys() - declared):
        raise InputError(f"{where}: 'solution' has {unknown[0]!r}, which the code lacks; remove it")
    # Only an auxiliary multiple, or a variable in no constraint, may be left out.
    if declared - stated.keys() and (left := {v[1] for v in form_of(problem).variables} - stated.keys()):
        raise InputError(f"{where}: 'solution' lacks {min(left)!r}; add it")
    for name, value in _only_solution(problem, where, stated).items():
        if value != stated[name] or type(value) is not type(stated[name]):
            raise InputError(
                f"{where}: 'solution' says {name}={stated[name]}, but the code gives {value}; correct one of them"
            )


def _problem(code: str, where: str) -> Problem:
    problem = read_code(code)
    if not problem.variables:
        raise InputError(f"{where}: has no variables; declare them with Bool, Int or EnumSort")
    return problem


def _from_row(row: dict[str, Any], where: str, any_solution: bool) -> Template:
    if any_solution or row.get("any_solution") is True:
        row = row | {"solution": row.get("solution") or {}, "any_solution": True}
    template = validated(Template, row, where)
    with _located(f"{where}, 'code'"):
        problem = _problem(template.code, where)
        if template.any_solution:
            return validated(Template, row | _any_solution(problem, where, template.solution), where)
        _check_solution(problem, template.solution, where)
    return template


def _text(path: Path, errors: str = "replace") -> str:
    """A comment may be in any encoding, since what cannot be decoded is replaced."""
    return read_text(path, limit=_MAX_FILE, errors=errors)


def _printed(path: Path, read: Callable[[str], Problem]) -> str:
    with _located(str(path)):
        problem = read(text := _text(path))
        # Two strings of Python that differ only in what was replaced, such as a dict's keys, have become one.
        if "\ufffd" in repr((problem.variables, problem.enumerations)) or (
            read is read_code and "\ufffd" in text and problem != read(_text(path, "backslashreplace"))
        ):
            raise InputError(f"{path}: has a name that is not UTF-8 text; save it as UTF-8")
        return to_code(lay_out(problem))


def _from_logic(path: Path, name: str, read: Callable[[str], Problem], any_solution: bool) -> Template:
    code, where = _printed(path, read), str(path)
    with _located(f"{path}, written out"):
        problem = _problem(code, where)
    with _located(where):
        solved = (
            _any_solution(problem, where, {})
            if any_solution
            else {"solution": _only_solution(problem, where)}
        )
    sorts = [sort for sort, _ in problem.variables]
    size = f"{sorts.count('int')}i{sorts.count('bool')}b" + f"{len(problem.enums)}e" * bool(problem.enums)
    stem = re.sub(r"[^\w.-]+", "-", name)
    return Template(id=f"{stem}-{digest(code)[:8]}", family="custom", size=size, code=code, **solved)


def _with_neutral_names(template: Template) -> Template:
    """The row's `original_names` gives what each new name of a variable or value stands for."""
    problem = read_code(template.code)
    if not telling_names(problem):
        return template
    names, sorts = neutral_renaming(problem)
    values = {old: dict(zip(old.values, new.values, strict=True)) for old, new in sorts.items()}
    row = template.row()
    row["code"] = to_code(renamed(problem, names, sorts))
    row["solution"] = {
        names[name]: values[problem.enums[name]][value] if isinstance(value, str) else value
        for name, value in template.solution.items()
    }
    row["original_names"] = {new: old for own in (names, *values.values()) for old, new in own.items()}
    if isinstance(definitions := row.get("definitions"), dict):
        # A story that came with the row still uses the old values, so its definitions must link the two.
        keys = {
            name: ", ".join(f"{v} for {old}" for old, v in values[e].items())
            for name, e in problem.enums.items()
        }
        row["definitions"] = {
            names.get(name, name): f"{text} (write {keys[name]})" if name in keys else text
            for name, text in definitions.items()
        }
    return Template(**row)


def _reader(path: Path) -> _Reader:
    """By the file's ending, or else by how it starts. A pipe, which cannot be read twice, holds rows."""
    if path.suffix.lower() in _READERS or not path.is_file():
        return _READERS.get(path.suffix.lower())
    with open_text(path, errors="replace") as file:
        start = file.read(100_000).lstrip()
    if start[:1] in ("{", "[", ""):
        return None
    return read_smtlib if start[0] in "(;" else read_dimacs if _DIMACS_LINE.search(start) else read_code


def _files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    found = [
        file
        for file in path.rglob("*")
        if file.suffix.lower() in _READERS
        and not any(part.startswith((".", "__")) for part in file.relative_to(path).parts)
        and not file.is_dir()
    ]
    return sorted(found, key=Path.as_posix)


@contextmanager
def _reported(skip: Callable[[str], object] | None) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        if skip is None:
            raise
        skip(str(error))


def read_templates(
    path: PathLike,
    *,
    any_solution: bool = False,
    neutral_names: bool = False,
    skip: Callable[[str], object] | None = None,
    check: Callable[[Template], object] | None = None,
) -> Iterator[Template]:
    """Each template in turn. A file of logic is one template, of the family `custom`, printed afresh.

    With `skip`, a bad file or row is left out and its error message is passed to `skip`. Without it, a folder is
    checked whole before its first template is given, and one error names all that is bad in it. `check` refuses a
    template by raising `InputError`.
    """
    path, seen, errors = Path(path), set[str](), list[str]()
    report = errors.append if skip or path.is_dir() else None

    def accepted(template: Template, where: str) -> Template:
        if template.id in seen:
            raise InputError(f"{where}: the id {template.id!r} is used twice; give each template its own")
        template = _with_neutral_names(template) if neutral_names else template
        try:
            if check:
                check(template)
        except InputError as error:
            raise InputError(f"{where}: {error}") from None
        seen.add(template.id)
        return template

    def each() -> Iterator[Template]:
        for file in _files(path):
            with _reported(report):
                if read := _reader(file):
                    name = file.relative_to(path if file != path else file.parent).with_suffix("").as_posix()
                    yield accepted(_from_logic(file, name, read, any_solution), str(file))
                    continue
                for number, row in read_jsonl(file):
                    with _reported(report):
                        where = f"{file}, line {number}"
                        yield accepted(_from_row(row, where, any_solution), where)

    templates = list(each()) if report else each()
    if errors and not (skip and seen):
        fix = "correct them, or pass --skip-bad" if seen else "correct them"
        raise InputError(
            "\n  ".join([f"{path}: {len(errors)} of its templates cannot be used; {fix}", *errors])
        )
    for message in errors:
        assert skip
        skip(message)
    yield from templates
    if not seen:
        raise InputError(f"{path}: holds no templates; give .jsonl, .py, .smt2 or .cnf files")


def read_template_code(path: Path) -> str:
    """The code of the one template in a file. Python is given as it was written, and need not have one solution."""
    read = _reader(path)
    if read is read_code or (read is None and path.suffix.lower() not in _READERS and not path.is_file()):
        return _text(path)
    if read:
        return _printed(path, read)
    first, *others = islice(read_templates(path), 2)
    if others:
        raise InputError(f"{path}: holds several templates; give a file with one")
    return first.code
