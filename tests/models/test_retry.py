import asyncio
import time
from email.utils import formatdate

import pytest
from support.asking import ask, user
from support.server import HANG_UP, Response, ScriptedServer, completion, error, prompt

from concretize.core.errors import ModelError, Unfinished
from concretize.models import retry
from concretize.models.caller import Caller
from concretize.models.calls import NoReply
from concretize.models.openai_chat.response import read_error
from concretize.models.rate_limit import RateLimiter
from concretize.models.settings import Model


def then_ok(*responses):
    left = list(responses)
    return lambda _: left.pop(0) if left else "ok"


TRANSIENT = {
    "429": error(429),
    "429 in the words of an empty account": Response(
        [
            {
                "error": {
                    "code": 429,
                    "message": "You exceeded your current quota",
                    "status": "RESOURCE_EXHAUSTED",
                }
            }
        ],
        429,
    ),
    "402 for calls in flight": error(402, metadata={"reason": "in_flight_budget_exhausted"}),
    "402 with a wait": error(402, headers={"retry-after": 0}),
    "429 for tokens used": error(429, "on tokens per min: Limit 30000, Used 29000, Requested 8000."),
    "408": error(408),
    "500": error(500),
    "502 in HTML": Response("<html>Bad gateway</html>", 502),
    "blank 200": Response(""),
    "HTML 200": Response("<html>Hello</html>"),
    "half a body": Response('{"choices": [{"mess'),
    "short body": Response("{}", headers={"content-length": 99, "connection": "close"}),
    "bad gzip": Response("{}", headers={"content-encoding": "gzip"}),
    "error in a 200": Response({"error": {"code": 502, "message": "upstream"}}),
    "error in a choice": Response(
        {"choices": [{"error": {"message": "late"}, "message": {"content": "half"}}]}
    ),
    "no choices": Response({"choices": []}),
    "no message": Response({"choices": [{"message": None, "finish_reason": "stop"}]}),
    "hang up": HANG_UP,
    **{reason: completion("half", reason) for reason in ("abort", "error", "insufficient_system_resource")},
}


@pytest.mark.parametrize("fault", TRANSIENT.values(), ids=TRANSIENT)
def test_a_transient_error_is_retried_and_then_fails_that_call(tmp_path, fault):
    with ScriptedServer(then_ok(*[fault] * 5)) as server:
        failed, passed = (ask(tmp_path / "j", server.model(), limits={"retries": 2}) for _ in range(2))
    assert (failed.texts, type(failed.error)) == (["CallFailed"], Unfinished)
    assert not failed.outcomes[0].lasting
    assert (passed.texts, len(server.requests)) == (["ok"], 6)


@pytest.mark.parametrize(
    ("fault", "fix"),
    [
        (error(401), "--key-env"),
        (error(403), "--key-env"),
        (
            Response(
                [{"error": {"code": 400, "message": "API key not valid. Please pass a valid API key."}}], 400
            ),
            "key",
        ),
        (error(402, "Insufficient Balance"), "credit"),
        (error(429, type="insufficient_quota"), "credit"),
        (Response({"error": {"code": 402, "message": "late"}}), "credit"),
        (error(404, "The model `x` does not exist."), "model's name"),
        (Response({"object": "error", "message": "Model Not Exist", "code": 400}, 400), "model's name"),
        (error(400, "x is not a valid model ID"), "model's name"),
        (error(400, "The supported API model names are a or b, but you passed x."), "model's name"),
        (error(400, "no", param="model"), "model's name"),
        (error(400, "Unrecognized request argument supplied: top_k"), "remove the setting 'top_k'"),
        (error(400, "Unsupported value: 'reasoning_effort' does not support 'hgih'."), "'reasoning_effort'"),
    ],
)
def test_a_fatal_fault_stops_at_once_with_its_fix(journal, fault, fix):
    with ScriptedServer(lambda _: fault) as server:
        settings = {"extra": {"top_k": 2}, "reasoning_effort": "hgih"}
        asked = ask(journal, server.model(), range(30), limits={"concurrency": 2}, **settings)
    assert isinstance(asked.error, ModelError)
    assert fix in str(asked.error)
    assert (asked.caller.stopped, asked.caller.deferred, asked.caller.failed) == (True, 30, 0)
    assert len(server.requests) <= 2


def test_no_server_stops_at_once_and_the_journal_still_answers(journal):
    with ScriptedServer(prompt) as server:
        ask(journal, server.model(), "z")
    asked = ask(journal, server.model(), "abcz", limits={"concurrency": 1, "retries": 10**6})
    assert asked.texts == ["CallDeferred"] * 3 + ["z"]
    assert isinstance(asked.error, ModelError)
    assert "start the server" in str(asked.error)


@pytest.mark.parametrize("comes_back", [True, False])
def test_a_server_that_goes_away_is_waited_for(journal, monkeypatch, comes_back):
    pause = retry.Retrier._pause

    def restart_on_third_try(route, fault, tries):
        if comes_back and tries == 2:
            server.__enter__()
        return pause(route, fault, tries)

    async def two_calls():
        async with Caller(journal, progress=False) as caller:
            await caller.ask(Model(name=server.model()), "test", user("a"))
            server.stop()
            try:
                return (await caller.ask(Model(name=server.model()), "test", user("b"))).text
            except NoReply as no_reply:
                return "stopped" if caller.stopped and "cannot connect" in str(no_reply) else "failed"

    monkeypatch.setattr(retry.Retrier, "_pause", restart_on_third_try)
    with ScriptedServer(prompt) as server:
        assert asyncio.run(two_calls()) == ("b" if comes_back else "stopped")


def test_a_call_that_takes_too_long_fails(journal):
    with ScriptedServer(lambda _: time.sleep(60) or "late") as server:
        asked = ask(journal, server.model(), limits={"timeout": 0.05, "retries": 1})
    assert "--timeout" in str(asked.outcomes[0])


def test_retry_after_is_honoured(journal):
    times, answer = [], then_ok(error(429, headers={"retry-after": "0.3"}))
    with ScriptedServer(lambda request: times.append(time.monotonic()) or answer(request)) as server:
        assert ask(journal, server.model()).texts == ["ok"]
    assert times[1] - times[0] >= 0.3


def test_the_wait_is_read_in_each_form():
    gemini = [{"error": {"details": [{"retryDelay": "17s"}]}}]
    assert read_error(429, gemini, {}).wait == 17
    assert read_error(429, "", {"retry-after": "300"}).wait == 300
    assert read_error(429, "", {"retry-after-ms": "1500", "retry-after": "2"}).wait == 1.5
    assert read_error(429, "", {"retry-after": formatdate(time.time() + 600, usegmt=True)}).wait > 500
    assert [read_error(429, "", {"retry-after": text}).wait for text in ("soon", "nan", "-4")] == [
        None,
        None,
        0,
    ]


def test_a_wait_of_hours_stops_the_run_and_says_when_to_come_back(journal):
    with ScriptedServer(lambda _: error(429, headers={"retry-after": 7200})) as server:
        asked = ask(journal, server.model(), range(5), limits={"retries": 0})
    assert isinstance(asked.error, Unfinished)
    assert "120 minutes" in str(asked.error)


def test_the_rate_limiter_halves_once_for_each_round_and_grows_back():
    async def width(limiter):
        inside = []

        async def enter():
            async with limiter.slot() as round:
                inside.append(round)
                await asyncio.Event().wait()

        tasks = [asyncio.create_task(enter()) for _ in range(40)]
        await asyncio.sleep(0)
        count = len(inside)
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        return count

    async def widths():
        limiter, seen = RateLimiter(16), []
        for rounds, replies in [([], 0), ([0, 0, 0], 0), ([1], 0), ([], 5), ([], 500)]:
            for round in rounds:
                limiter.slow_down(round, 0)
            for _ in range(replies):
                limiter.succeeded()
            seen.append(await width(limiter))
        return seen

    assert asyncio.run(widths()) == [16, 8, 4, 5, 16]


def test_a_rate_limit_lowers_the_calls_in_flight_and_loses_none(journal):
    def answer(request):
        if len(inside) >= 2:
            return error(429)
        inside.append(request)
        time.sleep(0.005)
        inside.remove(request)
        return prompt(request)

    inside = []
    with ScriptedServer(answer) as server:
        asked = ask(journal, server.model(), range(80), limits={"concurrency": 32, "retries": 20})
    assert asked.texts == [str(number) for number in range(80)]
    assert len(server.requests) < 250


def test_concurrency_is_a_limit(journal):
    with ScriptedServer(lambda _: time.sleep(0.005) or "ok") as server:
        ask(journal, server.model(), range(30), limits={"concurrency": 3})
    assert server.peak <= 3


def test_failure_after_failure_stops_the_run_but_does_not_block_it_forever(journal):
    with ScriptedServer(lambda request: error(400) if int(prompt(request)) < 70 else "ok") as server:
        first, second = (
            ask(journal, server.model(), range(100), limits={"concurrency": 1}) for _ in range(2)
        )
    assert (first.caller.failed, first.caller.deferred) == (50, 50)
    assert "50 calls in a row failed" in str(first.error)
    assert (second.caller.failed, second.texts[70:]) == (70, ["ok"] * 30)


@pytest.mark.parametrize(
    "refusal",
    [
        error(500, "the request exceeds the available context size", type="exceed_context_size_error"),
        error(
            400,
            "This model's maximum context length is 4096 tokens. However, your request has 5000 input tokens.",
        ),
        error(403, "Your input was flagged by moderation"),
    ],
)
def test_prompts_that_cannot_be_taken_fail_alone_with_no_retry(journal, refusal):
    with ScriptedServer(lambda request: refusal if int(prompt(request)) < 55 else "ok") as server:
        asked = ask(journal, server.model(), range(56), limits={"concurrency": 1})
    assert (asked.caller.failed, asked.texts[-1], len(server.requests)) == (55, "ok", 56)
