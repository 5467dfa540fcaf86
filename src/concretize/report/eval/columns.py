"""The columns of Table 1: the sets and their pools, and how their pairs were made."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from statistics import fmean

from concretize.report.eval.load import Merged, PairInfo


@dataclass(frozen=True)
class Column:
    """A set, or with `pooled` several together. `overall` marks the widest columns, which the headline uses.

    `chance` and `polarity` are the means of the pairs' `Baselines`. The dicts count pairs by name.
    """

    name: str
    pooled: bool
    overall: bool
    pairs: int
    templates: int
    chance: float | None
    chance_per_variable: float | None
    polarity: float | None
    polarity_per_variable: float | None
    writers: dict[str, int]
    back_translators: dict[str, int]
    auditors: dict[str, int]
    wordings: dict[str, int]
    filtered_by: dict[str, int]
    settings: int
    repaired: int
    quoting_symbols: int
    controlled: int


def columns(merged: Merged) -> list[tuple[Column, list[PairInfo]]]:
    """Each set and each pool of sets. Sets kept for being hard are never pooled with the others."""
    sets = {name: list(items.values()) for name, items in merged.sets.items()}
    hard = [name for name, items in sets.items() if any(item.filtered_by for item in items)]
    rest = [name for name in sets if name not in hard]
    groups = (
        {"all hard sets": hard, "all unfiltered sets": rest} if hard and rest else {"all sets": list(sets)}
    )
    found = [
        (_column(name, items, pooled=False, overall=[name] in groups.values()), items)
        for name, items in sets.items()
    ]
    for name, members in groups.items():
        if len(members) > 1:
            items = [item for member in members for item in sets[member]]
            label = f"{name} (pooled)" if name in sets else name
            found.append((_column(label, items, pooled=True, overall=True), items))
    return found


def _column(name: str, pairs: list[PairInfo], *, pooled: bool, overall: bool) -> Column:
    made = [pair.made for pair in pairs if pair.made]
    guessed = [pair.baselines for pair in pairs]
    return Column(
        name=name,
        pooled=pooled,
        overall=overall,
        pairs=len(pairs),
        templates=len({pair.cluster for pair in pairs}),
        chance=_mean([guess.chance for guess in guessed]),
        chance_per_variable=_mean([guess.chance_per_variable for guess in guessed]),
        polarity=_mean([guess.polarity for guess in guessed]),
        polarity_per_variable=_mean([guess.polarity_per_variable for guess in guessed]),
        writers=_tally(origin.writer for origin in made),
        back_translators=_tally(origin.back_translator for origin in made),
        auditors=_tally(origin.auditor for origin in made),
        wordings=_tally(wording for origin in made for wording in origin.wordings),
        filtered_by=_tally(pair.filtered_by for pair in pairs),
        settings=len({origin.setting for origin in made if origin.setting}),
        repaired=sum(bool(origin.repairs) for origin in made),
        quoting_symbols=sum(bool(origin.quotes_symbols) for origin in made),
        controlled=sum(bool(pair.difficulty and pair.difficulty.control_passed) for pair in pairs),
    )


def _mean(values: list[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return fmean(known) if len(known) == len(values) else None


def _tally(names: Iterable[str | None]) -> dict[str, int]:
    return dict(sorted(Counter(name for name in names if name).items()))
