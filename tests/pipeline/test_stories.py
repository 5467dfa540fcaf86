"""Users' own stories and logic in a build."""

from pathlib import Path

import pytest
from support import rows
from support.cli import concretize
from support.world import without_last_rule

import concretize as api
from concretize.core.files import write_jsonl
from concretize.puzzles.parse_story import code_text

RAIN = "from z3 import *\nrain, wet = Bools('rain wet')\ns = Solver()\ns.add(Implies(rain, wet))\n"


@pytest.fixture
def own(world):
    def row(i, template):
        definitions = {name: f"Le fait n° {k}." for k, name in enumerate(template.solution)}
        return template.row() | {"content": f"Tale {i} : il était une fois…", "definitions": definitions}

    write_jsonl("own.jsonl", map(row, range(6), world.templates))
    return rows("own.jsonl")


def test_own_stories_are_checked_and_kept_as_they_are(world, own, caplog):
    world.reader = lambda i, *_: code_text((without_last_rule if i == 2 else str)(world.templates[i].code))
    api.build(templates="own.jsonl", back_translator=world.model("reader"), seed=1, output="pairs.jsonl")
    kept = [(row["content"], row["definitions"], row["made"]["writer"]) for row in rows("pairs.jsonl")]
    assert kept == [(row["content"], row["definitions"], "user") for row in own[:2] + own[3:]]
    (rejected,) = rows("pairs.rejected.jsonl")
    assert (rejected["content"], rejected["stage"], caplog.text) == (own[2]["content"], "unfaithful", "")


def test_an_edited_story_loses_the_narrators_spans_and_an_unedited_one_keeps_them(world):
    first, second = (pair.row() for pair in world.narrated[:2])
    write_jsonl("own.jsonl", [first, second | {"content": "Tale 1, traduit."}])
    api.build(templates="own.jsonl", back_translator=world.model("reader"), output="pairs.jsonl")
    found = [(row["made"]["writer"], row["spans"]) for row in rows("pairs.jsonl")]
    assert found == [("narrator", first["spans"]), ("user", [])]


def test_a_story_that_is_replaced_is_announced(world, own, caplog):
    api.build(templates="own.jsonl", output="pairs.jsonl")
    assert "the story in 'content' is replaced in 6 of 6 rows" in caplog.text


def test_a_missing_definition_is_found_before_any_call(world, own):
    write_jsonl("own.jsonl", [*own[:5], own[5] | {"definitions": {}}])
    with pytest.raises(api.InputError, match="definitions lack A1"):
        api.build(templates="own.jsonl", back_translator=world.model("reader"), output="pairs.jsonl")
    assert not world.server.requests


def test_bad_files_are_all_named_or_skipped(world, caplog):
    Path("logic").mkdir()
    for name, text in {"good": RAIN + "s.add(rain)", "open": RAIN, "real": "x = Real('x')"}.items():
        Path(f"logic/{name}.py").write_text(text)
    build = ("build", "--templates", "logic", "-o", "pairs.jsonl")
    assert [line.split(".py")[0] for line in concretize(*build).err.splitlines()[1:]] == [
        "  logic/open",
        "  logic/real",
    ]
    assert concretize(*build, "--skip-bad", "--any-solution").status == 0
    assert [(row["format"], row["solution_count"]) for row in rows("pairs.jsonl")] == [(2, 1), (2, 3)]
    assert "Skipped logic/real.py" in caplog.text


def test_what_the_narrator_cannot_tell_is_named_or_skipped_too(world, caplog):
    Path("logic").mkdir()
    Path("logic/good.py").write_text(RAIN + "s.add(rain)")
    for name in ("many", "more"):
        Path(f"logic/{name}.py").write_text(
            "x, y = Ints('x y')\ns = Solver()\ns.add(x == 6, y == 2, x / y == 3)"
        )
    Path("logic/real.py").write_text("x = Real('x')")
    with pytest.raises(api.InputError, match=r"(?s)3 of its .*many.py.*cannot tell.*more.py.*real.py"):
        api.build(templates="logic", output="pairs.jsonl")
    assert api.build(templates="logic", skip_bad=True, output="pairs.jsonl").kept == 1
    assert "Skipped logic/many.py" in caplog.text
    with pytest.raises(api.InputError, match=r"^'nope' is not a setting"):
        api.build(templates="logic", setting="nope", output="pairs.jsonl")
    Path("logic/good.py").unlink()
    with pytest.raises(api.InputError, match=r"(?s)3 of its .*many.py.*more.py.*real.py"):
        api.build(templates="logic", skip_bad=True, output="pairs.jsonl")


def test_telling_names_get_a_warning_unless_they_are_made_neutral(world, caplog):
    Path("rain.py").write_text(RAIN + "s.add(rain)")
    api.build(templates="rain.py", neutral_names=True, output="pairs.jsonl")
    assert (rows("pairs.jsonl")[0]["solution"], caplog.text) == ({"b1": True, "b2": True}, "")
    api.build(templates="rain.py", output="pairs.jsonl")
    assert "telling names, such as 'rain'" in caplog.text


def test_a_vocabulary_tells_the_story_and_a_changed_one_is_another_set(world, caplog):
    Path("rain.py").write_text(RAIN + "s.add(rain)")
    starter = Path("words.toml")
    api.vocabulary("rain.py", output=starter)

    def run():
        api.run(shrugs, templates="rain.py", vocabulary=starter, methods="formal", output="run")

    def shrugs(messages):
        return "No idea."

    run()
    assert (rows("run/pairs.jsonl")[0]["made"]["vocabulary"], caplog.text) == ("words.toml", "")
    starter.write_text(starter.read_text() + "\n# edited")
    with pytest.raises(api.InputError, match="made from other pairs"):
        run()


def test_a_phrase_that_must_be_quoted_to_negate_it_gets_a_warning(world, caplog):
    Path("deps.cnf").write_text("c 1 scikit-learn\nc 2 numpy\np cnf 2 2\n1 0\n-1 -2 0\n")
    Path("words.toml").write_text(
        'scikit-learn = "sklearn is pinned"\nnumpy = "numpy builds"\nspare = "a noun"'
    )
    api.build(templates="deps.cnf", vocabulary="words.toml", neutral_names=True, output="pairs.jsonl")
    assert rows("pairs.jsonl")[0]["definitions"]["b1"] == "Sklearn is pinned."
    assert "quote 1 of its phrases" in caplog.text and "'numpy builds' is false" in caplog.text


def test_code_as_told_is_refused_before_any_call_for_stories_of_other_writers(world, own):
    model, methods = world.model("perfect"), "natural,formal-as-told"
    write_jsonl("mixed.jsonl", [world.narrated[0].row(), own[1]])
    with pytest.raises(api.InputError, match="narrator"):
        api.evaluate("mixed.jsonl", model, methods=methods, output="run")
    for role in ("translator", "back_translator"):
        with pytest.raises(api.InputError, match="narrator"):
            api.run(model, templates="mixed.jsonl", methods=methods, output="run", **{role: model})
    assert not world.server.requests


def test_one_setting_tells_every_story(world):
    api.build(n=5, setting="zoo", output="pairs.jsonl")
    assert {row["made"]["setting"] for row in rows("pairs.jsonl")} == {"zoo"}


def test_rollouts_at_temperature_0_get_a_warning_before_any_call(world, caplog):
    solver = api.Model(name=world.model("solver"), temperature=0)
    api.build(n=1, solver=solver, rollouts=1, output="pairs.jsonl", dry_run=True)
    assert not caplog.text
    api.build(n=1, solver=solver, output="pairs.jsonl", dry_run=True)
    assert "probably copies of one reply" in caplog.text


def test_a_build_that_finds_everything_easy_points_to_the_ladder(world):
    built = api.build(templates=world.file, solver=world.model("perfect"), rollouts=2, output="pairs.jsonl")
    assert (built.kept, "concretize ladder" in built.terminal) == (0, True)
