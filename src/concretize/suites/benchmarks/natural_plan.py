"""NATURAL PLAN (Zheng et al. 2024): finding a time for a meeting, meeting friends, and planning a trip."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from concretize.core.errors import InputError
from concretize.core.files import read_json
from concretize.puzzles.methods import Method
from concretize.suites.graders import schedules
from concretize.suites.graders.schedules import Calendar, Friend, Meetings, Trip, minutes
from concretize.suites.graders.sections import FORMAL_LABEL, final_section
from concretize.suites.items import Item, Published, Selection, Suite, SuiteGrade
from concretize.suites.selection import select_domains

_MISSING = "clone github.com/google-deepmind/natural-plan and give that folder as --data"
_TASKS = {"calendar_scheduling": "calendar", "meeting_planning": "meeting", "trip_planning": "trip"}
_LABEL = "SOLUTION:"
# The zero-shot prompts show no solution, and the scorers read only one layout.
_LAYOUTS = {
    "calendar": "Write the time on a 24-hour clock, laid out like this: Friday, 13:00 - 13:30",
    "meeting": (
        "Write the plan in these four kinds of sentence alone: 'You start at PLACE at 9:00AM.' "
        "'You travel to PLACE in N minutes and arrive at TIME.' 'You wait until TIME.' "
        "'You meet NAME for N minutes from TIME to TIME.'"
    ),
    "trip": (
        "Write the plan as lines that alternate between a stay, 'Day 1-4: Visit CITY for 4 days.', "
        "and a flight, 'Day 4: Fly from CITY to CITY.' The day of a flight counts for both cities."
    ),
}
_ABSTRACT = (
    "Before you answer, restate this last task as a constraint problem. Under the label "
    f"'{FORMAL_LABEL}', give its variables, the values that each may take, every constraint, and what is "
    "to be optimised, if anything. Solve that problem. "
    f"Then write the label '{_LABEL}' and, after it, nothing but your solution."
)


def _key(domain: str, record: dict[str, Any]) -> Calendar | Meetings | Trip:
    if domain == "calendar":
        return Calendar.of(record["golden_plan"])
    if domain == "trip":
        cities, days = str(record["cities"]).split("**"), str(record["durations"]).split("**")
        return Trip(tuple((city, int(stay)) for city, stay in zip(cities, days, strict=True) if city))
    (place, start), *people = record["constraints"]
    friends = {}
    for name, where, window, needs in people:
        arrives, leaves = (minutes(time.strip()) for time in window.split("to"))
        friends[name] = Friend(where, arrives, leaves, int(needs))
    travel = {a: {b: int(time) for b, time in row.items()} for a, row in record["dist_matrix"].items()}
    if not isinstance(record["golden_plan"], list):
        raise ValueError("golden_plan is not a list of sentences")
    return Meetings(place, minutes(start), friends, travel, tuple(map(str, record["golden_plan"])))


def _domain(record: dict[str, Any]) -> str:
    return "meeting" if "dist_matrix" in record else "trip" if "cities" in record else "calendar"


def _item(path: Path, id: str, record: dict[str, Any], shots: int) -> Item:
    try:
        question, key = record[f"prompt_{shots}shot"], _key(_domain(record), record)
        if not isinstance(question, str):
            raise ValueError("its prompt is not text")
    except (KeyError, ValueError, TypeError, AttributeError) as error:
        fault = f"has no {error}" if isinstance(error, KeyError) else f"is damaged ({error})"
        raise InputError(f"{path}, {id}: {fault}; restore the benchmark's own file") from None
    return Item(id, _domain(record), question, key, shots)


def _files(data: Path, wanted: list[str], every: bool) -> list[Path]:
    if not data.is_dir() and data.exists():
        return [data]
    folder = data / "data" if (data / "data").is_dir() else data
    files = [folder / f"{task}.json" for task, domain in _TASKS.items() if domain in wanted]
    absent = [file for file in files if not file.is_file()]
    if absent == files or (absent and every):
        raise InputError(f"{absent[0]}: does not exist; {_MISSING}")
    return [file for file in files if file not in absent]


def _records(data: Path, selection: Selection) -> Iterator[tuple[Path, str, dict[str, Any]]]:
    wanted = select_domains(selection.domains, _TASKS.values(), _TASKS.values(), _TASKS)
    for path in _files(data, wanted, every=bool(selection.domains)):
        records = read_json(path)
        if not isinstance(records, dict) or not all(isinstance(each, dict) for each in records.values()):
            raise InputError(f"{path}: is not a file of NATURAL PLAN's examples; {_MISSING}")
        yield from ((path, id, record) for id, record in records.items() if _domain(record) in wanted)


def _load(selection: Selection) -> Iterator[Item]:
    if selection.data is None:
        raise InputError(f"natural-plan needs its files: {_MISSING}")
    for path, id, record in _records(Path(selection.data), selection):
        yield _item(path, id, record, 0 if selection.shots == 0 else 5)


def _published(replies: Path, selection: Selection) -> Iterator[Published]:
    for path, id, record in _records(replies, selection):
        names = [name for name in record if name.startswith("pred_")]
        if not names or not all(isinstance(record[name], str | None) for name in names):
            raise InputError(f"{path}, {id}: has no text in 'pred_5shot_pro'; put the reply there")
        for name in names:
            yield Published(_item(path, id, record, 0 if "_0shot" in name else 5), name, record[name])


def _prompt(item: Item, method: Method) -> str:
    if not method.writes_code:
        return item.question if item.shots else f"{item.question}\n\n{_LAYOUTS[item.domain]}"
    layout = "Lay it out exactly as the solutions above are." if item.shots else _LAYOUTS[item.domain]
    return f"{item.question}\n\n{_ABSTRACT} {layout}"


def _judge(item: Item, text: str, method: Method) -> SuiteGrade:
    final = final_section(text, _LABEL, lambda part: item.key.judge(schedules.plain(part)).answer)
    verdict: SuiteGrade = item.key.judge(final if method.writes_code else text)
    return replace(verdict, lenient=item.key.judge(schedules.plain(final)).correct)


SUITE = Suite(
    "NATURAL PLAN",
    _load,
    _prompt,
    _judge,
    _published,
    shots=(5, 0),
    paper={"calendar": 1000, "meeting": 1000, "trip": 1600},
)
