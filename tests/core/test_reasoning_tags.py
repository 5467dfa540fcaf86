import pytest

from concretize.core.reasoning_tags import after_thinking, is_cut_off, opens_reasoning

TAGS = [
    "think",
    "THINK",
    "mm:think",
    "longcat_think",
    "seed:think",
    "deepthink",
    "thinking_process",
    "reason",
]
BLOCKS = [
    *((f"<{name}>", f"</{name}>") for name in TAGS),
    ('<think effort="high">', "</think>"),
    ("[THINK]", "[/THINK]"),
    ("<|think_start|>", "<|think_end|>"),
    ("<|begin_of_thought|>", "<|end_of_thought|>"),
    ("<|START_THINKING|>", "<|END_THINKING|>"),
    ("<|channel|>analysis<|message|>", "<|end|><|start|>assistant<|channel|>final<|message|>"),
    ("<|content_thinking|>", "<|end_message|><|message_model|><|content_text|>"),
    (" to=self<|message|>", "<|eom|><|start|>assistant to=user<|message|>"),
]
ENDS = [
    *(
        "<|im_end|>",
        "<|eot_id|>",
        "<|eot|>",
        "<|endoftext|>",
        "<|end_of_text|>",
        "<end_of_turn>",
        "</s>",
        "<eos>",
    ),
    *(
        "<|end|>",
        "<|return|>",
        "<\uff5cend\u2581of\u2581sentence\uff5c>",
        "[|endofturn|]",
        "<|END_OF_TURN_TOKEN|>",
    ),
    *("<|im_start|>user", "<|user|>", "<|end_message|><|content_model_end_sampling|>"),
]


@pytest.mark.parametrize(("opening", "closing"), BLOCKS)
def test_reasoning_is_cut(opening, closing):
    assert (
        after_thinking(f"{opening}draft{closing}answer")
        == after_thinking(f"draft{closing}answer")
        == "answer"
    )
    assert after_thinking(f"{opening}draft") is None
    assert opens_reasoning(f"Solve it.\n{opening}\n")
    assert not opens_reasoning(f"Solve it.\n{opening}\n{closing}")


@pytest.mark.parametrize("end", ENDS)
def test_a_reply_ends_with_its_turn(end):
    assert after_thinking(f"<think>draft</think>answer{end}\nmore<think>more</think>another") == "answer"


@pytest.mark.parametrize("text", ["A1: <s>True</s> False", "x[eos] = 1", "<no_think>A1: True", "a <b> c"])
def test_other_markup_is_kept(text):
    assert after_thinking(text) == text


def test_reasoning_that_the_prompt_opened_must_be_closed():
    assert after_thinking("draft", opened=True) is None
    assert after_thinking("draft</think>answer", opened=True) == "answer"


def test_reasoning_after_the_answer_leaves_it():
    assert after_thinking("answer<reasoning>why</reasoning>\n") == "answer"


def test_finish_reasons():
    assert all(map(is_cut_off, ["length", "MAX_TOKENS", "content_filter: RECITATION", "FinishReason.SAFETY"]))
    assert not any(map(is_cut_off, ["stop", "end_turn", "stop_sequence", "eos", "", None]))
