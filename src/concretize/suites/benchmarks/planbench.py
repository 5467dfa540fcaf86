"""PlanBench's plan generation (Valmeekam et al. 2023). Any plan that the PDDL accepts is correct."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from pydantic import AliasChoices, BaseModel, Field

from concretize.core.errors import InputError
from concretize.core.files import read_json
from concretize.core.validation import validated
from concretize.puzzles.methods import Method
from concretize.suites.graders import pddl, plans, plans_lenient
from concretize.suites.graders.sections import FORMAL_LABEL, final_section, is_labelled
from concretize.suites.items import Item, Published, Selection, Suite, SuiteGrade
from concretize.suites.selection import select_domains


@dataclass(frozen=True)
class _Domain:
    problems: str
    vocabulary: plans.Vocabulary | None
    phrases: str


_BLOCKS = (
    "'pick up the X block', 'put down the X block', 'stack the X block on top of the Y block', "
    "'unstack the X block from on top of the Y block'"
)
_MYSTERY = (
    "'attack object X', 'succumb object X', 'overcome object X from object Y', 'feast object X from object Y'"
)
_LOGISTICS = (
    "'load PACKAGE into VEHICLE at LOCATION', 'unload PACKAGE from VEHICLE at LOCATION', "
    "'drive TRUCK from LOCATION to LOCATION in CITY', 'fly AIRPLANE from LOCATION to LOCATION'"
)
_DOMAINS = {
    "blocksworld": _Domain("blocksworld/generated_basic", plans.BLOCKS, _BLOCKS),
    "mystery_blocksworld": _Domain("blocksworld/mystery/generated_basic", plans.MYSTERY, _MYSTERY),
    "logistics": _Domain("logistics/generated_basic", None, _LOGISTICS),
    "blocksworld_3": _Domain("blocksworld/generated_basic_3", plans.BLOCKS, _BLOCKS),
}
_MISSING = "clone github.com/karthikv792/LLMs-Planning and give that folder as --data"
_LABEL = "My Plan:"
_ABSTRACT = (
    "Before you plan, restate the last statement as a constraint problem. Under the label "
    f"'{FORMAL_LABEL}', give its objects, each action's preconditions and effects, the initial state and the "
    f"goal, all in symbols. Solve that problem. Then write the label '{_LABEL}' and, after it, nothing but "
    "the plan."
)


class _Instance(BaseModel):
    instance_id: int
    query: str = ""
    llm_raw_response: str | None = None
    verdict: bool | None = Field(None, validation_alias=AliasChoices("llm_correct", "correct"))


class _File(BaseModel):
    instances: list[_Instance]
    task: str = "t1"
    domain: str = ""
    engine: str | None = None
    prompt_type: str = "oneshot"


def _read(path: Path) -> _File:
    file = validated(_File, read_json(path), str(path))
    if not re.fullmatch(r"t1|task_1_.*", file.task) or re.search(
        "pddl|state_tracking", file.task + path.stem
    ):
        raise InputError(f"{path}: is another of PlanBench's tasks; give a task_1_plan_generation file")
    return file


def _asked(selection: Selection, default: list[str]) -> list[str]:
    known = list(_DOMAINS)[:3] if "all" in selection.domains else _DOMAINS
    return select_domains(selection.domains, known, default, {"mystery": "mystery_blocksworld"})


def _named_domain(path: Path, file: _File) -> str:
    """A file's domain. A folder's name comes before the header, which is not always right."""
    folder = path.resolve().parent
    above = folder.parent
    if above.parent.name == "results" and re.search("blocksworld|logistics", above.name):
        return above.name
    known = [name for name in (folder.name, above.name) if name in _DOMAINS]
    return known[0] if known else file.domain.removesuffix("_zero_shot")


def _domain_of(path: Path, file: _File, selection: Selection) -> str:
    named, asked = _named_domain(path, file), _asked(selection, list(_DOMAINS))
    if not named and len(asked) == 1:
        return asked[0]
    if not named:
        raise InputError(f"{path}: does not name its domain; give one --domain")
    if named not in asked:
        raise InputError(f"{path}: is of the domain {named}; give a file of {' or '.join(asked)}")
    return named


def _root(data: Path) -> Path:
    """The folder with `instances` in it: `data`, its `plan-bench`, or one above."""
    if data.exists():
        for folder in (data, data / "plan-bench", *data.resolve().parents):
            if any((folder / "instances" / name).is_dir() for name in ("blocksworld", "logistics")):
                return folder
    raise InputError(f"{data}: PlanBench's PDDL files are not there; {_MISSING}")


def _item(root: Path, domain: str, instance: _Instance, question: str, shots: int) -> Item:
    folder = root / "instances" / _DOMAINS[domain].problems
    task = pddl.Task(
        folder.parent / "generated_domain.pddl", folder / f"instance-{instance.instance_id}.pddl"
    )
    for path in (task.domain_file, task.problem_file):
        if not path.is_file():
            raise InputError(f"{path}: does not exist; {_MISSING}")
    return Item(str(instance.instance_id), domain, question, task, shots)


def _without_example(query: str) -> str:
    rules, *statements = query.split("[STATEMENT]")
    statement = statements[-1].partition("My plan is as follows")[0].rstrip()
    return f"{rules}[STATEMENT]{statement}\n\nGive a plan that reaches my goal."


def _prompted(root: Path, path: Path, domain: str | None, selection: Selection) -> Iterator[Item]:
    if not path.is_file():
        raise InputError(f"{path}: does not exist; {_MISSING}")
    file = _read(path)
    domain = domain or _domain_of(path, file, selection)
    for instance in file.instances:
        question, shots = instance.query, instance.query.count("[STATEMENT]") - 1
        if shots < (selection.shots or 0):
            raise InputError(
                f"{path}, instance {instance.instance_id}: 'query' lacks a [STATEMENT]; {_MISSING}"
            )
        if selection.shots == 0 and shots:
            question, shots = _without_example(question), 0
        yield _item(root, domain, instance, question, shots)


def _load(selection: Selection) -> Iterator[Item]:
    if selection.data is None:
        raise InputError(f"planbench needs its files: {_MISSING}")
    data = Path(selection.data)
    root = _root(data)
    if not data.is_dir():
        yield from _prompted(root, data, None, selection)
        return
    for domain in _asked(selection, [data.name if data.name in _DOMAINS else "blocksworld"]):
        yield from _prompted(
            root, root / "prompts" / domain / "task_1_plan_generation.json", domain, selection
        )


def _published(path: Path, selection: Selection) -> Iterator[Published]:
    file = _read(path)
    if not any(instance.llm_raw_response is not None for instance in file.instances):
        raise InputError(f"{path}: has no 'llm_raw_response'; give one of PlanBench's result files")
    root, domain = _root(Path(selection.data or path)), _domain_of(path, file, selection)
    for instance in file.instances:
        item = _item(root, domain, instance, instance.query, 0 if "zero" in file.prompt_type else 1)
        yield Published(item, file.engine or path.stem, instance.llm_raw_response or None, instance.verdict)


def _prompt(item: Item, method: Method) -> str:
    layout = f"Put one action on each line, in these words: {_DOMAINS[item.domain].phrases}."
    if not method.writes_code:
        return item.question if item.shots else f"{item.question}\n\n{layout}"
    return f"{item.question}\n\n{_ABSTRACT} {layout}"


def _judge(item: Item, text: str, method: Method) -> SuiteGrade:
    vocabulary = _DOMAINS[item.domain].vocabulary
    read = plans.read_plan
    if method.writes_code:
        read = plans.read_plan if is_labelled(text) else plans.read_last_run
        section = final_section(
            text,
            _LABEL,
            lambda part: plans.read_plan(part, vocabulary) or plans_lenient.read_plan(part, vocabulary),
        )
        text = re.split(r"(?i)\[plan end\]", section)[0]
    plan, lenient = read(text, vocabulary), plans_lenient.read_plan(text, vocabulary)
    fault = pddl.fault(item.key, plan)
    lenient_fault = fault if lenient == plan else pddl.fault(item.key, lenient)
    answer = "\n".join(f"({' '.join(step)})" for step in plan)
    notes = [
        fault if plan else None,
        "the lenient reader finds a valid plan" if fault and not lenient_fault else None,
    ]
    return SuiteGrade(not fault, answer or None, not lenient_fault, "; ".join(filter(None, notes)) or None)


SUITE = Suite(
    "PlanBench",
    _load,
    _prompt,
    _judge,
    _published,
    shots=(1, 0),
    paper={"blocksworld": 500},
    needs=("unified_planning",),
)
