"""Sets of questions with short answers, under the column names that such sets commonly have."""

import ast
import io
import re
import string
import tokenize
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import pairwise
from pathlib import Path
from typing import Any

from concretize.core.errors import InputError
from concretize.data.rows import SUFFIXES, hub_rows, read_rows
from concretize.puzzles.methods import NATURAL, Method
from concretize.suites.graders import answers
from concretize.suites.graders.choices import as_choice, options_in
from concretize.suites.graders.equivalence import Reference
from concretize.suites.graders.markup import has_decimal_comma, with_plain_numbers
from concretize.suites.items import METHODS, Item, Published

QUESTION = ("question", "problem", "input", "prompt")
ANSWER = ("answer", "final_answer", "target", "ground_truth", "solution", "label", "answerkey")
REPLY = ("reply", "response", "completion")
_BLANKS = ("", "nan", "n/a", "#n/a", "#value!", "#div/0!", "#ref!")
_HUB = "hf/"
_LETTERS = string.ascii_uppercase
_NATURAL = "Work through this step by step, and end with a line that starts with 'Final Answer:'."
_ABSTRACT = (
    "Begin by stripping the question down to its mathematics. Under the label 'Calculation:', write the "
    "expression, equations or conditions that decide the answer, and leave out all that has no bearing "
    "on it. Then work that out step by step, and end with a line that starts with 'Final Answer:'."
)
# The instruction with which some sets close each question.
CLOSING = re.compile(r"(?:Please reason|Reason|Let's think|Think) step[ -]by[ -]step\b[^\n]{0,120}\s*\Z")


class UnmarkedError(InputError):
    """A worked solution that does not say what its answer is."""


def prompt(item: Item, method: Method) -> str:
    if not method.writes_code and CLOSING.search(item.question):
        return item.question
    wanted = "the letter of your choice" if item.key.letter else "the answer"
    alone = f" After that label, give {wanted} alone, with no sentence around it."
    return f"{item.question}\n\n{_ABSTRACT if method.writes_code else _NATURAL}{alone}"


def _literal(text: str) -> Any:
    """A list or a mapping from its text. pandas and `datasets` write a list's texts with no commas between."""
    try:
        tokens = [t for t in tokenize.generate_tokens(io.StringIO(text).readline) if t.string.strip()]
        values = (tokenize.STRING, tokenize.NUMBER)
        commas = ["," * (a.type in values and b.type in values) for a, b in pairwise(tokens)]
        return ast.literal_eval(
            "".join(t.string + comma for t, comma in zip(tokens, [*commas, ""], strict=True))
        )
    except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError, tokenize.TokenError):
        return None


def _in_order(choices: dict[Any, Any]) -> list[Any] | None:
    """The texts of `{"A": ..., "B": ...}`, or of `{"label": ["A", "B"], "text": [...]}`."""
    if isinstance(choices.get("label"), list) and isinstance(choices.get("text"), list):
        choices = dict(zip(map(str, choices["label"]), choices["text"], strict=False))
    given = {str(key).upper(): text for key, text in choices.items() if text is not None}
    return [given[key] for key in sorted(given)] if sorted(given) == list(_LETTERS[: len(given)]) else None


def _unlettered(listed: list[Any]) -> list[Any]:
    """Choices without their own letters, when each has the right one, as in `A)17`."""
    marks = [
        re.match(rf"\(?{letter}[).:] ?(?=\S)", str(each))
        for letter, each in zip(_LETTERS, listed, strict=False)
    ]
    return [mark.string[mark.end() :] for mark in marks if mark] if all(marks) else listed


@dataclass(frozen=True)
class ShortQuestion:
    """One row. Its `id` is the set's own, or else its position from 0."""

    id: str
    where: str
    row: dict[str, Any]

    def get(self, *names: str) -> Any:
        return next((self.row[name] for name in names if self.row.get(name) not in (None, "")), None)

    def text(self, *names: str) -> str:
        value = self.get(*names)
        if not isinstance(value, str) or not value.strip():
            raise InputError(f"{self.where}: has no text in '{names[0]}'; add it")
        return value

    def texts(self, *names: str) -> list[str]:
        """A list, which a CSV file holds as the text of one. Choices may come under their letters."""
        value = self.get(*names) or []
        value = _literal(value.strip()) if isinstance(value, str) else value
        if isinstance(value, dict):
            value = _in_order(value)
        if not isinstance(value, list) or not all(isinstance(each, str | int | float) for each in value):
            raise InputError(f"{self.where}: '{names[0]}' is not a list of texts; write it as a JSON list")
        return [str(each) for each in value]

    def choices(self) -> dict[str, str]:
        listed = _unlettered(self.texts("choices", "options")) or [
            self.get(letter, *(f"{word}{gap}{letter}" for word in ("option", "choice") for gap in ("_", "")))
            for letter in "abcdefghij"
        ]
        pairs = zip(_LETTERS, listed, strict=False)
        found = {letter: str(text).strip() for letter, text in pairs if text is not None}
        return found if len(found) > 1 else {}

    def posed(self, question: str) -> str:
        """`question` with the row's choices, if it has them in a column and does not list them itself."""
        if options_in(question) == self.choices():
            return question
        return "\n".join([question, *(f"({letter}) {text}" for letter, text in self.choices().items())])

    def reference(self, question: str) -> Reference:
        answer, choices = self.get(*ANSWER), self.choices()
        answer = answer[0] if isinstance(answer, list) and len(answer) == 1 else answer
        if not isinstance(answer, str | int | float) or str(answer).strip().lower() in _BLANKS:
            raise InputError(f"{self.where}: has no 'answer' or 'solution'; add one")
        if choices:
            return Reference.of(self._letter(answer, choices), choices)
        reference = Reference.of(with_plain_numbers(self._short(str(answer).strip())), options_in(question))
        texts = reference.options.values()
        if str(answer) in map(str, range(len(texts))) and not any(re.search(r"\d", text) for text in texts):
            raise InputError(
                f"{self.where}: the answer {answer} is none of the question's options; give its letter"
            )
        if (
            reference.letter
            and not reference.options
            and any(re.match("option|choice", name) for name in self.row)
        ):
            raise InputError(f"{self.where}: its choices cannot be found; name their columns A, B and so on")
        return reference

    def _letter(self, answer: str | float, choices: dict[str, str]) -> str:
        """The letter of the right choice.

        An answer beside choices is a position from 0, a letter, or a choice's text.
        """
        if isinstance(answer, float) and answer.is_integer():  # as pandas saves a column with a gap in it
            answer = int(answer)
        text = str(answer).strip()
        readings = {letter for letter, choice in choices.items() if choice.strip() == text}
        if text.isdecimal() and len(text) < 3 and int(text) < len(choices):
            place = list(choices)[int(text)]
            readings = {place} if isinstance(answer, int) else {place, *readings}
        elif (choice := as_choice(text)) and choice.letter in choices and not choice.value:
            readings = {choice.letter}
        if len(readings) != 1:
            raise InputError(f"{self.where}: the answer {text[:40]!r} is not one choice; give its letter")
        return readings.pop()

    def _short(self, solution: str) -> str:
        if re.fullmatch(r"-?\d(?:\.\d+)?[eE][-+]\d\d", solution):
            return f"{Decimal(solution):f}"
        if boxed := answers.last_box(solution):
            return boxed
        if last := re.search(r"(?:####|\nA:) *(\S.*)\Z", solution):
            return last[1]
        if said := re.search(
            r"(?i)(?:\A|\n|\. )(?:the )?(?:final )?answer(?: is:?|:) (\S{1,40}?)\.?\Z", solution
        ):
            return said[1]
        if (
            "\n" in solution
            or len(solution) > 300
            or re.search(r"[a-z]{2}\. [A-Z]|\d [a-z]+ .*\.$", solution)
        ):
            raise UnmarkedError(
                f"{self.where}: the solution marks no answer; box it or add an 'answer' column"
            )
        return solution

    def replies(self, item: Item, name: str) -> Iterator[Published]:
        """The row's own replies to `item`: one in `reply`, or one for each model as GSM8K publishes them."""
        found = [
            (model, said["solution"], said.get("is_correct"))
            for model, said in self.row.items()
            if isinstance(said, dict) and "solution" in said
        ] or [
            (self.get("model") or name, self.row[key], self.get("is_correct"))
            for key in REPLY
            if key in self.row
        ][:1]
        if not found or not all(isinstance(reply, str | None) for _, reply, _ in found):
            raise InputError(f"{self.where}: has no text in 'reply'; add the model's reply")
        method = next((name for name in METHODS if name == self.get("method")), NATURAL.name)
        finish_reason = str(self.get("finish_reason") or "") or None
        for model, reply, verdict in found:
            published = verdict if isinstance(verdict, bool) else None
            yield Published(item, str(model), reply, published, method, finish_reason)


def check_data(data: str | None) -> None:
    if data is not None and not data.startswith(_HUB) and not Path(data).exists():
        raise InputError(f"{data}: does not exist; check the path after --data")


def _file_in(folder: Path, missing: str) -> Path:
    found = [
        path
        for path in sorted(folder.rglob("*"))
        if path.suffix.lower() in SUFFIXES and path.stem.lower() != "triggers"
        if not any(part.startswith(".") for part in path.relative_to(folder).parts)
    ]
    tests = [path for path in found if re.match(r"test(?:-|$)", path.stem) and "socratic" not in path.parts]
    found = tests or found
    if len(found) > 1:
        raise InputError(f"{folder}: has several files of problems; name one with --data, such as {found[0]}")
    if not found:
        raise InputError(f"{folder}: has no file of problems; {missing}")
    return found[0]


def read_problems(data: str, missing: str, config: str | None = None) -> list[ShortQuestion]:
    """The rows of a file, of the one such file in a folder, or of `hf/OWNER/NAME` on the Hub."""
    path = Path(data)
    if path.exists():
        rows = read_rows(_file_in(path, missing) if path.is_dir() else path)
    elif data.startswith(_HUB):
        rows = hub_rows(data.removeprefix(_HUB), config, "test", missing)
    else:
        raise InputError(f"{data}: does not exist; {missing}")
    problems = [_problem(place, where, row) for place, (where, row) in enumerate(rows)]
    if not problems:
        raise InputError(f"{data}: holds no problems; {missing}")
    _check_marks(problems)
    return problems


def _check_marks(problems: list[ShortQuestion]) -> None:
    """Beside `1 250,5`, the answers `1,250` and `1.250` may not mean what they do in English."""
    keys = [(problem.where, str(problem.get(*ANSWER)).strip()) for problem in problems]
    if sample := next((key for _, key in keys if has_decimal_comma(key.lstrip("-"))), None):
        for where, key in keys:
            if re.fullmatch(r"-?\d{1,3}[.,]\d{3}", key):
                raise InputError(
                    f"{where}: the answer {key!r} can be read in two ways, since another is {sample!r}; "
                    "write them all as -1234.5"
                )


def _problem(place: int, where: str, row: dict[str, Any]) -> ShortQuestion:
    row = {column(name, value): value for name, value in row.items()}
    own = ShortQuestion("", where, row).get("id", "unique_id", "problem_id", "question_id", "idx")
    return ShortQuestion(str(place if own is None else own).strip(), where, row)


def column(name: str, value: Any) -> str:
    """A column's name as we look it up. One that holds a model's reply is that model's name, and is kept."""
    return name if isinstance(value, dict) else "_".join(name.lower().split())


def check_unique(problems: Sequence[ShortQuestion], *columns: str) -> None:
    seen = set()
    for problem in problems:
        if (key := (problem.id, str(problem.get(*columns)))) in seen:
            raise InputError(f"{problem.where}: repeats the id {problem.id!r}; give each problem its own")
        seen.add(key)
