"""Restates a pair's rules: each sentence with its constraint, and all constraints as a list.

A template's code has an order that its story does not show, and a model cannot learn what it cannot see. So
the rules follow the story: sentence by sentence, and within one, in the order that variables are mentioned.
"""

import keyword
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from concretize.core.records import Pair, Span
from concretize.logic.forbidden import forbidden, forbidden_pairs
from concretize.logic.printer import show
from concretize.logic.problem import Problem
from concretize.logic.terms import Node, variables

_WORD = re.compile(r"\w+")
_NO_KEYWORDS = {*keyword.kwlist, "solver", "the", "are", "does", "has", "have"}


@dataclass(frozen=True)
class ToldRule:
    """A constraint with the sentence that states it.

    `sentence` is empty for a constraint that has none of its own, such as a range.
    """

    term: Node
    sentence: str


def rule_spans(pair: Pair) -> list[Span]:
    spans = (span for span in pair.spans if span.kind != "range" and span.constraint is not None)
    return sorted(spans, key=lambda span: span.start)


def rules_in_story_order(pair: Pair, problem: Problem) -> list[ToldRule]:
    """Every constraint. Those with no sentence come first."""
    sentences: dict[int, list[str]] = {}
    for span in rule_spans(pair):
        sentences.setdefault(span.constraint or 0, []).extend(pair.content[span.start : span.end].split())
    rules = [ToldRule(term, "") for index, term in enumerate(problem.constraints) if index not in sentences]
    for index, words in sentences.items():
        sentence = " ".join(words)
        rules.append(
            ToldRule(_in_mention_order(problem.constraints[index], sentence, pair.definitions), sentence)
        )
    return rules


def _in_mention_order(term: Node, sentence: str, definitions: Mapping[str, str]) -> Node:
    if term[0] == "not":
        return ("not", _in_mention_order(term[1], sentence, definitions))
    if term[0] not in ("and", "or"):
        return term
    places = {word: place for place, word in reversed(list(enumerate(_WORD.findall(sentence.lower()))))}
    meanings = [
        {word for _, name in variables(part) for word in _WORD.findall(definitions.get(name, "").lower())}
        for part in term[1:]
    ]

    def place(index: int) -> int:
        """Where the sentence has the longest word that only this part's definition has."""
        own = meanings[index].difference(*meanings[:index], *meanings[index + 1 :]) & places.keys()
        return places[max(sorted(own), key=len)] if own else len(places)

    return (term[0], *(term[1 + index] for index in sorted(range(len(meanings)), key=place)))


def keyword_of(name: str, definitions: Mapping[str, str]) -> str | None:
    """The first word that only this variable's definition has."""
    others = " ".join(f"{other} {meaning}" for other, meaning in definitions.items() if other != name)
    taken = {*_WORD.findall(others.lower()), *_NO_KEYWORDS}
    words: list[str] = _WORD.findall(definitions.get(name, ""))
    plain = (word for word in words if len(word) > 2 and word.isascii() and word.isalpha())
    return next((word for word in plain if word.lower() not in taken), None)


def literal_text(name: str, holds: bool) -> str:
    return name if holds else f"not {name}"


def quoted_rules(rules: Sequence[ToldRule], definitions: Mapping[str, str]) -> str:
    """A keyword for each variable, then each sentence above its constraint.

    The keyword stands just before the name, as in `Never rope A2 with not ridge B2`. Given names alone, a
    small model does not learn to look them up.
    """
    if not any(rule.sentence for rule in rules):
        return ""
    keywords = {name: word for name in definitions if (word := keyword_of(name, definitions))}
    lines, quoted = [f"Call {word} {name}." for name, word in keywords.items()], ""
    for rule in rules:
        if not rule.sentence:
            continue
        if rule.sentence != quoted:
            lines.append(f"> {(quoted := rule.sentence)}")
        if literals := forbidden(rule.term):
            named = (
                literal_text(f"{keywords.get(name, '')} {name}".strip(), holds) for name, holds in literals
            )
            lines.append(f"Never {' with '.join(named)}.")
        else:
            lines.append(f"That is {show(rule.term)}.")
    return "\n".join(lines)


def rule_list(terms: Sequence[Node]) -> str:
    if pairs := forbidden_pairs(terms):
        lines = (", ".join(literal_text(*literal) for literal in pair) for pair in pairs)
        return "\n".join(["Never both:", *lines])
    return "\n".join(["Rules:", *(f"{number}. {show(term)}" for number, term in enumerate(terms, start=1))])
