"""What every plug-in shares: a pair under one method as a row of text fields, and the scoring of a reply to it.

Other tools store rows in Arrow tables, which would pad a dict with the keys of every other row. So the pair
travels as one JSON string.
"""

import json
from collections.abc import Mapping
from typing import Any

from concretize.core.reasoning_tags import finished_text
from concretize.core.records import Pair
from concretize.puzzles.methods import method_named
from concretize.puzzles.prompts import Prompts
from concretize.rewards.abstraction_reward import abstraction_parts


def task_row(pair: Pair, method: str, prompts: Prompts) -> dict[str, str]:
    """`answer` is a reply that would be graded correct."""
    return {
        "id": pair.id,
        "method": method,
        "prompt": prompts.solve(pair, method),
        "answer": method_named(method).ideal_reply(pair),
        "pair": json.dumps({name: value for name, value in pair.row().items() if name != "spans"}),
    }


def _pair(row: Mapping[str, Any]) -> Pair:
    return Pair.model_validate_json(row["pair"])


def status(row: Mapping[str, Any], reply: str | None, finish_reason: str | None = "stop") -> str:
    """The status that `concretize eval` would give. `row` has the `pair` and `method` of a `task_row`."""
    return str(method_named(row["method"]).score(_pair(row), reply or "", finish_reason)["status"])


def reward(row: Mapping[str, Any], reply: str | None, finish_reason: str | None = "stop") -> float:
    """1 if all that the method asks for is right, and else 0.

    This is stricter than `status`, for which code is correct if it has the right solution. A reward on those
    terms would teach a model to write code that only states its answer.
    """
    method, text = method_named(row["method"]), finished_text(reply, finish_reason)
    if text is None or (method.gives_answer and status(row, text) != "correct"):
        return 0.0
    return float(not method.writes_code or bool(abstraction_parts(text, _pair(row).code, False)["exact"]))
