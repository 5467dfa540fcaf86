"""Puts the parts of a worked solution together for a method."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from concretize.core.errors import InputError
from concretize.core.records import Pair
from concretize.core.validation import validated
from concretize.logic.printer import to_code
from concretize.logic.reader import read_code
from concretize.logic.solver import Undecided
from concretize.puzzles.methods import method_named
from concretize.puzzles.parse_story import answer_text, code_text
from concretize.puzzles.worked.restatement import quoted_rules, rule_list, rules_in_story_order
from concretize.puzzles.worked.search import NoSteps, solve

MAX_STEP_CHARACTERS = 60_000


def worked_solution(pair: Pair | Mapping[str, Any], method: str) -> str:
    """A whole right reply to `prompt(pair, method)`, with its reasoning. `pair` may be a row of a file.

    Raises:
        InputError: If the steps would pass 60,000 characters, or an integer has no range and no rule settles it.
    """
    pair, asked = validated(Pair, pair, "the pair"), method_named(method)
    problem = read_code(pair.code if asked.code is None else asked.code(pair))
    parts = []
    if asked.shows_story:
        rules = rules_in_story_order(pair, problem)
        problem = replace(problem, constraints=tuple(rule.term for rule in rules))
        parts.append(quoted_rules(rules, pair.definitions))
    if asked.writes_code:
        parts.append(code_text(f"```python\n{to_code(problem)}```"))
    if asked.gives_answer:
        try:
            steps, values = solve(problem, MAX_STEP_CHARACTERS)
        except (NoSteps, Undecided) as reason:
            raise InputError(f"pair {pair.id}: has no worked solution, since {reason}") from None
        parts += [
            rule_list(problem.constraints),
            "\n".join(steps),
            answer_text(values) + ("" if values else "\nno solution"),
        ]
    return "\n\n".join(filter(None, parts))
