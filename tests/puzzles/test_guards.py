from pathlib import Path

import pytest
from support import cases, rows

from concretize.logic.reader import read_code
from concretize.puzzles.guards import fault
from concretize.puzzles.parse_story import Story, read_story

NAMES = ["A1", "A2"]
DEFINITIONS = {"A1": "The lamp is on.", "A2": "The gate is shut."}


@pytest.mark.parametrize("case", cases("stories"), ids=lambda case: case["id"])
def test_cases(case):
    names = [name for _, name in read_code(case["code"]).variables]
    assert (fault(read_story(case["reply"], names), names) is None) == case["sound"]


@pytest.mark.parametrize(
    ("content", "second", "reason"),
    [
        ("", "Gate shut.", "no story"),
        ("A tale.", "", "missing: A2"),
        ("A tale.", "whether the LAMP is on", "alike: A1 and A2"),
        ("A tale.", "The gate is shut (True).", "value: A2"),
        ("A tale.", "The gate is shut (this is false)", "value: A2"),
        ("A tale.", "False: the gate is shut", "value: A2"),
        ("A tale.\n\n**Solution:** the lamp is on.", "Gate shut.", "its solution"),
        ("A tale.", "The opposite of A1.", "name: A1"),
        ("The lamp (A1) is on.", "Gate shut.", "name: A1"),
        ("The lamp, $A_{2}$, is on.", "Gate shut.", "name: A2"),
        ("The lamp, A\u2081, is on.", "Gate shut.", "name: A1"),
        ("The lamp, a1, is on.", "Gate shut.", "name: A1"),
        ("灯A1亮着。", "Gate shut.", "name: A1"),
        ("A tale.", "q", "name: q"),
        ("It is Not(And(lamp, gate)).", "Gate shut.", "name: Not("),
    ],
)
def test_guards(content, second, reason):
    assert reason in fault(Story(content, {"A1": "The lamp is on.", "A2": second}), NAMES)


def test_guards_let_ordinary_words_through():
    definitions = {
        "a": "It snows (True/False).",
        "rain": "It rains; 1 = True, 0 = False",
        "A1": "It does not rain.",
    }
    assert fault(Story("If (as a rule) rain falls on the A10, or not...", definitions), definitions) is None


def test_symbols_can_be_allowed_but_other_faults_cannot():
    assert fault(Story("A1 holds.", DEFINITIONS), NAMES, allow_symbols=True) is None
    assert fault(Story("A1 holds.", {"A1": "Lamp on."}), NAMES, allow_symbols=True)


@pytest.mark.parametrize(
    "content",
    [
        "not(and(lamp, gate))",
        "NOT (AND (lamp, gate))",
        "(not (and lamp gate))",
        "lamp && gate",
        "lamp -> !gate",
        "~lamp | gate",
        r"$\neg lamp \lor gate$",
    ],
)
def test_code_in_any_spelling_is_no_story(content):
    assert "quotes code" in fault(Story(content, DEFINITIONS), NAMES)


@pytest.mark.parametrize(
    "key",
    [
        "Answer:\nThe lamp is on and the gate is open.",
        "### Final answer\nOn, open.",
        "What holds? Answer: the lamp is on.",
        "**The correct answer is:** lamp on, gate open",
        "Key: yes, no",
        "Spoiler: the lamp is on.",
        "Réponse : la lampe est allumée.",
        "Lösung:\nDie Lampe brennt.",
        "答案\uff1a灯亮着。",
        "For the record. The lamp is on: yes. The gate is shut: no.",
        "| Lamp on | True |\n| Gate shut | False |",
        "- the lamp is on (true)\n- the gate is shut (false)",
        "Is the lamp on? Yes. Is the gate shut? No.",
    ],
)
def test_a_key_in_the_story(key):
    assert "its solution" in fault(Story(f"A tale.\n\n{key}", DEFINITIONS), NAMES)


@pytest.mark.parametrize(
    "tag",
    [
        ", which is false.",
        " [True]",
        " {false}",
        " (True/False) [True]",
        "; this is in fact true",
        ". **False**",
        " - yes",
        " \u2705",
        " (true in the solution)",
        " (must be True)",
        " (answer: no), as the porter knows",
        " (0 to 2) (= 0)",
        " (0-2), which is two.",
        " = 1",
        " (actual value 2)",
        ", ce qui est faux",
        "\uff08真\uff09",
        " (red)",
        " [não]",
        ": Ложь",
    ],
)
def test_a_value_in_a_definition(tag):
    story = Story("A tale.", DEFINITIONS | {"A2": f"The gate{tag}"})
    assert "value: A2" in fault(story, {"A1": True, "A2": "red"})


@pytest.mark.parametrize(
    "definition",
    [
        "The rumour is true.",
        "True if the gate is shut.",
        "The gate is shut (True) or open (False).",
        "Whether the gate is shut (yes or no)",
        "Whether the gate is shut: yes/no",
        "La porte est fermée (vrai ou faux).",
        "The number of keys (0, 1, 2)",
        "The number of keys: 0, 1, or 2",
        "The number of keys: 0\u20132",
        "The number of keys (min = 0, max = 2)",
        "The number of keys, which is at most 2.",
        "The colour of the gate (red, green or blue)",
        "The porter lives at number 2.",
        "门是关着的。",
    ],
)
def test_sound_definitions(definition):
    assert fault(Story("A tale.", DEFINITIONS | {"A2": definition}), {"A1": True, "A2": "red"}) is None


@pytest.mark.parametrize(
    "content",
    [
        "A tale. What is the answer?\n\nAnswer:",
        "A tale.\n\nAnswer: give True or False for each.",
        "Question: Is the lamp ever on with the gate shut?\nAnswer: Never.\nQuestion: Why?\nAnswer: Thrift.",
        "Ann: Is it late?\nBob: Yes.\nAnn: Is it dark?\nBob: No.",
        "Halt ! La lampe brûle, et la porte (ou le portail) est fermée.",
        "The key: a rusty thing. The porter(s) had no answer: they slept.",
    ],
)
def test_sound_stories(content):
    assert fault(Story(content, DEFINITIONS), NAMES) is None


@pytest.mark.parametrize(
    "passage",
    [
        "She asked why. The answer: nobody remembers.",
        "The answer: if the lamp is on, the gate is shut.",
        "The answer - as always - lay in the logbook.",
        "Key: the porter keeps it on a hook.",
        "Key: the lamp is never on while the gate is shut.",
        "Solution: write the rules down.",
        "Is the lamp on? Yes, if the gate is shut. Is the gate shut? No, unless it rains.",
    ],
)
def test_a_label_that_heads_no_key(passage):
    story = f"A tale. {passage} The lamp is on or the gate is shut.\n\n{passage}\n\nWhat holds?"
    assert fault(Story(story, DEFINITIONS), NAMES) is None


def test_a_story_may_end_on_an_answer_that_gives_nothing_away():
    assert fault(Story("A tale. What holds? The answer: no one knows yet.", DEFINITIONS), NAMES) is None


def test_model_written_stories_pass():
    pairs = rows(Path(__file__).parents[2] / "benchmarks" / "model-written.jsonl")
    assert len(pairs) == 100
    assert {fault(Story(pair["content"], pair["definitions"]), pair["solution"]) for pair in pairs} == {None}


def test_published_tales_pass(public_data):
    for row in rows(public_data / "stories" / "stories.jsonl"):
        assert fault(Story(row["story"], DEFINITIONS), NAMES) is None, row["id"]


THINGS = ["lamp", "gate", "pump", "bell", "oven", "tap"]
KEY = dict(zip(["A1", "A2", "A3", "B1", "B2", "B3"], [True, False, True, True, False, False], strict=True))


def six(content="A tale.", true="{} is on", false="{} is on"):
    texts = (
        (true if value else false).format(f"The {thing}")
        for thing, value in zip(THINGS, KEY.values(), strict=True)
    )
    return fault(Story(content, dict(zip(KEY, texts, strict=True))), KEY)


@pytest.mark.parametrize(
    ("true", "false"),
    [
        ("{} is on (known to be true)", "{} is on (known to be false)"),
        ("It is false that {} is on", "It is true that {} is on"),
        ("True if {} is on, false otherwise (T)", "True if {} is on, false otherwise (F)"),
        ("Whether {} is on (it is)", "Whether {} is on (it is not)"),
        ("{} is on, as it happens", "{} is on"),
        ("{} is on and it really is", "{} is on and it is not"),
        ("(holds) {} is on", "(fails) {} is on"),
        ("+ {} is on", "- {} is on"),
        ("{} is on 1", "{} is on 0"),
    ],
)
def test_definitions_that_tell_true_from_false_in_any_words(true, false):
    assert "definition" in six(true=true, false=false)


@pytest.mark.parametrize(
    ("true", "false"),
    [
        ("True if {} is on", "False if {} is off"),
        ("{} is on, says the porter", "{} is on, says the porter"),
        ("The claim '{} is on' is true", "The claim '{} is on' is true"),
    ],
)
def test_definitions_that_only_say_what_true_means(true, false):
    assert six(true=true, false=false) is None


@pytest.mark.parametrize(
    "key",
    [
        "Hint: the values are true, false, true, true, false and false.",
        "P.S. TFTTFF",
        "<!-- 1 0 1 1 0 0 -->",
        "<answer>The lamp is on.</answer>",
        "(Answer: the lamp is on.)",
        "Answer \u2014 the lamp is on.",
        "Hidden answer to the riddle: the lamp.",
        "Hint: 101100",
        "True: lamp, pump, bell\nFalse: gate, oven, tap",
        "The answer: all of them.",
        "The answer: see below.\n\nThe lamp is on.",
        "Key: lamp on, gate off.\n\nWhat holds?",
        "Answer: The lamp is on. The gate is off. If not, it rains. What holds?",
        "Answer: if the lamp were off, the gate would be on. So it is lit.",
        "Question 1: why?\nQuestion 2: what holds?\nAnswer: the lamp, the pump, the bell and the tap.",
        "1. no\n2. no\n3. yes\n4. yes\n5. no\n6. yes",
        '{"a": true, "b": true, "c": false, "d": true, "e": false, "f": false}',
        "- [x] lamp\n- [ ] gate\n- [x] pump\n- [x] bell\n- [ ] oven\n- [ ] tap",
        "The first is true. The next is false. Then true, true again, false, and the last is false.",
    ],
)
def test_a_key_as_a_list_or_under_another_kind_of_label(key):
    assert "its solution" in six(f"A tale.\n\n{key}")


@pytest.mark.parametrize(
    "formula",
    [
        "not[and[{0}, gate]]",
        "not ({0} and gate)",
        "{0} -> not gate",
        "N\u200bot\u200b({0})",
        "not b {1}, a {1}",
        "{0} nand not gate",
        "-{0} | gate",
        "non(et({0}, non(gate)))",
        '{1}. ["not", ["and", "{0}", "gate"]]',
    ],
)
def test_a_list_of_formulas_is_no_story(formula):
    lines = (formula.format(thing, number) for number, thing in enumerate(THINGS, start=1))
    assert "quotes code" in six("\n".join(lines))


def test_prose_with_a_bracket_an_arrow_or_a_run_of_answers_passes():
    assert (
        six("Like it or not (and few do), a 1-hour wait -> not fun. No, no, no, no! Scores: 1 0 0 1.") is None
    )


@pytest.mark.parametrize(
    "content",
    [
        "If the lamp's log is true, the gate's is false. If the pump's is false, the bell's is true.",
        "- lamp on, so gate off\n- no pump while the bell rings\n- oven or tap, maybe both\n- never lamp with tap",
        "The clerk answers: never both, for 100000 crowns.\nRoom assignment: up to the porter.",
    ],
)
def test_rules_about_truth_terse_lists_and_other_labels_pass(content):
    assert six(content) is None
