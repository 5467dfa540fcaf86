"""The package's exceptions. Each message is a single line that names its fix."""

import importlib.util
from typing import Any


class ConcretizeError(Exception):
    """Something the user can act on. The command line prints it and exits with `exit_status`."""

    exit_status = 2


class InputError(ConcretizeError, ValueError):
    """A bad file, option or argument."""


class ModelError(ConcretizeError):
    """No call to a model can succeed: a bad key, an unknown model, no credit or no server."""


class Unfinished(ConcretizeError):
    """Work is left, and the same call continues it.

    Everything obtained so far has been saved. `result` is what the call would have returned for it.
    """

    exit_status = 3

    def __init__(self, message: str, result: Any = None) -> None:
        super().__init__(message)
        self.result = result


def require_extra(extra: str, purpose: str, *modules: str) -> None:
    """Refuse, naming the extra to install, when one of `modules` is missing."""
    missing = [module for module in modules if importlib.util.find_spec(module) is None]
    if missing:
        raise InputError(
            f"{purpose} needs {', '.join(missing)}: install concretize with its '{extra}' extra "
            f"(in a checkout, pip install '.[{extra}]')"
        )
