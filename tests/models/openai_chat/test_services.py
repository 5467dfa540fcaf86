"""What particular services do, replayed on loopback."""

import pytest
from support.asking import ask
from support.server import ScriptedServer, completion, error, prompt

from concretize.core.reasoning_tags import is_cut_off


@pytest.fixture
def server(monkeypatch):
    with ScriptedServer(lambda _: "ok") as server:
        for kind in ("DEEPSEEK", "GEMINI", "OPENROUTER"):
            monkeypatch.setenv(f"{kind}_BASE_URL", server.url)
            monkeypatch.setenv(f"{kind}_API_KEY", "dummy-key")
        yield server


def with_usage(reply, **usage):
    reply.body["usage"] |= usage
    return reply


@pytest.mark.parametrize(("own_key", "cost"), [(True, 0.26), (False, 0.01)])
def test_openrouters_cost_includes_the_charge_on_the_users_own_key(journal, server, own_key, cost):
    details = {"upstream_inference_cost": 0.25}
    server.answer = lambda _: with_usage(completion("ok", cost=0.01), is_byok=own_key, cost_details=details)
    assert ask(journal, "openrouter/m").outcomes[0].cost == pytest.approx(cost)


def test_every_model_fingerprint_and_provider_that_served_a_run_is_kept(journal, server):
    def answer(request):
        reply = completion("ok")
        reply.body |= {"model": "m-1", "provider": prompt(request), "system_fingerprint": None}
        return reply

    server.answer = answer
    ask(journal, "openrouter/m", "b")
    assert ask(journal, "openrouter/m", "ab").use.served == {"model": ["m-1"], "provider": ["a", "b"]}
    assert len(server.requests) == 2


def test_openais_error_for_a_small_cap_is_a_cut_off_reply(journal, server):
    said = "Could not finish the message because max_tokens or model output limit was reached."
    server.answer = lambda _: error(400, said)
    for _ in range(2):
        (reply,) = ask(journal, server.model(), max_tokens=64).outcomes
    assert (reply.text, reply.finish_reason, reply.completion_tokens, reply.estimated) == (
        "",
        "length",
        64,
        True,
    )
    assert len(server.requests) == 1


def test_geminis_filter_with_a_detail_is_a_cut_off(journal, server):
    server.answer = lambda _: completion(None, "content_filter: RECITATION")
    assert is_cut_off(ask(journal, "gemini/m").outcomes[0].finish_reason)


@pytest.mark.parametrize("status", [429, 413])
def test_a_request_over_the_rate_limit_by_itself_gets_a_lower_cap_or_names_the_flag(journal, server, status):
    def answer(request):
        requested = request["max_tokens"] + int(prompt(request))
        said = f"Request too large for m on tokens per min (TPM): Limit 30000, Requested {requested}."
        return error(status, said, code="rate_limit_exceeded") if requested > 30000 else "ok"

    server.answer = answer
    asked = ask(journal, server.model(), [500, 40000])
    assert (asked.texts, len(server.requests)) == (["ok", "CallFailed"], 3)
    assert asked.use.sampling["max_tokens_lowered_to"] == 29500
    assert "--max-tokens" in str(asked.error)


@pytest.mark.parametrize("counts", ["", "Limit 30000, Requested 30000.", "Limit 30000, Requested 33000."])
def test_a_request_that_stays_too_large_is_not_retried(server, journal, counts):
    server.answer = lambda _: error(429, f"Request too large for m on tokens per min (TPM): {counts}")
    asked = ask(journal, server.model())
    assert (asked.texts, len(server.requests)) == (["CallFailed"], 2)
    assert "--max-tokens" in str(asked.error)


THOUGHT = completion("ok", reasoning_content="hmm")
COUNTED = with_usage(completion("ok"), completion_tokens_details={"reasoning_tokens": 0})


@pytest.mark.parametrize(
    ("name", "reply", "dropped"),
    [
        ("deepseek/deepseek-flash", THOUGHT, ["seed", "temperature"]),
        ("deepseek/deepseek-flash", COUNTED, ["seed"]),
        ("gemini/gemini-3.5-flash-lite", "ok", ["seed"]),
        ("gemini/gemini-3.6-flash", "ok", ["seed", "temperature", "top_p"]),
        ("gemini/gemini-flash-latest", "ok", ["seed", "temperature", "top_p"]),
        ("openrouter/google/gemini-4-neon", "ok", ["temperature", "top_p"]),
        ("claude-sonnet-5-5", "ok", ["reasoning_effort", "seed"]),
        ("openrouter/anthropic/claude-sonnet-5-5", COUNTED, ["seed"]),
        ("qwen3-claude-distill", THOUGHT, []),
    ],
)
def test_ignored_settings_depend_on_the_model_and_its_mode(journal, server, name, reply, dropped):
    server.answer = lambda _: reply
    assert (
        ask(journal, name if "/" in name else server.model(name), reasoning_effort="low").use.dropped
        == dropped
    )


def test_an_answer_in_the_reasoning_field_names_the_servers_parser(journal, server):
    server.answer = lambda request: completion(None, prompt(request), reasoning="A1: True")
    swallowed, cut_off = ask(journal, server.model(), ["stop", "length"]).outcomes
    assert ("reasoning parser" in swallowed.note, cut_off.note) == (True, None)
