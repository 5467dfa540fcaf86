"""Does a language model follow the logic of a problem, or its wording?

The public interface is the names in `__all__` here and in `concretize.rewards`. Every other module is private.
Names load on first use, so importing the package costs almost nothing.
"""

import importlib
from typing import Any

from concretize.core.errors import ConcretizeError, InputError, ModelError, Unfinished
from concretize.core.version import VERSION as __version__

_HOMES = {
    "Limits": "models.settings",
    "Model": "models.settings",
    "Pair": "core.records",
    "Template": "core.records",
    "build": "api.build",
    "diagnose": "api.diagnose",
    "diversity": "api.diversity",
    "evaluate": "api.evaluate",
    "explain": "api.explain",
    "export_hf": "api.export_hf",
    "export_lm_eval": "api.export_lm_eval",
    "export_verl": "api.export_verl",
    "make_study": "api.study",
    "answer_study": "api.study",
    "score_study": "api.study",
    "generate": "api.generate",
    "grade": "puzzles.grading",
    "run": "api.run",
    "suite": "api.suite",
    "train": "api.train",
    "verify": "api.verify",
    "write_report": "api.report",
}


def __getattr__(name: str) -> Any:
    if name == "rewards":
        return importlib.import_module("concretize.rewards")
    if name not in _HOMES:
        raise AttributeError(f"module 'concretize' has no attribute {name!r}")
    globals()[name] = value = getattr(importlib.import_module(f"concretize.{_HOMES[name]}"), name)
    return value
