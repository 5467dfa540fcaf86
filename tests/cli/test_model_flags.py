from pathlib import Path

import pytest
from support import rows
from support.cli import concretize

import concretize as api


def evaluate(world, *flags, names=("perfect", "perfect")):
    models = [word for name in names for word in ("--model", world.model(name))]
    return concretize("eval", world.pairs, *models, "--methods", "formal", "-o", "run", *flags)


def labels():
    return list(dict.fromkeys(row["model"] for row in rows("run/results.jsonl")))


def test_one_model_at_two_efforts_is_labelled_by_what_differs(world):
    assert evaluate(world, "--reasoning-effort", "low", "--reasoning-effort", "high").status == 0
    assert labels() == [f"server/perfect (reasoning_effort={effort})" for effort in ("low", "high")]
    assert sorted(r["reasoning_effort"] for r in world.server.requests) == ["high"] * 6 + ["low"] * 6


def test_labels_and_system_prompts_go_to_the_models_in_order(world):
    assert (
        evaluate(world, "--label", "a", "--label", "b", "--system", "", "--system", "Be brief.").status == 0
    )
    assert labels() == ["a", "b"]
    assert (
        sum(r["messages"][0] == {"role": "system", "content": "Be brief."} for r in world.server.requests)
        == 6
    )


def test_a_config_names_one_model_twice_and_holds_other_options(world):
    table = f'[[model]]\nname = "{world.model("perfect")}"\n'
    Path("a.toml").write_text(
        f'methods = "natural"\nseed = 3\n{table}revision = "1"\n{table}revision = "2"\n'
    )
    assert concretize("eval", world.pairs, "--config", "a.toml", "-o", "run").status == 0
    assert labels() == ["server/perfect (revision=1)", "server/perfect (revision=2)"]
    assert {row["method"] for row in rows("run/results.jsonl")} == {"natural"}


def test_with_different_models_the_last_effort_holds_as_it_always_has(world, caplog):
    evaluate(world, "--reasoning-effort", "low", "--reasoning-effort", "high", names=("perfect", "solver"))
    assert {request["reasoning_effort"] for request in world.server.requests} == {"high"}
    assert "the last holds for every model" in caplog.text


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ((), "named twice with the same settings"),
        (("--label", "a"), "once for each --model"),
        (("--revision", "1", "--revision", "2", "--revision", "3"), "once for each --model"),
        (("--revision", "1", "--revision", "2", "--label", "a", "--label", "a"), "names 2 models"),
    ],
)
def test_models_that_cannot_be_told_apart_are_refused(world, flags, message):
    ran = evaluate(world, *flags)
    assert (ran.status, message in ran.err, world.server.requests) == (2, True, [])


def test_a_function_is_a_model_in_any_role(world):
    def wrong_on_stories(messages):
        text = messages[-1]["content"]
        index = world.index(text)
        return world.right(index) if world.templates[index].code in text else world.wrong(index)

    options = {"templates": world.file, "methods": "formal,natural", "rollouts": 2, "unfiltered": 0}
    report = api.run(wrong_on_stories, solver=wrong_on_stories, output="run", **options)
    assert [(row["model"], row["gap"]["value"]) for row in report.summary["gaps"]] == [
        ("wrong_on_stories", 1)
    ]


def test_a_dry_run_prices_every_stage_of_a_run(world):
    def planned(**roles):
        model = api.Model(name=world.model("perfect"), price_in=0, price_out=1e6, max_tokens=10)
        options = dict.fromkeys(roles, model)
        return api.run(model, templates=world.file, unfiltered=0, dry_run=True, output="run", **options)

    for plan in (planned(), planned(translator=1, solver=1, auditor=1)):
        assert plan.max_cost == 10 * plan.calls > 0


def test_the_help_of_run_has_headings_and_names_what_is_registered():
    text = " ".join(concretize("run", "--help").out.split())
    assert text.index("Templates:") < text.index("zebra") < text.index("The narrator:") < text.index("--half")
