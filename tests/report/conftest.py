import pytest

from concretize.api.report import write_report
from concretize.report.compare import figures as compare_figures
from concretize.report.eval import figures


@pytest.fixture
def undrawn(monkeypatch):
    """Drawing takes most of a small report's time, so tests of numbers leave it out."""
    for module in (figures, compare_figures):
        monkeypatch.setattr(module, "draw", lambda *arguments, **options: None)


@pytest.fixture
def summarise(undrawn):
    return lambda *runs: write_report(runs).summary
