"""A build that calls no model: the narrator's pairs are written as they come, on every core."""

import asyncio
import time
from datetime import timedelta
from functools import partial
from itertools import islice
from pathlib import Path

from concretize.core.files import json_line, quick_json_line, writing
from concretize.core.parallel import map_in_order
from concretize.models.progress import Progress, show
from concretize.pipeline.build import Build
from concretize.pipeline.recipe import Recipe
from concretize.pipeline.stories import Candidate, narrated

_SECONDS_BETWEEN_PAUSES = 0.1


def _line(recipe: Recipe, candidate: Candidate) -> str:
    return (json_line if recipe.templates else quick_json_line)(narrated(candidate, recipe))


async def write_narrated(path: Path, job: Build) -> int:
    """Write the file whole or not at all, and count its pairs."""
    recipe, progress = job.recipe, Progress()
    total = job.funnel.wanted if not recipe.templates else min(job.funnel.wanted, recipe.supply)

    def status() -> str:
        seconds = (time.monotonic() - progress.started) * (total - progress.fresh) / max(1, progress.fresh)
        left = f", {timedelta(seconds=round(seconds))} left" if progress.fresh else ""
        return f"{progress.fresh:,}/{total:,} pairs written{left}"

    display = asyncio.create_task(show(progress, status))
    lines = map_in_order(partial(_line, recipe), islice(job.candidates(map_in_order), total))
    paused = time.monotonic()
    try:
        with writing(path) as file:
            for line in lines:
                file.write(line)
                progress.fresh += 1
                if time.monotonic() - paused > _SECONDS_BETWEEN_PAUSES:
                    await asyncio.sleep(0)  # lets the display run, and a notebook's interrupt arrive
                    paused = time.monotonic()
    finally:
        display.cancel()
    return progress.fresh
