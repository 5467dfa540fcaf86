"""What a diagnosis tells, and what its run folder records of that."""

from collections.abc import Iterable
from typing import Literal

from pydantic import BaseModel, Field

from concretize.core.records import Pair, Template
from concretize.puzzles.narrator import Style, narrate

PLAIN = "plain"
Abstract = Literal["harmful", "all", "none"]


class Probe(BaseModel):
    """What the model scored on `formal` at one size, in the search for a size."""

    size: str
    correct: int
    asked: int
    solved: bool


class DiagnosisDetails(BaseModel):
    """The `details` of a diagnosis's manifest. `search` is empty when the user gave the size.

    `stream` is a digest of the seed and the generator's options, which the shards of one diagnosis share.
    """

    family: str
    size: str | None
    stream: str
    wordings: list[str] = Field(min_length=1)
    margin: float = Field(default=0.1, gt=0, le=0.5)
    abstract: Abstract = "harmful"
    search: list[Probe] = []


def tell(template: Template, wording: str, seed: int) -> Pair:
    """The narrator's choices of setting, facts and sentences do not depend on the wording."""
    pair = narrate(template, Style(wordings=() if wording == PLAIN else (wording,)), seed=seed)
    return pair.model_copy(update={"id": f"{template.id}/{wording}", "set": wording})


def tellings(templates: Iterable[Template], wordings: Iterable[str], seed: int) -> list[Pair]:
    """Template by template, so that a run stopped early has whole comparisons."""
    arms = (PLAIN, *wordings)
    return [tell(template, wording, seed) for template in templates for wording in arms]
