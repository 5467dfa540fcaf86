"""Keys, names and each server's quirks. A named provider is always pointed at loopback."""

import base64
import json

import pytest
from support.asking import ask
from support.server import Response, ScriptedServer, completion, error

from concretize.core.errors import InputError, ModelError
from concretize.models.address import Address, can_move, parse, without_place
from concretize.models.caller import Caller
from concretize.models.providers import PROVIDERS, Provider
from concretize.models.remote.endpoint import Endpoint
from concretize.models.remote.transport import proxy_for
from concretize.models.settings import Model

NAMED = ["openai", "deepseek", "gemini", "openrouter", "ollama"]


@pytest.fixture
def server(monkeypatch):
    with ScriptedServer(lambda _: "ok") as server:
        for kind in NAMED:
            monkeypatch.setenv(f"{kind.upper()}_BASE_URL", server.url)
            monkeypatch.setenv(f"{kind.upper()}_API_KEY", f"sk-{kind}-0123456789abcdef")
        for name in ("OPENAI_ORG_ID", "OPENAI_PROJECT_ID", "OPENAI_ADMIN_KEY"):
            monkeypatch.setenv(name, "openai-own")
        monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Team: openai-own")
        yield server


@pytest.mark.parametrize("kind", [*NAMED, "server"])
def test_a_provider_gets_its_own_key_and_no_other(journal, server, kind):
    asked = ask(journal, server.model("lab/m") if kind == "server" else f"{kind}/lab/m")
    (request,), (headers,) = server.requests, server.headers
    key = f"Bearer sk-{kind}-0123456789abcdef" if PROVIDERS[kind].key_env else None
    assert headers.get("authorization") == key
    assert ("openai" in json.dumps(headers).lower()) == (kind == "openai")
    cap = "max_completion_tokens" if kind == "openai" else "max_tokens"
    seed = {} if kind in ("gemini", "deepseek") else {"seed": request["seed"]}
    messages = [{"role": "user", "content": "hello"}]
    assert request == {
        "model": "lab/m",
        "messages": messages,
        "temperature": 0,
        "top_p": 1,
        cap: 32768,
        **seed,
    }
    assert asked.use.dropped == {"gemini": ["seed"], "deepseek": ["seed"]}.get(kind, [])


def test_ollamas_own_variable_names_its_host(server, monkeypatch):
    monkeypatch.delenv("OLLAMA_BASE_URL")
    for host in (f"127.0.0.1:{server.port}", f"http://127.0.0.1:{server.port}/"):
        monkeypatch.setenv("OLLAMA_HOST", host)
        assert Endpoint(Model(name="ollama/m")).url == server.url


def test_a_role_names_its_key_headers_and_fields(journal, server, monkeypatch):
    monkeypatch.setenv("GATEWAY", " token\n")
    extra = {"top_k": 20, "top_p": None, "seed": None}
    asked = ask(journal, server.model(), key_env="GATEWAY", headers={"X-Team": "blue"}, extra=extra)
    assert (server.headers[0]["authorization"], server.headers[0]["x-team"]) == ("Bearer token", "blue")
    assert server.requests[0].keys() == {"model", "messages", "temperature", "top_k", "max_tokens"}
    assert (asked.use.sampling, asked.use.dropped) == (
        {"temperature": 0, "top_k": 20, "max_tokens": 32768},
        [],
    )


def test_a_fixed_seed_still_gives_each_call_its_own(journal, server):
    for seed in (1, 2):
        ask(journal, server.model(), "ab", extra={"seed": seed})
    assert len({request["seed"] for request in server.requests}) == 4


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"key_env": "UNSET_KEY"}, "set UNSET_KEY"),
        ({"key_env": "sk-pasted-secret"}, "the variable that --key-env names"),
        ({"key_env": "OPENAI_API_KEY"}, "for openai/ alone"),
        ({"headers": {"X-Key": "two\nlines-secret"}}, "HTTP forbids"),
    ],
)
def test_a_key_that_cannot_be_used_stops_before_any_request(journal, server, settings, message):
    fault = ask(journal, "deepseek/m", **settings).error
    assert isinstance(fault, ModelError)
    assert message in str(fault)
    assert "secret" not in str(fault)
    assert not server.requests


def test_a_redirect_is_not_followed(journal, server):
    with ScriptedServer(lambda _: "ok") as other:
        server.answer = lambda _: Response("", 307, {"location": f"{other.url}/chat/completions"})
        assert "redirects are not followed" in str(ask(journal, "openai/m").error)
    assert not other.requests


@pytest.mark.parametrize("status", [200, 400, 401, 500])
@pytest.mark.parametrize("kind", ["key", "url"])
def test_secrets_that_a_server_echoes_are_neither_shown_nor_saved(journal, server, capsys, status, kind):
    def echo(_):
        sent = [server.headers[-1][name] for name in ("authorization", "x-key")]
        return error(status, f"\x1b[2J {sent} sk-openai-0***cdef {sent[0][7:19]}... hunter2/pass")

    server.answer = echo
    name = "openai/m" if kind == "key" else server.model().replace("://", "://ann:hunter2%2Fpass@")
    asked = ask(journal, name, headers={"X-Key": "header-secret"}, limits={"retries": 0}, progress=True)
    shown = repr(
        [asked.error, asked.outcomes, asked.use, asked.model, asked.model.model_dump(), capsys.readouterr()]
    )
    everything = shown + journal.read_bytes().decode("latin-1")
    basic = base64.b64encode(b"ann:hunter2/pass").decode()
    secrets = ["sk-openai", "cdef"] if kind == "key" else ["hunter2", basic[:10]]
    assert [secret for secret in [*secrets, "header-secret"] if secret in everything] == []
    assert "[hidden]" in shown
    assert "\x1b" not in str(asked.error)
    assert kind == "key" or server.headers[0]["authorization"] == f"Basic {basic}"


def test_a_key_in_a_reply_is_not_saved_and_other_words_stay(journal, server):
    said = "True: sk-openai-0123456789abcdef is over its\n\nquota ***"
    server.answer = lambda _: completion(said, reasoning=said)
    (reply,) = ask(journal, "openai/m", headers={"X-Debug": "True"}).outcomes
    assert reply.text == reply.reasoning == "True: [hidden] is over its\n\nquota ***"
    assert b"sk-openai" not in journal.read_bytes()


def test_a_retry_after_that_is_no_date_is_passed_over(journal, server):
    fault = error(503, headers={"Retry-After": f"Wed, 21 Oct {10**20} 07:28:00 GMT"})
    server.answer = lambda _: fault if len(server.requests) == 1 else "ok"
    assert ask(journal, server.model()).texts == ["ok"]


def test_a_provider_is_one_record(journal, server, monkeypatch):
    monkeypatch.setitem(PROVIDERS, "acme", Provider(server.url, "ACME_KEY", unsent=("top_p",)))
    monkeypatch.setenv("ACME_KEY", "k")
    asked = ask(journal, "acme/m")
    assert (asked.texts, asked.use.dropped, server.headers[0]["authorization"]) == (
        ["ok"],
        ["top_p"],
        "Bearer k",
    )


def test_a_vendors_key_also_serves_its_openai_style_endpoint(journal, server, monkeypatch):
    monkeypatch.setenv("GOOGLE_API_KEY", "k")
    assert ask(journal, "gemini/m", key_env="GOOGLE_API_KEY").texts == ["ok"]


def test_a_system_prompt_comes_first_and_is_recorded(journal, server):
    assert ask(journal, server.model(), system="Be brief.").use.sampling["system"] == "Be brief."
    assert [tuple(one.values()) for one in server.requests[0]["messages"]] == [
        ("system", "Be brief."),
        ("user", "hello"),
    ]


@pytest.mark.parametrize(
    ("name", "shared", "moves"),
    [
        ("server/a@v2@http://h:1/v1", "server/a@v2", [False, True]),
        ("batch/a@runs/me@lab", "batch/a", [True, True]),
        ("vertex/claude@2025", "vertex/claude@2025", [False, False]),
        ("narrator", "narrator", [False, False]),
    ],
)
def test_a_place_is_left_out_of_a_shared_name(name, shared, moves):
    assert (without_place(name), [can_move(name, revision) for revision in (None, "1")]) == (shared, moves)


def test_names_are_read():
    assert parse("server/a/b@v2@http://h:1/v1/") == Address("server", "a/b@v2", "http://h:1/v1")
    assert parse("openrouter/qwen/qwen3:free") == Address("openrouter", "qwen/qwen3:free")
    assert parse("batch/a/b@runs/me@lab") == Address("batch", "a/b", "runs/me@lab")


@pytest.mark.parametrize(
    "name",
    [
        "gpt-5",
        "openai/",
        "other/m",
        "python/m",
        "server/m",
        "server/m@host:8000/v1",
        "server/m@ann:secret@host/v1",
        "server/m@http://host:port/v1",
        "server/m@http://host/v1?key=secret",
        "server/m@http://ann:se/secret@host/v1",
        "openai/m@http://host/v1?key=secret",
        "batch/m",
    ],
)
def test_a_bad_name_is_refused_without_its_secrets(journal, name):
    with pytest.raises(InputError) as refusal:
        Caller(journal).check(Model(name=name))
    assert "secret" not in str(refusal.value)


@pytest.mark.parametrize("field", ["n", "stream", "max_tokens", "model"])
def test_extra_fields_cannot_undo_the_journal(journal, field):
    with pytest.raises(InputError, match=f"'{field}' cannot be an extra field"):
        Caller(journal).check(Model(name="openai/m", extra={field: 2}))


def test_refused_settings_are_dropped_and_recorded(journal, server):
    def o_series(request):
        for name in ("max_tokens", "temperature", "top_p"):
            if name in request:
                return error(
                    400, f"Unsupported parameter: '{name}'", param=name, code="unsupported_parameter"
                )
        if "seed" in request:
            return Response([{"error": {"message": 'Invalid JSON payload. Unknown name "seed"'}}], 400)
        return "ok"

    server.answer = o_series
    asked = ask(
        journal, server.model(), "abc", reasoning_effort="low", limits={"retries": 0, "concurrency": 1}
    )
    assert (asked.texts, len(server.requests)) == (["ok"] * 3, 7)
    assert server.requests[-1]["max_completion_tokens"] == 32768
    assert asked.use.dropped == ["seed", "temperature", "top_p"]
    assert asked.use.sampling == {"reasoning_effort": "low", "max_tokens": 32768}


@pytest.mark.parametrize(
    ("message", "lowered"),
    [
        ("This model's maximum context length is 4096 tokens. However, you requested {total} tokens "
         "(96 in the messages, {cap} in the completion).", 4000),
        ("'max_tokens' or 'max_completion_tokens' is too large: {cap}. This model's maximum context length is "
         "4096 tokens and your request has 96 input tokens ({cap} > 4096 - 96).", 4000),
        ("Requested token count exceeds the model's maximum context length of 4096 tokens. You requested a total "
         "of {total} tokens: 96 tokens from the input messages and {cap} tokens for the completion.", 4000),
        ("This model's maximum context length is 4096 tokens. However, you requested {cap} output tokens and "
         "your prompt contains at least 1 input tokens.", 3070),
        ("max_tokens={cap} cannot be greater than max_model_len=max_total_tokens=4096.", 3070),
        ("max_tokens is too large: {cap}. This model supports at most 4,000 completion tokens.", 4000),
        ("Invalid max_tokens value, the valid range of max_tokens is [1, 4000]", 4000),
        ("max_tokens is too large", 2048),
        ("max_tokens: {cap} > 4000, which is the maximum allowed number of output tokens", 2048),
        ("`inputs` tokens + `max_new_tokens` must be <= 4096. Given: 96 and {cap} `max_new_tokens`", 2048),
    ],
)  # fmt: skip
def test_a_cap_that_does_not_fit_is_lowered_and_recorded(journal, server, message, lowered):
    def answer(request):
        cap = request["max_tokens"]
        return error(400, message.format(cap=cap, total=cap + 96)) if cap > 4000 else "ok"

    server.answer = answer
    for _ in range(2):
        asked = ask(journal, server.model(), limits={"retries": 0})
        assert (asked.texts, asked.use.sampling["max_tokens_lowered_to"]) == (["ok"], lowered)
    assert server.requests[-1]["max_tokens"] == lowered


def test_a_reply_cut_by_the_servers_context_is_not_blamed_on_the_cap(journal, server):
    server.answer = lambda _: completion("so", "length", prompt_tokens=1000, completion_tokens=3096)
    assert ask(journal, server.model()).use.sampling["max_tokens_lowered_to"] == 3096


def test_a_prompt_past_the_context_fails_and_is_never_cut(journal, server):
    said = (
        "maximum context length is 4096 tokens. However, you requested 37768 (5000 in the messages, 32768 in"
    )
    server.answer = lambda _: error(400, said)
    assert (ask(journal, server.model()).texts, len(server.requests)) == (["CallFailed"], 1)


def test_a_prompt_that_ollama_cut_is_a_failure(journal, server):
    server.answer = lambda _: completion("ok", prompt_tokens=4096)
    asked = ask(journal, "ollama/m", ["word " * 2400, "word " * 4000])
    assert asked.texts == ["ok", "CallFailed"]
    assert "OLLAMA_CONTEXT_LENGTH" in str(asked.error)


def choice(message, finish_reason="stop", **usage):
    return {"choices": [{"message": message, "finish_reason": finish_reason}], "usage": usage or None}


PARTS = [{"type": "thinking", "thinking": [{"type": "text", "text": "r"}]}, {"type": "text", "text": "a"}]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (
            choice({"content": None, "reasoning": "r"}, "length", completion_tokens=7),
            ("", "r", "length", 2, 7),
        ),
        (choice({"content": "a", "reasoning_content": "r"}, prompt_tokens=3), ("a", "r", "stop", 3, 1)),
        (choice({"content": PARTS}), ("a", "r", "stop", 2, 1)),
        (choice({"content": "<think>r</think>a"}), ("<think>r</think>a", None, "stop", 2, 6)),
        (choice(None, "MAX_TOKENS"), ("", None, "length", 2, 50)),
        (choice(None, "content_filter"), ("", None, "content_filter", 2, 0)),
        (choice({"content": None, "refusal": "no"}), ("no", None, "stop", 2, 1)),
        (choice({"content": "a"}, None, completion_tokens=50), ("a", None, "length", 2, 50)),
        (
            choice({"content": "a"}, prompt_tokens=3, completion_tokens=1, total_tokens=40),
            ("a", None, "stop", 3, 37),
        ),
        (
            choice({"content": "a" * 30}, prompt_tokens=None, completion_tokens=0),
            ("a" * 30, None, "stop", 2, 11),
        ),
        ("\n\n\n" + json.dumps(choice({"content": "a"})), ("a", None, "stop", 2, 1)),
    ],
)
def test_replies_are_read_in_each_shape(journal, server, body, expected):
    server.answer = lambda _: Response(body)
    (reply,) = ask(journal, server.model(), max_tokens=50).outcomes
    assert (
        reply.text,
        reply.reasoning,
        reply.finish_reason,
        reply.prompt_tokens,
        reply.completion_tokens,
    ) == expected


def test_proxies_come_from_the_environment_and_never_apply_to_this_machine(monkeypatch):
    for name, value in {
        "https_proxy": "proxy.test:3128",
        "http_proxy": "socks5://proxy.test",
        "no_proxy": "in.test",
    }.items():
        monkeypatch.setenv(name, value)
    urls = ["https://out.test/v1", "https://in.test/v1", "http://localhost:1/v1"]
    assert [proxy_for(url) for url in urls] == ["http://proxy.test:3128", None, None]
    with pytest.raises(ModelError, match="only HTTP proxies"):
        proxy_for("http://out.test/v1")
