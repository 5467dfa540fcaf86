"""The scores of a study: the paper's Figure 7 and Table 3. What a model rated is marked in every output."""

from collections.abc import Sequence
from dataclasses import asdict
from functools import partial
from typing import Any

from concretize.analysis.studies import audit, harder
from concretize.analysis.studies.records import FIELDS, MODEL_LABELLED, Sheet, Study
from concretize.models.address import without_place
from concretize.report import figures
from concretize.report.page import Part, render
from concretize.report.table import Cell, Table
from concretize.report.text import counted, estimate, listed, percent, shortened_apart, without_addresses
from concretize.stats.intervals import Interval

RATED_TABLES = ("ratings", "validity", "agreement")
_CRITERIA = {"grammar": "Grammar", "clarity": "Clarity", "cues": "Spurious cues", "overall": "Overall"}


def _row(interval: Interval | None) -> dict[str, Any] | None:
    return interval.row() if interval else None


def _notes(study: Study, sheets: Sequence[Sheet]) -> list[dict[str, Any]]:
    shown = {
        question.id: [study.puzzles[place].id for place in question.shown] for question in study.questions
    }
    return [
        {
            "question": one.question,
            "puzzles": shown[one.question],
            "rater": sheet.marked(sheet.rater),
            "note": one.note,
        }
        for sheet in sheets
        for one in sheet.answers
        if one.note
    ]


def _part(
    title: str,
    headline: str,
    tables: dict[str, Table],
    summary: dict[str, Any],
    picture: figures.Picture | None = None,
) -> Part:
    kind, notes = summary["study"], summary["notes"]
    files = {
        name: text for stem, table in tables.items() for name, text in table.files(f"{kind}-{stem}").items()
    }
    if picture:
        files["harder-groups.svg"] = picture.svg
    noted = [f"The page has {counted(len(notes), 'note')} by raters."] if notes else []
    terminal = "\n\n".join([headline, *(table.terminal() for table in tables.values()), *noted])
    html = render("study.html", headline=headline, tables=tables, picture=picture, kind=kind, notes=notes)
    return Part(title, html, summary, files, terminal)


def _score_table(heading: str, scores: Sequence[harder.Score], caption: str) -> Table:
    columns = [
        "Raters",
        "Answers",
        "Accuracy, %",
        "Against chance",
        "Chose the first, %",
        "Unreadable",
        "Left out",
    ]
    rows: list[list[Cell]] = [
        [
            without_addresses(score.name),
            score.raters,
            score.answered,
            estimate(score.accuracy),
            score.against_chance,
            percent(score.chose_first),
            score.unreadable,
            score.left_out,
        ]
        for score in scores
    ]
    return Table([heading, *columns], rows, caption=caption)


def _accuracy_picture(scores: Sequence[harder.Score], longer: Interval | None) -> figures.Picture:
    bars = [(s.name, s.accuracy, figures.SERIES[s.model_labelled]) for s in scores]
    bars.append(("always the longer story", longer, figures.SERIES[5]))

    def paint(figure: Any, width: int = 60) -> None:
        axes = figure.subplots()
        for place, (_, found, colour) in enumerate(bars):
            if found:
                axes.barh(place, 100 * found.value, height=0.6, color=colour, linewidth=0)
                axes.plot([100 * found.low, 100 * found.high], [place] * 2, "|-", color=figures.INK, lw=1)
        axes.axvline(100 * harder.CHANCE, color=figures.MUTED, linestyle="--", linewidth=1)
        axes.set_yticks(range(len(bars)), shortened_apart([name for name, _, _ in bars], width))
        axes.set(xlim=(0, 100), ylim=(len(bars) - 0.5, -0.5), xlabel="Picked the harder story, %")

    height = 0.9 + 0.45 * len(bars)
    phone = (partial(paint, width=24), (figures.PHONE_WIDTH, height))
    return figures.draw("Accuracy of each group, against chance", paint, (8, height), phone=phone)


def _score_row(score: harder.Score) -> dict[str, Any]:
    return {**asdict(score), "accuracy": _row(score.accuracy), "against_chance": score.against_chance}


def harder_part(study: Study, sheets: Sequence[Sheet]) -> Part:
    groups, raters = harder.by_group(study, sheets), harder.by_rater(study, sheets)
    longer = harder.longer_is_harder(study)
    above = listed(score.name for score in groups if score.against_chance == "above")
    tables = {
        "groups": _score_table("Group", groups, "Accuracy by group, with 95% intervals over templates."),
        "raters": _score_table(
            "Rater",
            raters,
            "A model's score is the mean of both orders. A question with an answer in only one is left out.",
        ),
    }
    summary = {
        "study": study.kind,
        "solver": study.solver,
        "groups": [_score_row(score) for score in groups],
        "raters": [_score_row(score) for score in raters],
        "longer_story": _row(longer),
        "notes": _notes(study, sheets),
    }
    headline = (
        f"{above or 'No group of raters'} picked the story that {without_place(study.solver or '')} fails "
        "more often than chance."
    )
    headline = headline[0].upper() + headline[1:]
    return _part("Which puzzle is harder", headline, tables, summary, _accuracy_picture(groups, longer))


def _ratings_table(found: Sequence[audit.Criterion], heading: str, caption: str) -> Table:
    ratings = FIELDS["audit"][found[0].name]
    rows: list[list[Cell]] = [
        [
            _CRITERIA[one.name],
            len(one.final),
            *(estimate(one.share(rating)) for rating in ratings),
            list(one.final.values()).count(audit.UNSETTLED),
        ]
        for one in found
    ]
    columns = [heading, "Puzzles", *(f"{rating.title()}, %" for rating in ratings), "Unsettled"]
    return Table(columns, rows, caption=caption)


def _agreement_table(found: Sequence[audit.Criterion], heading: str) -> Table:
    rows: list[list[Cell]] = [
        [
            _CRITERIA[one.name],
            one.agreement.n if one.agreement else 0,
            estimate(one.agreement),
            None if one.kappa is None else f"{one.kappa:.2f}",
        ]
        for one in found
    ]
    caption = "Agreement of the first two raters. Kappa has no value when both gave one rating throughout."
    return Table([heading, "Rated by both", "Agreed, %", "Cohen's kappa"], rows, caption=caption)


def _cues_table(study: Study) -> Table:
    rows: list[list[Cell]] = [
        [
            row["set"],
            row["guess"],
            row["variables_right"]["n"],
            estimate(Interval(**row["variables_right"])),
            percent(row["all_right"]),
            percent(row["all_right_by_chance"]),
            "yes" if row["cue"] else "not shown",
        ]
        for row in study.cues
    ]
    columns = [
        "Set",
        "Guess",
        "Templates",
        "Booleans right, %",
        "All of them right, %",
        "By chance, %",
        "A cue",
    ]
    caption = (
        "Guessing without reasoning, on every pair. A guess is a cue when its interval leaves out 50%. "
        "The intervals hold together at 95%."
    )
    return Table(columns, rows, labels=2, caption=caption)


def _audit_headline(panel: audit.Panel, overall: audit.Criterion) -> str:
    if not panel.raters:
        return "Nobody has rated this audit yet."
    third = f", with {panel.third.marked(panel.third.rater)} for disagreements" if panel.third else ""
    valid = list(overall.final.values()).count("valid")
    names = listed(sheet.marked(sheet.rater) for sheet in panel.raters)
    sentences = [f"{valid} of {counted(len(overall.final), 'puzzle')} were rated valid by {names}{third}."]
    if unsettled := len(overall.disputed):
        sentences.append(f"Still unsettled: {unsettled:,}.")
    if len(panel.raters) == 1:
        sentences.append("An audit takes two raters, and this has one.")
    if unreadable := sum(sheet.unreadable for sheet in panel.everyone):
        sentences.append(f"{counted(unreadable, 'reply', 'replies')} lacked a readable rating.")
    return without_addresses(" ".join(sentences))


def _criterion_row(one: audit.Criterion) -> dict[str, Any]:
    shares = {rating: _row(one.share(rating)) for rating in (*FIELDS["audit"][one.name], audit.UNSETTLED)}
    return {"shares": shares, "agreement": _row(one.agreement), "kappa": one.kappa}


def audit_part(study: Study, panel: audit.Panel, found: Sequence[audit.Criterion]) -> Part:
    by_model = any(sheet.model_labelled for sheet in panel.everyone)
    heading = f"Criterion ({MODEL_LABELLED})" if by_model else "Criterion"
    tables = {}
    if panel.raters:
        tables["ratings"] = _ratings_table(
            found[:-1], heading, "Final ratings, with 95% intervals. Unsettled ones wait for the third rater."
        )
        tables["validity"] = _ratings_table(found[-1:], heading, "Whether a puzzle is fit to use.")
    if len(panel.raters) == 2:
        tables["agreement"] = _agreement_table(found, heading)
    if study.cues:
        tables["cues"] = _cues_table(study)
    puzzles = {question.id: study.puzzles[question.shown[0]] for question in study.questions}
    summary = {
        "study": study.kind,
        "model_labelled": by_model,
        "raters": [sheet.marked(sheet.rater) for sheet in panel.raters],
        "third": panel.third.marked(panel.third.rater) if panel.third else None,
        "criteria": {one.name: _criterion_row(one) for one in found},
        "puzzles": [
            {"id": puzzle.id, "set": puzzle.set, **{one.name: one.final.get(id) for one in found}}
            for id, puzzle in puzzles.items()
        ],
        "cues": study.cues,
        "notes": _notes(study, panel.everyone),
    }
    return _part("Quality audit", _audit_headline(panel, found[-1]), tables, summary)
