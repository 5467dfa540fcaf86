"""Makes the calls of a ladder, round by round.

Code and story have an edge each, and each takes a size's pairs in the same order. A continued run first asks
again for what it had asked, which the journal answers, so no paid call is ever left unused.
"""

import asyncio
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

from pydantic import BaseModel, Field, NonNegativeInt, PositiveInt

from concretize.analysis.ladder.edge import Rung
from concretize.analysis.ladder.schedule import next_round
from concretize.core.errors import InputError
from concretize.core.records import Pair
from concretize.logic.generate import Spec, templates
from concretize.models.caller import Caller
from concretize.models.calls import CallFailed
from concretize.models.settings import Model
from concretize.pipeline.evaluate import Evaluation, graded
from concretize.puzzles.methods import FORMAL, NATURAL
from concretize.puzzles.narrator import Style, narrate
from concretize.runs.results import Results

SIDES = (FORMAL.name, NATURAL.name)


class LadderDetails(BaseModel):
    """The `details` of a ladder's manifest. `sizes` has each size's number of variables, in rising order.

    `asked` counts, for each method and size, the pairs that it was put to.
    """

    family: str
    sizes: dict[str, PositiveInt] = Field(min_length=2)
    wordings: list[str] = []
    budget: int
    asked: dict[str, dict[str, NonNegativeInt]] = {}


def rung(variables: int, statuses: Mapping[str, int], *, right: str = "", wrong: str = "") -> Rung:
    """Failed calls are left out, unless `right` or `wrong` names their status. `right` may name any other."""
    left_out = 0 if "error" in (right, wrong) else statuses.get("error", 0)
    asked = sum(statuses.values())
    return Rung(variables, asked, asked - left_out, statuses.get("correct", 0) + statuses.get(right, 0))


class PairStream:
    """One size's pairs, made as they are needed."""

    def __init__(self, spec: Spec, style: Style, seed: int) -> None:
        self.size, self.variables = spec.size, len(spec.schema.variables)
        self._rest: Iterator[Pair] = (narrate(one, style, seed=seed) for one in templates(spec, seed))
        self.made: list[Pair] = []

    def first(self, count: int) -> list[Pair]:
        """Fewer if the size runs out."""
        self.made += islice(self._rest, max(0, count - len(self.made)))
        return self.made[:count]


def pair_streams(
    family: str, sizes: Sequence[str], options: Mapping[str, Any], style: Style, seed: int
) -> list[PairStream]:
    """In rising order. Of the family's own sizes, those that do not suit the options are left out."""
    found, errors = [], []
    for size in sizes or Spec(family).family.ladder:
        try:
            (stream := PairStream(Spec(family, size, **options), style, seed)).first(1)
            found.append(stream)
        except InputError as error:
            errors.append(error)
    if errors and (sizes or len(found) < 2):
        raise errors[0]
    if len({stream.variables for stream in found}) < max(2, len(found)):
        raise InputError("--sizes: give two or more sizes, each with a different number of variables")
    return sorted(found, key=lambda stream: stream.variables)


class Climb:
    """Runs a ladder: asks round after round, and gathers the results. `details.asked` is kept up to date."""

    def __init__(
        self, caller: Caller, evaluation: Evaluation, streams: list[PairStream], details: LadderDetails
    ) -> None:
        self.caller, self.evaluation = caller, evaluation
        self.streams, self.details = streams, details
        self._statuses: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
        # Rows are saved in the order of size and then of pair, though which pairs are needed is not known yet.
        self._slots: dict[str, str] = {}
        most = max(details.budget, self.calls)
        slots = (f"{stream.size} {index}" for stream in streams for index in range(most))
        self.results = Results(slots, lambda row: self._slots[row.id])

    @property
    def calls(self) -> int:
        return sum(sum(counts.values()) for counts in self.details.asked.values())

    def pairs(self, *methods: str) -> list[Pair]:
        """Those that were put to any of `methods`."""
        asked = [self.details.asked.get(method, {}) for method in methods]
        return [pair for one in self.streams for pair in one.first(max(a.get(one.size, 0) for a in asked))]

    async def run(self) -> None:
        """Ends when the budget is spent, the edges are settled, or a call has to wait."""
        items = {method: self.pairs(method) for method in SIDES} if self.calls else self._next_round()
        while any(items.values()):
            await asyncio.gather(*(self._ask(method, pairs) for method, pairs in items.items()))
            items = {} if self.caller.deferred else self._next_round()

    def _next_round(self) -> dict[str, list[Pair]]:
        ladders = {
            m: [rung(one.variables, self._statuses[m, one.size]) for one in self.streams] for m in SIDES
        }
        items: dict[str, list[Pair]] = defaultdict(list)
        for (method, place), count in next_round(ladders, self.details.budget - self.calls).items():
            stream, asked = self.streams[place], self.details.asked.setdefault(method, {})
            before = asked.get(stream.size, 0)
            pairs = stream.first(before + count)
            asked[stream.size] = len(pairs)
            items[method] += pairs[before:]
        return items

    async def _ask(self, method: str, pairs: list[Pair]) -> None:
        async def answer(pair: Pair, model: Model, method: str, sample: int) -> dict[str, Any]:
            try:
                fields = await graded(self.caller, self.evaluation, pair, model, method, sample)
            except CallFailed:
                self._statuses[method, pair.size]["error"] += 1
                raise
            self._statuses[method, pair.size][fields["status"]] += 1
            return fields

        for stream in self.streams:
            self._slots |= {pair.id: f"{stream.size} {index}" for index, pair in enumerate(stream.made)}
        items = [(pair.id, pair) for pair in pairs]
        await replace(self.evaluation.grid, methods=(method,)).ask_all(
            self.caller, items, answer, self.results
        )
