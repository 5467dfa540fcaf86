"""Tells a value that is stated from one that is hedged, by the tokens after it."""

from collections.abc import Sequence

from concretize.puzzles.parse_answer.tokens import TRUTH, Lexicon, Token, spellings, word_set

OPERATORS = word_set("+ / \u00d7 % ^ \u00b1")
DOUBTS = spellings("or") | word_set("maybe perhaps possibly unless either unknown undetermined unclear")
MODALS = word_set("could might may can")
NEGATIONS = spellings("not")
_NEGATIONS_AFTER = spellings("not_after")
_UNSURE = word_set("determined sure certain known")
_AFTER_EITHER = word_set(") . value way one is works would will could can")
_JOINS = word_set(", ; | / - \u2013 \u2014 -> => \u2192 .. ... ( and but to as well")
_BEFORE_A_RIVAL = MODALS | {"maybe", "perhaps", "possibly", "probably", "alternatively"}
_AFTER_A_RIVAL = word_set("also too possible equally work works well")
_ANY = frozenset({"either", "any", "both"})
_COUNTERFACTUAL = NEGATIONS | {"were", "was", "would", "wouldnt", "impossible"}
_OF_ANOTHER = spellings("is") | word_set("the a an his her its their than from of as if when")
_CONTRASTS = word_set("but though although and ( , ; - \u2013 \u2014")


def is_ambiguous_word(token: Token) -> bool:
    """Whether a word for true or false could also open a sentence, as in `No rain fell`."""
    return token.text in TRUTH and token.text.isascii() and token.text not in ("true", "false")


def is_hedged(lexicon: Lexicon, name: str, stated: Token, tail: Sequence[Token]) -> bool:
    """Whether the tokens after a value take its certainty away.

    `True or False`, `2 to 3` and `True (maybe False)` are. `2 (not 3)` and `2 (0 to 4)` are not.
    """
    if not tail:
        return False
    words = [token.text for token in tail]
    if words[0] in OPERATORS | _NEGATIONS_AFTER or words[0] == "?" or (words[0] == "mod" and "=" in words):
        return True
    if lexicon.several and words[0] == "(" and not _ANY.isdisjoint(words):
        return False
    value, is_truth = lexicon.value(name, stated), lexicon.sorts[name] is bool
    rivals = [
        index
        for index, token in enumerate(tail)
        if lexicon.value(name, token) not in (None, value)
        and not (is_truth and token.is_number != stated.is_number)
        and not (
            is_ambiguous_word(token) and token.is_word and "".join(words[index + 1 : index + 2]).isalpha()
        )
    ]
    counterfactual = not _COUNTERFACTUAL.isdisjoint(words)
    first = next((index for index, word in enumerate(words) if word not in _JOINS), 0)
    outside = [token.text for token in tail if token.depth <= stated.depth and token.text not in _JOINS]
    for opening in (words[first], *outside[:1]):
        if opening in DOUBTS - {"either"} or (opening == "if" and not counterfactual):
            return True
    if words[first] in NEGATIONS and not _UNSURE.isdisjoint(words[first : first + 3]):
        return True
    if words[first] == "either" and not _AFTER_EITHER.isdisjoint(words[first + 1 : first + 2] or [")"]):
        return True
    # In parentheses, other numbers and an enumeration's other values are the variable's range.
    listed = (
        first
        and (is_truth or "(" not in words[:first])
        and not "".join(words[first + 1 : first + 2]).isalpha()
    )
    if first in rivals and listed:
        return True
    if (
        is_truth
        and outside[-1:] in (["true"], ["false"])
        and len(outside) < 3
        and "is" not in outside
        and not counterfactual
    ):
        return TRUTH[outside[-1]] != value
    if is_truth and any(_is_bare(words, index) for index in rivals):
        return True
    rivals += [index for index, word in enumerate(words) if word in _ANY]
    return any(
        _is_offered(words, index, is_truth or words[index] in _ANY)
        for index in rivals
        if _COUNTERFACTUAL.isdisjoint(words[max(0, index - 4) :])
    )


def _is_bare(words: Sequence[str], index: int) -> bool:
    """Whether a short remark ends with the other truth value, and says it of nothing else: `(arguably False)`."""
    before = words[:index]
    return (
        words[index] in ("true", "false")
        and index < 5
        and words[index + 1 : index + 2] in ([], [")"], ["."])
        and before[-1:] != ["not"]
        and all(word.isalpha() or word in _JOINS or word == "." for word in before)
        and _OF_ANOTHER.isdisjoint(before)
        and (_COUNTERFACTUAL.isdisjoint(before) or before[-2:] == ["rule", "out"])
    )


def _is_offered(words: Sequence[str], index: int, is_truth: bool) -> bool:
    """Whether another value is offered as an answer. `could be 3` offers 3, but `can be 0, 1 or 2` gives a range."""
    before, after = words[max(0, index - 4) : index], words[index + 1 : index + 4]
    ends = not after or after[0] in (")", ".") or (is_truth and after[0] not in ("that", "of"))
    if (
        ends
        and not _BEFORE_A_RIVAL.isdisjoint(before)
        and (is_truth or before[-1] not in ("to", "or", "and", "-"))
    ):
        return True
    return bool(before) and before[-1] in _CONTRASTS and not _AFTER_A_RIVAL.isdisjoint(after)
