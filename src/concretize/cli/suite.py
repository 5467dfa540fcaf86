"""`concretize suite`."""

from typing import Annotated

from typer import Argument

from concretize.cli.model_flags import ModelFlags, ModelNames, RunOutput
from concretize.cli.output import reported
from concretize.suites.options import SuiteOptions


def command(
    name: Annotated[str, Argument(metavar="NAME", help="planbench, natural-plan, catattack or typos.")],
    output: RunOutput,
    options: SuiteOptions,
    flags: ModelFlags,
    model: ModelNames = None,
) -> None:
    """Run a public benchmark with and without the abstraction prompt, or score a result file."""
    from concretize.api.suite import suite

    keywords = flags.keywords(options)
    models = [] if keywords.get("replies") and not model else flags.models(model)
    if not models and "trained_from" in flags.given:
        keywords["trained_from"] = flags.given["trained_from"]
    reported(lambda: suite(name, models, output=output, **keywords))
