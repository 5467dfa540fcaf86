"""The names that models are shown under. They leave out servers' addresses, and no two are the same."""

import json
import re
from collections import defaultdict
from collections.abc import Sequence

from concretize.core.runs import ModelUse
from concretize.report.uses import chosen

_URL = re.compile(r"@https?://[^\s)\]]*")
_MOST_SHOWN = 24  # characters of one setting's value


def without_address(name: str) -> str:
    """`server/NAME@URL` as `server/NAME`, and `batch/NAME@FOLDER` as `batch/NAME`."""
    return name.partition("@")[0] if name.startswith("batch/") else _URL.sub("", name)


def labels(uses: Sequence[ModelUse], runs: Sequence[str] = ()) -> list[str]:
    """Each model's own label, or else its name. Models that would share one get what differs after it.

    If their settings do not tell them apart, their `runs` (a name for each model) do, and then a number.
    """
    names = [without_address(use.key) for use in uses]
    groups = defaultdict(list)
    for i, name in enumerate(names):
        groups[name].append(i)
    for name, group in groups.items():
        if len(group) > 1:
            settings = _differences([uses[i] for i in group])
            by_run = [runs[i] if runs else "" for i in group]
            both = [", ".join(filter(None, notes)) for notes in zip(settings, by_run, strict=True)]
            numbers = [str(n + 1) for n in range(len(group))]
            notes = next(notes for notes in (settings, by_run, both, numbers) if len(set(notes)) == len(group))
            for i, note in zip(group, notes, strict=True):
                names[i] = f"{name} ({note})" if note else name
    while len(set(names)) < len(names):  # a user's own label may equal one made here
        names = [f"{name} ({i + 1})" if name in names[:i] else name for i, name in enumerate(names)]
    return names


def _differences(uses: Sequence[ModelUse]) -> list[str]:
    """For each model, its values of the settings on which the models differ."""
    settings = [_flat(chosen(use) | {"revision": use.revision, "system prompt": use.system}) for use in uses]
    names = dict.fromkeys(name for own in settings for name in own)
    differing = [name for name in names if len({own.get(name) for own in settings}) > 1]
    return [", ".join(f"{name} {own[name]}" for name in differing if name in own) for own in settings]


def _flat(settings: dict[str, object]) -> dict[str, str]:
    found = {}
    for name, value in settings.items():
        if isinstance(value, dict):
            found |= _flat(value)
        elif value is not None:
            text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
            text = text.removesuffix(".0") if isinstance(value, float) else text
            found[name] = text if len(text) <= _MOST_SHOWN else text[: _MOST_SHOWN // 2] + "\u2026"
    return found
