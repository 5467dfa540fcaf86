"""Gives each variable a part in a setting, and a definition.

A Boolean is a fact. An integer is a quantity if it can be counted, and a position if it runs from zero to
below another variable, which is then the size of the setting's cycle. Every other integer is a score in a
card game, which may be negative, large or unbounded, and of which there are as many as are needed.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, count

from concretize.core.seeds import Rng
from concretize.logic.problem import Problem, Range
from concretize.puzzles.narrator.english import capital
from concretize.puzzles.narrator.forms import Form
from concretize.puzzles.narrator.settings import CHOICE, Cycle, Setting, either

MAX_QUANTITY = 100


@dataclass(frozen=True)
class Claim:
    """The clauses for a Boolean being true and being false."""

    yes: str
    no: str


@dataclass(frozen=True)
class Number:
    """The noun for an integer. A quantity also has a clause: `before`, an amount of its unit, `after`."""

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
    """Each variable's words and their paraphrase. Where `negated`, a Boolean stands for its fact's opposite."""

    facts: Mapping[str, tuple[Claim, ...]]
    numbers: Mapping[str, tuple[Number, ...]]
    negated: bool = False


def cast_facts(problem: Problem, setting: Setting, rng: Rng) -> dict[str, tuple[Claim, ...]]:
    names = [name for sort, name in problem.variables if sort == "bool"]
    told = min(len(names), len(setting.facts))
    chosen = list(setting.facts[:told]) if setting.in_order else rng.sample(setting.facts, told)
    if setting.numbered and len(names) > len(chosen):
        first, second = setting.numbered
        labels = map(str, range(1, len(names) - len(chosen) + 1))
        chosen += [(first.replace("{}", n), second.replace("{}", n)) for n in labels]
        chosen = chosen if setting.in_order else rng.shuffled(chosen)
    return {
        name: tuple(Claim(either(text, 0), either(text, 1)) for text in fact)
        for name, fact in zip(names, chosen, strict=True)
    }


def cast_numbers(
    problem: Problem, bounds: Mapping[str, Range], setting: Setting, players: Sequence[Form], rng: Rng
) -> dict[str, tuple[Number, ...]]:
    names = [name for sort, name in problem.variables if sort == "int"]
    if not names:
        return {}
    quantities = map(_quantity, rng.shuffled(setting.quantities))
    positions = _positions(setting.cycle, rng) if setting.cycle else iter(())
    scores = _scores([form.text for form in players if form.text not in setting.cast], rng)
    size = _cycle_size(bounds) if setting.cycle else None
    numbers = {}
    for name in names:
        bound, part = bounds.get(name), None
        if setting.cycle and name == size:
            part = tuple(
                Number("size", f"the {word} of {setting.cycle.places}") for word in ("number", "count")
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


def _quantity(texts: tuple[str, str]) -> tuple[Number, ...]:
    parts = [CHOICE.split(text) for text in texts]
    return tuple(
        Number("quantity", f"the {word} of {part[2]}", *part)
        for word, part in zip(("number", "count"), parts, strict=True)
    )


def _positions(cycle: Cycle, rng: Rng) -> Iterator[tuple[Number, ...]]:
    label = cycle.numbered
    numbered = (label.replace("{}", str(n)) for n in count(1)) if label else ()
    for holder in chain(rng.shuffled(cycle.holders), numbered):
        yield tuple(Number("position", text.replace("{}", holder)) for text in cycle.position)


def _scores(players: Sequence[str], rng: Rng) -> Iterator[tuple[Number, ...]]:
    for player in chain(rng.shuffled(players), (f"player {n}" for n in count(1))):
        yield (Number("score", f"{player}'s score"), Number("score", f"{player}'s standing in points"))


def definition(name: str, cast: Cast, bounds: Mapping[str, Range]) -> str:
    if name in cast.facts:
        claim = cast.facts[name][0]
        return capital(claim.no if cast.negated else claim.yes) + "."
    part = cast.numbers[name][0]
    noun = f"{part.noun} that {part.before.rstrip()}{part.after}" if part.kind == "quantity" else part.noun
    if (bound := bounds.get(name)) is None:
        return f"{capital(noun)} (a whole number)."
    high = f"one less than {cast.numbers[bound.high][0].noun}" if isinstance(bound.high, str) else bound.high
    return f"{capital(noun)} ({bound.low} to {high})."
