"""The rows on disk: templates, pairs and results."""

from collections.abc import Iterable, Iterator
from html import escape
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StrictBool,
    StrictInt,
    StrictStr,
    field_validator,
    model_validator,
)

from concretize.core.errors import InputError
from concretize.core.files import PathLike, read_jsonl, write_jsonl
from concretize.core.validation import validated
from concretize.core.version import FORMAT, NEWEST_FORMAT

GradeStatus = Literal["correct", "wrong", "format_error", "truncated"]
Cause = Literal["misunderstood", "unsolved", "format", "unclassified"]
Value = bool | int | str
Solution = dict[str, Value]

_Values = dict[str, StrictBool | StrictInt | StrictStr]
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
        if not FORMAT <= format <= NEWEST_FORMAT:
            raise ValueError(
                f"this release reads formats up to {NEWEST_FORMAT}, not {format}; upgrade concretize"
            )
        return format

    def _needs_format_2(self) -> bool:
        """Whether a reader of format 1 would misread this record."""
        return False

    @model_validator(mode="after")
    def _mark_format(self) -> Self:
        if self._needs_format_2():
            self.__dict__["format"] = NEWEST_FORMAT
        return self

    def row(self) -> dict[str, Any]:
        try:
            row = self.model_dump(mode="json", exclude_none=True)
        except ValueError as error:  # from a field that the user added
            raise InputError(
                f"the row {getattr(self, 'id', '')!r} cannot be saved as JSON ({error}); simplify its own fields"
            ) from None
        # `model_copy` runs no validator.
        return row | {"format": NEWEST_FORMAT} if self._needs_format_2() else row


def _names_a_value(values: object) -> bool:
    return isinstance(values, dict) and str in map(type, values.values())


class Template(Record):
    """Variables, ranges and constraints, with their solution. `family` is `custom` for a user's own.

    The solution is the only one, unless `any_solution` is set. Then it is one of several, or empty when there
    is none, and `solution_count` counts them if they could be counted. An enumeration's value is its name.
    `dead_ends` is how many a propagate-and-split solver meets in searching the whole tree.
    """

    id: _Id
    family: str
    size: str
    code: str
    solution: _Values
    any_solution: bool | None = None
    solution_count: int | None = None
    dead_ends: int | None = None

    @model_validator(mode="after")
    def _has_a_solution(self) -> Self:
        if not self.solution and not self.any_solution:
            raise ValueError("'solution' is empty; give each variable its value")
        return self

    def _needs_format_2(self) -> bool:
        return bool(self.any_solution) or _names_a_value(self.solution)


class Span(_Part):
    """Characters `start` to `end` of a story. `constraint` counts the code's `solver.add` lines from 0.

    A `rule` states that constraint in prose and `symbols` states it as code. A `range` introduces variables,
    with their range if it names a constraint. Characters in no span are filler. `form` is a stable id of the
    sentence's construction.
    """

    kind: Literal["rule", "symbols", "range"]
    start: int
    end: int
    constraint: int | None = None
    form: str | None = None


class Origin(_Part):
    """How a story was made. `writer` is `narrator`, the translator's name, or `user`."""

    writer: str
    seed: int | None = None
    telling: int = 0
    setting: str | None = None
    half: str | None = None
    wordings: tuple[str, ...] = ()
    vocabulary: str | None = None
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

    def _repr_html_(self) -> str:
        """How Jupyter shows a pair: the code beside the story, and the solution."""
        box = '<div style="flex: 1 1 20rem; white-space: pre-wrap; {}">{}</div>'
        sides = box.format("font-family: monospace", escape(self.code)) + box.format("", escape(self.content))
        solution = ", ".join(f"{name} = {value}" for name, value in self.solution.items()) or "none"
        return (
            f'<div class="tex2jax_ignore mathjax_ignore"><p><b>{escape(self.id)}</b> {escape(self.set_name)}</p>'
            f'<div style="display: flex; flex-wrap: wrap; gap: 1.5rem">{sides}</div>'
            f"<p><b>{'One solution' if self.any_solution else 'Solution'}:</b> {escape(solution)}</p></div>"
        )


class Answered(Record):
    """One graded call. `error` is a call that failed: it is counted apart and is never a wrong answer.

    `model` is the `key` of one of the run's models: its label if it has one, and else its name.
    """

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
    reasoning_tokens: int | None = None
    tokens_estimated: bool | None = None
    cost: float | None = None
    note: str | None = None

    def _needs_format_2(self) -> bool:
        return _names_a_value(getattr(self, "answer", None))


class Result(Answered):
    """One graded call on a pair.

    `violated` lists the constraints that `answer` breaks, numbered as in `Span`. `faithful`, `missing` and
    `extra` compare the model's own code with the template. `cause` says why a miss was a miss, and `judge`
    names the model that labelled it, where one did.
    """

    answer: _Values | None = None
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
