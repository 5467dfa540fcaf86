"""Users' own phrases, enumerations, and problems with any number of solutions."""

import re
from itertools import product

import pytest
from support.stories import custom, stated
from support.story_reader import truth

import concretize
from concretize.core.errors import InputError
from concretize.core.records import Template
from concretize.data.templates import read_templates
from concretize.logic.reader import read_code
from concretize.logic.terms import evaluate
from concretize.puzzles.narrator import ALL_WORDINGS, Style, code_as_told, narrate
from concretize.puzzles.narrator.english import negated

CODE = """from z3 import *
Shift, (early, late, night) = EnumSort('Shift', ['early', 'late', 'night'])
ana_shift, bo_shift, cy_shift = Consts('ana_shift bo_shift cy_shift', Shift)
Ana_Mon, audited = Bools('Ana_Mon audited')
age = Int('age')
s = Solver()
"""
RULES = "s.add(Distinct(ana_shift, bo_shift, cy_shift), ana_shift == late, bo_shift != early, age == 34)\n"
RULES += "s.add(Implies(age > 18, Ana_Mon), Not(And(Ana_Mon, audited)))\n"
WORDS = """opening = "Zoë's café needs a rota."
[variables]
Ana_Mon = "Ana works on Monday"
audited = { true = "The till is audited.", false = "the till goes unchecked" }
age = ["Ana's age", "Ana's age in years"]
ana_shift = "Ana's shift"
bo_shift = "Bo's shift"
cy_shift = "Cy's shift"
[values]
early = "the dawn shift"
"""


@pytest.fixture
def files(tmp_path):
    (tmp_path / "rota.py").write_text(CODE + RULES, "utf-8")
    (tmp_path / "words.toml").write_text(WORDS, "utf-8")
    return tmp_path / "rota.py", tmp_path / "words.toml"


def told(files, *wordings, **reading):
    (template,) = read_templates(files[0], **reading)
    return narrate(template, Style(wordings, vocabulary=files[1]))


def test_the_story_is_in_the_users_words(files):
    pair = told(files)
    assert pair.content.startswith("Zoë's café needs a rota.") and pair.made.vocabulary == "words.toml"
    assert pair.definitions["Ana_Mon"] == "Ana works on Monday."
    assert pair.definitions["age"] == "Ana's age (a whole number)."
    assert pair.definitions["bo_shift"] == "Bo's shift (one of: early for the dawn shift; late; night)."
    assert "Bo's shift is not the dawn shift." in stated(pair)[2]
    assert "Ana's age is exactly thirty-four." in stated(pair)[3]
    opposite = told(files, "negated-definitions").definitions
    assert (opposite["Ana_Mon"], opposite["audited"]) == (
        "Ana does not work on Monday.",
        "The till goes unchecked.",
    )


@pytest.mark.parametrize("wording", ALL_WORDINGS)
def test_every_wording_works_with_a_vocabulary_and_with_enumerations(files, wording):
    pair = told(files, wording)
    assert pair.content != told(files).content and "Ana" in pair.content
    assert "the dawn shift" in pair.content and "ana_shift" in code_as_told(pair)
    (template,) = read_templates(files[0])
    assert all(
        f"'{value}'" in narrate(template, Style((wording,))).content for value in ("early", "late", "night")
    )


def test_one_vocabulary_serves_neutral_names_too(files):
    assert list(told(files, neutral_names=True).definitions.values())[-1] == "Ana's age (a whole number)."
    assert "v1 for the dawn shift; v2 for late" in told(files, neutral_names=True).definitions["e1"]


@pytest.mark.parametrize(
    "constraint",
    [
        "early != ana_shift",
        "Or(ana_shift == bo_shift, cy_shift != night)",
        "Distinct(ana_shift, bo_shift, early)",
        "If(audited, early, bo_shift) == ana_shift",
        "If(audited, early, late) != If(Ana_Mon, late, cy_shift)",
        "(ana_shift == late) == (bo_shift == cy_shift)",
        "Not(Distinct(ana_shift, bo_shift, cy_shift))",
    ],
)
def test_a_constraint_on_enumerations_is_told_with_its_truth_table(constraint, tmp_path):
    (tmp_path / "words.toml").write_text(
        'Ana_Mon = "[m1|m0]"\naudited = "[t1|t0]"\nage = "n"\nana_shift = "ana"\nbo_shift = "bo"\ncy_shift = "cy"\n'
    )
    template = Template(
        id="t", family="custom", size="1", code=f"{CODE}s.add({constraint})", solution={"age": 0}
    )
    (text,) = stated(narrate(template, Style(vocabulary=tmp_path / "words.toml"))).values()
    (term,) = read_code(template.code).constraints
    for *shifts, monday, audited in product(*[("early", "late", "night")] * 3, (0, 1), (0, 1)):
        value = dict(zip(("ana", "bo", "cy"), shifts, strict=True))

        def settled(found, value=value):
            return f"@{(value[found[1]] == value.get(found[3], found[3])) != bool(found[2]):d}"

        read = re.sub(r"\b(ana|bo|cy) is (not )?(?:the same as )?(\w+)", settled, text.lower())
        for clause, holds in (("m1", monday), ("m0", not monday), ("t1", audited), ("t0", not audited)):
            read = read.replace(clause, f"@{holds:d}")
        sentences = re.split(r"(?<=\.) (?!suppose instead)", read.replace("arrangement", "PLAN"))
        verdicts = [truth(sentence) for sentence in sentences]
        values = {f"{name}_shift": one for name, one in value.items()} | {
            "Ana_Mon": monday,
            "audited": audited,
        }
        assert None not in verdicts and all(verdicts) == evaluate(term, values), text


@pytest.mark.parametrize("wordings", [(), ("varied",)])
def test_a_story_with_any_number_of_solutions_claims_none(wordings):
    template = custom("Or(p, q)", ints="").model_copy(update={"any_solution": True})
    content = narrate(template, Style(wordings)).content
    assert "may leave several possibilities open, or may contradict" in content
    assert content.endswith("that fits all of the rules, or say that there is no solution.")


def test_a_fixed_integer_with_no_bounds_gets_no_range(files):
    (template,) = read_templates(files[0])
    assert narrate(template).content.count("thirty-four") == 1


@pytest.mark.parametrize(
    ("clause", "opposite"),
    [
        ("the pipes are new", "the pipes are not new"),
        ("Ana has a key to room 4", "Ana does not have a key to room 4"),
        ("Dana can edit the page", "Dana cannot edit the page"),
        ("Flask 2.0 is installed", "Flask 2.0 is not installed"),
        ("the company buys S3 storage", "the company does not buy S3 storage"),
        ("two nurses are on duty", None),
        ("exactly 1 is booked", None),
        ("the can leaks", None),
        ("the server that is old runs", None),
        ("someone is on call", None),
        ("Ana works on Monday or Friday", None),
        ("Ana works at least twice", None),
        ("la porte est ouverte", None),
    ],
)
def test_only_a_simple_clause_is_negated_in_its_verb(clause, opposite):
    assert negated(clause) == opposite


def test_any_other_clause_is_quoted_to_negate_it(tmp_path):
    (tmp_path / "words.toml").write_text('p = "someone is on call"')
    pair = narrate(custom("Not(p)", bools="p", ints=""), Style(vocabulary=tmp_path / "words.toml"))
    assert stated(pair)[0].endswith("he statement 'someone is on call' is false.")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("Ana_Mon =", "Ana_Tue =", "has no phrase for Ana_Mon; add"),
        ("Bo's shift", "Ana's shift", '"Ana\'s shift" for both ana_shift and bo_shift'),
        ("the dawn shift", "late", "'late' for both early and late"),
        ("Ana works", "Ana [works|works]", "phrase for Ana_Mon needs two readings"),
        ("Ana works", "Ana [works|does not work", "phrase for Ana_Mon needs two readings"),
        ('"Cy\'s shift"', '"Cy [is|is not] in"', "cy_shift is no Boolean"),
        ('"Cy\'s shift"', '""', "words.toml: .*cy_shift"),
        ('"Cy\'s shift"', "3", "words.toml: .*cy_shift"),
        ("opening", "openning", "words.toml: .*openning"),
        ("[values]", "[values", "words.toml: is not valid TOML"),
    ],
)
def test_a_fault_in_a_vocabulary_is_named(files, old, new, message):
    files[1].write_text(WORDS.replace(old, new), "utf-8")
    with pytest.raises(InputError, match=message):
        told(files)


def test_a_vocabulary_and_a_setting_do_not_go_together(files):
    with pytest.raises(InputError, match="takes the place of a setting"):
        Style(vocabulary=files[1], setting="zoo")


def test_the_starter_works_as_it_is_and_replaces_no_file(files):
    starter = files[0].with_name("starter.toml")
    assert concretize.vocabulary(files[0], starter) == starter.read_text("utf-8")
    definitions = told((files[0], starter)).definitions
    assert definitions["Ana_Mon"] == "Ana Mon holds." and definitions["age"].startswith("The value of age")
    with pytest.raises(InputError, match="already exists"):
        concretize.vocabulary(files[0], files[1])
    assert files[1].read_text("utf-8") == WORDS


def test_the_starter_repeats_no_word_and_no_phrase(files):
    files[0].write_text(f"{CODE}x, X = Bools('x X')\n{RULES}s.add(x, X)")
    files[1].write_text(concretize.vocabulary(files[0]))
    definitions = told(files).definitions
    assert definitions["ana_shift"].startswith("The ana shift (")
    assert (definitions["x"], definitions["X"]) == ("X holds.", "X no. 2 holds.")


def test_a_vocabulary_may_be_json_and_only_an_article_loses_its_capital(tmp_path):
    (words := tmp_path / "words.json").write_text('{"p": "The VPN is on", "q": "A is on"}')
    content = narrate(custom("Or(p, q)", bools="p q", ints=""), Style(vocabulary=words)).content
    assert "whether the VPN is on and whether A is on" in content
    words.write_text('["the VPN is on"]')
    with pytest.raises(InputError, match="is not a JSON object"):
        narrate(custom("p", bools="p", ints=""), Style(vocabulary=words))


def test_the_starter_for_a_folder_names_and_leaves_out_its_bad_files(files, caplog):
    files[0].with_name("price.py").write_text("solve(Real('price') > 1)")
    assert "Ana_Mon" in concretize.vocabulary(files[0].parent) and "price.py, line 1" in caplog.text


def test_a_phrase_with_a_connective_of_its_own_is_quoted(tmp_path):
    (tmp_path / "words.toml").write_text('p = "Ana [works|does not work] on Monday or Friday"')
    pair = narrate(custom("p", bools="p", ints=""), Style(vocabulary=tmp_path / "words.toml"))
    assert stated(pair)[0].endswith("he statement 'Ana works on Monday or Friday' is true.")
