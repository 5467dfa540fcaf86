"""The page of `explain`: numbers over the data set, then a few templates token by token."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from concretize.analysis.explain.regions import REGIONS
from concretize.analysis.explain.traces import Trace, read_traces
from concretize.core.runs import Manifest, read_manifest
from concretize.core.seeds import digest
from concretize.report.explain import figures
from concretize.report.explain.numbers import Group, Numbers, shares, summary, tables
from concretize.report.page import Part, render
from concretize.report.text import counted, listed, percent, printable

# The colour is full at this quantile of absolute influence, or a few tokens would leave the rest blank.
_FULL_COLOUR = 0.98


def _named_traces(runs: Sequence[Path], manifests: Sequence[Manifest]) -> Iterator[tuple[str, Trace]]:
    """Each trace with its model's label. Two runs share one only if they had the same weights and prompts."""
    labels: dict[str, str] = {}
    for run, manifest in zip(runs, manifests, strict=True):
        for trace in read_traces(run):
            identity = digest(
                trace.model, manifest.details.get("weights", {}).get(trace.model), manifest.prompts
            )
            if identity not in labels:
                labels[identity] = f"{trace.model} ({run})" if trace.model in labels.values() else trace.model
            yield labels[identity], trace


def _heat(trace: Trace) -> list[dict[str, Any]]:
    sizes = sorted(map(abs, trace.influence))
    full = sizes[int(_FULL_COLOUR * (len(sizes) - 1))] or 1
    return [
        {
            "text": printable(text),
            "class": ("up" if value >= 0 else "down") + (" break" if text.startswith("\n") else ""),
            "strength": round(70 * min(abs(value) / full, 1)),
            "title": f"{100 * value:+.2f}%, {region}"
            + (f", perplexity {perplexity:.3g}" if perplexity else ""),
        }
        for text, value, perplexity, region in zip(
            trace.tokens, trace.influence, trace.perplexity, trace.regions, strict=True
        )
    ]


def _top(trace: Trace, title: str, *, instructions: bool) -> dict[str, Any]:
    top, kinds = figures.top_tokens(trace, instructions=instructions), trace.kinds()
    picture = figures.top_picture(trace, top, title if instructions else f"{title}, without instructions")
    return {"picture": picture, "content": sum(kinds[i] == "content" for i in top)}


def _panel(group: Group, trace: Trace, beside: Sequence[Trace]) -> dict[str, Any]:
    title = f"{trace.id}, {group.prompt}, {group.model}"
    return {
        "group": group,
        "trace": trace,
        "heat": _heat(trace),
        "tops": {
            "all": _top(trace, title, instructions=True),
            "problem": _top(trace, title, instructions=False),
        },
        "along": figures.along_picture(trace, title, beside),
    }


def _example(traces: dict[Group, Trace], groups: Sequence[Group]) -> dict[str, list[dict[str, Any]]]:
    """For each model, the panels of one template."""
    rows: dict[str, list[dict[str, Any]]] = {}
    for group in (group for group in groups if group in traces):
        rows.setdefault(group.model, []).append(_panel(group, traces[group], list(traces.values())))
    return rows


def _headline(numbers: Numbers) -> str:
    if not numbers.groups:
        return "No prompt has been explained yet."
    name, verb = ("story", "has") if any(group.whole for group in numbers.groups) else ("constraints", "have")
    found = [
        f"{percent(one['influence'].value)}% of the influence with {percent(one['tokens'].value)}% of the tokens "
        f"({group.prompt})"
        for group in numbers.groups
        if group.model == numbers.models[0] and (one := shares(numbers, group, REGIONS).get(name))
    ]
    return f"In {numbers.models[0]}, the {name} {verb} {listed(found)}." if found else ""


def part(runs: list[Path]) -> Part:
    manifests = [read_manifest(run) for run in runs]
    numbers = Numbers()
    shown: dict[str, dict[Group, Trace]] = {}
    chosen = {id for manifest in manifests for id in manifest.details.get("shown", [])}
    for model, trace in _named_traces(runs, manifests):
        numbers.add(group := Group.of(trace, model), trace)
        if trace.id in chosen:
            shown.setdefault(trace.template_id, {}).setdefault(group, trace)
    pending = sum(manifest.pending for manifest in manifests)
    warnings = (
        [{"code": "unfinished", "text": f"{counted(pending, 'prompt')} still to do."}] if pending else []
    )
    found, headline = tables(numbers), _headline(numbers)
    overview = figures.shares_picture(numbers) if numbers.groups else None
    examples = {id: _example(traces, numbers.groups) for id, traces in shown.items()}
    html = render(
        "explain.html",
        headline=headline,
        warnings=warnings,
        overview=overview,
        tables=found,
        examples=examples,
        kinds=figures.KIND_COLOURS,
        regions=figures.REGION_COLOURS,
    )
    files = {name: text for stem, table in found.items() for name, text in table.files(stem).items()}
    return Part(
        "Where the influence falls",
        html,
        {"explain": summary(numbers), "warnings": warnings},
        files | ({"influence-by-region.svg": overview.svg} if overview else {}),
        "\n\n".join(table.terminal() for table in found.values()),
    )
