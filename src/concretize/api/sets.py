"""The sets of pairs that one `run` builds."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

from concretize.core.errors import InputError
from concretize.core.options import declared
from concretize.logic.families import FAMILIES
from concretize.pipeline.options import RecipeOptions, RunOptions, SolverOptions
from concretize.pipeline.recipe import RANDOM, Recipe

UNFILTERED = "unfiltered"
_SAMPLE = 100
_PAPER_PAIRS = 500
_CHOOSING = ("family", "size", "templates")


def is_sample(name: str) -> bool:
    return name.endswith(f" {UNFILTERED}")


def recipes_of(options: RunOptions, given: Collection[str]) -> dict[str, Recipe]:
    """Each set's recipe by its name, and after each hard set its unfiltered sample."""
    shared = {
        name: value for name, value in options.items() if name in given and name in declared(RecipeOptions)
    }
    recipes: dict[str, Recipe] = {}
    tables = _tables(options, shared)
    for number, table in enumerate(tables, start=1):
        try:
            recipe = Recipe(table, "run")
        except InputError as error:
            raise InputError(f"set {number}: {error}" if options["sets"] else str(error)) from None
        if recipe.templates and not table.get("name") and len(tables) > 1:
            recipe = Recipe(table | {"name": Path(recipe.templates).stem})
        first = next(recipe.source())
        name = recipe.options["name"] or (
            recipe.templates.stem if recipe.templates else f"{first.family} {first.size}"
        )
        if name in recipes:
            raise InputError(f"two sets are both {name!r}; give each its own 'name'")
        recipes[name] = recipe
        if recipe.solver and options["unfiltered"] != 0:
            n = options["unfiltered"] or min(_SAMPLE, recipe.wanted)
            recipes[f"{name} {UNFILTERED}"] = _unfiltered(recipe, n)
    return recipes


def _tables(options: RunOptions, shared: dict[str, Any]) -> list[dict[str, Any]]:
    preset, sets, chosen = options["preset"], options["sets"], any(name in shared for name in _CHOOSING)
    if sum(map(bool, (preset, sets, chosen))) > 1:
        raise InputError(
            "the sets are named twice; keep one of --preset, [[sets]], or --family, --size and --templates"
        )
    if sets:
        return [{**shared, **table} for table in sets]
    if chosen:
        return [shared]
    if preset not in (None, "paper"):
        raise InputError(f"--preset {preset!r}: is not a preset; choose paper")
    families = [family for family in FAMILIES.values() if family.in_default_run]
    # An option that only some of these families take goes to those alone.
    particular = {name for family in families for name in family.options}
    return [
        {"family": family.name, "size": size, "n": _PAPER_PAIRS if preset else None}
        | {name: value for name, value in shared.items() if name in family.options or name not in particular}
        for family in families
        for size in (family.paper_sizes if preset else [family.default_size])
    ]


def _unfiltered(recipe: Recipe, n: int) -> Recipe:
    """The first faithful stories, hard or not."""
    table = {name: value for name, value in recipe.changed.items() if name not in declared(SolverOptions)}
    if recipe.options["search"]:
        table["wordings"] = (*recipe.wordings, RANDOM)
    return Recipe(table | {"n": n})
