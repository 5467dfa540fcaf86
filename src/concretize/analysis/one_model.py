"""The check that a folder of `diagnose` or `ladder` keeps to one model."""

from concretize.core.runs import read_results
from concretize.models.settings import Model
from concretize.runs.folder import RunFolder


def refuse_other_model(folder: RunFolder, model: Model) -> None:
    """Refuse a folder with another model's answers, which would be overwritten. Failed calls do not count."""
    others = [use.name for use in folder.earlier.models if use.name != model.name] if folder.earlier else []
    if others and any(row.get("status") != "error" for _, row in read_results(folder.path)):
        raise folder.refusal(f"holds a run of {others[0]}, and each model needs its own")
