"""`concretize diagnose`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

from concretize.cli.options.job import Working
from concretize.cli.options.model import Calling
from concretize.cli.options.template import Templating
from concretize.cli.output import reported
from concretize.core.errors import InputError


def command(
    output: Annotated[Path, Option("-o", "--output", help="The run folder.")],
    templating: Templating,
    working: Working,
    calling: Calling,
    model: Annotated[list[str] | None, Option(help="The model to diagnose, such as openai/o3.")] = None,
    n: Annotated[int, Option("-n", help="Templates; each is told plainly and under each wording.")] = 100,
    seed: Annotated[int, Option(help="The same seed gives the same pairs.")] = 0,
    wording: Annotated[list[str] | None, Option(help="Wordings to test, with commas. Default: all.")] = None,
    margin: Annotated[float, Option(help="The largest loss that is harmless; 0.1 is 10 points.")] = 0.1,
    abstract: Annotated[
        str | None,
        Option(
            help="Wordings to ask by abstract too: harmful, all or none. Default: harmful, or all with --shard."
        ),
    ] = None,
    samples: Annotated[int, Option(help="Replies for each telling.")] = 1,
) -> None:
    """Find which wordings break a model. With no --size, first find one that it mostly solves as code."""
    from concretize.api.diagnose import diagnose

    models = calling.models("model", model)
    if len(models) != 1:
        raise InputError("diagnose takes one model; give --model once, such as --model openai/o3")
    options: dict[str, Any] = {
        "n": n,
        "seed": seed,
        "wordings": wording or (),
        "margin": margin,
        "abstract": abstract,
        "samples": samples,
        **working.options(calling),
        **templating.options(),
    }
    reported(lambda: diagnose(models[0], output=output, **options))
