"""The rows on disk: templates, pairs and results."""

from collections.abc import Iterable, Iterator
from typing import Annotated, Any, Literal, TypeVar, get_args

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, StrictBool, StrictInt, field_validator

from concretize.core.files import PathLike, read_jsonl, write_jsonl
from concretize.core.validation import validated
from concretize.core.version import FORMAT

Method = Literal["formal", "natural", "abstract", "z3"]
METHODS: tuple[Method, ...] = get_args(Method)
GradeStatus = Literal["correct", "wrong", "format_error", "truncated"]
Cause = Literal["misunderstood", "unsolved", "format", "unclassified"]
Solution = dict[str, bool | int]

_Id = Annotated[str, BeforeValidator(lambda id: str(id) if type(id) is int else id), Field(min_length=1)]


class _Part(BaseModel):
    model_config = ConfigDict(frozen=True)


class Record(BaseModel):
    """A row or a JSON file. Fields that a user added are kept."""

    model_config = ConfigDict(frozen=True, extra="allow")

    format: int = FORMAT

    @field_validator("format")
    @classmethod
    def _known(cls, format: int) -> int:
        if format != FORMAT:
            raise ValueError(f"this release reads format {FORMAT}, not {format}; upgrade concretize")
        return format

    def row(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_none=True)


class Template(Record):
    """Variables, ranges and constraints with exactly one solution. `family` is `custom` for a user's own."""

    id: _Id
    family: str
    size: str
    code: str
    solution: dict[str, StrictBool | StrictInt] = Field(min_length=1)


class Span(_Part):
    """Characters `start` to `end` of a story. `constraint` counts the code's `solver.add` lines from 0.

    A `rule` states that constraint in prose and `symbols` states it as code. A `range` introduces variables,
    with their range if it names a constraint. Characters in no span are filler.
    """

    kind: Literal["rule", "symbols", "range"]
    start: int
    end: int
    constraint: int | None = None


class Origin(_Part):
    """How a story was made. `writer` is `narrator` or the translator's name."""

    writer: str
    seed: int | None = None
    telling: int = 0
    setting: str | None = None
    half: str | None = None
    wordings: tuple[str, ...] = ()
    background: str | None = None
    back_translator: str | None = None
    repairs: int | None = None
    quotes_symbols: bool | None = None
    auditor: str | None = None


class Difficulty(_Part):
    """What a solver scored on a story. `filtered` says that the pair was kept because of that score."""

    solver: str
    temperature: float | None = None
    passes: int
    rollouts: int
    hard: bool
    filtered: bool
    stopped_early: bool
    control_passed: bool | None = None


class Pair(Template):
    """A template and a puzzle that state the same constraints."""

    content: str = Field(min_length=1)
    definitions: dict[str, str]
    template_id: str | None = None
    set: str | None = None
    made: Origin | None = None
    difficulty: Difficulty | None = None
    spans: tuple[Span, ...] = ()

    @property
    def set_name(self) -> str:
        """The column of Table 1 that the pair counts in."""
        return self.set or f"{self.family} {self.size}"

    @property
    def cluster(self) -> str:
        """Tellings of one template are not independent, so intervals treat them as one unit."""
        return self.template_id or self.id


class Answered(Record):
    """One graded call. `error` is a call that failed: it is counted apart and is never a wrong answer."""

    id: _Id
    model: str
    method: str
    sample: int
    status: GradeStatus | Literal["error"]
    reply: str
    reasoning: str | None = None
    finish_reason: str | None = None
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    cost: float | None = None
    note: str | None = None


class Result(Answered):
    """One graded call on a pair.

    `violated` lists the constraints that `answer` breaks, numbered as in `Span`. `faithful`, `missing` and
    `extra` compare the model's own code with the template. `cause` says why a miss was a miss, and `judge`
    names the model that labelled it, where one did.
    """

    answer: dict[str, StrictBool | StrictInt] | None = None
    violated: tuple[int, ...] | None = None
    faithful: bool | None = None
    missing: tuple[str, ...] | None = None
    extra: tuple[str, ...] | None = None
    cause: Cause | None = None
    judge: str | None = None


R = TypeVar("R", bound=Record)


def read_records(path: PathLike, kind: type[R]) -> Iterator[R]:
    for number, row in read_jsonl(path):
        yield validated(kind, row, f"{path}, line {number}")


def write_records(path: PathLike, records: Iterable[Record]) -> int:
    return write_jsonl(path, (record.row() for record in records))
