"""What a benchmark is made of. A file in `benchmarks/` fills in one `Suite`."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from concretize.core.seeds import digest
from concretize.puzzles.methods import ABSTRACT, NATURAL, Method

OFFICIAL = "official"
METHODS = {method.name: method for method in (NATURAL, ABSTRACT)}
Variant = Literal["original", "edited"]


@dataclass(frozen=True)
class Item:
    """One question. The variants of a problem share its `id`, and `key` is what the scorer needs.

    `source` is `official` for the benchmark's own questions, and otherwise says how they came about.
    """

    id: str
    domain: str
    question: str
    key: Any
    shots: int = 0
    variant: Variant | None = None
    trigger: str | None = None
    source: str = OFFICIAL

    def about(self) -> dict[str, Any]:
        """The fields that say, in each of its rows, which question this is. `item` is a digest of it."""
        fields = {name: getattr(self, name) for name in ("domain", "shots", "source", "variant", "trigger")}
        given = {name: value for name, value in fields.items() if value is not None}
        return {**given, "item": digest(self.id, given, self.question)[:16]}


@dataclass(frozen=True)
class SuiteGrade:
    """A reply's grade.

    `answer` is what was read from a reply, or None. `lenient` is a second reader's verdict, if any.
    """

    correct: bool
    answer: str | None
    lenient: bool | None = None
    note: str | None = None


@dataclass(frozen=True)
class Published:
    """A reply from a result file. `reply` is None where the file has none, and `verdict` is the file's."""

    item: Item
    model: str
    reply: str | None
    verdict: bool | None = None
    method: str = NATURAL.name
    finish_reason: str | None = None


@dataclass(frozen=True)
class Selection:
    """What the user asked for. No `domains` means the benchmark's default, and `all` means every one."""

    data: str | None = None
    domains: tuple[str, ...] = ()
    shots: int | None = None
    seed: int = 0
    triggers: Path | None = None
    typos: int | None = None


@dataclass(frozen=True)
class Suite:
    """A benchmark.

    `judge` gets an item, a reply without its reasoning, and the method, which `writes_code` when
    it asks for a formalisation first. `published` reads the benchmark's own
    result files. `shots` lists the settings on offer, the official one first. `paper` gives the number of
    problems in each domain that is a column of the paper's Table 2. `options` names the fields of `Selection`
    that only this benchmark takes.
    """

    title: str
    load: Callable[[Selection], Iterable[Item]]
    prompt: Callable[[Item, Method], str]
    judge: Callable[[Item, str, Method], SuiteGrade]
    published: Callable[[Path, Selection], Iterable[Published]] | None = None
    shots: tuple[int, ...] = (0,)
    paper: Mapping[str, int] = field(default_factory=dict)
    options: tuple[str, ...] = ()
    needs: tuple[str, ...] = ()
