"""`concretize suite`."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from concretize.cli.options.model import Calling
from concretize.cli.output import reported


@dataclass(frozen=True)
class Choosing:
    """What is run or scored."""

    data: Annotated[
        str | None, Option(metavar="PATH", help="The benchmark's checkout or file, or hf/OWNER/NAME.")
    ] = None
    replies: Annotated[Path | None, Option(help="Score this result file, and call no model.")] = None
    domain: Annotated[
        list[str] | None, Option(help="Such as blocksworld, mystery, logistics, calendar or all. Repeatable.")
    ] = None
    n: Annotated[int | None, Option("-n", help="The first N problems of each domain. Default: all.")] = None
    shuffle: Annotated[bool, Option("--shuffle", help="Draw the N problems at random instead.")] = False
    seed: Annotated[int, Option(help="For --shuffle and for random typos.")] = 0
    shots: Annotated[int | None, Option(help="Worked examples: 0, or by default the official number.")] = None
    triggers: Annotated[Path | None, Option(help="catattack: sentences to put after each problem.")] = None
    typos: Annotated[
        int | None, Option(help="typos: how many to make in a question; 0 if it has them. On GSM8K, 4.")
    ] = None
    methods: Annotated[str | None, Option(help="Default: natural,abstract.")] = None
    samples: Annotated[int, Option(help="Replies for each question and method.")] = 1
    shard: Annotated[str | None, Option(metavar="I/N", help="Do part I of N, for several machines.")] = None
    dry_run: Annotated[
        bool, Option("--dry-run", help="Show a prompt, the number of calls and the smallest detectable gap.")
    ] = False


def command(
    name: Annotated[str, Argument(metavar="NAME", help="planbench, natural-plan, catattack or typos.")],
    output: Annotated[Path, Option("-o", "--output", help="The run folder.")],
    choosing: Choosing,
    calling: Calling,
    model: Annotated[list[str] | None, Option(help="A model to run the benchmark on. Repeatable.")] = None,
) -> None:
    """Run a public benchmark with and without the abstraction prompt, or score a result file."""
    from concretize.api.suite import suite

    models = [] if choosing.replies and not model else calling.models("model", model)
    options: dict[str, Any] = asdict(choosing) | {"trained_from": None if models else calling.trained_from}
    reported(lambda: suite(name, models, output=output, limits=calling.limits(), **options))
