"""Does a language model follow the logic of a problem, or its wording?

The public interface is `__all__` here and in `concretize.rewards`. Every other module is private. Names load
on first use, so importing the package costs almost nothing.
"""

import importlib
import pkgutil
import re
from typing import TYPE_CHECKING

from concretize.core.version import VERSION

__version__ = VERSION

# One line makes a name public: type checkers follow these imports, and the code below reads them.
if TYPE_CHECKING:
    from concretize import rewards as rewards
    from concretize.api.build import Built as Built
    from concretize.api.build import build as build
    from concretize.api.compare import Comparison as Comparison
    from concretize.api.compare import compare as compare
    from concretize.api.demo import demo as demo
    from concretize.api.diagnose import diagnose as diagnose
    from concretize.api.diversity import diversity as diversity
    from concretize.api.evaluate import evaluate as evaluate
    from concretize.api.explain import explain as explain
    from concretize.api.generate import generate as generate
    from concretize.api.ladder import ladder as ladder
    from concretize.api.plan import Plan as Plan
    from concretize.api.report import Report as Report
    from concretize.api.report import write_report as write_report
    from concretize.api.run import run as run
    from concretize.api.study import answer_study as answer_study
    from concretize.api.study import make_study as make_study
    from concretize.api.study import score_study as score_study
    from concretize.api.suite import suite as suite
    from concretize.api.train import train as train
    from concretize.api.verify import verify as verify
    from concretize.api.vocabulary import vocabulary as vocabulary
    from concretize.core.errors import ConcretizeError as ConcretizeError
    from concretize.core.errors import InputError as InputError
    from concretize.core.errors import ModelError as ModelError
    from concretize.core.errors import Unfinished as Unfinished
    from concretize.core.records import Pair as Pair
    from concretize.core.records import Template as Template
    from concretize.export.hf import export_hf as export_hf
    from concretize.export.lm_eval import export_lm_eval as export_lm_eval
    from concretize.export.verl import export_verl as export_verl
    from concretize.logic.matching.matcher import Verdict as Verdict
    from concretize.models.settings import Limits as Limits
    from concretize.models.settings import Model as Model
    from concretize.puzzles.grader import Grade as Grade
    from concretize.puzzles.grader import grade as grade
    from concretize.puzzles.prompts import prompt as prompt
    from concretize.puzzles.worked import worked_solution as worked_solution
else:
    _source = pkgutil.get_data(__name__, "__init__.py").decode()
    _HOMES = {name: module for module, name in re.findall(r"from (\S+) import (\w+) as \2", _source)}
    __all__ = sorted([*_HOMES, "__version__"])

    def __getattr__(name: str) -> object:
        if name == "rewards":
            return importlib.import_module("concretize.rewards")
        if name not in _HOMES:
            raise AttributeError(f"module 'concretize' has no attribute {name!r}")
        globals()[name] = value = getattr(importlib.import_module(_HOMES[name]), name)
        return value

    def __dir__() -> list[str]:
        return __all__
