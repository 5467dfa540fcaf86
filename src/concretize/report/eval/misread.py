"""Which sentence forms and kinds of rule a model misreads.

A sentence counts as misread when the answer breaks its constraint or, for a method that writes code, when the
code does not state that constraint. Replies with no readable answer or code are left out.

A slip in solving breaks some constraints more often than others, whatever their words. So a form stands out only
against its peers, which are the other sentences of the same set whose constraints have the same operator, and against
the same constraints as code.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field

from concretize.puzzles.methods import FORMAL, METHODS
from concretize.puzzles.narrator.english import capital
from concretize.report.eval.load import Merged, Outcome, PairInfo, Subject
from concretize.report.eval.told_rules import StoryRule, told_rules
from concretize.report.text import percent
from concretize.stats.intervals import Interval, corrected, proportion

MOST_FORMS = 20  # that are ranked for each model and kind of evidence
_STANDS_OUT = 1.5  # times the peers' rate


@dataclass(frozen=True)
class MisreadExample:
    """A reply that misread a rule. `sentence` is None if the story does not record which words state it."""

    id: str
    method: str
    sample: int
    sentence: str | None
    constraint: str

    @property
    def quoted(self) -> str:
        """The rule's words as a sentence of their own, though the story may have words around them."""
        text = self.sentence or ""
        whole = capital(text) + "." * text[-1:].isalnum()
        return f"\u201c{whole or self.constraint}\u201d"


@dataclass(frozen=True)
class Misread:
    """How often one form or kind of rule (`by`) was misread, by the `evidence` of answers or of code.

    `rate` is `misread` out of `occurs`. `overall` is the rate of all sentences, `peers` is that of its peers, and
    `as_code` is how often answers by `formal` break the same constraints. It `stands_out` if it is clearly above
    both, after correcting for the number of forms and kinds.
    """

    model: str
    evidence: str
    by: str
    name: str
    occurs: int
    misread: int
    rate: Interval
    overall: float
    peers: float | None
    as_code: float | None
    stands_out: bool
    example: MisreadExample | None


_Place = tuple[str, str]  # a set and an operator, which peers share
_Group = tuple[str, str]  # `by` and `name`
_ALL = ("all", "")


@dataclass
class _Tally:
    """The occurrences and misreadings of one form or kind, by template and by place."""

    occurs: Counter[str] = field(default_factory=Counter)
    misread: Counter[str] = field(default_factory=Counter)
    occurs_at: Counter[_Place] = field(default_factory=Counter)
    misread_at: Counter[_Place] = field(default_factory=Counter)
    example: MisreadExample | None = None
    example_rank: tuple[float, str, str, int] = (math.inf, "", "", 0)

    @property
    def share(self) -> float:
        return self.misread.total() / self.occurs.total()

    def interval(self, confidence: float = 0.95) -> Interval:
        found = proportion(([self.misread[t] / n] * n for t, n in self.occurs.items()), confidence)
        assert found is not None
        return found

    def rough_low(self) -> float:
        """Wilson's lower limit, with a template as the unit. It is much quicker than `interval`."""
        n, share = len(self.occurs), self.share
        return (share + 2 / n - 2 * math.sqrt(share * (1 - share) / n + 1 / n**2)) / (1 + 4 / n)

    def peers(self, whole: "_Tally") -> float | None:
        """The rate of the other sentences, weighted by where this one occurs. None if it is mostly alone there."""
        rates = [
            # One imagined misreading, so that a few peers with none do not set the bar at zero.
            (n, (whole.misread_at[place] - self.misread_at[place] + 1) / (others + 1))
            for place, n in sorted(self.occurs_at.items())
            if (others := whole.occurs_at[place] - n)
        ]
        covered = sum(n for n, _ in rates)
        return sum(n * rate for n, rate in rates) / covered if 2 * covered > self.occurs.total() else None


_Tallies = dict[_Group, _Tally]


def misreadings(merged: Merged) -> list[Misread]:
    """For each model and kind of evidence, the ranking of forms and then that of kinds."""
    evidence = {FORMAL.name: "control"} | {
        name: "code" if method.writes_code else "answer"
        for name, method in METHODS.items()
        if method.shows_story
    }
    calls: dict[PairInfo, list[tuple[Subject, str, int, Outcome]]] = defaultdict(list)
    for subject, name, item, sample, outcome in merged.each_call():
        if name in evidence:
            calls[item].append((subject, name, sample, outcome))
    if not any(outcome.violated or outcome.missing for own in calls.values() for *_, outcome in own):
        return []
    tallies: dict[tuple[Subject, str], _Tallies] = defaultdict(lambda: defaultdict(_Tally))
    for item, own in calls.items():
        rules = told_rules(item.unpacked())
        readable: Counter[tuple[Subject, str]] = Counter()
        for subject, name, sample, outcome in own:
            kind = evidence[name]
            wrong = _mistranslated(outcome, rules) if kind == "code" else outcome.violated
            readable[subject, kind] += wrong is not None
            if wrong:
                _count_misread(tallies[subject, kind], item, (name, sample), rules, wrong)
        occurring = Counter((group, rule.operator) for rule in rules for group in _groups(rule))
        for key, replies in (+readable).items():
            for (group, operator), times in occurring.items():
                tally = tallies[key][group]
                tally.occurs[item.cluster] += replies * times
                tally.occurs_at[item.set, operator] += replies * times
    return [
        row
        for subject in merged.subjects
        for kind, control in [("answer", tallies[subject, "control"]), ("code", {})]
        for row in _ranked(subject.label, kind, tallies[subject, kind], control)
    ]


def standouts(found: list[Misread]) -> list[str]:
    """A sentence for each model on the form or kind that is furthest above its peers, if one does."""
    sentences: dict[str, str] = {}
    for row in sorted(found, key=lambda row: (row.evidence != "answer", (row.peers or 0) - row.rate.low)):
        if row.stands_out and row.example:
            what = "sentences like this one" if row.by == "form" else f"rules of this kind ({row.name})"
            sentences.setdefault(
                row.model,
                f"Judging by its {'code' if row.evidence == 'code' else 'answers'}, {row.model} misreads {what} "
                f"{percent(row.rate.value)}% of the time, against {percent(row.peers)}% for other sentences of "
                f"similar logic: {row.example.quoted}",
            )
    return [sentences[model] for model in dict.fromkeys(row.model for row in found) if model in sentences]


def _groups(rule: StoryRule) -> list[_Group]:
    return [*([("form", rule.form)] if rule.form else []), ("kind", rule.kind), _ALL]


def _mistranslated(outcome: Outcome, rules: list[StoryRule]) -> Collection[int] | None:
    if outcome.missing is None:
        return None
    return {rule.constraint for rule in rules if rule.line in outcome.missing}


def _count_misread(
    tallies: _Tallies, item: PairInfo, call: tuple[str, int], rules: list[StoryRule], wrong: Collection[int]
) -> None:
    for rule in (rule for rule in rules if rule.constraint in wrong):
        for tally in (tallies[group] for group in _groups(rule)):
            tally.misread[item.cluster] += 1
            tally.misread_at[item.set, rule.operator] += 1
            # The clearest example is a reply with little else wrong. Ties must not depend on the runs' order.
            if (rank := (len(wrong), item.id, *call)) < tally.example_rank:
                tally.example = MisreadExample(item.id, *call, rule.sentence, rule.code)
                tally.example_rank = rank


def _ranked(model: str, evidence: str, tallies: _Tallies, on_code: _Tallies) -> Iterator[Misread]:
    """The forms and then the kinds: first those that stand out, and then by the low end of their interval."""
    whole = tallies[_ALL]
    # One kind alone, as in a model's stories of `sat`, makes no ranking.
    if not whole.misread or len(tallies) <= 2:
        return
    level = corrected(len(tallies) - 1)
    as_code = {group: tally.share for group, tally in on_code.items()}

    def stands_out(group: _Group) -> bool:
        tally = tallies[group]
        bar = max(tally.peers(whole) or 1, as_code.get(group, 0))
        return tally.share > _STANDS_OUT * bar and tally.rough_low() > bar and tally.interval(level).low > bar

    def row(group: _Group) -> Misread:
        tally = tallies[group]
        return Misread(
            model,
            evidence,
            *group,
            occurs=tally.occurs.total(),
            misread=tally.misread.total(),
            rate=tally.interval(),
            overall=whole.share,
            peers=tally.peers(whole),
            as_code=as_code.get(group),
            stands_out=group in outstanding,
            example=tally.example,
        )

    outstanding = set(filter(stands_out, tallies))
    for by in ("form", "kind"):
        groups = [group for group in tallies if group[0] == by and (by == "kind" or tallies[group].misread)]
        groups.sort(key=lambda group: (group not in outstanding, -tallies[group].rough_low(), group))
        rows = map(row, groups[:MOST_FORMS])
        yield from sorted(rows, key=lambda row: (not row.stands_out, -row.rate.low, -row.rate.value))
