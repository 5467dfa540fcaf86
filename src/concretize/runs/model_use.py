"""Compares and merges the records of a model (`ModelUse`) that several runs hold."""

from concretize.core.runs import ModelUse
from concretize.models.address import without_place

_LOWERED = "max_tokens_lowered_to"  # depends on a run's longest prompt, so it is not a choice of settings


def chosen(use: ModelUse) -> dict[str, object]:
    """The sampling settings that the user chose."""
    return {name: value for name, value in use.sampling.items() if name != _LOWERED}


def sampled_alike(one: ModelUse, other: ModelUse) -> bool:
    return chosen(one) == chosen(other)


def remoteness(use: ModelUse, base: ModelUse) -> tuple[int, bool]:
    """Sorts a model's possible bases: the latest first, and then one that was sampled alike."""
    return use.distance_from(base.name), not sampled_alike(use, base)


def alike(one: ModelUse, other: ModelUse) -> bool:
    """Whether all but the address is the same: each shard may have had its own server."""
    first, second = ((without_place(use.name), use.label, use.revision, chosen(use)) for use in (one, other))
    return first == second


def absorb(known: ModelUse, use: ModelUse) -> None:
    """Add to `known` what only a later run saw."""
    known.dropped = list(dict.fromkeys([*known.dropped, *use.dropped]))
    known.trained_from = known.trained_from or use.trained_from
    known.training = known.training or use.training
    known.continues = known.continues or use.continues
    for part, values in (use.served or {}).items():
        served = known.served = known.served or {}
        served[part] = sorted({*served.get(part, ()), *values})
    if caps := [settings[_LOWERED] for settings in (known.sampling, use.sampling) if _LOWERED in settings]:
        known.sampling[_LOWERED] = min(caps)
