import pytest

from concretize.api.report import write_report
from concretize.report.eval import figures


@pytest.fixture
def undrawn(monkeypatch):
    """Drawing takes most of a small report's time, so tests of numbers leave it out."""
    monkeypatch.setattr(figures, "draw", lambda *arguments, **options: None)


@pytest.fixture
def summarise(undrawn):
    return lambda *runs: write_report(runs).summary
