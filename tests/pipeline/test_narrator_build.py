import signal
import subprocess
import sys

import concretize as api
from concretize.core import parallel


def test_workers_write_the_same_bytes(tmp_path, monkeypatch):
    options = {"n": 45, "size": "2x2", "tellings": 2, "wordings": "random", "shard": "2/2"}
    alone = api.build(output=tmp_path / "alone.jsonl", **options)
    monkeypatch.setattr(parallel, "SECONDS_ALONE", 0)
    monkeypatch.setattr(parallel, "_cores", lambda: 2)
    together = api.build(output=tmp_path / "together.jsonl", **options)
    assert (together.kept, together.path.read_bytes()) == (22, alone.path.read_bytes())


def test_a_long_build_shows_progress_and_stops_cleanly(tmp_path):
    (tmp_path / "pairs.jsonl").write_text("the old file")
    code = "import concretize.models.progress as p; p.LOG_EVERY = 1; from concretize.cli.main import main; main()"
    command = [sys.executable, "-c", code, "build", "--size", "5x5", "-n", "9000000", "-o", "pairs.jsonl"]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as build:
        assert "/9,000,000 pairs written" in build.stderr.readline()
        build.send_signal(signal.SIGTERM)
        assert build.stderr.read().splitlines()[-1].startswith("unfinished: interrupted")
    assert (build.returncode, [path.name for path in tmp_path.iterdir()]) == (3, ["pairs.jsonl"])
    assert (tmp_path / "pairs.jsonl").read_text() == "the old file"
