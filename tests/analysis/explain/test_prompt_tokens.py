"""Prompts as token ids: thinking is closed, and every token knows its part of the prompt and its word class."""

import pytest
from support.tellings import easy_and_hard
from support.tiny import tiny_tokenizer

from concretize.analysis.explain.prompt_tokens import closing, tokenize_prompt
from concretize.analysis.explain.regions import locate
from concretize.analysis.words import token_classes
from concretize.core.records import Pair, Span
from concretize.models.local.loader import prompt_ids
from concretize.puzzles.prompts import Prompts, user


def template(before_answer, generation):
    return (
        "{% for m in messages %}{% if m.role == 'user' %}<U>{{ m.content | trim }}"
        "{% else %}<A>" + before_answer + "{{ m.content }}{% endif %}{% endfor %}"
        "{% if add_generation_prompt %}<A>" + generation + "{% endif %}"
    )


EMPTY = "<think>\n\n</think>\n\n"
FINAL = "<|channel|>final<|message|>"
SWITCH = "{% if enable_thinking is defined and not enable_thinking %}" + EMPTY + "{% endif %}"


@pytest.mark.parametrize(
    ("chat_template", "expected"),
    [
        (None, ""),
        (template("", ""), ""),
        (template(EMPTY, SWITCH), EMPTY),  # Qwen3
        (template("", SWITCH), EMPTY),
        (template(EMPTY, "<think>\n"), "\n</think>\n\n"),  # Qwen3's thinking-only models
        (template("", "<think>\n"), "\n</think>\n\n"),  # DeepSeek-R1
        (template("{% set _ = m.content.split('</think>') %}", ""), EMPTY),  # R1, opening its own block
        (template("", "[THINK]"), "\n[/THINK]\n\n"),
        (template(EMPTY, EMPTY), ""),  # closed already
        (template(FINAL, ""), FINAL),  # gpt-oss
        (template(FINAL, "<|channel|>analysis<|message|>"), "<|end|><|start|>assistant" + FINAL),
    ],
)
def test_thinking_is_closed_after_the_very_prompt_that_eval_sends(chat_template, expected):
    tokenizer = tiny_tokenizer()
    tokenizer.chat_template = chat_template
    tokenized = tokenize_prompt(tokenizer, "Zoë said <think> 你好 🙂", "Final Answer:", closing(tokenizer))
    sent = prompt_ids(tokenizer, user("Zoë said <think> 你好 🙂"))
    assert tokenized.prompt_ids[: len(sent)] == sent
    assert tokenizer.decode(tokenized.prompt_ids[len(sent) :]) == expected
    assert tokenizer.decode(tokenized.answer_ids) == "Final Answer:"
    assert "".join(tokenized.tokens) == tokenizer.decode(tokenized.prompt_ids)
    assert len(tokenized.tokens) == len(tokenized.prompt_ids)


def pair(content, spans=()):
    code = "from z3 import *\nsolver = Solver()\np, q = Bools('p q')\nsolver.add(p)\n"
    told = {"content": content, "definitions": {"p": "rain", "q": "sun"}, "spans": spans}
    return Pair(id="1", family="custom", size="2", code=code, solution={"p": True, "q": False}, **told)


def test_regions_and_seams_of_a_story():
    spans = [Span(kind="range", start=4, end=9), Span(kind="symbols", start=10, end=16, constraint=0)]
    tokens = [
        "Solve",
        ":",
        " Hi",
        ".",
        " Rain",
        "?",
        " Not",
        "(q",
        ")",
        " Bye",
        "\n",
        "p: rain\n",
        "q: sun",
        " Go",
    ]
    regions, seams = locate(tokens, pair("Hi. Rain? Not(q) Bye", spans), "natural")
    assert "".join(region[0] for region in regions) == "iiffddcccfiddi"
    assert seams == [6, 9]


def test_regions_and_seams_of_code():
    told = pair("x")
    regions, seams = locate(["Solve\n", *told.code.splitlines(keepends=True), "Go"], told, "formal")
    assert regions == ["instructions", "filler", "filler", "definitions", "constraints", "instructions"]
    assert seams == [1, 5]


def test_a_story_without_spans_stays_whole_and_its_symbols_are_found():
    content = " It is 2 (or 3) o'clock, and Not(And(p, q)) holds; also p ∧ ¬q here."
    text = f"{content.strip()}\np: rain\nq: sun"
    regions, seams = locate(list(text), pair(content), "natural")
    assert set(regions[: len(content.strip())]) == {"story"}
    assert [text[a:b] for a, b in zip(seams[::2], seams[1::2], strict=True)] == ["Not(And(p, q))", "p ∧ ¬q"]


@pytest.mark.parametrize("family", ["sat", "int", "abelian"])
def test_the_narrators_spans_land_on_the_right_tokens(family):
    _, hard = easy_and_hard(1, None, family)
    tokens = tokenize_prompt(tiny_tokenizer(), Prompts().solve(hard, "natural"), "", "").tokens
    regions, seams = locate(tokens, hard, "natural")
    stated = [span for span in hard.spans if span.constraint is not None]
    found = "".join(token for token, region in zip(tokens, regions, strict=True) if region == "constraints")
    assert found == "".join(hard.content[span.start : span.end] for span in stated)
    symbols = [hard.content[span.start : span.end] for span in stated if span.kind == "symbols"]
    assert symbols
    assert ["".join(tokens[a:b]) for a, b in zip(seams[::2], seams[1::2], strict=True)] == symbols


@pytest.mark.parametrize(
    ("tokens", "expected"),
    [
        (["The", " an", "vil", " is", " not", " here", "."], "fccfcfp"),
        (["She", " couldn", "'t", ",", " it", "'s", "\n"], "fccpffp"),
        (["And", "(", "A", "1", ",", " x", " ==", " 3", ")", " and"], "cpccpcccpf"),
        (["Zo", "ë", "", " \N{EM DASH}", "", " 2", "*", "x"], "cccppccc"),
    ],
)
def test_a_token_has_the_class_of_its_word(tokens, expected):
    assert "".join(kind[0] for kind in token_classes(tokens)) == expected
