import io
import sys
import threading

import pytest
from support.asking import ask
from support.server import ScriptedServer, completion

from concretize.core.errors import InputError, Unfinished
from concretize.models.budget import Budget
from concretize.models.caller import Caller
from concretize.models.calls import Reply
from concretize.models.journal import Usage
from concretize.models.progress import Progress
from concretize.models.settings import Limits, Model

# With a cap of 100, each of these reserves 231 tokens.
PROMPTS = [f"{number:03}" for number in range(60)]


def uses(prompt_tokens=20, completion_tokens=80, **more):
    return lambda _: completion(
        "ok", prompt_tokens=prompt_tokens, completion_tokens=completion_tokens, **more
    )


@pytest.mark.parametrize("concurrency", [1, 32])
def test_a_token_budget_is_used_up_across_attempts_and_never_exceeded(journal, concurrency):
    with ScriptedServer(uses()) as server:
        for budget, calls in [(1000, 8), (1000, 8), (2000, 18)]:
            limits = {"max_tokens_total": budget, "concurrency": concurrency}
            asked = ask(journal, server.model(), PROMPTS, max_tokens=100, limits=limits)
            assert (len(server.requests), asked.texts.count("ok"), asked.caller.failed) == (calls, calls, 0)
            assert isinstance(asked.error, Unfinished)
            assert "--max-tokens-total" in str(asked.error)


def test_calls_in_flight_count(journal):
    together = threading.Barrier(4, timeout=60)
    with ScriptedServer(lambda request: (together.wait(), uses(131, 100)(request))[1]) as server:
        ask(journal, server.model(), PROMPTS, max_tokens=100, limits={"max_tokens_total": 1000})
    assert (server.peak, len(server.requests)) == (4, 4)


def test_a_budget_below_one_call_names_the_cap(journal):
    with ScriptedServer(uses()) as server:
        asked = ask(journal, server.model(), limits={"max_tokens_total": 300})
    assert "less than the 32,901 that one call may take; raise it, or lower --max-tokens" in str(asked.error)
    assert not server.requests


@pytest.mark.parametrize("budget", [{"max_tokens_total": 2000}, {"max_cost": 2}])
def test_a_budget_below_the_cap_still_buys_replies_that_stand(journal, budget):
    prices = {"price_in": 1000, "price_out": 1000}
    with ScriptedServer(uses()) as server:
        for _ in range(2):
            asked = ask(journal, server.model(), PROMPTS, limits=budget, **prices)
            assert (asked.texts.count("ok"), type(asked.error)) == (17, Unfinished)
            assert "is reached" in str(asked.error)
        caps = [request["max_tokens"] for request in server.requests]
        assert caps == [2000 - 131 - 100 * done for done in range(17)]
        asked = ask(journal, server.model(), PROMPTS)
    assert (asked.texts, len(server.requests)) == (["ok"] * 60, 60)
    assert asked.use.sampling == {"temperature": 0, "top_p": 1, "max_tokens": 32768}


@pytest.mark.parametrize("counted", [5, 1869])
def test_a_reply_that_the_budget_cut_off_is_no_result_and_is_not_bought_twice(journal, counted):
    with ScriptedServer(uses(20, counted, finish_reason="length")) as server:
        for _ in range(2):
            asked = ask(journal, server.model(), PROMPTS, limits={"max_tokens_total": 2000})
            assert (set(asked.texts), len(server.requests)) == ({"CallDeferred"}, 1)
        server.answer = uses()
        assert ask(journal, server.model(), PROMPTS[:1]).texts == ["ok"]


def test_paid_failures_in_a_row_stop_the_run(journal):
    with ScriptedServer(uses(finish_reason="abort")) as server:
        asked = ask(journal, server.model(), PROMPTS, limits={"retries": 1, "concurrency": 1})
    assert ("50 calls in a row failed" in str(asked.error), asked.caller.failed) == (True, 50)


def test_replies_that_were_broken_off_are_charged(journal):
    with ScriptedServer(uses(finish_reason="abort")) as server:
        for _ in range(2):
            ask(journal, server.model(), PROMPTS, max_tokens=100, limits={"max_tokens_total": 1000})
    assert len(server.requests) == 8


@pytest.mark.parametrize("usage", [(20, 380), (380, 20)])
def test_a_server_that_overruns_the_worst_case_is_allowed_for_in_every_attempt(journal, usage):
    limits = {"max_tokens_total": 1100, "concurrency": 1}
    with ScriptedServer(uses(*usage)) as server:
        for _ in range(2):
            ask(journal, server.model(), PROMPTS, max_tokens=100, limits=limits)
            assert len(server.requests) == 2


def test_prices_also_apply_to_attempts_made_without_them(journal):
    with ScriptedServer(uses()) as server:
        ask(journal, server.model(), PROMPTS[:3], max_tokens=100)
        prices = {"price_in": 1000, "price_out": 10_000}
        asked = ask(journal, server.model(), PROMPTS, max_tokens=100, limits={"max_cost": 5}, **prices)
    assert [reply.cost for reply in asked.outcomes if isinstance(reply, Reply)] == pytest.approx([0.82] * 5)
    assert "--max-cost 5 is reached" in str(asked.error)


def test_a_reported_cost_is_learnt_from_one_call_and_kept_to(journal):
    with ScriptedServer(uses(cost=1.0)) as server:
        for _ in range(2):
            asked = ask(journal, server.model(), PROMPTS, max_tokens=100, limits={"max_cost": 10})
            assert (len(server.requests), type(asked.error)) == (8, Unfinished)
        assert ask(journal.with_name("other"), server.model(), limits={"max_cost": 0}).caller.deferred == 1


def test_a_budget_of_money_is_never_ignored(journal):
    for name in ("openai/m", "batch/m@folder"):
        with pytest.raises(InputError, match="--price-in and --price-out"):
            Caller(journal, Limits(max_cost=1)).check(Model(name=name))
    with pytest.raises(InputError, match="give both"):
        Caller(journal).check(Model(name="openai/m", price_in=1))
    with ScriptedServer(uses()) as server:
        for _ in range(2):
            asked = ask(journal, server.model(), PROMPTS, limits={"max_cost": 1})
            assert (type(asked.error), len(server.requests)) == (InputError, 1)


def test_progress_projects_the_time_and_the_cost(monkeypatch):
    budget, progress = Budget(Limits()), Progress(expected=105, fresh=4, failed=1, started=0)
    for _ in range(4):
        budget.charge([Usage("m", 100, 400, 0.25)])
        progress.add(Reply("", cost=0.25))
    monkeypatch.setattr("time.monotonic", lambda: 10)
    line = "4/105 calls done, 1 failed, 2,000 tokens, cost 1.00 (projected total 26.00), 0:03:20 left"
    assert progress.line(budget) == line


def test_progress_is_plain_lines_in_a_log_and_silent_on_a_replay(journal, capsys):
    with ScriptedServer(uses()) as server:
        ask(journal, server.model(), "abc", progress=True)
    out, err = capsys.readouterr()
    assert (out, err.splitlines()[-1], "\x1b" in err) == ("", "3/3 calls done, 0 failed, 300 tokens", False)
    ask(journal, server.model(), "abc", progress=True)
    assert capsys.readouterr() == ("", "")


def test_progress_on_a_terminal_shows_markup_as_text(journal, monkeypatch):
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys, "stderr", terminal := Terminal())
    monkeypatch.setattr(Caller, "_line", lambda _: "[/bold] [red]said the server")
    with ScriptedServer(uses()) as server:
        ask(journal, server.model(), progress=True)
    assert "[/bold] [red]said the server" in terminal.getvalue()
