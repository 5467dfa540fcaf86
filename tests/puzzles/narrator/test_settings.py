"""The built-in settings, and users' own."""

import re

import pytest
from support.stories import custom, generated

import concretize
from concretize.core.errors import InputError
from concretize.puzzles.narrator import WORDINGS, Style, narrate
from concretize.puzzles.narrator.english import NUMBER_WORDS
from concretize.puzzles.narrator.forms import forms
from concretize.puzzles.narrator.settings import CHOICE, built_in, either

every_setting = pytest.mark.parametrize("setting", built_in(), ids=lambda setting: setting.name)
LOGIC = {"and", "or", "if", "unless", "only", "either", "neither", "both", "no", "never", "not", "when"}
OWN = """
cast = ["Zoë", "Max"]
opening = "Zoë and Max are planning a picnic."
lead = "They have agreed on some rules."
closing = "What is the plan?"
facts = ["the rug [is|is not] packed", ["Max [brings|does not bring] a kite", "a kite [is|is not] brought"]]
quantities = ["Zoë packs [apple|apples] for lunch"]
"""


def words(text):
    return set(re.findall(r"[a-z]+", text.lower()))


def scenery(setting):
    return " ".join([setting.opening, setting.lead, setting.closing, *setting.interludes, *setting.padding])


def test_there_are_twenty_settings_or_more_split_evenly():
    halves = [setting.half for setting in built_in()]
    assert halves.count("a") == halves.count("b") >= 10


@every_setting
def test_a_setting_is_complete(setting):
    assert len(setting.facts) >= 25 and len(setting.quantities) >= 6 and len(setting.cycle.holders) >= 6
    assert setting.numbered and setting.cycle.numbered and setting.interludes and setting.padding
    pairs = [*setting.facts, *setting.quantities, setting.numbered, setting.cycle.position]
    assert all(phrase != paraphrase for phrase, paraphrase in pairs)
    assert all(person.split()[-1] in setting.opening for person in setting.cast)


@every_setting
def test_a_fact_is_one_clause_whose_opposite_adds_one_not(setting):
    for text in (text for fact in (*setting.facts, setting.numbered) for text in fact):
        yes, no = either(text, 0), either(text, 1)
        assert not words(yes) & (LOGIC | NUMBER_WORDS) and not set(yes) & set(",;:"), yes
        ((verb, negated),) = CHOICE.findall(text)
        stem = negated.removeprefix("does not ")
        third = (f"{stem}s", f"{stem}es", f"{stem[:-1]}ies", "has")
        assert negated in (f"{verb} not", f"do not {verb}") or verb in third, no


@every_setting
def test_no_fact_is_part_of_another_or_of_the_scenery(setting):
    prose = " ".join([scenery(setting), *(form.text for group in forms(None).values() for form in group)])
    for fact in setting.facts:
        others = " | ".join(either(text, 0) for other in setting.facts if other != fact for text in other)
        for text in fact:
            assert not re.search(rf"\b{re.escape(either(text, 0))}\b", f"{others} | {prose}", re.IGNORECASE)


@every_setting
def test_what_is_counted_is_mentioned_nowhere_else(setting):
    facts = " ".join(text for fact in setting.facts for text in fact)
    for quantity in setting.quantities:
        for noun in CHOICE.findall(quantity[0])[0]:
            assert not re.search(rf"\b{noun}\b", f"{facts} {scenery(setting)} {setting.cycle.scene}"), noun


@every_setting
def test_card_players_are_strangers_to_the_setting(setting):
    assert not words(setting.model_dump_json()) & {form.text.lower() for form in forms(None)["player"]}


@pytest.fixture
def own(tmp_path):
    def written(text=OWN, encoding="utf-8"):
        (tmp_path / "picnic.toml").write_bytes(text.encode(encoding))
        return Style(settings=(tmp_path / "picnic.toml",), setting="picnic")

    return written


SMALL = custom("Or(p, q)", "x + y == 2", "x == 1", bools="p q", ints="x y")


def test_a_small_setting_of_ones_own_is_enough(own):
    style = own()
    pair = narrate(SMALL, style)
    assert pair.content.startswith("Zoë and Max are planning a picnic.")
    assert pair.definitions["x"] == "The number of apples that Zoë packs for lunch (0 to 5)."
    assert "Zoë packs exactly one apple for lunch." in pair.content
    assert narrate(SMALL, Style(WORDINGS, settings=style.settings, setting="picnic")).made.setting == "picnic"


def test_a_setting_without_a_cycle_still_tells_remainders(own):
    (template,) = generated("abelian", 1, "2i2b2g")
    assert "score" in narrate(template, own()).definitions["MOD"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_reads_the_same(own, encoding):
    expected = narrate(SMALL, own())
    assert narrate(SMALL, own(OWN.replace("\n", "\r\n"), encoding)) == expected


def test_a_folder_joins_the_built_in_settings_where_it_has_enough_facts(own, tmp_path):
    own()
    style, (large,) = Style(settings=(tmp_path,)), generated("sat", 1)
    tellings = range(len(built_in()) + 1)
    assert len({narrate(SMALL, style, telling=n).made.setting for n in tellings}) == len(tellings)
    assert "picnic" not in {narrate(large, style, telling=n).made.setting for n in tellings}
    with pytest.raises(InputError, match=r"more Booleans than the setting 'picnic' has facts \(2\)"):
        narrate(large, own())


def test_an_edited_file_is_read_again(own):
    narrate(SMALL, own())
    assert "What now?" in narrate(SMALL, own(OWN.replace("What is the plan?", "What now?"))).content


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('lead = "They have agreed on some rules."', "", "'lead' is missing; add it"),
        ("[is|is not] packed", "is packed", "'the rug is packed' needs two readings in brackets"),
        ("[is|is not] packed", "[is|is not packed", "needs two readings in brackets"),
        (
            "a kite [is|is not] brought",
            "the rug [is|is not] packed",
            "'facts' has 'the rug is not packed' twice",
        ),
        ("Zoë packs [apple|apples]", "[apple|apples] packed", "must bracket one noun, after the verb"),
        ("quantities", "amounts", "'amounts' is not a setting"),
        ('"Zoë", "Max"', '"Zoë"', "correct 'cast'"),
        ("cast", 'half = "c"\ncast', "correct 'half'"),
        ("cast", 'numbered = "tent [is|is not] up"\ncast', "must have one {} where"),
        ("cast", 'name = "farm"\ncast', "another setting is called 'farm'"),
        ("cast =", "cast", "is not valid TOML"),
    ],
)
def test_a_fault_in_a_file_gets_one_line_that_names_it(own, old, new, message):
    with pytest.raises(InputError, match=rf"^\S*picnic.toml: [^\n]*{re.escape(message)}[^\n]*$"):
        narrate(SMALL, own(OWN.replace(old, new)))


def test_a_setting_that_is_not_there_is_refused(tmp_path):
    for style, message in (
        (Style(settings=(tmp_path / "lost.toml",)), "no such settings file"),
        (Style(settings=(tmp_path,)), "holds no settings"),
        (Style(setting="moon"), "choose from bakery, "),
        (Style(setting="farm", half="b"), "is in half a"),
    ):
        with pytest.raises(InputError, match=message):
            narrate(SMALL, style)


def test_a_setting_can_give_its_facts_out_in_order(tmp_path):
    def first_meanings(more):
        file = tmp_path / f"picnic{len(more)}.toml"
        file.write_text(f'{OWN}numbered = "cousin {{}} [is|is not] invited"\n{more}', encoding="utf-8")
        style = Style(settings=(file,), setting=file.stem)
        pairs = (narrate(template, style) for template in concretize.generate(size="2x2", n=8))
        return {tuple(pair.definitions.values()) for pair in pairs}

    assert len(first_meanings("")) > 1
    assert first_meanings("in_order = true") == {
        ("The rug is packed.", "Max brings a kite.", "Cousin 1 is invited.", "Cousin 2 is invited.")
    }
