"""`concretize vocabulary` as a function."""

import logging
from functools import partial
from pathlib import Path

from concretize.core.errors import InputError
from concretize.core.files import PathLike, write_text
from concretize.data.templates import read_templates
from concretize.logic.reader import read_code
from concretize.puzzles.narrator.vocabulary import starter

_log = logging.getLogger(__name__)


def vocabulary(templates: PathLike, output: PathLike | None = None) -> str:
    """A starter file for the option `vocabulary`, with a phrase for each variable and value of `templates`.

    It is also written to `output`, if that is given. An existing file is never replaced. Templates that
    cannot be read are named and left out.
    """
    if output is not None and Path(output).exists():
        raise InputError(f"{output}: already exists, and may hold your own phrases; choose another name")
    read = read_templates(templates, any_solution=True, skip=partial(_log.warning, "Skipped %s"))
    text = starter(read_code(template.code) for template in read)
    if output is not None:
        write_text(output, text)
    return text
