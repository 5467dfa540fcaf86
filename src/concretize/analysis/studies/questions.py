"""Draws the questions of each study from pairs. The same pairs and seed always give the same study."""

from collections.abc import Iterable, Sequence
from itertools import zip_longest
from typing import Any

from concretize.analysis.studies.records import Puzzle, Study, StudyQuestion
from concretize.analysis.tellings import Contrast, contrast, grouped, is_hard
from concretize.core.errors import InputError
from concretize.core.records import Pair
from concretize.core.seeds import Rng, digest

EXAMPLES = 3


def _solver(pairs: Sequence[Pair], source: str) -> str:
    solvers = sorted({pair.difficulty.solver for pair in pairs if pair.difficulty})
    if not solvers:
        raise InputError(
            f"{source}: no pair has a difficulty; build with --tellings 4 --all-rollouts --solver MODEL"
        )
    if len(solvers) > 1:
        raise InputError(f"{source}: was measured on {' and '.join(solvers)}; give the pairs of one solver")
    return solvers[0]


def _interleaved(contrasts: Iterable[Contrast], rng: Rng) -> list[Contrast]:
    """One from each set in turn, so that any stretch has the sets in equal parts while they last."""
    sets = [rng.shuffled(group) for group in grouped(contrasts, lambda two: two[1].set_name).values()]
    return [two for turn in zip_longest(*sets) for two in turn if two]


def _set_examples_aside(asked: list[Contrast], hard: Sequence[Pair]) -> tuple[list[Contrast], list[Pair]]:
    """The contrasts to ask, and hard puzzles that none of them shows, since an example gives its key away."""
    while True:
        shown = {pair.content for two in asked for pair in two}
        spare = list({pair.content: pair for pair in hard if pair.content not in shown}.values())
        own = {code: len(group) for code, group in grouped(spare, lambda pair: pair.code).items()}
        if all(len(spare) - own.get(two[1].code, 0) >= EXAMPLES for two in asked):
            return asked, spare
        asked = asked[:-1]


def _examples(hard: Pair, spare: Sequence[Pair], rng: Rng) -> list[Pair]:
    others = [pair for pair in spare if pair.code != hard.code]
    alike = [pair for pair in others if pair.set_name == hard.set_name]
    return rng.sample(alike if len(alike) >= EXAMPLES else others, EXAMPLES)


class _PuzzleIndex:
    """The puzzles that a study uses, each held once."""

    def __init__(self) -> None:
        self.puzzles: list[Puzzle] = []
        self._places: dict[int, int] = {}

    def add(self, pairs: Iterable[Pair]) -> tuple[int, ...]:
        places = []
        for pair in pairs:
            if id(pair) not in self._places:
                self._places[id(pair)] = len(self.puzzles)
                self.puzzles.append(Puzzle.of(pair))
            places.append(self._places[id(pair)])
        return tuple(places)

    def study(self, questions: list[StudyQuestion], **fields: Any) -> Study:
        seen = [(q.id, [self.puzzles[i].content for i in (*q.examples, *q.shown)]) for q in questions]
        return Study(id=digest(seen)[:16], puzzles=self.puzzles, questions=questions, **fields)


def harder_study(pairs: Sequence[Pair], source: str, *, n: int, surveys: int, seed: int) -> Study:
    """Surveys of `n` questions. They share templates only when there are too few."""
    solver = _solver(pairs, source)
    # The pairs seed the draw too, so the key cannot be worked out from a page and the usual seed.
    rng = Rng("harder", seed, digest([(pair.id, pair.content) for pair in pairs]))
    contrasts = [two for told in grouped(pairs, lambda pair: pair.code).values() if (two := contrast(told))]
    asked, spare = _set_examples_aside(
        _interleaved(contrasts, rng)[: n * surveys], list(filter(is_hard, pairs))
    )
    if len(asked) < n:
        raise InputError(
            f"{source}: gives {len(asked)} of the {n} questions of a survey (each takes an easy and a hard "
            f"telling of one template, and {EXAMPLES} other hard puzzles); build more, with --tellings 4 "
            f"--all-rollouts{f', or pass -n {len(asked)}' if asked else ''}"
        )
    index, questions = _PuzzleIndex(), []
    for survey in range(surveys):
        drawn = rng.shuffled(asked[(survey * n + i) % len(asked)] for i in range(n))
        hard_first = rng.sample([True, False] * ((n + 1) // 2), n)
        for number, ((easy, hard), first) in enumerate(zip(drawn, hard_first, strict=True), start=1):
            questions.append(
                StudyQuestion(
                    id=f"{survey + 1}.{number}",
                    page=f"survey-{survey + 1}",
                    shown=index.add([hard, easy] if first else [easy, hard]),
                    examples=index.add(_examples(hard, spare, rng)),
                    key="A" if first else "B",
                )
            )
    return index.study(questions, kind="harder", solver=solver)


def audit_study(pairs: Sequence[Pair], cues: list[dict[str, Any]], *, n: int, seed: int) -> Study:
    """`n` templates of each set, or all that it has, with one telling each, in a mixed order."""
    rng, index, sample = Rng("audit", seed), _PuzzleIndex(), []
    for group in grouped(pairs, lambda pair: pair.set_name).values():
        templates = list(grouped(group, lambda pair: pair.code).values())
        sample += [rng.choice(told) for told in rng.sample(templates, min(n, len(templates)))]
    questions = [
        StudyQuestion(id=str(number), page="audit", shown=index.add([pair]))
        for number, pair in enumerate(rng.shuffled(sample), start=1)
    ]
    return index.study(questions, kind="audit", cues=cues)
