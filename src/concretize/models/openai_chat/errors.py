"""Decides what a server's error means: try again, give up on this call, or stop the run.

The status and the error's type decide wherever they can. Providers use the same words for a transient rate
limit and for an empty account.
"""

import re

from concretize.core.errors import ModelError
from concretize.models.calls import SLOW_FAILURE, PromptRefused, Refused, TransientError
from concretize.models.openai_chat.request import Body, refused_field
from concretize.models.openai_chat.response import ErrorResponse
from concretize.models.remote.endpoint import Endpoint

_GATEWAY_TIMEOUTS = (504, 524)
_NO_CREDIT = {"insufficient_quota", "billing_hard_limit_reached", "billing_not_active"}
_BAD_PROMPT_LABELS = {
    "exceed_context_size_error",
    "context_length_exceeded",
    "content_filter",
    "content_policy_violation",
    "invalid_prompt",
}
_BAD_PROMPT = re.compile(
    r"context (?:length|size|window)|(?:prompt|input) is too long|flagged|moderation", re.IGNORECASE
)
# Gemini answers a bad key, and several providers an unknown model, with a plain 400.
_BAD_KEY = re.compile(r"api[ _]key (?:not valid|expired)|(?:valid|incorrect) api[ _]key", re.IGNORECASE)
# Gateways pass an empty account on as a plain 400.
_EMPTY_ACCOUNT = re.compile(
    r"credit balance is too low|insufficient (?:balance|credits?|funds)|budget has been exceeded",
    re.IGNORECASE,
)
_NO_MODEL = re.compile(
    r"\bmodel\b.{0,200}(?:not exist|not found)|(?:not a valid|invalid|unknown) model|is pinned to"
    r"|(?:supported|available|valid) (?:API )?model(?:s| names?) (?:are|is)|model identifier is invalid",
    re.IGNORECASE,
)


def _fix(error: ErrorResponse, endpoint: Endpoint) -> str | None:
    """What the user has to fix, where the fault is not with one call."""
    status, message = error.status, error.message
    if (
        (status == 402 and not error.is_throttled)
        or error.labels & _NO_CREDIT
        or (status == 400 and _EMPTY_ACCOUNT.search(message))
    ):
        return "the account is out of credit; add some and run the same command again"
    if status in (401, 403, 407) or (status == 400 and _BAD_KEY.search(message)):
        return endpoint.key_fix
    if (
        status in (404, 405)
        or "model_not_found" in error.labels
        or (status == 400 and (error.param == "model" or _NO_MODEL.search(message)))
    ):
        url = "the URL or region" if endpoint.address.provider.sdk else "that the URL ends in /v1"
        return f"check the model's name, and {url}"
    if 300 <= status < 400:
        return "redirects are not followed, so that the key goes nowhere else; give the final URL"
    return None


def classify(
    error: ErrorResponse, body: Body, endpoint: Endpoint, seconds: float, *, has_answered: bool
) -> Exception:
    """The exception for a server's error, whose type says whether to retry, fail the call or stop the run.

    `seconds` is how long the error took to come.
    """
    status = error.status
    said = f"HTTP {status}: {endpoint.redact(error.message)}"
    if error.tokens_over_limit:
        return PromptRefused(
            f"{said}; one call is over the account's rate limit, so lower --max-tokens or raise the limit"
        )
    if (
        error.labels & _BAD_PROMPT_LABELS
        or status == 413
        or (status in (400, 403, 422) and _BAD_PROMPT.search(error.message))
    ):
        return PromptRefused(said)
    if fix := _fix(error, endpoint):
        fatal = f"{endpoint.model}: {said}; {fix}"
        # A gateway gives these while the server behind it restarts.
        return (
            TransientError(said, fatal=fatal) if has_answered and status in (403, 404) else ModelError(fatal)
        )
    if status in (400, 422) and (field := refused_field(error, body)):
        return ModelError(f"{endpoint.model}: {said}; correct or remove the setting '{field}'")
    if error.is_refusal:
        return Refused(said)
    cut = not (error.is_throttled or error.billed) and (
        status in _GATEWAY_TIMEOUTS or seconds >= SLOW_FAILURE
    )
    return TransientError(said, error.billed, cut, throttled=error.is_throttled, wait=error.wait)
