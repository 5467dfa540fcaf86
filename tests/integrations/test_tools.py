"""Each plug-in, run by the real tool against a scripted model."""

import json
import shutil

import pytest
from support import rows
from support.cli import concretize
from support.server import Response, ScriptedServer, prompt

from concretize import InputError, generate
from concretize.core.records import write_records
from concretize.logic.families import FAMILIES
from concretize.puzzles.methods import METHODS
from concretize.puzzles.narrator import narrate
from concretize.puzzles.parse_story import answer_text
from concretize.puzzles.prompts import Prompts


@pytest.fixture(scope="module")
def pairs():
    return [narrate(template) for size in ("2x2", "3i3b3g") for template in generate(size=size, n=4)]


@pytest.fixture
def file(pairs, tmp_path):
    write_records(tmp_path / "pairs.jsonl", pairs)
    return tmp_path / "pairs.jsonl"


def replies(pairs):
    """Right on all code and on half the stories. Of the other stories, half get no answer."""
    known = {}
    for index, pair in enumerate(pairs):
        good = f"Working.\n\nMore working.\n\n{answer_text(pair.solution)}"
        bad = answer_text({name: not v if isinstance(v, bool) else v for name, v in pair.solution.items()})
        known[Prompts().solve(pair, "formal")] = good
        known[Prompts().solve(pair, "natural")] = [good, good, bad, "I give up."][index % 4]
    return known


@pytest.fixture
def inspect(tmp_path, monkeypatch):
    """Runs the task by its registered name, and gives the log and its metrics."""
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    inspect_ai = pytest.importorskip("inspect_ai")
    from inspect_ai.model import ModelOutput, ModelUsage, get_model

    def run(answer, task_args=None, **options):
        def output(messages, *_):
            text, stop_reason = answer(messages[-1].text)
            # With no usage, the mock would download a tokenizer to count it.
            made = ModelOutput.from_content("mock", text, stop_reason=stop_reason)
            return made.model_copy(update={"usage": ModelUsage()})

        model = get_model("mockllm/model", custom_outputs=output, memoize=False)
        logs = str(tmp_path / "logs")
        (log,) = inspect_ai.eval(
            "concretize/gap", model, task_args=task_args or {}, log_dir=logs, display="none", **options
        )
        return log, {
            name: metric.value for score in log.results.scores for name, metric in score.metrics.items()
        }

    return run


def test_inspect_runs_with_no_arguments_on_the_pairs_that_build_makes(inspect):
    known = replies([narrate(template) for template in generate(n=4)])
    log, metrics = inspect(lambda text: (known[text], "stop"), limit=8)
    assert (log.status, log.eval.dataset.samples) == ("success", 200)
    assert log.plan.config.max_tokens == 32768
    assert (metrics["formal"], metrics["natural"], metrics["gap"]) == (1, 0.5, 0.5)


def test_inspect_reads_a_file_and_counts_cut_offs_and_failed_calls_apart(inspect, pairs, file):
    known = replies(pairs)

    def answer(text):
        if text == Prompts().solve(pairs[2], "natural"):
            raise RuntimeError("scripted fault")
        return known[text], "max_tokens" if text == Prompts().solve(pairs[0], "natural") else "stop"

    _, metrics = inspect(answer, {"pairs": str(file)}, fail_on_error=False, epochs=2)
    assert metrics.pop("gap_low") < 4 / 7 < metrics.pop("gap_high")
    expected = {"formal": 1, "natural": 3 / 7, "gap": 4 / 7, "truncated": 1 / 15, "format_error": 2 / 15}
    assert metrics == pytest.approx(expected)


def test_lm_eval_runs_an_exported_folder_after_it_has_moved(pairs, file, tmp_path, monkeypatch):
    evaluator = pytest.importorskip("lm_eval.evaluator")
    from lm_eval.tasks import TaskManager

    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    assert "timeout=3600" in concretize("export", "lm-eval", file, "-o", tmp_path / "first").out
    shutil.move(tmp_path / "first", tmp_path / "my tasks")
    known = replies(pairs)

    def answer(request):
        return Response({"choices": [{"index": 0, "message": {"content": known[prompt(request)]}}]})

    with ScriptedServer(answer) as server:
        results = evaluator.simple_evaluate(
            "local-chat-completions",
            {"model": "scripted", "base_url": f"{server.url}/chat/completions", "timeout": 3600},
            tasks=["concretize"],
            task_manager=TaskManager(include_path=str(tmp_path / "my tasks"), include_defaults=False),
            apply_chat_template=True,
        )["results"]
    scores = {task: (found["acc,none"], found["no_answer,none"]) for task, found in results.items()}
    assert scores == {"concretize_formal": (1, 0), "concretize_natural": (0.5, 0.25)}
    assert {request["max_tokens"] for request in server.requests} == {32768}
    assert not any("\n\n" in (request.get("stop") or []) for request in server.requests)


def test_an_export_replaces_its_own_files_and_no_others(file, tmp_path):
    folder = tmp_path / "tasks"
    assert concretize("export", "lm-eval", file, "-o", folder).status == 0
    (folder / "concretize_abstract.yaml").write_text("mine")
    assert concretize("export", "lm-eval", file, "-o", folder, "--methods", "z3").status == 0
    kept = {"concretize_abstract.yaml", "concretize_hooks.py", "concretize_z3.jsonl", "concretize_z3.yaml"}
    assert {path.name for path in folder.glob("[!.]*")} == kept
    refused = concretize("export", "lm-eval", file, "-o", folder, "--methods", "formal,abstract")
    assert refused.status == 2 and "concretize_abstract.yaml" in refused.err
    assert {path.name for path in folder.iterdir()} == {*kept, ".concretize-export.json"}
    assert [row["id"][:3] for row in rows(folder / "concretize_z3.jsonl")[:2]] == ["sat", "abe"]


@pytest.fixture(scope="module")
def gym():
    reasoning_gym = pytest.importorskip("reasoning_gym")
    from concretize.integrations.reasoning_gym import register

    register()
    register()
    return reasoning_gym


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("family", FAMILIES)
def test_reasoning_gym_pays_the_right_answer_and_nothing_else(gym, family, method):
    data = gym.create_dataset("concretize", family=family, method=method, seed=1, size=2, wordings=["typos"])
    score = gym.get_score_answer_fn("concretize")
    first, second = json.loads(json.dumps(list(data)))
    for reply in (first["answer"], f"<think>hm</think>\n<answer>{first['answer']}</answer>"):
        assert score(reply, first) == 1
    for reply in (second["answer"], f"<think><answer>{first['answer']}</answer>", "", None):
        assert score(reply, first) == 0


@pytest.mark.parametrize("method", ["abstract", "z3"])
def test_reasoning_gym_pays_nothing_for_code_that_only_states_the_answer(gym, method):
    data = gym.create_dataset("concretize", method=method, seed=1, size=1)
    item = data[0]
    pair = json.loads(item["metadata"]["pair"])
    stated = "".join(f"solver.add({name} == {value})\n" for name, value in pair["solution"].items())
    code, answer = pair["code"].partition("solver.add")[0] + stated, answer_text(pair["solution"])
    assert data.score_answer(f"Final Z3 Code:\n{code}\n{answer}", item) == 0
    assert data.score_answer(f"Final Z3 Code:\n{pair['code']}\n<answer>{answer}</answer>", item) == 1


def test_reasoning_gym_dials_dead_ends(gym):
    data = gym.create_dataset("concretize", family="sat3", min_dead_ends=8, seed=1, size=3)
    assert min(item["metadata"]["difficulty"]["dead_ends"] for item in data) >= 8


def test_reasoning_gym_items_are_fixed_by_seed_and_index(gym):
    def questions(seed, size):
        return [item["question"] for item in gym.create_dataset("concretize", seed=seed, size=size)]

    assert questions(1, 3) == questions(1, 6)[:3]
    assert not set(questions(1, 6)) & set(questions(2, 6))
    assert gym.create_dataset("concretize", seed=1, size=10**9)[10**8]["metadata"]["source_index"] == 10**8
    with pytest.raises(InputError, match="template_size"):
        gym.create_dataset("concretize", size="3x3")
