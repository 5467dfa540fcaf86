"""A report's warning, and the warnings about a model that every kind of report shares."""

from collections.abc import Iterator
from dataclasses import dataclass

from concretize.core.runs import ModelUse
from concretize.report.text import listed


@dataclass(frozen=True)
class Caution:
    """A warning that a number could mislead. Scripts test its `code`."""

    code: str
    title: str
    text: str
    model: str | None = None
    sets: tuple[str, ...] = ()


def model_warnings(use: ModelUse, label: str, samples: int) -> Iterator[Caution]:
    """Warnings about how a model was sampled and served. `samples` is the most replies to one prompt."""
    if use.dropped:
        text = f"The server of {label} refused or ignores {listed(use.dropped)}."
        yield Caution("dropped_settings", "Settings not used", text, label)
    if samples > 1 and use.sampling.get("temperature") == 0 and "temperature" not in use.dropped:
        text = (
            f"{label} was sampled {samples} times at temperature 0, so its samples are probably copies of one "
            "reply. They add cost and no information. Set --temperature above 0, or use --samples 1."
        )
        yield Caution("repeated_samples", "Samples at temperature 0", text, label)
