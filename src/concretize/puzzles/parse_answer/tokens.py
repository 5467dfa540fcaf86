"""Splits plain text into tokens, and knows which of them spell a variable or a value."""

import re
import tomllib
from collections import Counter
from collections.abc import Mapping
from functools import lru_cache
from importlib import resources
from typing import NamedTuple

from concretize.core.records import Value
from concretize.logic.printer import identifier
from concretize.puzzles.parse_answer.markup import plain_text

# A variable is a Boolean, an integer, or one of an enumeration's values.
Sort = type[bool] | type[int] | tuple[str, ...]

# Japanese, Chinese and Korean are read a character at a time.
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7a3"
# Thousands, as in `39,000` and `39 000`. At the start of a line or in a bracket, they are a list.
_GROUPED = r"(?<=[^\w\n(,.])[1-9]\d{0,2}(?:(?:,\d{3}){1,9}|(?: \d{3}){1,9})(?![, ]?\d)"
_TOKEN = re.compile(
    rf"(?:(?<![\w)])[+-])?(?:{_GROUPED}|\d{{1,30}})(?:\.\d{{1,30}})?(?![^\W{_UNSPACED}])|[:=<>!]=|[-=]>|//|\.{{2,}}"
    rf"|(?:[^\W{_UNSPACED}]|[\u0300-\u036f\u064b-\u065f\u0900-\u0963\u0981-\u09e3\u0e31-\u0e4e])+|\S"
)
_NUMBER_WORDS = "zero one two three four five six seven eight nine ten eleven twelve"
NUMBER_WORDS = {word: number for number, word in enumerate(_NUMBER_WORDS.split())}


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


def _loose(text: str) -> str:
    if len(text) > 4 and text[-4] in ", " and text[-5].isdigit():
        text = text.replace(text[-4], "")
    return text.replace("_", "").casefold()


_plain = lru_cache(maxsize=4096)(plain_text)


@lru_cache(maxsize=4096)
def _split(text: str) -> tuple[str, ...]:
    return tuple(map(_loose, _TOKEN.findall(f" {plain_text(text)}")))


def spelling(text: str) -> str:
    """`text` as one token would hold it: in lower case, with no space or markup."""
    return "".join(_split(text))


_LANGUAGES = tomllib.loads((resources.files(__package__) / "truth_words.toml").read_text(encoding="utf-8"))


def translations(*meanings: str) -> list[str]:
    """The words of every language for each key of `truth_words.toml`."""
    return [word for language in _LANGUAGES.values() for key in meanings for word in language.get(key, ())]


def spellings(meaning: str) -> frozenset[str]:
    return frozenset(map(spelling, translations(meaning)))


TRUTH = dict.fromkeys(spellings("true"), True) | dict.fromkeys(spellings("false"), False)
_PHRASES = frozenset(
    phrase for phrase in map(_split, translations("true", "false", "or", "not_after")) if len(phrase) > 1
)


class Token(NamedTuple):
    """`text` is in lower case. `name` is the variable that it spells, and `depth` counts the open parentheses."""

    text: str
    start: int
    end: int
    name: str | None
    depth: int

    @property
    def is_word(self) -> bool:
        return self.text[:1].isalpha()

    @property
    def is_number(self) -> bool:
        return self.text.lstrip("+-").replace(".", "", 1).isdecimal() and len(self.text) < 64


class Lexicon:
    """The variables of one puzzle and their values. `A_1` and `a1` spell `A1`, and `new_york` `New York`.

    With `several`, the puzzle has several solutions, so a reply may say that a variable could take any value.
    """

    def __init__(self, sorts: Mapping[str, Sort], *, several: bool = False) -> None:
        self.sorts, self.several = sorts, several
        self._names: dict[str, str | None] = {}
        self._plain_names = {_plain(name): name for name in sorts}
        phrases = set(_PHRASES)
        for name in sorts:
            phrases.add(phrase := _split(name))
            self._names["".join(phrase)] = None if "".join(phrase) in self._names else name
        self._values: dict[tuple[str, ...], dict[str, str]] = {}
        for sort in {sort for sort in sorts.values() if isinstance(sort, tuple)}:
            # The program calls the value `eu-west-1` by the name `eu_west_1`.
            in_code = [(spelling(identifier(value)), value) for value in sort]
            counts = Counter(spelt for spelt, _ in in_code)
            self._values[sort] = {spelt: value for spelt, value in in_code if counts[spelt] == 1}
            self._values[sort] |= {spelling(value): value for value in sort}
            phrases.update(_split(spelt) for value in sort for spelt in (value, value.replace("_", " ")))
        self._phrases: dict[str, list[tuple[str, ...]]] = {}
        for phrase in sorted((phrase for phrase in phrases if len(phrase) > 1), key=len, reverse=True):
            self._phrases.setdefault(phrase[0], []).append(phrase)

    def as_asked(self, line: str) -> dict[str, Value] | None:
        """The value in a line that is just as the prompt asks, whatever else its name or value could mean."""
        spelt, _, said = line.partition(": ")
        if (name := self._plain_names.get(spelt)) is None:
            return None
        sort = self.sorts[name]
        if isinstance(sort, tuple):
            value = next((value for value in sort if _plain(value) == said), None)
            return None if value is None else {name: value}
        if sort is bool:
            return {name: said == "True"} if said in ("True", "False") else None
        return {name: int(said)} if said.isdecimal() and len(said) < 30 else None

    def name(self, text: str) -> str | None:
        return text if text in self.sorts else self._names.get(_loose(text))

    def tokens(self, text: str) -> list[Token]:
        """A name or a value of several words is one token."""
        found = list(_TOKEN.finditer(text))
        words = [_loose(each[0]) for each in found]
        tokens, depth, index = list[Token](), 0, 0
        while index < len(words):
            fitting = (
                p for p in self._phrases.get(words[index], ()) if tuple(words[index : index + len(p)]) == p
            )
            phrase = next(fitting, (words[index],))
            word, start, end = "".join(phrase), found[index].start(), found[index + len(phrase) - 1].end()
            if self._is_qualified(word, start, tokens):
                start = tokens[-2].start
                del tokens[-2:]
            depth += word == "("
            name = text[start:end] if text[start:end] in self.sorts else self._names.get(word)
            tokens.append(Token(word, start, end, name, depth))
            depth -= word == ")" and depth > 0
            index += len(phrase)
        return tokens

    def _is_qualified(self, word: str, start: int, before: list[Token]) -> bool:
        """Whether `word` is a value that follows the name of its sort, as in `tier: Tier.pro`."""
        if not self._values or len(before) < 3 or before[-1].text != "." or before[-2].end + 1 != start:
            return False
        known = {spelt for values in self._values.values() for spelt in values}
        return word in known and before[-2].is_word and before[-2].text not in known

    def value(self, name: str, token: Token) -> Value | None:
        """The value of the variable `name` that `token` spells."""
        sort = self.sorts[name]
        if isinstance(sort, tuple):
            return self._values[sort].get(token.text)
        if sort is bool:
            return TRUTH.get(token.text)
        whole, _, fraction = token.text.partition(".")
        return int(whole) if token.is_number and not fraction.strip("0") else NUMBER_WORDS.get(token.text)
