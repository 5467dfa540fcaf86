"""Checks a plan against a PDDL domain and problem with unified-planning, where PlanBench runs VAL."""

import functools
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from concretize.core.errors import InputError
from concretize.core.files import read_text

Step = tuple[str, ...]

# unified-planning keeps its expressions in one table for the whole process.
_LOCK = threading.Lock()


@dataclass(frozen=True)
class Task:
    domain_file: Path
    problem_file: Path


@functools.lru_cache(maxsize=2048)
def _parse(domain: str, problem: str) -> Any:
    from unified_planning.io import PDDLReader

    return PDDLReader().parse_problem_string(domain.lower(), problem.lower())


def _problem(task: Task) -> Any:
    domain, problem = read_text(task.domain_file), read_text(task.problem_file)
    try:
        return _parse(domain, problem)
    except Exception as error:  # the reader raises pyparsing's, its own and built-in errors
        reason = " ".join(str(error).split())[:120]
        raise InputError(
            f"{task.problem_file}: is not a PDDL problem of {task.domain_file} ({reason}); restore both files"
        ) from None


def fault(task: Task, plan: Sequence[Step]) -> str | None:
    """Why `plan` does not solve `task`, or None when it does. A step is an action's name and its objects."""
    from unified_planning.engines.sequential_simulator import UPSequentialSimulator
    from unified_planning.exceptions import UPInvalidActionError

    with _LOCK:
        problem = _problem(task)
        simulator = UPSequentialSimulator(problem)
        state = simulator.get_initial_state()
        for number, (name, *objects) in enumerate(plan, start=1):
            if not problem.has_action(name) or len(problem.action(name).parameters) != len(objects):
                return f"step {number} is not an action of the domain"
            if not all(map(problem.has_object, objects)):
                return f"step {number} names an object that is not in the problem"
            try:
                state = simulator.apply(state, problem.action(name), list(map(problem.object, objects)))
            except UPInvalidActionError:  # a precondition that no action changes, such as a place's city
                state = None
            if state is None:
                return f"the preconditions of step {number} do not hold"
        return None if simulator.is_goal(state) else "the plan does not reach the goal"
