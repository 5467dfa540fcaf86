"""The back-translator's reward: sound code, from which the translator can retell the real puzzle.

The translator never sees the back-translator's own text. It gets the code printed afresh, with no comments or
long names, and definitions that are cut short, so the puzzle cannot be handed over in prose.
"""

import re
import threading
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

from concretize.core.errors import require_extra
from concretize.core.files import PathLike
from concretize.core.records import Solution, Template
from concretize.logic.enumerations import integer_problem, value_names
from concretize.logic.matching.normal_form import normal
from concretize.logic.names import neutral_renaming, renamed
from concretize.logic.printer import to_code
from concretize.logic.problem import Enumeration, Problem
from concretize.logic.reader import Unreadable, read_reply
from concretize.logic.solver import Undecided, solutions
from concretize.logic.terms import variables
from concretize.puzzles.parse_story import definition_lines, read_story
from concretize.puzzles.prompts import Prompts
from concretize.rewards.agreement import KnownSolution, agrees, known_solution
from concretize.rewards.client import Ask, Role, as_ask
from concretize.rewards.parts import Completion, LogMetric, Parts, column, completion_texts, logged_scores

MAX_DEFINITION = 80
# All definitions together, and the printed code, as multiples of the puzzle's length.
_DEFINITIONS_SHARE = 0.4
_CODE_SHARE = 10
_RULES_TRIED = 20
_PLAIN_NAME = re.compile(r"[A-Za-z][0-9]{1,2}|MOD")
_TOKENIZING = threading.Lock()


def back_translator(
    completions: Sequence[Completion],
    puzzle: Sequence[str],
    *,
    translator: Role,
    tokenizer: Any,
    solution: Sequence[KnownSolution] | None = None,
    names: Sequence[Sequence[str] | None] | None = None,
    prompt_folder: PathLike | None = None,
    journal: PathLike | None = None,
    prompts: Sequence[Any] | None = None,
    log_metric: LogMetric | None = None,
    **_columns: Any,
) -> list[float | None]:
    """0 unless the completion's code is sound; then 0.5 + BLEU / 2 for the retelling of `puzzle`.

    Sound code is readable and satisfiable, and has a constraint that relates two variables. Where the puzzle's
    `solution` is known, the code must have that solution and no other. It is a dict, a list in the order of
    `names` as in Knights and Knaves, or the JSON text of either.

    BLEU is sacrebleu's, from 0 to 1, on the tokens of `tokenizer` (one of transformers'). It measures shared
    wording and not logic: a retelling with every knight and knave swapped keeps most of it. The reward
    is None where the translator could not be reached. Roles and `journal` are as for `translator`.
    """
    replies = completion_texts(completions, prompts, puzzle=puzzle, solution=solution, names=names)
    known = list(map(known_solution, column(solution, replies), column(names, replies)))
    retell = as_ask(translator, "retell", 0, journal)
    scored = back_translator_parts(replies, puzzle, retell, tokenizer, Prompts.load(prompt_folder), known)
    return logged_scores(scored, log_metric)


def back_translator_parts(
    replies: Sequence[str],
    puzzles: Sequence[str],
    retell: Ask,
    tokenizer: Any,
    prompts: Prompts,
    known: Sequence[Solution | None] | None = None,
) -> list[Parts]:
    problems = list(map(_read, replies))
    requests = [
        _request(problem, reply, puzzle, solution, prompts) if problem else None
        for problem, reply, puzzle, solution in zip(
            problems, replies, puzzles, known or [None] * len(replies), strict=True
        )
    ]
    retellings = iter(retell([request for request in requests if request]))

    def parts(problem: Problem | None, request: str | None, puzzle: str) -> Parts:
        checks = {"readable": float(problem is not None), "sound": float(request is not None)}
        if request is None:
            return {"score": 0.0, **checks, "bleu": 0.0, "unanswered": 0.0}
        if (retelling := next(retellings)) is None:
            return {"score": None, **checks, "bleu": None, "unanswered": 1.0}
        likeness = bleu(read_story(retelling, ()).content, puzzle, tokenizer)
        return {"score": 0.5 + likeness / 2, **checks, "bleu": likeness, "unanswered": 0.0}

    return list(map(parts, problems, requests, puzzles))


def token_ids(text: str, tokenizer: Any) -> list[int]:
    """A fast tokenizer is not safe in threads."""
    with _TOKENIZING:
        return list(tokenizer.encode(text, add_special_tokens=False))


def bleu(text: str, reference: str, tokenizer: Any) -> float:
    require_extra("train", "BLEU", "sacrebleu")
    from sacrebleu.metrics import BLEU

    ours, theirs = (" ".join(map(str, token_ids(one, tokenizer))) for one in (text, reference))
    return min(
        1.0, float(BLEU(tokenize="none", effective_order=True).sentence_score(ours, [theirs]).score) / 100
    )


def _read(reply: str) -> Problem | None:
    """The reply's code, without the variables that no constraint uses."""
    try:
        problem = read_reply(reply)
    except Unreadable:
        return None
    used = {variable for term in problem.constraints for variable in variables(term)}
    enums = {name: enum for name, enum in problem.enums.items() if ("enum", name) in used}
    return Problem(
        tuple(variable for variable in problem.variables if variable in used), problem.constraints, enums
    )


def _relates_variables(problem: Problem) -> bool:
    """Whether some rule on several variables says more than the rules on single variables do."""
    problem = integer_problem(problem, value_names(problem))
    whole = normal(("and", *problem.constraints))
    parts = whole[1:] if whole[0] == "and" else [whole]
    single = [part for part in parts if len(set(variables(part))) < 2]
    several = (part for part in parts if len(set(variables(part))) > 1)
    return any(
        solutions(replace(problem, constraints=(*single, ("not", part))), 1)
        for part in islice(several, _RULES_TRIED)
    )


def _is_sound(problem: Problem, meanings: Mapping[str, str], known: Solution | None) -> bool:
    try:
        found = solutions(problem, limit=2 if known else 1) if _relates_variables(problem) else []
    except (Undecided, RecursionError):
        return False
    return len(found) == 1 and (not known or agrees(found[0], meanings, known))


def _request(
    problem: Problem, reply: str, puzzle: str, known: Solution | None, prompts: Prompts
) -> str | None:
    """What the translator is asked, or None if the code is not sound."""
    names, sorts = _plain_names(problem)
    code, meanings = to_code(renamed(problem, names, sorts)), read_story(reply, names).definitions
    if (
        not names
        or len(code) > _CODE_SHARE * max(len(puzzle), 100)
        or not _is_sound(problem, meanings, known)
    ):
        return None
    longest = min(MAX_DEFINITION, int(_DEFINITIONS_SHARE * len(puzzle) / len(names)))
    definitions = {new: meanings.get(old, "")[:longest] for old, new in names.items()}
    return retelling_request(code, definitions, prompts)


def retelling_request(code: str, definitions: Mapping[str, str], prompts: Prompts) -> str:
    """The translator's usual prompt, with the definitions as its background."""
    template = Template(
        id="retold", family="custom", size="", code=code, solution=dict.fromkeys(definitions, 0)
    )
    return prompts.translate(template, definition_lines(definitions))


def _plain_names(problem: Problem) -> tuple[dict[str, str], dict[Enumeration, Enumeration]]:
    """Arguments for `renamed`. Names that are already short, such as `A1`, stay."""
    names, sorts = neutral_renaming(problem)
    return ({name: name for name in names} if all(map(_PLAIN_NAME.fullmatch, names)) else names), sorts
