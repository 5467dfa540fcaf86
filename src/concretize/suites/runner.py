"""Puts a benchmark's questions to models, and grades their replies."""

import asyncio
import logging
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from concretize.core.errors import ConcretizeError
from concretize.core.reasoning_tags import finished_text
from concretize.core.records import Answered, read_records, write_records
from concretize.models.caller import Caller
from concretize.models.settings import Model
from concretize.puzzles.prompts import user
from concretize.runs.folder import RunFolder
from concretize.runs.grid import Grid, in_turn, result_fields
from concretize.runs.results import Results
from concretize.suites.items import METHODS, Item, Suite
from concretize.suites.records import QUESTIONS, Question

_log = logging.getLogger(__name__)


def score(suite: Suite, item: Item, method: str, reply: str, finish_reason: str | None) -> dict[str, Any]:
    """A row's grade. As in `eval`, reasoning is never read, and a reply that was cut off is not scored."""
    text = finished_text(reply, finish_reason)
    if text is None:
        return {"status": "truncated"}
    try:
        verdict = suite.judge(item, text, METHODS[method])
    except (ConcretizeError, OSError):
        raise  # the fault is in the benchmark's files or the machine, and mending it continues the run
    except Exception as error:  # the journal would bring this reply back, and end every later try too
        note = f"the scorer failed on this reply ({type(error).__name__})"
        _log.warning("%s %r: %s, so it counts as a format_error", item.domain, item.id, note)
        return {"status": "format_error", "note": note}
    status = "correct" if verdict.correct else "format_error" if verdict.answer is None else "wrong"
    return {"status": status, "answer": verdict.answer, "lenient": verdict.lenient, "note": verdict.note}


def _item_of(row: Answered) -> str:
    return str(getattr(row, "item", ""))


async def ask(caller: Caller, suite: Suite, items: Sequence[Item], grid: Grid) -> Results:
    async def answer(item: Item, model: Model, method: str, sample: int) -> dict[str, Any]:
        reply = await caller.ask(model, "suite", user(suite.prompt(item, METHODS[method])), sample)
        grade = await asyncio.to_thread(score, suite, item, method, reply.text, reply.finish_reason)
        return result_fields(reply, grade)

    results = Results((item.about()["item"] for item in items), _item_of)
    order = in_turn([item.domain for item in items])
    await grid.ask_all(caller, [(items[i].id, items[i]) for i in order], answer, results, Item.about)
    return results


def check_questions(folder: RunFolder, items: Sequence[Item]) -> None:
    """A run may grow by more questions, but none of its own may change or go."""
    now = {item.about()["item"] for item in items}
    for saved in read_records(folder / QUESTIONS, Question) if (folder / QUESTIONS).exists() else ():
        if saved.item not in now:
            raise folder.refusal(f"was made from other questions (such as {saved.domain} {saved.id!r})")


def write_questions(run: Path, items: Iterable[Item]) -> None:
    questions = (Question(id=item.id, question=item.question, **item.about()) for item in items)
    write_records(run / QUESTIONS, {question.item: question for question in questions}.values())
