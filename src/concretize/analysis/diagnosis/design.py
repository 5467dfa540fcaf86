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
    share. `source` names the user's own templates, which are each told `tellings` times.
    """

    family: str
    size: str | None
    stream: str
    wordings: list[str] = Field(min_length=1)
    margin: float = Field(default=0.1, gt=0, le=0.5)
    abstract: Abstract = "harmful"
    search: list[Probe] = []
    source: str | None = None
    tellings: int = 1

    @property
    def set_name(self) -> str:
        return self.source or f"{self.family} {self.size}"


def tell(template: Template, wording: str, style: Style, seed: int, telling: int = 0) -> Pair:
    """The template's story under one wording, in a setting that does not depend on the wording.

    Each further telling is a unit of its own, so intervals describe other tellings of these same templates.
    """
    style = replace(style, wordings=() if wording == PLAIN else (wording,))
    unit = f"{template.id}~{telling}" if telling else template.id
    pair = narrate(template, style, seed=seed, telling=telling)
    return pair.model_copy(update={"id": f"{unit}/{wording}", "set": wording, "template_id": unit})


def tellings(
    templates: Iterable[Template], wordings: Iterable[str], style: Style, seed: int, times: int = 1
) -> list[Pair]:
    """Each template told plainly and under each wording, one after another, so that a stopped run is balanced."""
    arms = (PLAIN, *wordings)
    return [tell(one, arm, style, seed, k) for one in templates for k in range(times) for arm in arms]
