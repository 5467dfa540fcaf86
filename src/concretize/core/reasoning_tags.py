"""Separates what a model answered from the reasoning that it left in the same text."""

import re

_TAG = r"(?i:think|thinking|thought|reasoning|seed:think)"
_OPEN = re.compile(
    rf"<{_TAG}>|\[THINK\]|\u25c1think\u25b7|<\|(?:begin_of_thought\||START_THINKING\||channel)>"
)
_CLOSE = re.compile(
    rf"</{_TAG}>|\[/THINK\]|\u25c1/think\u25b7"
    r"|<\|(?:end_of_thought|END_THINKING)\|>|<channel\|>|\[BEGIN FINAL RESPONSE\]"
    r"|<\|channel\|>final(?: ?<\|constrain\|>\w{1,20})?<\|message\|>|assistantfinal"
)
# Harmony's reasoning channel once its special tokens are stripped, as in "analysisWe need to ...".
_GLUED_ANALYSIS = re.compile(r"\s{0,20}analysis[A-Z]")
# Special tokens that end a turn, or frame its answer.
_FRAMING = re.compile(
    r"<\|(?:return|end|im_end|eot_id|endoftext|(?:begin|end)_of_(?:box|solution)|(?:START|END)_RESPONSE)\|>"
    r"|<\uff5cend\u2581of\u2581sentence\uff5c>|<end_of_turn>|</s>\s{0,20}\Z|\[END FINAL RESPONSE\]"
)


def after_thinking(reply: str) -> str | None:
    """The text after the last reasoning block, or None when reasoning was opened and never closed."""
    start = max((close.end() for close in _CLOSE.finditer(reply)), default=0)
    rest = reply[start:]
    if _OPEN.search(rest) or "<|channel|>analysis" in rest or (start == 0 and _GLUED_ANALYSIS.match(rest)):
        return None
    return _FRAMING.sub("", rest)
