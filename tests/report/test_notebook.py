"""Data frames, and what Jupyter shows."""

from pathlib import Path

import pytest
from support.saved_runs import both, pair, save

from concretize import write_report
from concretize.core.records import Origin

pytest.importorskip("pandas")


def test_a_row_for_each_call_joined_with_its_pair(tmp_path, undrawn):
    made = Origin(writer="narrator", setting="zoo", wordings=("typos",))
    run = save(tmp_path, both("111", "10e", model="<m>"), [pair(i, made=made, set="mine") for i in range(3)])
    report = write_report(run)
    frame = report.to_pandas()
    assert frame.groupby("method").correct.mean().to_dict() == {"formal": 1, "natural": 0.5}
    last = frame.iloc[-1][["id", "model", "set", "size", "setting", "wordings", "status", "reply"]]
    assert (len(frame), list(last)) == (
        6,
        ["2", "<m>", "mine", "1i3b", "zoo", ("typos",), "error", "natural 2"],
    )
    assert "&lt;m&gt; solves" in report._repr_html_() and "<m>" not in report._repr_html_()


def test_the_example_notebook_runs(tmp_path):
    nbformat, nbclient = pytest.importorskip("nbformat"), pytest.importorskip("nbclient")
    notebook = nbformat.read(Path(__file__).parents[2] / "docs" / "example.ipynb", as_version=4)
    nbclient.NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()
    shown = "".join(
        out.get("data", {}).get("text/html", "") for cell in notebook.cells for out in cell.get("outputs", [])
    )
    for words in ("Solution:", "clearly worse on stories", "is better than", "Missing", "dataframe"):
        assert words in shown
