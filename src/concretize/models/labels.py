"""Labels that tell models apart by the settings in which they differ. No label holds a server's address."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import Any

from concretize.core.errors import InputError
from concretize.core.runs import ModelUse
from concretize.models.address import without_place
from concretize.models.profile import LOWERED_CAP, chosen_settings
from concretize.models.settings import Model

_LONGEST_VALUE = 24


def _flat(settings: Mapping[str, Any]) -> dict[str, Any]:
    """The settings without nesting.

    Nested request fields, such as `chat_template_kwargs`, go by their innermost names.
    """
    flat: dict[str, Any] = {}
    for name, value in settings.items():
        flat |= _flat(value) if isinstance(value, dict) else {name: value}
    return flat


def _short(value: Any) -> str:
    text = " ".join((f"{value:g}" if isinstance(value, float) else str(value)).split())
    return text if len(text) <= _LONGEST_VALUE else f"{text[: _LONGEST_VALUE - 3]}..."


def _distinct(names: Sequence[str], settings: Sequence[Mapping[str, Any]], runs: Sequence[str]) -> list[str]:
    """The names, made distinct.

    Each name that occurs twice gets the settings that differ, then its run's name, then a number.
    """
    flat = [_flat(one) for one in settings]
    notes: list[list[str]] = [[] for _ in names]

    def label(index: int) -> str:
        return f"{names[index]} ({', '.join(notes[index])})" if notes[index] else names[index]

    def collisions() -> list[list[int]]:
        labels = [label(index) for index in range(len(names))]
        repeated = [text for text, count in Counter(labels).items() if count > 1]
        return [[index for index, other in enumerate(labels) if other == text] for text in repeated]

    for group in collisions():
        for index in group:
            notes[index] += [
                f"{field}={_short(value)}"
                for field, value in flat[index].items()
                if value is not None and any(flat[other].get(field) != value for other in group)
            ]
    for group in collisions():
        by_run = bool(runs) and len({runs[index] for index in group}) == len(group)
        for number, index in enumerate(group, start=1):
            notes[index].append(runs[index] if by_run else str(number))
    return [label(index) for index in range(len(names))]


def distinct_labels(uses: Sequence[ModelUse], runs: Sequence[str] = ()) -> list[str]:
    """A different title for each of `uses`. `runs` names the run that each one is from."""
    settings = [{**use.sampling, LOWERED_CAP: None, "revision": use.revision} for use in uses]
    return _distinct([use.label or without_place(use.name) for use in uses], settings, runs)


def labelled(models: Sequence[Model]) -> tuple[Model, ...]:
    """`models`, each with a `key` of its own. Raises `InputError` for two that would make the same calls."""
    settings = [
        {**chosen_settings(model), "revision": model.revision, "dtype": model.dtype} for model in models
    ]
    for (one, its), (other, others) in combinations(zip(models, settings, strict=True), 2):
        name = without_place(one.name)
        if one.name == other.name and its == others:
            raise InputError(
                f"{name} is named twice with the same settings; keep one, or give each a revision"
            )
        if one.name == other.name and (one.price_in, one.price_out) != (other.price_in, other.price_out):
            raise InputError(f"{name} is named twice at different prices; give each its own -o")
    named = Counter(model.name for model in models)
    twins = [index for index, model in enumerate(models) if named[model.name] > 1]
    labels = _distinct([without_place(models[i].name) for i in twins], [settings[i] for i in twins], ())
    result = list(models)
    for index, label in zip(twins, labels, strict=True):
        result[index] = models[index].model_copy(update={"label": models[index].label or label})
    for key, count in Counter(model.key for model in result).items():
        if count > 1:
            raise InputError(f"--label {key!r} names {count} models; give each model its own")
    return tuple(result)
