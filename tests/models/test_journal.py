import asyncio
import shutil
import sqlite3
from contextlib import closing

import pytest
from support.asking import ask, user
from support.server import ScriptedServer, completion, error, prompt

from concretize.core.errors import InputError, Unfinished
from concretize.core.validation import validated
from concretize.models.caller import Caller
from concretize.models.journal import models_with_replies
from concretize.models.settings import Model


def snapshot(folder):
    return {
        path: (path.stat().st_mtime_ns, path.is_file() and path.read_bytes()) for path in folder.rglob("*")
    }


def needs(tokens):
    """A model whose whole reply takes `tokens`."""

    def answer(request):
        cap = request["max_tokens"]
        return completion(
            f"under {cap}", "stop" if tokens <= cap else "length", completion_tokens=min(tokens, cap)
        )

    return answer


def test_a_finished_run_repeats_with_no_server_and_no_key(journal, monkeypatch):
    def answer(request):
        if "temperature" in request:
            return error(400, "no", param="temperature", code="unsupported_parameter")
        return completion(prompt(request), reasoning="hmm", cost=0.5)

    monkeypatch.setenv("MY_KEY", "secret")
    with ScriptedServer(answer) as server:
        first = ask(journal, server.model(), "abc", key_env="MY_KEY")
    monkeypatch.delenv("MY_KEY")
    again = ask(journal, server.model(), "abc", key_env="MY_KEY")
    assert (again.error, again.outcomes, again.texts) == (None, first.outcomes, list("abc"))
    assert again.use.dropped == ["temperature"]
    assert again.use.sampling == {"top_p": 1, "max_tokens": 32768}


def test_each_part_of_the_key_makes_a_new_call_and_nothing_else_does(journal):
    async def calls(server, *asks):
        async with Caller(journal, progress=False) as caller:
            for settings, stage, text, sample in asks:
                await caller.ask(Model(**{"name": server.model(), **settings}), stage, user(text), sample)

    with ScriptedServer(lambda _: "ok") as server:
        settings = [{}, {"name": server.model("b")}, {"revision": "2"}, {"temperature": 1}, {"top_p": 0.5}]
        settings += [{"reasoning_effort": "low"}, {"extra": {"top_k": 2}}, {"system": "Be brief."}]
        others = [({}, "t", "x", 0), ({}, "s", "y", 0), ({}, "s", "x", 1)]
        asyncio.run(calls(server, *[(one, "s", "x", 0) for one in settings], *others))
        assert len(server.requests) == 11
        same = [{"temperature": 0, "top_p": 1}, {"headers": {"a": "b"}}, {"price_in": 1, "price_out": 1}]
        same += [{"label": "mine"}, {"stream": True}]
        asyncio.run(calls(server, *[(one, "s", "x", 0) for one in same]))
        assert len(server.requests) == 11
    assert len({request["seed"] for request in server.requests[-3:]}) == 3
    assert all(0 <= request["seed"] < 2**31 for request in server.requests)


def test_a_revision_lets_a_run_continue_on_another_server(journal):
    with ScriptedServer(lambda _: "old") as old, ScriptedServer(lambda _: "new") as new:
        for revision, texts in [(None, ["new", "new"]), ("step-200", ["old", "new"])]:
            ask(journal, old.model(), "a", revision=revision)
            assert ask(journal, new.model(), "ab", revision=revision).texts == texts


def test_two_models_that_would_share_their_replies_are_refused(journal):
    async def both(*servers):
        async with Caller(journal, progress=False) as caller:
            for server in servers:
                await caller.ask(Model(name=server.model(), revision="1"), "test", user("a"))

    with (
        ScriptedServer(prompt) as one,
        ScriptedServer(prompt) as other,
        pytest.raises(InputError, match="share"),
    ):
        asyncio.run(both(one, other))


def test_identical_calls_in_flight_are_paid_once(journal):
    with ScriptedServer(lambda _: "ok") as server:
        assert ask(journal, server.model(), ["same"] * 9).texts == ["ok"] * 9
    assert len(server.requests) == 1


def test_a_new_cap_asks_only_what_it_could_change(journal):
    with ScriptedServer(needs(100)) as server:
        replies = [
            ask(journal, server.model(), max_tokens=cap).texts[0]
            for cap in (50, 50, 20, 200, 900, 100, 80, 200, 50)
        ]
    assert replies == [f"under {cap}" for cap in (50, 50, 50, 200, 200, 200, 80, 200, 50)]
    assert [request["max_tokens"] for request in server.requests] == [50, 200, 80]


def test_a_failed_call_is_counted_and_asked_again(journal):
    with ScriptedServer(lambda request: error(400) if prompt(request) == "b" else "ok") as server:
        first = ask(journal, server.model(), "abc")
        server.answer = lambda _: "mended"
        second = ask(journal, server.model(), "abc")
    assert (first.texts, first.caller.failed) == (["ok", "CallFailed", "ok"], 1)
    assert isinstance(first.error, Unfinished)
    assert first.outcomes[1].lasting
    assert first.error.result == first.outcomes
    assert (second.texts, second.error) == (["ok", "mended", "ok"], None)


def test_nuls_are_kept_and_lone_surrogates_replaced(journal):
    with ScriptedServer(
        lambda request: completion(f"{prompt(request)}\0\udc00😀", reasoning="\ud83d")
    ) as server:
        first = ask(journal, server.model(), ["\ud800"])
    assert first.texts == ["\ufffd\0\ufffd😀"]
    assert ask(journal, server.model(), ["\ud800"]).outcomes == first.outcomes


def test_a_dry_run_counts_what_would_be_paid_and_touches_nothing(tmp_path, journal):
    with ScriptedServer(lambda _: "ok") as server:
        assert ask(journal, server.model(), "abc", dry_run=True).caller.deferred == 3
        assert not snapshot(tmp_path)
        ask(journal, server.model(), "a")
        before = snapshot(tmp_path)
        dry = ask(journal, server.model(), "abcc", dry_run=True)
    assert (dry.texts[0], dry.caller.deferred, dry.error, len(server.requests)) == ("ok", 2, None, 1)
    assert snapshot(tmp_path) == before


def test_a_dry_run_reads_the_log_that_a_killed_run_left(tmp_path, journal):
    async def copy_while_open(model):
        async with Caller(journal, progress=False) as caller:
            await caller.ask(model, "test", user("a"))
            shutil.copytree(journal.parent, tmp_path / "killed")

    with ScriptedServer(lambda _: "ok") as server:
        asyncio.run(copy_while_open(Model(name=server.model())))
    before = snapshot(tmp_path)
    assert tmp_path / "killed" / "journal.sqlite-wal" in before
    assert ask(tmp_path / "killed" / journal.name, server.model(), "ab", dry_run=True).caller.deferred == 1
    assert snapshot(tmp_path) == before


def test_a_journal_is_found_under_any_path_and_names_its_models(tmp_path):
    journal = tmp_path / "50% a?b#c é" / "journal.sqlite"
    assert (models_with_replies(journal), journal.parent.exists()) == (set(), False)
    with ScriptedServer(lambda request: "ok" if request["model"] == "good" else error(400)) as server:
        for name in ("good", "bad"):
            ask(journal, server.model(name))
    assert models_with_replies(journal) == {server.model("good")}


def test_a_cap_that_the_journal_cannot_hold_is_refused():
    with pytest.raises(InputError, match="max_tokens"):
        validated(Model, {"name": "openai/m", "max_tokens": 10**20}, "the options")


def pragma(statement):
    def change(path):
        with closing(sqlite3.connect(path)) as db:
            db.execute(f"PRAGMA {statement}")

    return change


@pytest.mark.parametrize("dry_run", [False, True])
@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda path: path.write_text("not a database at all"), "damaged"),
        (lambda path: path.write_bytes(path.read_bytes()[:6000]), "damaged"),
        (lambda path: path.write_bytes(path.read_bytes()[:4096] + b"\xff" * 24576), "damaged"),
        (pragma("user_version = 2"), "upgrade concretize"),
        (pragma("application_id = 7"), "is not a journal"),
    ],
)
def test_a_journal_that_cannot_be_read_is_refused_and_left_alone(journal, spoil, message, dry_run):
    with ScriptedServer(lambda _: "ok") as server:
        ask(journal, server.model())
        spoil(journal)
        before = journal.read_bytes()
        with pytest.raises(InputError, match=f"journal.sqlite: .*{message}"):
            ask(journal, server.model(), dry_run=dry_run)
    assert (journal.read_bytes(), len(server.requests)) == (before, 1)
