"""Everything that can be said of one reply to a pair without another call: its grade, and why it missed."""

import re
from typing import Any

from concretize.core.records import Cause, Pair
from concretize.logic.matching.matcher import match
from concretize.logic.problem import violated
from concretize.logic.reader import Unreadable, read_code, read_reply
from concretize.logic.solver import Undecided, solutions
from concretize.puzzles.grader import Grade, finished_text, grade
from concretize.puzzles.parse_answer import plain_lines
from concretize.puzzles.parse_story import answer_text

_CAUSES: dict[str, Cause] = {
    "same": "unsolved",
    "different": "misunderstood",
    "unreadable": "format",
    "undecided": "unclassified",
}
_CHOICE = r"(misunderstood|unsolved)\b(?! or\b|/|\?)"


def score(pair: Pair, method: str, reply: str, finish_reason: str | None) -> dict[str, Any]:
    """The fields of a `Result` that follow from the reply. A cut-off reply has no cause: it is counted apart."""
    if finished_text(reply, finish_reason) is None:
        return {"status": "truncated"}
    graded, note = _solve_with_z3(pair, reply) if method == "z3" else (grade(reply, pair.solution), None)
    fields: dict[str, Any] = {"status": graded.status, "answer": graded.answer, "note": note}
    cause: Cause = "unclassified"
    if method in ("abstract", "z3"):
        verdict = match(pair.code, reply)
        cause = _CAUSES[verdict.status]
        if verdict.status != "undecided":
            fields["faithful"] = verdict.status == "same"
        if verdict.status == "different":
            fields |= {"missing": verdict.missing, "extra": verdict.extra}
        elif verdict.status != "same":
            fields["note"] = note or verdict.reason
    if graded.status == "format_error":
        fields["cause"] = "format"
    elif graded.status == "wrong":
        fields["cause"] = cause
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


def read_judgement(reply: str, finish_reason: str | None) -> Cause | None:
    """The cause that a judge chose, if it chose one."""
    text = "\n".join(filter(None, plain_lines(finished_text(reply, finish_reason) or ""))).lower()
    chosen = (
        re.findall(rf"verdict(?: is)?\W{{0,5}}{_CHOICE}", text)
        or re.findall(rf"^{_CHOICE}\.?\Z", text, re.MULTILINE)
        or re.findall(rf"\A{_CHOICE}", text)
    )
    if not chosen:
        return None
    return "misunderstood" if chosen[-1] == "misunderstood" else "unsolved"
