import json
import os
import subprocess
import sys

import pytest
from support import rows
from support.tiny import tiny_model, tiny_tokenizer
from support.training import adapter, details, interrupted, moved, same
from trl import GRPOTrainer

import concretize
from concretize.core.files import write_jsonl
from concretize.data.pairs import read_pairs
from concretize.models.local.loader import prompt_ids
from concretize.models.local.weights import training_of
from concretize.puzzles.prompts import user
from concretize.training import grpo
from concretize.training.config import read_train_config
from concretize.training.held_out import note_held_out, record_point
from concretize.training.runs import TrainingRun


def train(config, output, **overrides):
    return concretize.train("abstraction", config, output=output, overrides=overrides)


def pay_by_position(monkeypatch):
    """A random model earns nothing, so this pays every other rollout."""
    monkeypatch.setattr(
        concretize.rewards, "abstraction", lambda completions, **_: [n % 2 for n in range(len(completions))]
    )


def test_only_the_adapter_moves_and_it_works_in_eval(reinforced, warm, tmp_path, monkeypatch):
    monkeypatch.delenv("CI", raising=False)
    monkeypatch.setattr("trl.trainer.base_trainer.send_telemetry", lambda *_, **__: pytest.fail("telemetry"))
    trainers, build = [], grpo.Trainer.__init__
    monkeypatch.setattr(
        grpo.Trainer, "__init__", lambda self, *given: trainers.append(self) or build(self, *given)
    )
    run = train(reinforced, tmp_path / "run", partial_credit=True)
    assert len(moved(run)) == 7
    start = concretize.models.local.loader.load(warm)[0].state_dict()
    assert same(trainers[0].model.unload().state_dict(), start)
    assert {"reward/exact", "reward/constraints", "seconds/reward", "kl"} <= rows(run / "curves.jsonl")[
        0
    ].keys()
    summary = json.loads((run / "summary.json").read_text())["training"][0]
    assert [(point["step"], point["exact"]["n"]) for point in summary["held_out"]] == [(0, 2), (2, 2)]

    model = concretize.Model(name=f"hf/{run}", max_tokens=100)
    concretize.evaluate(
        reinforced["pairs"],
        models=[model],
        methods=["z3"],
        prompts=reinforced["prompts"],
        output=tmp_path / "eval",
    )
    assert [row["status"] for row in rows(tmp_path / "eval" / "results.jsonl")] == ["correct"] * 2
    assert (
        json.loads((tmp_path / "eval" / "run.json").read_text())["models"][0]["trained_from"] == f"hf/{warm}"
    )


def test_a_continued_adapter_is_set_against_the_adapter_that_it_started_from(
    reinforced, warm, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    first = train(reinforced, "first", steps=1).resolve()
    second = train(reinforced, "second", steps=1, model="first").resolve()
    monkeypatch.chdir(warm)

    def baselines(name, *folders):
        models = [concretize.Model(name=f"hf/{one}", label=one.name, max_tokens=2) for one in folders]
        asked = {"methods": ["natural"], "prompts": reinforced["prompts"], "output": tmp_path / name}
        concretize.evaluate(reinforced["pairs"], models=models, **asked)
        summary = json.loads((tmp_path / name / "summary.json").read_text())
        return {gain["model"]: gain["baseline"] for gain in summary["gains"]}

    assert baselines("all", warm, first, second) == {"first": warm.name, "second": "first"}
    assert f"second,hf/{first}," in (tmp_path / "all" / "table1.csv").read_text()
    assert baselines("ends", warm, second) == {"second": warm.name}
    train(reinforced, first, steps=2)
    assert baselines("changed", warm, first, second)["second"] == warm.name
    (first / "adapter_config.json").write_text(
        json.dumps({"base_model_name_or_path": str(tmp_path / "gone")})
    )
    assert baselines("broken", warm, second) == {"second": warm.name}


def test_an_interrupted_run_ends_with_the_same_adapter_and_can_be_made_longer(reinforced, tmp_path):
    """With a KL term, a checkpoint holds a second adapter, which older transformers mishandle."""
    whole = train(reinforced, tmp_path / "whole", steps=3)
    with interrupted("abstraction", after=1):
        train(reinforced, tmp_path / "cut", save_every=1)
    assert not details(tmp_path / "cut")["finished"]
    assert not same(adapter(train(reinforced, tmp_path / "cut")), adapter(whole))
    assert same(adapter(train(reinforced, tmp_path / "cut", steps=3)), adapter(whole))
    longer = rows(train(reinforced, tmp_path / "cut", steps=4, micro_batch=8) / "curves.jsonl")
    assert [row["step"] for row in longer] == [1, 2, 3, 4]
    assert longer[3]["num_tokens"] == pytest.approx(4 * longer[0]["num_tokens"], rel=0.1)


def test_the_savings_leave_the_update_as_trl_computes_it(reinforced, tmp_path, monkeypatch):
    def some_groups_flat(completions, **_):
        return [float(n in (0, 3, 8)) for n in range(len(completions))]

    monkeypatch.setattr(concretize.rewards, "abstraction", some_groups_flat)
    short, long = rows(reinforced["pairs"])
    write_jsonl(tmp_path / "uneven.jsonl", [short, {**long, "content": "sun fog ice " * 3 + long["content"]}])
    plain = {"kl": 0, "steps": 1, "batch": 3, "micro_batch": 4, "pairs": str(tmp_path / "uneven.jsonl")}
    plain["trl"] = {"optim": "sgd", "max_grad_norm": 0}
    ours = adapter(train(reinforced, tmp_path / "ours", **plain))
    for method in ("_compute_loss", "_tokenize_prompts", "_get_per_token_logps_and_entropies"):
        monkeypatch.setattr(grpo.Trainer, method, getattr(GRPOTrainer, method))
    monkeypatch.setattr("concretize.training.phases.on_cpu", lambda: False)
    theirs = adapter(train(reinforced, tmp_path / "theirs", **plain))
    assert len(moved(tmp_path / "ours")) == 7
    assert all(ours[name].allclose(theirs[name], rtol=1e-3, atol=1e-9) for name in ours)


def test_workers_pay_the_same_and_a_control_pays_other_replies(reinforced, tmp_path):
    runs = {"plain": {}, "workers": {"workers": 2}, "control": {"shuffle_rewards": True}}
    plain, workers, control = (
        train(reinforced, tmp_path / name, steps=1, **more) for name, more in runs.items()
    )
    assert same(adapter(plain), adapter(workers)) and not same(adapter(plain), adapter(control))
    assert rows(plain / "curves.jsonl")[0]["reward"] == rows(control / "curves.jsonl")[0]["reward"]
    report = concretize.write_report([plain, control], output=tmp_path / "report")
    assert [
        (row["run"], row["minus"], row["exact"]["n"]) for row in report.summary["training_differences"]
    ] == [("plain", "control", 2)]
    assert "its rewards were shuffled" in report.page.read_text()


@pytest.mark.parametrize("workers", [0, 1])
def test_the_answer_can_be_the_reward(reinforced, tmp_path, workers):
    run = train(reinforced, tmp_path, reward="answer", steps=1, workers=workers)
    assert 0.25 <= rows(run / "curves.jsonl")[0]["reward/score"] <= 0.75 and len(moved(run)) == 7
    assert [list(row["scores"]) for row in rows(run / "held-out.jsonl")] == [["correct"]] * 4
    assert training_of(str(run)) == ["warmup", "abstraction"]


@pytest.mark.parametrize("architecture", ["qwen3_moe", "gpt_oss"])
def test_mixtures_of_experts_train(small, tmp_path, monkeypatch, architecture):
    pay_by_position(monkeypatch)
    base = tiny_model(tmp_path / "base", architecture)
    config = {
        **small,
        "model": str(base),
        "steps": 1,
        "batch": 1,
        "rollouts": 2,
        "max_tokens": 4,
        "lora": {"experts": True},
    }
    assert {layer.split(".")[1] for layer in moved(train(config, tmp_path / "run"))} == {
        "q_proj",
        "k_proj",
        "v_proj",
        "o_proj",
        "experts",
    }


def test_it_warns_when_groups_have_no_spread(small, tiny, tmp_path, capsys):
    run = train(
        {**small, "model": str(tiny), "steps": 1, "batch": 1, "rollouts": 2, "max_tokens": 4}, tmp_path, kl=0
    )
    assert "no spread of reward" in capsys.readouterr().err
    assert "train warmup" in (run / "report.html").read_text()
    assert moved(run) == set()


@pytest.mark.parametrize(("right", "warned"), [((10, 20, 19), False), ((10, 9), True), ((0, 30, 10), True)])
def test_it_warns_when_held_out_accuracy_falls(tmp_path, right, warned):
    run = TrainingRun(tmp_path, {})
    for step, count in enumerate(right):
        scored = [{"id": n, "template_id": n, "scores": {"exact": float(n < count)}} for n in range(40)]
        record_point(run, "step", step, scored, watched="exact")
    assert [warning["code"] for warning in run.details.get("warnings", [])] == ["held_out_fell"] * warned


def test_it_warns_when_the_warm_start_did_not_hold_the_same_pairs_out(small, warm, tmp_path):
    for file, expected in [("held_out", []), ("pairs", ["held_out_seen"])]:
        run = TrainingRun(tmp_path, {})
        note_held_out(run, f"hf/{warm}", read_pairs(small[file]), 0)
        assert [warning["code"] for warning in run.details.get("warnings", [])] == expected


@pytest.mark.parametrize("start", ["dual/translator", "second"])
def test_the_held_out_warning_reaches_back_from_any_working_directory(small, tmp_path, start):
    pairs = read_pairs(small["held_out"])
    for name in ("first", "second", "dual/translator", "now"):
        (tmp_path / name).mkdir(parents=True)
    note_held_out(TrainingRun(tmp_path / "first", {}), None, [], 0)
    for name in ("second", "dual"):
        settings = {"model": "runs/first", "output": f"runs/{name}"}
        note_held_out(TrainingRun(tmp_path / name, {"settings": settings}), None, pairs, 0)

    run = TrainingRun(tmp_path / "now", {})
    note_held_out(run, str(tmp_path / start), pairs, 0)
    [warning] = run.details["warnings"]
    assert warning["text"].startswith(f"{tmp_path / 'first'} may have trained on")


def test_the_trainer_gets_the_original_loss_and_the_vllm_settings(reinforced, tmp_path):
    changes = {"output": tmp_path, "vllm.url": "http://trainer.invalid:8000", "micro_batch": 6}
    args = grpo.grpo_arguments(read_train_config("abstraction", reinforced, changes), tmp_path, 1)
    assert (args.loss_type, args.beta, args.scale_rewards) == ("grpo", 0.001, "group")
    assert (args.use_vllm, args.vllm_mode, args.vllm_server_base_url) == (True, "server", changes["vllm.url"])
    assert args.vllm_importance_sampling_mode == "token_truncate"
    assert (args.per_device_train_batch_size, args.generation_batch_size) == (4, 16)


def test_vllm_is_given_room_for_the_longest_prompt_and_its_reply(reinforced, tmp_path, monkeypatch):
    monkeypatch.setattr(GRPOTrainer, "__init__", lambda *_, **__: None)
    monkeypatch.setattr(grpo, "Sampler", lambda _: None)
    config = read_train_config("abstraction", reinforced, {"output": tmp_path, "vllm": {}})
    args, tokenizer = grpo.grpo_arguments(config, tmp_path, 1), tiny_tokenizer()
    dataset = [{"prompt": user(text)} for text in ("short", "long " * 20)]
    grpo.Trainer(config, None, (None, tokenizer), args, dataset)
    assert args.vllm_max_model_length == len(prompt_ids(tokenizer, dataset[1]["prompt"])) + config.max_tokens


def test_two_processes_train_one_adapter_under_accelerate(reinforced, tmp_path):
    (tmp_path / "config.toml").write_text(
        "\n".join(f"{key} = {json.dumps(value)}" for key, value in reinforced.items())
    )
    launch = ["--multi_gpu", "--num_processes", "2", "--main_process_port", "0", "--rdzv_backend", "c10d"]
    (tmp_path / "scripted.py").write_text(
        "import pytest\nfrom support import rows, training\nfrom concretize.cli.main import main\n"
        f"training.script_rollouts(pytest.MonkeyPatch(), rows({reinforced['pairs']!r}))\nmain()\n"
    )
    command = [
        tmp_path / "scripted.py",
        "train",
        "abstraction",
        tmp_path / "config.toml",
        "-o",
        tmp_path / "run",
    ]
    ran = subprocess.run(
        [sys.executable, "-m", "accelerate.commands.launch", *launch, *command],
        env={
            **os.environ,
            "PYTHONPATH": os.pathsep.join(sys.path),
            "OMP_NUM_THREADS": "1",
            "CUDA_VISIBLE_DEVICES": "",
        },
        capture_output=True,
        text=True,
    )
    assert ran.returncode == 0, ran.stderr[-3000:]
    assert ran.stdout.count("Model: ") == 1
    assert len(moved(tmp_path / "run")) == 7
    assert len(list((tmp_path / "run").glob("phases/*/checkpoint-2/rng_state_*.pth"))) == 2
    assert [row["at"] for row in rows(tmp_path / "run" / "held-out.jsonl")] == [0, 0, 2, 2]
