"""Numbers, lists and capitals in English."""

from collections.abc import Sequence

_SMALL = (
    *("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven"),
    *("twelve", "thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen", "nineteen"),
)
_TENS = ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
NUMBER_WORDS = frozenset(_SMALL + _TENS)


def number(n: int) -> str:
    """Words below a hundred and digits from there on. "Negative" cannot be misread as a subtraction."""
    if n < 0:
        return f"negative {number(-n)}"
    if n < 20:
        return _SMALL[n]
    if n < 100:
        return _TENS[n // 10 - 2] + (f"-{_SMALL[n % 10]}" if n % 10 else "")
    return str(n)


def times(factor: int, noun: str) -> str:
    if factor == 1:
        return noun
    return f"twice {noun}" if factor == 2 else f"{number(factor)} times {noun}"


def listed(items: Sequence[str]) -> str:
    if len(items) <= 2:
        return " and ".join(items)
    return f"{', '.join(items[:-1])}, and {items[-1]}"


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]
