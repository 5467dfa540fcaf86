"""A report's warning, and the warnings that several kinds of report share."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from concretize.core.records import Pair
from concretize.core.runs import ModelUse
from concretize.data.pairs import CUSTOM
from concretize.logic.names import telling_names
from concretize.logic.reader import Unreadable, read_code
from concretize.report.text import counted, listed

_MOST_SHARDS_NAMED = 12
# For each field of a reply that says what served it: its name in a sentence, and how to hold it fixed.
_SERVED = {
    "model": ("models", "Name a dated snapshot of the model."),
    "fingerprint": ("system fingerprints", "The provider changed its backend, or runs several."),
    "provider": (
        "providers",
        """Pin one with --extra 'provider={"order":["NAME"],"allow_fallbacks":false}'.""",
    ),
}


@dataclass(frozen=True)
class Caution:
    """A warning that a number could mislead. Scripts test its `code`."""

    code: str
    title: str
    text: str
    model: str | None = None
    sets: tuple[str, ...] = ()

    def row(self) -> dict[str, Any]:
        return asdict(self) | {"sets": list(self.sets)}


def unfinished_warning(subject: str, pending: int) -> Caution:
    text = (
        f"{subject} still lacks an answer to {counted(pending, 'call')}, so its figures will change. "
        "The command that made it continues it."
    )
    return Caution("unfinished", "Unfinished", text)


def missing_shards_warning(
    subject: str, missing: Sequence[tuple[int, int]], model: str | None = None
) -> Caution:
    names = [f"{part}/{parts}" for part, parts in missing[:_MOST_SHARDS_NAMED]]
    names += [f"{len(missing) - len(names):,} more"] if len(missing) > len(names) else []
    text = f"Of the shards of {subject}, this lacks {listed(names)}. Give every shard's folder."
    return Caution("missing_shards", "Missing shards", text, model)


def telling_name(pair: Pair) -> str | None:
    """A meaningful name in a user's own code, such as `eligible`, if the narrator told a story about other things."""
    if pair.family != CUSTOM or not pair.made or pair.made.writer != "narrator" or pair.made.vocabulary:
        return None
    try:
        return next(iter(telling_names(read_code(pair.code))), None)
    except Unreadable:
        return None


def telling_names_warning(names: Iterable[tuple[str, str | None]]) -> Iterator[Caution]:
    """Warns that the gap is confounded. `names` has each pair's set and its `telling_name`."""
    if found := {set_name: name for set_name, name in names if name}:
        text = (
            f"The code of {listed(found)} has telling names, such as {next(iter(found.values()))!r}, and the "
            "stories are about something else, so the gap also measures the help of those names. Tell them with "
            "--vocabulary, or rename them with --neutral-names."
        )
        yield Caution("telling_names", "Telling names", text, sets=tuple(found))


def model_warnings(use: ModelUse, label: str, samples: int) -> Iterator[Caution]:
    """Warnings about how a model was sampled and served. `samples` is the most replies to one prompt."""
    if use.dropped:
        text = f"These settings were refused or ignored, and did not reach {label}: {listed(use.dropped)}."
        yield Caution("dropped_settings", "Settings not used", text, label)
    if samples > 1 and use.sampling.get("temperature") == 0 and "temperature" not in use.dropped:
        text = (
            f"{label} was sampled {samples} times at temperature 0, so its samples are probably copies of one "
            "reply. They add cost and no information. Set --temperature above 0, or use --samples 1."
        )
        yield Caution("repeated_samples", "Samples at temperature 0", text, label)
    for field, values in (use.served or {}).items():
        if len(values) > 1 and field in _SERVED:
            plural, advice = _SERVED[field]
            names = listed([*values[:4], f"{len(values) - 4} more"] if len(values) > 5 else values)
            text = (
                f"The replies of {label} came from {len(values)} {plural} ({names}), and are pooled. {advice}"
            )
            yield Caution("served_varies", "Not one model", text, label)
