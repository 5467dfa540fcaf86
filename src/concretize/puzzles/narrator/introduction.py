"""The paragraphs that bring in the variables and state their ranges."""

from collections.abc import Iterator
from functools import cached_property

from concretize.logic.problem import Problem
from concretize.logic.terms import Term, is_leaf
from concretize.puzzles.narrator.context import Context
from concretize.puzzles.narrator.english import capital, listed, number
from concretize.puzzles.narrator.forms import Deck
from concretize.puzzles.narrator.segments import Passage, Segment, spaced

# More facts than this are left to the definitions, because a list of them all would be no story.
_MAX_LISTED = 6
_CARDS = "Some bystanders have each drawn a card with a word on it, and a word can be on several cards."


class Introduction:
    def __init__(self, context: Context) -> None:
        self.cast, self.bounds, self.setting = context.cast, context.bounds, context.setting
        self.context = context

    @cached_property
    def deck(self) -> Deck:
        return self.context.deck("introduction")

    def paragraphs(self, problem: Problem) -> list[Passage]:
        if not self.cast.nouns:
            return [self._facts()]
        if self.cast.grid:
            return [spaced(self.cast.grid.introduction(self.bounds))]
        divides = any(map(_has_remainder, problem.constraints))
        remainders = self._said("remainders") if divides else []
        return [
            spaced([*self._quantities(), self._facts()]),
            spaced(
                [*self._cycle(), *self._scores(), *self._named_numbers(), *self._choices(problem), remainders]
            ),
        ]

    def _said(self, kind: str, **values: str) -> Passage:
        return [Segment(capital(self.deck.say(f"introduction.{kind}", **values)), "range")]

    def _named(self, kind: str) -> list[str]:
        return [name for name, (part, _) in self.cast.nouns.items() if part.kind == kind]

    def _facts(self) -> Passage:
        if not 0 < len(self.cast.facts) <= _MAX_LISTED:
            return []
        return self._said(
            "facts", list=listed([f"whether {fact[0].yes}" for fact in self.cast.facts.values()])
        )

    def _quantities(self) -> Iterator[Passage]:
        if names := self._named("quantity"):
            yield [Segment(capital(self.deck.say("introduction.quantities")))]
        for name in names:
            yield self._range(name)

    def _cycle(self) -> Iterator[Passage]:
        for size in self._named("size"):
            assert self.setting.cycle
            yield [Segment(self.setting.cycle.scene, "range")]
            yield self._range(size)
            yield from self._ranges(self._named("position"))

    def _scores(self) -> Iterator[Passage]:
        if names := self._named("score"):
            yield self._said("scores")
            yield from self._ranges([name for name in names if name in self.bounds])

    def _named_numbers(self) -> Iterator[Passage]:
        """The integers of a vocabulary."""
        names = self._named("named")
        yield from self._ranges([name for name in names if name in self.bounds])
        if free := [self.cast.nouns[name][0].noun for name in names if name not in self.bounds]:
            verb = "is a whole number" if len(free) == 1 else "are whole numbers"
            yield [Segment(capital(f"{listed(free)} {verb}."), "range")]

    def _choices(self, problem: Problem) -> Iterator[Passage]:
        """The values that each variable of an enumeration may have."""
        if self._named("card"):
            yield [Segment(_CARDS, "range")]
        for enum in problem.enumerations:
            nouns = [self.cast.nouns[name][0].noun for name in problem.enums if problem.enums[name] == enum]
            options = listed([self.cast.values[value] for value in enum.values], "or")
            text = f"{listed(nouns)} {'is' if len(nouns) == 1 else 'are each'} {options}."
            yield [Segment(capital(text), "range")]

    def _range(self, name: str) -> Passage:
        part, bound = self.cast.nouns[name][0], self.bounds[name]
        if isinstance(bound.high, str):
            size = self.cast.nouns[bound.high][0].noun
            text = self.deck.say("range.below", noun=part.noun, low=number(bound.low), size=size)
        else:
            ends = {"low": number(bound.low), "high": number(bound.high)}
            if part.kind == "quantity":
                unit = part.one if bound.high == 1 else part.many
                kind = "range.from_zero" if bound.low == 0 and not part.after else "range"
                text = f"{part.before}{self.deck.say(kind, unit=f' {unit}', **ends)}{part.after}."
            else:
                text = f"{part.noun} is {self.deck.say('range', unit='', **ends)}."
        return [Segment(capital(text), "range", bound.constraint)]

    def _ranges(self, names: list[str]) -> Iterator[Passage]:
        """A range is spelt out once, and the other variables that have it follow in one sentence."""
        groups: dict[tuple[int, int | str], list[str]] = {}
        for name in names:
            groups.setdefault((self.bounds[name].low, self.bounds[name].high), []).append(name)
        for first, *rest in groups.values():
            yield self._range(first)
            if rest:
                yield self._likewise(rest)

    def _likewise(self, names: list[str]) -> Passage:
        *head, last = (
            [Segment(self.cast.nouns[name][0].noun, "range", self.bounds[name].constraint)] for name in names
        )
        nouns = spaced([spaced(head, ", "), last], " and ")
        return [Segment(capital(self.deck.say("range.likewise")) + " ", "range"), *nouns, Segment(".")]


def _has_remainder(term: Term) -> bool:
    if isinstance(term, int) or is_leaf(term):
        return False
    return term[0] == "%" or any(map(_has_remainder, term[1:]))
