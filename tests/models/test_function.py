import asyncio
import threading

import pytest
from support import rows
from support.asking import ask

import concretize
from concretize import InputError, Model, ModelError


def shout(messages):
    return messages.pop()["content"].upper()


async def shout_later(messages):
    await asyncio.sleep(0)
    return shout(messages)


@pytest.mark.parametrize("function", [shout, shout_later, lambda messages: shout_later(messages)])
def test_a_function_answers_and_is_journalled_under_its_name(journal, function):
    asked = ask(journal, "Qwen/in process", "ab", function=function)
    assert (asked.texts, asked.use.name, asked.outcomes[0].estimated) == (["A", "B"], "Qwen/in process", True)
    assert (asked.use.sampling, asked.use.dropped) == ({}, [])
    assert ask(journal, "Qwen/in process", "abc", function=lambda _: "new").texts == ["A", "B", "new"]
    assert ask(journal, "Qwen/in process", "a", function=lambda _: "new", revision="2").texts == ["new"]


def test_a_function_gets_the_settings_it_names_and_may_count_its_tokens(journal):
    def sampler(messages, *, temperature, max_tokens, top_k):
        text = f"{messages[0]['content']} {temperature} {max_tokens} {top_k}"
        return {"text": text, "reasoning": "hmm", "finish_reason": "length", "completion_tokens": 9}

    asked = ask(
        journal,
        "m",
        function=sampler,
        system="Hi",
        temperature=0.5,
        top_p=0.9,
        max_tokens=9,
        extra={"top_k": 2},
    )
    (reply,) = asked.outcomes
    assert (reply.text, reply.reasoning, reply.finish_reason) == ("Hi 0.5 9 2", "hmm", "length")
    assert (reply.completion_tokens, reply.estimated, asked.use.dropped) == (9, False, ["top_p"])


def test_a_sync_function_runs_on_one_thread_unless_concurrency_is_set(journal):
    assert len(set(ask(journal, "m", range(9), function=lambda _: str(threading.get_ident())).texts)) == 1
    together = threading.Barrier(3, timeout=60)
    asked = ask(journal, "n", "abc", function=lambda _: str(together.wait()), limits={"concurrency": 3})
    assert sorted(asked.texts) == ["0", "1", "2"]


def test_an_exception_fails_its_call_and_stops_a_function_that_never_answers(journal, caplog):
    def invert(messages):
        return str(1 / int(messages[0]["content"]))

    never = ask(journal, "m", [0], function=invert)
    assert (type(never.error), "ZeroDivisionError" in str(never.error)) == (ModelError, True)
    assert caplog.text.count("Traceback") == 1
    assert ask(journal, "m", [1, 0, 2], function=invert).texts == ["1.0", "CallFailed", "0.5"]


def test_a_function_may_return_a_chat_message(journal):
    assert ask(journal, "chat", function=lambda _: {"role": "assistant", "content": "hi"}).texts == ["hi"]


@pytest.mark.parametrize("returned", [None, ["a"], {"answer": "a"}, {"text": 1}])
def test_a_wrong_return_value_stops_the_run(journal, returned):
    assert isinstance(ask(journal, "m", function=lambda _: returned).error, ModelError)


def test_evaluate_takes_functions_and_one_model_at_two_settings(tmp_path):
    def thinker(messages, reasoning_effort):
        return reasoning_effort

    concretize.build(output=(pairs := tmp_path / "pairs.jsonl"), n=1)
    models = [
        shout,
        *(Model(name="m", function=thinker, reasoning_effort=effort) for effort in ("low", "high")),
    ]
    concretize.evaluate(pairs, models, output=tmp_path / "run", methods="formal")
    replies = {row["model"]: row["reply"] for row in rows(tmp_path / "run" / "results.jsonl")}
    assert replies.pop("shout").isupper()
    assert replies == {"m (reasoning_effort=low)": "low", "m (reasoning_effort=high)": "high"}
    with pytest.raises(InputError, match="needs a name"):
        concretize.evaluate(pairs, lambda _: "", output=tmp_path / "other")
