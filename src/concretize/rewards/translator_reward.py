"""The translator's reward: a story must come back as its template, and then pays more the harder it is.

The paper names the two parts but not how they combine. Here faithfulness is a gate, because the easiest way
to make a solver fail is to tell it a different puzzle.
"""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from concretize.core.errors import InputError
from concretize.core.files import PathLike
from concretize.core.records import Pair, Solution
from concretize.logic.reader import Unreadable, read_code
from concretize.logic.solver import Undecided, solutions
from concretize.puzzles.guards import fault
from concretize.puzzles.methods import NATURAL
from concretize.puzzles.parse_story import read_story
from concretize.puzzles.prompts import Prompts
from concretize.rewards.abstraction_reward import abstraction_parts
from concretize.rewards.client import Ask, Role, as_ask
from concretize.rewards.parts import Completion, LogMetric, Parts, column, completion_texts, logged_scores


@dataclass(frozen=True)
class Judges:
    back_translator: Ask
    solver: Ask
    rollouts: int
    prompts: Prompts


def translator(
    completions: Sequence[Completion],
    code: Sequence[str],
    *,
    back_translator: Role,
    solver: Role,
    rollouts: int = 16,
    family: Sequence[str] | None = None,
    prompt_folder: PathLike | None = None,
    journal: PathLike | None = None,
    prompts: Sequence[Any] | None = None,
    log_metric: LogMetric | None = None,
    **_columns: Any,
) -> list[float | None]:
    """0 unless the story passes the build's guards and its back-translation matches the template `code`.

    A faithful story earns 0.5, plus half the share of the solver's `rollouts` tries that give a wrong answer.
    The reward is None where a model that was needed could not be reached, or missed most of those tries.

    A role is a model's name, a `Model`, or a function from a list of prompts to a list of replies (None for
    one that failed). Calls to named models are kept in `journal`, by default a temporary one.
    """
    replies = completion_texts(completions, prompts, code=code, family=family)
    if rollouts < 1:
        raise InputError(f"rollouts={rollouts}: give 1 or more")
    back = as_ask(back_translator, "back-translate", 0, journal)
    judges = Judges(back, as_ask(solver, "solve", 1, journal), rollouts, Prompts.load(prompt_folder))
    pairs = list(map(story_pair, replies, code, column(family, replies, "custom")))
    return logged_scores(translator_parts(pairs, judges), log_metric)


def story_pair(reply: str, code: str, family: str) -> Pair | None:
    """The pair that a translator's reply makes with its template, if the story passes the guards."""
    names, solution, unique = _solved(code)
    story = read_story(reply, names)
    if fault(story, solution or names) is not None:
        return None
    template = {"id": "story", "family": family, "size": "", "code": code, "solution": solution}
    return Pair.model_validate(template | vars(story) | {"any_solution": None if unique else True})


@functools.lru_cache(maxsize=4096)
def _solved(code: str) -> tuple[list[str], Solution, bool]:
    """Solves a template: its variables' names, a solution (empty if it has none), and whether that is unique."""
    try:
        problem = read_code(code)
        found = solutions(problem, limit=2)
    except (Unreadable, Undecided) as error:
        raise InputError(
            f"'code': a template cannot be read or solved ({error}); give a pair's own code"
        ) from None
    return [name for _, name in problem.variables], dict(found[0]) if found else {}, len(found) == 1


def faithful(pairs: Sequence[Pair | None], back_translator: Ask, prompts: Prompts) -> list[bool | None]:
    """Whether each story comes back as its template: None where that could not be found out."""
    requests = [
        prompts.back_translate(pair.content, pair.definitions, pair.family, pair.code)
        for pair in pairs
        if pair
    ]
    replies = iter(back_translator(requests))
    return [_matches(pair.code, next(replies)) if pair else False for pair in pairs]


def _matches(code: str, reply: str | None) -> bool | None:
    return None if reply is None else bool(abstraction_parts(reply, code, False)["exact"])


def _grades(pairs: Sequence[Pair | None], judges: Judges) -> list[list[str]]:
    """For each story, the grades of the solver's rollouts that were answered: none, if most were not."""
    requests = [judges.prompts.solve(pair, NATURAL.name) for pair in pairs if pair]
    replies = iter(judges.solver([request for request in requests for _ in range(judges.rollouts)]))

    def graded(pair: Pair) -> list[str]:
        own = [next(replies) for _ in range(judges.rollouts)]
        grades: list[str] = [NATURAL.score(pair, reply)["status"] for reply in own if reply is not None]
        return grades if 2 * len(grades) >= judges.rollouts else []

    return [graded(pair) if pair else [] for pair in pairs]


def translator_parts(pairs: Sequence[Pair | None], judges: Judges) -> list[Parts]:
    verdicts = faithful(pairs, judges.back_translator, judges.prompts)
    grades = _grades([pair if same else None for pair, same in zip(pairs, verdicts, strict=True)], judges)
    return list(map(_parts, pairs, verdicts, grades))


def _parts(pair: Pair | None, same: bool | None, grades: list[str]) -> Parts:
    """A story's reward and its parts. As in `build`, only a wrong answer shows hardness, not a cut-off one."""
    score = 0.5 + grades.count("wrong") / len(grades) / 2 if grades else 0.0 if same is False else None
    return {
        "score": score,
        "well_formed": float(pair is not None),
        "faithful": None if same is None else float(same),
        "pass_rate": grades.count("correct") / len(grades) if grades else None,
        "unanswered": float(score is None),
    }
