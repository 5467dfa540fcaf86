import re

import pytest
from safetensors.torch import load_file
from support import rows
from support.tiny import tiny_model, tiny_tokenizer
from support.training import interrupted, moved, same

import concretize
from concretize.core.seeds import Rng
from concretize.logic.reader import read_code
from concretize.models.local.loader import load
from concretize.puzzles.guards import fault
from concretize.puzzles.methods import METHODS
from concretize.puzzles.narrator import Style, narrate
from concretize.puzzles.parse_story import read_story
from concretize.puzzles.prompts import Prompts
from concretize.puzzles.worked import worked_solution
from concretize.training.config import Stage
from concretize.training.sft_data import Batches, SftExamples, reply_frame
from concretize.training.targets import shortened, target_code

ATTENTION = {f"self_attn.{name}_proj" for name in "qkvo"}
DENSE = {f"mlp.{name}_proj" for name in ("gate", "up", "down")}
EXPERTS = {"mlp.experts", "mlp.experts.base_layer"}
SHAPE = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}


def narrated(family, n=5, **style):
    return [narrate(template, Style(**style)) for template in concretize.generate(family=family, n=n)]


def test_a_model_with_no_weights_learns_its_pairs_and_works_in_eval(warm, small, tmp_path):
    losses = [row["loss"] for row in rows(warm / "curves.jsonl")]
    assert losses[-1] < losses[0] / 10
    model = concretize.Model(name=f"hf/{warm}", max_tokens=100)
    concretize.evaluate(
        small["pairs"], models=[model], methods=["z3"], prompts=small["prompts"], output=tmp_path
    )
    assert [row["status"] for row in rows(tmp_path / "results.jsonl")] == ["correct"] * 2


@pytest.mark.parametrize(
    ("architecture", "experts", "expected"),
    [
        ("llama", False, ATTENTION | DENSE),
        ("qwen3_moe", False, ATTENTION),
        ("qwen3_moe", True, ATTENTION | EXPERTS),
        ("gpt_oss", True, ATTENTION | EXPERTS),
    ],
)
def test_lora_reaches_the_intended_layers(tmp_path, small, architecture, experts, expected):
    base = tiny_model(tmp_path / "base", architecture)
    config = {**small, "model": str(base), "steps": 1, "batch": 1, "lora": {"experts": experts}}
    run = concretize.train("warmup", config, output=tmp_path / "run")
    assert moved(run) == expected
    before, after = load(base)[0].state_dict(), load(run)[0].merge_and_unload().state_dict()
    changed = [name for name in before if not before[name].equal(after[name])]
    assert changed and not any("router" in name or ".gate." in name or "embed" in name for name in changed)
    assert any("experts" in name for name in changed) == experts


def test_an_interrupted_curriculum_ends_with_the_same_weights(tmp_path, small):
    config = {
        **small,
        "architecture": {"model_type": "llama", "vocab_size": 300, **SHAPE},
        "optimizer": "muon",
        "batch": 2,
        "save_every": 2,
        "tasks": {"z3": 1, "copy": 1, "recite": 1},
        "stages": [{"steps": 2}, {"steps": 5}],
    }
    whole = concretize.train("warmup", config, output=tmp_path / "whole")
    with interrupted("stage-2", after=3):
        concretize.train("warmup", config, output=tmp_path / "cut")
    cut = concretize.train("warmup", config, output=tmp_path / "cut")
    assert same(load_file(cut / "model.safetensors"), load_file(whole / "model.safetensors"))
    assert [row["step"] for row in rows(cut / "curves.jsonl")] == [1, 2, 1, 2, 3, 4, 5]


def test_a_stage_ends_once_its_task_is_learned(tmp_path, small, warm):
    config = {
        **small,
        "model": str(warm),
        "batch": 128,
        "micro_batch": 128,
        "stages": [{"steps": 50, "until": 0.9}],
        "log_to": ["tensorboard"],
    }
    run = concretize.train("warmup", config, output=tmp_path)
    assert [(row["step"], row["exact/z3"]) for row in rows(run / "curves.jsonl")] == [(1, 1), (2, 1)]
    assert list(run.rglob("events.out.tfevents.*"))


@pytest.mark.parametrize("family", ["sat", "int", "abelian"])
@pytest.mark.parametrize(
    "options", [{}, {"scaffold": True}, {"scaffold": True, "as_told": True}, {"worked": True}]
)
def test_every_taught_reply_is_graded_right(family, options):
    pairs = narrated(family, wordings=("shuffle", "dialogue", "symbols", "aliases"))
    examples = SftExamples(Stage(steps=1, tasks={"z3": 1}), pairs, Prompts(), **options)
    for number, pair in enumerate(pairs):
        for method in ("formal", "natural", "abstract", "z3"):
            asked, reply = examples.example(method, number)
            assert asked == Prompts().solve(pair, method)
            assert METHODS[method].score(pair, reply)["status"] == "correct"
            assert (reply == worked_solution(pair, method)) == ("worked" in options)
        for task in ("z3", "back_translate", "formalize"):
            assert concretize.verify(pair.code, examples.example(task, number)[1]).status == "same"
        story = read_story(examples.example("translate", number)[1], pair.solution)
        assert story.content == pair.content and fault(story, pair.solution, allow_symbols=True) is None


def test_the_target_follows_the_order_of_the_story():
    for pair in narrated("sat", wordings=("shuffle",), setting="farm"):
        lines = target_code(pair, scaffold=True).splitlines()[2 + len(pair.solution) :]
        places = [pair.content.index(line[2:]) for line in lines[::2]]
        assert places == sorted(places) and len(places) == pair.code.count("solver.add")
        for sentence, rule in zip(lines[::2], lines[1::2], strict=True):
            first, second = (sentence.lower().find(word) for word in re.findall(r"\b[a-z]+\b", rule)[2:])
            assert first < second or second < 0


def test_code_as_told_denies_what_the_sentence_denies():
    calls = set()
    for pair in narrated("sat", setting="farm"):
        lines = target_code(pair, scaffold=True, as_told=True).splitlines()[2 + len(pair.solution) :]
        for sentence, rule in zip(lines[::2], lines[1::2], strict=True):
            calls.add(rule.split("(")[1])
            if "Not(And(" not in rule:
                assert rule.count("Not(") == len(re.findall(r"\b(?:not|no)\b", sentence)), sentence
    assert calls == {"Implies", "Or", "Not"}


def test_a_story_as_told_mentions_variables_in_the_order_of_its_prompt():
    pairs = narrated("sat", wordings=("shuffle",), setting="farm")
    examples = SftExamples(Stage(steps=1, tasks={"translate": 1}), pairs, Prompts(), as_told=True)
    for number, pair in enumerate(pairs):
        asked, _ = examples.example("translate", number)
        assert target_code(pair, scaffold=False) in asked and pair.code not in asked


@pytest.mark.parametrize("family", ["sat", "abelian"])
def test_a_shortened_story_states_just_its_own_constraints(family):
    for number, pair in enumerate(narrated(family)):
        cut = shortened(pair, 4, Rng(number))
        sentences = {
            read_code(pair.code).constraints[span.constraint]: pair.content[span.start : span.end]
            for span in pair.spans
            if span.kind == "rule"
        }
        told = {term for term, sentence in sentences.items() if sentence.lower() in cut.content.lower()}
        assert 2 <= len(told) <= 4
        assert told == set(read_code(cut.code).constraints) & sentences.keys()


def test_the_loss_covers_the_reply_and_its_end_alone():
    tokenizer, examples = (
        tiny_tokenizer(),
        SftExamples(Stage(steps=1, tasks={"natural": 1}), narrated("sat"), Prompts()),
    )
    labels = Batches(examples, tokenizer, 2)([{"number": 1}])["labels"][0]
    assert tokenizer.decode(labels[labels != -100]) == examples.example("natural", 2)[1] + "<|im_end|>"


def test_a_reasoning_block_that_the_prompt_opens_is_closed():
    tokenizer = tiny_tokenizer()
    tokenizer.chat_template = tokenizer.chat_template.replace(
        "assistant\n{% endif", "assistant\n<think>\n{% endif"
    )
    assert reply_frame(tokenizer) == ("\n</think>\n\n", "<|im_end|>")
