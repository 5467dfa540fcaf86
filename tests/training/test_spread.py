from types import SimpleNamespace

import pytest

from concretize.training.runs import TrainingRun
from concretize.training.spread import SpreadWarnings


def warnings_after(folder, stretches):
    """Each stretch is five steps with one share of flat groups and one of exact rollouts."""
    run, history = TrainingRun(folder, {}), []
    callback = SpreadWarnings(run)
    for flat, exact in stretches:
        for _ in range(5):
            history.append({"frac_reward_zero_std": flat, "reward/exact": exact, "reward": (1 + exact) / 2})
            state = SimpleNamespace(log_history=history, global_step=len(history), max_steps=100)
            callback.on_log(SimpleNamespace(output_dir="abstraction"), state)
    return [warning["text"] for warning in run.details.get("warnings", [])]


@pytest.mark.parametrize("flat", [0.8, 1.0])
def test_a_model_that_settles_on_a_mistake_is_told_to_raise_the_kl(tmp_path, flat):
    (text,) = warnings_after(tmp_path, [(0.1, 0.2), (flat, 0.27)])
    assert "sure of a mistake" in text
    assert "higher 'kl'" in text


@pytest.mark.parametrize(
    "stretches",
    [[(0.1, 0.2), (0.55, 0.3), (0.8, 0.9)], [(0.7, 0.1), (0.7, 0.1)]],
    ids=["slow to learn", "hard from the start"],
)
def test_failing_groups_that_do_not_multiply_are_no_stall(tmp_path, stretches):
    assert warnings_after(tmp_path, stretches) == []


def test_a_model_that_gets_everything_right_is_told_to_use_harder_data(tmp_path):
    (text,) = warnings_after(tmp_path, [(0.1, 0.2), (0.95, 0.99)])
    assert "harder data" in text
