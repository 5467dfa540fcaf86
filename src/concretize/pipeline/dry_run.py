"""What a dry run can tell of a build: the fewest calls that are left, and what their prompts look like."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice

from concretize.core.records import Pair
from concretize.data.pairs import variables_of
from concretize.pipeline.build import Build
from concretize.pipeline.stories import bare_row, told
from concretize.puzzles.methods import FORMAL, NATURAL
from concretize.puzzles.prompts import user


def sample_pairs(job: Build) -> Iterator[Pair]:
    """The first pair, or each one if the user wrote the stories. The code stands in for a translator's story."""
    recipe = job.recipe
    for candidate in islice(job.candidates(), None if recipe.checks_own_stories else 1):
        if recipe.translator:
            names = variables_of(candidate.template)
            story = {"content": candidate.template.code, "definitions": {name: name for name in names}}
            yield Pair.model_validate(bare_row(candidate, recipe) | story)
        else:
            yield Pair.model_validate(told(candidate, recipe))


def _prompts(job: Build) -> dict[str, str]:
    """Each stage's prompt for the first pair."""
    if (pair := next(sample_pairs(job), None)) is None:
        return {}
    prompts = job.stages.prompts
    check = prompts.back_translate(pair.content, pair.definitions, pair.family, pair.code)
    return {
        "translate": job.stages.request(next(job.candidates()))[0],
        "back-translate": check,
        "rollout": prompts.solve(pair, NATURAL.name),
        "control": prompts.solve(pair, FORMAL.name),
        "audit": check,
    }


def sample_prompt(job: Build) -> str:
    """The first prompt that a build sends, or else the first that its pairs would be evaluated with."""
    stage = next((stage for stage, count in job.recipe.fewest_calls.items() if count), "rollout")
    return _prompts(job).get(stage, "")


async def calls_left(job: Build) -> tuple[int, list[str]]:
    """Replays the journal to find the fewest calls that could finish a build, and says what can add to them."""
    recipe, least = job.recipe, Counter(job.recipe.fewest_calls)
    if not recipe.models:
        return 0, []
    calls = 0
    later: Counter[str] = Counter()  # of the stages after the one that a story waits at
    async for outcome in job.outcomes():
        if outcome.left:
            left = least - outcome.calls
            calls += max(1, left.total())
            later.update(dict(list(left.items())[1:]))
    if recipe.options["search"]:  # later rounds are not chosen yet
        stories = max(0, job.funnel.wanted - job.funnel.kept - job.funnel.unfinished)
        calls += stories * least.total()
        later.update({stage: stories * count for stage, count in least.items()})
    models = {"back-translate": recipe.back_translator, "audit": recipe.auditor}
    for stage, prompt in _prompts(job).items():
        if later[stage] and (model := models.get(stage, recipe.solver)):
            job.stages.caller.plan(model, user(prompt), later[stage])
    each = ", ".join(
        f"{count} to {stage.replace('rollout', 'roll out')}" for stage, count in (+least).items()
    )
    return calls, [f"  for each kept pair at least {each}; every repair and rejected story adds to that"]
