"""The one function that grades an answer. `parse_answer` reads the answer out of the reply."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any

from pydantic import TypeAdapter

from concretize.core.errors import InputError
from concretize.core.reasoning_tags import finished_text
from concretize.core.records import GradeStatus, Solution, Template, Value
from concretize.logic.problem import Problem, satisfies
from concretize.logic.reader import Unreadable, read_code
from concretize.logic.solver import Undecided, solutions
from concretize.puzzles.parse_answer.claims import read_answer
from concretize.puzzles.parse_answer.tokens import Sort

_SOLUTION = TypeAdapter(Solution)


@dataclass(frozen=True)
class Grade:
    """The grade of one reply.

    `answer` is the assignment that was read, when `status` is `correct` or `wrong`. "No solution" is `{}`.
    """

    status: GradeStatus
    answer: Solution | None = None


def grade(
    reply: str | None,
    solution: Mapping[str, Value] | str,
    finish_reason: str | None = "stop",
    code: str | None = None,
) -> Grade:
    """Grade a whole reply against `solution`, a dict or its JSON text, in time linear in the reply.

    With `code`, any answer that satisfies that Z3 program is correct, and "no solution" is correct if none does.
    `solution` may then be empty.

    The status is `correct`, `wrong`, `format_error` (a variable has no single value) or `truncated`.
    """
    solution = read_solution(solution)
    problem = problem_of(code) if code else None
    text = finished_text(reply, finish_reason)
    if text is None:
        return Grade("truncated")
    answer = read_answer(text, sorts_of(problem) if problem else sorts_in(solution))
    if answer is None and code and problem:
        one_of_several = read_answer(text, sorts_of(problem), partial(satisfies, problem))
        answer = one_of_several if one_of_several and _solution_count(code) == 2 else None
    # Where the prompt promised one solution, "no solution" is no answer.
    if answer is None or (problem is None and solution and not answer):
        return Grade("format_error")
    if problem is None:
        right = answer == solution
    else:
        right = satisfies(problem, answer) if answer else not solution and not _solution_count(code or "")
    return Grade("correct" if right else "wrong", answer)


def grade_for(template: Template, reply: str) -> Grade:
    """The grade of a finished reply to a template or a pair, which may have any number of solutions."""
    graded = grade(reply, template.solution, code=template.code if needs_code(template) else None)
    return Grade("format_error") if graded.answer == {} and not template.any_solution else graded


def needs_code(template: Template) -> bool:
    """Whether the solution alone does not tell which answers are right, or which values a variable can take."""
    return bool(template.any_solution) or any(isinstance(value, str) for value in template.solution.values())


def read_solution(solution: Mapping[str, Any] | str) -> Solution:
    """A dict or its JSON text. Arrow pads a dict with the keys of other rows, and those are dropped."""
    try:
        values = json.loads(solution) if isinstance(solution, str) else solution
        return _SOLUTION.validate_python({name: value for name, value in values.items() if value is not None})
    except (ValueError, AttributeError, RecursionError):
        raise InputError(
            f'the solution {solution!r:.80} is not a dict or its JSON text, such as {{"A1": true, "x1": 2}}'
        ) from None


@lru_cache(maxsize=256)
def problem_of(code: str) -> Problem:
    try:
        return read_code(code)
    except Unreadable as error:
        raise InputError(f"the puzzle's code cannot be read: {error}; correct it") from None


def sorts_of(problem: Problem) -> dict[str, Sort]:
    return {
        name: problem.enums[name].values if sort == "enum" else bool if sort == "bool" else int
        for sort, name in problem.variables
    }


def sorts_in(solution: Solution) -> dict[str, Sort]:
    """Without the code, all that is known of an enumeration is the values in the solution."""
    named = tuple(dict.fromkeys(value for value in solution.values() if isinstance(value, str)))
    return {
        name: named if isinstance(value, str) else bool if isinstance(value, bool) else int
        for name, value in solution.items()
    }


@lru_cache(maxsize=256)
def _solution_count(code: str) -> int | None:
    """0, 1, or 2 for several. Where Z3 cannot tell, None: an empty `solution` is then taken at its word."""
    try:
        return len(solutions(problem_of(code), limit=2))
    except Undecided:
        return None
