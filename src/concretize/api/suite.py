"""`concretize suite` as a function."""

import os
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Literal, Unpack, overload

from concretize.api.plan import Plan, factors_of, plan_for
from concretize.api.report import Report, write_report
from concretize.core.errors import InputError, require_extra
from concretize.core.files import PathLike
from concretize.core.options import checked, documents, listed
from concretize.core.records import write_records
from concretize.core.runs import JOURNAL, RESULTS, Manifest
from concretize.puzzles.methods import NATURAL
from concretize.runs.folder import RunFolder
from concretize.runs.grid import Grid, Models, models_to_measure, read_methods
from concretize.runs.shards import read_shard
from concretize.suites import benchmarks, replies, runner
from concretize.suites.items import METHODS, Item, Selection, Suite
from concretize.suites.options import SuiteOptions
from concretize.suites.records import KIND, SuiteDetails
from concretize.suites.selection import select_problems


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
@documents(SuiteOptions)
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
        {options}

    Raises:
        InputError: For bad input, missing data, or a folder that was made from other questions.
        ModelError: When no call to a model can succeed.
        Unfinished: When calls are left. Its `result` is the report so far, if there is one.
    """
    options = checked(SuiteOptions, options, "suite")
    benchmark, file = benchmarks.find(name), options["replies"]
    if bool(models) == (file is not None):
        raise InputError(
            "give either --model, to run the benchmark, or --replies FILE, to score a result file"
        )
    selection = _selection(name, benchmark, options)
    require_extra("suites", name, *benchmark.needs)
    details = SuiteDetails(
        suite=name, title=benchmark.title, shots=benchmark.shots[0], paper=dict(benchmark.paper)
    )
    if file is not None:
        if dry_run or options["shard"] or options["methods"] or options["samples"] != 1:
            raise InputError(
                "--replies calls no model; leave out --dry-run, --shard, --methods and --samples"
            )
        return _score(RunFolder(output, KIND), benchmark, Path(file), selection, details, options)
    if options["trained_from"]:
        raise InputError("'trained_from' goes with 'replies'; for a model that is run, set it in its Model")
    methods = read_methods(options["methods"] or METHODS, METHODS)
    grid = Grid(models_to_measure(models), methods, options["samples"])
    folder = RunFolder(output, KIND, grid.models, options["limits"], dry_run=dry_run)
    items = _chosen(name, list(benchmark.load(selection)), options)
    with folder:
        if folder.earlier and folder.earlier.details.get("replies"):
            raise folder.refusal("holds the scores of a result file")
        runner.check_questions(folder, items)
        # A scorer that cannot work says so before any call is paid for.
        benchmark.judge(items[0], "Final Answer: 0", NATURAL)
        results = folder.call(lambda: runner.ask(folder.caller, benchmark, items, grid))
        if dry_run:
            return _plan(folder, benchmark, items, grid)
        if not results:
            folder.finish(None)
        runner.write_questions(folder.path, items)
        about = {"shard": read_shard(options["shard"]), "details": details.model_dump(exclude_none=True)}
        folder.save(grid.manifest(folder.caller, KIND, {}, **about), results)
        return folder.finish(write_report(folder.path))


def _selection(name: str, benchmark: Suite, options: SuiteOptions) -> Selection:
    for option in ("triggers", "typos"):
        if options.get(option) is not None and option not in benchmark.options:
            raise InputError(f"--{option} is not an option of {name}; leave it out")
    if options["shots"] not in (None, *benchmark.shots):
        raise InputError(f"--shots {options['shots']!r}: {name} has {' or '.join(map(str, benchmark.shots))}")
    return Selection(
        data=None if options["data"] is None else os.fspath(options["data"]),
        domains=listed(options["domain"]),
        shots=options["shots"],
        seed=options["seed"],
        triggers=None if options["triggers"] is None else Path(options["triggers"]),
        typos=options["typos"],
    )


def _problems(items: Iterable[Item], options: SuiteOptions) -> set[tuple[str, str]]:
    shuffle = options["seed"] if options["shuffle"] else None
    return select_problems(items, options["n"], shuffle, read_shard(options["shard"]))


def _chosen(name: str, items: list[Item], options: SuiteOptions) -> list[Item]:
    if not items:
        raise InputError(f"{options['data']}: has no problem of {name} in this --domain; give other data")
    if twice := [
        key for key, count in Counter((i.id, i.about()["item"]) for i in items).items() if count > 1
    ]:
        raise InputError(f"{options['data']}: has the problem {twice[0][0]!r} twice; remove one")
    problems = _problems(items, options)
    return [item for item in items if (item.domain, item.id) in problems]


def _plan(folder: RunFolder, benchmark: Suite, items: list[Item], grid: Grid) -> Plan:
    sets = Counter(domain for domain, _ in dict.fromkeys((item.domain, item.id) for item in items))
    notes = [f"  of {len(items) * grid.calls_each:,} ({factors_of(grid, len(items), 'question')})"]
    prompt = benchmark.prompt(items[-1], METHODS[grid.methods[-1]])
    return plan_for(prompt, folder.caller.deferred, sets, notes, cost=folder.caller.cost_estimate())


def _score(
    folder: RunFolder,
    benchmark: Suite,
    file: Path,
    selection: Selection,
    details: SuiteDetails,
    options: SuiteOptions,
) -> Report:
    found = replies.read_replies(benchmark, file, selection)
    problems = _problems((each.item for each in found), options)
    found = [each for each in found if (each.item.domain, each.item.id) in problems]
    with folder:
        if (folder.earlier and not folder.earlier.details.get("replies")) or (folder / JOURNAL).exists():
            raise folder.refusal("holds a model's own run")
        rows = list(replies.scored(benchmark, found))
        manifest = Manifest(
            kind=KIND,
            models=replies.models_of(found, file, options["trained_from"]),
            methods=list(dict.fromkeys(row.method for row in rows)),
            samples=max(row.sample for row in rows) + 1,
            details={**details.model_dump(), "replies": file.resolve().name},
        )
        folder.save(manifest)
        runner.write_questions(folder.path, (each.item for each in found))
        write_records(folder / RESULTS, rows)
        return write_report(folder.path)
