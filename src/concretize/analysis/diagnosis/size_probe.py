"""Finds the largest of a few sizes that a model mostly solves in formal form.

A size that is too hard leaves nothing for a wording to lose, and one that is too easy hides weaknesses. The
probes are the first templates of the experiment itself, so the chosen size's calls are not paid for twice.
"""

import asyncio
from collections.abc import Awaitable, Callable

from concretize.analysis.diagnosis.design import Probe
from concretize.core.errors import InputError
from concretize.core.records import Template
from concretize.logic.generate import Spec, take

PROBES, PASS_MARK, _BATCH = 20, 15, 10

# Whether the model solved a template; None when there was no reply.
Solves = Callable[[Template], Awaitable[bool | None]]


async def find_size(start: Spec, seed: int, n: int, solves: Solves) -> tuple[str | None, list[Probe]]:
    """Climb from `start` while the model succeeds, or descend until it does, to the smallest size at worst.

    The size is None when the choice depends on calls that have no reply yet.
    """
    family = start.family
    ladder = family.ladder[: family.ladder.index(family.largest_probe or family.ladder[-1]) + 1]
    place = ladder.index(start.size)
    first = await _probe(list(take(start, seed, max(n, PROBES))), solves)
    if first is None:
        return None, []
    probes = [first]
    for size in ladder[place + 1 :] if first.solved else ladder[:place][::-1]:
        try:
            templates = list(take(start.at(size), seed, max(n, PROBES)))
        except InputError:  # this size has too few templates, or does not suit the user's ranges
            break
        if (probe := await _probe(templates, solves)) is None:
            return None, probes
        probes.append(probe)
        if probe.solved != first.solved:
            break
    return ([probe for probe in probes if probe.solved] or probes)[-1].size, probes


async def _probe(templates: list[Template], solves: Solves) -> Probe | None:
    grades: list[bool | None] = []
    for start in range(0, PROBES, _BATCH):
        grades += await asyncio.gather(*map(solves, templates[start : start + _BATCH]))
        right, wrong = grades.count(True), grades.count(False)
        if right >= PASS_MARK or wrong > PROBES - PASS_MARK:
            return Probe(
                size=templates[0].size, correct=right, asked=right + wrong, solved=right >= PASS_MARK
            )
    return None
