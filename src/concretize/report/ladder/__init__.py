"""The report on `concretize ladder`: the two edges, the plot, and what was scored at each size."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from concretize.analysis.ladder.climb import SIDES
from concretize.report.ladder import verdicts
from concretize.report.ladder.load import Ladder, read_ladders
from concretize.report.ladder.plot import plot
from concretize.report.one_model import joined, token_sentences
from concretize.report.page import Part, render
from concretize.report.table import Cell, Table
from concretize.report.text import NOTHING, paragraphs

_TITLE = "At what size does it fail?"
_STATUSES = ("correct", "wrong", "truncated", "format_error", "error")
_TOTALS = ("calls", "prompt_tokens", "completion_tokens", "tokens_estimated")


def part(runs: list[Path]) -> Part:
    found = read_ladders(runs)
    return joined([_part(one, f"-{n}" if len(found) > 1 else "") for n, one in enumerate(found, start=1)])


def _part(ladder: Ladder, suffix: str) -> Part:
    about, table, picture = _about(ladder), _table(ladder), plot(ladder)
    warnings, rungs = verdicts.warnings(ladder), _rungs(ladder)
    tokens = token_sentences("A story", ladder.token_ratio, ladder.totals)
    cards = {f"50% {form}": ladder.edge(method) for method, form in verdicts.FORMS.items()}
    shown = {"warnings": warnings, "picture": picture, "table": table, "tokens": tokens, "cards": cards}
    html = render("ladder.html", ladder=ladder, about=about, suffix=suffix, place=verdicts.place, **shown)
    columns = ["method", "size", "variables", *_STATUSES]
    numbers = Table(columns, [[row[name] for name in columns] for row in rungs])
    files = table.files(f"ladder{suffix}") | {f"ladder{suffix}.csv": numbers.csv()}
    files |= {f"ladder{suffix}.svg": picture.svg} if picture else {}
    notes = [about["headline"], tokens, *(f"warning: {warning.text}" for warning in warnings)]
    summary = {
        "headline": about["headline"],
        "edges": _edges(ladder),
        "rungs": rungs,
        "ladders": [about],
        "warnings": [w.row() for w in warnings],
    }
    return Part(
        _TITLE, html, summary, files, f"{table.terminal()}\n\n{paragraphs(filter(None, notes))}", table
    )


def _names(ladder: Ladder) -> dict[str, str]:
    return {"model": ladder.use.key, "family": ladder.details.family}


def _about(ladder: Ladder) -> dict[str, Any]:
    ratios = {"edge_ratio": ladder.edge_ratio, "tokens": ladder.token_ratio}
    return {
        **_names(ladder),
        "headline": verdicts.headline(ladder),
        "complete": not (ladder.run.pending or ladder.totals["error"]),
        **ladder.details.model_dump(mode="json", include={"sizes", "wordings", "budget"}),
        **{name: interval.row() if interval else None for name, interval in ratios.items()},
        **{name: ladder.totals[name] for name in _TOTALS},
    }


def _edges(ladder: Ladder) -> list[dict[str, Any]]:
    edges = {method: ladder.edge(method) for method in SIDES}
    return [
        {
            **_names(ladder),
            "method": method,
            **asdict(edge),
            "size": verdicts.nearest_size(ladder, edge.value),
        }
        for method, edge in edges.items()
    ]


def _rungs(ladder: Ladder) -> list[dict[str, Any]]:
    return [
        {
            **_names(ladder),
            "method": method,
            "size": size,
            "variables": variables,
            **{status: statuses[status] for status in _STATUSES},
            "accuracy": accuracy.row() if (accuracy := ladder.accuracy(method, size)) else None,
        }
        for method in SIDES
        for size, variables in ladder.details.sizes.items()
        if (statuses := ladder.statuses[method, size])
    ]


def _table(ladder: Ladder) -> Table:
    rows: list[list[Cell]] = []
    for size in ladder.tried:
        rungs = (ladder.rungs(method).get(size) for method in SIDES)
        solved = [f"{one.correct} of {one.graded}" if one else NOTHING for one in rungs]
        others = (sum(ladder.statuses[method, size][status] for method in SIDES) for status in _STATUSES[2:])
        rows.append([size, ladder.details.sizes[size], *solved, *others])
    columns = ["size", "variables", *verdicts.FORMS.values(), "cut off", "format errors", "failed calls"]
    return Table(
        columns,
        rows,
        caption=f"Puzzles of {ladder.details.family} solved at each size. Failed calls are left out.",
    )
