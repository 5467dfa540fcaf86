"""Finds the entries of one sentence: each variable that is given a value, whatever words stand around them.

An entry is a name, a link and a value. The story's words may stand before the name, between the name and the
link, or after the value: `The lamp is on (A1): True`, `A1: the lamp is on -> True`, `A1 is true as it is lit`.
"""

from collections.abc import Iterator
from typing import NamedTuple

from concretize.core.records import Value
from concretize.puzzles.parse_answer.hedges import (
    DOUBTS,
    MODALS,
    NEGATIONS,
    OPERATORS,
    is_ambiguous_word,
    is_hedged,
)
from concretize.puzzles.parse_answer.tokens import NUMBER_WORDS, TRUTH, Lexicon, Token, spellings, word_set

# None stands for a value that is hedged, negated or of the wrong sort.
Values = dict[str, Value | None]

LINKS = word_set(": = := == -> => \u2192 \u21d2 \u21a6 \u27f6 \u27a1 \u2261 - \u2013 \u2014 | ? . ... ..")
SEPARATORS = word_set(", ; . | \u2227 \u2022 ( and but while whereas so et y e und")
REASONS = word_set("because since as so if otherwise when which by from # else")
_VERBS = spellings("is")
_AUXILIARIES = word_set("must has have to should will also all both set forced therefore thus then only now")
_LINKING = LINKS | _VERBS | _AUXILIARIES | MODALS | {"equal", "either"}
_BOUNDS = (
    DOUBTS
    | NEGATIONS - {"no"}
    | OPERATORS
    | MODALS
    | word_set("least most than between except besides before after if < > <= >= != \u2260 \u2264 \u2265")
)
_PREPOSITIONS = word_set("below than to mod of for")
_CITED = word_set("rule rules constraint clue step")
_REACH = 80  # tokens from a name to its value, and in a remark
_END = Token("", 0, 0, None, 0)


class Entry(NamedTuple):
    """Values given in a sentence, from token `start` up to `end`. A `loose` one was picked out of a phrase."""

    values: Values
    start: int
    end: int
    loose: bool = False


class Sentence:
    """One sentence, as tokens and entries.

    In its methods, `link` is the place of the token after a name, and `index` that of the next token to read.
    """

    def __init__(self, text: str, lexicon: Lexicon) -> None:
        self.text, self.lexicon = text, lexicon
        self.tokens = lexicon.tokens(text)
        self.entries = self._literals() or list(self._entries())

    def at(self, index: int) -> Token:
        return self.tokens[index] if 0 <= index < len(self.tokens) else _END

    def opens_clause(self, index: int) -> bool:
        before = self.at(index - 1)
        return (
            before.text in SEPARATORS
            or before.text in ("variable", "for", "")
            or (index < 4 and not before.is_word)
        )

    def is_wrapped(self, index: int) -> bool:
        """Whether a token is alone in parentheses. A name may have a few words before it: `(variable A1)`."""
        if self.at(index + 1).text != ")":
            return False
        for back in range(1, 5 if self.at(index).name else 2):
            if self.at(index - back).name or self.at(index - back).text in ("(", ""):
                return self.at(index - back).name is None
        return False

    def value_at(self, name: str, index: int) -> Value | None:
        """The value that a token states, unless it is hedged."""
        end = next((i for i in range(index + 1, index + _REACH) if self._ends_entry(i)), index + _REACH)
        hedged = is_hedged(self.lexicon, name, self.at(index), self.tokens[index + 1 : end])
        return None if hedged else self.lexicon.value(name, self.at(index))

    def _ends_entry(self, index: int) -> bool:
        token = self.at(index)
        if token.name is None:
            return token is _END
        return self.at(index + 1).text in _LINKING or self.is_wrapped(index)

    def _entries(self) -> Iterator[Entry]:
        index = 0
        while index < len(self.tokens):
            if self.tokens[index].name:
                names, after = self._names(index)
                entry = self._tuple(names, index, after) or self._entry(names, index, after)
                entry = entry or (self._by_value(index) if self.tokens[index].text in TRUTH else None)
            else:
                entry, after = self._by_value(index), index + 1
            if entry:
                yield entry
            index = entry.end if entry else after

    def _names(self, index: int) -> tuple[list[str], int]:
        """The names that share a link, as in `A1 = B1 = True` and `A1, A2 and B1 are true`, and their end."""
        names, end = [self.at(index).name or ""], index + 1
        joins = (
            ("=", ",", "and")
            if self.opens_clause(index) or self.at(index - 1).text in LINKS
            else ("=", "and")
        )
        while self.at(end).text in joins:
            following = end + 1 + (self.at(end + 1).text == "and")
            name = self.at(following).name
            if name is None or self.lexicon.value(names[0], self.at(following)) is not None:
                break
            names.append(name)
            end = following + 1
        return names, end

    def _tuple(self, names: list[str], start: int, after: int) -> Entry | None:
        """`(A1, A2) = (True, False)`."""
        link = after + (self.at(after).text == ")")
        first = link + 1 + (self.at(link + 1).text == "(")
        places = range(first, first + 2 * len(names), 2)
        if (
            len(names) < 2
            or self.at(link).text not in LINKS
            or any(self.at(i + 1).text != "," for i in places[:-1])
        ):
            return None
        values: Values = {
            name: self.lexicon.value(name, self.at(i)) for name, i in zip(names, places, strict=True)
        }
        end = places[-1] + 1 + (self.at(places[-1] + 1).text == ")")
        if end > len(self.tokens) or all(value is None for value in list(values.values())[1:]):
            return None
        return Entry(dict.fromkeys(names) if self.at(end).text in DOUBTS else values, start, end)

    def _entry(self, names: list[str], start: int, after: int) -> Entry | None:
        name, wrapped = names[0], self.is_wrapped(start)
        link = index = self._past_remarks(name, after + wrapped)
        index += 2 * ((self.at(index).text, self.at(index + 1).text) == (",", "value"))  # as in JSON
        while self.at(index).text in _LINKING and index < link + 6 and not self._ends_with_value(name, index):
            index += 1
        links = {token.text for token in self.tokens[link:index]}
        leads = wrapped or self.opens_clause(start)
        place, loose = self._place(name, link, index, leads), False
        if place is None and leads and self.lexicon.sorts[name] is bool:
            place, loose = self._last_word(link, index), True
        elif place is None and leads and (links & LINKS or isinstance(self.lexicon.sorts[name], tuple)):
            place, loose = self._in_words(name, index), True
        if place is None:
            return self._value_before(name, start) if wrapped else None
        value = self.value_at(name, place)
        if loose and self.lexicon.value(name, self.at(place)) is None:  # not a value that the puzzle knows
            value = self.text[self.at(index).start : self.at(place).end]
        denied = self.at(start - 1 - wrapped).text == "not" or (links & MODALS and "only" not in links)
        return Entry(dict.fromkeys(names, None if denied else value), start, place + 1, loose)

    def _past_remarks(self, name: str, index: int) -> int:
        for place, token in enumerate(self.tokens[index : index + _REACH], start=index):
            if place == index and (token.text != "(" or self._is_boxed(name, index + 1)):
                break
            if token.text == ")" and token.depth == self.tokens[index].depth:
                index = place + 1
        return index

    def _is_boxed(self, name: str, index: int) -> bool:
        """A value alone in parentheses, with no link after them."""
        last = self.at(index + 2).text not in (LINKS | _VERBS) - {"."}
        return self.is_wrapped(index) and last and self.lexicon.value(name, self.at(index)) is not None

    def _ends_with_value(self, name: str, index: int) -> bool:
        """For a word that may be a link or a value, as `may` and the Chinese `yes` are."""
        is_value = (self.lexicon.value(name, self.at(i)) is not None for i in (index, index + 1))
        return next(is_value) and not next(is_value)

    def _stands_alone(self, index: int) -> bool:
        """Whether no phrase runs on from a token."""
        following = self.at(index + 1)
        spaced = following.is_word and following.start > self.at(index).end
        return not spaced or following.text in REASONS | SEPARATORS | DOUBTS or following.name is not None

    def _place(self, name: str, link: int, index: int, leads: bool) -> int | None:
        """Where the value is: straight after the link, or after a later link when words come first."""
        token = self.at(index)
        if index == link and token.text == "," and leads and not self.at(index + 2).is_word:
            token = self.at(index := index + 1)
        is_value = self.lexicon.value(name, token) is not None or (token.is_number and index > link)
        if is_value and index == link and not leads and token.text not in ("true", "false"):
            return None
        if token.is_number and self.at(index + 1).text in OPERATORS | {"-", "mod"} and index > link:
            return self._later(name, link, index, {"="}) or index
        if is_value and self._stands_alone(index):
            return index
        punctuated = index > link or not self.at(link).is_word
        later = self._later(name, link, index, LINKS | _VERBS if punctuated and not is_value else LINKS)
        if later and (leads or index > link) and token.text not in DOUBTS | {"cannot"}:
            return later
        is_word = is_ambiguous_word(token) and self.lexicon.sorts[name] is bool
        opens_phrase = is_word or (token.text in NUMBER_WORDS and not self._stands_alone(index + 1))
        return index if is_value and index > link and not opens_phrase else None

    def _span(self, link: int, index: int) -> Iterator[int]:
        """The tokens outside parentheses from `index` to the end of the entry."""
        depth = self.at(link).depth - (self.at(link).text == "(")
        for place in range(index, index + _REACH):
            token = self.at(place)
            if token is _END or (token.text == ")" and token.depth <= depth):
                return
            if token.depth <= depth or self.is_wrapped(place):
                # A name may also stand in another's meaning, as in `g1: a number below MOD: 3`.
                is_next = (
                    token.name is not None and self._ends_entry(place) and not self.at(place - 1).is_number
                )
                if (token.name and self.at(place - 1).text == ",") or (
                    is_next and self.at(place - 1).text not in _PREPOSITIONS
                ):
                    return
                yield place

    def _later(self, name: str, link: int, index: int, links: frozenset[str] | set[str]) -> int | None:
        for place in self._span(link, index):
            before = self.at(place - 1).text
            denied = before in _VERBS and self.at(place - 2).text in NEGATIONS
            linked = (before in links and not denied) or (links != {"="} and self._is_boxed(name, place))
            if place > index - 1 and linked and self.lexicon.value(name, self.at(place)) is not None:
                in_sum = self.at(place).is_number and self.at(place + 1).text in OPERATORS | {"=", "-"}
                in_range = before == "-" and self.at(place - 2).end == self.at(place - 1).start
                if self._stands_alone(place) and not in_sum and not (in_range and self.at(place).is_number):
                    return place
        return None

    def _last_word(self, link: int, index: int) -> int | None:
        """A `true` or `false` that ends a phrase, or opens the remark after it."""
        for place in self._span(link, index):
            if self.at(place).text in DOUBTS | MODALS | {"if", "whether"}:
                break
            place += 2 * (self.at(place + 1).text == "(")
            is_denied = any(self.at(place - back).text in NEGATIONS for back in (1, 2))
            if self.at(place).text in ("true", "false") and self._stands_alone(place) and not is_denied:
                return place
        return None

    def _in_words(self, name: str, index: int) -> int | None:
        """The only number or named value in a phrase, or the last word of a short one that has none."""
        sort, places = self.lexicon.sorts[name], list(self._span(index - 1, index))
        if any(self.at(place).text in _BOUNDS or self._is_boxed(name, place) for place in places):
            return None
        found = [
            place
            for place in places
            if self.lexicon.value(name, self.at(place)) is not None and self.at(place - 1).text not in _CITED
        ]
        if found or sort is int:
            return found[0] if len(found) == 1 else None
        ends = (place for place in range(index, index + 3) if self._stands_alone(place))
        is_named = self.at(index).text[:1].isalnum() and self.at(index - 1).text in (":", "=")
        return next(ends, None) if is_named else None

    def _value_before(self, name: str, start: int) -> Entry | None:
        """`The lamp is on: True (A1)`, or with words between: `It is true that it rains (A1)`, `2 pies (x1)`."""
        value = self.lexicon.value(name, self.at(start - 2))
        if value is not None and self.at(start - 3).text in LINKS | {""}:
            return Entry({name: value}, start - 2, start + 2)
        if start < _REACH and self.at(0).is_number and self.at(1).is_word and self.lexicon.sorts[name] is int:
            others = any(token.is_number or token.name for token in self.tokens[1:start])
            return None if others else Entry({name: self.value_at(name, 0)}, 0, start + 2, True)
        first = 2 * (self.at(1).text == "is")
        if self.at(first).text not in ("true", "false") or self.at(first + 1).text not in LINKS | {"that"}:
            return None
        is_only_name = start < _REACH and not any(token.name for token in self.tokens[:start])
        return (
            Entry({name: self.lexicon.value(name, self.at(first))}, 0, start + 2, True)
            if is_only_name
            else None
        )

    def _by_value(self, index: int) -> Entry | None:
        """`True: A1, B1`, or `False variables: A2`."""
        if self.at(index).text not in ("true", "false") or not self.opens_clause(index):
            return None
        link = index + 1 + (self.at(index + 1).text in ("variables", "statements"))
        place, names = link, []
        while self.at(place).text in (("-", "\u2013", ":") if place == link else (",", "and")):
            following = place + 1 + (self.at(place + 1).text == "and")
            if (name := self.at(following).name) is None or self.at(following + 1).text in ("=", ":", "is"):
                break
            names.append(name)
            place = self._past_remarks(name, following + 1)
        values: Values = {name: self.lexicon.value(name, self.at(index)) for name in names}
        return Entry(values, index, place) if names else None

    def _literals(self) -> list[Entry]:
        """`A1, not A2, B1`, over every variable. A rule over two is written just so, and a list of names too."""
        tokens = [token for token in self.tokens if token.text not in (",", ".", ":", "and", "\u2227")]
        values: Values = {
            token.name: not (index and tokens[index - 1].text == "not")
            for index, token in enumerate(tokens)
            if token.name and self.lexicon.sorts[token.name] is bool
        }
        negated = sum(value is False for value in values.values())
        whole = len(tokens) - negated == len(values) == len(self.lexicon.sorts) > 2
        return [Entry(values, 0, len(self.tokens))] if whole and negated else []
