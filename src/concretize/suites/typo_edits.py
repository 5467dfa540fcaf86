"""Random typos of R2ATA's four kinds: a neighbouring key, a doubled letter, a dropped letter, an extra space.

R2ATA searches for the edits that hurt one model most. These are drawn blindly, so they are an easier test.
"""

import re

from concretize.core.seeds import Rng

_KEYS = ("qwertyuiop", "asdfghjkl", "zxcvbnm")
# A word with a digit in it, such as "3rd", is not matched.
_WORD = re.compile(r"(?<![\w\\])[A-Za-z]{3,}(?!\w)")
_NUMBER_WORD = re.compile(
    r"(?:zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|(?:thir|four|fif|six|seven|eigh|nine)"
    r"teen|(?:twen|thir|fou?r|fif|six|seven|eigh|nine)t(?:y|ie)|hundred|thousand|[mb]illion|trillion|dozen"
    r"|first|second|third|fifth|eighth|ninth|twelfth|half|halve|quarter|once|twice|thrice|single|couple|pair"
    r"|double|triple|quadruple|quintuple|percent|negative)(?:th|d)?s?",
    re.IGNORECASE,
)


def _neighbours(letter: str) -> list[str]:
    """The keys that touch `letter` on a QWERTY keyboard, whose rows each sit a little further right."""
    row = next(number for number, keys in enumerate(_KEYS) if letter in keys)
    column = _KEYS[row].index(letter)
    around = [
        (row + down, column + right) for down, right in [(-1, 0), (-1, 1), (0, -1), (0, 1), (1, -1), (1, 0)]
    ]
    return [_KEYS[r][c] for r, c in around if 0 <= r < len(_KEYS) and 0 <= c < len(_KEYS[r])]


def _slip(word: str, rng: Rng) -> str:
    place = rng.between(1, len(word) - 1)
    letter = word[place]
    key = rng.choice(_neighbours(letter.lower()))
    typed = rng.choice([key.upper() if letter.isupper() else key, letter * 2, "", f" {letter}"])
    return word[:place] + typed + word[place + 1 :]


def _mistyped(word: str, rng: Rng) -> str:
    """A slip that does not make a number, as "then" to "ten" would."""
    while True:
        typed = _slip(word, rng)
        if not any(map(_NUMBER_WORD.fullmatch, typed.split())):
            return typed


def with_typos(text: str, count: int, seed: int) -> str:
    """`text` with one typo in each of `count` words, never on a first letter or in a number, spelt or not."""
    rng = Rng("typos", seed, text)
    words = [word for word in _WORD.finditer(text) if not _NUMBER_WORD.fullmatch(word[0])]
    for word in sorted(rng.sample(words, min(count, len(words))), key=lambda word: -word.start()):
        text = text[: word.start()] + _mistyped(word[0], rng) + text[word.end() :]
    return text
