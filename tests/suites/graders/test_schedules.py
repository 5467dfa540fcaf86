"""NATURAL PLAN's rules, quirks included."""

import pytest
from support import benchmarks
from support.benchmarks import MEETING, TRIP_PLAN

from concretize.puzzles.methods import ABSTRACT, NATURAL
from concretize.suites.benchmarks.natural_plan import SUITE
from concretize.suites.items import Selection

DAY = " ".join(MEETING["golden_plan"])


@pytest.fixture
def items(tmp_path):
    return {item.domain: item for item in SUITE.load(Selection(str(benchmarks.natural_plan(tmp_path))))}


@pytest.mark.parametrize(
    ("domain", "reply", "official", "lenient"),
    [
        ("calendar", "**Monday, 9:00 - 9:30**", True, True),
        ("calendar", "Monday, 9:15 - 9:30", True, True),
        ("calendar", "monday, 9:00 - 9:30", False, False),
        ("calendar", "Not Friday, 9:00 - 9:30 but Monday, 9:00 - 9:30", False, False),
        ("calendar", "Monday, 09:00\u201309:30", False, True),
        ("calendar", "Monday from 9:00 to 9:30 AM", False, True),
        ("calendar", "Monday, 9:00 PM - 9:30 PM", False, False),
        ("meeting", f"SOLUTION: {DAY}", True, True),
        ("meeting", f"SOLUTION:\nHere is the day.\n```text\n{DAY}\n```", False, True),
        ("meeting", "\n".join(f"> '{step}'" for step in MEETING["golden_plan"]), False, True),
        ("meeting", f"{DAY} That is all.", True, True),
        ("meeting", DAY.replace("in 20 minutes", "in 999 minutes"), True, True),
        ("meeting", f"**SOLUTION:**\n{DAY}", False, True),
        ("meeting", DAY.replace("You wait until 10:00AM. ", ""), False, False),
        ("meeting", DAY.replace("until 10:00AM", "until 10:01AM"), False, False),
        ("meeting", DAY.replace("You wait", "You wait until 9:50AM. You wait"), False, False),
        ("meeting", "You meet Bo for 30 minutes. You meet Bo for 30 minutes.", False, False),
        ("meeting", DAY.replace("to Park", "to Atlantis"), False, False),
        ("meeting", DAY.replace("Bo", "Nobody"), False, False),
        ("meeting", "You travel far. You wait. You meet.", False, False),
        ("trip", TRIP_PLAN, True, True),
        ("trip", TRIP_PLAN + "\nDay 4: Fly from Riga to Oslo.\nDay 4-9: Oslo.", True, True),
        ("trip", TRIP_PLAN.replace("Day 3:", "Day 2:"), False, False),
        ("trip", TRIP_PLAN.replace("-", "\u2013"), False, True),
        ("trip", "Day 1-4: Oslo.", False, False),
    ],
)
def test_rules(items, domain, reply, official, lenient):
    verdict = SUITE.judge(items[domain], reply, NATURAL)
    assert (verdict.correct, verdict.lenient) == (official, lenient)


@pytest.mark.parametrize(
    ("domain", "plan"), [("calendar", "Monday, 9:00 - 9:30"), ("meeting", DAY), ("trip", TRIP_PLAN)]
)
def test_abstract_reads_the_solution_alone(items, domain, plan):
    formal = "Abstract CSP Problem:\nBusy on Friday, 9:00 - 9:30. Day 2: from Rome to Bern.\n"
    assert SUITE.judge(items[domain], f"{formal}**SOLUTION:** {plan}", ABSTRACT).correct
    assert not SUITE.judge(items[domain], f"Abstract CSP Problem:\n{plan}\nSOLUTION: none", ABSTRACT).correct
    assert not SUITE.judge(items[domain], f"Abstract CSP Problem:\n{plan}", ABSTRACT).correct
