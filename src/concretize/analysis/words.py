"""Plain English word lists, and the word class of each token of a text.

A token takes the class of the word that it is part of, so the pieces of a rare word are content and not
function words. As in the paper, negations and variable names are content; so are numbers, the connectives of
Z3 code and the signs of arithmetic. The lists are English: in another language every word counts as content.
"""

import re
from collections.abc import Sequence

CLASSES = ("content", "function", "punctuation")

WORD = re.compile(r"\w+(?:['\u2019]\w+)*")
_NEGATION = re.compile(r"not|no|never|neither|nor|none|nobody|nothing|nowhere|cannot|without|\w+n['\u2019]t")
_FUNCTION = frozenset(
    """
    a an the this that these those each every either both all any some such another other
    i me my you your he him his she her hers it its we us our they them their theirs
    himself herself itself themselves who whom whose which what there here
    about above across after against along among around as at before behind below beside between beyond by
    down during for from in inside into near of off on onto out outside over per since through to toward
    towards under until up upon via with within
    and or but so yet if then else unless because although though while whereas whether when whenever where
    how why than also too very just
    am is are was were be been being do does did has have had having
    will would shall should can could may might must
    """.split()  # noqa: SIM905
)
# A name called as a function, an arithmetic sign or a comparison, or a word.
_UNIT = re.compile(
    r"(?P<code>\w+(?=\()|[=!<>]=|(?<=[\w)] )[-+*%<>](?= [\w(-])|(?<=\w)\*(?=\w)|[\u2200-\u22ff\xac])"
    rf"|{WORD.pattern}"
)


def words(text: str) -> list[str]:
    return WORD.findall(text.casefold())


def is_negation(word: str) -> bool:
    return _NEGATION.fullmatch(word) is not None


def is_function_word(word: str) -> bool:
    return not is_negation(word) and re.split("['\u2019]", word)[0] in _FUNCTION


def token_classes(tokens: Sequence[str]) -> list[str]:
    """One of `CLASSES` for each token. The tokens, joined, are the text. White space is punctuation."""
    text = "".join(tokens)
    marks = ["punctuation"] * len(text)
    for unit in _UNIT.finditer(text):
        function = not unit["code"] and is_function_word(unit[0].casefold())
        marks[unit.start() : unit.end()] = ["function" if function else "content"] * len(unit[0])
    classes: list[str] = []
    start = 0
    for token in tokens:
        # An empty token is a further byte of the character before it.
        covered = marks[start : start + len(token)] or classes[-1:]
        classes.append(next((kind for kind in CLASSES if kind in covered), "punctuation"))
        start += len(token)
    return classes
