"""Numbers as every page and table spells them, and other people's text made safe to print."""

import re
from collections.abc import Iterable

from concretize.stats.intervals import Interval

NOTHING = "\N{EN DASH}"
# Controls (a terminal obeys them and XML forbids them), direction overrides, and what UTF-8 cannot hold.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    """`text` with a replacement character for each one that could act rather than show."""
    return _UNPRINTABLE.sub("\ufffd", text)


def one_line(text: str) -> str:
    return printable(re.sub("[\t\n\r\u2028\u2029]+", " ", text))


def shortened(text: str, length: int) -> str:
    """One line of at most `length` characters, which keeps both ends."""
    text = one_line(text)
    head = (length - 1) // 2
    return text if len(text) <= length else f"{text[:head]}\u2026{text[head + 1 - length :]}"


def percent(share: float | None) -> str:
    """0.316 as '31.6'."""
    return NOTHING if share is None else f"{round(100 * share, 1) + 0.0:.1f}"


def points(change: float | None) -> str:
    """0.316 as '+31.6'. A limit just clear of zero keeps its sign."""
    return NOTHING if change is None else f"{100 * change:+.1f}" if abs(change) > 1e-9 else "0.0"


def limits(interval: Interval | None, *, signed: bool = False) -> str:
    """'[27.5, 35.9]'."""
    show = points if signed else percent
    return "" if interval is None else f"[{show(interval.low)}, {show(interval.high)}]"


def estimate(interval: Interval | None, *, signed: bool = False) -> str:
    """'31.6 [27.5, 35.9]'; with `signed`, '+31.6 [+27.5, +35.9]'."""
    if interval is None:
        return NOTHING
    return f"{(points if signed else percent)(interval.value)} {limits(interval, signed=signed)}"


def p_value(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}" if p < 0.1 else f"p = {p:.2f}"


def counted(n: int, noun: str, plural: str | None = None) -> str:
    """'1 pair', '2,500 pairs'."""
    return f"{n:,} {noun if n == 1 else plural or noun + 's'}"


def listed(names: Iterable[str]) -> str:
    """'a, b and c'."""
    *first, last = list(names) or [""]
    return f"{', '.join(first)} and {last}" if first else last
