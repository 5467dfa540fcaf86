"""Each wording changes what it should, and nothing else."""

import re
from itertools import combinations, pairwise

import pytest
from support.stories import FAMILIES, assert_faithful, custom, generated, stated

from concretize.core.errors import InputError
from concretize.core.seeds import Rng
from concretize.logic.problem import ranges
from concretize.logic.reader import read_code
from concretize.puzzles.narrator import ALL_WORDINGS, WORDINGS, Style, Wording, forms_of, narrate

TEMPLATES = [template for family in FAMILIES for template in generated(family, 8)]
READABLE = [wording for wording in WORDINGS if wording != "typos"]


def both(wording):
    return [(narrate(template), narrate(template, Style((wording,)))) for template in TEMPLATES]


def sentences(pair):
    return {index: text.lower().removesuffix(".") for index, text in stated(pair).items()}


def words(text):
    return re.findall(r"[\w'-]+", text)


@pytest.mark.parametrize("wording", WORDINGS)
def test_a_wording_changes_every_story_but_not_its_setting_facts_or_answer(wording):
    for plain, worded in both(wording):
        assert worded.content != plain.content
        assert (worded.code, worded.solution) == (plain.code, plain.solution)
        assert (worded.made.setting, worded.made.wordings) == (plain.made.setting, (wording,))
        assert (worded.definitions == plain.definitions) == (wording != "negated-definitions")


@pytest.mark.parametrize("wording", READABLE)
def test_a_wording_keeps_the_logic(wording):
    for _, worded in both(wording)[::2]:
        assert_faithful(worded, limit=9)


def test_wordings_combine_with_exact_spans():
    rng = Rng("combinations")
    mixes = [*combinations(READABLE, 2), *(rng.sample(READABLE, 6) for _ in range(30)), READABLE]
    for mix in mixes:
        template = rng.choice(TEMPLATES)
        pair = narrate(template, Style(tuple(mix), half=rng.choice(["a", "b", None])))
        assert_faithful(pair, limit=9)
        told = sorted(span.constraint for span in pair.spans if span.constraint is not None)
        assert told == list(range(len(read_code(template.code).constraints)))
        assert all(a.end <= b.start for a, b in pairwise(pair.spans))


@pytest.mark.parametrize("wording", ["dialogue", "padding", "distractors", "symbols", "shuffle"])
def test_a_wording_of_the_layout_keeps_the_sentences(wording):
    for plain, worded in both(wording):
        assert sentences(worded) and sentences(worded).items() <= sentences(plain).items()


def test_conditionals_change_only_the_rules_that_branch():
    for plain, worded in both("conditionals"):
        lines = re.findall(r"solver.add\((.*)\)", plain.code)
        for index, text in sentences(worded).items():
            if lines[index].startswith(("Not(", "Or(", "If(")):
                assert re.search("unless|only if", text)
            else:
                assert text == sentences(plain)[index]


def test_conditionals_reach_a_story_of_nothing_but_sums():
    pair = narrate(custom("x + y == 3", "Distinct(x, y, z)", bools=""), Style(("conditionals",)))
    assert all(re.search("unless|only if", text) for text in stated(pair).values())
    assert_faithful(pair)


def test_double_negation_is_in_every_rule():
    doubled = r"(not true|false|not the case|untrue) that [^,;]*\bnot?\b|not (false|untrue)|wrong to deny|mistake to"
    for _, worded in both("double-negation"):
        assert all(re.search(doubled, text) for text in sentences(worded).values())


def test_negated_definitions_state_the_opposite_of_the_same_fact():
    for plain, worded in both("negated-definitions"):
        for name, value in plain.solution.items():
            before, after = plain.definitions[name], worded.definitions[name]
            if isinstance(value, bool):
                assert " not" in after and " not" not in before and before.split()[0] == after.split()[0]
            else:
                assert before == after


def test_aliases_alternate_between_a_phrase_and_its_paraphrase():
    template = custom("p", "Or(p, q)", "Not(p)", "p", bools="p q", ints="")
    pair = narrate(template, Style(("aliases",)))
    defined = pair.definitions["p"].lower().removesuffix(".")
    assert defined not in sentences(pair)[0] and defined in sentences(pair)[3]


def test_in_dialogue_every_rule_is_inside_quotation_marks():
    for _, worded in both("dialogue"):
        rules = [span for span in worded.spans if span.kind == "rule"]
        assert all(worded.content[: span.start].count('"') % 2 == 1 for span in rules)
        assert worded.content.count('"') % 2 == 0


def test_padding_buries_the_rules():
    for plain, worded in both("padding"):
        assert len(worded.content) > 1.6 * len(plain.content)


def test_distractors_are_right_about_half_the_time():
    right = total = 0
    for template in generated("sat", 150):
        pair = narrate(template, Style(("distractors",)))
        filler = pair.content
        for text in stated(pair).values():
            filler = filler.replace(text, "")
        for name, definition in pair.definitions.items():
            if definition[1:-1] in filler:
                right, total = right + pair.solution[name], total + 1
    assert total > 200 and 0.4 < right / total < 0.6


def test_symbols_are_the_codes_own_lines_amid_prose():
    for _, worded in both("symbols"):
        lines, code = re.findall(r"solver.add\((.*)\)", worded.code), stated(worded, "symbols")
        assert code and all(lines[index] == text for index, text in code.items())
        assert len(code) + len(stated(worded)) == len(lines) - len(ranges(read_code(worded.code)))
        assert len(code) < len(stated(worded))


def test_typos_spare_code_and_every_word_that_carries_logic():
    logic = {
        "unless",
        "either",
        "neither",
        "cannot",
        "exactly",
        "least",
        "twice",
        "minus",
        "subtract",
        "times",
    }
    logic |= {"three", "seven", "eight", "twenty", "negative", "remainder", "false", "untrue", "otherwise"}
    others = tuple(READABLE)
    for template in TEMPLATES:
        for base in ((), others):
            clean, typed = narrate(template, Style(base)), narrate(template, Style((*base, "typos")))
            slips = [
                (a, b) for a, b in zip(words(clean.content), words(typed.content), strict=True) if a != b
            ]
            assert len(slips) > 5
            for right, wrong in slips:
                assert len(right) > 4 and right not in logic and wrong not in words(clean.content)
                assert (right[0], right[-1]) == (wrong[0], wrong[-1])
            assert stated(typed, "symbols") == stated(clean, "symbols")
            for index, text in stated(clean).items():
                after = stated(typed)[index]
                assert [w[0] + w[-1] for w in words(after)] == [w[0] + w[-1] for w in words(text)]


def test_shuffle_moves_even_two_rules():
    for seed in range(10):
        assert list(stated(narrate(custom("p", "Or(p, q)", ints=""), Style(("shuffle",)), seed=seed))) == [
            1,
            0,
        ]


@pytest.mark.parametrize("constraints", [(), ("x == 1",)])
def test_every_wording_copes_with_one_rule_or_none(constraints):
    pair = narrate(custom(*constraints, bools="", ints="x", limits=(1, 1)), Style(WORDINGS))
    assert len([span for span in pair.spans if span.constraint is not None]) == 1 + len(constraints)


def test_a_style_puts_its_wordings_in_one_order():
    assert Style(("typos", "aliases", "typos")) == Style(("aliases", "typos"))


def test_an_unknown_wording_or_half_is_refused():
    with pytest.raises(InputError, match=r"'typo' is not a wording; choose from conditionals, .*, shuffle"):
        Style(("typo",))
    with pytest.raises(InputError, match="choose a or b"):
        Style(half="c")


def test_a_new_wording_is_one_record(monkeypatch):
    wording = Wording({"pair": ["never {p} and {q}."]}, lambda piece, rng: piece.text.upper())
    monkeypatch.setitem(ALL_WORDINGS, "notice", wording)
    pair = narrate(TEMPLATES[0], Style(("notice", "shuffle")))
    assert pair.content.isupper() and all(text.startswith("NEVER ") for text in stated(pair).values())
    assert {(one.span.form == one.form, one.kind) for one in forms_of(pair)} == {(True, "forbidden pair")}
