"""`explain` from a file of pairs to its page."""

import json
import math

import pytest
import torch
from support import rows
from support.browser import chromium, opened
from support.cli import concretize as run
from support.tellings import easy_and_hard, narrated, saved
from support.tiny import tiny_model

import concretize
from concretize.analysis.explain import tracer
from concretize.analysis.explain.traces import Trace, measures
from concretize.core.files import write_jsonl
from concretize.models.local.loader import load, prompt_ids
from concretize.puzzles.prompts import Prompts, user
from concretize.report.explain import numbers

HOSTILE = "</pre><script>window.hit = 1</script> $x$ "


def short(pair):
    return pair.model_copy(update={"content": HOSTILE + pair.id, "spans": ()})


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return f"hf/{tiny_model(tmp_path_factory.mktemp('model'))}"


@pytest.fixture
def undrawn(monkeypatch):
    """Saves the time of drawing, where a test looks at no page."""
    monkeypatch.setattr("concretize.api.explain.to_show", lambda pairs, named: [])


@pytest.mark.parametrize("architecture", ["llama", "qwen3_moe", "gpt_oss"])
def test_rows_hold_the_equations_on_the_prompts_of_eval(tmp_path, architecture, undrawn):
    folder, pairs = tiny_model(tmp_path / "model", architecture), [short(*narrated(1))]
    ran = run("explain", saved(tmp_path / "p.jsonl", pairs), "--model", f"hf/{folder}", "-o", tmp_path / "x")
    assert ran.status == 0, ran.err
    found = rows(tmp_path / "x" / "tokens.jsonl")
    assert [(row["format"], row["id"], row["method"]) for row in found] == [
        (1, pairs[0].id, method) for method in ("formal", "natural")
    ]
    network, tokenizer = load(folder)
    for row in found:
        assert row["prompt_ids"] == prompt_ids(tokenizer, user(Prompts().solve(pairs[0], row["method"])))
        assert tokenizer.decode(row["answer_ids"]).startswith("Final Answer:\nA1: ")
        ids, size = torch.tensor([row["prompt_ids"] + row["answer_ids"]]), len(row["prompt_ids"])
        embeddings = network.get_input_embeddings()(ids).detach().requires_grad_()
        scores = network(inputs_embeds=embeddings).logits[0, :-1].log_softmax(-1).gather(1, ids[0, 1:, None])
        scores[size - 1 :].sum().backward()
        saliency = (embeddings.grad * embeddings).sum(-1)[0, :size]
        assert row["influence"] == pytest.approx((saliency / saliency.abs().sum()).tolist(), abs=1e-5)
        assert row["perplexity"][0] is None
        assert row["perplexity"][1:] == pytest.approx((-scores[: size - 1, 0]).exp().tolist(), rel=1e-4)


def test_a_stopped_run_keeps_its_rows_and_goes_on(tmp_path, model, monkeypatch, undrawn):
    pairs, attribute, calls = [short(pair) for pair in narrated(2)], tracer.attribute, []

    def counted(*arguments):
        calls.append(1)
        if len(calls) == 4:
            raise KeyboardInterrupt
        return attribute(*arguments)

    monkeypatch.setattr(tracer, "attribute", counted)
    with pytest.raises(concretize.Unfinished, match="interrupted") as stop:
        concretize.explain(pairs, model, output=tmp_path)
    assert len(first := rows(tmp_path / "tokens.jsonl")) == 3
    assert stop.value.result.summary["warnings"] == [{"code": "unfinished", "text": "1 prompt still to do."}]
    assert concretize.explain(pairs, model, output=tmp_path).summary["warnings"] == []
    assert len(calls) == 5
    assert rows(tmp_path / "tokens.jsonl")[:3] == first
    monkeypatch.setattr(tracer.loader, "load", None)
    concretize.explain(pairs, model, output=tmp_path)
    assert len(rows(tmp_path / "tokens.jsonl")) == 4


def test_new_weights_in_the_same_folder_are_not_answered_from_the_journal(tmp_path, undrawn):
    found = []
    for seed in (0, 1):
        name = f"hf/{tiny_model(tmp_path / 'model', seed=seed)}"
        concretize.explain(narrated(1), name, output=tmp_path / "x", methods="formal", dtype="bf16")
        found += [row["influence"] for row in rows(tmp_path / "x" / "tokens.jsonl")]
    assert found[0] != found[1]


def test_each_method_has_its_own_gold_answer(tmp_path, model, undrawn):
    (pair,) = map(short, narrated(1))
    concretize.explain([pair], model, output=tmp_path, methods="abstract,z3")
    abstract, z3 = (load(model)[1].decode(row["answer_ids"]) for row in rows(tmp_path / "tokens.jsonl"))
    assert z3 == f"Final Z3 Code:\n{pair.code.rstrip()}"
    assert abstract.startswith(f"{z3}\n\nFinal Answer:\n")


def test_a_prompt_past_the_context_is_refused_before_any_work(tmp_path, monkeypatch):
    name = f"hf/{tiny_model(tmp_path / 'model', max_position_embeddings=900)}"
    monkeypatch.setattr(tracer, "attribute", None)
    ran = run("explain", saved(tmp_path / "p.jsonl", narrated(1)), "--model", name, "-o", tmp_path / "x")
    assert ran.status == 2
    assert "the natural prompt of 'sat-2x2-" in ran.err
    assert "holds 900" in ran.err
    assert not (tmp_path / "x" / "tokens.jsonl").exists()


@pytest.mark.parametrize(
    ("options", "said"),
    [
        (["--model", "openai/gpt-4o"], "needs the model's weights"),
        (["--dtype", "int3"], "write one of float32"),
        (["--methods", "oral"], "choose from formal"),
        (["--show", "nothing"], "no pair or template has the id 'nothing'"),
        (["--device-map", "nowhere"], "cannot be loaded"),
    ],
)
def test_bad_options_get_one_line(tmp_path, model, options, said):
    ran = run(
        "explain", saved(tmp_path / "p.jsonl", narrated(1)), "--model", model, "-o", tmp_path / "x", *options
    )
    assert (ran.status, ran.err.count("\n")) == (2, 1)
    assert said in ran.err


def test_page_has_code_and_both_tellings_with_and_without_the_adapter(tmp_path, model):
    from peft import LoraConfig, get_peft_model

    torch.manual_seed(0)
    lora = LoraConfig(r=2, target_modules=["v_proj"], init_lora_weights=False, task_type="CAUSAL_LM")
    get_peft_model(load(model)[0], lora).save_pretrained(tmp_path / "adapter")
    easy, hard, other_easy, _ = map(short, easy_and_hard(2))
    write_jsonl(tmp_path / "p.rejected.jsonl", [{**one.row(), "stage": "easy"} for one in (easy, other_easy)])
    report = concretize.explain(
        saved(tmp_path / "p.jsonl", [hard]), f"hf/{tmp_path}/adapter", output=tmp_path / "x"
    )

    asked, compared = (rows(tmp_path / "x" / name) for name in ("tokens.jsonl", "compared.jsonl"))
    assert [row["id"] for row in asked] == [hard.id] * 2
    assert [(row["model"] == model, row["id"]) for row in compared] == [
        (False, easy.id),
        (True, hard.id),
        (True, hard.id),
        (True, easy.id),
    ]
    assert asked[0]["prompt_ids"] == compared[1]["prompt_ids"]
    assert asked[0]["influence"] != pytest.approx(compared[1]["influence"], abs=1e-4)
    assert run("explain", tmp_path / "p.jsonl", "--model", model, "-o", tmp_path / "x").status == 2

    with chromium() as browser, opened(browser, report.page) as page:
        assert page.locator(".heat").all_text_contents() == [
            "".join(row["tokens"])
            for row in [asked[0], compared[0], asked[1], *(compared[i] for i in (1, 3, 2))]
        ]
        boxes = [heat.bounding_box() for heat in page.locator(".heat").all()]
        assert len({box["x"] for box in boxes[:3]}) == 3
        assert page.evaluate("window.hit") is None
        assert page.locator(".top-all svg:visible").count() == 6
        page.check(".problem-only")
        assert [page.locator(f".top-{name} svg:visible").count() for name in ("all", "problem")] == [0, 6]


def trace(template, influence, telling=None):
    tokens = ["Go", " the", " cat", ".", " x", " y", " z", " w"]
    return Trace(
        id=template,
        template_id=template,
        method="natural",
        telling=telling,
        model="m",
        prompt_ids=[*template.encode(), *range(7)],
        answer_ids=[0],
        log_likelihood=-1,
        influence=[*influence, 0, 0, 0, 0],
        perplexity=[None, 2, 8, 4, 10, 1000, 1000, 10],
        tokens=tokens,
        regions=["instructions", "filler", "constraints", "constraints", *["definitions"] * 4],
        seams=[6],
    )


def test_measures_of_one_prompt():
    found = measures(trace("a", [0.5, -0.1, 0.3, -0.1]))
    expected = {
        "constraints influence": 0.4,
        "constraints tokens": 0.25,
        "constraints ratio": 1.6,
        "instructions influence": 0.5,
        "content influence": 0.6,
        "content tokens": 5 / 7,
        "function influence": 0.2,
        "punctuation influence": 0.2,
        "seams": math.log(100),
        "elsewhere": math.log(4),
        "ratio": math.log(25),
    }
    assert {name: found[name] for name in expected} == pytest.approx(expected)


def test_intervals_are_over_templates_and_differences_are_paired():
    gathered = numbers.Numbers()
    for name, share in [("a", 0.2), ("b", 0.4), ("c", 0.6)]:
        easy = trace(name, [1 - share, 0, share, 0], telling="easy")
        for one in (easy, easy, trace(name, [1.1 - share, 0, share - 0.1, 0], telling="hard")):
            gathered.add(numbers.Group.of(one, "m"), one)
    found = json.loads(json.dumps(numbers.summary(gathered), allow_nan=False))
    reach = 4.302653 * 0.2 / math.sqrt(3)
    assert found["groups"][0]["regions"]["constraints"]["influence"] == pytest.approx(
        {"value": 0.4, "low": 0, "high": 0.4 + reach, "n": 3}
    )
    assert found["groups"][0]["perplexity"]["ratio"]["value"] == pytest.approx(25)
    (change,) = found["differences"]
    assert (change["of"]["telling"], change["minus"]["telling"]) == ("hard", "easy")
    assert change["constraints"] == pytest.approx({"value": -0.4, "low": -0.4, "high": -0.4, "n": 3})
