"""The reward for turning a puzzle into its template (section 2.3 of the paper)."""

from collections.abc import Sequence
from typing import Any

from concretize.logic.matching.matcher import match
from concretize.rewards.parts import Completion, LogMetric, Parts, completion_texts, logged_scores
from concretize.rewards.spelt_out import spells_out_values


def abstraction(
    completions: Sequence[Completion],
    code: Sequence[str],
    *,
    partial_credit: bool = False,
    prompts: Sequence[Any] | None = None,
    log_metric: LogMetric | None = None,
    **_columns: Any,
) -> list[float]:
    """1 where the completion's code states the same constraints as the template `code`, and 0 elsewhere.

    With `partial_credit`, a miss earns up to 0.5: half of precision + recall - 1 over the constraints. That is
    nothing until the right ones outweigh the wrong ones, so guessing, listing every clause, stating the
    solution and writing nothing all earn 0. So does code in which an equation that spells out some
    variables' values stands for their rules.
    """
    cases = list(zip(completion_texts(completions, prompts, code=code), code, strict=True))
    scored = {case: abstraction_parts(*case, partial_credit) for case in set(cases)}
    return [reward or 0.0 for reward in logged_scores([scored[case] for case in cases], log_metric)]


def abstraction_parts(reply: str, code: str, partial_credit: bool) -> Parts:
    verdict = match(code, reply)
    exact = verdict.status == "same" and not spells_out_values(code, reply)
    credit = (
        max(0.0, verdict.precision + verdict.recall - 1) if verdict.status == "different" else float(exact)
    )
    return {
        "score": 1.0 if exact else credit / 2 if partial_credit else 0.0,
        "exact": float(exact),
        "readable": float(verdict.status != "unreadable"),
        "constraints": credit,
    }
