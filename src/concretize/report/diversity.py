"""The page of `diversity`: the paper's Figure 10, with a spread figure and distinct n-grams for each set."""

from functools import partial
from pathlib import Path
from typing import Any

from concretize.analysis.diversity.spread import POINTS, Point
from concretize.core.records import read_records
from concretize.core.runs import read_manifest
from concretize.report.figures import PHONE_WIDTH, SERIES, Picture, draw
from concretize.report.page import Part, render
from concretize.report.table import Cell, Table
from concretize.report.text import NOTHING, percent, shortened_apart

_MARKERS = "os^Dv"
_DRAWN = 1000  # of each set; more would only make the page heavy


def _spread(found: dict[str, Any] | None) -> str:
    if found is None:
        return NOTHING
    limits = "" if found["low"] is None else f" [{found['low']:.3f}, {found['high']:.3f}]"
    return f"{found['value']:.3f}{limits}"


def _table(details: dict[str, Any]) -> Table:
    orders = list(details["sets"][0]["distinct"])
    rows: list[list[Cell]] = [
        [
            one["name"],
            one["texts"],
            one["words"],
            _spread(one["spread"]),
            *map(percent, one["distinct"].values()),
        ]
        for one in details["sets"]
    ]
    caption = (
        "Spread is the mean cosine distance between two texts of a set, with a 95% interval. Distinct "
        f"n-grams are counted in {details['words_compared']:,} words of each set."
    )
    return Table(
        ["Set", "Texts", "Words", "Spread", *(f"Distinct-{n}, %" for n in orders)], rows, caption=caption
    )


def _picture(run: Path, details: dict[str, Any]) -> Picture:
    points = list(read_records(run / POINTS, Point))

    def paint(figure: Any, legend: str = "outside right upper") -> None:
        axes, handles = figure.subplots(), []
        for i, one in enumerate(details["sets"]):
            own = [point for point in points if point.set == one["name"]]
            own = own[:: -(-len(own) // _DRAWN) or 1]
            style = {"color": SERIES[i % len(SERIES)], "marker": _MARKERS[i % len(_MARKERS)]}
            handles += axes.plot(
                [p.x for p in own], [p.y for p in own], ls="", ms=4, mew=0, alpha=0.65, **style
            )
        first, second = map(percent, details["variance"])
        axes.set(xlabel=f"First component ({first}% of the variance)", ylabel=f"Second component ({second}%)")
        axes.set_aspect("equal", adjustable="datalim")
        names = shortened_apart([one["name"] for one in details["sets"]], 40)
        figure.legend(handles, names, loc=legend, markerscale=1.8)

    phone = (partial(paint, legend="outside lower left"), (PHONE_WIDTH, 4 + 0.2 * len(details["sets"])))
    return draw(
        f"The texts of {run.name} on their first two principal components", paint, (9, 5), phone=phone
    )


def _section(number: int, run: Path) -> dict[str, Any]:
    manifest, stem = read_manifest(run), "diversity" if number == 1 else f"diversity-{number}"
    details = {"model": manifest.models[0].name, **manifest.details}
    table, picture = _table(details), _picture(run, details)
    files = {**table.files(stem), f"{stem}.svg": picture.svg}
    return {"details": details, "table": table, "picture": picture, "stem": stem, "files": files}


def part(runs: list[Path]) -> Part:
    """Each run has a space of its own, so each gets its own picture."""
    sections = [_section(number, run) for number, run in enumerate(runs, start=1)]
    return Part(
        "How varied the texts are",
        render("diversity.html", sections=sections, drawn=_DRAWN),
        {"diversity": [section["details"] for section in sections]},
        {name: text for section in sections for name, text in section["files"].items()},
        "\n\n".join(section["table"].terminal() for section in sections),
    )
