"""`diagnose` from end to end, against a scripted model with planted weaknesses."""

import json
from collections import Counter

import pytest
from support import rows
from support.browser import chromium, opened
from support.cli import concretize
from support.server import ScriptedServer, completion, error, prompt

from concretize import generate
from concretize.analysis.diagnosis.design import tellings
from concretize.api.diagnose import diagnose
from concretize.api.report import write_report
from concretize.puzzles.narrator import WORDINGS, Style
from concretize.puzzles.parse_story import answer_text, code_text
from concretize.puzzles.prompts import Prompts

FEW = ("dialogue", "padding")
HOSTILE = "</pre><script>document.title = 'run'</script> [bold]"


def right(pair):
    return f"{code_text(pair.code)}\n\n{answer_text(pair.solution)}"


def wrong(pair):
    flipped = {name: not value if isinstance(value, bool) else value for name, value in pair.solution.items()}
    return f"{HOSTILE}\n{answer_text(flipped)}"


def solver(reply, sizes=("2x2",), n=30, wordings=FEW):
    """A server on which `reply(pair, method, index of the template)` answers."""
    known = {}
    for size in sizes:
        for place, pair in reversed(
            list(enumerate(tellings(generate(size=size, n=n), wordings, Style(), 0)))
        ):
            for method in ("formal", "natural", "abstract"):
                known[Prompts().solve(pair, method)] = (pair, method, place // (len(wordings) + 1))
    server = ScriptedServer(lambda request: reply(*known[prompt(request)]))
    server.asked = lambda: Counter(
        (pair.size, method) for pair, method, _ in (known[prompt(r)] for r in server.requests)
    )
    return server


def run(server, folder, *options, n=30, size=("--size", "2x2"), wordings=FEW):
    arguments = ["--model", server.model(), "-n", n, *size, "--wording", ",".join(wordings), "-o", folder]
    return concretize("diagnose", *arguments, *options)


def summary(folder):
    return json.loads((folder / "summary.json").read_text())


def codes(folder):
    return {warning["code"] for warning in summary(folder)["warnings"]}


def weak_at_dialogue(pair, method, index):
    missed = pair.set == "dialogue" and index < {"natural": 30, "abstract": 6, "formal": 0}[method]
    return wrong(pair) if missed else right(pair)


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("planted")
    with solver(weak_at_dialogue, n=60, wordings=WORDINGS) as server:
        ran = concretize("diagnose", "--model", server.model(), "--size", "2x2", "-n", 60, "-o", folder)
    return folder, ran, server


def test_a_planted_weakness_is_ranked_first_and_the_rest_are_cleared(planted):
    folder, ran, _ = planted
    first, *rest = summary(folder)["effects"]
    assert (ran.status, first["wording"], first["verdict"], first["effect"]) == (
        0,
        "dialogue",
        "harmful",
        -0.5,
    )
    assert first["low"] < -0.5 < first["high"] < 0
    assert (first["won_back"], first["abstract_effect"]["value"]) == pytest.approx((0.8, -0.1))
    # With no disagreement in 60 pairs, the limit at a corrected 0.25% a side is Clopper-Pearson's.
    assert [effect["low"] for effect in rest] == pytest.approx([0.0025 ** (1 / 60) - 1] * 9, abs=1e-5)
    assert {effect["words"] for effect in rest} == {"harmless within 10 points"}
    assert "Harmful: dialogue" in ran.out and not codes(folder)


def test_the_tellings_of_a_template_share_its_setting_and_its_key(planted):
    pairs = rows(planted[0] / "pairs.jsonl")
    assert len({pair["id"] for pair in pairs}) == 660
    assert [pair["made"]["wordings"] for pair in pairs[:11]] == [[], *([wording] for wording in WORDINGS)]
    assert (
        len({(pair["template_id"], pair["made"]["setting"], str(pair["solution"])) for pair in pairs}) == 60
    )


def test_only_the_calls_that_are_needed_are_made(planted):
    folder, _, server = planted
    stories = {(pair["content"], str(pair["definitions"])) for pair in rows(folder / "pairs.jsonl")}
    assert server.asked() == {
        ("2x2", "natural"): len(stories),
        ("2x2", "formal"): 60,
        ("2x2", "abstract"): 120,
    }
    assert json.loads((folder / "run.json").read_text())["pending"] == 0


def test_the_page_shows_the_plot_and_examples_and_keeps_replies_as_text(planted):
    with chromium() as browser, opened(browser, planted[0] / "report.html") as page:
        assert "dialogue" in page.inner_text("figure")
        assert page.locator("details.example").count() == 3
        assert HOSTILE in page.inner_text("details[open] pre") and page.title() != "run"
        assert all(card.locator("mark").count() for card in page.locator("details[open] .card").all()[:2])


def test_a_report_is_made_again_from_the_folder_and_joins_several(planted, tmp_path):
    with solver(lambda pair, *_: right(pair)) as server:
        alone = diagnose(server.model("other"), output=tmp_path / "b", size="2x2", n=5, wordings="padding")
    both = write_report([planted[0], tmp_path / "b"], output=tmp_path / "both").summary
    assert both["effects"] == summary(planted[0])["effects"] + alone.summary["effects"]
    assert alone.summary["effects"][0]["words"].startswith("not enough data: about")


def test_a_stopped_run_continues_and_grows_without_paying_twice(tmp_path):
    with solver(weak_at_dialogue) as server:
        assert "Calls to pay for: 80\n" in run(server, tmp_path, "--dry-run", n=20).out
        assert not server.requests and not list(tmp_path.iterdir())
        stopped = run(
            server, tmp_path, "--max-tokens-total", 4000, "--max-tokens", 100, "--concurrency", 1, n=20
        )
        assert (stopped.status, "unfinished" in codes(tmp_path)) == (3, True)
        assert run(server, tmp_path, n=20).status == run(server, tmp_path).status == 0
        assert len({prompt(request) for request in server.requests}) == len(server.requests) == 180
        assert "other pairs" in run(server, tmp_path, "--seed", 1).err
        other = concretize("diagnose", "--model", server.model("other"), "-o", tmp_path)
        assert (other.status, len(server.requests)) == (2, 180)
    assert not codes(tmp_path)


def test_shards_from_different_servers_merge_into_the_whole(tmp_path):
    with solver(weak_at_dialogue) as first, solver(weak_at_dialogue) as second:
        assert run(first, tmp_path / "whole", "--abstract", "all", n=12).status == 0
        for part, server in ((1, first), (2, second)):
            assert run(server, tmp_path / str(part), "--shard", f"{part}/2", n=12).status == 0
        other = ["--model", second.model("other"), "--size", "2x2", "-n", 2, "--wording", ",".join(FEW)]
        assert concretize("diagnose", *other, "--shard", "2/2", "-o", tmp_path / "other").status == 0
    assert "missing_shards" in codes(tmp_path / "1")
    assert write_report([tmp_path / "1", tmp_path / "2"]).summary == summary(tmp_path / "whole")
    assert len(write_report([tmp_path / "1", tmp_path / "other"]).summary["diagnoses"]) == 2


def test_a_failed_call_is_not_a_loss_and_cut_offs_are_flagged(tmp_path):
    def reply(pair, method, index):
        if pair.set == "padding" and index < 20:
            return error(400)
        return completion("Let me think", "length") if pair.set == "dialogue" else right(pair)

    with solver(reply) as server:
        assert run(server, tmp_path, "--abstract", "none").status == 3
    found = [(e["wording"], e["effect"], e["pairs"], e["truncated"]) for e in summary(tmp_path)["effects"]]
    assert found == [("dialogue", -1, 30, 30), ("padding", 0, 10, 0)]
    assert codes(tmp_path) == {"failed_calls", "cut_offs"}
    bounds = summary(tmp_path)["effects"][1]["bounds"]["error"]
    assert (bounds["lowest"]["value"], bounds["highest"]["value"]) == pytest.approx((-2 / 3, 0))
    assert "30 cut-off replies" in summary(tmp_path)["warnings"][0]["text"]


def test_cut_offs_by_abstract_are_not_counted_against_the_token_ratios(tmp_path):
    def reply(pair, _method, _index):
        return completion("Let me think", "length") if pair.set == "dialogue" else right(pair)

    with solver(reply) as server:
        said = " ".join(run(server, tmp_path).out.split())
    assert server.asked()["2x2", "abstract"] == 60
    assert "up to the cap for 30 cut-off replies" in said and "has 30 cut-off replies" in said


def test_an_accuracy_that_failed_calls_flatter_is_bounded(tmp_path):
    def reply(pair, method, index):
        return error(400) if method == "formal" and index < 12 else weak_at_dialogue(pair, method, index)

    with solver(reply) as server:
        run(server, tmp_path, "--abstract", "none")
    (warning,) = summary(tmp_path)["warnings"]
    assert "12 failed calls" in warning["text"] and "as code lies between 60.0% and 100.0%" in warning["text"]


def test_at_the_ceiling_the_tokens_still_speak_and_ladder_is_named(tmp_path):
    def reply(pair, method, index):
        tokens = 100 if method == "formal" else 450 if pair.set == "padding" else 150
        return completion(right(pair), completion_tokens=tokens + index % 2)

    with solver(reply) as server:
        ran = run(server, tmp_path, n=10)
    assert summary(tmp_path)["diagnoses"][0]["tokens"]["value"] == pytest.approx(150.5 / 100.5)
    assert [round(effect["tokens"]["value"]) for effect in summary(tmp_path)["effects"]] == [1, 3]
    assert codes(tmp_path) == {"ceiling"} and "ladder" in ran.out and "costliest wording, padding" in ran.out


def test_a_wording_that_changes_no_story_is_named(tmp_path):
    with ScriptedServer(lambda _: "x1: 0\nx2: 0") as server:
        diagnose(server.model(), output=tmp_path, size="2i0b", n=2, wordings="negated-definitions,padding")
    (text,) = (one["text"] for one in summary(tmp_path)["warnings"] if one["code"] == "not_applied")
    assert "negated-definitions" in text and "padding" not in text


def test_a_lost_row_makes_the_report_incomplete(planted, tmp_path):
    for name in ("run.json", "pairs.jsonl"):
        (tmp_path / name).write_text((planted[0] / name).read_text())
    lines = (planted[0] / "results.jsonl").read_text().splitlines(keepends=True)
    lines.remove(next(line for line in lines if '"method": "abstract"' in line))
    (tmp_path / "results.jsonl").write_text("".join(lines))
    assert not write_report(tmp_path).summary["diagnoses"][0]["complete"] and codes(tmp_path) == {
        "unfinished"
    }


def test_it_takes_own_templates_one_setting_and_the_wording_varied(tmp_path, caplog):
    own = tmp_path / "rota.py"
    own.write_text("from z3 import *\ns = Solver()\nana, bo = Bools('ana bo')\ns.add(Or(ana, bo))\n")
    options = ["--templates", own, "--any-solution", "--setting", "zoo", "--wording", "varied,padding"]
    with ScriptedServer(lambda _: answer_text({"ana": True, "bo": True})) as server:
        ran = concretize("diagnose", "--model", server.model(), *options, "-o", tmp_path / "run")
    pairs = rows(tmp_path / "run" / "pairs.jsonl")
    assert (ran.status, [pair["set"] for pair in pairs]) == (0, ["plain", "padding", "varied"])
    assert {pair["made"]["setting"] for pair in pairs} == {"zoo"} and "--neutral-names" in caplog.text
    assert {row["status"] for row in rows(tmp_path / "run" / "results.jsonl")} == {"correct"}
    assert {effect["set"] for effect in summary(tmp_path / "run")["effects"]} == {"rota"}
    assert "telling_names" in codes(tmp_path / "run")


def test_one_template_told_many_times_can_settle_a_verdict(tmp_path):
    own = tmp_path / "rota.py"
    own.write_text("from z3 import *\ns = Solver()\na, b = Bools('a b')\ns.add(Or(a, b), Not(a))\n")

    def reply(request):
        return answer_text({"a": '"' in prompt(request), "b": True})

    options = ["--wording", "dialogue", "--abstract", "none", "-o", tmp_path / "run"]
    with ScriptedServer(reply) as server:
        command = ["diagnose", "--model", server.model(), *options]
        assert "--tellings is for --templates" in concretize(*command, "--tellings", 2).err
        assert "about --tellings" in " ".join(concretize(*command, "--templates", own).out.split())
        ran = concretize(*command, "--templates", own, "--tellings", 12)
    (effect,) = summary(tmp_path / "run")["effects"]
    assert (ran.status, effect["verdict"], effect["pairs"]) == (0, "harmful", 12)
    assert "1 template of rota, each told 12 times" in ran.out


@pytest.mark.parametrize(
    ("most", "chosen", "probes"),
    [(4, "2x2", {"3x3": 10, "2x3": 10, "2x2": 20}), (15, "3x5", {"3x3": 20, "3x5": 20, "5x5": 10})],
)
def test_with_no_size_it_finds_the_largest_that_is_mostly_solved(most, chosen, probes, tmp_path):
    with solver(
        lambda pair, *_: (right if len(pair.solution) <= most else wrong)(pair), probes, 20
    ) as server:
        assert run(server, tmp_path, n=20, size=()).status == run(server, tmp_path, n=20, size=()).status == 0
    assert {pair["size"] for pair in rows(tmp_path / "pairs.jsonl")} == {chosen}
    assert server.asked() == {(chosen, "natural"): 60, **{(size, "formal"): n for size, n in probes.items()}}


def test_a_model_that_solves_nothing_gets_no_clean_bill(tmp_path):
    with solver(lambda pair, *_: wrong(pair), ("2i1b1g", "2i2b2g", "3i3b3g"), 40) as server:
        assert run(server, tmp_path, "--family", "abelian", n=40, size=()).status == 0
    assert {effect["verdict"] for effect in summary(tmp_path)["effects"]} == {"not enough data"}
    assert codes(tmp_path) == {"no_size", "floor"}


def test_a_batch_is_asked_in_rounds_and_not_before_the_size_is_known(tmp_path):
    ran = concretize("diagnose", "--model", f"batch/m@{tmp_path / 'batch'}", "-o", tmp_path / "run")
    assert ran.status == 3
    assert sum(len(rows(path)) for path in (tmp_path / "batch").glob("*.jsonl")) == 20


@pytest.mark.parametrize(
    ("options", "fix"),
    [
        (["--wording", "rhyme"], "conditionals"),
        (["--margin", 10], "0.1 for 10 points"),
        (["--abstract", "some"], "'harmful'"),
        (["--size", "1x2"], "only 4"),
        (["--setting", "moon"], "zoo"),
        (["--shard", "1/2"], "give --size"),
        (["-n", 10**6], "10,000"),
        (["--model", "openai/second"], "one model"),
    ],
)
def test_bad_options_are_refused_before_any_call(options, fix, tmp_path):
    with ScriptedServer(lambda _: "") as server:
        ran = concretize("diagnose", "--model", server.model(), *options, "-o", tmp_path / "run")
    assert (ran.status, ran.err.count("\n"), server.requests) == (2, 1, [])
    assert fix in ran.err and not (tmp_path / "run").exists()
