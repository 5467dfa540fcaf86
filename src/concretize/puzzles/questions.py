"""What every plug-in shares: a pair put by one method, as flat text fields, and the grade of a reply to it.

Other tools store rows in Arrow tables, which would pad a dict with the keys of every other row. So the pair
travels as one JSON string.
"""

import json
from collections.abc import Mapping
from typing import Any

from concretize.core.records import GradeStatus, Pair
from concretize.puzzles.methods import score
from concretize.puzzles.parse_story import answer_text, code_text
from concretize.puzzles.prompts import Prompts


def question(pair: Pair, method: str, prompts: Prompts) -> dict[str, str]:
    """`answer` is a reply that would be graded correct."""
    parts = [code_text(pair.code)] if method in ("abstract", "z3") else []
    parts += [answer_text(pair.solution)] if method != "z3" else []
    return {
        "id": pair.id,
        "method": method,
        "prompt": prompts.solve(pair, method),
        "answer": "\n\n".join(parts),
        "pair": json.dumps({name: value for name, value in pair.row().items() if name != "spans"}),
    }


def status(asked: Mapping[str, Any], reply: str | None, finish_reason: str | None = "stop") -> GradeStatus:
    """The grade that `concretize eval` would give. `asked` has the `pair` and `method` of a `question`."""
    pair = Pair.model_validate(json.loads(asked["pair"]))
    graded: GradeStatus = score(pair, asked["method"], reply or "", finish_reason)["status"]
    return graded
