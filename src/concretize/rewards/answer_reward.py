"""The reward for a right answer."""

from collections.abc import Mapping, Sequence
from typing import Any

from concretize.puzzles.grader import grade
from concretize.rewards.parts import Completion, LogMetric, Parts, column, completion_texts, logged_scores


def answer(
    completions: Sequence[Completion],
    solution: Sequence[Mapping[str, Any] | str],
    *,
    code: Sequence[str | None] | None = None,
    prompts: Sequence[Any] | None = None,
    log_metric: LogMetric | None = None,
    **_columns: Any,
) -> list[float]:
    """1 where `concretize.grade` finds the completion's answer correct, and 0 elsewhere.

    A `solution` is a dict or its JSON text. Where a row has `code`, any answer that satisfies it is correct,
    which problems with several solutions need. There is no partial credit, since it would pay a coin toss.
    """
    replies = completion_texts(completions, prompts, solution=solution, code=code)
    scored = list(map(answer_parts, replies, solution, column(code, replies)))
    return [reward or 0.0 for reward in logged_scores(scored, log_metric)]


def answer_parts(reply: str, solution: Mapping[str, Any] | str, code: str | None = None) -> Parts:
    status = grade(reply, solution, code=code).status
    return {"score": float(status == "correct"), "answered": float(status in ("correct", "wrong"))}
