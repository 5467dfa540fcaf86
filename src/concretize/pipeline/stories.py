"""The stories that need no translator: the narrator's, and those that users wrote themselves."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from concretize.core.errors import InputError
from concretize.core.records import Origin, Pair, Template
from concretize.core.validation import validated
from concretize.data.pairs import undefined_variable
from concretize.pipeline.recipe import Recipe
from concretize.puzzles.narrator import Style, narrate, narrate_row

USER = "user"
# The fields that describe an earlier telling, when a file of pairs is used as templates.
_TOLD = ("content", "definitions", "made", "difficulty", "spans", "stage", "reason")


@dataclass(frozen=True)
class Candidate:
    """One telling of one template."""

    template: Template
    telling: int = 0
    wordings: tuple[str, ...] = ()


def _names(candidate: Candidate, recipe: Recipe) -> dict[str, Any]:
    id, name = candidate.template.id, recipe.options["name"]
    names = {"id": id if recipe.tellings == 1 else f"{id}-t{candidate.telling + 1}", "template_id": id}
    return names | {"set": name} if name else names


def bare_row(candidate: Candidate, recipe: Recipe) -> dict[str, Any]:
    """A pair's fields before there is a story."""
    row = {name: value for name, value in candidate.template.row().items() if name not in _TOLD}
    return row | _names(candidate, recipe) | {"template_id": row.get("template_id", row["id"])}


def narrated(candidate: Candidate, recipe: Recipe) -> dict[str, Any]:
    style = recipe.style(candidate.wordings)
    row = narrate_row(candidate.template, style, seed=recipe.seed, telling=candidate.telling)
    # Only a user's template has further fields.
    return row | (bare_row if recipe.templates else _names)(candidate, recipe)


def told(candidate: Candidate, recipe: Recipe) -> dict[str, Any]:
    """The row's own story where the recipe checks those, and otherwise the narrator's."""
    template = candidate.template
    if not recipe.keeps_story_of(template):
        return narrated(candidate, recipe)
    where = f"{recipe.templates}, id {template.id!r}"
    pair = validated(Pair, template.row(), where)
    if name := undefined_variable(pair):
        raise InputError(f"{where}: its definitions lack {name}; define every variable")
    update: dict[str, Any] = {"difficulty": None}
    if pair.made is None:
        update["made"] = Origin(writer=USER)
    elif pair.made.writer == "narrator" and not _is_unedited(pair, pair.made):
        update |= {"made": Origin(writer=USER), "spans": ()}
    else:
        update["made"] = pair.made.model_copy(update={"auditor": None, "back_translator": None})
    story = {
        name: value
        for name, value in pair.model_copy(update=update).row().items()
        if name not in ("stage", "reason")
    }
    return story | bare_row(candidate, recipe)


def _is_unedited(pair: Pair, made: Origin) -> bool:
    """A user who rewrites or translates a narrated story leaves its `made` and `spans` behind."""
    with suppress(InputError):
        style = Style(made.wordings, "a" if made.half == "a" else "b" if made.half else None)
        return narrate(pair, style, seed=made.seed or 0, telling=made.telling).content == pair.content
    return False
