"""The task, run by Inspect itself against a scripted model."""

import pytest

from concretize import generate
from concretize.puzzles.narrator import narrate
from concretize.puzzles.parse_story import answer_text
from concretize.puzzles.prompts import Prompts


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
    built = [narrate(template) for template in generate(n=4)]
    right = {Prompts().solve(pair, "formal"): answer_text(pair.solution) for pair in built}
    right |= {Prompts().solve(pair, "natural"): answer_text(pair.solution) for pair in built[:2]}
    log, metrics = inspect(lambda text: (right.get(text, "I give up."), "stop"), limit=8)
    assert (log.status, log.eval.dataset.samples) == ("success", 200)
    assert log.plan.config.max_tokens == 32768
    assert (metrics["formal"], metrics["natural"], metrics["gap"]) == (1, 0.5, 0.5)


def test_inspect_reads_a_file_and_counts_cut_offs_and_failed_calls_apart(inspect, pairs, file, known):
    def answer(text):
        if text == Prompts().solve(pairs[2], "natural"):
            raise RuntimeError("scripted fault")
        return known[text], "max_tokens" if text == Prompts().solve(pairs[0], "natural") else "stop"

    _, metrics = inspect(answer, {"pairs": str(file)}, fail_on_error=False, epochs=2)
    assert metrics.pop("gap_low") < 4 / 7 < metrics.pop("gap_high")
    expected = {"formal": 1, "natural": 3 / 7, "gap": 4 / 7, "truncated": 1 / 15, "format_error": 2 / 15}
    assert metrics == pytest.approx(expected)
