"""NATURAL PLAN's three scoring rules, with their quirks.

The one departure: where the official script crashes on an unknown place or person, the replay stops there,
as it does at any other broken step.
"""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise

from concretize.puzzles.parse_answer.labels import untagged
from concretize.suites.graders.markup import without_markup
from concretize.suites.items import SuiteGrade

_SLOT = re.compile(r"(?<![A-Za-z])([A-Za-z]+), ([0-9]{1,9}):([0-9]+) - ([0-9]{1,9}):([0-9]+)")
_CLOCK = r"(\d\d?):(\d\d)(?: ?([AP]M))?"
_SPOKEN_SLOT = re.compile(
    rf"\b([A-Z][a-z]{{2,5}}day)[,:]? (?:from |at )?{_CLOCK} ?(?:[-\u2010-\u2015]|to) ?{_CLOCK}"
)
_TOTAL = re.compile(r"European cities for (\d{1,9}) days")
_VISIT = re.compile(r"(?<!\d)\d+-(\d{1,9})")
_DAY = re.compile(r"Day (\d{1,9})")
_FLIGHT = re.compile(r"(?=from (\w+) to (\w+))")


def _slot(found: re.Match[str]) -> tuple[str, float, float]:
    day, start, start_minutes, end, end_minutes = found.groups()
    return day, int(start) + (start_minutes == "30") / 2, int(end) + (end_minutes == "30") / 2


@dataclass(frozen=True)
class Calendar:
    slot: tuple[str, float, float]

    @classmethod
    def of(cls, golden_plan: str) -> "Calendar":
        if not (found := _SLOT.search(golden_plan)):
            raise ValueError("golden_plan names no time")
        return cls(_slot(found))

    def judge(self, text: str) -> SuiteGrade:
        found = _SLOT.search(text)
        return SuiteGrade(_slot(found) == self.slot, found[0]) if found else SuiteGrade(False, None)


def minutes(clock: str) -> int:
    """Minutes after midnight of a time such as 3:45PM."""
    time = datetime.strptime(clock, "%I:%M%p")
    return time.hour * 60 + time.minute


@dataclass(frozen=True)
class Friend:
    place: str
    arrives: int
    leaves: int
    needs: int


def _between(sentence: str, before: str, after: str) -> str:
    return sentence.split(before)[1].split(after)[0].strip()


@dataclass(frozen=True)
class Meetings:
    place: str
    start: int
    friends: Mapping[str, Friend]
    travel: Mapping[str, Mapping[str, int]]
    golden_plan: tuple[str, ...]

    def judge(self, text: str) -> SuiteGrade:
        plan = text.split("SOLUTION:")[1] if "SOLUTION:" in text else text
        sentences = [sentence.strip() for sentence in plan.split(".") if sentence.strip()]
        met, best = self._replay(sentences), self._replay(self.golden_plan)
        readable = bool(sentences) and sentences[0].startswith("You ")
        return SuiteGrade(
            len(met) == len(best),
            f"meets {', '.join(met) or 'nobody'}" if readable else None,
            note=f"meets {len(met)} where the golden plan meets {len(best)}" if readable else None,
        )

    def _replay(self, sentences: Iterable[str]) -> list[str]:
        """Who is met before the first broken step."""
        met: list[str] = []
        place, now = self.place, self.start
        for sentence in sentences:
            try:
                place, now = self._step(sentence.removesuffix("."), place, now, met)
            except (ValueError, LookupError):
                break
        return met

    def _step(self, sentence: str, place: str, now: int, met: list[str]) -> tuple[str, int]:
        if sentence.startswith("You start"):
            return place, now
        if sentence.startswith("You travel"):
            goal = _between(sentence, "travel to ", " in")
            return goal, now + self.travel[place][goal]
        if (
            sentence.startswith("You wait")
            and (until := minutes(_between(sentence, "wait until ", "."))) > now
        ):
            return place, until
        if sentence.startswith("You meet"):
            name = _between(sentence, "meet ", " for")
            friend = self.friends[name]
            if (
                name not in met
                and friend.place == place
                and friend.arrives <= now <= friend.leaves - friend.needs
            ):
                met.append(name)
                return place, now + friend.needs
        raise ValueError(sentence)


def _flight(line: str) -> tuple[int, str, str] | None:
    flights = list(_FLIGHT.finditer(line))
    days = _DAY.findall(line, 0, flights[-1].start()) if flights else []
    return (int(days[-1]), flights[-1][1], flights[-1][2]) if days else None


def _stays(text: str) -> list[tuple[str, int]]:
    total = end = None
    flights = []
    for line in text.split("\n"):
        if stated := _TOTAL.search(line):
            total = int(stated[1])
        if (visit := _VISIT.search(line)) and (end := int(visit[1])) == total:
            break
        if flight := _flight(line):
            flights.append(flight)
    if end is None or not flights:
        return []
    cities = [flights[0][1], *(goal for _, _, goal in flights)]
    boundaries = [1, *(day for day, _, _ in flights), end]
    return [
        (city, last - first + 1) for city, (first, last) in zip(cities, pairwise(boundaries), strict=True)
    ]


@dataclass(frozen=True)
class Trip:
    stays: tuple[tuple[str, int], ...]

    def judge(self, text: str) -> SuiteGrade:
        stays = _stays(text)
        answer = ", ".join(f"{city} {days}" for city, days in stays)
        return SuiteGrade(tuple(stays[: len(self.stays)]) == self.stays, answer or None)


def _laid_out(slot: re.Match[str]) -> str:
    """`Monday from 1:00 to 1:30 PM` as `Monday, 13:00 - 13:30`."""
    day, start, start_minutes, start_half, end, end_minutes, end_half = slot.groups()
    last = int(end) % 12 + 12 * (end_half == "PM") if end_half else int(end)
    half = start_half or end_half
    first = int(start) % 12 + 12 * (half == "PM") if half else int(start)
    first -= 12 if first > last and end_half == "PM" and not start_half else 0
    return f"{day}, {first}:{start_minutes} - {last}:{end_minutes}"


def plain(text: str) -> str:
    """`text` without the Markdown, typography and opening words that the official rules trip over."""
    text = re.sub(r"[*`]", "", re.sub(r"[\u00a0\u2009\u202f]", " ", "".join(untagged(without_markup(text)))))
    text = re.sub(r"[\"'\u2018\u201c](You [^\n]{1,200}?[AP]M\.?)[\"'\u2019\u201d]", r"\1", text)
    text = _SPOKEN_SLOT.sub(_laid_out, text[max(0, text.find("You start at ")) :])
    text = re.sub(r"[\u2010-\u2015\u2212]", "-", text)
    text = re.sub(r"(?m)^[ \t]*(?:[-•>]|\d{1,3}[.)])[ \t]+", "", text)
    text = re.sub(r"(:\d\d) ?(?:-|to) ?(?=\d\d?:\d\d(?! ?[AP]M))", r"\1 - ", text)
    text = re.sub(r"(Days? \d{1,3}) - (?=\d)", r"\1-", text)
    text = re.sub(r"(:\d\d) (?=[AP]M)", r"\1", text)
    return re.sub(r"(?<=\d[AP]M)[ \t]*\n", ".\n", text)
