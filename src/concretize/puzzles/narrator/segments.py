"""A story as runs of text that know what they state, so that spans are exact under any rearrangement."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal


@dataclass(slots=True)
class Segment:
    """A run of a story's text, and the constraint that it states. Text that states none has no `kind`."""

    text: str
    kind: Literal["rule", "symbols", "range"] | None = None
    constraint: int | None = None
    form: str | None = None

    def reworded(self, text: str) -> "Segment":
        return Segment(text, self.kind, self.constraint, self.form)


Passage = list[Segment]


def spaced(passages: Iterable[Passage], gap: str = " ") -> Passage:
    joined: Passage = []
    between = Segment(gap)
    for passage in passages:
        if passage:
            joined.append(between)
            joined += passage
    return joined[1:]


def assemble(pieces: Sequence[Segment]) -> tuple[str, list[dict[str, Any]]]:
    """The text, and its spans as they stand in a row."""
    spans, start = [], 0
    for piece in pieces:
        end = start + len(piece.text)
        if piece.kind:
            span: dict[str, Any] = {"kind": piece.kind, "start": start, "end": end}
            if piece.constraint is not None:
                span["constraint"] = piece.constraint
            if piece.form:
                span["form"] = piece.form
            spans.append(span)
        start = end
    return "".join([piece.text for piece in pieces]), spans
