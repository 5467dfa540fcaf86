"""`diversity`: its figures against slower ways to get them, its inputs, and its page."""

import json
from itertools import combinations

import numpy as np
import pytest
import torch
from support import rows
from support.browser import chromium, opened
from support.cli import concretize as run
from support.tellings import narrated, saved
from support.tiny import tiny_model
from transformers import AutoModel, AutoTokenizer

import concretize
from concretize.analysis.diversity.embeddings import embed
from concretize.analysis.diversity.spread import distinct_ngrams, principal_plane, spread, unit
from concretize.analysis.diversity.text_sets import read_sets

VECTORS = np.random.default_rng(0).normal(1, [3, 2, 1, 1, 1], (25, 5))


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return tiny_model(tmp_path_factory.mktemp("model"))


def test_spread_is_the_mean_distance_with_a_jackknife_interval():
    def slowly(vectors):
        return np.mean([1 - a @ b for a, b in combinations(unit(vectors), 2)])

    found = spread(VECTORS)
    error = np.std([slowly(np.delete(VECTORS, i, axis=0)) for i in range(25)]) * np.sqrt(24)
    assert found.value == pytest.approx(slowly(VECTORS))
    assert (found.high - found.low) / 2 == pytest.approx(2.063899 * error)
    assert spread(VECTORS[:1]) is None
    assert spread(np.ones((5, 3))).high == pytest.approx(0, abs=1e-12)


def test_the_plane_agrees_with_scikit_learn():
    from sklearn.decomposition import PCA

    points, shares = principal_plane(VECTORS)
    reference = PCA(2).fit(VECTORS)
    assert points == pytest.approx(reference.transform(VECTORS))
    assert shares == pytest.approx(reference.explained_variance_ratio_)


def test_distinct_ngrams():
    assert distinct_ngrams(["A b, a", "a B"]) == {"1": 2 / 5, "2": 2 / 3, "3": 1, "4": None}
    assert distinct_ngrams(["a b"] * 50, budget=4)["1"] == 0.5


@pytest.mark.parametrize("shard", ["1GB", "20KB"])
def test_token_embeddings_read_one_matrix(tmp_path, model, monkeypatch, shard):
    network, tokenizer = AutoModel.from_pretrained(model), AutoTokenizer.from_pretrained(model)
    network.save_pretrained(tmp_path, max_shard_size=shard)
    tokenizer.save_pretrained(tmp_path)
    monkeypatch.setattr("concretize.analysis.diversity.embeddings.AutoModel", None)
    vectors, kind = embed(str(tmp_path), ["a cat"], None)
    expected = network.get_input_embeddings()(torch.tensor(tokenizer("a cat")["input_ids"])).mean(0)
    assert (kind, vectors[0]) == ("tokens", pytest.approx(expected.tolist()))


@pytest.mark.parametrize("pooling", ["mean_tokens", "cls_token", "lasttoken", "max_tokens"])
def test_a_sentence_model_pools_as_it_says_and_reads_the_whole_text(tmp_path, pooling):
    tiny_model(tmp_path)
    (tmp_path / "pool").mkdir()
    for name, settings in {
        "modules.json": [
            {"type": "models.Transformer", "path": ""},
            {"type": "models.Pooling", "path": "pool"},
        ],
        "pool/config.json": {f"pooling_mode_{pooling}": True},
        "sentence_bert_config.json": {"max_seq_length": 6},
    }.items():
        (tmp_path / name).write_text(json.dumps(settings))
    if pooling == "max_tokens":
        with pytest.raises(concretize.InputError, match="not supported"):
            embed(str(tmp_path), ["abc"], None)
        return
    (whole, head, tail), kind = embed(str(tmp_path), ["abcdefgh", "abcdef", "gh"], None)
    ids = AutoTokenizer.from_pretrained(tmp_path)("gh", return_tensors="pt")["input_ids"]
    states = AutoModel.from_pretrained(tmp_path)(ids).last_hidden_state[0].detach().numpy()
    expected = {"mean_tokens": states.mean(0), "cls_token": states[0], "lasttoken": states[-1]}[pooling]
    assert kind == "sentence"
    assert tail == pytest.approx(unit(expected[None])[0], abs=1e-5)
    assert whole == pytest.approx(unit((6 * head + 2 * tail)[None])[0], abs=1e-5)


def test_a_real_sentence_model_tells_varied_texts_from_paraphrases(tmp_path):
    sets = {
        "alike": ["A man is eating food.", "A man eats a meal.", "The man is having dinner."],
        "varied": ["A man is eating food.", "Interest rates rose again.", "The comet returns in spring."],
    }
    try:
        report = concretize.diversity(sets, output=tmp_path)
    except concretize.ModelError:
        pytest.skip("all-MiniLM-L6-v2 cannot be downloaded")
    alike, varied = (one["spread"]["value"] for one in report.summary["diversity"][0]["sets"])
    assert alike < 0.4 < 0.8 < varied


def test_pairs_give_stories_and_code_unless_the_code_is_given_too(tmp_path):
    pairs = saved(tmp_path / "pairs.jsonl", narrated(3))
    templates = saved(tmp_path / "templates.jsonl", concretize.generate("sat", "2x2", 3))
    assert list(read_sets(pairs)) == ["pairs: stories", "pairs: code"]
    assert list(read_sets([pairs, templates, pairs])) == ["pairs: stories", "templates"]


def test_a_pair_without_its_story_is_not_taken_for_a_template(tmp_path):
    row = narrated(1)[0].row()
    del row["content"]
    (tmp_path / "p.jsonl").write_text(json.dumps(row))
    with pytest.raises(concretize.InputError, match="line 1: 'content' is missing"):
        read_sets(tmp_path / "p.jsonl")


def test_knights_and_knaves(public_data):
    ((name, texts),) = read_sets(public_data / "knights-and-knaves").items()
    assert (name, len(texts)) == ("knights-and-knaves", 140)
    assert all(text.startswith("A very special island") for text in texts)


def test_the_command_and_its_page(tmp_path, model):
    (tmp_path / "_<b>$x$.txt").write_text("Only one text")
    files = [saved(tmp_path / "pairs.jsonl", narrated(6)), tmp_path / "_<b>$x$.txt"]
    ran = run("diversity", *files, "--model", f"hf/{model}", "-n", 4, "-o", tmp_path / "d")
    assert ran.status == 0, ran.err
    sets = json.loads((tmp_path / "d" / "summary.json").read_text())["diversity"][0]["sets"]
    assert [(one["texts"], one["spread"] is None) for one in sets] == [(4, False), (1, True), (4, False)]
    assert len(rows(tmp_path / "d" / "points.jsonl")) == 9
    with chromium() as browser, opened(browser, tmp_path / "d" / "report.html") as page:
        assert "_<b>$x$" in page.text_content("svg")
        assert page.locator("tbody tr").count() == 3


@pytest.mark.parametrize(
    ("options", "said"),
    [
        (["missing.txt"], "cannot be read"),
        (["-n", 1], "at least 2"),
        (["--embedding", "x"], "--embedding"),
    ],
)
def test_bad_input_gets_one_line(tmp_path, model, options, said):
    ran = run(
        "diversity", saved(tmp_path / "p.jsonl", narrated(2)), "--model", model, "-o", tmp_path, *options
    )
    assert (ran.status, ran.err.count("\n")) == (2, 1)
    assert said in ran.err
