import json

import pytest

from concretize import InputError
from concretize.core.files import MAX_LINE
from concretize.data.rows import hub_rows
from concretize.data.texts import read_text_rows, read_texts
from concretize.pipeline.backgrounds import MAX_CHARACTERS, Backgrounds

TEXTS = ['"It is late," she said.', "He didn't wait."]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("lines.txt", "\n".join(TEXTS)),
        ("paragraphs.txt", "\ufeff" + "\r\n\r\n".join(TEXTS)),
        ("ruled.md", "\n\n---\n\n".join(TEXTS)),
        ("a.jsonl", "\n".join(json.dumps({"prompt": "x" * 99, "story": text}) for text in TEXTS)),
        ("a.json", json.dumps([{"id": "1", "tale": text} for text in TEXTS])),
        ("a.csv", 'id,Story\n1,"""It is late,"" she said."\n2,\n3,He didn\'t wait.\n'),
        ("list.json", json.dumps(TEXTS)),
        ("keyed.json", json.dumps({"stories": [{"text": text} for text in TEXTS]})),
        ("column.csv", 'story\n"""It is late,"" she said."\nHe didn\'t wait.\n'),
        ("headless.csv", '"""It is late,"" she said."\nHe didn\'t wait.\n'),
        (
            "titled.csv",
            'Tales, as told to us in May\n\nid;story\n1;"""It is late,"" she said."\n2;He didn\'t wait.\n',
        ),
        ("raw.tsv", f"id\tstory\n1\t{TEXTS[0]}\n2\t{TEXTS[1]}\n"),
        ("train.wp_target", "`` It is late , '' she said . <newline> \nHe did n't wait .\n"),
    ],
)
def test_each_kind_of_file(tmp_path, name, text):
    (tmp_path / name).write_bytes(text.encode())
    assert read_texts(tmp_path / name) == TEXTS


def test_a_line_of_a_story_is_not_taken_for_the_header(tmp_path):
    (tmp_path / "a.csv").write_text('story\n"It was late.\nRain, more rain.\nThe end."\nAnother tale.\n')
    assert read_texts(tmp_path / "a.csv") == ["It was late.\nRain, more rain.\nThe end.", "Another tale."]


def test_parquet_and_folders(tmp_path):
    import pyarrow.parquet

    pyarrow.parquet.write_table(pyarrow.table({"story": TEXTS}), tmp_path / "a.parquet")
    (tmp_path / "b.txt").write_text("One tale.\n\nIn two paragraphs.")
    (tmp_path / "README.md").write_text("About these files.")
    assert read_texts(tmp_path) == [*TEXTS, "One tale.\n\nIn two paragraphs."]


def test_a_hub_data_set_is_read_no_further_than_needed(monkeypatch):
    def hub_rows(*asked, join):
        assert asked == ("someone/prompts", None, "train")
        while True:
            yield "row", {"prompt": "A prompt.", "story": "It was late . <newline> Very ."}

    monkeypatch.setattr("concretize.data.texts.hub_rows", hub_rows)
    assert read_texts("someone/prompts", limit=2) == ["It was late.\nVery."] * 2


def test_bad_sources(tmp_path):
    (tmp_path / "empty.txt").write_text("\n")
    (tmp_path / "a.jsonl").write_text('{"story": "A tale."}\n{"story": 4}')
    (tmp_path / "ids.csv").write_text("id\n1\n2")
    for source, message in [
        ("ids.csv", "no text"),
        ("empty.txt", "no text"),
        ("a.jsonl", "line 2"),
        ("gone/a.txt", "cannot be read"),
    ]:
        with pytest.raises(InputError, match=message):
            read_texts(tmp_path / source)


def test_long_public_stories_are_cut_at_a_sentence(public_data):
    texts = Backgrounds.load(public_data / "stories").texts
    assert len(texts) == 40
    assert all(len(text) <= MAX_CHARACTERS and text[-1] in ".!?\"'" for text in texts)


def test_splits_are_joined_for_texts_and_the_one_taken_is_named_elsewhere(monkeypatch, caplog):
    splits = {f"{n}ppl": [{"quiz": f"An island of {n}.", "solution": [True] * n}] for n in (2, 3, 4)}
    monkeypatch.setattr("datasets.load_dataset", lambda name, config: splits)
    assert read_text_rows("someone/knights:train") == [(rows[0]["quiz"], rows[0]) for rows in splits.values()]
    assert [row for _, row in hub_rows("someone/knights", None, "test")] == splits["2ppl"]
    assert caplog.messages[-1].endswith("Of its 3 splits, this takes 2ppl: 1 rows.")


@pytest.mark.parametrize("name", ["a.csv", "a.tsv", "a.json", "a.jsonl", "a.txt", "a.wp_target"])
def test_one_huge_line_is_refused(tmp_path, name):
    (tmp_path / name).write_bytes(b"x" * (MAX_LINE + 1))
    with pytest.raises(InputError, match=r"longer than the limit|not valid JSON"):
        read_texts(tmp_path / name)
    (tmp_path / name).unlink()
