"""`concretize suite` as a function."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any, Literal, TypedDict, Unpack, overload

from concretize.api.plan import Plan, plan_for
from concretize.api.report import Report, write_report
from concretize.core.errors import InputError, require_extra
from concretize.core.files import PathLike, locked
from concretize.core.records import write_records
from concretize.core.runs import JOURNAL, LOCK, RESULTS, Manifest, earlier_manifest, write_manifest
from concretize.models.caller import Caller
from concretize.models.settings import Limits, Model, as_model
from concretize.models.sync import run_blocking
from concretize.runs.grid import Grid, read_methods
from concretize.runs.results import Results
from concretize.runs.shards import read_shard
from concretize.suites import benchmarks, replies, runner
from concretize.suites.items import METHODS, Item, Selection, Suite
from concretize.suites.records import KIND, SuiteDetails
from concretize.suites.selection import select_problems

Models = str | Model | Sequence[str | Model]


class SuiteOptions(TypedDict, total=False):
    data: PathLike | None
    replies: PathLike | None
    trained_from: str | None
    domain: str | Sequence[str] | None
    n: int | None
    shuffle: bool
    seed: int
    shots: int | None
    triggers: PathLike | None
    typos: int | None
    methods: str | Sequence[str] | None
    samples: int
    shard: str | None
    limits: Limits | None


@overload
def suite(
    name: str, models: Models, *, output: PathLike, dry_run: Literal[True], **options: Unpack[SuiteOptions]
) -> Plan: ...
@overload
def suite(
    name: str,
    models: Models = (),
    *,
    output: PathLike,
    dry_run: Literal[False] = False,
    **options: Unpack[SuiteOptions],
) -> Report: ...
@overload
def suite(
    name: str, models: Models = (), *, output: PathLike, dry_run: bool, **options: Unpack[SuiteOptions]
) -> Report | Plan: ...
def suite(
    name: str,
    models: Models = (),
    *,
    output: PathLike,
    dry_run: bool = False,
    **options: Unpack[SuiteOptions],
) -> Report | Plan:
    """Run a public benchmark on `models`, or score a file of `replies`, and write the report.

    Args:
        name: `planbench`, `natural-plan`, `catattack` or `typos`.
        models: One or more names or `Model`s. The temperature is 0 unless a `Model` sets it.
        output: The run folder. Calling again continues it, and may add models, methods or questions.
        dry_run: Return a `Plan`, and call and write nothing.
        data: The benchmark's checkout or file, or `hf/OWNER/NAME`. By default the Hub, where it is there.
        replies: A result file to score, in place of `models`.
        trained_from: With `replies`, the model that their author was trained from.
        domain: The parts of the benchmark to run, or `all`.
        n: Run the first `n` problems of each domain.
        shuffle: Draw the `n` problems at random instead.
        seed: For `shuffle` and for random typos. By default 0.
        shots: Worked examples in the prompt. By default the benchmark's official number.
        triggers: For `catattack`, a file of sentences to put after each problem.
        typos: For `typos`, the random typos to make in each question; 0 says that it has them already.
        methods: Of `natural` and `abstract`. By default both.
        samples: Replies for each question and method. By default 1.
        shard: `I/N`, to do one part of the problems. `write_report` merges the parts.
        limits: Concurrency, retries and budgets.

    Raises:
        InputError: For bad input, missing data, or a folder that was made from other questions.
        ModelError: When no call to a model can succeed.
        Unfinished: When calls are left. Its `result` is the report so far, if there is one.
    """
    if unknown := sorted(options.keys() - SuiteOptions.__annotations__.keys()):
        raise InputError(f"'{unknown[0]}' is not an option of suite; a model's settings go in a Model")
    benchmark, file = benchmarks.find(name), options.get("replies")
    listed = [models] if isinstance(models, str | os.PathLike | Model) else models
    if bool(listed) == (file is not None):
        raise InputError(
            "give either --model, to run the benchmark, or --replies FILE, to score a result file"
        )
    selection = _selection(name, benchmark, options)
    require_extra("suites", name, *benchmark.needs)
    details = SuiteDetails(
        suite=name, title=benchmark.title, shots=benchmark.shots[0], paper=dict(benchmark.paper)
    )
    if file is not None:
        if dry_run or options.get("shard") or options.get("methods") or options.get("samples", 1) != 1:
            raise InputError(
                "--replies calls no model; leave out --dry-run, --shard, --methods and --samples"
            )
        return _score(Path(output), benchmark, Path(file), selection, details, options)
    if options.get("trained_from"):
        raise InputError("'trained_from' goes with 'replies'; for a model that is run, set it in its Model")
    methods = read_methods(options.get("methods") or METHODS, METHODS)
    grid = Grid(tuple(as_model(model, temperature=0) for model in listed), methods, options.get("samples", 1))
    caller = Caller(Path(output) / JOURNAL, options.get("limits"), dry_run=dry_run)
    caller.check(*grid.models)
    items = _chosen(name, list(benchmark.load(selection)), options)
    with nullcontext() if dry_run else locked(Path(output) / LOCK, Path(output)):
        results = _ask(Path(output), caller, benchmark, items, grid)
        if dry_run:
            return _plan(benchmark, items, grid, caller.deferred)
        if not results:
            caller.finish()
        shard = read_shard(options.get("shard"))
        now = grid.manifest(caller, KIND, {}, shard=shard, details=details.model_dump(exclude_none=True))
        report = _save(Path(output), items, results, now)
    caller.finish(report)
    return report


def _selection(name: str, benchmark: Suite, options: SuiteOptions) -> Selection:
    given: dict[str, Any] = {option: value for option, value in options.items() if value is not None}
    for option, flag, least in (("n", "-n", 1), ("typos", "--typos", 0)):
        if option in given and (type(given[option]) is not int or given[option] < least):
            raise InputError(f"{flag} {given[option]!r}: give a whole number of at least {least}")
    if foreign := sorted({"triggers", "typos"} & given.keys() - set(benchmark.options)):
        raise InputError(f"--{foreign[0]} is not an option of {name}; leave it out")
    if given.get("shots", benchmark.shots[0]) not in benchmark.shots:
        raise InputError(f"--shots {given['shots']!r}: {name} has {' or '.join(map(str, benchmark.shots))}")
    domain = given.get("domain", ())
    names = (domain if isinstance(domain, str) else ",".join(domain)).split(",")
    return Selection(
        data=os.fspath(given["data"]) if "data" in given else None,
        domains=tuple(filter(None, map(str.strip, names))),
        shots=given.get("shots"),
        seed=given.get("seed", 0),
        triggers=Path(given["triggers"]) if "triggers" in given else None,
        typos=given.get("typos"),
    )


def _problems(items: Iterable[Item], options: SuiteOptions) -> set[tuple[str, str]]:
    shuffle = options.get("seed", 0) if options.get("shuffle") else None
    return select_problems(items, options.get("n"), shuffle, read_shard(options.get("shard")))


def _chosen(name: str, items: list[Item], options: SuiteOptions) -> list[Item]:
    if not items:
        raise InputError(f"{options.get('data')}: has no problem of {name} in this --domain; give other data")
    if twice := [
        key for key, count in Counter((i.id, i.about()["item"]) for i in items).items() if count > 1
    ]:
        raise InputError(f"{options.get('data')}: has the problem {twice[0][0]!r} twice; remove one")
    problems = _problems(items, options)
    return [item for item in items if (item.domain, item.id) in problems]


def _ask(run: Path, caller: Caller, benchmark: Suite, items: list[Item], grid: Grid) -> Results:
    async def work() -> Results:
        async with caller:
            return await runner.ask(caller, benchmark, items, grid)

    if (earlier := earlier_manifest(run, KIND)) and earlier.details.get("replies"):
        raise InputError(f"{run}: holds the scores of a result file; choose another folder with -o")
    runner.refuse_other_questions(run, items)
    # A scorer that cannot work says so before any call is paid for.
    benchmark.judge(items[0], "Final Answer: 0", "natural")
    return run_blocking(work())


def _save(run: Path, items: list[Item], results: Results, now: Manifest) -> Report:
    runner.write_questions(run, items)
    results.save(run, now, earlier_manifest(run, KIND))
    return write_report(run)


def _plan(benchmark: Suite, items: list[Item], grid: Grid, calls: int) -> Plan:
    factors = f"{len(items):,} questions x {len(grid.models)} models x {len(grid.methods)} methods"
    sets = Counter(domain for domain, _ in dict.fromkeys((item.domain, item.id) for item in items))
    notes = [f"  of {len(items) * grid.calls_each:,} ({factors} x {grid.samples} samples)"]
    return plan_for(benchmark.prompt(items[-1], grid.methods[-1]), calls, sets, notes)


def _score(
    run: Path,
    benchmark: Suite,
    file: Path,
    selection: Selection,
    details: SuiteDetails,
    options: SuiteOptions,
) -> Report:
    found = replies.read_replies(benchmark, file, selection)
    problems = _problems((each.item for each in found), options)
    found = [each for each in found if (each.item.domain, each.item.id) in problems]
    with locked(run / LOCK, run):
        earlier = earlier_manifest(run, KIND)
        if (earlier and not earlier.details.get("replies")) or (run / JOURNAL).exists():
            raise InputError(f"{run}: holds a model's own run; choose another folder with -o")
        rows = list(replies.scored(benchmark, found))
        manifest = Manifest(
            kind=KIND,
            models=replies.models_of(found, file, options.get("trained_from")),
            methods=list(dict.fromkeys(row.method for row in rows)),
            samples=max(row.sample for row in rows) + 1,
            details={**details.model_dump(), "replies": file.resolve().name},
        )
        write_manifest(run, manifest)
        runner.write_questions(run, (each.item for each in found))
        write_records(run / RESULTS, rows)
        return write_report(run)
