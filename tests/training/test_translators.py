from pathlib import Path

import pytest
from support import rows
from support.server import ScriptedServer, error, prompt
from support.tiny import tiny_model
from support.training import adapter, details, interrupted, moved, same

import concretize
from concretize import ConcretizeError, ModelError
from concretize.puzzles.parse_story import answer_text, story_text
from concretize.training import translators

TURNS = [f"round-{round}-{role}" for round in (1, 2) for role in ("translator", "back-translator")]


@pytest.fixture
def server(small):
    """Knows the training pairs by heart, in every role. Its solver passes only the first of them."""
    pairs = rows(small["pairs"])

    def answer(request):
        told = next((pair for pair in pairs if pair["content"] in prompt(request)), None)
        match request["model"]:
            case "solver":
                return answer_text(pairs[0]["solution"])
            case "reader":
                return told["code"] if told else "no idea"
            case "teller":
                return story_text(pairs[0]["content"], pairs[0]["definitions"])
        return error(401)

    with ScriptedServer(answer) as server:
        yield server


@pytest.fixture
def config(reinforced, server):
    puzzles = str(Path(reinforced["prompts"]) / "puzzles.jsonl")
    roles = {"solver": server.model("solver"), "solver_rollouts": 2}
    return {**reinforced, **roles, "puzzles": puzzles, "rounds": 1, "steps": 1}


def train(config, output, **overrides):
    return concretize.train("translators", config, output=output, overrides=overrides)


def test_the_adapters_train_in_turn_and_survive_an_interruption(config, tmp_path):
    config |= {"rounds": 2, "back_steps": 2, "save_every": 1}
    run = train(config, tmp_path / "whole")
    weights = [adapter(run / "phases" / turn / "weights") for turn in TURNS]
    assert len(moved(run / "translator")) == len(moved(run / "back-translator")) == 7
    assert not any(same(weights[one], weights[other]) for one, other in [(0, 1), (0, 2), (1, 3)])
    for turn, frozen in zip(TURNS[1:], weights, strict=False):
        assert same(adapter(max((run / "phases" / turn).glob("checkpoint-*")) / "frozen"), frozen)
    assert set(details(run)["frozen_unchanged"]) == set(TURNS)
    forth, back = rows(run / "curves.jsonl")[:2]
    assert 0 < forth["reward/faithful"] < 1 and "reward/pass_rate" in forth
    assert 0 < back["reward/readable"] < 1 and back["reward/bleu"] > 0
    assert [(row["at"], *row["scores"]) for row in rows(run / "held-out.jsonl")[::2]] == [
        (round, "faithful", "audited", "pass_rate") for round in range(3)
    ]

    with interrupted(TURNS[3], after=1):
        train(config, tmp_path / "cut")
    cut = train(config, tmp_path / "cut")
    assert same(adapter(cut / "translator"), weights[2]) and same(
        adapter(cut / "back-translator"), weights[3]
    )


def test_a_frozen_adapter_that_moves_is_caught(config, tmp_path, monkeypatch):
    pay = translators._Roles.back_translator_reward

    def pay_and_meddle(cast, *args, **kwargs):
        next(
            weight for name, weight in cast.trainer.model.named_parameters() if ".frozen." in name
        ).data += 1e-6
        return pay(cast, *args, **kwargs)

    monkeypatch.setattr(translators._Roles, "back_translator_reward", pay_and_meddle)
    with pytest.raises(ConcretizeError, match="'frozen' did not stay frozen"):
        train(config, tmp_path)


@pytest.mark.parametrize(
    ("fixed", "name", "trained"),
    [("back_translator", "reader", "translator"), ("translator", "teller", "back-translator")],
)
def test_a_served_model_can_be_the_frozen_one(config, server, tmp_path, fixed, name, trained):
    run = train(config, tmp_path, **{fixed: server.model(name)})
    assert [path.name for path in run.glob("*translator")] == [trained]
    assert len(moved(run / trained)) == 7
    assert name in {request["model"] for request in server.requests}


def test_a_solver_that_refuses_every_call_stops_the_run(config, server, tmp_path):
    with pytest.raises(ModelError):
        train(config, tmp_path, solver=server.model("locked"))
    assert not (tmp_path / "translator").exists()


def test_both_adapters_start_from_a_warm_adapter_on_a_mixture_of_experts(
    config, small, tmp_path, monkeypatch
):
    monkeypatch.undo()  # with no scripted rollouts, three tokens earn nothing and so change nothing
    base = tiny_model(tmp_path / "base", "qwen3_moe")
    start = concretize.train(
        "warmup",
        {**small, "model": str(base), "steps": 1, "batch": 1, "lora": {"experts": True}},
        output=tmp_path / "start",
    )
    run = train(
        config,
        tmp_path / "run",
        model=str(start),
        max_tokens=3,
        batch=1,
        rollouts=2,
        kl=0,
        solver=f"hf/{base}",
    )
    assert same(adapter(run / "translator"), adapter(start)) and same(
        adapter(run / "back-translator"), adapter(start)
    )
