"""A story as runs of text that know what they state, so that spans are exact under any rearrangement."""

from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from concretize.core.records import Span


class Segment(NamedTuple):
    """Filler has no `kind`."""

    text: str
    kind: Literal["rule", "symbols", "range"] | None = None
    constraint: int | None = None
    form: str | None = None


Passage = list[Segment]


def spaced(passages: Iterable[Passage], gap: str = " ") -> Passage:
    joined: Passage = []
    for passage in filter(None, passages):
        joined += [Segment(gap), *passage] if joined else passage
    return joined


def assemble(pieces: Sequence[Segment]) -> tuple[str, tuple[Span, ...]]:
    spans, start = [], 0
    for text, kind, constraint, form in pieces:
        if kind:
            spans.append(
                Span(kind=kind, start=start, end=start + len(text), constraint=constraint, form=form)
            )
        start += len(text)
    return "".join(piece.text for piece in pieces), tuple(spans)
