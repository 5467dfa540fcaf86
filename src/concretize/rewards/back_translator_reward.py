"""The back-translator's reward: readable code, from which the translator can retell the real puzzle.

The translator never sees the back-translator's own text. It gets the code printed afresh, with no comments or
long names, and definitions that are cut short, so the puzzle cannot be handed over in prose.
"""

import re
import threading
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from concretize.core.errors import require_extra
from concretize.core.files import PathLike
from concretize.core.records import Template
from concretize.logic.printer import to_code
from concretize.logic.problem import Problem
from concretize.logic.reader import Unreadable, read_reply
from concretize.logic.terms import Node, substituted, variables
from concretize.puzzles.parse_story import definition_lines, read_story
from concretize.puzzles.prompts import Prompts
from concretize.rewards.client import Ask, Role, asker
from concretize.rewards.parts import Completion, LogMetric, Parts, paid, texts

MAX_DEFINITION = 80
# All definitions together, and the printed code, as multiples of the puzzle's length.
_DEFINITIONS_SHARE = 0.4
_CODE_SHARE = 10
_PLAIN_NAME = re.compile(r"[A-Za-z][0-9]{1,2}|MOD")
_TOKENIZING = threading.Lock()


def back_translator(
    completions: Sequence[Completion],
    puzzle: Sequence[str],
    *,
    translator: Role,
    tokenizer: Any,
    prompt_folder: PathLike | None = None,
    journal: PathLike | None = None,
    log_metric: LogMetric | None = None,
    **_columns: Any,
) -> list[float | None]:
    """0 unless the completion's code is readable; then 0.5 + BLEU / 2 for the retelling of `puzzle`.

    BLEU is sacrebleu's, from 0 to 1, on the tokens of `tokenizer` (one of transformers'). The reward is None
    where the translator could not be reached. Roles and `journal` are as for `translator`.
    """
    replies = texts(completions, puzzle=puzzle)
    retell = asker(translator, "retell", 0, journal)
    return paid(
        back_translator_parts(replies, puzzle, retell, tokenizer, Prompts.load(prompt_folder)), log_metric
    )


def back_translator_parts(
    replies: Sequence[str], puzzles: Sequence[str], retell: Ask, tokenizer: Any, prompts: Prompts
) -> list[Parts]:
    requests = [_request(reply, puzzle, prompts) for reply, puzzle in zip(replies, puzzles, strict=True)]
    retellings = iter(retell([request for request in requests if request]))

    def parts(request: str | None, puzzle: str) -> Parts:
        if request is None:
            return {"score": 0.0, "readable": 0.0, "bleu": 0.0, "unanswered": 0.0}
        if (retelling := next(retellings)) is None:
            return {"score": None, "readable": 1.0, "bleu": None, "unanswered": 1.0}
        likeness = bleu(read_story(retelling, ()).content, puzzle, tokenizer)
        return {"score": 0.5 + likeness / 2, "readable": 1.0, "bleu": likeness, "unanswered": 0.0}

    return list(map(parts, requests, puzzles))


def bleu(text: str, reference: str, tokenizer: Any) -> float:
    require_extra("train", "BLEU", "sacrebleu")
    from sacrebleu.metrics import BLEU

    with _TOKENIZING:
        ours, theirs = (
            " ".join(map(str, tokenizer.encode(one, add_special_tokens=False))) for one in (text, reference)
        )
    return min(
        1.0, float(BLEU(tokenize="none", effective_order=True).sentence_score(ours, [theirs]).score) / 100
    )


def _request(reply: str, puzzle: str, prompts: Prompts) -> str | None:
    """What the translator is asked, or None if the reply has no code that constrains a variable."""
    try:
        problem = read_reply(reply)
    except Unreadable:
        return None
    used = {variable for term in problem.constraints for variable in variables(term)}
    names = _plain_names([variable for variable in problem.variables if variable in used])
    code = to_code(
        Problem(tuple(names.values()), tuple(substituted(term, names) for term in problem.constraints))
    )
    if not names or len(code) > _CODE_SHARE * max(len(puzzle), 100):
        return None
    meanings = read_story(reply, [name for _, name in names]).definitions
    longest = min(MAX_DEFINITION, int(_DEFINITIONS_SHARE * len(puzzle) / len(names)))
    definitions = {new: meanings.get(old, "")[:longest] for (_, old), (_, new) in names.items()}
    return retelling_request(code, definitions, prompts)


def retelling_request(code: str, definitions: Mapping[str, str], prompts: Prompts) -> str:
    """The translator's usual prompt, with the definitions as its background."""
    template = Template(
        id="retold", family="custom", size="", code=code, solution=dict.fromkeys(definitions, 0)
    )
    return prompts.translate(template, definition_lines(definitions))


def _plain_names(declared: list[Node]) -> dict[Node, Node]:
    if all(_PLAIN_NAME.fullmatch(name) for _, name in declared):
        return {variable: variable for variable in declared}
    counts: Counter[str] = Counter()
    names = {}
    for sort, name in declared:
        counts[sort] += 1
        names[sort, name] = (sort, f"{'b' if sort == 'bool' else 'x'}{counts[sort]}")
    return names
