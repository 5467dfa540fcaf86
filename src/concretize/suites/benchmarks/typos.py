"""Questions with typos (R2ATA, Gan et al. 2024): a file of edited ones, or random typos on GSM8K."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from concretize.core.errors import InputError
from concretize.puzzles.methods import Method
from concretize.suites import questions
from concretize.suites.graders import equivalence
from concretize.suites.graders.statements import as_number
from concretize.suites.items import Item, Published, Selection, Suite, SuiteGrade
from concretize.suites.questions import QUESTION, ShortQuestion
from concretize.suites.selection import select_domains
from concretize.suites.typo_edits import with_typos

_GSM8K = "hf/openai/gsm8k"
_MISSING = (
    "give --data a file of edited questions, or GSM8K's test.jsonl from github.com/openai/grade-school-math"
)
_TYPOS = 4
# What a spreadsheet makes of a number: `(12)`, `12-`, or digits with commas and a unit, as in `12,5 %`.
_NUMBER_LIKE = re.compile(
    r"\(?-?\d[\d.,]*[-)]?|[^\w\s]?\s?(?P<digits>-?\d[\d\s.]*,\d[\d.]*)\s?(?:[^\w\s]|[^\W\d]+)?"
)


def _columns(*kinds: str) -> list[str]:
    names = [f"{kind}_{name}" for kind in kinds for name in QUESTION]
    return [*names, *(f"{name}_{kind}" for kind in kinds for name in QUESTION), *kinds]


_EDITED = _columns("edited", "modified", "perturbed", "adversarial", "adv", "attacked", "typo")
_ORIGINAL = _columns("original", "clean")


def _is_gsm8k(problem: ShortQuestion) -> bool:
    return bool(re.search(r"(?:####|\nA:) *\S+\s*\Z", str(problem.get("answer", "ground_truth"))))


def _domain(problem: ShortQuestion) -> str:
    return str(problem.get("domain", "dataset") or ("gsm8k" if _is_gsm8k(problem) else "questions")).lower()


def _given(problem: ShortQuestion) -> tuple[str | None, str] | None:
    """The original and the edited question, if the row's columns tell them apart."""
    if any(name in problem.row for name in _EDITED):
        original = problem.get(*_ORIGINAL, *QUESTION) and problem.text(*_ORIGINAL, *QUESTION)
        return original, problem.text(*(name for name in _EDITED if name in problem.row))
    if problem.get(*_ORIGINAL) and problem.get(*QUESTION):
        return problem.text(*_ORIGINAL), problem.text(*QUESTION)
    return None


def _reference(problem: ShortQuestion, question: str) -> equivalence.Reference:
    key = problem.reference(question)
    number = _NUMBER_LIKE.fullmatch(key.value or "")
    if number and not key.letter and as_number(number["digits"] or number[0]) is None:
        raise InputError(
            f"{problem.where}: the answer {key.value!r} is not a plain number; write it as -1234.5"
        )
    return key


def _items(problem: ShortQuestion, typos: int | None, seed: int) -> Iterator[Item]:
    """The original question, where there is one, and then the edited one."""
    source = "edited file"
    if given := _given(problem):
        if typos:
            raise InputError(f"{problem.where}: already has an edited question; leave out --typos")
        original, edited = given
    elif typos := (_TYPOS if _is_gsm8k(problem) else 0) if typos is None else typos:
        original = problem.text(*QUESTION)
        edited, source = with_typos(original, typos, seed), f"{typos} random typos, not adversarial"
    else:
        original, edited = None, problem.text(*QUESTION)
    id, domain, key = problem.id, _domain(problem), _reference(problem, original or edited)
    if original:
        yield Item(id, domain, problem.posed(original), key, variant="original", source=source)
    yield Item(id, domain, problem.posed(edited), key, variant="edited", source=source)


def _chosen(problems: list[ShortQuestion], selection: Selection) -> list[ShortQuestion]:
    known = dict.fromkeys(map(_domain, problems))
    wanted = select_domains(selection.domains, known, known)
    return [problem for problem in problems if _domain(problem) in wanted]


def _load(selection: Selection) -> Iterator[Item]:
    data = selection.data or _GSM8K
    problems = questions.read_problems(data, _MISSING, "main" if data == _GSM8K else None)
    questions.check_unique(problems, "domain", "dataset")
    for problem in _chosen(problems, selection):
        yield from _items(problem, selection.typos, selection.seed)


def _published(path: Path, selection: Selection) -> Iterator[Published]:
    """The replies in a result file.

    A reply answers the row's edited question if it has one, and otherwise its question as it stands.
    """
    ids: dict[tuple[str, str], str] = {}
    for problem in _chosen(questions.read_problems(str(path), _MISSING), selection):
        # Rows that repeat a question are samples of one problem, and must not narrow its interval.
        original, edited = _given(problem) or (None, problem.text(*QUESTION))
        asked = (_domain(problem), problem.posed(original or edited))
        problem = replace(problem, id=ids.setdefault(asked, problem.id))
        if _given(problem) or selection.typos == 0:
            *_, item = _items(problem, 0, selection.seed)
        else:
            question = problem.text(*QUESTION)
            key = _reference(problem, question)
            item = Item(
                problem.id, _domain(problem), problem.posed(question), key, 0, "original", None, "unedited"
            )
        yield from problem.replies(item, path.stem)


def _judge(item: Item, text: str, method: Method) -> SuiteGrade:
    return equivalence.judge(item.key, text, equivalence.plain_equal)


SUITE = Suite("Typos", _load, questions.prompt, _judge, _published, options=("typos",))
