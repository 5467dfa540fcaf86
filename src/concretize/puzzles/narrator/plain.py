"""A fast path for the commonest story: forbidden pairs of facts, under no wording.

It does the work of `SentenceWriter` and `StoryLayout` in one loop. It makes the same random draws, so the bytes
are the same.
"""

from functools import lru_cache
from typing import Any

from concretize.logic.forbidden import forbidden_pairs
from concretize.puzzles.narrator.context import Context
from concretize.puzzles.narrator.english import capital
from concretize.puzzles.narrator.forms import Form
from concretize.puzzles.narrator.introduction import Introduction
from concretize.puzzles.narrator.segments import Segment, assemble, spaced
from concretize.puzzles.narrator.story import StoryLayout, paragraph_cuts


def _is_no_denial(form: Form) -> bool:
    return form.group != "denials"


@lru_cache(maxsize=256)
def _linking(form: Form) -> str:
    return f" {capital(form.text)} "


def plain_story(context: Context) -> tuple[str, list[dict[str, Any]]] | None:
    """The text and its spans, or None if the story is of another kind."""
    if context.style.wordings or context.cast.nouns:
        return None
    if not (pairs := forbidden_pairs(context.problem.constraints)):
        return None
    setting, facts, layout = context.setting, context.cast.facts, StoryLayout(context)
    order, forms, links = context.stream("order").random, context.deck("forms"), context.deck("links")
    link_chance, cuts = links.rng.random, paragraph_cuts(len(pairs))
    leads = dict(zip(cuts, layout.leads(len(cuts) - 1), strict=False))
    opening = [[Segment(setting.opening)], *Introduction(context).paragraphs(context.problem)]
    story, spans = assemble(spaced(opening, "\n\n"))
    words = {"plan": setting.plan}
    for index, (first, second) in enumerate(pairs):
        (p, p_value), (q, q_value) = (first, second) if order() < 0.5 else (second, first)
        order()
        words["p" if p_value else "not_p"], words["not_p" if p_value else "p"] = facts[p][0]
        words["q" if q_value else "not_q"], words["not_q" if q_value else "q"] = facts[q][0]
        text = forms.draw("pair", None if p_value and q_value else _is_no_denial).fill(words)
        link = links.draw("link") if link_chance() < layout.linked else None
        if index in leads:
            before, text = f"\n\n{leads[index]} " if leads[index] else "\n\n", capital(text)
        elif link:
            before = _linking(link)
        else:
            before, text = " ", capital(text)
        start = len(story) + len(before)
        story += before + text
        spans.append({"kind": "rule", "start": start, "end": len(story), "constraint": index})
    return f"{story}\n\n{setting.closing}", spans
