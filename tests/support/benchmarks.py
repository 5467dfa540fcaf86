"""Tiny benchmarks in the layouts of the real ones."""

import json

_BLOCKS = """(define (domain towers) (:requirements :strips)
(:predicates (free ?b) (low ?b) (idle) (held ?b) (on ?b ?c))
(:action pick-up :parameters (?b) :precondition (and (idle) (free ?b) (low ?b))
 :effect (and (held ?b) (not (idle)) (not (free ?b)) (not (low ?b))))
(:action put-down :parameters (?b) :precondition (held ?b)
 :effect (and (idle) (free ?b) (low ?b) (not (held ?b))))
(:action stack :parameters (?b ?c) :precondition (and (held ?b) (free ?c))
 :effect (and (idle) (free ?b) (on ?b ?c) (not (held ?b)) (not (free ?c))))
(:action unstack :parameters (?b ?c) :precondition (and (idle) (free ?b) (on ?b ?c))
 :effect (and (held ?b) (free ?c) (not (idle)) (not (free ?b)) (not (on ?b ?c)))))"""
_PROBLEM = """(define (problem swap) (:domain towers) (:objects a b)
(:init (idle) (on a b) (low b) (free a)) (:goal (and (on b a))))"""
_QUERY = """Rules of the blocks.

[STATEMENT]
An example.

My plan is as follows:

[PLAN]
pick up the gold block
[PLAN END]

[STATEMENT]
Task {}: red is on blue, and blue should be on red.

My plan is as follows:

[PLAN]"""
PLAN = """unstack the red block from on top of the blue block
put down the red block
pick up the blue block
stack the blue block on top of the red block"""

CALENDAR = {"golden_plan": "It is Monday, 9:00 - 9:30 "}
TRIP = {"cities": "Oslo**Riga", "durations": "3**2"}
TRIP_PLAN = "2 European cities for 4 days:\nDay 1-3: Oslo.\nDay 3: Fly from Oslo to Riga.\nDay 3-4: Riga."
MEETING = {
    "constraints": [
        ["Quay", "9:00AM"],
        ["Ada", "Park", "10:00AM to 11:00AM", 60],
        ["Bo", "Quay", "9:00AM to 1:00PM", 30],
    ],
    "dist_matrix": {"Quay": {"Park": 20}, "Park": {"Quay": 90}},
    "golden_plan": [
        "You start at Quay at 9:00AM.",
        "You meet Bo for 30 minutes from 9:00AM to 9:30AM.",
        "You travel to Park in 20 minutes and arrive at 9:50AM.",
        "You wait until 10:00AM.",
        "You meet Ada for 60 minutes from 10:00AM to 11:00AM.",
    ],
}


def write(path, data):
    """`data` as JSON, or as JSON Lines when the name says so."""
    path.parent.mkdir(parents=True, exist_ok=True)
    lines = data if path.suffix == ".jsonl" else [data]
    path.write_text("".join(json.dumps(line) + "\n" for line in lines), encoding="utf-8")
    return path


def planbench(checkout, ids=(2, 3, 4)):
    root = checkout / "plan-bench"
    instances = [{"instance_id": id, "query": _QUERY.format(id)} for id in ids]
    write(root / "prompts/blocksworld/task_1_plan_generation.json", {"instances": instances})
    problems = root / "instances/blocksworld/generated_basic"
    problems.mkdir(parents=True)
    (problems.parent / "generated_domain.pddl").write_text(_BLOCKS)
    for id in ids:
        (problems / f"instance-{id}.pddl").write_text(_PROBLEM)
    return checkout


def natural_plan(checkout, count=1):
    for task, record in [
        ("calendar_scheduling", CALENDAR),
        ("meeting_planning", MEETING),
        ("trip_planning", TRIP),
    ]:
        ids = [f"{task}_example_{n}" for n in range(count)]
        records = {
            id: {**record, "prompt_5shot": f"Five, {id}.", "prompt_0shot": f"None, {id}."} for id in ids
        }
        write(checkout / "data" / f"{task}.json", records)
    return checkout


def sums(count):
    """Questions in GSM8K's layout. The answer to question `n` is `n + 10`."""
    question = "Mira keeps {} marbles inside her wooden drawer and finds ten more. How many are there?"
    return [{"question": question.format(n), "answer": f"Add them.\n#### {n + 10}"} for n in range(count)]
