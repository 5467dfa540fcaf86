"""Cuts a reply to what the model stands by: its own turn, outside its reasoning, if it finished."""

import re

# Finish reasons of a reply that hit a cap or a filter, or that the server broke off.
_CUT_OFF = (
    "length max_tokens max_output_tokens max_completion_tokens model_length token_limit incomplete repetition "
    "model_context_window_exceeded content_filter content_filtered recitation safety blocklist prohibited_content "
    "spii guardrail_intervened refusal abort aborted cancelled insufficient_system_resource"
)

# Vendors keep coining names, such as `mm:think` and `longcat_think`, so a tag is known by its stem.
_TAG = (
    r"(?i:(?!no_?think)(?:cot|draft|[\w:|.\u2581-]{0,20}?(?:think(?:ing)?(?:[_:-]\w{1,60}?)??|thoughts?|reason(?:ing)?|analysis"
    r"|scratch_?pad|monologue|reflection|deliberation|ponder(?:ing)?|working_out))(?:[_-](?:process|content|block|trace|mode))?)"
)
# Each alternative below starts with a plain character, which lets `re` skip over ordinary text.
_BAR = r"[|\uff5c]?"
_ENDS = r"(?:/|(?i:end(?:[_\u2581]|of)))"
_BRACKETED = r"(?:(?i:think(?:ing)?)|REASONING|THOUGHTS?)\]"
_OPEN = re.compile(
    rf"<{_BAR}(?!{_BAR}{_ENDS}){_TAG}(?<!_end)(?:_start|_begin| \w{{1,20}}=[^<>\n]{{1,80}})?[|\uff5c ]?>"
    rf"|\[{_BRACKETED}|\u25c1think\u25b7|<\|inner_prefix\|>|<unused94>"
    r"|<\|channel>|<\|channel\|>analysis|<\|im_start\|>think|to=self<\|message\|>"
)
_CLOSE = re.compile(
    rf"<{_BAR}(?={_ENDS})/?{_TAG}[|\uff5c ]?>|<\|?{_TAG}_end\|?>"
    rf"|\[/{_BRACKETED}|\u25c1/think\u25b7|<\|inner_suffix\|>|<unused95>|<channel\|>"
    r"|\[BEGIN FINAL RESPONSE\]|<\|im_start\|>answer|<\|content_text\|>|assistantfinal"
    r"|<\|(?:channel\|>final(?: ?<\|constrain\|>\w{1,20})?|start\|>assistant)<\|message\|>|to=user<\|message\|>"
)
_TURN_ENDS = (
    r"(?i:(?:\w{1,12}:)?eos|eot|eo[tm]_id|(?:im|turn|role|assistant)_end|content_model_end_sampling"
    r"|end[_\u2581]?of[_\u2581]?(?:text|turn|sentence|message)(?:_token)?)[|\uff5c]?[>\]]"
)
# A server with the wrong stop tokens lets a model run on into turns of its own invention. `<|end|>` also ends
# Harmony's reasoning, and `</s>` also ends struck-out HTML.
_END_OF_TURN = re.compile(
    r"<s>(?P<html>[^<\n]{1,200}</s>)|</s>|<turn\|>|\[(?:INST|EOS)\]|\[e~\[|<SPECIAL_12>|<extra_id_1>"
    r"|<\|end\|>(?!\s{0,9}<\|(?:start\|>assistant|channel))"
    rf"|<{_BAR}{_TURN_ENDS}|\[\|{_TURN_ENDS}"
    r"|<[|\uff5c](?:return|[Uu]ser|observation)[|\uff5c]>|<\|?(?:im_start|start_header_id|start_of_turn|start)\|?>user"
)
# Special tokens that frame an answer.
_FRAMING = re.compile(
    r"<\|(?:end|eom|end_message|(?:begin|end)_of_(?:box|solution)|(?:START|END)_RESPONSE)\|>|\[END FINAL RESPONSE\]"
)


def is_cut_off(finish_reason: str | None) -> bool:
    """Some servers add a detail to the reason, as in `content_filter: RECITATION`."""
    words = re.findall(r"\w+", (finish_reason or "").lower().replace("-", "_"))
    return not set(words).isdisjoint(_CUT_OFF.split())


def opens_reasoning(prompt: str) -> bool:
    """Whether a prompt, with its chat template applied, leaves the model inside a reasoning block."""
    return bool(_OPEN.search(_CLOSE.split(prompt[-200:])[-1]))


def after_thinking(reply: str, *, opened: bool = False) -> str | None:
    """The model's turn after its last reasoning block, or None when reasoning was opened and never closed.

    `opened` says that the prompt opened the reasoning. Where nothing follows the last block, the answer is what
    came before it.
    """
    end = next((found.start() for found in _END_OF_TURN.finditer(reply) if not found["html"]), len(reply))
    *before, answer = _CLOSE.split(reply[:end])
    # Harmony's reasoning channel once its special tokens are stripped, as in "analysisWe need to ...".
    opened = opened or (answer.lstrip().startswith("analysis") and answer.lstrip()[8:9].isupper())
    if _OPEN.search(answer) or (opened and not before):
        return None
    if not answer.strip() and len(before) > opened and (last_block := _OPEN.search(before[-1])):
        answer = before[-1][: last_block.start()]
    return _FRAMING.sub("", answer)


def finished_text(reply: str | None, finish_reason: str | None) -> str | None:
    """What a reply says outside its reasoning, or None when it was cut off."""
    return None if is_cut_off(finish_reason) else after_thinking(reply or "")
