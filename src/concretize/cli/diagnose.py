"""`concretize diagnose`."""

from concretize.analysis.diagnosis.options import DiagnoseOptions
from concretize.cli.model_flags import ModelFlags, OneModelName, RunOutput
from concretize.cli.output import reported


def command(
    output: RunOutput, options: DiagnoseOptions, flags: ModelFlags, model: OneModelName = None
) -> None:
    """Find which wordings break a model. With no --size, first find one that it mostly solves as code."""
    from concretize.api.diagnose import diagnose

    reported(lambda: diagnose(flags.one_model(model, "diagnose"), output=output, **flags.keywords(options)))
