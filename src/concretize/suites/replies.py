"""Scores replies that were obtained elsewhere: a benchmark's own result file, or rows of `id` and `reply`."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, AliasChoices, BaseModel, BeforeValidator, Field

from concretize.core.errors import InputError
from concretize.core.runs import MANIFEST, RESULTS, ModelUse, read_manifest
from concretize.core.validation import validated
from concretize.data.rows import SUFFIXES, read_rows
from concretize.puzzles.methods import NATURAL
from concretize.suites.items import METHODS, Item, Published, Selection, Suite
from concretize.suites.questions import ANSWER, QUESTION, REPLY, check_data, column
from concretize.suites.records import SuiteResult
from concretize.suites.runner import score

_log = logging.getLogger(__name__)


def _known_method(name: str) -> str:
    if name not in METHODS:
        raise ValueError(f"give one of {', '.join(METHODS)}")
    return name


class _Reply(BaseModel):
    id: Annotated[str, BeforeValidator(str)]
    reply: str = Field("", validation_alias=AliasChoices(*REPLY))
    model: str | None = None
    method: Annotated[str, AfterValidator(_known_method)] = NATURAL.name
    finish_reason: str | None = None
    status: str | None = None
    domain: str | None = None
    variant: str | None = None
    trigger: str | None = None
    item: str | None = None


def _refers_by_id(path: Path, selection: Selection) -> bool:
    """Whether a file's rows name their questions by id, and do not hold them.

    Rows with a question or a key of their own are a problem set, even if the column's name is mistyped, and are
    never graded against a default data set. In a run's results, which have a `status`, `answer` is what was read.
    """
    if path.is_dir() or path.suffix.lower() not in SUFFIXES:
        return False
    _, first = next(read_rows(path), ("", {}))
    names = {column(name, value) for name, value in first.items()}
    own = any(get_close_matches(name, (*QUESTION, *ANSWER), cutoff=0.8) for name in names)
    is_set = own and "status" not in names and selection.data is None
    return "id" in first and not first.keys().isdisjoint(REPLY) and names.isdisjoint(QUESTION) and not is_set


def _answered(row: _Reply, items: Iterable[Item], where: str) -> Item:
    found = [
        item
        for item in items
        if row.domain in (None, item.domain)
        and row.variant in (None, item.variant)
        and row.trigger == item.trigger
    ]
    if len(found) > 1:
        raise InputError(f"{where}: the id {row.id!r} has several questions; add its 'domain' or 'variant'")
    if not found or row.item not in (None, found[0].about()["item"]):
        raise InputError(
            f"{where}: answers no question of --data; give the data and options that it was asked with"
        )
    return found[0]


def _by_id(suite: Suite, path: Path, selection: Selection) -> Iterator[Published]:
    rows = [
        (
            where,
            validated(_Reply, {name: value for name, value in row.items() if value not in ("", None)}, where),
        )
        for where, row in read_rows(path)
    ]
    named = tuple({row.domain: None for _, row in rows if row.domain})
    items: dict[str, list[Item]] = {}
    for item in suite.load(replace(selection, domains=selection.domains or named)):
        items.setdefault(item.id, []).append(item)
    loaded = {item.domain for each in items.values() for item in each}
    for where, row in rows:
        if row.domain is None or row.domain in loaded:
            item, reply = (
                _answered(row, items.get(row.id, []), where),
                None if row.status == "error" else row.reply,
            )
            yield Published(item, row.model or path.stem, reply, None, row.method, row.finish_reason)


def read_replies(suite: Suite, path: Path, selection: Selection) -> list[Published]:
    if not path.exists():
        raise InputError(f"{path}: does not exist; check the path after --replies")
    if (path / MANIFEST).is_file():
        raise InputError(f"{path}: is a run's folder; give --replies {path / RESULTS}")
    read = None if _refers_by_id(path, selection) else suite.published
    if read is None and selection.data is None:
        _log.warning(
            "%s holds no questions and --data names none, so its ids are looked up in the default set", path
        )
    found = list(read(path, selection) if read else _by_id(suite, path, selection))
    # A file that holds its own questions needs neither, but a slip in them is not passed over.
    check_data(selection.data)
    if selection.triggers and not selection.triggers.exists():
        raise InputError(f"{selection.triggers}: does not exist; check the path after --triggers")
    if not found:
        raise InputError(f"{path}: has no replies for this choice of --domain; give a file that has")
    if selection.shots is not None and any(each.item.shots != selection.shots for each in found):
        raise InputError(f"{path}: was not made with {selection.shots} shots; leave out --shots")
    return found


def models_of(replies: Iterable[Published], path: Path, trained_from: str | None) -> list[ModelUse]:
    """Each model's base is `trained_from`, or else the one on record in the run that `path` belongs to.

    Among several models, the base itself is not trained. A lone one is, since files often share a name.
    """
    names = list(dict.fromkeys(each.model for each in replies))
    in_run = path.name == RESULTS and (path.parent / MANIFEST).is_file()
    recorded = read_manifest(path.parent).models if in_run else []
    bases = {use.key: use.model_dump(include={"trained_from", "continues"}) for use in recorded}
    if trained_from:
        bases |= {
            name: {"trained_from": trained_from} for name in names if name != trained_from or len(names) == 1
        }
    return [ModelUse(name=name, **bases.get(name, {})) for name in names]


def scored(suite: Suite, replies: Iterable[Published]) -> Iterator[SuiteResult]:
    """One row for each reply, in order. Further replies of a model to one question are further samples."""
    samples: Counter[tuple[str, str, str]] = Counter()
    for each in replies:
        about = each.item.about()
        call = (about["item"], each.model, each.method)
        samples[call] += 1
        if each.reply is None:
            grade: dict[str, Any] = {"status": "error", "note": "the file has no reply to this question"}
        else:
            grade = score(suite, each.item, each.method, each.reply, each.finish_reason)
        yield SuiteResult(
            id=each.item.id,
            model=each.model,
            method=each.method,
            sample=samples[call] - 1,
            reply=each.reply or "",
            finish_reason=each.finish_reason,
            published=each.verdict,
            **about,
            **grade,
        )
