"""`concretize vocabulary` as a function."""

from pathlib import Path

from concretize.core.errors import InputError
from concretize.core.files import PathLike, write_text
from concretize.data.templates import read_templates
from concretize.logic.reader import read_code
from concretize.puzzles.narrator.vocabulary import starter


def vocabulary(templates: PathLike, output: PathLike | None = None) -> str:
    """A starter file for the option `vocabulary`, with a phrase for each variable and value of `templates`.

    It is also written to `output`, if that is given. An existing file is never replaced.
    """
    if output is not None and Path(output).exists():
        raise InputError(f"{output}: already exists, and may hold your own phrases; choose another name")
    text = starter(read_code(template.code) for template in read_templates(templates, any_solution=True))
    if output is not None:
        write_text(output, text)
    return text
