"""Scores the study of which puzzle is harder.

A template is the unit of an interval, however many raters and orders it was put to. So an interval says how
these raters would do on more puzzles, and not how other raters would do.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from concretize.analysis.studies.records import Sheet, Study, StudyQuestion
from concretize.analysis.tellings import grouped
from concretize.stats.intervals import Interval, proportion

CHANCE = 0.5


@dataclass(frozen=True)
class Score:
    """How well a rater or a group picks the harder story.

    `chose_first` is the share of picks that went to the place shown first. `left_out` counts the questions that a
    model answered in one order only: scoring those would let a liking for one place back in.
    """

    name: str
    model_labelled: bool
    raters: int
    answered: int
    left_out: int
    unreadable: int
    accuracy: Interval | None
    chose_first: float | None

    @property
    def against_chance(self) -> str | None:
        if self.accuracy is None:
            return None
        return (
            "above" if self.accuracy.low > CHANCE else "below" if self.accuracy.high < CHANCE else "not shown"
        )


def _template(study: Study, question: StudyQuestion) -> str:
    return study.puzzles[question.shown[0]].code


def _score(name: str, sheets: Sequence[Sheet], study: Study) -> Score:
    questions = {question.id: question for question in study.questions}
    clusters: dict[str, list[float]] = {}
    first: list[bool] = []
    left_out = 0
    for sheet in sheets:
        given = grouped(
            (answer for answer in sheet.answers if answer.ratings), lambda answer: answer.question
        )
        for id, answers in given.items():
            if sheet.both_orders and len(answers) < 2:
                left_out += 1
                continue
            question = questions[id]
            right = [(answer.ratings["harder"] == question.key) != answer.swapped for answer in answers]
            clusters.setdefault(_template(study, question), []).append(sum(right) / len(right))
            first += [answer.ratings["harder"] == "A" for answer in answers]
    return Score(
        name=sheets[0].marked(name),
        model_labelled=sheets[0].model_labelled,
        raters=len(sheets),
        answered=sum(map(len, clusters.values())),
        left_out=left_out,
        unreadable=sum(sheet.unreadable for sheet in sheets),
        accuracy=proportion(clusters),
        chose_first=sum(first) / len(first) if first else None,
    )


def by_group(study: Study, sheets: Sequence[Sheet]) -> list[Score]:
    """People first. People and models are never pooled, even under one group's name."""
    ordered = sorted(sheets, key=lambda sheet: (sheet.model_labelled, sheet.group.casefold()))
    groups = grouped(ordered, lambda sheet: f"{sheet.model_labelled} {sheet.group.casefold()}")
    return [_score(members[0].group, members, study) for members in groups.values()]


def by_rater(study: Study, sheets: Sequence[Sheet]) -> list[Score]:
    return [_score(sheet.rater, [sheet], study) for sheet in sheets]


def longer_is_harder(study: Study) -> Interval | None:
    """The accuracy of always picking the longer story: what a rater gets without reading."""
    clusters = {}
    for question in study.questions:
        a, b = (len(study.puzzles[place].content) for place in question.shown)
        clusters[_template(study, question)] = CHANCE if a == b else float((a > b) == (question.key == "A"))
    return proportion(clusters)
