import json
import shlex

import pyarrow.parquet
import pytest
from support.cli import concretize as cli
from support.server import ScriptedServer, error
from support.tiny import CHAT_TEMPLATE, tiny_model

import concretize
from concretize import InputError
from concretize.core.files import write_jsonl
from concretize.core.records import write_records
from concretize.integrations.verl import compute_score
from concretize.logic.reader import read_code
from concretize.logic.solver import solutions
from concretize.puzzles.narrator import narrate
from concretize.puzzles.parse_story import answer_text, story_text

SMALL = {"steps": 1, "batch": 1, "pairs": {"n": 2, "size": "2x2"}, "held_out": {"n": 1}}
LAYERS = "actor_rollout_ref.model.target_modules"


@pytest.fixture(autouse=True)
def no_hub(monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)


def settings(script):
    words = shlex.split(script.read_text().replace("\\\n", " "), comments=True)
    return {
        key: json.loads(value) for key, equals, value in (word.partition("=") for word in words) if equals
    }


def scored(script, reply):
    """The reward for a reply to the phase's first row, called as verl calls it."""
    row = pyarrow.parquet.read_table(settings(script)["data.train_files"]).to_pylist()[0]
    return compute_score(
        data_source=row["data_source"],
        solution_str=reply(row["reward_model"]["ground_truth"]),
        ground_truth=row["reward_model"]["ground_truth"],
        extra_info=row["extra_info"],
        settings=settings(script)["+reward.custom_reward_function.reward_kwargs.settings"],
    )


def test_abstraction_becomes_rows_a_reward_and_a_launch_script(tmp_path):
    config = 'model = "owner/model"\nsteps = 3\nbatch = 2\npairs = {n = 9}\nheld_out = {n = 4}\npartial_credit = true'
    (tmp_path / "config.toml").write_text(config)
    ran = cli("export", "verl", "abstraction", tmp_path / "config.toml", "-o", tmp_path / "it's here")
    script = tmp_path / "it's here" / "abstraction" / "launch.sh"
    assert ran.status == 0 and shlex.quote(str(script)) in ran.out
    given = settings(script)
    train, held_out = (
        pyarrow.parquet.read_table(given[f"data.{split}_files"]).to_pylist() for split in ("train", "val")
    )
    assert (len(train), len(held_out)) == (6, 4)
    assert {"data_source", "prompt", "ability", "reward_model", "extra_info"} <= train[0].keys()
    assert given["data.max_prompt_length"] > max(len(row["prompt"][0]["content"]) for row in train)
    assert (given["algorithm.adv_estimator"], given["actor_rollout_ref.actor.optim.lr"]) == ("grpo", 1e-6)
    assert given["reward.custom_reward_function.path"] == f"pkg://{compute_score.__module__}"
    right, near, empty = (
        scored(script, reply) for reply in (str, lambda code: code.rpartition("solver.add")[0], lambda _: "")
    )
    assert right["score"] == 1 > near["score"] > empty["score"] == 0
    assert right.keys() == near.keys() == empty.keys()


def test_the_answer_can_be_the_reward(tmp_path):
    config = SMALL | {"model": "owner/model", "reward": "answer"}
    (script,) = concretize.export_verl("abstraction", config, output=tmp_path)

    def right(code):
        return answer_text(solutions(read_code(code))[0])

    assert [scored(script, reply)["score"] for reply in (right, str)] == [1, 0]


def test_a_setting_is_passed_on_or_refused_and_never_dropped(tmp_path):
    config = {"model": "owner/model", **SMALL}

    def exported(**more):
        return settings(concretize.export_verl("abstraction", config | more, output=tmp_path)[0])

    memory = "actor_rollout_ref.rollout.gpu_memory_utilization"
    assert exported(vllm={"memory": 0.7})[memory] == 0.7 and memory not in exported(vllm={})
    for said, more in [
        ("shuffle_rewards", {"shuffle_rewards": True}),
        ("experts", {"lora": {"experts": True}}),
    ]:
        with pytest.raises(InputError, match=said):
            exported(**more)


@pytest.mark.parametrize(
    ("architecture", "layer"),
    [("llama", "self_attn.q_proj"), ("phi3", "self_attn.qkv_proj"), ("deepseek_v3", "self_attn.kv_b_proj")],
)
def test_lora_layers_are_the_models_own(tmp_path, architecture, layer):
    from transformers import AutoConfig

    AutoConfig.for_model(architecture, num_hidden_layers=4).save_pretrained(tmp_path / "model")
    (script,) = concretize.export_verl(
        "abstraction", SMALL | {"model": str(tmp_path / "model")}, output=tmp_path
    )
    assert layer in settings(script)[LAYERS] and "mlp.gate" not in settings(script)[LAYERS]


def test_a_model_that_is_not_at_hand_gets_every_linear_layer_and_a_warning(tmp_path, caplog):
    (script,) = concretize.export_verl("abstraction", SMALL | {"model": "owner/model"}, output=tmp_path)
    assert settings(script)[LAYERS] == "all-linear" and "cannot be listed" in caplog.text


@pytest.mark.parametrize("opening", ["", "<think>\n"])
def test_a_reply_that_was_cut_off_earns_nothing(tmp_path, opening):
    model = tiny_model(tmp_path / "model")
    (model / "chat_template.jinja").write_text(
        CHAT_TEMPLATE.replace("assistant\n{%", f"assistant\n{opening}{{%")
    )
    config = SMALL | {"model": str(model), "max_tokens": 600}
    (script,) = concretize.export_verl("abstraction", config, output=tmp_path)
    replies = ["Done.</think>{}", "A draft:\n```python\n{}```\nBut wait", "</think>{}" + "# and so on\n" * 50]
    assert [scored(script, reply.format)["score"] for reply in replies] == [1, 0 if opening else 1, 0]


def test_each_turn_continues_its_adapter_against_the_other(tmp_path):
    told = narrate(next(concretize.generate(size="2x2", n=1)))
    pairs = {told.code: told.row()}
    write_records(tmp_path / "pairs.jsonl", [told])
    write_jsonl(tmp_path / "puzzles.jsonl", [{"text": told.content}])
    small = {"pairs": str(tmp_path / "pairs.jsonl"), "held_out": {"n": 1}}
    tiny = tiny_model(tmp_path / "model")
    state = {}

    def tell(code):
        state["start"] = code
        state.setdefault(
            "solver", answer_text({name: not value for name, value in pairs[code]["solution"].items()})
        )
        return story_text(pairs[code]["content"], pairs[code]["definitions"])

    def formalize(puzzle):
        state["round-1-translator"] = puzzle
        return next(iter(pairs))

    with ScriptedServer(lambda request: state[request["model"]]) as server:
        roles = {"solver": server.model("solver"), "puzzles": str(tmp_path / "puzzles.jsonl")}
        config = {
            **small,
            **roles,
            "model": str(tiny),
            "steps": 1,
            "batch": 1,
            "rounds": 2,
            "solver_rollouts": 2,
        }
        with pytest.raises(InputError, match="--frozen-url"):
            concretize.export_verl("translators", config, output=tmp_path)
        scripts = concretize.export_verl("translators", config, output=tmp_path, frozen_url=server.url)
        hard, nothing = scored(scripts[0], tell), scored(scripts[0], lambda _: "")
        assert (hard["score"], nothing["score"]) == (1, 0)
        assert scored(scripts[1], formalize) == {
            "score": 1,
            "readable": 1,
            "sound": 1,
            "bleu": 1,
            "unanswered": 0,
        }
        state["solver"] = error(400)
        unreached = scored(scripts[0], lambda code: tell(code).replace(".", "!", 1))
    assert (unreached["score"], unreached["unanswered"]) == (0.5, 1)
    assert hard.keys() == nothing.keys() == unreached.keys()
    continued = [settings(script).get("actor_rollout_ref.model.lora_adapter_path") for script in scripts]
    assert continued == [
        None,
        None,
        *(str(script.parent / "merged" / "lora_adapter") for script in scripts[:2]),
    ]
