"""Composes a setting for the wording `varied`: a scene, a cast and facts, from data/varied/lexicon.toml.

No two facts of a story share a noun or a name, so none implies another.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from concretize.core.files import read_toml
from concretize.core.seeds import Rng
from concretize.puzzles.narrator.english import capital, third_person
from concretize.puzzles.narrator.forms import DATA
from concretize.puzzles.narrator.grammar import Grammar
from concretize.puzzles.narrator.settings import Cycle, Setting
from concretize.puzzles.narrator.style import HALVES, Half

COMPOSED = "composed"
# Past this many, facts are numbered.
_MAX_FACTS = 120
_QUANTITIES = 6
_HOLDERS = 6
_OBJECT = re.compile(r"\{(\w+)\}")
_NEGATIVE = re.compile(r"(.+?) (is|are|was|were|does|do|did) not (.+)")
# The forms of "be" and "do", by (plural, past).
_BE = {(False, False): "is", (True, False): "are", (False, True): "was", (True, True): "were"}
_DO = {(False, False): "does", (True, False): "do", (False, True): "did", (True, True): "did"}


@dataclass(frozen=True)
class NounClass:
    """Nouns that the same predicates suit. A predicate comes with its paraphrase."""

    one: Sequence[str]
    many: Sequence[str]
    kinds: Sequence[str]
    does: Sequence[str]
    bare: bool


@dataclass(frozen=True)
class WordLists:
    words: dict[str, Sequence[str]]
    events: Sequence[tuple[str, list[str]]]
    classes: dict[str, NounClass]


@cache
def _verbs() -> dict[str, Any]:
    return read_toml(DATA / "varied" / "verbs.toml")


@cache
def lexicon(half: Half) -> WordLists:
    data: dict[str, Any] = read_toml(DATA / "varied" / "lexicon.toml")
    start = HALVES.index(half)

    def share(words: str) -> list[str]:
        return [word.replace("_", " ") for word in words.split()[start::2]]

    classes = {
        name: NounClass(share(c["one"]), share(c["many"]), c.get("kinds", "").split(), c["does"], "bare" in c)
        for name, c in data.pop("classes").items()
    }
    events = [(event, names.split()) for event, names in data.pop("events").items()][start::2]
    words = {key: share(value) if isinstance(value, str) else value for key, value in data.items()}
    return WordLists(words, events, classes)


def compose_setting(grammar: Grammar, facts: int, numbers: bool, rng: Rng) -> Setting:
    """A setting with `facts` facts and, if `numbers`, with quantities and a cycle."""
    past = grammar.tone == "past"
    composer = _Composer(lexicon(grammar.half), past, rng)
    who, second, third = composer.cast
    words = {"who": who, "second": second, "third": third, "event": composer.event}
    words |= {"town": composer.word("towns"), "plan": composer.word("accounts" if past else "plans")}
    opening, lead, closing = (
        capital(grammar.say(part, rng, **words)) for part in ("opening", "lead", "closing")
    )
    return Setting.model_construct(
        name=COMPOSED,
        half=grammar.half,
        cast=(who, second, third),
        plan=words["plan"],
        opening=opening,
        lead=lead,
        closing=closing,
        facts=tuple(composer.fact() for _ in range(min(facts, _MAX_FACTS))),
        numbered=("item {} [is|is not] ticked off", "item {} [gets|does not get] a tick"),
        quantities=tuple(composer.quantity() for _ in range(_QUANTITIES * numbers)),
        cycle=composer.cycle(grammar) if numbers else None,
    )


class _Composer:
    def __init__(self, source: WordLists, past: bool, rng: Rng) -> None:
        self.lexicon, self.past, self.rng = source, past, rng
        self.event, classes = rng.choice(source.events)
        self.classes = [*classes, "person", "person"]
        self.used = set(self.event.split()[1:])
        self.cast = [self.person() for _ in range(3)]
        # The members of the cast that no fact is about yet.
        self.idle = self.cast[1:]

    def _fresh(self, words: Sequence[str]) -> str | None:
        """An entry that shares no word with what the story has so far, if a few draws find one."""
        for _ in range(20):
            parts = (entry := self.rng.choice(words)).split()
            if self.used.isdisjoint(parts):
                self.used.update(parts)
                return entry
        return None

    def word(self, name: str) -> str:
        words = self.lexicon.words[name]
        return self._fresh(words) or next(word for word in words if word not in self.used)

    def person(self) -> str:
        if self.rng.random() < 0.8:
            return self.word("names")
        return f"{self.rng.choice(self.lexicon.words['titles'])} {self.word('surnames')}"

    def fact(self) -> tuple[str, str]:
        """A fact and its paraphrase, in the notation of a setting's file."""
        if "it" not in self.used and self.rng.random() < 0.02:
            self.used.add("it")
            return self._clauses("it", self.rng.choice(self.lexicon.words["weather"]), plural=False)
        while True:
            name = "bare" if self.rng.random() < 0.03 else self.rng.choice(self.classes)
            nouns = self.lexicon.classes[name]
            predicate = self._predicate(nouns)
            plural = self.rng.random() < 0.15
            if name == "person" and not plural and self.rng.random() < 0.5:
                subject: str | None = (
                    self.idle.pop() if self.idle and self.rng.random() < 0.3 else self.person()
                )
            else:
                subject = self._subject(nouns, plural, owned=name not in ("person", "happening", "structure"))
            if subject and predicate:
                return self._clauses(subject, predicate, plural)

    def _clauses(self, subject: str, predicates: str, plural: bool) -> tuple[str, str]:
        def clause(predicate: str) -> str:
            verb, space, rest = predicate.partition(" ")
            yes = _conjugated(verb, plural, self.past)
            no = f"{yes} not" if verb == "be" else f"{_DO[plural, self.past]} not {verb}"
            return f"{subject} [{yes}|{no}]{space}{rest}"

        first, second = map(clause, predicates.split(" = "))
        return first, second

    def _predicate(self, nouns: NounClass) -> str | None:
        predicate = self.rng.choice(nouns.does)
        if not (slot := _OBJECT.search(predicate)):
            return predicate
        noun = self._fresh(self.lexicon.classes[slot[1]].one) if slot[1] in self.classes else None
        return noun and predicate.replace(slot[0], noun)

    def _subject(self, nouns: NounClass, plural: bool, owned: bool) -> str | None:
        noun, chance = self._fresh(nouns.many if plural else nouns.one), self.rng.random()
        if noun is None or nouns.bare:
            return noun
        if chance < 0.15:
            return f"the {self.rng.choice(nouns.kinds)} {noun}"
        if chance < 0.2 and owned:
            return f"{self.person()}'s {noun}"
        if chance < 0.25 and owned and (owner := self._fresh(self.lexicon.classes["person"].one)):
            return f"the {owner}'s {noun}"
        return f"the {noun}"

    def quantity(self) -> tuple[str, str]:
        who, noun = self.person(), self.word("counted")
        verbs = self.rng.choice(self.lexicon.words["count_verbs"]).split(" = ")
        first, second = (f"{who} {_conjugated(verb, False, self.past)} [{noun}|{noun}s]" for verb in verbs)
        return first, second

    def cycle(self, grammar: Grammar) -> Cycle:
        place = self.word("places")
        places = f"{place}es" if place.endswith("ch") else f"{place}s"
        return Cycle.model_construct(
            scene=capital(grammar.say("ring", self.rng, places=places)),
            places=places,
            position=(f"{{}}'s {place} number", f"the number of {{}}'s {place}"),
            holders=tuple(self.word("names") for _ in range(_HOLDERS)),
            numbered="guest {}",
        )


def _conjugated(predicate: str, plural: bool, past: bool) -> str:
    verb, space, rest = predicate.partition(" ")
    if verb == "be":
        verb = _BE[plural, past]
    elif past:
        verb = _verbs()["past"].get(verb) or re.sub(
            "e?$", "ed", re.sub("(?<=[^aeiou])y$", "i", verb), count=1
        )
    elif not plural:
        verb = third_person(verb)
    return verb + space + rest


def without_not(clause: str) -> list[str]:
    """The ways to say a composed fact's negative clause without "not". A positive clause has none."""
    if not (found := _NEGATIVE.fullmatch(clause)):
        return []
    subject, auxiliary, rest = found.groups()
    plural, past = auxiliary in ("are", "were", "do"), auxiliary in ("was", "were", "did")
    predicate, verbs = f"be {rest}" if auxiliary in _BE.values() else rest, _verbs()
    verb, _, rest = predicate.partition(" ")
    if opposite := verbs["opposites"].get(predicate):
        return [f"{subject} {_conjugated(opposite, plural, past)}"]
    ways = []
    if verb in verbs["takes_no"] and (article := re.match("an? ", rest)):
        ways.append(f"{_conjugated(verb, plural, past)} no {rest[article.end() :]}")
    if verb not in verbs["states"] + verbs["mishaps"]:
        ways.append(f"{_conjugated('fail to', plural, past)} {predicate}")
    if past and verb not in verbs["states"]:
        ways.append(f"never {_conjugated(predicate, plural, past)}")
    if past and re.match(r"be \w+ed\b", predicate):
        ways.append(f"{auxiliary} never {rest}")
    return [f"{subject} {way}" for way in ways]
