"""The numbers of `explain` over a whole data set.

A prompt gives one value of each measure. Prompts are averaged within a group (a model, a method and a kind of
telling), and a template is the unit of every interval. Perplexities are geometric means.
"""

import math
from collections.abc import Iterator
from itertools import combinations
from statistics import fmean
from typing import Any, NamedTuple

from concretize.analysis.explain.regions import REGIONS
from concretize.analysis.explain.traces import SEAM_REACH, Trace, measures
from concretize.analysis.words import CLASSES
from concretize.puzzles.methods import FORMAL, METHODS
from concretize.report.table import Cell, Table
from concretize.report.text import NOTHING, estimate, percent
from concretize.stats.intervals import Interval, mean

_COMPARED = {"constraints": "On constraints", "content": "On content words"}
_WORDS = {"content": "content words", "function": "function words"}


class Group(NamedTuple):
    """Prompts that are averaged together. Stories without spans (`whole`) have other regions, so stay apart."""

    model: str
    method: str
    telling: str | None
    whole: bool

    @classmethod
    def of(cls, trace: Trace, model: str) -> "Group":
        return cls(model, trace.method, trace.telling, "story" in trace.regions)

    @property
    def prompt(self) -> str:
        return ", ".join(filter(None, [self.method, self.telling, "no spans" if self.whole else None]))

    @property
    def place(self) -> tuple[int, str, bool]:
        return (*METHODS, self.method).index(self.method), self.telling or "", self.whole


class Numbers:
    """The measures of every prompt, by group, measure and template."""

    def __init__(self) -> None:
        self._values: dict[Group, dict[str, dict[str, list[float]]]] = {}
        self._seen: set[tuple[Group, int]] = set()

    def add(self, group: Group, trace: Trace) -> None:
        """A prompt counts once, although every telling of a template has a row for its code."""
        if (seen := (group, hash(tuple(trace.prompt_ids)))) not in self._seen:
            self._seen.add(seen)
            for name, value in measures(trace).items():
                self._values.setdefault(group, {}).setdefault(name, {}).setdefault(
                    trace.template_id, []
                ).append(value)

    @property
    def models(self) -> list[str]:
        return list(dict.fromkeys(group.model for group in self._values))

    @property
    def groups(self) -> list[Group]:
        return sorted(self._values, key=lambda group: (self.models.index(group.model), group.place))

    def mean(self, group: Group, measure: str) -> Interval | None:
        return mean(self._values[group].get(measure, {}))

    def change(self, before: Group, after: Group, measure: str) -> Interval | None:
        """`after` minus `before`, over the templates that both have."""
        old, new = (self._values[group].get(measure, {}) for group in (before, after))
        return mean(fmean(new[template]) - fmean(old[template]) for template in old if template in new)

    def contrasts(self) -> Iterator[tuple[Group, Group]]:
        """A story against its code, a hard telling against an easy one, and one model against another."""
        for first, second in combinations(self.groups, 2):
            if first.model != second.model:
                if first.prompt == second.prompt:
                    yield first, second
            elif first.method == FORMAL.name or (first.method, first.telling, second.telling) == (
                second.method,
                "easy",
                "hard",
            ):
                yield first, second


def _exp(found: Interval) -> Interval:
    value, low, high = (math.exp(x) if x < 700 else math.inf for x in (found.value, found.low, found.high))
    return Interval(value, low, high, found.n)


def _clipped(found: Interval, most: float) -> Interval:
    """With its limits clipped to the measure's range."""
    return Interval(found.value, max(found.low, 0), min(found.high, most), found.n)


def _percent(found: Interval) -> str:
    """A table cell in percent. With one template it has no interval."""
    return estimate(found) if found.n > 1 else percent(found.value)


def _plain(found: Interval | None, sign: str = "") -> str:
    if found is None:
        return NOTHING
    value, low, high = (
        format(x, sign + (".2f" if abs(x) < 10 else ",.1f" if abs(x) < 1e9 else ".1e"))
        for x in (found.value, found.low, found.high)
    )
    return f"{value} [{low}, {high}]" if found.n > 1 else value


def shares(numbers: Numbers, group: Group, names: tuple[str, ...]) -> dict[str, dict[str, Interval]]:
    """For each name that the group has: its share of `influence` and of `tokens`, and their `ratio`."""
    return {
        name: {
            side: _clipped(found, math.inf if side == "ratio" else 1)
            for side in ("influence", "tokens", "ratio")
            if (found := numbers.mean(group, f"{name} {side}"))
        }
        for name in names
        if numbers.mean(group, f"{name} influence")
    }


def _seams(numbers: Numbers, group: Group) -> dict[str, Interval]:
    return {
        name: _exp(found) for name in ("seams", "elsewhere", "ratio") if (found := numbers.mean(group, name))
    }


def _changes(numbers: Numbers) -> Iterator[tuple[Group, Group, dict[str, Interval]]]:
    for before, after in numbers.contrasts():
        found = {name: numbers.change(before, after, f"{name} ratio") for name in _COMPARED}
        if known := {name: change for name, change in found.items() if change}:
            yield before, after, known


def _shares_table(numbers: Numbers, names: tuple[str, ...], heading: str, caption: str) -> Table:
    rows: list[list[Cell]] = [
        [
            group.model,
            group.prompt,
            _WORDS.get(name, name),
            found["influence"].n,
            _percent(found["influence"]),
            _percent(found["tokens"]),
            _plain(found.get("ratio")),
        ]
        for group in numbers.groups
        for name, found in shares(numbers, group, names).items()
    ]
    columns = ["Model", "Prompt", heading, "Templates", "Influence, %", "Tokens, %", "Ratio"]
    return Table(columns, rows, labels=3, caption=caption)


def _seams_table(numbers: Numbers) -> Table:
    rows: list[list[Cell]] = []
    for group in numbers.groups:
        found = _seams(numbers, group)
        figures: list[Cell] = (
            [found["ratio"].n, *map(_plain, found.values())] if found else [0, *[NOTHING] * 3]
        )
        rows.append([group.model, group.prompt, *figures])
    columns = ["Model", "Prompt", "Templates with a seam", "At the seams", "Elsewhere", "Ratio"]
    caption = (
        f"Perplexity of the {SEAM_REACH} tokens on each side of a seam between prose and symbols, against "
        "the rest of the problem."
    )
    return Table(columns, rows, labels=2, caption=caption)


def _changes_table(numbers: Numbers) -> Table:
    rows: list[list[Cell]] = []
    for before, after, found in _changes(numbers):
        one_model = before.model == after.model
        what = (
            (before.model, after.prompt, before.prompt)
            if one_model
            else (before.prompt, after.model, before.model)
        )
        templates = max(change.n for change in found.values())
        rows.append([*what, templates, *(_plain(found.get(name), "+") for name in _COMPARED)])
    caption = "Differences in the ratio of influence to tokens, over the templates that both sides have."
    return Table(
        ["For", "This", "Minus this", "Templates", *_COMPARED.values()], rows, labels=3, caption=caption
    )


def tables(numbers: Numbers) -> dict[str, Table]:
    found = {
        "influence-by-region": _shares_table(
            numbers,
            REGIONS,
            "Region",
            "Each region's share of absolute influence, against its share of tokens. A ratio of 1 is an even share.",
        ),
        "influence-by-word": _shares_table(
            numbers, CLASSES, "Word class", "The same by word class, within the problem's own text."
        ),
        "perplexity-at-seams": _seams_table(numbers),
        "influence-differences": _changes_table(numbers),
    }
    if len(numbers.models) == 1:  # its name would fill a column
        found = {
            name: Table(table.columns[1:], [row[1:] for row in table.rows], table.labels - 1, table.caption)
            for name, table in found.items()
        }
    return {name: table for name, table in found.items() if table.rows}


def _rows(found: dict[str, Interval]) -> dict[str, Any]:
    return {name: interval.row() for name, interval in found.items()}


def _named(group: Group) -> dict[str, Any]:
    return {"model": group.model, "method": group.method, "telling": group.telling, "spans": not group.whole}


def summary(numbers: Numbers) -> dict[str, Any]:
    groups = [
        {
            **_named(group),
            "regions": {name: _rows(found) for name, found in shares(numbers, group, REGIONS).items()},
            "words": {name: _rows(found) for name, found in shares(numbers, group, CLASSES).items()},
            "perplexity": _rows(_seams(numbers, group)),
        }
        for group in numbers.groups
    ]
    differences = [
        {"of": _named(after), "minus": _named(before), **_rows(found)}
        for before, after, found in _changes(numbers)
    ]
    return {"groups": groups, "differences": differences}
