"""The phases of reinforcement learning and their rows, whichever engine trains on them."""

import json
from dataclasses import dataclass
from typing import Any

from concretize.puzzles.methods import NATURAL, Z3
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


def turns(config: Translators) -> list[Turn]:
    """The turns of dual learning, in order. A role that the config gives to a fixed model has none."""
    steps = {FORTH: config.steps, BACK: config.back_steps or config.steps}
    fixed = {FORTH: config.translator, BACK: config.back_translator}
    rounds = range(1, config.rounds + 1)
    return [Turn(round, role, steps[role]) for round in rounds for role in steps if not fixed[role]]


def abstraction_row(inputs: Inputs, number: int) -> dict[str, Any]:
    pair = inputs.supplies[0][number]
    return {"prompt": user(inputs.prompts.solve(pair, Z3.name)), "code": pair.code}


def answer_row(inputs: Inputs, number: int) -> dict[str, Any]:
    pair = inputs.supplies[0][number]
    prompt = user(inputs.prompts.solve(pair, NATURAL.name))
    return {"prompt": prompt, "code": pair.code, "solution": json.dumps(pair.solution)}


def translator_row(inputs: Inputs, number: int) -> dict[str, Any]:
    pair = inputs.supplies[0][number]
    return {
        "prompt": user(inputs.translation_request(pair, number)),
        "code": pair.code,
        "family": pair.family,
    }


def back_translator_row(inputs: Inputs, number: int) -> dict[str, Any]:
    puzzle = inputs.puzzle(number)
    solution = json.dumps(known) if (known := inputs.solutions.get(puzzle)) else ""
    return {"prompt": user(inputs.prompts.formalize(puzzle)), "puzzle": puzzle, "solution": solution}
