"""The warnings of a diagnosis. One about unanswered calls fires only if they could change a conclusion."""

from collections.abc import Iterator
from dataclasses import replace
from statistics import fmean

from concretize.analysis.diagnosis.design import PLAIN
from concretize.analysis.diagnosis.effects import FLOOR, UNSETTLED
from concretize.puzzles.methods import FORMAL, NATURAL
from concretize.report.diagnose.load import Diagnosis
from concretize.report.one_model import UNSETTLED_KINDS
from concretize.report.text import listed, percent, points
from concretize.report.warnings import (
    Caution,
    missing_shards_warning,
    model_warnings,
    telling_name,
    telling_names_warning,
    unfinished_warning,
)
from concretize.stats.grades import Bounds, scores

_MOSTLY, _CEILING = 0.5, 0.95
_MOST_NAMED = 3
_FORMS = {FORMAL.name: "as code", NATURAL.name: "as a plain story"}
# A diagnosis was released with this code.
_CODES = {"dropped_settings": "settings_dropped"}


def warnings(diagnosis: Diagnosis) -> list[Caution]:
    own = [*_work_left(diagnosis), *_unsettled(diagnosis), *_difficulty(diagnosis), *_not_applied(diagnosis)]
    plain = (pair for pair in diagnosis.pairs.values() if pair.set_name == PLAIN)
    names = telling_names_warning((diagnosis.details.set_name, telling_name(pair)) for pair in plain)
    found = [*own, *names, *model_warnings(diagnosis.model.use, diagnosis.label, diagnosis.samples)]
    about = {"model": diagnosis.model.use.key, "sets": (diagnosis.details.set_name,)}
    return [replace(one, code=_CODES.get(one.code, one.code), **about) for one in found]  # type: ignore[arg-type]


def _work_left(diagnosis: Diagnosis) -> Iterator[Caution]:
    if missing := diagnosis.model.missing_shards:
        yield missing_shards_warning(diagnosis.label, missing)
    if pending := diagnosis.pending:
        yield unfinished_warning(f"The run of {diagnosis.label}", pending)


def _not_applied(diagnosis: Diagnosis) -> Iterator[Caution]:
    pairs = diagnosis.pairs.values()
    plain = {pair.cluster: (pair.content, pair.definitions) for pair in pairs if pair.set_name == PLAIN}
    changed = {pair.set_name for pair in pairs if plain.get(pair.cluster) != (pair.content, pair.definitions)}
    if idle := [wording for wording in diagnosis.details.wordings if wording not in changed]:
        text = f"No story was changed by {listed(idle)}, so the result there says nothing about {diagnosis.label}."
        yield Caution("not_applied", "A wording did not apply", text)


def _unsettled(diagnosis: Diagnosis) -> Iterator[Caution]:
    for status in UNSETTLED:
        bounds = {
            effect.wording: effect.bounds[status] for effect in diagnosis.effects if status in effect.doubts
        }
        ranges = _effect_ranges(bounds)
        ranges += filter(None, (_accuracy_range(diagnosis, method, status) for method in _FORMS))
        if ranges:
            yield UNSETTLED_KINDS[status].caution(diagnosis.label, diagnosis.count(status), listed(ranges))


def _effect_ranges(bounds: dict[str, Bounds]) -> list[str]:
    """A clause for each wording's bounds or, if they are many, one for them all."""
    ends = {
        f"the effect of {name} lies": (one.lowest.value, one.highest.value) for name, one in bounds.items()
    }
    if len(ends) > _MOST_NAMED:
        lows, highs = zip(*ends.values(), strict=True)
        ends = {f"the effects of {len(ends)} wordings lie": (min(lows), max(highs))}
    return [f"{what} between {points(low)} and {points(high)}" for what, (low, high) in ends.items()]


def _accuracy_range(diagnosis: Diagnosis, method: str, status: str) -> str | None:
    """An accuracy's bounds, if calls with this status could take it out of its interval."""
    accuracy, statuses = diagnosis.accuracy(method), diagnosis.outcomes.statuses(PLAIN, method)
    if (count := diagnosis.outcomes.count(PLAIN, status, method)) < 2 and (accuracy or not count):
        return None
    low, high = (fmean(scores(statuses, **{side: [status]}).values()) for side in ("wrong", "right"))
    if accuracy and accuracy.low <= low and high <= accuracy.high:
        return None
    return f"accuracy {_FORMS[method]} lies between {percent(low)}% and {percent(high)}%"


def _difficulty(diagnosis: Diagnosis) -> Iterator[Caution]:
    """Warns of problems that are too hard while a verdict is open, and too easy when nothing was found."""
    formal, plain = map(diagnosis.accuracy, _FORMS)
    search, model, found = diagnosis.details.search, diagnosis.label, diagnosis.effects
    unsettled = any(effect.verdict == "not enough data" for effect in found)
    if unsettled and search and not any(probe.solved for probe in search):
        sizes = listed(probe.size for probe in search)
        text = f"As code, {model} mostly solved none of {sizes}; the last was used."
        yield Caution("no_size", "No size was easy enough", text)
    elif unsettled and formal and formal.value < _MOSTLY:
        advice = "easier templates" if diagnosis.details.source else "a smaller --size, or leave it out"
        text = f"{model} solves only {percent(formal.value)}% as code. Use {advice}."
        yield Caution("too_hard", "The logic itself is too hard", text)
    if unsettled and plain and plain.value <= max(FLOOR, diagnosis.details.margin):
        text = f"{model} solved only {percent(plain.value)}% of plain stories, so no wording can be called harmless."
        yield Caution("floor", "There is little to lose", text)
    rates = [(effect.plain or 0) + effect.change.value if effect.change else 0 for effect in found]
    rates += [accuracy.value if accuracy else 0 for accuracy in (formal, plain)]
    if min(rates) >= _CEILING and all(effect.verdict != "harmful" for effect in found):
        text = (
            f"{model} solves at least {_CEILING:.0%} under every wording, so these templates are too easy to show "
            "a weakness. concretize ladder finds the size at which it begins to fail."
        )
        yield Caution("ceiling", "At the ceiling", text)
