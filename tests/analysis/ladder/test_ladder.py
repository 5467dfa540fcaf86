"""`ladder` from end to end, against a scripted model with planted edges."""

import functools
import json

import pytest
from support import rows
from support.browser import chromium, opened
from support.cli import concretize
from support.server import ScriptedServer, completion, error, prompt

from concretize import generate, write_report
from concretize.puzzles.narrator import narrate
from concretize.puzzles.parse_story import answer_text
from concretize.puzzles.prompts import Prompts

SIZES = ("2x2", "2x3", "3x3", "3x5", "5x5")


@functools.cache
def known():
    pairs = [narrate(template) for size in SIZES for template in generate("sat", size, 25)]
    return {
        Prompts().solve(pair, method): (pair, method) for pair in pairs for method in ("formal", "natural")
    }


def model(code, story, beyond=None):
    """Right up to so many variables, and past them `beyond` or a wrong answer."""

    def reply(request):
        pair, method = known()[prompt(request)]
        right = len(pair.solution) <= {"formal": code, "natural": story}[method]
        text = answer_text({name: value == right for name, value in pair.solution.items()})
        return (not right and beyond) or completion(text, completion_tokens=10 if method == "formal" else 30)

    return ScriptedServer(reply)


def run(server, folder, *options):
    arguments = ["--model", server.model(), "--family", "sat", "--sizes", ",".join(SIZES), "-o", folder]
    return concretize("ladder", *arguments, *options)


def summary(folder):
    return json.loads((folder / "summary.json").read_text())


def intervals(folder):
    return [(edge["low"], edge["high"]) for edge in summary(folder)["edges"]]


def codes(folder):
    return {warning["code"] for warning in summary(folder)["warnings"]}


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ladder")
    with model(15, 6) as server:
        return folder, run(server, folder), server


def test_both_edges_are_found_and_the_rest_of_the_budget_is_saved(planted):
    folder, ran, server = planted
    assert (ran.status, intervals(folder), codes(folder)) == (0, [(15, 25), (6, 9)], set())
    (about,) = summary(folder)["ladders"]
    assert about["calls"] == len(server.requests) == len(rows(folder / "results.jsonl")) < 70
    assert about["edge_ratio"]["high"] < 1 and about["tokens"]["value"] == 3
    assert {row["size"] for row in summary(folder)["rungs"] if row["method"] == "natural"} == set(SIZES[:3])
    assert "falls to 50% at" in ran.out and "127.0.0.1" not in (folder / "report.html").read_text()


def test_the_page_has_the_plot(planted):
    with chromium() as browser, opened(browser, planted[0] / "report.html") as page:
        assert "as a story: 7" in page.inner_text("figure") and "[6, 9]" in page.inner_text(".headline")


def test_a_lost_row_is_noticed(planted, tmp_path):
    for name in ("run.json", "pairs.jsonl", "results.jsonl"):
        (tmp_path / name).write_text((planted[0] / name).read_text())
    (tmp_path / "results.jsonl").write_text((tmp_path / "results.jsonl").read_text().partition("\n")[2])
    both = write_report([planted[0], tmp_path], output=tmp_path / "both").summary
    assert [ladder["complete"] for ladder in both["ladders"]] == [True, False]


def test_a_run_keeps_to_its_budget_and_continues_without_paying_twice(tmp_path):
    with model(15, 6) as server:
        assert "at most 20\n" in run(server, tmp_path, "--calls", 20, "--dry-run").out
        assert not server.requests and not list(tmp_path.iterdir())
        money = ["--max-tokens-total", 2500, "--max-tokens", 100, "--concurrency", 1]
        assert run(server, tmp_path, *money).status == 3 and codes(tmp_path) == {"unfinished"}
        assert run(server, tmp_path, "--calls", 20).status == 0
        assert len(server.requests) == 20 and codes(tmp_path) == {"open_interval"}
        assert summary(tmp_path)["edges"][0]["value"] is None
        assert run(server, tmp_path).status == run(server, tmp_path).status == 0
        assert len(set(map(prompt, server.requests))) == len(server.requests)
        assert len(server.requests) == len(rows(tmp_path / "results.jsonl"))
        assert "other pairs" in run(server, tmp_path, "--seed", 1).err
        assert "its own" in concretize("ladder", "--model", server.model("other"), "-o", tmp_path).err
    assert intervals(tmp_path) == [(15, 25), (6, 9)]


def test_an_edge_beyond_the_ladder_is_not_given_a_size(tmp_path):
    with model(99, 0) as server:
        assert run(server, tmp_path).status == 0
    assert (intervals(tmp_path), codes(tmp_path)) == ([(25, None), (None, 4)], {"ceiling", "floor"})
    assert [edge["value"] for edge in summary(tmp_path)["edges"]] == [None, None]


def test_an_edge_made_by_cut_offs_says_so(tmp_path):
    with model(9, 9, completion("Let me think", "length")) as server:
        assert run(server, tmp_path).status == 0
    assert (intervals(tmp_path), codes(tmp_path)) == ([(9, 15)] * 2, {"cut_offs"})


def test_failed_calls_are_no_edge_and_do_not_use_up_the_budget(tmp_path):
    with model(9, 9, error(400)) as server:
        assert run(server, tmp_path).status == 3
    assert intervals(tmp_path) == [(9, None)] * 2 and "failed_calls" in codes(tmp_path)
    assert sum(row["error"] for row in summary(tmp_path)["rungs"]) == 6


def test_a_batch_is_asked_one_round_at_a_time(tmp_path):
    batch = ["--model", f"batch/m@{tmp_path / 'batch'}", "--family", "zebra", "--sizes", "3x2,2x2"]
    assert concretize("ladder", *batch, "-o", tmp_path / "run").status == 3
    assert sum(len(rows(path)) for path in (tmp_path / "batch").glob("*.jsonl")) == 6


@pytest.mark.parametrize(
    ("options", "fix"),
    [
        (["--sizes", "3x3"], "two or more"),
        (["--sizes", "2x6,3x4"], "different number"),
        (["--sizes", "3x3,30x30"], "outside the limits"),
        (["--calls", 0], "from 2 to"),
        (["--family", "cnf"], "zebra"),
        (["--int-max", 4], "leave it out"),
        (["--wording", "rhyme"], "conditionals"),
    ],
)
def test_bad_options_are_refused_before_any_call(options, fix, tmp_path):
    with ScriptedServer(lambda _: "") as server:
        ran = concretize("ladder", "--model", server.model(), *options, "-o", tmp_path / "run")
    assert (ran.status, ran.err.count("\n"), server.requests) == (2, 1, [])
    assert fix in ran.err and not (tmp_path / "run").exists()
