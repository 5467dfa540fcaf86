"""The report on `concretize diagnose`: the ranking, the forest plot, what `abstract` wins back, and examples."""

from pathlib import Path
from typing import Any

from concretize.analysis.diagnosis.design import PLAIN
from concretize.analysis.diagnosis.effects import Effect
from concretize.puzzles.methods import FORMAL, NATURAL
from concretize.report.diagnose import verdicts
from concretize.report.diagnose.examples import examples
from concretize.report.diagnose.forest import forest
from concretize.report.diagnose.load import Diagnosis, read_diagnoses
from concretize.report.diagnose.warnings import warnings
from concretize.report.one_model import joined
from concretize.report.page import Part, render
from concretize.report.table import Table
from concretize.report.text import counted, estimate, one_line, paragraphs, percent, times
from concretize.stats.intervals import Interval, corrected

_TITLE = "Which wording breaks it?"
_NUMBERS = ("wording", "verdict", "effect", "low", "high", "pairs", "pairs_needed", "plain", "won_back")
_TOTALS = (
    "calls",
    "truncated",
    "format_error",
    "error",
    "prompt_tokens",
    "completion_tokens",
    "tokens_estimated",
)


def part(runs: list[Path]) -> Part:
    """Diagnoses are shown one after another. Each is an experiment of its own, with its own correction."""
    found = read_diagnoses(runs)
    return joined([_part(one, f"-{n}" if len(found) > 1 else "") for n, one in enumerate(found, start=1)])


def _part(diagnosis: Diagnosis, suffix: str) -> Part:
    about, rows = _about(diagnosis), [_row(diagnosis, effect) for effect in diagnosis.effects]
    cautions, picture = warnings(diagnosis), forest(diagnosis)
    ranking, won = _ranking(diagnosis), _won_back(diagnosis)
    html = render(
        "diagnose.html",
        diagnosis=diagnosis,
        about=about,
        warnings=cautions,
        picture=picture,
        ranking=ranking,
        won=won,
        examples=examples(diagnosis),
        suffix=suffix,
    )
    numbers = Table(_NUMBERS, [["" if row[name] is None else row[name] for name in _NUMBERS] for row in rows])
    files = ranking.files(f"effects{suffix}") | {f"effects{suffix}.csv": numbers.csv()}
    files |= {f"forest{suffix}.svg": picture.svg} if picture else {}
    notes = [about["headline"], *(f"warning: {warning.text}" for warning in cautions)]
    blocks = [_opening(diagnosis), ranking.terminal(), *([won.terminal()] if won.rows else [])]
    blocks.append(paragraphs(notes))
    summary = {
        "headline": about["headline"],
        "effects": rows,
        "diagnoses": [about],
        "warnings": [one.row() for one in cautions],
    }
    return Part(_TITLE, html, summary, files, "\n\n".join(blocks), ranking)


def _about(diagnosis: Diagnosis) -> dict[str, Any]:
    accuracies = {"formal": diagnosis.accuracy(FORMAL.name), "plain": diagnosis.accuracy(NATURAL.name)}
    return {
        "model": diagnosis.model.use.key,
        "headline": f"{verdicts.headline(diagnosis)} {verdicts.token_gap(diagnosis)}".rstrip(),
        "complete": not (diagnosis.pending or diagnosis.model.missing_shards or diagnosis.totals["error"]),
        **diagnosis.details.model_dump(mode="json", exclude={"stream"}),
        "templates": diagnosis.templates,
        "samples": diagnosis.samples,
        "confidence": corrected(len(diagnosis.effects)),
        **{name: _fields(interval) for name, interval in accuracies.items()},
        "tokens": _fields(diagnosis.token_ratio(PLAIN)),
        **{name: diagnosis.totals[name] for name in _TOTALS},
    }


def _fields(interval: Interval | None) -> dict[str, Any] | None:
    return interval.row() if interval else None


def _row(diagnosis: Diagnosis, effect: Effect) -> dict[str, Any]:
    change, recovery = effect.change, diagnosis.recoveries.get(effect.wording)
    return {
        "wording": effect.wording,
        "effect": change.value if change else None,
        "low": change.low if change else None,
        "high": change.high if change else None,
        "verdict": effect.verdict,
        "words": verdicts.verdict(effect),
        "pairs": change.n if change else 0,
        "pairs_needed": effect.pairs_needed,
        "plain": effect.plain,
        "truncated": diagnosis.outcomes.count(effect.wording, "truncated"),
        "format_error": diagnosis.outcomes.count(effect.wording, "format_error"),
        "error": diagnosis.outcomes.count(effect.wording, "error"),
        "bounds": {
            status: {"lowest": one.lowest.row(), "highest": one.highest.row()}
            for status, one in effect.bounds.items()
        },
        "tokens": _fields(diagnosis.token_ratio(effect.wording)),
        "won_back": recovery.share if recovery else None,
        "abstract_gain": recovery.gain.row() if recovery else None,
        "abstract_effect": _fields(recovery.remaining) if recovery else None,
        "model": diagnosis.model.use.key,
        "set": diagnosis.details.set_name,
    }


def _ranking(diagnosis: Diagnosis) -> Table:
    count = diagnosis.outcomes.count
    rows: list[list[str | int]] = [
        [
            effect.wording,
            verdicts.verdict(effect),
            estimate(effect.change, signed=True),
            times(diagnosis.token_ratio(effect.wording)),
            effect.change.n if effect.change else 0,
            count(effect.wording, "truncated") + count(effect.wording, "format_error"),
        ]
        for effect in diagnosis.effects
    ]
    caption = (
        f"Change in accuracy in points, with 95% intervals corrected for {counted(len(rows), 'comparison')}. "
        "Tokens are a multiple of the plain story's, uncorrected."
    )
    return Table(
        ["wording", "verdict", "effect", "tokens", "pairs", "no answer"], rows, labels=2, caption=caption
    )


def _won_back(diagnosis: Diagnosis) -> Table:
    rows = [
        [
            wording,
            estimate(recovery.gain, signed=True),
            None if recovery.share is None else f"{percent(recovery.share)}%",
            estimate(recovery.remaining, signed=True),
        ]
        for wording, recovery in diagnosis.recoveries.items()
    ]
    columns = ["wording", "abstract minus natural", "of the loss won back", "effect left under abstract"]
    return Table(columns, rows, caption="What abstract wins back, in points, with uncorrected 95% intervals.")


def _opening(diagnosis: Diagnosis) -> str:
    formal, plain = (estimate(diagnosis.accuracy(method)) for method in (FORMAL.name, NATURAL.name))
    return f"{one_line(diagnosis.scope)}\nPercent solved: {formal} as code, {plain} as a plain story"
