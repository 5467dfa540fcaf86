"""A diagnosis in words: each wording's verdict, the headline and the warnings."""

import math
from collections.abc import Iterator

from concretize.analysis.diagnosis.effects import FLOOR, Effect, survives_cut_offs
from concretize.report.diagnose.load import Diagnosis
from concretize.report.eval.warnings import Caution
from concretize.report.text import counted, listed, percent

_MOSTLY = 0.5


def verdict(effect: Effect) -> str:
    change = effect.change
    if change is None:
        return "not enough data: no template has both tellings answered"
    if effect.verdict == "harmful":
        return f"harmful: costs {percent(-change.high)} to {percent(-change.low)} points"
    if effect.verdict == "harmless":
        within = math.ceil(round(-100 * change.low, 6))
        return f"harmless within {counted(within, 'point')}" if within > 0 else "harmless: it helps"
    if effect.pairs_needed is None:
        return "not enough data: too few plain stories were solved"
    return f"not enough data: about {counted(effect.pairs_needed, 'pair')} would settle it"


def headline(diagnosis: Diagnosis) -> str:
    found = diagnosis.effects
    harmful = [effect for effect in found if effect.verdict == "harmful"]
    unsettled = [effect for effect in found if effect.verdict == "not enough data"]
    if harmful and (worst := harmful[0].change):
        names = listed(effect.wording for effect in harmful)
        first = (
            f"Harmful: {names}. Accuracy falls by {percent(-worst.value)} points under {harmful[0].wording}."
        )
    elif unsettled:
        first = "No wording was shown to be harmful."
    else:
        return f"Every wording tested is harmless within {100 * diagnosis.details.margin:g} points."
    if not unsettled:
        return first
    needed = [effect.pairs_needed for effect in unsettled if effect.pairs_needed]
    more = f"; about -n {max(needed)} would settle {'it' if len(needed) == 1 else 'them'}" if needed else ""
    return f"{first} There is not enough data on {counted(len(unsettled), 'wording')}{more}."


def cautions(diagnosis: Diagnosis) -> list[Caution]:
    found = (*_work_left(diagnosis), *_too_hard(diagnosis), *_other_causes(diagnosis))
    return [Caution(code, title, text, diagnosis.model, (diagnosis.set_name,)) for code, title, text in found]


def _work_left(diagnosis: Diagnosis) -> Iterator[tuple[str, str, str]]:
    if missing := diagnosis.missing_shards:
        text = f"This lacks {counted(missing, 'shard')}. Give every shard's folder to concretize report."
        yield "missing_shards", "Missing shards", text
    if pending := diagnosis.pending:
        yield (
            "unfinished",
            "Unfinished",
            f"No reply yet to {counted(pending, 'call')}; the same command continues.",
        )
    if failed := diagnosis.totals["error"]:
        text = f"{counted(failed, 'call')} failed. Those are left out, and the same command asks them again."
        yield "failed_calls", "Failed calls", text


def _too_hard(diagnosis: Diagnosis) -> Iterator[tuple[str, str, str]]:
    formal, plain, search = (
        diagnosis.accuracy("formal"),
        diagnosis.accuracy("natural"),
        diagnosis.details.search,
    )
    if search and not any(probe.solved for probe in search):
        text = f"As code, the model mostly solved none of {listed(probe.size for probe in search)}; the last was used."
        yield "no_size", "No size was easy enough", text
    elif formal and formal.value < _MOSTLY:
        text = (
            f"The model solves only {percent(formal.value)}% as code. Use a smaller --size, or leave it out."
        )
        yield "too_hard", "The logic itself is too hard", text
    if plain and plain.value <= max(FLOOR, diagnosis.details.margin):
        text = f"Only {percent(plain.value)}% of plain stories were solved, so no wording can be called harmless."
        yield "floor", "There is little to lose", text


def _other_causes(diagnosis: Diagnosis) -> Iterator[tuple[str, str, str]]:
    outcomes, comparisons = diagnosis.outcomes, len(diagnosis.effects)
    harmful = [effect.wording for effect in diagnosis.effects if effect.verdict == "harmful"]
    if cut := [wording for wording in harmful if not survives_cut_offs(outcomes, wording, comparisons)]:
        text = (
            f"With cut-off replies counted right, the harm of {listed(cut)} is in doubt. Raise --max-tokens."
        )
        yield "cut_offs", "Cut-off replies could explain a loss", text
    if dropped := diagnosis.manifest.models[0].dropped:
        yield (
            "settings_dropped",
            "Settings were not used",
            f"The server refused or ignores {listed(dropped)}.",
        )
