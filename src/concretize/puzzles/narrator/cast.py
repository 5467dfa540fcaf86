"""Gives each variable a part in a setting, and a definition.

A Boolean is a fact. An integer is a quantity if it can be counted, and a position if it runs from zero to
below another variable, which is then the size of the setting's cycle. Every other integer is a score in a
card game, which may be negative, large or unbounded, and of which there are as many as are needed. A
variable of an enumeration is the word on a player's card, because the answer must give the value's name.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain, count
from typing import NamedTuple

from concretize.core.seeds import Rng
from concretize.logic.problem import Problem, Range
from concretize.puzzles.narrator.english import capital
from concretize.puzzles.narrator.forms import forms
from concretize.puzzles.narrator.grid import GridShape, GridWords
from concretize.puzzles.narrator.settings import CHOICE, Cycle, GridScene, Setting, either
from concretize.puzzles.narrator.streams import Streams
from concretize.puzzles.narrator.style import Style

MAX_QUANTITY = 100


class FactWords(NamedTuple):
    """The clauses for a Boolean being true and being false."""

    yes: str
    no: str


@dataclass(frozen=True)
class Noun:
    """The noun phrase for an integer or an enumeration variable.

    A quantity also has a clause, in parts: "Zoe packs " (`before`), "apple" (`one`), "apples" (`many`), `after`.
    """

    kind: str
    noun: str
    before: str = ""
    one: str = ""
    many: str = ""
    after: str = ""

    def clause(self, amount: str, singular: bool) -> str:
        return f"{self.before}{amount} {self.one if singular else self.many}{self.after}"


@dataclass(frozen=True)
class Cast:
    """The words for every variable, each with a paraphrase. If `negated`, a Boolean is its fact's opposite."""

    facts: Mapping[str, tuple[FactWords, ...]]
    nouns: Mapping[str, tuple[Noun, ...]]
    negated: bool = False
    # The words for the values of enumerations.
    values: Mapping[str, str] = field(default_factory=dict)
    grid: GridWords | None = None


def cast_setting(
    problem: Problem, bounds: Mapping[str, Range], setting: Setting, style: Style, stream: Streams
) -> Cast:
    facts = _facts(problem, setting, stream("facts"))
    negated = "negated-definitions" in style.wordings
    if len(facts) == len(problem.variables):
        return Cast(facts, {}, negated)
    players = [form.text for form in forms(style.half)["player"] if form.text not in setting.cast]
    nouns = _numbers(problem, bounds, setting, players, stream("numbers"))
    for name, player in zip(problem.enums, _players(players, stream("cards")), strict=False):
        nouns[name] = (
            Noun("card", f"the word on {player}'s card"),
            Noun("card", f"the word that {player} has drawn"),
        )
    values = {value: f"'{value}'" for enum in problem.enumerations for value in enum.values}
    return Cast(facts, nouns, negated, values)


def cast_grid(grid: GridScene, shape: GridShape, negated: bool, rng: Rng) -> Cast:
    words = GridWords(grid, shape, negated, rng)
    nouns = {
        name: tuple(Noun("place", grid.position.replace("{}", holder)) for holder in holders)
        for name, holders in words.holders.items()
    }
    return Cast({}, nouns, grid=words)


def _facts(problem: Problem, setting: Setting, rng: Rng) -> dict[str, tuple[FactWords, ...]]:
    names = [name for sort, name in problem.variables if sort == "bool"]
    told = min(len(names), len(setting.facts))
    chosen = list(setting.facts[:told]) if setting.in_order else rng.sample(setting.facts, told)
    if setting.numbered and len(names) > len(chosen):
        first, second = setting.numbered
        labels = map(str, range(1, len(names) - len(chosen) + 1))
        chosen += [(first.replace("{}", n), second.replace("{}", n)) for n in labels]
        chosen = chosen if setting.in_order else rng.shuffled(chosen)
    return dict(zip(names, map(_claims, chosen), strict=True))


@lru_cache(maxsize=4096)
def _claims(fact: tuple[str, str]) -> tuple[FactWords, ...]:
    return tuple(FactWords(either(text, 0), either(text, 1)) for text in fact)


def _numbers(
    problem: Problem, bounds: Mapping[str, Range], setting: Setting, players: Sequence[str], rng: Rng
) -> dict[str, tuple[Noun, ...]]:
    names = [name for sort, name in problem.variables if sort == "int"]
    if not names:
        return {}
    quantities = map(_quantity, rng.shuffled(setting.quantities))
    positions = _positions(setting.cycle, rng) if setting.cycle else iter(())
    scores = _scores(players, rng)
    size = _cycle_size(bounds) if setting.cycle else None
    numbers = {}
    for name in names:
        bound, part = bounds.get(name), None
        if setting.cycle and name == size:
            part = tuple(
                Noun("size", f"the {word} of {setting.cycle.places}") for word in ("number", "count")
            )
        elif bound and (bound.low, bound.high) == (0, size):
            part = next(positions, None)
        elif bound and isinstance(bound.high, int) and 0 <= bound.low <= bound.high <= MAX_QUANTITY:
            part = next(quantities, None)
        numbers[name] = part or next(scores)
    return numbers


def _cycle_size(bounds: Mapping[str, Range]) -> str | None:
    limits = [bound.high for bound in bounds.values() if isinstance(bound.high, str) and bound.low == 0]
    return next((name for name in (*limits, "MOD") if name in bounds and bounds[name].low > 0), None)


def _quantity(texts: tuple[str, str]) -> tuple[Noun, ...]:
    parts = [CHOICE.split(text) for text in texts]
    return tuple(
        Noun("quantity", f"the {word} of {part[2]}", *part)
        for word, part in zip(("number", "count"), parts, strict=True)
    )


def _positions(cycle: Cycle, rng: Rng) -> Iterator[tuple[Noun, ...]]:
    label = cycle.numbered
    numbered = (label.replace("{}", str(n)) for n in count(1)) if label else ()
    for holder in chain(rng.shuffled(cycle.holders), numbered):
        yield tuple(Noun("position", text.replace("{}", holder)) for text in cycle.position)


def _players(players: Sequence[str], rng: Rng) -> Iterator[str]:
    return chain(rng.shuffled(players), (f"player {n}" for n in count(1)))


def _scores(players: Sequence[str], rng: Rng) -> Iterator[tuple[Noun, ...]]:
    for player in _players(players, rng):
        yield (Noun("score", f"{player}'s score"), Noun("score", f"{player}'s standing in points"))


def definition(name: str, cast: Cast, problem: Problem, bounds: Mapping[str, Range]) -> str:
    if name in cast.facts:
        claim = cast.facts[name][0]
        return capital(claim.no if cast.negated else claim.yes) + "."
    part = cast.nouns[name][0]
    noun = f"{part.noun} that {part.before.rstrip()}{part.after}" if part.kind == "quantity" else part.noun
    if cast.grid and cast.grid.mirrored:
        noun += f", counted from the other end, so that {cast.grid.shape.places} counts as 1"
    if enum := problem.enums.get(name):
        phrases = ((value, cast.values[value]) for value in enum.values)
        options = (value if text.strip("'") == value else f"{value} for {text}" for value, text in phrases)
        return f"{capital(noun)} (one of: {'; '.join(options)})."
    if (bound := bounds.get(name)) is None:
        return f"{capital(noun)} (a whole number)."
    high = f"one less than {cast.nouns[bound.high][0].noun}" if isinstance(bound.high, str) else bound.high
    return f"{capital(noun)} ({bound.low} to {high})."
