"""The sets of pairs that one `run` builds."""

from collections.abc import Mapping
from typing import Any

from concretize.core.errors import InputError
from concretize.core.validation import validated
from concretize.logic.families import DEFAULT_SIZES, FAMILIES
from concretize.pipeline.recipe import RANDOM, SOLVING, Recipe

UNFILTERED = "unfiltered"
_SAMPLE = 100
# The paper gives no sizes for its last two sets.
_PRESETS = {"paper": [{"size": size, "n": 500} for size in ("3x3", "3x5", "5x5", "3i3b", "3i3b3g")]}
_CHOOSING = ("family", "size", "templates")
# With several families in a run, each of these goes to those that have it.
_ONLY_FOR = {
    "int_min": "i",
    "int_max": "i",
    "mod_min": "g",
    "mod_max": "g",
    "min_constraints": "g",
    "max_constraints": "g",
}


def is_sample(name: str) -> bool:
    return name.endswith(f" {UNFILTERED}")


def recipes_of(options: Mapping[str, Any]) -> dict[str, Recipe]:
    """Each set's recipe by its name, and after each hard set its unfiltered sample."""
    shared = {name: value for name, value in options.items() if value is not None}
    sample = shared.pop(UNFILTERED, _SAMPLE)
    if type(sample) is not int or sample < 0:
        raise InputError(f"--unfiltered {sample!r}: give a number of pairs, or 0 for none")
    recipes: dict[str, Recipe] = {}
    tables = _tables(shared.pop("preset", None), shared.pop("sets", None), shared)
    for number, table in enumerate(tables, start=1):
        recipe = validated(Recipe, table, f"set {number}" if options.get("sets") else "run")
        if recipe.templates and not recipe.name and len(tables) > 1:
            recipe = recipe.model_copy(update={"name": recipe.templates.stem})
        first = next(recipe.source())
        name = recipe.name or (recipe.templates.stem if recipe.templates else f"{first.family} {first.size}")
        if name in recipes:
            raise InputError(f"two sets are both {name!r}; give each its own 'name'")
        recipes[name] = recipe
        if recipe.solver and sample:
            n = options.get(UNFILTERED) or min(sample, recipe.wanted)
            recipes[f"{name} {UNFILTERED}"] = _unfiltered(recipe, n)
    return recipes


def _tables(
    preset: str | None, sets: list[Mapping[str, Any]] | None, shared: dict[str, Any]
) -> list[dict[str, Any]]:
    chosen = any(name in shared for name in _CHOOSING)
    if sum(map(bool, (preset, sets, chosen))) > 1:
        raise InputError(
            "the sets are named twice; keep one of --preset, [[sets]], or --family, --size and --templates"
        )
    if sets:
        return [{**shared, **table} for table in sets]
    if chosen:
        return [shared]
    if preset is not None and preset not in _PRESETS:
        raise InputError(f"--preset {preset!r}: is not a preset; choose {', '.join(_PRESETS)}")
    tables: list[dict[str, Any]] = (
        _PRESETS[preset] if preset else [{"size": DEFAULT_SIZES[f]} for f in FAMILIES]
    )
    return [
        table | {k: v for k, v in shared.items() if _ONLY_FOR.get(k, "") in table["size"]} for table in tables
    ]


def _unfiltered(recipe: Recipe, n: int) -> Recipe:
    """The first faithful stories, hard or not."""
    table = {field: getattr(recipe, field) for field in recipe.model_fields_set - {"solver", *SOLVING}}
    if recipe.search:
        table["wordings"] = (*recipe.wordings, RANDOM)
    return Recipe.model_validate(table | {"n": n})
