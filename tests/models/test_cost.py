import pytest
from support.asking import ask, user
from support.server import ScriptedServer

from concretize.api.plan import plan_for
from concretize.models.settings import Model

PRICES = {"price_in": 1000, "price_out": 10_000, "max_tokens": 50}


def plan(caller):
    return plan_for("", caller.deferred, {}, cost=caller.cost_estimate())


def test_a_dry_run_prices_the_calls_that_are_not_in_the_journal(journal):
    prompts = [letter * 297 for letter in "abcc"]
    with ScriptedServer(lambda _: "ok") as server:
        ask(journal, server.model(), prompts[:1], **PRICES)
    asked = ask(journal, server.model(), prompts, dry_run=True, **PRICES)
    found = plan(asked.caller)
    assert (found.calls, found.prompt_cost, found.max_cost) == pytest.approx((2, 0.2, 1.2))
    assert "from 0.2000 for the prompts alone to 1.20 with every reply at the cap" in found.terminal
    assert server.url not in found.terminal

    asked.caller.plan(Model(name="ollama/free"), user("x"), 9)
    asked.caller.plan(asked.model, user(prompts[0]), 8)
    assert plan(asked.caller).max_cost == pytest.approx(6)

    asked.caller.plan(Model(name="openai/unpriced"), user("x"), 1)
    assert (plan(asked.caller).max_cost, "--price-in" in plan(asked.caller).terminal) == (None, True)
