"""A diagnosis in words: each wording's verdict, the headline and the token gap."""

import math

from concretize.analysis.diagnosis.design import PLAIN
from concretize.analysis.diagnosis.effects import Effect
from concretize.report.diagnose.load import Diagnosis
from concretize.report.one_model import token_sentences
from concretize.report.text import counted, listed, percent, times


def verdict(effect: Effect) -> str:
    change = effect.change
    if change is None:
        return "not enough data: no template has both tellings answered"
    if effect.verdict == "harmful":
        return f"harmful: costs {percent(-change.high)} to {percent(-change.low)} points"
    if effect.verdict == "harmless":
        within = math.ceil(round(-100 * change.low, 6))
        return f"harmless within {counted(within, 'point')}" if within > 0 else "harmless: it helps"
    if "error" in effect.doubts:
        return "not enough data: failed calls could decide it"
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
        first = f"Every wording tested is harmless within {100 * diagnosis.details.margin:g} points."
    if doubted := [effect.wording for effect in found if effect.doubts and effect not in unsettled]:
        first += f" Calls with no usable answer could change the result for {listed(doubted)}."
    if not unsettled:
        return first
    needed = [effect.pairs_needed for effect in unsettled if effect.pairs_needed]
    most = max(needed, default=0)
    enough = (
        f"--tellings {math.ceil(most / diagnosis.templates)}" if diagnosis.details.source else f"-n {most}"
    )
    more = f"; about {enough} would settle {'it' if len(needed) == 1 else 'them'}" if needed else ""
    return f"{first} There is not enough data on {counted(len(unsettled), 'wording')}{more}."


def token_gap(diagnosis: Diagnosis) -> str:
    ratios = [(one, name) for name in diagnosis.details.wordings if (one := diagnosis.token_ratio(name))]
    more = ""
    if costlier := [(one, name) for one, name in ratios if one.low > 1]:
        most, name = max(costlier, key=lambda found: found[0].value)
        more = f"The costliest wording, {name}, takes {times(most)} times that again."
    totals = {
        "tokens_estimated": diagnosis.totals["tokens_estimated"],
        "truncated": diagnosis.count("truncated"),
    }
    return token_sentences("A plain story", diagnosis.token_ratio(PLAIN), totals, more)
