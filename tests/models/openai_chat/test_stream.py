"""Streamed replies, calls that a gateway cuts, and replies that are too long."""

import json

import pytest
from support.asking import ask
from support.server import HANG_UP, Response, ScriptedServer, chunks_of, completion, error, events, prompt

from concretize.core.errors import Unfinished
from concretize.models import calls, retry
from concretize.models.openai_chat import errors, stream
from concretize.models.remote import transport

REPLY = completion("yes 😀", reasoning="let me see", cost=0.5)
REPLY.body |= {"model": "m-2026", "system_fingerprint": "fp", "provider": "Acme"}
CHUNKS = chunks_of(REPLY)
SSE = {"content-type": "text/event-stream; charset=utf-8"}


def whole_or_streamed(request):
    return events(*CHUNKS) if request.get("stream") else REPLY


@pytest.fixture
def slow(monkeypatch):
    """Every failure counts as one that took long."""
    for module in (retry, errors):
        monkeypatch.setattr(module, "SLOW_FAILURE", 0)


@pytest.fixture
def quick(monkeypatch):
    for module in (retry, errors):
        monkeypatch.setattr(module, "SLOW_FAILURE", 3600)


@pytest.mark.parametrize(
    "streamed",
    [
        events(*CHUNKS),
        events(*CHUNKS, done=False),
        Response("".join(f": ping\r\n\r\ndata:{json.dumps(chunk)}\r\n\r\n" for chunk in CHUNKS), headers=SSE),
        Response("\n\n".join(f"data: {json.dumps(chunk)}" for chunk in CHUNKS), headers=SSE),
        REPLY,
    ],
    ids=["done", "no done", "comments and CRLF", "no last line end", "a server that does not stream"],
)
def test_a_streamed_reply_is_the_same_journal_entry(tmp_path, streamed):
    with ScriptedServer(lambda request: streamed if request.get("stream") else REPLY) as server:
        asked = [
            ask(tmp_path / name, server.model(), stream=on)
            for name, on in zip("abba", [0, 1, 0, 1], strict=True)
        ]
    assert all((one.outcomes, one.use) == (asked[0].outcomes, asked[0].use) for one in asked)
    assert asked[0].use.served == {"fingerprint": ["fp"], "model": ["m-2026"], "provider": ["Acme"]}
    assert server.requests[1:] == [
        {**server.requests[0], "stream": True, "stream_options": {"include_usage": True}}
    ]


def test_a_character_split_between_chunks_is_joined(journal):
    chunks = [{"choices": [{"delta": {"content": half}}]} for half in "\ud83d\ude00"]
    with ScriptedServer(lambda _: events(*chunks, CHUNKS[-2])) as server:
        (reply,) = ask(journal, server.model(), stream=True).outcomes
    assert (reply.text, reply.estimated) == ("😀", True)


@pytest.mark.parametrize(
    "broken",
    [
        events(*CHUNKS[:-2]),
        events(*CHUNKS[:-2], done=False),
        events(),
        events(*CHUNKS[:2], {"error": {"message": "upstream died"}}),
        Response(events(*CHUNKS).body.replace('"delta"', "oops", 1), headers=SSE),
        Response(
            events(*CHUNKS[:2], done=False).body,
            headers={**SSE, "content-length": 9999, "connection": "close"},
        ),
    ],
)
def test_a_stream_that_ends_early_is_a_failed_call(journal, broken):
    with ScriptedServer(lambda _: broken) as server:
        assert ask(journal, server.model(), stream=True, limits={"retries": 0}).texts == ["CallFailed"]
        server.answer = whole_or_streamed
        assert ask(journal, server.model(), stream=True).texts == ["yes 😀"]


@pytest.mark.parametrize(
    ("field", "said"),
    [("stream", "Streaming is not supported"), ("stream_options", "Unknown field 'stream_options'")],
)
def test_a_server_that_refuses_a_streaming_field_is_asked_without_it(journal, field, said):
    refusal = error(400, said)
    with ScriptedServer(
        lambda request: refusal if field in request else whole_or_streamed(request)
    ) as server:
        asked = ask(journal, server.model(), stream=True, limits={"retries": 0})
    assert (asked.texts, asked.use.dropped) == (["yes 😀"], [])
    assert "stream_options" not in server.requests[-1]


@pytest.mark.parametrize("cut", [HANG_UP, error(504), Response("<html>", 524), error(502), Response("\n\n")])
def test_once_a_call_is_cut_the_models_calls_are_streamed(journal, caplog, capsys, slow, cut):
    with ScriptedServer(lambda request: events(*CHUNKS) if request.get("stream") else cut) as server:
        for prompts in ("ab", "abc"):
            asked = ask(
                journal, server.model(), prompts, max_tokens=100, limits={"concurrency": 1}, progress=True
            )
            assert set(asked.texts) == {"yes 😀"}
    assert [request.get("stream") for request in server.requests] == [None, True, True, True]
    assert caplog.text.count("gateway") == 1
    assert "274 tokens (229 assumed for calls that a gateway" in capsys.readouterr().err


def test_streaming_can_be_forbidden(journal, quick):
    with ScriptedServer(lambda _: HANG_UP) as server:
        ask(journal, server.model(), stream=False, limits={"retries": 1})
    assert [request.get("stream") for request in server.requests] == [None, None]


def test_a_quick_server_error_is_not_taken_for_a_cut(journal, quick):
    with ScriptedServer(lambda _: error(502)) as server:
        ask(journal, server.model(), max_tokens=100, limits={"max_tokens_total": 300})
    assert [request.get("stream") for request in server.requests] == [None] * 6


@pytest.mark.parametrize("budget", [{"max_tokens_total": 1000}, {"max_cost": 1}])
def test_cut_calls_stay_within_the_budget_in_every_attempt(journal, quick, budget):
    settings = {"max_tokens": 100, "price_in": 1000, "price_out": 1000, "limits": budget}
    with ScriptedServer(lambda _: error(504)) as server:
        for _ in range(2):
            asked = ask(journal, server.model(), "a", **settings)
            assert (len(server.requests), type(asked.error)) == (4, Unfinished)
            assert "916 tokens assumed for calls that a gateway" in str(asked.error)


def test_a_cut_first_call_does_not_hide_that_the_server_reports_its_cost(journal):
    with ScriptedServer(lambda request: events(*CHUNKS) if request.get("stream") else HANG_UP) as server:
        asked = ask(journal, server.model(), "ab", max_tokens=5, limits={"max_cost": 4, "concurrency": 1})
    assert sorted(asked.texts) == ["CallDeferred", "yes 😀"]
    assert "--max-cost 4 is reached" in str(asked.error)


def test_a_call_that_is_cut_though_streamed_is_given_up_and_the_cause_named(journal, slow):
    with ScriptedServer(lambda _: error(504, "upstream timed out")) as server:
        asked = ask(journal, server.model())
    assert len(server.requests) == 3
    assert all(
        words in str(asked.outcomes[0]) for words in ("HTTP 504", "gateway's time limit", "worst case")
    )


@pytest.mark.parametrize("streaming", [False, True])
@pytest.mark.parametrize("size", [2000, 100_000])
def test_an_oversized_reply_fails_its_call_alone_and_is_charged(journal, monkeypatch, streaming, size):
    for module in (calls, stream):
        monkeypatch.setattr(module, "LONGEST_REPLY", 1000)
    monkeypatch.setattr(transport, "LARGEST_BODY", 7000)

    def answer(request):
        reply = completion("x" * size if prompt(request) == "a" else "ok")
        return events(*chunks_of(reply)) if streaming else reply

    with ScriptedServer(answer) as server:
        asked = ask(journal, server.model(), "ab", stream=streaming)
        assert (asked.texts, len(server.requests)) == (["CallFailed", "ok"], 2)
        assert "longer than the limit" in str(asked.error)
        assert asked.caller._ledger.budget.tokens >= 30
    assert b"x" * 100 not in journal.read_bytes()
