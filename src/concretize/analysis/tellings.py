"""Finds the easy and the hard telling of a template, and the templates that are worth showing."""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from concretize.core.errors import InputError
from concretize.core.records import Pair

T = TypeVar("T")
Contrast = tuple[Pair, Pair]  # an easy and a hard telling of one template
_SHOWN = 3


def grouped(items: Iterable[T], key: Callable[[T], str]) -> dict[str, list[T]]:
    groups: dict[str, list[T]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups


def is_hard(pair: Pair) -> bool:
    return pair.difficulty is not None and pair.difficulty.hard


def _pass_rate(pair: Pair) -> float:
    return pair.difficulty.passes / max(1, pair.difficulty.rollouts) if pair.difficulty else 0.0


def contrast(tellings: Sequence[Pair]) -> Contrast | None:
    """The easiest and the hardest of one template's tellings, if it has both kinds."""
    hard = [pair for pair in tellings if is_hard(pair)]
    texts = {pair.content for pair in hard}
    easy = [pair for pair in tellings if pair.difficulty and pair.content not in texts]
    return (max(easy, key=_pass_rate), min(hard, key=_pass_rate)) if easy and hard else None


def easy_tellings(pairs: Sequence[Pair], with_easy: Sequence[Pair]) -> list[Pair]:
    """From `with_easy`, the easiest telling of each template that has only hard ones in `pairs`."""
    told = grouped(with_easy, lambda pair: pair.cluster)
    wanting = [id for id, own in grouped(pairs, lambda pair: pair.cluster).items() if all(map(is_hard, own))]
    return [two[0] for id in wanting if (two := contrast(told[id]))]


def to_show(pairs: Sequence[Pair], named: Sequence[str]) -> list[str]:
    """The ids of the pairs to show on the page: those of the `named` templates or pairs, or else of the first few.

    Templates with both an easy and a hard telling come first. Influence plays no part in the choice.
    """
    templates = grouped(pairs, lambda pair: pair.cluster)
    owners = {**{id: id for id in templates}, **{pair.id: pair.cluster for pair in pairs}}
    if unknown := [id for id in named if id not in owners]:
        raise InputError(
            f"--show: no pair or template has the id {unknown[0]!r}; give one such as {pairs[0].id!r}"
        )
    ranked = sorted(templates, key=lambda id: not contrast(templates[id]))
    chosen = [owners[id] for id in named] or ranked[:_SHOWN]
    shown = []
    for id in dict.fromkeys(chosen):
        asked = [pair for pair in templates[id] if pair.id in named]
        usual = contrast(templates[id]) or templates[id][:1]
        shown += asked + [pair for pair in usual if is_hard(pair) not in map(is_hard, asked)]
    return [pair.id for pair in shown]
