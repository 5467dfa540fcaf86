"""Scores the quality audit: two raters, a third where they differ, and how well the two agree.

A rating that the two differ on, or that only one has given, is `unsettled` until the third gives it. It stays
in the table's denominator, since leaving out the doubtful puzzles would flatter the rest.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from concretize.analysis.studies.records import FIELDS, Sheet, Study
from concretize.core.errors import InputError
from concretize.stats.intervals import Interval, proportion

UNSETTLED = "unsettled"


@dataclass(frozen=True)
class Panel:
    raters: list[Sheet]
    third: Sheet | None

    @property
    def everyone(self) -> list[Sheet]:
        return [*self.raters, *([self.third] if self.third else [])]


@dataclass(frozen=True)
class Criterion:
    """An audit's ratings on one criterion, and the raters' agreement.

    `final` has a rating for each question that anyone rated. `disputed` still wait for the third rater.
    """

    name: str
    final: dict[str, str]
    disputed: list[str]
    agreement: Interval | None
    kappa: float | None

    def share(self, rating: str) -> Interval | None:
        return proportion(float(given == rating) for given in self.final.values())


def panel(sheets: Sequence[Sheet], third: str | None) -> Panel:
    """The third rater is the one named, or else the one who filled in the page of disagreements."""
    names = ", ".join(repr(sheet.rater) for sheet in sheets) or "none"
    thirds = [s for s in sheets if s.third or (third and s.rater.casefold() == third.strip().casefold())]
    if third and not any(sheet.rater.casefold() == third.strip().casefold() for sheet in thirds):
        raise InputError(f"--third: no file is by {third!r}; name one of the raters ({names})")
    raters = [sheet for sheet in sheets if sheet not in thirds]
    if len(raters) > 2 or len(thirds) > 1 or (thirds and len(raters) < 2):
        raise InputError(
            f"an audit takes two raters and a third, and the files are by {names}; give the files of two, "
            "and name any third with --third"
        )
    return Panel(raters, thirds[0] if thirds else None)


def cohens_kappa(both: Sequence[tuple[str, str]]) -> float | None:
    """Agreement beyond chance. It has no value when both raters always gave the same one rating."""
    first, second = Counter(a for a, _ in both), Counter(b for _, b in both)
    by_chance, whole = sum(first[rating] * second[rating] for rating in first), len(both) ** 2
    agreed = sum(a == b for a, b in both) * len(both)
    return (agreed - by_chance) / (whole - by_chance) if by_chance < whole else None


def _ratings(sheet: Sheet | None, name: str) -> dict[str, str]:
    answers = sheet.answers if sheet else []
    return {answer.question: answer.ratings[name] for answer in answers if name in answer.ratings}


def _criterion(name: str, study: Study, panel: Panel) -> Criterion:
    given, deciding = [_ratings(sheet, name) for sheet in panel.raters], _ratings(panel.third, name)
    final, disputed, both = {}, [], []
    for id in (question.id for question in study.questions):
        votes = [ratings[id] for ratings in given if id in ratings]
        if len(votes) == 2:
            both.append((votes[0], votes[1]))
        if len(votes) == len(given) and len(set(votes)) == 1:
            final[id] = votes[0]
        elif votes:
            final[id] = deciding.get(id, UNSETTLED)
            disputed += [] if id in deciding else [id]
    return Criterion(name, final, disputed, proportion(float(a == b) for a, b in both), cohens_kappa(both))


def criteria(study: Study, panel: Panel) -> list[Criterion]:
    return [_criterion(name, study, panel) for name in FIELDS["audit"]]
