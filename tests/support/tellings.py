"""Narrated pairs, with a scripted difficulty: a telling with symbols is hard, and a plain one is easy."""

import concretize
from concretize.core.records import Difficulty, write_records
from concretize.puzzles.narrator import Style, narrate


def narrated(n, size="2x2", family="sat"):
    return [narrate(template) for template in concretize.generate(family, size, n)]


def easy_and_hard(n, size="2x2", family="sat"):
    pairs = []
    for template in concretize.generate(family, size, n):
        for telling, hard in enumerate([False, True]):
            pair = narrate(template, Style(wordings=("symbols",) if hard else ()), telling=telling)
            score = {
                "solver": "scripted",
                "passes": 2 if hard else 15,
                "rollouts": 16,
                "stopped_early": False,
            }
            difficulty = Difficulty(hard=hard, filtered=True, **score)
            pairs.append(pair.model_copy(update={"id": f"{pair.id}-{telling}", "difficulty": difficulty}))
    return pairs


def saved(path, pairs):
    write_records(path, pairs)
    return path
