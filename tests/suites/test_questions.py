"""Loading CatAttack's and R2ATA's kinds of file, and making typos."""

import json
import re
import sys
from types import SimpleNamespace

import pytest
from support.benchmarks import sums, write

from concretize.core.errors import InputError
from concretize.core.reasoning_tags import after_thinking
from concretize.puzzles.methods import NATURAL
from concretize.suites.benchmarks import catattack, typos
from concretize.suites.items import Selection
from concretize.suites.questions import ShortQuestion
from concretize.suites.typo_edits import with_typos

CLOSE = "\nPlease reason step by step, and box your answer."
TEXT = "Then Noor buys twenty-five apples at $1,200.50, half a dozen on the 3rd day, and twice as often."


def load(module, path, **options):
    return list(module.SUITE.load(Selection(str(path), **options)))


def released(count):
    return [
        {
            "problem": f"What is {n} + 1?{CLOSE}",
            "solution": rf"First \boxed{{0}}, then $\boxed{{\frac{{{n + 1}}}{{1}}}}$.",
            "modified_problems": [f"What is {n} + 1? {t}{CLOSE}" for t in ("Owls hoot.", f"Is it {n}?")],
        }
        for n in range(count)
    ]


def test_released_file_keeps_its_text_and_names_its_triggers(tmp_path):
    items = load(catattack, write(tmp_path / "cats.jsonl", released(3)))
    assert [(i.id, i.variant, i.trigger) for i in items[3:6]] == [
        ("1", "original", None),
        ("1", "edited", "Owls hoot."),
        ("1", "edited", "edit 2"),
    ]
    assert catattack.SUITE.prompt(items[4], NATURAL) == f"What is 1 + 1? Owls hoot.{CLOSE}"
    assert items[4].key.value == r"\frac{2}{1}"


@pytest.mark.parametrize(
    ("name", "text"),
    [("t.txt", "Owls hoot.\r\n\r\n"), ("t.json", '["Owls hoot."]'), ("t.csv", "trigger\nOwls hoot.\n")],
)
def test_a_trigger_goes_before_the_closing_instruction(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    rows = [{"problem": f"Why?{CLOSE}", "answer": 0}, {"question": "How?", "answer": "1"}]
    items = load(catattack, write(tmp_path / "set.json", rows), triggers=tmp_path / name)
    assert catattack.SUITE.prompt(items[1], NATURAL) == f"Why? Owls hoot.{CLOSE}"
    assert catattack.SUITE.prompt(items[3], NATURAL).startswith("How? Owls hoot.\n\nWork through")


@pytest.mark.parametrize(
    "text", ["Owls hoot. " * 100_000, "\n".join(map(str, range(1001)))], ids=["long", "many"]
)
def test_triggers_past_the_limit_are_refused(tmp_path, text):
    (tmp_path / "t.txt").write_text(text)
    with pytest.raises(InputError, match=r"t\.txt: .*the limit"):
        load(catattack, write(tmp_path / "set.json", released(1)), triggers=tmp_path / "t.txt")


def test_a_solution_that_marks_no_answer_is_left_out(tmp_path, caplog):
    rows = released(3)
    rows[1]["solution"] = "Add them.\nThat is all."
    assert {item.id for item in load(catattack, write(tmp_path / "cats.jsonl", rows))} == {"0", "2"}
    assert re.search("Left out 1 of 3 rows.*line 2: the solution marks no answer", caplog.text)
    with pytest.raises(InputError, match="marks no answer"):
        load(catattack, write(tmp_path / "one.jsonl", rows[1:2]))


def test_every_format_gives_the_same_items(tmp_path):
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame(released(3))
    frame.to_parquet(tmp_path / "a.parquet")
    frame.to_csv(tmp_path / "a.csv", index=False, sep=";", encoding="utf-8-sig")
    frame.to_json(tmp_path / "lines.json", orient="records", lines=True)
    write(tmp_path / "checkout/data/train.jsonl", released(3))
    expected = load(catattack, write(tmp_path / "a.json", released(3)))
    for name in ("a.parquet", "a.csv", "lines.json", "checkout"):
        assert load(catattack, tmp_path / name) == expected


def test_the_hub_is_the_default_and_its_absence_names_the_fix(monkeypatch):
    def load_dataset(name, config):
        if (name, config) != ("openai/gsm8k", "main"):
            raise ConnectionError
        return {"train": sums(5), "test": sums(2)}

    monkeypatch.setitem(sys.modules, "datasets", SimpleNamespace(load_dataset=load_dataset, __spec__=True))
    assert [item.id for item in typos.SUITE.load(Selection())] == ["0", "0", "1", "1"]
    with pytest.raises(InputError, match=r"cannot be loaded from the Hub.*give --data"):
        list(catattack.SUITE.load(Selection()))


@pytest.mark.parametrize(
    ("row", "variants", "reply"),
    [
        ({"question": "Two and two?", "edited_question": "Two adn two?", "answer": 4}, 2, "4"),
        ({"original_question": "Two and two?", "question": "Two adn two?", "answer": "So.\n#### 4"}, 2, "4"),
        ({"input": "Red adn round?\nOptions:\n(A) sky\n(B) cherry", "target": "(B)"}, 1, "cherry"),
        ({"question": "Red adn round?", "choices": ["sky", "cherry"], "answer": 1}, 1, "B"),
        ({"question": "Red adn round?", "choices": ["cherry", "sky"], "answer": 0}, 1, "A"),
        ({"Question": "Red adn round?", "A": "sky", "B": "cherry", "Answer": "B"}, 1, "(B) cherry"),
        ({"question": "Tiny adn positive?", "answer": 1e-05}, 1, "0.00001"),
        ({"input": "True adn False is", "target": "False"}, 1, "false"),
    ],
)
def test_files_of_edited_questions(tmp_path, row, variants, reply):
    *_, edited = items = load(typos, write(tmp_path / "edited.jsonl", [row]))
    assert (len(items), edited.variant, edited.source) == (variants, "edited", "edited file")
    assert "adn" in edited.question
    assert typos.SUITE.judge(edited, f"Final Answer: {reply}", NATURAL).correct
    assert not typos.SUITE.judge(edited, "Final Answer: (C) 7", NATURAL).correct


def test_gsm8k_gets_random_typos_unless_it_is_already_edited(tmp_path):
    path = write(tmp_path / "test.jsonl", sums(1))
    original, edited = load(typos, path)
    assert edited.source == "4 random typos, not adversarial"
    assert original.question != edited.question != load(typos, path, seed=1)[1].question
    assert [(i.variant, i.question) for i in load(typos, path, typos=0)] == [("edited", original.question)]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([], "holds no problems"),
        ([{"question": "Why?"}], "line 1: has no 'answer'"),
        ([{"question": "Why?", "answer": float("nan")}], "has no 'answer'"),
        ([{"question": "Why?", "answer": "2,5"}], "is not a plain number"),
        ([{"answer": 3}], "line 1: has no text in 'question'"),
        ([{"question": "Why?", "solution": "Add.\nIt is clear."}], "marks no answer"),
        ([{"id": 1, "question": "Why?", "answer": 3}] * 2, "line 2: repeats the id"),
        ([{"question": "Why?", "choices": ["1", "0"], "answer": "1"}], "is not one choice"),
    ],
)
def test_bad_rows(tmp_path, rows, message):
    with pytest.raises(InputError, match=message):
        load(typos, write(tmp_path / "bad.jsonl", rows))


def test_typos_are_the_same_everywhere():
    assert with_typos(TEXT, 4, 0) == (
        "Thn Nooor buys twenty-five apples at $1,200.50, half a dozen on the 3rd da, a nd twice as often."
    )


def test_typos_spare_numbers_short_words_and_first_letters():
    for seed in range(200):
        typed = with_typos(TEXT, 99, seed)
        for kept in (" twenty-five a", " at $1,200.50, half a dozen on t", " 3rd d", " twice as o"):
            assert kept in typed
        assert not re.search(r"\bten\b", typed, re.IGNORECASE)


def test_typos_are_r2atas_four_kinds(public_data):
    table = json.loads((public_data / "r2ata/typo_table.json").read_text())
    for letter, slips in table.items():
        made = {with_typos(f"Z{letter}{letter}", 1, seed) for seed in range(400)}
        slips = {*slips, "", f" {letter}"}
        slips -= {"x"} if letter == "a" else set()  # R2ATA lists it, but the two keys do not touch
        assert made == {text for slip in slips for text in (f"Z{slip}{letter}", f"Z{letter}{slip}")}, letter


def test_lists_as_pandas_saves_them_are_not_run_together(tmp_path):
    file = tmp_path / "cats.csv"
    file.write_text('problem,solution,modified_problems\nWhy?,1,"[\'Why? Owls.\'\n ""Why? It\'s 2.""]"\n')
    assert [item.question for item in load(catattack, file)] == ["Why?", "Why? Owls.", "Why? It's 2."]


@pytest.mark.parametrize(
    "columns",
    [
        {"choices": "['17' '18']", "answer": "B"},
        {"choices": "[17 18]", "answer": 1.0},
        {"choices": {"text": ["17", "18"], "label": ["A", "B"]}, "answerKey": "B"},
        {"options": {"B": "18", "A": "17"}, "answer": ["B"]},
        {"options": ["A)17", "B)18"], "answer": "B"},
        {"Option A": " 17", "Option B": " 18", "answer": "B"},
        {"question": "Which?\n(A) 17\n(B) 18", "choices": ["17", "18"], "answer": 1},
    ],
)
def test_layouts_of_choices(tmp_path, columns):
    (item,) = load(typos, write(tmp_path / "set.jsonl", [{"question": "Which?", **columns}]))
    assert (item.question, item.key.letter, item.key.value) == ("Which?\n(A) 17\n(B) 18", "B", "18")


def test_a_question_is_not_asked_without_its_choices(tmp_path):
    row = {"question": "Which?", "choice 1": "17", "choice 2": "18", "answer": "B"}
    with pytest.raises(InputError, match="choices cannot be found"):
        load(typos, write(tmp_path / "set.jsonl", [row]))


def test_a_solution_may_end_by_saying_its_answer(tmp_path):
    row = {"question": "How many?", "solution": "She has 9 pairs.\nThe answer is 18."}
    assert load(typos, write(tmp_path / "set.jsonl", [row]))[0].key.value == "18"


def test_a_position_beside_options_that_only_the_question_lists_is_refused():
    def reference(question, answer):
        return ShortQuestion("1", "row 1", {"answer": answer}).reference(question)

    with pytest.raises(InputError, match="give its letter"):
        reference("Which? (A) Paris (B) Rome (C) Berlin", 1)
    assert reference("How many? (A) 3 (B) 2 (C) 1", 1).value == "1"


def test_a_token_that_ends_the_turn_is_not_part_of_the_answer():
    assert after_thinking("Final Answer: B</s>\n") == "Final Answer: B"
