"""The pairs of a diagnosis, and what its manifest records about them."""

from collections.abc import Iterable
from dataclasses import replace

from pydantic import BaseModel, Field

from concretize.analysis.diagnosis.options import Abstract
from concretize.core.records import Pair, Template
from concretize.puzzles.narrator import Style, narrate

PLAIN = "plain"


class Probe(BaseModel):
    """What the model scored on `formal` at one size, in the search for a size."""

    size: str
    correct: int
    asked: int
    solved: bool


class DiagnosisDetails(BaseModel):
    """The `details` of a diagnosis's manifest. `search` is empty when the user gave the size.

    `stream` is a digest of the options that choose and tell the templates, which the shards of one diagnosis
    share. `source` names the user's own templates.
    """

    family: str
    size: str | None
    stream: str
    wordings: list[str] = Field(min_length=1)
    margin: float = Field(default=0.1, gt=0, le=0.5)
    abstract: Abstract = "harmful"
    search: list[Probe] = []
    source: str | None = None

    @property
    def set_name(self) -> str:
        return self.source or f"{self.family} {self.size}"


def tell(template: Template, wording: str, style: Style, seed: int) -> Pair:
    """The narrator's choice of setting does not depend on the wording."""
    pair = narrate(template, replace(style, wordings=() if wording == PLAIN else (wording,)), seed=seed)
    return pair.model_copy(update={"id": f"{template.id}/{wording}", "set": wording})


def tellings(templates: Iterable[Template], wordings: Iterable[str], style: Style, seed: int) -> list[Pair]:
    """Template by template, so that a run stopped early has whole comparisons."""
    arms = (PLAIN, *wordings)
    return [tell(template, wording, style, seed) for template in templates for wording in arms]
