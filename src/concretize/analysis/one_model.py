"""What `diagnose` and `ladder` share: each puts pairs to one model, and chooses its calls as it goes."""

import asyncio
from typing import Any

from concretize.core.files import read_jsonl
from concretize.core.records import Pair
from concretize.core.runs import RESULTS
from concretize.models.caller import Caller
from concretize.models.settings import Model
from concretize.puzzles.methods import METHODS
from concretize.puzzles.prompts import Prompts, user
from concretize.runs.folder import RunFolder
from concretize.runs.grid import reply_fields


async def ask_and_score(
    caller: Caller, prompts: Prompts, pair: Pair, model: Model, method: str, sample: int
) -> dict[str, Any]:
    """The fields of a result. The call is the one that `eval` makes."""
    reply = await caller.ask(model, "evaluate", user(prompts.solve(pair, method)), sample)
    scored = await asyncio.to_thread(METHODS[method].score, pair, reply.text, reply.finish_reason)
    return scored | reply_fields(reply)


def refuse_other_model(folder: RunFolder, model: Model) -> None:
    """Results are replaced whole, so another model's would be lost. A name that never answered was a slip."""
    others = [use.name for use in folder.earlier.models if use.name != model.name] if folder.earlier else []
    rows = read_jsonl(folder / RESULTS) if others and (folder / RESULTS).exists() else ()
    if any(row.get("status") != "error" for _, row in rows):
        raise folder.refusal(f"holds a run of {others[0]}, and each model needs its own")
