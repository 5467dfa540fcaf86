"""`concretize explain`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from concretize.analysis.options import ExplainOptions
from concretize.cli.model_flags import RunOutput
from concretize.cli.output import reported


def command(
    pairs: Annotated[Path, Argument(metavar="PAIRS", help="A file made by build.")],
    model: Annotated[str, Option(help="hf/REPO_OR_FOLDER: a whole model, or a LoRA adapter.")],
    output: RunOutput,
    options: ExplainOptions,
    revision: Annotated[str | None, Option(help="A branch, tag or commit of a model on the Hub.")] = None,
) -> None:
    """Show which tokens of a prompt sway a local model, and which surprise it."""
    from concretize.api.explain import explain
    from concretize.models.settings import Model

    reported(lambda: explain(pairs, Model(name=model, revision=revision), output=output, **options))
