"""The report on training runs: held-out scores before and after, the curves, and what a step cost."""

import math
import statistics
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from concretize.core.runs import read_manifest
from concretize.report import figures
from concretize.report.page import Part, render
from concretize.report.table import Table
from concretize.report.text import estimate, shortened
from concretize.stats.intervals import Interval, paired, proportion
from concretize.training.held_out import Row, by_point, scores
from concretize.training.runs import CURVES, HELD_OUT, TrainingRun

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MEASURES = {
    "exact": "exact match",
    "solved": "solved by Z3",
    "correct": "right answer",
    "faithful": "faithful",
    "audited": "faithful (auditor)",
    "pass_rate": "solver's pass rate",
}
_PANELS = {
    "warmup": {"Loss": ("loss",), "Replies exactly right": ("exact/",)},
    "reinforced": {"Reward and its parts": ("reward/",), "Groups with no spread": ("frac_reward_zero_std",)},
}
_SECONDS = ("step", "generation", "reward")
_POINTS = 120


@dataclass(frozen=True)
class _Trained:
    name: str
    details: dict[str, Any]
    curves: list[dict[str, Any]]
    points: dict[int, list[Row]]

    @property
    def unit(self) -> str:
        return "round" if self.details["command"] == "translators" else "step"

    @property
    def measures(self) -> list[str]:
        return [name for name in _MEASURES if any(name in rows[0]["scores"] for rows in self.points.values())]

    @property
    def last(self) -> list[Row]:
        return self.points[max(self.points)] if self.points else []


def part(runs: list[Path]) -> Part:
    trained = [_read(run, runs) for run in runs]
    sections = [
        _section(run, "training" if len(runs) == 1 else f"training-{number}")
        for number, run in enumerate(trained, start=1)
    ]
    comparison, differences = _comparison(trained)
    tables = [table for section in sections for table in (section["held_out"], section["cost"]) if table]
    warnings = [warning for section in sections for warning in section["warnings"]]
    files: dict[str, str] = {}
    for section in sections:
        stem = section["stem"]
        files |= section["held_out"].files(stem) if section["held_out"] else {}
        files |= {f"{stem}.svg": section["picture"].svg} if section["picture"] else {}
    summary = {
        "training": [_summary(run) for run in trained],
        "training_differences": differences,
        "warnings": warnings,
    }
    shown = [table.terminal() for table in [*tables, *filter(None, [comparison])]]
    terminal = "\n\n".join([*shown, *(f"warning: {warning['text']}" for warning in warnings)])
    return Part(
        "Training", render("train.html", sections=sections, comparison=comparison), summary, files, terminal
    )


def _read(folder: Path, runs: list[Path]) -> _Trained:
    run = TrainingRun(folder, read_manifest(folder).details)
    unique = [other.resolve().name for other in runs].count(folder.resolve().name) == 1
    name = folder.resolve().name if unique else str(folder)
    return _Trained(name, run.details, run.rows(CURVES), by_point(run.rows(HELD_OUT)))


def _section(run: _Trained, stem: str) -> dict[str, Any]:
    warnings = list(run.details.get("warnings", []))
    if not run.details.get("finished"):
        warnings.append(
            {"code": "unfinished", "text": f"{run.name} is not finished; the same command continues it"}
        )
    phone = partial(_paint, run=run, stacked=True), (figures.PHONE_WIDTH, 6)
    paint = partial(_paint, run=run, stacked=False)
    picture = figures.draw(f"Curves of {run.name}", paint, (9, 3.4), phone=phone) if run.curves else None
    tables = {"held_out": _held_out(run) if run.points else None, "cost": _cost(run) if run.curves else None}
    return {
        "name": run.name,
        "details": run.details,
        "stem": stem,
        "warnings": warnings,
        "picture": picture,
        **tables,
    }


def _changes(after: Sequence[Row], before: Sequence[Row], measures: list[str]) -> dict[str, Interval | None]:
    return {
        name: (_unpaired if name == "pass_rate" else paired)(scores(after, name), scores(before, name))
        for name in measures
    }


def _unpaired(after: dict[str, list[float]], before: dict[str, list[float]]) -> Interval | None:
    """Newcombe's interval. Only faithful stories have a pass rate, and few templates have one at both points."""
    a, b = proportion(after), proportion(before)
    if a is None or b is None:
        return None
    change = a.value - b.value
    below, above = (
        math.hypot(a.value - a.low, b.high - b.value),
        math.hypot(a.high - a.value, b.value - b.low),
    )
    return Interval(change, change - below, change + above, min(a.n, b.n))


def _held_out(run: _Trained) -> Table:
    rows = [
        [f"{run.unit} {at}", *(estimate(proportion(scores(point, name))) for name in run.measures)]
        for at, point in run.points.items()
    ]
    if len(run.points) > 1:
        changes = _changes(run.last, run.points[min(run.points)], run.measures)
        rows.append(["change", *(estimate(change, signed=True) for change in changes.values())])
    caption = (
        f"{run.name}: percent of {len(run.last):,} held-out pairs, with 95% intervals; the change is paired."
    )
    if "pass_rate" in run.measures:
        caption += " The pass rate is over the faithful stories of each point, so its change is not."
    return Table(["", *(_MEASURES[name] for name in run.measures)], rows, caption=caption)


def _costs(run: _Trained) -> dict[str, dict[str, Any]]:
    phases = defaultdict(list)
    for row in run.curves:
        phases[row["phase"]].append(row)

    def median(rows: list[dict[str, Any]], key: str) -> float | None:
        values = [row[key] for row in rows if key in row]
        return statistics.median(values) if values else None

    return {
        phase: {
            "steps": rows[-1]["step"],
            **{f"{name}_seconds": median(rows, f"seconds/{name}") for name in _SECONDS},
            "peak_gib": max(
                (row["memory/peak_gib"] for row in rows if "memory/peak_gib" in row), default=None
            ),
        }
        for phase, rows in phases.items()
    }


def _cost(run: _Trained) -> Table:
    rows = [[phase, *cost.values()] for phase, cost in _costs(run).items()]
    columns = ["phase", "steps", "seconds a step", "generating", "on rewards", "peak GPU GiB"]
    return Table(columns, rows, caption=f"{run.name}: the median step of each phase.")


def _comparison(runs: list[_Trained]) -> tuple[Table | None, list[dict[str, Any]]]:
    """The first run against each other one that has the same data, such as a control with shuffled rewards."""
    first, *others = [run for run in runs if run.points] or runs[:1]
    alike = [run for run in others if run.details["held_out_digest"] == first.details["held_out_digest"]]
    changes = {
        run.name: _changes(first.last, run.last, first.measures)
        for run in alike
        if run.measures == first.measures
    }
    rows = [
        [f"{first.name} minus {name}", *(estimate(change, signed=True) for change in found.values())]
        for name, found in changes.items()
    ]
    caption = "Paired differences at the end of training, on the same held-out pairs."
    table = (
        Table(["", *(_MEASURES[name] for name in first.measures)], rows, caption=caption) if rows else None
    )
    return table, [{"run": first.name, "minus": name, **_rows(found)} for name, found in changes.items()]


def _rows(intervals: dict[str, Interval | None]) -> dict[str, Any]:
    return {name: interval and interval.row() for name, interval in intervals.items()}


def _summary(run: _Trained) -> dict[str, Any]:
    points = [
        {run.unit: at, **_rows({name: proportion(scores(point, name)) for name in run.measures})}
        for at, point in run.points.items()
    ]
    change = _changes(run.last, run.points[min(run.points)], run.measures) if len(run.points) > 1 else {}
    known = {key: run.details[key] for key in ("command", "finished")}
    return {"run": run.name, **known, "held_out": points, "change": _rows(change), "phases": _costs(run)}


def _paint(figure: "Figure", run: _Trained, stacked: bool) -> None:
    """Draws the curves. Phases follow one another on one axis of steps."""
    panels = _PANELS["warmup" if run.details["command"] == "warmup" else "reinforced"]
    starts, total = {}, 0
    for phase, cost in _costs(run).items():
        starts[phase], total = total, total + cost["steps"]
    grid = figure.subplots(len(panels), 1) if stacked else figure.subplots(1, len(panels))
    for axes, (title, prefixes) in zip(grid, panels.items(), strict=True):
        axes.locator_params(axis="x", integer=True, min_n_ticks=1)
        keys = list(dict.fromkeys(key for row in run.curves for key in row if key.startswith(prefixes)))
        for index, key in enumerate(keys):
            label: str | None = shortened(key.rpartition("/")[2].replace("_", " "), 20)
            for phase, start in starts.items():
                points = [
                    (start + row["step"], row[key])
                    for row in run.curves
                    if row["phase"] == phase and key in row
                ]
                if points:
                    colour, marker = (
                        figures.SERIES[index % len(figures.SERIES)],
                        "o" if len(points) == 1 else "",
                    )
                    line = zip(*_smoothed(points, len(run.curves) // _POINTS + 1), strict=True)
                    axes.plot(*line, color=colour, marker=marker, linewidth=1.3, label=label)
                    label = None
        for start in list(starts.values())[1:]:
            axes.axvline(start, color=figures.LINE, zorder=0)
        axes.set(title=title, xlabel="step", ylim=(0, None) if title == "Loss" else (-0.02, 1.02))
        if "/" in prefixes[0] and keys:
            axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.2), ncols=4, fontsize=8, columnspacing=1)


def _smoothed(points: list[tuple[float, float]], width: int) -> list[tuple[float, float]]:
    runs = (points[start : start + width] for start in range(0, len(points), width))
    return [(statistics.fmean(x for x, _ in run), statistics.fmean(y for _, y in run)) for run in runs]
