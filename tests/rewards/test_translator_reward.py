from collections import defaultdict

import pytest
from support import cases
from support.roles import COLOURS, Says
from support.server import ScriptedServer, error, prompt

import concretize
from concretize import rewards
from concretize.puzzles.narrator import narrate
from concretize.puzzles.parse_story import answer_text, story_text

PAIR = narrate(next(iter(concretize.generate(family="int", n=1))))


STORY = story_text(PAIR.content, PAIR.definitions)


RIGHT, WRONG = answer_text(PAIR.solution), answer_text({**PAIR.solution, "x1": 7})


def translator(story=STORY, back=PAIR.code, solver=(RIGHT,), **options):
    return rewards.translator(
        [story], [PAIR.code], back_translator=Says(back), solver=Says(*solver), rollouts=4, **options
    )[0]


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


def test_a_template_with_enumerations_and_several_solutions():
    meanings = {"door": "La couleur de la porte.", "gate": "La couleur du portail."}
    story = story_text("Le portail est rouge, et la porte est d'une autre couleur.", meanings)
    answers = [answer_text({"door": colour, "gate": "red"}) for colour in ("green", "blue", "blue", "red")]
    roles = {"back_translator": Says(COLOURS), "solver": Says(*answers), "rollouts": 4}
    assert rewards.translator([story, f"{story} (red)"], [COLOURS] * 2, **roles) == [0.625, 0]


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
