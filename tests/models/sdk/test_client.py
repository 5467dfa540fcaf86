"""Each vendor's protocol against a scripted server. Every URL is loopback and every credential a dummy."""

import json

import pytest
from models.sdk import scripted_vendors as vendors
from support.asking import ask
from support.server import HANG_UP, Response, ScriptedServer, events

from concretize.core.errors import ModelError, Unfinished
from concretize.models import calls
from concretize.models.sdk import wire

KEY = "dummy-key-0123456789abcdef"
TOKEN = {"Authorization": f"Bearer {KEY}"}
# For each model: its writer, the path of a whole reply, and the header that carries the key.
MODELS = {
    "anthropic/claude-haiku-4-5": (vendors.anthropic, "/v1/messages", "x-api-key"),
    "openai-responses/gpt-6.1-sol": (vendors.responses, "/responses", "authorization"),
    "azure/my-deployment": (vendors.azure, "/openai/v1/chat/completions", "authorization"),
    "bedrock/amazon.nova-pro-v1:0": (
        vendors.bedrock,
        "/model/amazon.nova-pro-v1%3A0/converse",
        "authorization",
    ),
    "vertex/gemini-3.1-pro-preview": (
        vendors.gemini,
        "gemini-3.1-pro-preview:generateContent",
        "x-goog-api-key",
    ),
    "vertex/claude-haiku-4-5@20251001": (
        vendors.anthropic,
        "claude-haiku-4-5@20251001:rawPredict",
        "authorization",
    ),
}
every_model = pytest.mark.parametrize("name", MODELS)


@pytest.fixture
def server(monkeypatch, tmp_path):
    with ScriptedServer(None, path=".*") as server:
        for variable in (
            "ANTHROPIC_BASE_URL",
            "OPENAI_BASE_URL",
            "AZURE_OPENAI_ENDPOINT",
            "AWS_ENDPOINT_URL_BEDROCK_RUNTIME",
            "GOOGLE_VERTEX_BASE_URL",
        ):
            monkeypatch.setenv(variable, server.url.removesuffix("/v1"))
        for vendor in ("ANTHROPIC", "OPENAI", "AZURE_OPENAI", "GOOGLE"):
            monkeypatch.setenv(f"{vendor}_API_KEY", KEY)
        for variable, value in {
            "AWS_BEARER_TOKEN_BEDROCK": KEY,
            "AWS_ACCESS_KEY_ID": "dummy-id",
            "AWS_SECRET_ACCESS_KEY": "dummy-secret",
            "AWS_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_CONFIG_FILE": str(tmp_path / "none"),
            "GOOGLE_CLOUD_PROJECT": "dummy-project",
            "GCE_METADATA_HOST": f"127.0.0.1:{server.port}",
            "GCE_METADATA_IP": f"127.0.0.1:{server.port}",
        }.items():
            monkeypatch.setenv(variable, value)
        yield server


def call(journal, server, name, *faults, text="ok", written=None, prompts=("hello",), **settings):
    """Asks `name`, whose server gives `faults` and then replies."""
    left = list(faults)
    server.answer = lambda request: (
        left.pop(0) if left else MODELS[name][0](server.paths[-1], request, text, **written or {})
    )
    headers = TOKEN if name.startswith("vertex/claude") else {}
    return ask(journal, name, prompts, **{"max_tokens": 5000, "headers": headers, **settings})


def streamed(server):
    return [
        bool(body.get("stream")) or "stream" in path
        for body, path in zip(server.requests, server.paths, strict=True)
    ]


@every_model
def test_a_reply_is_the_same_whole_or_streamed_and_is_paid_once(journal, server, name):
    whole = call(journal, server, name, system="Be brief.")
    assert whole.error is None
    (reply,), (_, path, header) = whole.outcomes, MODELS[name]
    assert (reply.text, reply.reasoning, reply.finish_reason) == ("ok", "hmm", "stop")
    assert (reply.prompt_tokens, reply.completion_tokens, reply.estimated) == (11, 7, False)
    assert reply.reasoning_tokens == (4 if name.startswith(("openai", "vertex/gemini")) else None)
    assert whole.use.served == {"model": [name.removeprefix("bedrock/") if "bedrock" in name else "served"]}
    assert server.paths[0].partition("?")[0].endswith(path)
    assert KEY in server.headers[0][header]
    assert all(text in json.dumps(server.requests[0]) for text in ("Be brief.", "hello", "5000"))
    for place in (journal, journal.with_name("other")):
        assert call(place, server, name, system="Be brief.", stream=True).outcomes == [reply]
    assert streamed(server) == [False, True]


@every_model
def test_a_reply_cut_off_while_thinking_has_no_text(journal, server, name):
    (reply,) = call(journal, server, name, text="", written={"cut": True}).outcomes
    assert (reply.text, reply.reasoning, reply.finish_reason) == ("", "hmm", "length")


@pytest.mark.parametrize(("cap", "finish"), [(7, "length"), (8, "stop")])
def test_a_completed_response_that_fills_its_cap_was_cut_off(journal, server, cap, finish):
    (reply,) = call(journal, server, "openai-responses/gpt-6.1-sol", max_tokens=cap).outcomes
    assert reply.finish_reason == finish


@every_model
def test_only_our_retries_are_made(journal, server, name):
    faults = [vendors.error(429, "slow down"), vendors.error(500, "oops"), vendors.error(503, "busy")]
    assert call(journal, server, name, *faults, limits={"retries": 2}).texts == ["CallFailed"]
    assert len(server.requests) == 3
    asked = call(journal, server, name, vendors.error(429, "slow down", {"retry-after": 7200}))
    assert (type(asked.error), "120 minutes" in str(asked.error)) == (Unfinished, True)


@every_model
def test_a_cut_call_is_retried_streamed_and_a_stream_that_ends_early_fails(journal, server, name):
    asked = call(journal, server, name, HANG_UP, written={"early": True}, limits={"retries": 1})
    assert (asked.texts, streamed(server)) == (["CallFailed"], [False, True])
    assert "streamed call was cut" in str(asked.error)
    assert call(journal, server, name, limits={"max_tokens_total": 10_300}).texts == ["CallDeferred"]
    assert call(journal, server, name).texts == ["ok"]


@every_model
def test_a_bad_key_or_model_stops_the_run_and_the_key_is_not_shown(journal, server, name):
    for status, fix in [(401, "check the"), (404, "check the model's name")]:
        fault = call(journal, server, name, vendors.error(status, f"no such thing as {KEY}")).error
        assert (type(fault), fix in str(fault), "no such thing as [hidden]" in str(fault)) == (
            ModelError,
            True,
            True,
        )
    server.stop()
    assert "cannot connect" in str(call(journal, server, name).error)


@every_model
def test_a_redirect_is_not_followed(journal, server, name):
    with ScriptedServer(lambda _: "ok", path=".*") as other:
        asked = call(journal, server, name, Response("", 307, {"location": other.url}), limits={"retries": 0})
    assert (other.requests, asked.error is None) == ([], False)


@pytest.mark.parametrize(
    ("name", "effort", "dropped", "sent"),
    [
        ("anthropic/claude-haiku-4-5", None, ["seed", "top_p"], '"temperature": 0'),
        ("anthropic/claude-haiku-4-5", "low", ["seed", "temperature", "top_k"], '"budget_tokens"'),
        ("openai-responses/gpt-6.1-sol", "high", ["seed", "temperature", "top_p"], '"effort": "high"'),
        ("azure/my-deployment", "low", [], '"reasoning_effort": "low"'),
        ("bedrock/amazon.nova-pro-v1:0", "low", ["reasoning_effort", "seed"], '"topP": 1'),
        ("vertex/gemini-3.1-pro-preview", "low", [], '"LOW"'),
    ],
)
def test_settings_that_were_not_sent_are_recorded(journal, server, recwarn, name, effort, dropped, sent):
    asked = call(journal, server, name, reasoning_effort=effort, extra={"top_k": 20})
    assert asked.use.dropped == dropped
    assert sent in json.dumps(server.requests[0])
    assert not [
        str(one.message)
        for one in recwarn
        if one.category.__name__.endswith(("UserWarning", "SettingWarning"))
    ]


@pytest.mark.parametrize(
    ("name", "message", "lowered"),
    [
        (
            "bedrock/amazon.nova-pro-v1:0",
            "The maximum tokens you requested exceeds the model limit of 4096.",
            4096,
        ),
        (
            "vertex/gemini-3.1-pro-preview",
            "maxOutputTokens value of 5000 but the supported range is 1 to 4097",
            2500,
        ),
    ],
)
def test_a_refused_setting_or_cap_is_adjusted(journal, server, name, message, lowered):
    refusals = [vendors.error(400, said) for said in ("This model doesn't support the topP field.", message)]
    use = call(journal, server, name, *refusals, limits={"retries": 0}).use
    assert ("top_p" in use.dropped, use.sampling["max_tokens_lowered_to"]) == (True, lowered)


def test_claude_streams_the_default_cap_and_takes_no_sampling_while_it_thinks(journal, server):
    refusals = [
        vendors.error(
            400, "`top_p` must be greater than or equal to 0.95 or unset when thinking is enabled."
        ),
    ]
    asked = call(
        journal, server, "anthropic/claude-haiku-4-5", *refusals, max_tokens=None, reasoning_effort="low"
    )
    assert (asked.texts, asked.use.dropped) == (["ok"], ["seed", "temperature", "top_p"])
    assert (server.requests[-1]["max_tokens"], streamed(server)[-1]) == (32768, True)


def test_an_overload_inside_a_stream_is_a_rate_limit_and_is_not_charged(journal, server):
    overloaded = events(
        {"type": "error", "error": {"type": "overloaded_error", "message": "busy"}}, done=False
    )
    limits = {"max_tokens_total": 5200}
    asked = call(journal, server, "anthropic/claude-haiku-4-5", overloaded, stream=True, limits=limits)
    assert (asked.texts, len(server.requests)) == (["ok"], 2)


def test_an_unknown_effort_is_refused_before_any_call(journal, server):
    asked = call(journal, server, "anthropic/claude-haiku-4-5", reasoning_effort="hgih")
    assert ("--reasoning-effort of none, minimal" in str(asked.error), server.requests) == (True, [])


def test_an_oversized_body_is_not_read_to_its_end(journal, server, monkeypatch):
    monkeypatch.setattr(wire, "LARGEST_BODY", 1000)
    asked = call(journal, server, "anthropic/claude-haiku-4-5", text="x" * 2000)
    assert ("longer than the limit" in str(asked.error), len(server.requests)) == (True, 1)


@every_model
def test_an_oversized_reply_fails_its_call_with_no_retry(journal, server, monkeypatch, name):
    monkeypatch.setattr(calls, "LONGEST_REPLY", 1000)
    asked = call(journal, server, name, text="x" * 2000)
    assert (asked.texts, "longer than the limit" in str(asked.error)) == (["CallFailed"], True)
    assert len(server.requests) == 1


def test_bedrock_signs_with_aws_credentials_and_hides_their_token(journal, server, monkeypatch):
    monkeypatch.delenv("AWS_BEARER_TOKEN_BEDROCK")
    monkeypatch.setenv("AWS_SESSION_TOKEN", "dummy-session-token-0123456789")
    refusal = vendors.error(403, "bad signature for dummy-session-token-0123456789")
    fault = call(journal, server, "bedrock/amazon.nova-pro-v1:0", refusal).error
    assert server.headers[0]["authorization"].startswith("AWS4-HMAC-SHA256 Credential=dummy-id/")
    assert "for [hidden]; check the AWS credentials" in str(fault)


def test_vertex_takes_an_access_token_for_a_project(journal, server):
    assert call(journal, server, "vertex/gemini-3.1-pro-preview", headers=TOKEN).texts == ["ok"]
    assert "/projects/dummy-project/locations/global/" in server.paths[0]
    assert (server.headers[0]["authorization"], "x-goog-api-key" in server.headers[0]) == (
        f"Bearer {KEY}",
        False,
    )


def test_azure_takes_a_dated_version_and_nothing_of_openais(journal, server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_VERSION", "2024-10-21")
    for variable in ("OPENAI_API_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID", "OPENAI_ADMIN_KEY"):
        monkeypatch.setenv(variable, "openais-own")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Team: openais-own")
    assert call(journal, server, "azure/my-deployment").texts == ["ok"]
    assert server.paths == ["/openai/deployments/my-deployment/chat/completions?api-version=2024-10-21"]
    assert "openais-own" not in json.dumps(server.headers)


@pytest.mark.parametrize(
    ("name", "variable"),
    [
        ("anthropic/claude-haiku-4-5", "ANTHROPIC_API_KEY"),
        ("azure/my-deployment", "AZURE_OPENAI_ENDPOINT"),
        ("bedrock/amazon.nova-pro-v1:0", "AWS_REGION"),
    ],
)
def test_a_missing_variable_is_named(journal, server, monkeypatch, name, variable):
    monkeypatch.delenv(variable)
    fault = call(journal, server, name).error
    assert (type(fault), f"set {variable}" in str(fault), server.requests) == (ModelError, True, [])
