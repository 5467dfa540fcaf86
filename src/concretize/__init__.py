"""Does a language model follow the logic of a problem, or its wording?

The public interface is `__all__` here and in `concretize.rewards`. Every other module is private. Names load
on first use, so importing the package costs almost nothing.
"""

import importlib
from typing import TYPE_CHECKING

from concretize.core.errors import ConcretizeError, InputError, ModelError, Unfinished
from concretize.core.version import VERSION as __version__

__all__ = [
    "ConcretizeError",
    "InputError",
    "Limits",
    "Model",
    "ModelError",
    "Pair",
    "Template",
    "Unfinished",
    "__version__",
    "answer_study",
    "build",
    "diagnose",
    "diversity",
    "evaluate",
    "explain",
    "export_hf",
    "export_lm_eval",
    "export_verl",
    "generate",
    "grade",
    "make_study",
    "rewards",
    "run",
    "score_study",
    "suite",
    "train",
    "verify",
    "write_report",
]

_HOMES = {
    "Limits": "models.settings",
    "Model": "models.settings",
    "Pair": "core.records",
    "Template": "core.records",
    "answer_study": "api.study",
    "build": "api.build",
    "diagnose": "api.diagnose",
    "diversity": "api.diversity",
    "evaluate": "api.evaluate",
    "explain": "api.explain",
    "export_hf": "export.hf",
    "export_lm_eval": "export.lm_eval",
    "export_verl": "export.verl",
    "generate": "api.generate",
    "grade": "puzzles.grader",
    "make_study": "api.study",
    "run": "api.run",
    "score_study": "api.study",
    "suite": "api.suite",
    "train": "api.train",
    "verify": "api.verify",
    "write_report": "api.report",
}

if TYPE_CHECKING:
    from concretize import rewards
    from concretize.api.build import build
    from concretize.api.diagnose import diagnose
    from concretize.api.diversity import diversity
    from concretize.api.evaluate import evaluate
    from concretize.api.explain import explain
    from concretize.api.generate import generate
    from concretize.api.report import write_report
    from concretize.api.run import run
    from concretize.api.study import answer_study, make_study, score_study
    from concretize.api.suite import suite
    from concretize.api.train import train
    from concretize.api.verify import verify
    from concretize.core.records import Pair, Template
    from concretize.export.hf import export_hf
    from concretize.export.lm_eval import export_lm_eval
    from concretize.export.verl import export_verl
    from concretize.models.settings import Limits, Model
    from concretize.puzzles.grader import grade
else:

    def __getattr__(name: str) -> object:
        if name == "rewards":
            return importlib.import_module("concretize.rewards")
        if name not in _HOMES:
            raise AttributeError(f"module 'concretize' has no attribute {name!r}")
        globals()[name] = value = getattr(importlib.import_module(f"concretize.{_HOMES[name]}"), name)
        return value


def __dir__() -> list[str]:
    return __all__
