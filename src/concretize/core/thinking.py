"""Separates what a model answered from the reasoning that it left in the same text."""

import re

_OPEN = re.compile(r"<(?:think|thinking|thought|reasoning|seed:think)>|\[THINK\]|◁think▷", re.IGNORECASE)
_CLOSE = re.compile(
    r"</(?:think|thinking|thought|reasoning|seed:think)>|\[/THINK\]|◁/think▷"
    r"|<\|channel\|>final(?: ?<\|constrain\|>\w{1,20})?<\|message\|>|assistantfinal",
    re.IGNORECASE,
)
# Harmony's reasoning channel, with its special tokens or with them stripped ("analysisWe need to ...").
_ANALYSIS = re.compile(r"<\|channel\|>analysis|\A\s{0,20}analysis(?=[A-Z])")
_END_OF_TURN = re.compile(r"<\|(?:return|end|im_end|eot_id|endoftext)\|>")


def after_thinking(reply: str) -> str | None:
    """The text after the last reasoning block, or None when reasoning was opened and never closed."""
    start = max((close.end() for close in _CLOSE.finditer(reply)), default=0)
    rest = reply[start:]
    if _OPEN.search(rest) or (_ANALYSIS.search(rest) and (start == 0 or "<|channel|>" in rest)):
        return None
    return _END_OF_TURN.sub("", rest)
