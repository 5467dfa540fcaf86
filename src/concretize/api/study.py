"""`concretize study` as functions: make a study, have a model answer it, and score the answers."""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal, overload

from concretize.analysis.studies import audit
from concretize.analysis.studies.cues import guessability
from concretize.analysis.studies.model_rater import fill_in, prompt
from concretize.analysis.studies.questions import audit_study, harder_study
from concretize.analysis.studies.records import ANSWERS, STUDY, Sheet, Study, read_sheets, read_study
from concretize.api.plan import Plan
from concretize.api.report import Report
from concretize.core.errors import InputError
from concretize.core.files import PathLike, locked, make_folder, write_json, write_text
from concretize.core.records import Pair
from concretize.core.runs import JOURNAL, LOCK, MANIFEST, PAGE, SUMMARY
from concretize.core.seeds import digest
from concretize.core.version import FORMAT
from concretize.data.pairs import read_pairs
from concretize.models.caller import Caller
from concretize.models.settings import Limits, Model, as_model
from concretize.models.sync import run_blocking
from concretize.report.page import Part, write_page
from concretize.report.study import RATED_TABLES, audit_part, harder_part
from concretize.report.study_forms import write_forms, write_third_form
from concretize.report.text import printable

Models = str | Model | Sequence[str | Model]

_USUAL_N = {"harder": 30, "audit": 20}
_MOST_SURVEYS = 1000


def make_study(
    kind: str,
    pairs: PathLike | Iterable[PathLike] | Iterable[Pair],
    *,
    output: PathLike,
    n: int | None = None,
    surveys: int = 1,
    seed: int = 0,
) -> list[Path]:
    """Draw a study from pairs, and return the pages to hand to raters. The key stays in `output`.

    Args:
        kind: `harder` (which of two tellings did the solver fail?) or `audit` (the quality of a sample).
        pairs: One or more files of pairs, or `Pair`s. `harder` needs easy and hard tellings of each template.
        output: The study's folder.
        n: Questions in a survey (by default 30), or puzzles from each set in an audit (by default 20).
        surveys: How many surveys `harder` makes.
        seed: Seeds the draw.

    Raises:
        InputError: For bad input, too few pairs, or a folder that holds something else.
    """
    if kind not in _USUAL_N:
        raise InputError(f"{kind!r} is not a study; write harder or audit")
    n, folder = _USUAL_N[kind] if n is None else n, Path(output)
    if n < 1:
        raise InputError(f"-n {n}: pass 1 or more")
    if not 1 <= surveys <= (most := _MOST_SURVEYS if kind == "harder" else 1):
        raise InputError(f"--surveys {surveys}: pass at least 1 and at most {most:,}")
    source, found = _gathered(pairs, with_easy=kind == "harder")
    if kind == "harder":
        study = harder_study(found, source, n=n, surveys=surveys, seed=seed)
    else:
        study = audit_study(found, guessability(found), n=n, seed=seed)
    with locked(folder / LOCK, folder):
        if (folder / MANIFEST).exists() or ((folder / STUDY).exists() and read_study(folder).id != study.id):
            raise InputError(f"{folder}: holds another study or a run; choose another folder with -o")
        write_json(folder / STUDY, study.row())
        make_folder(folder / ANSWERS)
        return write_forms(folder, study)


@overload
def answer_study(
    study: PathLike, models: Models, *, dry_run: Literal[True], group: str = ..., limits: Limits | None = ...
) -> Plan: ...
@overload
def answer_study(
    study: PathLike,
    models: Models,
    *,
    dry_run: Literal[False] = ...,
    group: str = ...,
    limits: Limits | None = ...,
) -> list[Path]: ...
def answer_study(
    study: PathLike,
    models: Models,
    *,
    dry_run: bool = False,
    group: str = "models",
    limits: Limits | None = None,
) -> list[Path] | Plan:
    """Have models answer a whole study, and return their files, which are marked as model-labelled.

    Args:
        study: The study's folder. The files go in its `answers` folder. Calling again continues them.
        models: One or more names or `Model`s. The temperature is 0 unless a `Model` sets it.
        dry_run: Return a `Plan`, and call and write nothing.
        group: The group that the models are scored in, such as `reasoning`.
        limits: Concurrency, retries and budgets.

    Raises:
        InputError: For bad input.
        ModelError: When no call to a model can succeed.
        Unfinished: When calls are left. Its `result` is the files so far.
    """
    folder = Path(study)
    raters = [
        as_model(one, temperature=0) for one in ([models] if isinstance(models, str | Model) else models)
    ]
    questions, caller = read_study(folder), Caller(folder / JOURNAL, limits, dry_run=dry_run)
    if not raters:
        raise InputError("there is no model to ask; pass --model")
    if not 0 < len(group.strip()) <= 200:
        raise InputError("--group: give a name of 1 to 200 characters")
    caller.check(*raters)

    async def work() -> list[Sheet]:
        async with caller:
            return [await fill_in(questions, rater, group, caller) for rater in raters]

    if dry_run:
        run_blocking(work())
        return _plan(questions, caller.deferred)
    with locked(folder / LOCK, folder):
        paths = [_saved(folder, sheet) for sheet in run_blocking(work()) if sheet.answers]
    caller.finish(paths)
    return paths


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
    with locked(folder / LOCK, folder):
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


def _plan(study: Study, calls: int) -> Plan:
    sample = prompt(study, study.questions[0], swapped=False)
    said = f"Sample prompt:\n\n{sample}\n\nCalls to pay for: {calls:,}\nNothing was called or written."
    return Plan(sample, calls, None, said)


def _saved(folder: Path, sheet: Sheet) -> Path:
    name = re.sub(r"[^\w.]+", "-", sheet.rater.partition("@")[0])[-60:].strip("-.")
    path = folder / ANSWERS / f"{name}-{digest(sheet.rater)[:6]}.json"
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
    return Report({"format": FORMAT, **part.summary}, folder / PAGE, printable(part.terminal))
