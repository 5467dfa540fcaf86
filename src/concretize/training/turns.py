"""The phases of reinforcement learning and their rows, whichever engine trains on them."""

from dataclasses import dataclass
from typing import Any

from concretize.puzzles.prompts import user
from concretize.training.config import Translators
from concretize.training.inputs import Inputs

FORTH, BACK = "translator", "back-translator"


@dataclass(frozen=True)
class Turn:
    round: int
    role: str
    steps: int

    @property
    def name(self) -> str:
        return f"round-{self.round}-{self.role}"


def turns(recipe: Translators) -> list[Turn]:
    """A role that the config gives to a fixed model has no turns."""
    steps = {FORTH: recipe.steps, BACK: recipe.back_steps or recipe.steps}
    fixed = {FORTH: recipe.translator, BACK: recipe.back_translator}
    rounds = range(1, recipe.rounds + 1)
    return [Turn(round, role, steps[role]) for round in rounds for role in steps if not fixed[role]]


def abstraction_row(inputs: Inputs, number: int) -> dict[str, Any]:
    pair = inputs.supplies[0][number]
    return {"prompt": user(inputs.prompts.solve(pair, "z3")), "code": pair.code}


def translator_row(inputs: Inputs, number: int) -> dict[str, Any]:
    pair = inputs.supplies[0][number]
    return {
        "prompt": user(inputs.translation_request(pair, number)),
        "code": pair.code,
        "family": pair.family,
    }


def back_translator_row(inputs: Inputs, number: int) -> dict[str, Any]:
    puzzle = inputs.puzzle(number)
    return {"prompt": user(inputs.prompts.formalize(puzzle)), "puzzle": puzzle}
