"""Formats numbers for pages and tables, and makes untrusted text safe to print."""

import os
import re
import textwrap
from collections.abc import Iterable, Sequence

from concretize.stats.intervals import Interval

NOTHING = "\N{EN DASH}"
# Controls (a terminal obeys them and XML forbids them), direction overrides, and what UTF-8 cannot hold.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_WORD_BREAK = re.compile("[-_/ ]")
_ADDRESS = re.compile(r"(server/[^\s@<>]{1,200})@https?:\\?//(?:[^\s<>\"'&|,;)]*[\w/])?")


def printable(text: str) -> str:
    """`text` with a replacement character for each one that could act rather than show."""
    return _UNPRINTABLE.sub("\ufffd", text)


def without_addresses(text: str) -> str:
    """`text` with each `server/NAME@URL` in it as `server/NAME`."""
    return _ADDRESS.sub(r"\1", text)


def one_line(text: str) -> str:
    return printable(re.sub("[\t\n\r\u2028\u2029]+", " ", text))


def paragraphs(texts: Iterable[str]) -> str:
    """The texts wrapped for a terminal, with a blank line between them."""
    wrapper = textwrap.TextWrapper(110, break_long_words=False, break_on_hyphens=False)
    return "\n\n".join(wrapper.fill(one_line(text)) for text in texts)


def shortened(text: str, length: int) -> str:
    """One line of at most `length` characters, which keeps both ends."""
    text = one_line(text)
    head = (length - 1) // 2
    return text if len(text) <= length else f"{text[:head]}\u2026{text[head + 1 - length :]}"


def shortened_apart(names: Sequence[str], length: int) -> list[str]:
    """The names in at most `length` characters, such that names that differ stay different.

    A long name loses its provider and folders first, and then its end. Names that would then collide keep the
    part where they differ, and stay whole if even that does not tell them apart.
    """
    names = [one_line(name) for name in names]

    def window(name: str, start: int) -> str:
        rest = "\u2026" * bool(start) + name[start:]
        return rest if len(rest) <= length else rest[: length - 1] + "\u2026"

    def rivals(name: str) -> list[str]:
        return [other for other in short if short[other] == short[name]]

    short = {
        name: window(name, max(0, name.partition(" (")[0].rfind("/")) * (len(name) > length))
        for name in names
    }
    for group in [group for name in short if len(group := rivals(name)) > 1]:
        shared = len(os.path.commonprefix(group))  # noqa: RUF071
        start = max(0, min(shared - length // 2, min(map(len, group)) - length + 1))
        word = _WORD_BREAK.search(group[0], start, shared) if start else None
        short |= {name: window(name, word.start() if word else start) for name in group}
    return [short[name] if len(rivals(name)) == 1 else name for name in names]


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


def times(ratio: Interval | None) -> str:
    """'1.42 [1.30, 1.55]', or the ratio alone if its interval has no end."""
    if ratio is None:
        return NOTHING
    return f"{ratio.value:.2f}" + (f" [{ratio.low:.2f}, {ratio.high:.2f}]" if ratio.high < 1e6 else "")


def p_value(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}" if p < 0.1 else f"p = {p:.2f}"


def counted(n: int, noun: str, plural: str | None = None) -> str:
    """'1 pair', '2,500 pairs'."""
    return f"{n:,} {noun if n == 1 else plural or noun + 's'}"


def listed(names: Iterable[str]) -> str:
    """'a, b and c'."""
    *first, last = list(names) or [""]
    return f"{', '.join(first)} and {last}" if first else last
