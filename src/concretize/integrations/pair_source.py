"""The pairs that a plug-in asks: those of a file, or new ones from the narrator."""

from typing import Any

from concretize.core.errors import InputError
from concretize.core.records import Pair
from concretize.data.pairs import read_pairs
from concretize.pipeline.evaluate import balanced
from concretize.pipeline.recipe import Recipe
from concretize.puzzles.narrator import narrate


def chosen_pairs(plug_in: str, path: str | None, n: int | None, **options: Any) -> list[Pair]:
    """`options` are those of `build`. With no `path`, the pairs are the ones that `build` would make."""
    given = {name: value for name, value in options.items() if value is not None}
    recipe = Recipe({"n": n, **given}, plug_in)
    if path is None:
        style = recipe.style(recipe.wordings)
        return [narrate(template, style, seed=recipe.seed) for template in recipe.source()]
    if given:
        raise InputError(f"{plug_in}: {', '.join(given)} would make new pairs; drop that or 'pairs'")
    return balanced(read_pairs(path))[: recipe.n]
