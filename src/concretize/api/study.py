"""`concretize study` as functions: make a study, have a model answer it, and score the answers."""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal, Unpack, overload

from concretize.analysis.options import RaterOptions, StudyOptions
from concretize.analysis.studies import audit
from concretize.analysis.studies.cues import guessability
from concretize.analysis.studies.model_rater import answer_sheet, prompt, rater_name
from concretize.analysis.studies.questions import audit_study, harder_study
from concretize.analysis.studies.records import ANSWERS, STUDY, Sheet, Study, read_sheets, read_study
from concretize.api.plan import Plan, plan_for
from concretize.api.report import Report
from concretize.core.errors import InputError
from concretize.core.files import PathLike, make_folder, write_json, write_text
from concretize.core.options import checked, documents
from concretize.core.records import Pair
from concretize.core.runs import PAGE, SUMMARY
from concretize.core.seeds import digest
from concretize.core.version import FORMAT
from concretize.data.pairs import read_pairs
from concretize.models.address import without_place
from concretize.report.page import Part, notebook_html, write_page
from concretize.report.study import RATED_TABLES, audit_part, harder_part
from concretize.report.study_forms import write_forms, write_third_form
from concretize.report.text import printable
from concretize.runs.folder import RunFolder
from concretize.runs.grid import Models, models_to_measure

_USUAL_N = {"harder": 30, "audit": 20}
_KIND = "study"


@documents(StudyOptions)
def make_study(
    kind: str,
    pairs: PathLike | Iterable[PathLike] | Iterable[Pair],
    *,
    output: PathLike,
    **options: Unpack[StudyOptions],
) -> list[Path]:
    """Draw a study from pairs, and return the pages to hand to raters. The key stays in `output`.

    Args:
        kind: `harder` (which of two tellings did the solver fail?) or `audit` (the quality of a sample).
        pairs: One or more files of pairs, or `Pair`s. `harder` needs easy and hard tellings of each template.
        output: The study's folder.
        {options}

    Raises:
        InputError: For bad input, too few pairs, or a folder that holds something else.
    """
    if kind not in _USUAL_N:
        raise InputError(f"{kind!r} is not a study; write harder or audit")
    options = checked(StudyOptions, options, "study")
    n, surveys, seed = options["n"] or _USUAL_N[kind], options["surveys"], options["seed"]
    if surveys > 1 and kind == "audit":
        raise InputError("--surveys: an audit has one page; leave it out")
    source, found = _gathered(pairs, with_easy=kind == "harder")
    if kind == "harder":
        study = harder_study(found, source, n=n, surveys=surveys, seed=seed)
    else:
        study = audit_study(found, guessability(found), n=n, seed=seed)
    with RunFolder(output, _KIND) as folder:
        if (folder / STUDY).exists() and read_study(folder.path).id != study.id:
            raise folder.refusal("holds another study")
        write_json(folder / STUDY, study.row())
        make_folder(folder / ANSWERS)
        return write_forms(folder.path, study)


@overload
def answer_study(
    study: PathLike, models: Models, *, dry_run: Literal[True], **options: Unpack[RaterOptions]
) -> Plan: ...
@overload
def answer_study(
    study: PathLike, models: Models, *, dry_run: Literal[False] = ..., **options: Unpack[RaterOptions]
) -> list[Path]: ...
@documents(RaterOptions)
def answer_study(
    study: PathLike, models: Models, *, dry_run: bool = False, **options: Unpack[RaterOptions]
) -> list[Path] | Plan:
    """Have models answer a whole study, and return their files, which are marked as model-labelled.

    Args:
        study: The study's folder. The files go in its `answers` folder. Calling again continues them.
        models: One or more names or `Model`s. The temperature is 0 unless a `Model` sets it.
        dry_run: Return a `Plan`, and call and write nothing.
        {options}

    Raises:
        InputError: For bad input.
        ModelError: When no call to a model can succeed.
        Unfinished: When calls are left. Its `result` is the files so far.
    """
    options = checked(RaterOptions, options, "study answer")
    raters, group = models_to_measure(models), options["group"]
    questions = read_study(Path(study))
    if not raters:
        raise InputError("there is no model to ask; pass --model")
    if not 0 < len(group.strip()) <= 200:
        raise InputError("--group: give a name of 1 to 200 characters")
    with RunFolder(study, _KIND, raters, options["limits"], dry_run=dry_run) as folder:
        for rater in raters:
            name = without_place(rater.name)
            if _sheet_path(folder.path, rater_name(rater)).exists() and name not in folder.journalled():
                raise folder.journal_missing(f"answers of {name}")

        async def work() -> list[Sheet]:
            return [await answer_sheet(questions, rater, group, folder.caller) for rater in raters]

        sheets = folder.call(work)
        if dry_run:
            sample = prompt(questions, questions.questions[0], swapped=False)
            return plan_for(sample, folder.caller.deferred, {}, cost=folder.caller.cost_estimate())
        return folder.finish([_saved(folder.path, sheet) for sheet in sheets if sheet.answers])


def score_study(
    study: PathLike, files: PathLike | Iterable[PathLike] = (), *, third: str | None = None
) -> Report:
    """Score saved answers, and write report.html, summary.json and the tables into the study's folder.

    Where an audit's two raters differ, this also writes a page for the third.

    Args:
        study: The study's folder.
        files: Files of answers, or folders of them. By default the study's `answers` folder.
        third: The name of an audit's third rater, unless they filled in the page made for them.

    Raises:
        InputError: For a file that is damaged, answers another study or contradicts another file.
    """
    folder = Path(study)
    questions = read_study(folder)
    paths = [Path(files)] if isinstance(files, str | os.PathLike) else list(map(Path, files))
    with RunFolder(folder, _KIND):
        make_folder(folder / ANSWERS)
        sheets = read_sheets(paths or [folder / ANSWERS], questions)
        if questions.kind == "audit":
            return _written(folder, _audited(folder, questions, sheets, third))
        if third:
            raise InputError("--third: only an audit has a third rater; leave it out")
        if not sheets:
            raise InputError(
                f"{folder / ANSWERS}: holds no answers; put the files that the pages saved there"
            )
        return _written(folder, harder_part(questions, sheets))


def _gathered(
    given: PathLike | Iterable[PathLike] | Iterable[Pair], with_easy: bool
) -> tuple[str, list[Pair]]:
    """A name for the sources, and their pairs. One that is in two files is taken once."""
    items = [given] if isinstance(given, str | os.PathLike) else list(given)
    files = [item for item in items if isinstance(item, str | os.PathLike)]
    if len(files) < len(items) or not items:
        return "pairs", read_pairs(item for item in items if not isinstance(item, str | os.PathLike))
    found = {(p.code, p.content): p for file in files for p in read_pairs(file, with_easy=with_easy)}
    return ", ".join(map(str, files)), list(found.values())


def _sheet_path(folder: Path, rater: str) -> Path:
    name = re.sub(r"[^\w.]+", "-", without_place(rater))[-60:].strip("-.")
    return folder / ANSWERS / f"{name}-{digest(rater)[:6]}.json"


def _saved(folder: Path, sheet: Sheet) -> Path:
    path = _sheet_path(folder, sheet.rater)
    write_json(path, sheet.row())
    return path


def _audited(folder: Path, study: Study, sheets: Sequence[Sheet], third: str | None) -> Part:
    panel = audit.panel(sheets, third)
    criteria = audit.criteria(study, panel)
    part = audit_part(study, panel, criteria)
    page = write_third_form(folder, study, {one.name: one.disputed for one in criteria})
    ask = f"\n\nSome ratings are unsettled. Give this page to a third rater: {page}" if page else ""
    return replace(part, terminal=part.terminal + ask)


def _written(folder: Path, part: Part) -> Report:
    for table in RATED_TABLES:  # an earlier scoring may have had more raters
        for extension in ("csv", "md", "tex"):
            (folder / f"audit-{table}.{extension}").unlink(missing_ok=True)
    for name, text in part.files.items():
        write_text(folder / name, text)
    write_json(folder / SUMMARY, part.summary)
    write_page(folder / PAGE, [part])
    summary, page = {"format": FORMAT, **part.summary}, folder / PAGE
    return Report(summary, page, printable(part.terminal), _html=notebook_html([part], page))
