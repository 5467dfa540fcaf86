"""The paper's comparison (Algorithms 2, 4 and 6): each constraint simplified by Z3, with sorted arguments.

It departs from the paper only in where the constraints come from: the reader, and not `exec`.
"""

from typing import Any

from concretize.logic.matching.canonical import line_of, with_integers
from concretize.logic.reader.state import Program
from concretize.logic.smt import Z3Session
from concretize.logic.work import Undecided, WorkLimit

_UNORDERED = frozenset({"and", "or", "+", "*", "=", "distinct", "xor"})


def _key(formula: Any, holds: bool, work: WorkLimit) -> str:
    """Text for a simplified formula or its opposite, with `not` pushed through `and` and `or`."""
    work.spend(100)
    name, children = formula.decl().name(), formula.children()
    if name == "not":
        return _key(children[0], not holds, work)
    if name in ("and", "or"):
        op = "and" if (name == "and") == holds else "or"
        return f"({op} {' '.join(sorted({_key(child, holds, work) for child in children}))})"
    parts = [_key(child, True, work) for child in children]
    text = (
        f"({name} {' '.join(sorted(parts) if name in _UNORDERED else parts)})" if parts else formula.sexpr()
    )
    return text if holds else f"(not {text})"


def _keys(program: Program, session: Z3Session) -> list[str]:
    formulas = session.formulas(stated.term for stated in program.stated)
    try:
        return [_key(session.z3.simplify(f, sort_sums=True), True, session.work) for f in formulas]
    except (RecursionError, session.z3.Z3Exception):
        raise Undecided("a constraint is too deeply nested to simplify") from None


def compare_syntax(
    template: Program, candidate: Program, work: WorkLimit
) -> tuple[tuple[str, ...], tuple[str, ...], int]:
    """The missing lines, the extra lines, and how many constraints both sides have."""
    session, programs = Z3Session(work, as_written=True), (template, with_integers(candidate))
    ours, theirs = (dict(zip(_keys(p, session), p.stated, strict=True)) for p in programs)
    missing = tuple(line_of(stated) for key, stated in ours.items() if key not in theirs)
    extra = tuple(line_of(stated) for key, stated in theirs.items() if key not in ours)
    return missing, extra, len(ours.keys() & theirs.keys())
