"""CatAttack (Rajeev et al. 2025): maths problems with an irrelevant sentence, the trigger, after them.

The authors score with a judge model; here math-verify compares the final answer with the reference.
"""

import logging
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from concretize.core.errors import InputError
from concretize.core.files import read_json, read_text
from concretize.data import rows
from concretize.puzzles.methods import Method
from concretize.suites import questions
from concretize.suites.graders import equivalence
from concretize.suites.items import Item, Published, Selection, Suite, SuiteGrade
from concretize.suites.questions import ANSWER, QUESTION, ShortQuestion
from concretize.suites.selection import select_domains

_RELEASED = "hf/collinear-ai/cat-attack-adversarial-triggers"
_MISSING = (
    "give --data the file from huggingface.co/datasets/collinear-ai/cat-attack-adversarial-triggers, "
    "or any problem set with --triggers"
)
_DOMAIN = "math"
_COMMA = re.compile(r"(?:[$\u20ac\u00a3] ?)?[-\u2212]?\d+,(?:\d\d?|\d{4,})(?:\s?[%\u20ac\u00a3]|\s\w+)?")
_MAX_TRIGGERS, _MAX_TRIGGER_BYTES = 1_000, 1_000_000  # each trigger is added to every problem
_log = logging.getLogger(__name__)


def _read_triggers(path: Path) -> list[str]:
    if path.is_file() and path.stat().st_size > _MAX_TRIGGER_BYTES:
        raise InputError(f"{path}: is larger than the limit of 1 MB for triggers; give fewer or shorter ones")
    if path.suffix.lower() == ".json":
        found = read_json(path)
        found = found.get("triggers") if isinstance(found, dict) else found
    elif path.suffix.lower() in rows.SUFFIXES:
        found = [row.get("trigger") for _, row in rows.read_rows(path)]
    else:
        found = [line for line in read_text(path).splitlines() if line.strip()]
    if not found or not isinstance(found, list) or not all(isinstance(t, str) and t.strip() for t in found):
        raise InputError(
            f"{path}: is not a list of triggers; write one on each line, or a JSON list of texts"
        )
    triggers = list(dict.fromkeys(trigger.strip() for trigger in found))
    if len(triggers) > _MAX_TRIGGERS:
        raise InputError(
            f"{path}: has {len(triggers):,} triggers, and the limit is {_MAX_TRIGGERS:,}; give fewer"
        )
    return triggers


def _with_trigger(question: str, trigger: str) -> str:
    closing = questions.CLOSING.search(question)
    asked = question[: closing.start() if closing else None].rstrip()
    return f"{asked} {trigger}{question[len(asked) :] if closing else ''}"


def _added(original: str, edited: str) -> str:
    """What `edited` has after the original question and before any closing instruction."""
    original, edited = " ".join(original.split()), " ".join(edited.split())
    if closing := questions.CLOSING.search(original) or questions.CLOSING.search(edited):
        original, edited = original.removesuffix(closing[0]), edited.removesuffix(closing[0])
    return edited.removeprefix(original.rstrip(".?! ")).lstrip(".?! ").strip()


def _released_edits(problems: list[ShortQuestion]) -> list[dict[str, str]]:
    """Each problem's edits by trigger. A trigger whose words change with the problem goes by its position."""
    edits = [problem.texts("modified_problems") for problem in problems]
    added = [
        [_added(p.text(*QUESTION), text) for text in each] for p, each in zip(problems, edits, strict=True)
    ]
    counts = Counter(text for each in added for text in set(each))
    usual = {text for text, count in counts.items() if text and 2 * count > len(problems)}
    by_place = {place: text for each in added for place, text in enumerate(each) if text in usual}
    named = []
    for problem, texts, triggers in zip(problems, edits, added, strict=True):
        if not texts:
            raise InputError(
                f"{problem.where}: has no 'modified_problems'; add them, or give --triggers FILE"
            )
        names = [t if t in usual else by_place.get(i, f"edit {i + 1}") for i, t in enumerate(triggers)]
        names = [name if names.index(name) == i else f"edit {i + 1}" for i, name in enumerate(names)]
        named.append(dict(zip(names, texts, strict=True)))
    return named


def _answerable(problems: list[ShortQuestion]) -> list[ShortQuestion]:
    """The problems whose solutions mark an answer. A file with none is refused."""
    kept, faults = [], []
    for problem in problems:
        try:
            problem.reference(problem.text(*QUESTION))
            kept.append(problem)
        except questions.UnmarkedError as fault:
            faults.append(fault)
    if commas := [each for each in kept if _COMMA.fullmatch(str(each.get(*ANSWER)).strip())]:
        _log.warning(
            "%s: the answer %s is read as a list of two numbers; if it is one number, write it with a point",
            *(commas[0].where, commas[0].get(*ANSWER)),
        )
    if not kept:
        raise faults[0]
    if faults:
        _log.warning("Left out %d of %d rows. The first is %s", len(faults), len(problems), faults[0])
    return kept


def _load(selection: Selection) -> Iterator[Item]:
    select_domains(selection.domains, [_DOMAIN], [])
    triggers = _read_triggers(selection.triggers) if selection.triggers else []
    problems = questions.read_problems(selection.data or _RELEASED, _MISSING)
    questions.check_unique(problems)
    problems = _answerable(problems)
    if triggers:
        edits = [{t: _with_trigger(problem.text(*QUESTION), t) for t in triggers} for problem in problems]
    else:
        edits = _released_edits(problems)
    source = "own triggers" if triggers else "official"
    for problem, edited in zip(problems, edits, strict=True):
        question = problem.text(*QUESTION)
        key = problem.reference(question)
        yield Item(problem.id, _DOMAIN, problem.posed(question), key, variant="original", source=source)
        for trigger, text in edited.items():
            yield Item(problem.id, _DOMAIN, problem.posed(text), key, 0, "edited", trigger, source)


def _published(path: Path, selection: Selection) -> Iterator[Published]:
    """The replies in a result file.

    Each row has a problem, its solution and a reply, and names its `trigger` if it had one.
    """
    ids: dict[str, str] = {}
    for problem in _answerable(questions.read_problems(str(path), _MISSING)):
        question = problem.text(*QUESTION)
        trigger = problem.text("trigger") if problem.get("trigger") else None
        bare = " ".join(question.replace(trigger or "", "").split())
        id, key = ids.setdefault(bare, problem.id), problem.reference(question)
        item = Item(
            id, _DOMAIN, question, key, 0, "edited" if trigger else "original", trigger, "result file"
        )
        yield from problem.replies(item, path.stem)


def _judge(item: Item, text: str, method: Method) -> SuiteGrade:
    return equivalence.judge(item.key, text, equivalence.maths_equal)


SUITE = Suite(
    "CatAttack",
    _load,
    questions.prompt,
    _judge,
    _published,
    paper={_DOMAIN: 200},
    options=("triggers",),
    needs=("math_verify",),
)
