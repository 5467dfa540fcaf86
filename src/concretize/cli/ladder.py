"""`concretize ladder`."""

from concretize.analysis.ladder.options import LadderOptions
from concretize.cli.model_flags import ModelFlags, OneModelName, RunOutput
from concretize.cli.output import reported


def command(output: RunOutput, options: LadderOptions, flags: ModelFlags, model: OneModelName = None) -> None:
    """Find the size at which a model falls to 50%, as code and as a story."""
    from concretize.api.ladder import ladder

    reported(lambda: ladder(flags.one_model(model, "ladder"), output=output, **flags.keywords(options)))
