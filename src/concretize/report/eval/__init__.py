"""The report on `eval` and `run`: the paper's Table 1 and Figures 1 and 4, and the pairs."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

from concretize.puzzles.methods import METHODS
from concretize.report.eval import accuracy_tables, browser, detail_tables, figures
from concretize.report.eval.gaps import BOUNDED, Gap
from concretize.report.eval.headline import findings, headline, lead_column
from concretize.report.eval.load import Merged, Subject, merge
from concretize.report.eval.measures import Measures, measure
from concretize.report.eval.misread import misreadings, standouts
from concretize.report.eval.run_warnings import samples_of
from concretize.report.eval.warnings import cautions
from concretize.report.figures import themed
from concretize.report.page import Part, render
from concretize.report.text import counted, one_line, paragraphs
from concretize.report.warnings import Caution
from concretize.stats.intervals import direction


def part(runs: list[Path]) -> Part:
    merged = merge(runs)
    measures = measure(merged)
    warnings, found, misread = cautions(merged, measures), findings(measures), misreadings(merged)
    words = headline(measures, found)
    about = list(
        dict.fromkeys(str(text) for run in merged.runs if (text := run.manifest.details.get("about")))
    )
    summary = _summary(merged, measures, words, warnings, [asdict(row) for row in misread])
    column = lead_column(measures, found)
    drawn = {
        "training": figures.before_and_after(measures, column) if column else None,
        "figure1": figures.accuracy_by_method(measures),
        "figure4": figures.extra_misses(measures),
    }
    pictures = {name: picture for name, picture in drawn.items() if picture}
    packed = browser.pack(merged)
    html = render(
        "eval.html",
        summary=summary,
        about=about,
        measures=measures,
        findings=found,
        misread=misread,
        standouts=standouts(misread),
        pictures=pictures,
        packed=packed,
        tables=accuracy_tables,
        details=detail_tables,
        direction=direction,
        methods=[METHODS[name] for name in measures.methods if name in METHODS],
        colour=lambda method: themed(figures.method_colour(method)),
        sampling=_sampling,
    )
    table = accuracy_tables.table1(measures)
    files = table.files("table1") | {"table1.csv": accuracy_tables.table1_numbers(measures).csv()}
    files |= {f"{name}.svg": picture.svg for name, picture in pictures.items()}
    files |= {"misread.csv": detail_tables.misread(misread).csv()} if misread else {}
    notes = [words, *about, *standouts(misread), *(f"warning: {warning.text}" for warning in warnings)]
    if sum(subject.base is None for subject in merged.subjects) > 1:
        notes.append("To tell whether one model is better than another, use concretize compare.")
    return Part(
        "Logic or wording?",
        html,
        summary,
        files,
        _terminal(measures, notes),
        table,
        packed.chunks if measures.cells else (),
    )


def _summary(
    merged: Merged, measures: Measures, words: str, warnings: list[Caution], misread: list[dict[str, Any]]
) -> dict[str, Any]:
    keys = {subject.label: subject.key for subject in merged.subjects}
    samples = samples_of(merged)

    def named(row: dict[str, Any]) -> dict[str, Any]:
        """The row with each model named as the user gave it, and with its label beside that."""
        names = {field: keys.get(row[field], row[field]) for field in ("model", "baseline") if field in row}
        return row | names | {"label": row["model"]}

    return {
        "headline": words,
        "complete": not any(w.code in ("unfinished", "failed_calls", "missing_shards") for w in warnings),
        "warnings": [w.row() | {"model": keys.get(w.model or "", w.model)} for w in warnings],
        "gaps": [named(_gap(gap)) for gap in measures.gaps.values()],
        "gains": [named(asdict(gain)) for gain in measures.gains.values()],
        "cells": [named(asdict(cell)) for cell in measures.cells.values()],
        "misread": [named(row) for row in misread],
        "models": [named(_model(subject, samples[subject])) for subject in merged.subjects],
        "sets": [asdict(column) for column in measures.columns],
    }


def _gap(gap: Gap) -> dict[str, Any]:
    row: dict[str, Any] = asdict(gap) | {"tokens": gap.tokens and gap.tokens.row()}
    bounds = row.pop("bounds")
    for found in bounds.values():
        found |= {"formal": found.pop("in_a"), "natural": found.pop("in_b")}
    return row | {kind: bounds.get(kind) for kind in BOUNDED}


def _model(subject: Subject, samples: int) -> dict[str, Any]:
    return {
        "model": subject.label,
        **subject.use.model_dump(mode="json"),
        "samples": samples,
        "prompts": {method: digest for method, digest in subject.source.prompts.items() if digest},
    }


def _sampling(settings: dict[str, Any]) -> str:
    return ", ".join(f"{name} {json.dumps(value, ensure_ascii=False)}" for name, value in settings.items())


def _terminal(measures: Measures, notes: list[str]) -> str:
    blocks = []
    for subject in measures.subjects:
        if shown := [table.terminal() for table in accuracy_tables.terminal(measures, subject)]:
            title = one_line(accuracy_tables.title(subject))
            blocks.append(f"{title}: {_calls(measures, subject)}\n" + "\n\n".join(shown))
    return "\n\n".join([*blocks, paragraphs([accuracy_tables.LEGEND, *notes] if blocks else notes)])


def _calls(measures: Measures, subject: Subject) -> str:
    cells = [cell for cell in measures.cells.values() if cell.model == subject.label and not cell.pooled]
    return (
        f"{counted(sum(cell.replies for cell in cells), 'reply', 'replies')} "
        f"({sum(cell.truncated for cell in cells):,} cut off, "
        f"{counted(sum(cell.format_error for cell in cells), 'format error')}), "
        f"{counted(sum(cell.error for cell in cells), 'failed call')}"
    )
