"""The shards of a benchmark run make one row, whatever their servers' addresses and contexts."""

import json

import pytest
from support.cli import concretize
from support.server import ScriptedServer, error

from concretize import write_report


def with_room_for(tokens):
    def answer(request):
        if request["max_tokens"] > tokens:
            return error(400, f"max_tokens is too large. It takes at most {tokens}")
        return r"\boxed{2}"

    return answer


@pytest.fixture
def shard(tmp_path):
    data = tmp_path / "sums.jsonl"
    data.write_text(
        "".join(json.dumps({"question": f"What is {i} + 1?", "answer": str(i + 1)}) + "\n" for i in range(4))
    )

    def run(part, *models):
        output = tmp_path / f"part{part}"
        flags = ["--data", data, "--methods", "natural", "--shard", f"{part}/2", "-o", output]
        flags += [word for model in models for word in ("--model", model)]
        assert concretize("suite", "typos", *flags).status == 0
        return output

    return run


def rows(report):
    cells = report.summary["benchmarks"]
    return [(cell["model"], cell["accuracy"]["value"], cell["accuracy"]["n"]) for cell in cells]


def codes(report):
    return [warning["code"] for warning in report.summary["warnings"]]


def test_a_cap_that_was_lowered_differently_does_not_split_a_model(shard):
    with ScriptedServer(with_room_for(4000)) as server:
        first = shard(1, server.model())
        server.answer = with_room_for(3000)
        report = write_report([first, shard(2, server.model())])
    assert (rows(report), codes(report)) == ([(server.model(), 0.25, 4)], [])
    assert codes(write_report(first)) == ["missing_shards"]


def test_each_shard_may_have_its_own_server(shard):
    with ScriptedServer(with_room_for(4000)) as one, ScriptedServer(with_room_for(4000)) as other:
        report = write_report([shard(1, one.model()), shard(2, other.model())])
    assert (rows(report), codes(report)) == ([(one.model(), 0.25, 4)], ["several_servers"])


def test_namesakes_within_a_shard_stay_apart(shard):
    with ScriptedServer(lambda _: r"\boxed{2}") as one, ScriptedServer(lambda _: r"\boxed{0}") as other:
        report = write_report([shard(1, one.model(), other.model()), shard(2, other.model(), one.model())])
    assert rows(report) == [(one.model(), 0.25, 4), (other.model(), 0, 4)]


def test_a_lost_row_is_counted(shard):
    with ScriptedServer(lambda _: r"\boxed{2}") as server:
        runs = [shard(part, server.model()) for part in (1, 2)]
    results = runs[0] / "results.jsonl"
    results.write_text(results.read_text().partition("\n")[2])
    assert codes(write_report(runs)) == ["pending"]
