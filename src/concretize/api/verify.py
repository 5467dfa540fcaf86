"""`concretize.verify`."""

from typing import Literal

from concretize.core.errors import InputError
from concretize.logic.matching import matcher
from concretize.logic.matching.matcher import Verdict


def verify(
    template_code: str,
    code_or_whole_reply: str,
    *,
    rename: bool = False,
    match: Literal["meaning", "strict"] = "meaning",
) -> Verdict:
    """Say whether a model's Z3 code states the same constraints as a template. Nothing is run.

    Args:
        template_code: The template's Z3 Python code.
        code_or_whole_reply: The candidate: bare code, or a reply with reasoning, labels, fences and prose.
        rename: Look for a bijection between the two sides' variables, instead of matching them by name.
        match: `meaning` accepts any spelling of the same constraints. `strict` compares simplified syntax,
            as the paper does.

    Returns:
        A verdict, with `status`, `missing`, `extra`, `reason` and `mapping`. No candidate makes this raise,
        and many threads may call it at once.

    Raises:
        InputError: The template cannot be read.
    """
    if match not in ("meaning", "strict"):
        raise InputError(f"match is {match!r}; use 'meaning' or 'strict'")
    if not isinstance(template_code, str):
        raise InputError(f"the template is {type(template_code).__name__}, not text; pass its code")
    return matcher.match(template_code, code_or_whole_reply, rename=rename, strict=match == "strict")
