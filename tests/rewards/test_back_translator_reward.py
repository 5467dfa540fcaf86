import numpy
import pytest
from support import rows
from support.roles import COLOURS, Says

from concretize import rewards
from concretize.puzzles.parse_story import story_text

PUZZLE = (
    "On the island, knights always tell the truth and knaves always lie. You meet two people, Ines and Omar. "
    "Ines says that Omar is a knave. Omar says that he and Ines are of the same kind. Who is which?"
)


MEANINGS = "Definitions:\nines: Ines is a knight\nomar: Omar is a knight\n\n"


CODE = """ines, omar = Bools('ines omar')
solver = Solver()
solver.add(ines == Not(omar))
solver.add(omar == (ines == omar))"""


class Words:
    def encode(self, text, add_special_tokens):
        return text.split()


def back_translator(reply, retell, puzzle=PUZZLE, **row):
    columns = {name: [value] for name, value in row.items()}
    return rewards.back_translator([reply], [puzzle], translator=retell, tokenizer=Words(), **columns)[0]


def test_readable_code_pays_and_a_closer_retelling_pays_more():
    retellings = ["Nothing alike.", PUZZLE[:100], PUZZLE]
    paid = [back_translator(MEANINGS + CODE, Says(story_text(text, {"b1": "x"}))) for text in retellings]
    assert paid[0] == 0.5 < paid[1] < paid[2] == 1


@pytest.mark.parametrize(
    "reply",
    [
        *("", PUZZLE, "solver = Solver()", "solver = Solver()\nsolver.add(True)", CODE + "\nsolver.add(who)"),
        "s = Solver()\ns.add(Bool('a'))",
        "s = Solver()\ns.add(Not(Or(Bool('ines'), Not(Bool('omar')))))",
        "a, b = Bools('a b')\ns = Solver()\ns.add(Or(a, b, Not(a)))",
        "a, b = Bools('a b')\ns = Solver()\ns.add(a, Not(b), a != b)",
        "x, y = Ints('x y')\ns = Solver()\ns.add(x >= 0, y >= 0, x + y >= 0)",
        CODE + "\nsolver.add(ines == omar)",
    ],
)
def test_code_that_is_unreadable_trivial_or_unsatisfiable_pays_nothing(reply):
    retell = Says(PUZZLE)
    assert back_translator(reply, retell) == 0 and retell.asked == []


@pytest.mark.parametrize(
    "known",
    [
        {"solution": [True, False], "names": ["Ines", "Omar"]},
        {"solution": numpy.array([True, False]), "names": numpy.array(["Ines", "Omar"])},
        {"solution": '{"Omar": false, "Ines": true}'},
        {"solution": {"Ines": True, "Omar": False, "padding": None}},
    ],
)
def test_code_must_have_the_known_solution(known):
    def paid(definitions, names, *rules):
        lines = [f"a, b = Bools('{names}')", "s = Solver()", *(f"s.add({rule})" for rule in rules)]
        reply = f"Definitions:\n{definitions}\n\nFinal Z3 Code:\n" + "\n".join(lines)
        return back_translator(reply, Says(PUZZLE), **known)

    first, second = ("a != b", "Implies(b, a)"), ("a != b", "Implies(a, b)")
    assert paid("", "Ines Omar", *first) == paid("", "omar_is_knight inesKnight", *second) == 1
    assert paid("P: Omar is a knight (Ines doubts it)\nQ: Ines tells the truth", "P Q", *second) == 1
    assert paid("P: Ines is a knave\nQ: Omar is not a knight", "P Q", *second) == 1
    assert paid("P: False if Ines is a knave\nQ: True if Omar is a knight", "P Q", *first) == 1
    assert paid("", "Ines Omar", *second) == paid("", "Ines Omar", "a != b") == 0
    assert paid("P: Ines is a knave\nQ: Omar is a knave", "P Q", *first) == 0


def test_bleu_cannot_see_knights_and_knaves_swapped():
    swapped = PUZZLE.replace("knave", "#").replace("knight", "knave").replace("#", "knight")
    assert 0.85 < back_translator(MEANINGS + CODE, Says(swapped)) < 1


def test_a_translator_that_cannot_be_reached_gives_none():
    assert back_translator(MEANINGS + CODE, Says(None)) is None


def test_the_translator_gets_the_logic_and_the_definitions():
    retell = Says("")
    back_translator(MEANINGS + "Final Z3 Code:\n" + CODE, retell)
    assert "solver.add(b1 == Not(b2))" in retell.asked[0]
    assert "b1: Ines is a knight\nb2: Omar is a knight" in retell.asked[0]


def test_the_puzzle_cannot_be_handed_to_the_translator():
    words = PUZZLE.split()
    name, spare = "_".join(word.strip(".,?") for word in words), [f"v{n}" for n in range(len(words) // 3)]
    pieces = "".join(f"{name}: {' '.join(words[3 * n : 3 * n + 3])}\n" for n, name in enumerate(spare))
    declared = f"{', '.join(spare)} = Bools('{' '.join(spare)}')\nsolver = Solver()\n"
    smuggling = [
        f"{MEANINGS}# {PUZZLE}\n{CODE}",
        f'{MEANINGS}"""{PUZZLE}"""\n{CODE}',
        f"Definitions:\nines: {PUZZLE}\nomar: {PUZZLE[80:]}\n\n{CODE}",
        f"p = Bool('{name}')\nsolver = Solver()\nsolver.add(p == Bool('q'))",
        f"Definitions:\n{pieces}\nFinal Z3 Code:\n{declared}solver.add(Or({', '.join(spare)}))",
    ]
    for reply in smuggling:
        retell = Says("")
        assert back_translator(reply, retell) == 0.5
        seen = retell.asked[0].replace("_", " ")
        assert sum(" ".join(words[n : n + 3]) in seen for n in range(len(words) - 2)) < len(words) / 3


def test_knights_and_knaves_can_be_stated_and_paid(public_data):
    row = rows(public_data / "knights-and-knaves" / "train" / "people2_num20.jsonl")[0]
    code = "a, b = Bools('Oliver Ethan')\ns = Solver()\ns.add(a == Or(a, Not(b)))\ns.add(b == a)"
    assert (
        back_translator(code, Says(row["quiz"]), row["quiz"], solution=row["solution"], names=row["names"])
        == 1
    )


def test_an_enumerations_values_do_not_reach_the_translator():
    retell = Says("")
    assert back_translator(COLOURS, retell) == 0.5
    assert "EnumSort" in retell.asked[0] and "green" not in retell.asked[0]


def test_a_solution_and_the_code_may_each_speak_of_either_role():
    def paid(code, solution):
        return back_translator(code, Says(PUZZLE), solution=solution)

    start = "a, b = Bools('{}')\ns = Solver()\ns.add(a != b, Implies(b, a))"
    assert paid(start.format("ines_knave omar_knave"), {"ines_knave": True, "omar_knave": False}) == 1
    assert paid(start.format("ines_knave omar_knave"), {"ines_knave": False, "omar_knave": True}) == 0
    assert paid(start.format("key_lies_in_box lid"), {"key": True, "lid": False}) == 1
    roles = "R, (knight, knave) = EnumSort('R', ['knight', 'knave'])\na, b = Consts('Ines Omar', R)\n"
    roles += "s = Solver()\ns.add(a != b, Implies(b == knight, a == knight))"
    assert paid(roles, {"Ines": True, "Omar": False}) == 1
    assert paid(roles, {"Ines": False, "Omar": True}) == 0
