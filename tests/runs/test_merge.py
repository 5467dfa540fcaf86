import pytest
from support.saved_runs import both, save

from concretize.core.records import Result
from concretize.core.runs import RESULTS
from concretize.runs.merge import Merger, saved_runs


@pytest.mark.parametrize(
    ("lost", "count"), [("nothing", 0), ('"natural 1"', 2), ('"method": "formal"', 3), ('"model": "b"', 3)]
)
def test_lost_rows_are_pending(tmp_path, lost, count):
    """Models need not share their methods, so `count` is the least that can be known to be lost."""
    path = save(tmp_path, both("111", "111", model="a") + both("111", "111", model="b")) / RESULTS
    lines = path.read_text(encoding="utf-8").splitlines(keepends=True)
    path.write_text("".join(line for line in lines if lost not in line), encoding="utf-8")
    (run,) = saved_runs([tmp_path])
    list(run.rows(Result, {"0", "1", "2"}))
    assert run.pending == count


def test_a_model_joins_its_namesake_unless_that_is_forbidden(tmp_path):
    runs, merger = saved_runs([save(tmp_path / name, both("1", "1")) for name in "abc"]), Merger()
    labels = [merger.model(run, "m", may_join=lambda _, run=run: run.name != "c").label for run in runs]
    assert labels == ["m", "m", "m (c)"]
