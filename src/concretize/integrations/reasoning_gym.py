"""A Reasoning Gym data set of narrator pairs. `register()` adds it under the name `concretize`.

Item `i` has random numbers of its own, derived from the seed and `i`. Reasoning Gym's own sets use `seed + i`,
which makes neighbouring seeds share items. A reply scores 1 or 0, since partial credit would pay a coin toss.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from reasoning_gym.dataset import ProceduralDataset
from reasoning_gym.factory import DATASETS, register_dataset

from concretize.core.errors import InputError
from concretize.export.task_rows import reward, task_row
from concretize.logic.generate import Spec, drawing
from concretize.pipeline.recipe import Recipe
from concretize.puzzles.methods import NATURAL, method_named
from concretize.puzzles.narrator import Style, narrate
from concretize.puzzles.prompts import Prompts

NAME = "concretize"


@dataclass
class Config:
    """`size` counts items, as everywhere in Reasoning Gym, so a template's size is `template_size`."""

    family: str | None = None
    template_size: str | None = None
    method: str = NATURAL.name
    wordings: tuple[str, ...] = ()
    half: str | None = None
    seed: int | None = None
    size: int = 500
    min_dead_ends: int | None = None

    def validate(self) -> None:
        if type(self.size) is not int or self.size < 0:
            raise InputError(
                f"size {self.size!r}: give a number of items; a template's size is template_size"
            )
        method_named(self.method)
        self.parts()

    def parts(self) -> tuple[Spec, Style]:
        recipe = Recipe({"wordings": self.wordings, "half": self.half}, NAME)
        return Spec(self.family, self.template_size, min_dead_ends=self.min_dead_ends), recipe.style(
            recipe.wordings
        )


class Dataset(ProceduralDataset):  # type: ignore[misc]
    def __init__(self, config: Config) -> None:
        super().__init__(config=config, seed=config.seed, size=config.size)

    def __getitem__(self, idx: int) -> dict[str, Any]:
        spec, style = self.config.parts()
        pair = narrate(drawing(spec, self.seed)(idx), style, seed=self.seed)
        asked = task_row(pair, self.config.method, Prompts())
        prompt, answer = asked.pop("prompt"), asked.pop("answer")
        difficulty = {"template_size": pair.size} | pair.model_dump(include={"dead_ends"}, exclude_none=True)
        about = {"source_dataset": NAME, "source_index": idx, "difficulty": difficulty}
        return {"question": prompt, "answer": answer, "metadata": about | asked}

    def score_answer(self, answer: str | None, entry: Mapping[str, Any]) -> float:
        """`answer` is a whole reply, or what stood between its `<answer>` tags. Code must match the template."""
        return reward(entry["metadata"], answer) if isinstance(answer, str) else 0.0


def register() -> None:
    """Make `reasoning_gym.create_dataset("concretize")` work. Calling it again does nothing."""
    if NAME not in DATASETS:
        register_dataset(NAME, Dataset, Config)
