import pytest

from concretize.report.text import shortened_apart, without_addresses


@pytest.mark.parametrize("length", [8, 16, 26, 40])
@pytest.mark.parametrize(
    "names",
    [
        [f"server/meta-llama/Llama-3.1-{size}-Instruct-Turbo" for size in ("8B", "70B", "405B")],
        [f"hf/{run}/very-long-experiment-name/checkpoint-{step}" for run in "ab" for step in (100, 1000)],
        [f"openai/a-model-with-a-long-name (reasoning_effort={effort})" for effort in ("low", "high")],
    ],
)
def test_long_names_never_shorten_alike(names, length):
    assert len(set(shortened_apart(names, length))) == len(names)


def test_a_shortened_name_keeps_what_tells_it_apart():
    names = [f"server/meta-llama/Llama-3.1-{size}-Instruct-Turbo" for size in ("8B", "70B")]
    assert shortened_apart([*names, "m"], 18) == ["…/Llama-3.1-8B-In…", "…/Llama-3.1-70B-I…", "m"]
    steps = [f"hf/Llama-3.1-8B-Instruct-checkpoint-{step}" for step in (100, 200)]
    assert shortened_apart(steps, 20) == ["…-checkpoint-100", "…-checkpoint-200"]


def test_addresses_leave_a_sentence_whole():
    assert (
        without_addresses("By server/a/b@https://gpu-1:80/v1. See http://x.org")
        == "By server/a/b. See http://x.org"
    )
