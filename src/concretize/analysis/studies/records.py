"""A study's folder and its files: the study with its key, and the answers of one rater."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, StrictBool, StringConstraints

from concretize.core.errors import InputError
from concretize.core.files import read_json
from concretize.core.records import Pair, Record, Solution
from concretize.core.validation import validated

STUDY = "study.json"
PAGES = "pages"
ANSWERS = "answers"
MODEL_LABELLED = "model-labelled"

Kind = Literal["harder", "audit"]
_GRADES = ("pass", "borderline", "fail")
# What a rater fills in, and the choices for each.
FIELDS: dict[Kind, dict[str, tuple[str, ...]]] = {
    "harder": {"harder": ("A", "B")},
    "audit": {"grammar": _GRADES, "clarity": _GRADES, "cues": _GRADES, "overall": ("valid", "invalid")},
}

_Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=500)]


class _StudyModel(BaseModel):
    model_config = ConfigDict(frozen=True)


class Puzzle(_StudyModel):
    id: str
    set: str
    content: str
    definitions: dict[str, str]
    code: str
    solution: Solution

    @classmethod
    def of(cls, pair: Pair) -> "Puzzle":
        told = pair.model_dump(include={"id", "content", "definitions", "code", "solution"})
        return cls(set=pair.set_name, **told)


class StudyQuestion(_StudyModel):
    """One question of a study.

    `shown` and `examples` index the study's puzzles. `key` is the harder of the two shown, A or B.
    """

    id: str
    page: str
    shown: tuple[int, ...]
    examples: tuple[int, ...] = ()
    key: Literal["A", "B"] | None = None


class Study(Record):
    """What study.json holds: the puzzles, the questions and their key.

    `id` is a digest of what raters see, so it tells nothing about the key.
    """

    id: str
    kind: Kind
    solver: str | None = None
    puzzles: list[Puzzle]
    questions: list[StudyQuestion] = Field(min_length=1)
    cues: list[dict[str, Any]] = Field(default_factory=list)


class Answer(_StudyModel):
    """One rater's answer to one question.

    `swapped` says that the two puzzles were shown in the other order; a rating names a place as shown.
    """

    question: str
    ratings: dict[str, str]
    swapped: bool = False
    note: str | None = None


class Sheet(Record):
    """One rater's saved file. `unreadable` counts a model's replies that gave no rating."""

    study: str
    rater: _Name
    group: _Name
    model_labelled: StrictBool
    both_orders: bool = False
    third: bool = False
    unreadable: int = 0
    answers: list[Answer]

    def marked(self, name: str) -> str:
        return f"{name} ({MODEL_LABELLED})" if self.model_labelled else name


def read_study(folder: Path) -> Study:
    path = folder / STUDY
    if not path.is_file():
        raise InputError(f"{folder}: has no {STUDY}; give a folder made by 'study harder' or 'study audit'")
    return validated(Study, read_json(path), str(path))


def _read_sheet(path: Path, study: Study) -> Sheet:
    data = read_json(path)
    if not isinstance(data, dict) or "study" not in data:
        raise InputError(f"{path}: is not a file of answers; give the one that a study's page saved")
    sheet = validated(Sheet, data, str(path))
    if sheet.study != study.id:
        raise InputError(f"{path}: answers another study; score it with the folder that its page came from")
    known, fields = {question.id for question in study.questions}, FIELDS[study.kind]
    for number, answer in enumerate(sheet.answers, start=1):
        where = f"{path}, answer {number}"
        if answer.question not in known:
            raise InputError(f"{where}: the study has no question {answer.question!r}; remove the answer")
        for name, rating in answer.ratings.items():
            if name not in fields:
                raise InputError(f"{where}: {name!r} is not rated here; write one of {', '.join(fields)}")
            if rating not in fields[name]:
                raise InputError(f"{where}: {name} is {rating!r}; write one of {', '.join(fields[name])}")
    return sheet


def _joined(files: Mapping[Path, Sheet]) -> Sheet:
    """One rater's files as one. A rating that was saved twice counts once, and has to agree with itself."""
    (first_path, first), *_ = files.items()
    answers: dict[tuple[str, bool], Answer] = {}
    for path, sheet in files.items():
        if (sheet.group, sheet.model_labelled, sheet.third) != (
            first.group,
            first.model_labelled,
            first.third,
        ):
            raise InputError(
                f"{path}: {sheet.rater!r} has another group or role in {first_path}; give each rater a name "
                "of their own"
            )
        for answer in sheet.answers:
            earlier = answers.get((answer.question, answer.swapped), answer)
            if any(earlier.ratings.get(name, rating) != rating for name, rating in answer.ratings.items()):
                raise InputError(
                    f"{path}: {sheet.rater!r} answered question {answer.question} in two ways; keep only "
                    f"the latest of {', '.join(map(str, files))}"
                )
            both = {"ratings": earlier.ratings | answer.ratings, "note": answer.note or earlier.note}
            answers[answer.question, answer.swapped] = answer.model_copy(update=both)
    return first.model_copy(update={"answers": list(answers.values())})


def read_sheets(paths: Iterable[Path], study: Study) -> list[Sheet]:
    """One sheet for each rater, by name. A folder stands for the JSON files in it."""
    by_rater: dict[str, dict[Path, Sheet]] = {}
    for given in paths:
        for path in sorted(given.glob("[!.]*.json")) if given.is_dir() else [given]:
            sheet = _read_sheet(path, study)
            by_rater.setdefault(sheet.rater.casefold(), {})[path] = sheet
    return [_joined(files) for _, files in sorted(by_rater.items())]
