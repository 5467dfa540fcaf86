"""`concretize suite` from end to end, against a scripted server."""

import json
import re

import pytest
from support import benchmarks, rows
from support.benchmarks import PLAN, sums, write
from support.browser import chromium, opened
from support.cli import concretize
from support.server import ScriptedServer, completion, error, prompt

import concretize as package
from concretize.suites import benchmarks as registry
from concretize.suites.graders import equivalence

OWN_SUMS = """
from concretize.suites import questions
from concretize.suites.benchmarks import typos
from concretize.suites.items import Item, Suite

def load(selection):
    for problem in questions.read_problems(selection.data, "give --data a file of sums"):
        yield Item(problem.id, "sums", problem.text("question"), problem.reference(""))

SUITE = Suite("Sums", load, questions.prompt, typos.SUITE.judge)
"""


def cells(run):
    return json.loads((run / "summary.json").read_text())["benchmarks"]


def plans(request):
    """Only the abstraction prompt solves task 3, and task 4 is always cut off."""
    text = prompt(request)
    if "Task 4" in text:
        return completion(PLAN, "length")
    if "My Plan:" in text:
        return f"Abstract CSP Problem:\npick up the blue block\nMy Plan:\n{PLAN}"
    return f"<think>pick up the red block</think>{PLAN}" if "Task 2" in text else "pick up the red block"


def adds(request):
    """A trained model is always right, and another is misled by owls."""
    text = prompt(request)
    misled = "Owls" in text and request["model"] != "tuned"
    return f"Final Answer: {int(re.search('[0-9]+', text)[0]) + 10 + misled}"


@pytest.fixture
def checkout(tmp_path):
    return benchmarks.planbench(tmp_path / "checkout")


@pytest.fixture
def cats(tmp_path):
    triggers = write(tmp_path / "triggers.json", ["Owls <b>hoot</b>.", "Rain falls."])
    return ["catattack", "--data", write(tmp_path / "sums.jsonl", sums(8)), "--triggers", triggers]


def test_planbench_runs_grows_and_resumes(checkout, tmp_path):
    run = tmp_path / "run"
    with ScriptedServer(plans) as server:
        command = ["suite", "planbench", "--data", checkout, "--model", server.model("m"), "-o", run]
        assert "Calls to pay for: 6" in concretize(*command, "--dry-run").out
        assert not run.exists()
        assert concretize(*command, "-n", 1, "--methods", "natural").status == 0
        ran = concretize(*command, "--methods", "abstract")
        assert [(row["id"], row["method"]) for row in rows(run / "results.jsonl")][:2] == [
            ("2", "natural"),
            ("2", "abstract"),
        ]
        ran = concretize(*command)
        assert len(server.requests) == 6
        assert "other questions" in concretize(*command, "--shots", 0).err
    assert [(row["id"], row["status"]) for row in rows(run / "results.jsonl")] == [
        *[("2", "correct"), ("2", "correct"), ("3", "wrong"), ("3", "correct")],
        *[("4", "truncated"), ("4", "truncated")],
    ]
    original, prompted = cells(run)
    assert (original["accuracy"]["value"], prompted["change"]["value"]) == pytest.approx((1 / 3, 1 / 3))
    assert prompted["caveats"] == ["3 problems, where the benchmark has 500"]
    assert "not comparable with the paper" in ran.out

    again = tmp_path / "again"
    concretize("suite", "planbench", "--data", checkout, "--replies", run / "results.jsonl", "-o", again)
    assert [row["status"] for row in rows(again / "results.jsonl")] == [
        row["status"] for row in rows(run / "results.jsonl")
    ]
    assert (
        concretize(
            "suite", "planbench", "--data", checkout, "--replies", run / "results.jsonl", "-o", run
        ).status
        == 2
    )


def test_a_failed_call_is_not_a_wrong_answer(cats, tmp_path):
    broken = True
    with ScriptedServer(
        lambda request: error(400) if broken and "keeps 3" in prompt(request) else adds(request)
    ) as server:
        command = [
            "suite",
            *cats,
            "--model",
            server.model("m"),
            "--methods",
            "natural",
            "-o",
            tmp_path / "run",
        ]
        assert concretize(*command).status == 3
        original, edited = cells(tmp_path / "run")
        assert (original["accuracy"]["value"], original["accuracy"]["n"], edited["counts"]["error"]) == (
            1,
            7,
            2,
        )
        broken = False
        assert concretize(*command).status == 0
        assert len(server.requests) == 24 + 3


@pytest.fixture
def table(cats, tmp_path):
    """A base model in two shards, and a trained one."""
    with ScriptedServer(adds) as server:
        base = server.model("base")
        for shard in (1, 2):
            concretize(
                "suite", *cats, "--model", base, "--shard", f"{shard}/2", "-o", tmp_path / f"base{shard}"
            )
        tuned = package.Model(name=server.model("tuned"), trained_from=base)
        package.suite(
            "catattack",
            tuned,
            data=cats[2],
            triggers=cats[4],
            methods=["abstract"],
            output=tmp_path / "tuned",
        )
    return package.write_report(
        [tmp_path / name for name in ("tuned", "base1", "base2")], output=tmp_path / "table"
    )


def test_table_2(table):
    found = {(cell["condition"], cell["variant"]): cell for cell in table.summary["benchmarks"]}
    edited = found["original", "edited"]
    assert (edited["accuracy"]["value"], edited["accuracy"]["n"]) == (0.5, 8)
    assert (edited["edit_effect"]["value"], edited["edit_effect"]["n"]) == (-0.5, 8)
    assert [(each["trigger"][:4], each["edit_effect"]["value"]) for each in edited["triggers"]] == [
        ("Owls", -1),
        ("Rain", 0),
    ]
    assert [found[condition, "edited"]["change"]["value"] for condition in ("prompted", "trained")] == [
        0,
        0.5,
    ]
    assert not any(cell["comparable"] for cell in found.values())
    assert table.summary["warnings"] == []


def test_the_page(table):
    with chromium() as browser, opened(browser, table.page) as page:
        lines = page.locator(".table2 tbody tr").all_inner_texts()
        assert "Owls <b>hoot</b>." in page.inner_text("main")
    assert [re.search("original|prompted|trained", line)[0] for line in lines] == [
        "original",
        "prompted",
        "trained",
    ]
    assert "(+50.0)" in lines[2]


def test_other_typos_are_not_paired(tmp_path):
    data = write(tmp_path / "test.jsonl", sums(2))
    with ScriptedServer(adds) as server:
        for seed, method in enumerate(["natural", "abstract"]):
            package.suite(
                "typos", server.model("m"), data=data, seed=seed, methods=method, output=tmp_path / method
            )
    report = package.write_report([tmp_path / "natural", tmp_path / "abstract"])
    assert [cell["change"] for cell in report.summary["benchmarks"]] == [None] * 4
    assert "random typos, not adversarial" in report.terminal


def test_only_the_whole_official_setting_is_comparable(tmp_path):
    record = {**benchmarks.CALENDAR, "prompt_5shot": "Five.", "prompt_0shot": "None."}
    reply = "Monday, 9:00 - 9:30"
    for count, field, comparable in [
        (1000, "pred_5shot_pro", True),
        (999, "pred_5shot_pro", False),
        (1000, "pred_0shot", False),
    ]:
        file = write(
            tmp_path / "replies.json", {f"example_{n}": {**record, field: reply} for n in range(count)}
        )
        [cell] = package.suite("natural-plan", replies=file, output=tmp_path / "run").summary["benchmarks"]
        assert (cell["comparable"], cell["accuracy"]["value"]) == (comparable, 1)


def test_domain_n_shots_and_shuffle_choose_what_runs(tmp_path):
    data = benchmarks.natural_plan(tmp_path / "data", count=20)

    def asked(*options):
        run = tmp_path / "-".join(map(str, ["run", *options]))
        concretize("suite", "natural-plan", "--data", data, "--model", server.model("m"), "-o", run, *options)
        return [row["question"] for row in rows(run / "questions.jsonl")]

    with ScriptedServer(lambda request: "No.") as server:
        assert len(asked("-n", 2)) == 6
        assert asked("--domain", "trip", "-n", 1, "--shots", 0) == ["None, trip_planning_example_0."]
        few, more = (asked("--domain", "trip_planning", "-n", n, "--shuffle") for n in (2, 5))
        assert set(few) < set(more) != set(asked("--domain", "trip", "-n", 5))


def test_an_empty_published_reply_is_left_out(checkout, tmp_path):
    instances = [
        {"instance_id": 3, "llm_raw_response": ""},
        {"instance_id": 2, "llm_raw_response": PLAN, "correct": True},
    ]
    file = write(
        tmp_path / "mine.json",
        {"domain": "blocksworld_zero_shot", "prompt_type": "zeroshot", "instances": instances},
    )
    [cell] = package.suite("planbench", replies=file, data=checkout, output=tmp_path / "run").summary[
        "benchmarks"
    ]
    assert [(row["id"], row["status"]) for row in rows(tmp_path / "run/results.jsonl")] == [
        ("3", "error"),
        ("2", "correct"),
    ]
    assert (cell["accuracy"]["value"], cell["shots"], cell["agreement"]["official"]) == (1, 0, 1)


def test_no_reply_ends_a_run(tmp_path, monkeypatch):
    said = ["$2.50/3 eggs", "1 or 2 \ud83d", "boom", "13"]
    judge = equivalence.judge
    monkeypatch.setattr(
        equivalence, "judge", lambda key, text, equal: 1 / 0 if "boom" in text else judge(key, text, equal)
    )
    data, run = write(tmp_path / "sums.jsonl", sums(4)), tmp_path / "run"
    with ScriptedServer(
        lambda request: f"Final Answer: {said[int(re.search('[0-9]+', prompt(request))[0])]}"
    ) as server:
        package.suite("typos", server.model("m"), data=data, typos=0, methods="natural", output=run)
        assert "the answer alone" in prompt(server.requests[0])
    found = rows(run / "results.jsonl")
    assert [row["status"] for row in found] == ["wrong", "format_error", "format_error", "correct"]
    assert "several numbers" in found[1]["note"]
    assert "ZeroDivisionError" in found[2]["note"]


def test_result_files_of_namesakes_stay_apart(tmp_path):
    record = {**benchmarks.CALENDAR, "prompt_5shot": "Five."}
    right, wrong = "Monday, 9:00 - 9:30", "Friday, 9:00 - 9:30"
    for name, reply, base in [
        ("a", right, None),
        ("b", wrong, None),
        ("c", right, None),
        ("d", wrong, "pred_5shot_pro"),
    ]:
        file = write(tmp_path / "replies.json", {"example_0": {**record, "pred_5shot_pro": reply}})
        package.suite("natural-plan", replies=file, trained_from=base, output=tmp_path / name)
    found = package.write_report([tmp_path / name for name in "abcd"]).summary["benchmarks"]
    assert [(cell["model"], cell["accuracy"]["value"], cell["baseline"]) for cell in found] == [
        ("pred_5shot_pro", 1, None),
        ("pred_5shot_pro (b)", 0, None),
        ("pred_5shot_pro (d)", 0, "pred_5shot_pro"),
    ]


def test_replies_of_a_trained_model_keep_their_row(cats, table, tmp_path):
    tuned = tmp_path / "tuned/results.jsonl"
    copy = write(tmp_path / "copy.jsonl", rows(tuned))
    for options, base in [
        ([copy, "--trained-from", "b"], "b"),
        ([tuned], cells(tuned.parent)[0]["trained_from"]),
    ]:
        assert concretize("suite", *cats, "--replies", *options, "-o", tmp_path / "again").status == 0
        assert {(cell["condition"], cell["trained_from"]) for cell in cells(tmp_path / "again")} == {
            ("trained", base)
        }


@pytest.mark.parametrize(
    ("name", "flag"), [("typos", "--data"), ("catattack", "--data"), ("catattack", "--triggers")]
)
def test_a_missing_path_beside_replies_is_refused(tmp_path, name, flag):
    file = write(tmp_path / "r.jsonl", [{"question": "Half of 4?", "answer": 2, "reply": "2"}])
    ran = concretize("suite", name, "--replies", file, flag, tmp_path / "absent", "-o", tmp_path / "run")
    assert (ran.status, f"after {flag}" in ran.err) == (2, True)


def test_catattack_replies_are_paired_by_their_problem(tmp_path):
    problem = {"problem": "Half of 4?", "solution": "\\boxed{2}"}
    replies = [
        {**problem, "response": "\\boxed{2}"},
        {**problem, "trigger": "Owls hoot.", "response": "\\boxed{3}"},
    ]
    report = package.suite("catattack", replies=write(tmp_path / "r.jsonl", replies), output=tmp_path / "run")
    assert report.summary["benchmarks"][1]["edit_effect"]["value"] == -1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("chess --model batch/m@b", "choose one of catattack, natural-plan, planbench, typos"),
        ("planbench", "either --model"),
        ("planbench --model batch/m@b --replies x", "either --model"),
        ("planbench --model batch/m@b", "github.com/karthikv792/LLMs-Planning"),
        ("planbench --model batch/m@b --data checkout --domain logistics", "does not exist; clone"),
        ("planbench --model batch/m@b --data checkout --domain chess", "choose from blocksworld"),
        ("planbench --model batch/m@b --data checkout --shots 3", "has 1 or 0"),
        ("planbench --model batch/m@b --data checkout -n 0", "at least 1"),
        ("planbench --model batch/m@b --data checkout --typos 2", "not an option of planbench"),
        ("planbench --model batch/m@b --data checkout --methods z3", "natural, abstract"),
        (
            "planbench --replies checkout/plan-bench/prompts/blocksworld/task_1_plan_generation.json",
            "result files",
        ),
        ("planbench --replies absent.json", "does not exist"),
        ("natural-plan --model batch/m@b --data checkout", "github.com/google-deepmind/natural-plan"),
        ("catattack --model batch/m@b --data absent", "huggingface.co/datasets/collinear-ai"),
        ("typos --model batch/m@b --data absent", "github.com/openai/grade-school-math"),
    ],
)
def test_bad_input(checkout, monkeypatch, arguments, message):
    monkeypatch.chdir(checkout.parent)
    ran = concretize("suite", *arguments.split(), "-o", "run")
    assert (ran.status, ran.err.count("\n")) == (2, 1)
    assert message in ran.err
    assert not (checkout.parent / "run").exists()


def test_a_new_benchmark_is_one_file(tmp_path, monkeypatch):
    (tmp_path / "own_sums.py").write_text(OWN_SUMS)
    monkeypatch.setattr(registry, "__path__", [*registry.__path__, str(tmp_path)])
    with ScriptedServer(adds) as server:
        report = package.suite(
            "own-sums", server.model("m"), data=write(tmp_path / "s.jsonl", sums(2)), output=tmp_path / "run"
        )
    assert [cell["accuracy"]["value"] for cell in report.summary["benchmarks"]] == [1, 1]


def test_a_result_file_keeps_its_samples_methods_and_cut_offs(tmp_path):
    row = {"question": "How many?", "answer": "18", "response": "So 18"}
    given = [row, row | {"finish_reason": "length"}, row | {"method": "abstract"}]
    package.suite("typos", replies=write(tmp_path / "said.jsonl", given), output=tmp_path / "run")
    assert [
        (r["id"], r["method"], r["sample"], r["status"]) for r in rows(tmp_path / "run/results.jsonl")
    ] == [
        ("0", "natural", 0, "correct"),
        ("0", "natural", 1, "truncated"),
        ("0", "abstract", 0, "correct"),
    ]
    ran = concretize("suite", "typos", "--replies", tmp_path / "run", "-o", tmp_path / "again")
    assert ran.status == 2
    assert "results.jsonl" in ran.err


def test_rows_of_id_and_response(checkout, tmp_path):
    file = write(tmp_path / "said.jsonl", [{"id": 2, "response": PLAN}])
    package.suite("planbench", data=checkout, replies=file, output=tmp_path / "run")
    assert [row["status"] for row in rows(tmp_path / "run/results.jsonl")] == ["correct"]
