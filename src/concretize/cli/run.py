"""`concretize run`."""

from concretize.cli.model_flags import ModelFlags, ModelNames, RunOutput
from concretize.cli.output import reported
from concretize.core.options import declared
from concretize.core.template_options import TemplateOptions
from concretize.pipeline.options import RecipeOptions, RunOptions


def command(output: RunOutput, options: RunOptions, flags: ModelFlags, model: ModelNames = None) -> None:
    """Build pairs, evaluate models on them, and write the report.

    With no --preset, --family, --size or --templates, it builds one set of each of the paper's families.
    """
    from concretize.api.run import run
    from concretize.pipeline.recipe import TEMPERATURES

    models, keywords = flags.models(model), flags.keywords(options) | flags.roles(options, "judge")
    if tables := flags.config.sets:
        # A flag wins over a set's table, unless it is about which templates to generate.
        over = declared(RecipeOptions).keys() - declared(TemplateOptions).keys()
        given = {name: keywords.pop(name) for name in options if name in over}
        keywords["sets"] = [
            table | given | flags.roles(given, *TEMPERATURES, table=table) for table in tables
        ]
    else:
        keywords |= flags.roles(options, *TEMPERATURES)
    reported(lambda: run(models, output=output, **keywords))
