"""The pages that raters fill in. A page is given the texts to show and never an id, a pass rate or a key."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from concretize.analysis.studies.model_rater import ASKS, task
from concretize.analysis.studies.records import FIELDS, PAGES, Study, StudyQuestion
from concretize.analysis.tellings import grouped
from concretize.core.version import FORMAT
from concretize.report.page import Part, render, write_page

THIRD = "third-rater"
_TITLES = {"harder": "Which puzzle is harder?", "audit": "Quality audit"}


def _write(
    folder: Path, name: str, study: Study, asked: Sequence[tuple[StudyQuestion, Sequence[str]]]
) -> Path:
    html = render(
        "study_form.html",
        task=task(study),
        kind=study.kind,
        asks=ASKS,
        choices=FIELDS[study.kind],
        questions=[
            {
                "id": question.id,
                "examples": [study.puzzles[place] for place in question.examples],
                "shown": [study.puzzles[place] for place in question.shown],
                "fields": fields,
            }
            for question, fields in asked
        ],
        form={"format": FORMAT, "study": study.id, "page": name, "third": name == THIRD},
    )
    path = folder / PAGES / f"{name}.html"
    write_page(path, [Part(_TITLES[study.kind], html)])
    return path


def write_forms(folder: Path, study: Study) -> list[Path]:
    return [
        _write(folder, name, study, [(question, list(FIELDS[study.kind])) for question in questions])
        for name, questions in grouped(study.questions, lambda question: question.page).items()
    ]


def write_third_form(folder: Path, study: Study, disputed: Mapping[str, Sequence[str]]) -> Path | None:
    """A page of only the `disputed` questions of each criterion. It hides what the two raters said."""
    asked = [(q, [name for name, ids in disputed.items() if q.id in ids]) for q in study.questions]
    if not any(fields for _, fields in asked):
        (folder / PAGES / f"{THIRD}.html").unlink(missing_ok=True)
        return None
    return _write(folder, THIRD, study, [(question, fields) for question, fields in asked if fields])
