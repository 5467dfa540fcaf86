"""The columns of Table 1: the sets and their pools, how their pairs were made, and what a guess scores."""

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from statistics import fmean

from concretize.core.records import Pair
from concretize.logic.problem import ranges
from concretize.logic.reader import Unreadable, read_code
from concretize.report.eval.load import Merged, PairInfo, filtered_by


@dataclass(frozen=True)
class Column:
    """A set, or with `pooled` several together. `overall` marks the widest columns, which the headline uses.

    `chance` is what a uniform guess within the ranges scores, or None where a range is not stated plainly.
    The dicts count pairs by name.
    """

    name: str
    pooled: bool
    overall: bool
    pairs: int
    templates: int
    chance: float | None
    chance_per_variable: float | None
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
    """Sets kept for being hard are never pooled with the others."""
    sets = {name: list(items.values()) for name, items in merged.sets.items()}
    hard = [name for name, items in sets.items() if any(filtered_by(item.pair) for item in items)]
    rest = [name for name in sets if name not in hard]
    groups = (
        {"all hard sets": hard, "all unfiltered sets": rest} if hard and rest else {"all sets": list(sets)}
    )
    guesses = {item: _guess(item.pair) for items in sets.values() for item in items}
    found = [
        (_column(name, items, guesses, pooled=False, overall=[name] in groups.values()), items)
        for name, items in sets.items()
    ]
    for name, members in groups.items():
        if len(members) > 1:
            items = [item for member in members for item in sets[member]]
            label = f"{name} (pooled)" if name in sets else name
            found.append((_column(label, items, guesses, pooled=True, overall=True), items))
    return found


def _column(
    name: str,
    items: list[PairInfo],
    guesses: dict[PairInfo, list[float] | None],
    *,
    pooled: bool,
    overall: bool,
) -> Column:
    pairs = [item.pair for item in items]
    made = [pair.made for pair in pairs if pair.made]
    odds = [guess for item in items if (guess := guesses[item])]
    known = len(odds) == len(items)
    return Column(
        name=name,
        pooled=pooled,
        overall=overall,
        pairs=len(pairs),
        templates=len({pair.cluster for pair in pairs}),
        chance=fmean(map(math.prod, odds)) if known else None,
        chance_per_variable=fmean(map(fmean, odds)) if known else None,
        writers=_tally(origin.writer for origin in made),
        back_translators=_tally(origin.back_translator for origin in made),
        auditors=_tally(origin.auditor for origin in made),
        wordings=_tally(wording for origin in made for wording in origin.wordings),
        filtered_by=_tally(map(filtered_by, pairs)),
        settings=len({origin.setting for origin in made if origin.setting}),
        repaired=sum(bool(origin.repairs) for origin in made),
        quoting_symbols=sum(bool(origin.quotes_symbols) for origin in made),
        controlled=sum(bool(pair.difficulty and pair.difficulty.control_passed) for pair in pairs),
    )


def _tally(names: Iterable[str | None]) -> dict[str, int]:
    return dict(sorted(Counter(name for name in names if name).items()))


def _guess(pair: Pair) -> list[float] | None:
    """The chance of guessing each variable. One that runs up to `MOD` is guessed below the true `MOD`."""
    integers = [name for name, value in pair.solution.items() if not isinstance(value, bool)]
    try:
        spans = ranges(read_code(pair.code)) if integers else {}
    except Unreadable:
        return None
    odds = [0.5] * (len(pair.solution) - len(integers))
    for name in integers:
        if (span := spans.get(name)) is None:
            return None
        end = pair.solution.get(span.high, 0) if isinstance(span.high, str) else span.high + 1
        odds.append(1 / max(1, end - span.low))
    return odds
