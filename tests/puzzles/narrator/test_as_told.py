"""The forms of a pair's sentences, and its code as told."""

import re
from pathlib import Path

import pytest
from support.stories import custom, generated, stated

from concretize.core.errors import InputError
from concretize.core.records import Origin
from concretize.core.seeds import Rng
from concretize.logic.printer import show
from concretize.logic.reader import read_code
from concretize.logic.terms import evaluate
from concretize.puzzles.narrator import ALL_WORDINGS, Style, code_as_told, forms_of, narrate, rules_as_told
from concretize.puzzles.narrator.forms import DATA

OWN = custom(
    *(
        "AtMost(p, q, r, 1)",
        "If(p, 2, 0) + If(q, 3, 0) != 2",
        "Xor(p, Xor(q, r))",
        "p != q",
        "If(Not(p), q, r)",
    ),
    *(
        "Distinct(x, y + 1, z)",
        "-x - y > -4",
        "p == And(q, x > 2)",
        "(1 - x) % 3 == 2",
        "Or(p, q, Not(r), s)",
    ),
)
SETS = {"sat": None, "int": None, "abelian": None, "sat3": "3x3", "zebra": "4x3"}


@pytest.mark.parametrize("family", [*SETS, "custom"])
def test_the_code_as_told_says_the_same_in_the_storys_order(family):
    rng = Rng(family)
    for template in generated(family, 8, SETS[family]) if family in SETS else [OWN] * 16:
        style = Style(tuple(rng.sample(ALL_WORDINGS, rng.below(6))), half=rng.choice(["a", "b", None]))
        pair = narrate(template, style, seed=rng.below(99), telling=rng.below(3))
        problem, told = read_code(pair.code), rules_as_told(pair)
        order = [span.constraint for span in pair.spans if span.kind != "range"]
        assert list(told)[-len(order) :] == order and sorted(told) == list(range(len(problem.constraints)))
        terms = read_code(code_as_told(pair)).constraints
        for _ in range(12):
            values = {
                n: rng.random() < 0.5 if sort == "bool" else rng.between(1, 4)
                for sort, n in problem.variables
            }
            assert [evaluate(t, values) for t in terms] == [
                evaluate(problem.constraints[i], values) for i in told
            ]
        assert [one.span for one in forms_of(pair)] == [span for span in pair.spans if span.kind == "rule"]


# With A and B for the clauses in the order of the sentence.
SPELLINGS = {
    "if A, then B.": ("Implies(A, B)", "implication"),
    "A if B.": ("Implies(B, A)", "implication"),
    "A only if B.": ("Implies(A, B)", "implication"),
    "only if A can it be that B.": ("Implies(B, A)", "implication"),
    "either A or B, or both.": ("Or(A, B)", "disjunction"),
    "A unless B, and possibly even then.": ("Or(A, B)", "disjunction"),
    "it cannot be both that A and that B.": ("Not(And(A, B))", "forbidden pair"),
    "it is false that A.": ("Not(A)", "single fact"),
    "it is not false that A.": ("Not(Not(A))", "single fact"),
    "if A and B, then C.": ("Implies(And(A, B), C)", "implication"),
    "if A, then B or C, or both.": ("Implies(A, Or(B, C))", "implication"),
    "exactly one of two things is true: A, or B.": ("Xor(A, B)", "exclusive or"),
    "A if and only if B.": ("A == B", "equivalence"),
}


def test_each_rule_is_spelt_as_its_sentence_has_it():
    template, seen = (
        custom(
            "Not(And(p, q))", "Or(p, q)", "Or(p, Not(q), r)", "p == q", "p", "Not(q)", bools="p q r", ints=""
        ),
        set(),
    )
    for seed in range(150):
        wordings = [(), ("conditionals",), ("double-negation",)][seed % 3]
        pair = narrate(template, Style(wordings, setting="farm", half="a"), seed=seed)
        negated = narrate(template, Style(("negated-definitions",), setting="farm"), seed=seed)
        clauses = {text[:-1].lower(): name for name, text in pair.definitions.items()}
        clauses |= {text[:-1].lower(): f"Not({name})" for name, text in negated.definitions.items()}
        clause, told = re.compile("|".join(map(re.escape, clauses))), rules_as_told(pair)
        for span, _, kind in forms_of(pair):
            text, letters = stated(pair)[span.constraint].lower(), iter("ABCD")
            named = dict(zip("ABCD", (clauses[words] for words in clause.findall(text)), strict=False))
            if (shape := clause.sub(lambda _, letters=letters: next(letters), text)) in SPELLINGS:
                code = re.sub(r"\b[ABC]\b", lambda letter, named=named: named[letter[0]], SPELLINGS[shape][0])
                assert (show(told[span.constraint]), kind) == (code, SPELLINGS[shape][1]), text
                seen.add(shape)
    assert seen == SPELLINGS.keys()


def test_a_form_has_one_id_in_every_story():
    shapes = {}
    for template in generated("sat", 30):
        pair = narrate(template)
        for span, form, _ in forms_of(pair):
            shapes.setdefault(form, []).append(pair.content[span.start : span.end].lower())
    assert len(shapes) > 28 and all("it cannot be both that" in text for text in shapes["pair-093f2d"])


def test_the_settings_file_is_not_needed(tmp_path):
    text = (DATA / "settings" / "zoo.toml").read_text(encoding="utf-8")
    Path(tmp_path / "mine.toml").write_text(
        re.sub(r'    \["(Finch|Dr|Marisol|the lemurs).*\n', "", text), "utf-8"
    )
    (template,) = generated("int", 1, "6i2b")
    pair = narrate(template, Style(settings=(tmp_path,), setting="mine"))
    (tmp_path / "mine.toml").unlink()
    assert len(forms_of(pair)) == len(stated(pair)) > 0


def test_it_cannot_be_had_for_another_writers_story_or_an_edited_one():
    first, second = (narrate(template) for template in generated("sat", 2))
    for change, message in (
        ({"made": None}, "the narrator did not write"),
        ({"made": Origin(writer="openai/x", seed=0)}, "the narrator did not write"),
        ({"content": second.content}, "was changed after"),
        ({"code": second.code}, "was changed after"),
    ):
        pair = first.model_copy(update=change)
        assert forms_of(pair) == []
        with pytest.raises(InputError, match=f"pair {first.id}: .*{message}"):
            code_as_told(pair)
