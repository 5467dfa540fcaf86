"""The rows of `explain`, and the numbers that are taken from each."""

import math
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Literal, Self

from pydantic import Field, model_validator

from concretize.analysis.explain.regions import REGIONS
from concretize.analysis.words import CLASSES, token_classes
from concretize.core.records import Record, read_records

TOKENS = "tokens.jsonl"
# Rows that stand beside those that were asked for: easy tellings, and a model without its adapter.
COMPARED = "compared.jsonl"
SEAM_REACH = 2


class Trace(Record):
    """One prompt through one model. `seams` has the index of the first token past each seam."""

    id: str
    method: str
    model: str
    template_id: str
    telling: Literal["easy", "hard"] | None = None
    prompt_ids: list[int] = Field(min_length=1)
    answer_ids: list[int]
    log_likelihood: float
    influence: list[float]
    perplexity: list[float | None]
    tokens: list[str]
    regions: list[str]
    seams: list[int]

    @model_validator(mode="after")
    def _aligned(self) -> Self:
        for name in ("influence", "perplexity", "tokens", "regions"):
            if len(getattr(self, name)) != len(self.prompt_ids):
                raise ValueError(f"'{name}' needs one value for each prompt token; run explain again")
        return self

    def kinds(self) -> list[str]:
        """Each token's word class, or `instructions` where it is no part of the problem."""
        both = zip(token_classes(self.tokens), self.regions, strict=True)
        return [region if region == "instructions" else kind for kind, region in both]


def read_traces(run: Path) -> Iterator[Trace]:
    yield from read_records(run / TOKENS, Trace)
    if (run / COMPARED).exists():
        yield from read_records(run / COMPARED, Trace)


def _shares(labels: Sequence[str], influence: Sequence[float], names: Iterable[str]) -> dict[str, float]:
    """Among the tokens labelled with `names`: each label's share of influence and of tokens, and the ratio."""
    sizes: dict[str, list[float]] = {name: [] for name in names}
    for label, value in zip(labels, influence, strict=True):
        if label in sizes:
            sizes[label].append(abs(value))
    weight, count = math.fsum(map(math.fsum, sizes.values())), sum(map(len, sizes.values()))
    found: dict[str, float] = {}
    for name, values in sizes.items() if weight else []:
        share, part = math.fsum(values) / weight, len(values) / count
        found |= {f"{name} influence": share, f"{name} tokens": part}
        if part:
            found[f"{name} ratio"] = share / part
    return found


def _seam_surprise(trace: Trace) -> dict[str, float]:
    """Mean log perplexity beside the seams, and in the rest of the problem.

    A mean of the perplexities themselves would be little more than that of the least likely token.
    """
    near = {i for seam in trace.seams for i in range(seam - SEAM_REACH, seam + SEAM_REACH)}
    logs = {i: math.log(value) for i, value in enumerate(trace.perplexity) if value}
    at = [log for i, log in logs.items() if i in near]
    elsewhere = [log for i, log in logs.items() if i not in near and trace.regions[i] != "instructions"]
    if not at or not elsewhere:
        return {}
    seam, rest = math.fsum(at) / len(at), math.fsum(elsewhere) / len(elsewhere)
    return {"seams": seam, "elsewhere": rest, "ratio": seam - rest}


def measures(trace: Trace) -> dict[str, float]:
    """Regions are shares of the whole prompt. Word classes are shares of the problem, without instructions."""
    absent = {"constraints", "filler"} if "story" in trace.regions else {"story"}
    return {
        **_shares(trace.regions, trace.influence, [name for name in REGIONS if name not in absent]),
        **_shares(trace.kinds(), trace.influence, CLASSES),
        **_seam_surprise(trace),
    }
