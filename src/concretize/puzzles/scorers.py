"""Scores a finished reply to a pair: its grade, whether its code is faithful, and why it missed.

Each function returns fields of a `Result`.
"""

from typing import Any

from concretize.core.records import Cause, Pair
from concretize.logic.matching.matcher import Verdict, match
from concretize.logic.problem import Problem, violated
from concretize.logic.reader import Unreadable, read_reply
from concretize.logic.solver import Undecided, only_valid_solutions, solutions
from concretize.puzzles.grader import Grade, grade_for, problem_of
from concretize.puzzles.parse_story import answer_text

# Opens the note of a row whose code Z3 could not settle. Its status is `error`, since the model is not at fault.
UNDECIDED = "undecided: "

_CAUSES: dict[str, Cause] = {
    "same": "unsolved",
    "different": "misunderstood",
    "unreadable": "format",
    "undecided": "unclassified",
}


def score_answer(pair: Pair, reply: str) -> dict[str, Any]:
    """Grades the reply's answer."""
    return _fields(pair, grade_for(pair, reply))


def score_answer_and_code(pair: Pair, reply: str) -> dict[str, Any]:
    """Grades the reply's answer. Its code tells a misreading from a slip in solving."""
    return _fields(pair, grade_for(pair, reply), match(pair.code, reply))


def score_code(pair: Pair, reply: str) -> dict[str, Any]:
    """Grades the solutions of the reply's code. Code that matches has the template's, and is not solved."""
    verdict = match(pair.code, reply)
    if verdict.status == "same":
        return _fields(pair, Grade("correct", pair.solution), verdict)
    try:
        graded, note = (_any_solution if pair.any_solution else _only_solution)(pair, read_reply(reply))
    except Unreadable as error:
        graded, note = Grade("format_error"), f"the code is unreadable: {error}"
    except Undecided as error:
        return {**_compared(verdict), "status": "error", "note": f"{UNDECIDED}{error}"}
    return _fields(pair, graded, verdict, note)


def _compared(verdict: Verdict) -> dict[str, Any]:
    if verdict.status == "different":
        return {"faithful": False, "missing": verdict.missing, "extra": verdict.extra}
    return {} if verdict.status == "undecided" else {"faithful": verdict.status == "same"}


def _fields(
    pair: Pair, graded: Grade, verdict: Verdict | None = None, note: str | None = None
) -> dict[str, Any]:
    fields: dict[str, Any] = {"status": graded.status, "answer": graded.answer, "note": note}
    if verdict:
        fields |= _compared(verdict)
        if verdict.status in ("unreadable", "undecided"):
            fields["note"] = note or verdict.reason
    if graded.status == "format_error":
        fields["cause"] = "format"
    elif graded.status == "wrong":
        fields["cause"] = _CAUSES[verdict.status] if verdict else "unclassified"
        if graded.answer is not None:
            fields["violated"] = violated(problem_of(pair.code), graded.answer) if graded.answer else ()
    return fields


def _only_solution(pair: Pair, problem: Problem) -> tuple[Grade, str | None]:
    declared = {name for _, name in problem.variables}
    found = solutions(problem, limit=2, over=[name for name in pair.solution if name in declared])
    if not found:
        return Grade("wrong"), "the code has no solution"
    if missing := [name for name in pair.solution if name not in declared]:
        return Grade("wrong"), f"the code has several solutions: it leaves out {', '.join(missing)}"
    if len(found) > 1:
        return Grade("wrong"), "the code has several solutions"
    return grade_for(pair, answer_text(found[0])), None


def _any_solution(pair: Pair, problem: Problem) -> tuple[Grade, str | None]:
    if only_valid_solutions(problem_of(pair.code), problem):
        return Grade("correct"), None
    if solutions(problem, limit=1, over=()):
        return Grade("wrong"), "the code allows an answer that breaks the puzzle's rules"
    return Grade("wrong"), "the code has no solution"
