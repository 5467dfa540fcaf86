"""One module a benchmark. Each has a `SUITE`, and is found by its file's name."""

import importlib
import pkgutil

from concretize.core.errors import InputError
from concretize.suites.items import Suite


def names() -> list[str]:
    return sorted(module.name.replace("_", "-") for module in pkgutil.iter_modules(__path__))


def find(name: str) -> Suite:
    if name not in names():
        raise InputError(f"there is no benchmark {name!r}; choose one of {', '.join(names())}")
    suite: Suite = importlib.import_module(f"{__name__}.{name.replace('-', '_')}").SUITE
    return suite
