"""A report on what `build` and `eval` really write."""

import pytest
from support import rows
from support.cli import concretize
from support.saved_runs import only
from support.server import ScriptedServer, prompt

from concretize.puzzles.parse_story import answer_text, code_text


@pytest.mark.usefixtures("undrawn")
def test_a_planted_gap_is_found_whole_and_in_shards(tmp_path, summarise):
    file = tmp_path / "pairs.jsonl"
    assert concretize("build", "--family", "int", "-n", 12, "-o", file).status == 0
    pairs = rows(file)

    def answer(request):
        """Always right on code, and wrong on the first eight stories, which it does translate rightly."""
        text = prompt(request)
        pair = next(pair for pair in pairs if pair["content"] in text or pair["code"] in text)
        wrong = pair["content"] in text and pair in pairs[:8]
        values = pair["solution"] | ({"b1": not pair["solution"]["b1"]} if wrong else {})
        return f"{code_text(pair['code'])}\n{answer_text(values)}"

    with ScriptedServer(answer) as server:
        for name, options in [("whole", []), ("1", ["--shard", "1/2"]), ("2", ["--shard", "2/2"])]:
            assert (
                concretize("eval", file, "--model", server.model("m"), *options, "-o", tmp_path / name).status
                == 0
            )
    summary = summarise(tmp_path / "whole")
    assert (
        only(summary["gaps"])["gap"]["value"]
        == only(summary["gains"], method="z3")["gain"]["value"]
        == 8 / 12
    )
    abstract = only(summary["cells"], method="abstract")
    assert (abstract["causes"]["unsolved"], abstract["faithful"]["value"]) == (8, 1)
    assert abstract["per_variable"]["value"] == pytest.approx(1 - 8 / 72)
    assert only(summary["sets"])["chance"] == pytest.approx(1 / 6**3)
    assert summarise(tmp_path / "2", tmp_path / "1") == summary
    assert concretize("report", tmp_path / "whole", "--fail-if-gap", "10%").status == 1
