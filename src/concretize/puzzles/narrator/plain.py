"""A fast path for the commonest story: forbidden pairs of facts, under no wording.

It does the work of `SentenceWriter` and `StoryLayout` in one loop. It makes the same random draws, so the bytes
are the same.
"""

from functools import lru_cache

from concretize.logic.terms import Node
from concretize.puzzles.narrator.context import Context
from concretize.puzzles.narrator.english import capital
from concretize.puzzles.narrator.forms import Form
from concretize.puzzles.narrator.introduction import Introduction
from concretize.puzzles.narrator.segments import Passage, Segment, spaced
from concretize.puzzles.narrator.story import StoryLayout, paragraph_cuts

_Fact = tuple[str, bool]


@lru_cache(maxsize=16_384)
def _forbidden(term: Node) -> tuple[_Fact, _Fact] | None:
    match term:
        case ("not", ("and", *parts)) if len(parts) == 2:
            match [(part[1], False) if part[0] == "not" else (part, True) for part in parts]:
                case [(("bool", p), p_value), (("bool", q), q_value)] if p != q:
                    return (p, p_value), (q, q_value)
    return None


def _is_no_denial(form: Form) -> bool:
    return form.group != "denials"


def plain_story(context: Context) -> Passage | None:
    """The story, or None if it is of another kind."""
    if context.style.wordings or context.cast.nouns:
        return None
    pairs = [pair for term in context.problem.constraints if (pair := _forbidden(term))]
    if not pairs or len(pairs) < len(context.problem.constraints):
        return None
    setting, facts, layout = context.setting, context.cast.facts, StoryLayout(context)
    order, forms, links = context.stream("order").random, context.deck("forms"), context.deck("links")
    link_chance, cuts = links.rng.random, paragraph_cuts(len(pairs))
    leads = dict(zip(cuts, layout.leads(len(cuts) - 1), strict=False))
    story = spaced([[Segment(setting.opening)], *Introduction(context).paragraphs(context.problem)], "\n\n")
    for index, (first, second) in enumerate(pairs):
        if order() >= 0.5:
            first, second = second, first
        order()
        p, not_p = facts[first[0]][0] if first[1] else facts[first[0]][0][::-1]
        q, not_q = facts[second[0]][0] if second[1] else facts[second[0]][0][::-1]
        form = forms.draw("pair", None if first[1] and second[1] else _is_no_denial)
        text = form.fill({"p": p, "not_p": not_p, "q": q, "not_q": not_q, "plan": setting.plan})
        link = links.say("link") if link_chance() < layout.linked else ""
        if index in leads:
            before, text = f"\n\n{leads[index]} " if leads[index] else "\n\n", capital(text)
        elif link:
            before = f" {capital(link)} "
        else:
            before, text = " ", capital(text)
        story += Segment(before), Segment(text, "rule", index)
    story.append(Segment(f"\n\n{setting.closing}"))
    return story
