"""The report on `eval` and `run`: the paper's Table 1 and Figures 1 and 4, and the pairs."""

import json
import textwrap
from dataclasses import asdict
from pathlib import Path
from typing import Any

from concretize.puzzles.methods import METHODS
from concretize.report.eval import accuracy_tables, browser, figures
from concretize.report.eval.headline import findings, headline
from concretize.report.eval.load import Merged, Subject, merge
from concretize.report.eval.measures import Measures, measure
from concretize.report.eval.warnings import cautions
from concretize.report.page import Part, render
from concretize.report.text import counted, one_line
from concretize.report.warnings import Caution
from concretize.stats.intervals import direction


def part(runs: list[Path]) -> Part:
    merged = merge(runs)
    measures = measure(merged)
    warnings, found = cautions(merged, measures), findings(measures)
    words = headline(measures, found)
    summary = _summary(merged, measures, words, warnings)
    pictures = {"figure1": figures.figure1(measures), "figure4": figures.figure4(measures)}
    html = render(
        "eval.html",
        summary=summary,
        measures=measures,
        findings=found,
        pictures=pictures,
        packed=browser.pack(merged),
        tables=accuracy_tables,
        direction=direction,
        known_methods=METHODS,
        sampling=_sampling,
    )
    files = accuracy_tables.table1(measures).files("table1") | {
        "table1.csv": accuracy_tables.table1_numbers(measures).csv()
    }
    files |= {f"{name}.svg": picture.svg for name, picture in pictures.items() if picture}
    return Part("Logic or wording?", html, summary, files, _terminal(measures, words, warnings))


def _summary(merged: Merged, measures: Measures, words: str, warnings: list[Caution]) -> dict[str, Any]:
    left = ("unfinished", "failed_calls", "missing_shards")
    return {
        "headline": words,
        "complete": not any(warning.code in left for warning in warnings),
        "warnings": [asdict(warning) | {"sets": list(warning.sets)} for warning in warnings],
        "gaps": [asdict(gap) for gap in measures.gaps.values()],
        "gains": [asdict(gain) for gain in measures.gains.values()],
        "cells": [asdict(cell) for cell in measures.cells.values()],
        "models": [_model(merged, subject) for subject in merged.subjects],
        "sets": [asdict(column) for column in measures.columns],
    }


def _model(merged: Merged, subject: Subject) -> dict[str, Any]:
    samples = (len(of) for method in merged.methods for of in merged.of(subject, method).values())
    return {
        "model": subject.label,
        **subject.use.model_dump(mode="json"),
        "samples": max(samples, default=0),
        "prompts": {method: digest for method, digest in subject.prompts.items() if digest},
    }


def _sampling(settings: dict[str, Any]) -> str:
    return ", ".join(f"{name} {json.dumps(value, ensure_ascii=False)}" for name, value in settings.items())


def _terminal(measures: Measures, words: str, warnings: list[Caution]) -> str:
    blocks = []
    for subject in measures.subjects:
        if shown := [table.terminal() for table in accuracy_tables.terminal(measures, subject)]:
            blocks.append(
                f"{one_line(accuracy_tables.title(subject))}: {_calls(measures, subject)}\n"
                + "\n\n".join(shown)
            )
    notes = [accuracy_tables.LEGEND] if blocks else []
    notes += [words, *(f"warning: {warning.text}" for warning in warnings)]
    wrapper = textwrap.TextWrapper(110, break_long_words=False, break_on_hyphens=False)
    return "\n\n".join([*blocks, *(wrapper.fill(one_line(note)) for note in notes)])


def _calls(measures: Measures, subject: Subject) -> str:
    cells = [cell for cell in measures.cells.values() if cell.model == subject.label and not cell.pooled]
    return (
        f"{counted(sum(cell.replies for cell in cells), 'reply', 'replies')} "
        f"({sum(cell.truncated for cell in cells):,} cut off, "
        f"{counted(sum(cell.format_error for cell in cells), 'format error')}), "
        f"{counted(sum(cell.error for cell in cells), 'failed call')}"
    )
