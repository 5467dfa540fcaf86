"""Benchmarks are too slow to run here. Loading each one still catches a name that the source no longer has."""

import runpy
from pathlib import Path

import pytest

FOLDER = Path(__file__).parent.parent / "benchmarks"


@pytest.mark.parametrize("script", sorted(FOLDER.glob("*.py")), ids=lambda script: script.stem)
def test_a_benchmark_loads_and_says_how_to_run_it(script, monkeypatch):
    if "import atheris" in script.read_text(encoding="utf-8"):
        pytest.importorskip("atheris")
    monkeypatch.syspath_prepend(FOLDER)
    assert f"benchmarks/{script.name}" in runpy.run_path(str(script))["__doc__"]
