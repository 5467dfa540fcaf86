"""Scores a finished reply to a pair: its grade, whether its code is faithful, and why it missed.

Each function returns fields of a `Result`.
"""

from typing import Any

from concretize.core.records import Cause, Pair
from concretize.logic.matching.matcher import Verdict, match
from concretize.logic.problem import violated
from concretize.logic.reader import Unreadable, read_code, read_reply
from concretize.logic.solver import Undecided, solutions
from concretize.puzzles.grader import Grade, grade
from concretize.puzzles.parse_story import answer_text

_CAUSES: dict[str, Cause] = {
    "same": "unsolved",
    "different": "misunderstood",
    "unreadable": "format",
    "undecided": "unclassified",
}


def score_answer(pair: Pair, reply: str) -> dict[str, Any]:
    """Grades the reply's answer."""
    return _fields(pair, grade(reply, pair.solution))


def score_answer_and_code(pair: Pair, reply: str) -> dict[str, Any]:
    """Grades the reply's answer. Its code tells a misreading from a slip in solving."""
    return _fields(pair, grade(reply, pair.solution), match(pair.code, reply))


def score_code(pair: Pair, reply: str) -> dict[str, Any]:
    """Grades the solution of the reply's code."""
    graded, note = _solve_with_z3(pair, reply)
    return _fields(pair, graded, match(pair.code, reply), note)


def _fields(
    pair: Pair, graded: Grade, verdict: Verdict | None = None, note: str | None = None
) -> dict[str, Any]:
    fields: dict[str, Any] = {"status": graded.status, "answer": graded.answer, "note": note}
    if verdict:
        if verdict.status != "undecided":
            fields["faithful"] = verdict.status == "same"
        if verdict.status == "different":
            fields |= {"missing": verdict.missing, "extra": verdict.extra}
        elif verdict.status != "same":
            fields["note"] = note or verdict.reason
    if graded.status == "format_error":
        fields["cause"] = "format"
    elif graded.status == "wrong":
        fields["cause"] = _CAUSES[verdict.status] if verdict else "unclassified"
        if graded.answer:
            fields["violated"] = violated(read_code(pair.code), graded.answer)
    return fields


def _solve_with_z3(pair: Pair, reply: str) -> tuple[Grade, str | None]:
    """The `z3` method: the only solution of the model's code is its answer."""
    try:
        problem = read_reply(reply)
        declared = {name for _, name in problem.variables}
        found = solutions(problem, limit=2, over=[name for name in pair.solution if name in declared])
    except Unreadable as error:
        return Grade("format_error"), f"the code is unreadable: {error}"
    except Undecided:
        return Grade("format_error"), "Z3 could not solve the code in time"
    if not found:
        return Grade("wrong"), "the code has no solution"
    if missing := [name for name in pair.solution if name not in declared]:
        return Grade("wrong"), f"the code has several solutions: it leaves out {', '.join(missing)}"
    if len(found) > 1:
        return Grade("wrong"), "the code has several solutions"
    return grade(answer_text(found[0]), pair.solution), None
