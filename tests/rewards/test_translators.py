from collections import defaultdict

import pytest
from support import cases, rows
from support.server import ScriptedServer, error, prompt

import concretize
from concretize import rewards
from concretize.puzzles.narrator import narrate
from concretize.puzzles.parse_story import answer_text, story_text

PAIR = narrate(next(iter(concretize.generate(family="int", n=1))))
STORY = story_text(PAIR.content, PAIR.definitions)
RIGHT, WRONG = answer_text(PAIR.solution), answer_text({**PAIR.solution, "x1": 7})
PUZZLE = (
    "On the island, knights always tell the truth and knaves always lie. You meet two people, Ines and Omar. "
    "Ines says that Omar is a knave. Omar says that he and Ines are of the same kind. Who is which?"
)
MEANINGS = "Definitions:\nines: Ines is a knight\nomar: Omar is a knight\n\n"
CODE = """ines, omar = Bools('ines omar')
solver = Solver()
solver.add(ines == Not(omar))
solver.add(omar == (ines == omar))"""


class Says:
    """A model that gives `replies` in turn, and keeps what it was asked."""

    def __init__(self, *replies):
        self.replies, self.asked = replies, []

    def __call__(self, prompts):
        self.asked += prompts
        return [self.replies[index % len(self.replies)] for index in range(len(prompts))]


class Words:
    def encode(self, text, add_special_tokens):
        return text.split()


def translator(story=STORY, back=PAIR.code, solver=(RIGHT,), **options):
    return rewards.translator(
        [story], [PAIR.code], back_translator=Says(back), solver=Says(*solver), rollouts=4, **options
    )[0]


def back_translator(reply, retell, puzzle=PUZZLE, **row):
    columns = {name: [value] for name, value in row.items()}
    return rewards.back_translator([reply], [puzzle], translator=retell, tokenizer=Words(), **columns)[0]


def test_a_faithful_story_pays_more_as_the_pass_rate_falls():
    solvers = [(RIGHT,), (RIGHT, RIGHT, RIGHT, WRONG), (RIGHT, WRONG), (WRONG,)]
    assert [translator(solver=solver) for solver in solvers] == [0.5, 0.625, 0.75, 1]


def test_an_unfaithful_story_pays_nothing_and_costs_no_solver_call():
    solver, back = Says(WRONG), Says(PAIR.code.rpartition("solver.add")[0])
    assert rewards.translator([STORY], [PAIR.code], back_translator=back, solver=solver) == [0]
    assert solver.asked == []


@pytest.mark.parametrize(
    "story", ["", PAIR.content, story_text(PAIR.code, PAIR.definitions), STORY.rpartition("\n")[0]]
)
def test_a_story_that_fails_a_guard_pays_nothing_and_costs_no_call(story):
    back = Says(PAIR.code)
    assert rewards.translator([story], [PAIR.code], back_translator=back, solver=Says(WRONG)) == [0]
    assert back.asked == []


def test_a_model_that_cannot_be_reached_never_makes_a_story_hard():
    assert translator(solver=(None,)) is None
    assert translator(back=None) is None
    assert translator(solver=(RIGHT, None)) == 0.5
    assert translator(solver=(WRONG, None, None, None)) is None


def test_a_reply_that_is_cut_off_or_malformed_does_not_make_a_story_hard():
    assert translator(solver=("", "I give up", "<think>so far")) == 0.5


COLOURS = """Colour, (red, green, blue) = EnumSort('Colour', ['red', 'green', 'blue'])
door, gate = Consts('door gate', Colour)
solver = Solver()
solver.add(door != gate)
solver.add(gate == red)"""


def test_a_template_with_enumerations_and_several_solutions():
    meanings = {"door": "La couleur de la porte.", "gate": "La couleur du portail."}
    story = story_text("Le portail est rouge, et la porte est d'une autre couleur.", meanings)
    answers = [answer_text({"door": colour, "gate": "red"}) for colour in ("green", "blue", "blue", "red")]
    roles = {"back_translator": Says(COLOURS), "solver": Says(*answers), "rollouts": 4}
    assert rewards.translator([story, f"{story} (red)"], [COLOURS] * 2, **roles) == [0.625, 0]


def test_an_enumerations_values_do_not_reach_the_translator():
    retell = Says("")
    assert back_translator(COLOURS, retell) == 0.5
    assert "EnumSort" in retell.asked[0] and "green" not in retell.asked[0]


def test_neither_judge_sees_the_template():
    back, solver = Says(PAIR.code), Says(RIGHT)
    rewards.translator([STORY], [PAIR.code], back_translator=back, solver=solver, rollouts=2)
    last_rule = PAIR.code.splitlines()[-1]
    assert [PAIR.content in asked and last_rule not in asked for asked in back.asked + solver.asked] == [
        True
    ] * 3


def test_the_parts_are_logged_apart():
    logged = defaultdict(list)
    translator(solver=(RIGHT, WRONG), log_metric=lambda name, value: logged[name].append(value))
    assert (logged["reward/well_formed"], logged["reward/faithful"], logged["reward/pass_rate"]) == (
        [1],
        [1],
        [0.5],
    )


def test_the_round_trip_cases_get_their_verdicts():
    for row in cases("round-trips"):
        paid = rewards.translator(
            [row["story_reply"]], [row["code"]], back_translator=Says(row["back_reply"]), solver=Says("")
        )
        assert paid == [0.5 if row["faithful"] else 0], row["id"]


def test_served_models_are_asked_once_through_the_journal(tmp_path):
    def answer(request):
        return {"back": PAIR.code, "solver": WRONG}.get(request["model"], error(400))

    with ScriptedServer(answer) as server:
        roles = {"back_translator": server.model("back"), "rollouts": 3, "journal": tmp_path / "calls.sqlite"}
        for _ in range(2):
            assert rewards.translator([STORY], [PAIR.code], solver=server.model("solver"), **roles) == [1]
        assert [request["model"] for request in server.requests] == ["back"] + ["solver"] * 3
        assert PAIR.content in prompt(server.requests[1])
        assert rewards.translator([STORY], [PAIR.code], solver=server.model("broken"), **roles) == [None]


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
