"""Every sentence form against the truth table that support.story_reader writes out for its words."""

import re
from itertools import product

import pytest
from support.meanings import MEANINGS
from support.story_reader import PREFACES, TABLE_OF, WRAPPERS, truth

from concretize.core.seeds import Rng
from concretize.puzzles.narrator.english import number
from concretize.puzzles.narrator.forms import Deck, forms


def each(*tables):
    chosen = [(kind.split(".")[0], form) for kind, group in forms(None).items() for form in group]
    return [pytest.param(table, form, id=form.text) for table, form in chosen if table in tables]


@pytest.mark.parametrize(("kind", "form"), each(*MEANINGS))
def test_a_logical_form_has_its_kinds_truth_table(kind, form):
    for values in product((False, True), repeat=3):
        slots = {name: f"@{value:d}" for name, value in zip("pqr", values, strict=True)}
        slots |= {f"not_{name}": f"@{not value:d}" for name, value in zip("pqr", values, strict=True)}
        sentence = form.fill({**slots, "plan": "PLAN"}).replace("Suppose", "suppose")
        assert truth(sentence) == MEANINGS[kind](*values)


@pytest.mark.parametrize(("kind", "form"), each("linear"))
def test_a_linear_form_compares_its_sum(kind, form):
    for x, y in product(range(6), repeat=2):
        slots = {
            "sum": f"#{x} minus twice #{y}",
            "steps": f"#{x}, subtract twice #{y}",
            "amount": "at most one",
        }
        slots |= {"tally": f"one for every #{x} and two for every #{y}"}
        slots |= {"larger": f"#{x}", "smaller": f"twice #{y}", "margin": "at most one"}
        assert truth(form.fill(slots)) == ((x + 2 * y if "tally" in form.slots else x - 2 * y) <= 1)


@pytest.mark.parametrize(("kind", "form"), each("modular"))
def test_a_modular_form_states_a_remainder(kind, form):
    left = 0 if "multiple" in form.slots else 2
    for x, y, size in product(range(5), range(5), (3, 5)):
        slots = {"sum": f"#{x} minus #{y}", "steps": f"#{x}, subtract #{y}", "size": f"#{size}"}
        slots |= {"left": number(left), "multiple": f"multiple of #{size}"}
        assert truth(form.fill(slots)) == ((x - y) % size == left)


@pytest.mark.parametrize(("kind", "form"), each("count", "score", "distinct"))
def test_a_form_with_a_list_counts_scores_or_compares_it(kind, form):
    for a, b, c in product((0, 1), repeat=3):
        items, holds = {
            "count": (f"@{a}; @{b}; @{c}", a + b + c >= 2),
            "score": (f"two if @{a}; one if @{b}; one if @{c}", 2 * a + b + c >= 2),
            "distinct": (f"#{a}; #{2 * b}; #{3 * c}", a + b + c >= 2),
        }[kind]
        assert truth(form.fill({"list": items, "amount": "at least two", "is": "are"}).lower()) == holds


def test_wrappers_and_prefaces_mean_what_the_narrator_takes_them_to():
    found = forms(None)
    for kind, keeps in (("clause.denied", False), ("clause.upheld", True)):
        assert {WRAPPERS[form.fill({"clause": ""}).strip()] for form in found[kind]} == {keeps}
    prefaces = found["preface.conditionals"] + found["preface.double-negation"]
    assert {form.fill({"rule": ""}) for form in prefaces} == set(PREFACES)


def test_no_table_is_written_for_a_sentence_that_has_no_form():
    assert len(TABLE_OF) == len(each(*MEANINGS))


def test_the_halves_have_every_kind_and_share_no_form():
    a, b = forms("a"), forms("b")
    assert a.keys() == b.keys()
    texts = [
        re.sub(r"\{\w+\}", "_", form.text) for half in (a, b) for group in half.values() for form in group
    ]
    assert len(set(texts)) == len(texts)


def test_there_are_enough_forms():
    assert len(forms(None)["pair"]) >= 20
    for half, kind in product("ab", ("fact", "triple", "branch", "same", "linear", "modular", "count")):
        assert len(forms(half)[kind]) >= 3


def test_only_the_conditional_forms_say_unless_or_only_if():
    for kind, group in forms(None).items():
        for form in group:
            assert bool(re.search("unless|only if", form.text)) == kind.endswith("conditionals"), form.text


def test_a_rule_with_either_says_whether_both_may_hold():
    for _, form in (param.values for param in each(*MEANINGS)):
        if re.search(r"\bor\b", form.text) and not form.text.startswith("unless"):
            assert re.search("both|(least|most|exactly|more than) one|one or more|stand or fall", form.text)


def test_a_deck_does_not_soon_repeat_itself():
    deck = Deck(forms("a"), Rng(0))
    drawn = [deck.draw("pair") for _ in range(200)]
    assert set(drawn) == set(forms("a")["pair"])
    assert all(len(set(drawn[start : start + 10])) == 10 for start in range(190))


@pytest.mark.parametrize(
    ("n", "words"), [(0, "zero"), (13, "thirteen"), (40, "forty"), (-21, "negative twenty-one"), (100, "100")]
)
def test_numbers(n, words):
    assert number(n) == words


def test_a_negation_can_go_in_front_of_a_clause_only_where_its_reach_is_plain():
    for _, form in (param.values for param in each(*MEANINGS)):
        for slot in form.closed:
            for rest in form.text.split(f"{{{slot}}}")[1:]:
                assert rest.startswith((".", ";", ":", ", then ")), form.text
