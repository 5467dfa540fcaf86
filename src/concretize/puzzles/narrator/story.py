"""Lays rules out in paragraphs. `shuffle`, `symbols`, `dialogue`, `padding` and `distractors` act here."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import cycle

from concretize.core.seeds import Rng
from concretize.logic.printer import show
from concretize.logic.problem import Range
from concretize.logic.terms import Node
from concretize.puzzles.narrator.clauses import Voice
from concretize.puzzles.narrator.context import Context
from concretize.puzzles.narrator.english import capital, listed
from concretize.puzzles.narrator.forms import Deck
from concretize.puzzles.narrator.literals import Clue, Equality, Fact, comparison
from concretize.puzzles.narrator.segments import Passage, Segment, spaced
from concretize.puzzles.narrator.sentences import CONDITIONAL_KINDS, RuleSentence
from concretize.puzzles.narrator.wordings import WORDINGS

_RULES_IN_A_PARAGRAPH = 4
_FIRST_WORDINGS = frozenset(WORDINGS)


@dataclass(slots=True)
class Told:
    """A constraint of the template, with the sentences that state it."""

    constraint: int
    term: Node
    sentences: Sequence[RuleSentence]

    @property
    def branching(self) -> bool:
        """Whether "unless" or "only if" can state it."""
        return any(sentence.rule.kind in CONDITIONAL_KINDS for sentence in self.sentences)

    @property
    def text(self) -> str:
        """The sentences joined, with no capital at the start yet."""
        text = self.sentences[0].text
        if len(self.sentences) == 1:
            return text
        return " ".join([text, *(capital(sentence.text) for sentence in self.sentences[1:])])


class StoryLayout:
    # The share of rules that follow a word such as "also".
    linked = 0.35

    def __init__(self, context: Context) -> None:
        self.context, self.style = context, context.style
        self.setting, self.cast = context.setting, context.cast

    def story(self, introduction: Sequence[Passage], told: Sequence[Told]) -> Passage:
        rules = self._rules(told)
        # One list of asides before the rules, and one after each of them.
        asides: list[list[Passage]] = [[] for _ in range(len(rules) + 1)]
        if "padding" in self.style.wordings:
            self._pad(asides)
        if "distractors" in self.style.wordings:
            self._distract(asides)
        opening, closing = [Segment(self.setting.opening)], [Segment(self.setting.closing)]
        body = self.body(told, list(zip(rules, asides[1:], strict=True)))
        return spaced([opening, spaced(asides[0]), *introduction, *body, closing], "\n\n")

    def _order(self, size: int) -> list[int]:
        order = list(range(size))
        if "shuffle" not in self.style.wordings:
            return order
        shuffled = self.context.stream("shuffle").shuffled(order)
        return order[::-1] if shuffled == order else shuffled

    def _rules(self, told: Sequence[Told]) -> list[Passage]:
        """Each rule as it will stand, in the story's order."""
        deck, order = self.context.deck("links"), self._order(len(told))
        openers = {order[cut] for cut in paragraph_cuts(len(told))[:-1] if told}
        passages, random = [], deck.rng.random
        # Stories under the first wordings alone keep their bytes, so only the others record forms.
        recorded = not set(self.style.wordings) <= _FIRST_WORDINGS
        for index, rule in enumerate(told):
            link = deck.say("link") if random() < self.linked else ""
            form = "+".join(sentence.id for sentence in rule.sentences) if recorded else None
            stated = Segment(rule.text, "rule", rule.constraint, form)
            if link and index not in openers:
                passages.append([Segment(f"{capital(link)} "), stated])
            else:
                stated.text = capital(stated.text)
                passages.append([stated])
        if "symbols" in self.style.wordings and told:
            self._symbolize(told, passages)
        return [passages[index] for index in order]

    def _symbolize(self, told: Sequence[Told], passages: list[Passage]) -> None:
        """Replaces a third of the rules by their code. One always stays in prose, for other wordings to change."""
        deck = self.context.deck("symbols")
        kept = next((index for index, rule in enumerate(told) if rule.branching), 0)
        others = [index for index in range(len(told)) if index != kept] or [kept]
        for index in sorted(deck.rng.sample(others, max(1, len(told) // 3))):
            code = Segment(show(told[index].term), "symbols", told[index].constraint)
            passages[index] = [Segment(capital(deck.say("symbols")) + " `"), code, Segment("`.")]

    def _pad(self, asides: list[list[Passage]]) -> None:
        """Adds the setting's own padding, and spreads stock sentences evenly over the whole story."""
        deck, people, own = self.context.deck("padding"), cycle(self.setting.cast), self.setting.padding
        asides[0] += ([Segment(text)] for text in own[:2])
        for text in own[2:]:
            deck.rng.choice(asides).append([Segment(text)])
        stock = deck.rng.shuffled(deck.forms["padding"])[: len(asides) + 8]
        for index, form in enumerate(stock):
            text = capital(form.fill({"who": next(people)}))
            asides[index * len(asides) // len(stock)].append([Segment(text)])

    def _distract(self, asides: list[list[Passage]]) -> None:
        """Adds a remark after half of the rules. Two in three are guesses, and the third is trivia."""
        deck = self.context.deck("distractors")
        names = cycle(deck.rng.shuffled([*self.cast.facts, *self.cast.nouns]))
        places = range(1, len(asides)) or range(1)
        wanted = min(max(1, len(places) // 2), 3 * len(deck.forms["distractor"]) // 2)
        for index, place in enumerate(deck.rng.sample(places, wanted)):
            who = deck.rng.choice(self.setting.cast)
            if index % 3 == 1:
                text = deck.say("distractor.irrelevant", who=who)
            else:
                text = deck.say("distractor", who=who, clause=self._guess(next(names), deck.rng))
            asides[place].append([Segment(capital(text))])

    def _guess(self, name: str, rng: Rng) -> str:
        """A value for a variable, drawn with no sight of the solution."""
        if name in self.cast.facts:
            return Voice(self.cast).clause(Fact(name, rng.random() < 0.5))
        if enum := self.context.problem.enums.get(name):
            return Voice(self.cast).clause(Equality(("enum", name), rng.choice(enum.terms()), True))
        if self.cast.grid:
            return Voice(self.cast).clause(Clue("at", name, rng.between(*self._likely(name)), True))
        return Voice(self.cast).clause(comparison("==", ("int", name), rng.between(*self._likely(name))))

    def _likely(self, name: str) -> tuple[int, int]:
        bound = self.context.bounds.get(name, Range(0, 9, 0))
        if isinstance(bound.high, int):
            return bound.low, bound.high
        return bound.low, max(bound.low, self.context.bounds.get(bound.high, bound).low - 1)

    def body(
        self, told: Sequence[Told], entries: Sequence[tuple[Passage, list[Passage]]]
    ) -> Iterator[Passage]:
        """The paragraphs of rules. An entry is a rule and the asides that follow it."""
        cuts = paragraph_cuts(len(entries))
        spoken = "dialogue" in self.style.wordings
        talk = _Dialogue(self.setting.cast, self.context.deck("dialogue")) if spoken else None
        for index, lead in enumerate(self.leads(len(cuts) - 1)):
            group = entries[cuts[index] : cuts[index + 1]]
            head = [Segment(lead)] if lead else []
            if talk:
                yield spaced([head, [] if index else talk.opening()])
                yield from talk.turns(group)
            else:
                yield spaced([head, *[spaced([rule, *after]) if after else rule for rule, after in group]])

    def leads(self, paragraphs: int) -> list[str]:
        """What opens each paragraph: the lead, the setting's interludes in order, stock ones, then nothing."""
        deck, own, count = self.context.deck("paragraphs"), self.setting.interludes, paragraphs - 1
        chosen = [own[index] for index in sorted(deck.rng.sample(range(len(own)), min(count, len(own))))]
        for _ in range(count - len(chosen)):
            fresh = len(chosen) < len(own) + len(deck.forms["interlude"])
            text = capital(deck.say("interlude", who=deck.rng.choice(self.setting.cast))) if fresh else ""
            chosen.insert(deck.rng.between(0, len(chosen)), text)
        return [self.setting.lead, *chosen]


def paragraph_cuts(rules: int) -> list[int]:
    """Where paragraphs of about equal length start, and where the last one ends."""
    count = max(1, round(rules / _RULES_IN_A_PARAGRAPH))
    return [rules * index // count for index in range(count + 1)]


class _Dialogue:
    """The cast takes turns to say the rules aloud. Asides stay outside the quotation marks."""

    def __init__(self, people: Sequence[str], deck: Deck) -> None:
        self.people, self.deck, self.speaker = people, deck, ""

    def opening(self) -> Passage:
        return [Segment(capital(self.deck.say("dialogue.opening", people=listed(self.people))))]

    def turns(self, group: Sequence[tuple[Passage, list[Passage]]]) -> Iterator[Passage]:
        said: list[Passage] = []
        for index, (rule, after) in enumerate(group, start=1):
            said.append(rule)
            if after or len(said) == 2 or index == len(group) or self.deck.rng.random() < 0.5:
                yield spaced([self._turn(spaced(said)), *after])
                said = []

    def _turn(self, speech: Passage) -> Passage:
        self.speaker = self.deck.rng.choice(
            [who for who in self.people if who != self.speaker] or self.people
        )
        if self.deck.rng.random() < 0.4:
            before = capital(self.deck.say("dialogue.before", who=self.speaker))
            return [Segment(f'{before} "'), *speech, Segment('"')]
        last = speech[-1].reworded(speech[-1].text.removesuffix("."))
        after = self.deck.say("dialogue.after", who=self.speaker)
        return [Segment('"'), *speech[:-1], last, Segment(f'," {after}')]
