"""A model that misreads one sentence form, graded by the real methods."""

from collections import Counter
from itertools import product

import pytest
from support.saved_runs import only, results, save

from concretize import generate, write_report
from concretize.core.records import Result
from concretize.logic.printer import show
from concretize.logic.problem import violated
from concretize.logic.reader import read_code
from concretize.puzzles.methods import METHODS
from concretize.puzzles.narrator import forms_of, narrate
from concretize.puzzles.parse_story import answer_text, code_text
from concretize.report.eval.misread import MisreadExample


def misreading(pair, planted):
    """The answer that breaks the planted sentence and least else, and code that has it negated."""
    rule = next((rule for rule in forms_of(pair) if rule.form == planted), None)
    if rule is None:
        return pair.solution, pair.code
    problem, index = read_code(pair.code), rule.span.constraint
    answers = (dict(zip(pair.solution, values, strict=True)) for values in product([False, True], repeat=4))
    answer = min(answers, key=lambda one: (index not in (broken := violated(problem, one)), len(broken)))
    line = show(problem.constraints[index])
    return answer, pair.code.replace(line, f"Not({line})")


@pytest.mark.usefixtures("undrawn")
def test_a_planted_form_is_ranked_first(tmp_path):
    pairs = [narrate(template) for template in generate("sat", "2x2", 80)]
    assert not any(span.form for pair in pairs for span in pair.spans)  # as in the first release
    ((planted, _),) = Counter(rule.form for pair in pairs for rule in forms_of(pair)).most_common(3)[2:]
    rows = []
    for pair in pairs:
        answer, code = misreading(pair, planted)
        replies = {
            "formal": answer_text(pair.solution),
            "natural": answer_text(answer),
            "z3": code_text(code),
        }
        for method, reply in replies.items():
            call = {"id": pair.id, "model": "m", "method": method, "sample": 0, "reply": reply}
            rows.append(Result(**call, **METHODS[method].score(pair, reply)))
    report = write_report(save(tmp_path, rows, pairs))
    occurrences = [(pair, rule) for pair in pairs for rule in forms_of(pair) if rule.form == planted]
    for evidence, as_code in [("answer", 0), ("code", None)]:
        ranked = [row for row in report.summary["misread"] if row["evidence"] == evidence]
        top, *others = [row for row in ranked if row["by"] == "form"]
        assert (top["name"], top["occurs"], top["as_code"]) == (planted, len(occurrences), as_code)
        assert top["rate"]["low"] > 2 * top["overall"] and all(
            r["rate"]["low"] < r["overall"] for r in others
        )
        assert top["stands_out"] and not any(row["stands_out"] for row in others)
        assert top["example"]["sentence"] in {p.content[r.span.start : r.span.end] for p, r in occurrences}
        assert only(ranked, by="kind", name=occurrences[0][1].kind)["misread"] >= top["misread"]
    assert "Judging by its answers, m misreads sentences like this one" in report.terminal
    assert "Misread sentences" in report.page.read_text(encoding="utf-8")
    assert planted in (tmp_path / "misread.csv").read_text(encoding="utf-8").splitlines()[1]


@pytest.mark.parametrize(("slips_by", "flagged"), [(["natural"], True), (["formal", "natural"], False)])
def test_rules_that_are_broken_as_code_too_do_not_stand_out(tmp_path, summarise, slips_by, flagged):
    """A slip in a Boolean breaks the if-then-else rules and never their peers, the sums."""
    pairs = [narrate(template) for template in generate("abelian", n=20)]
    rows = []
    for pair, method in product(pairs, ["formal", "natural"]):
        reply = answer_text(pair.solution | ({"b1": not pair.solution["b1"]} if method in slips_by else {}))
        call = {"id": pair.id, "model": "m", "method": method, "sample": 0, "reply": reply}
        rows.append(Result(**call, **METHODS[method].score(pair, reply)))
    found = summarise(save(tmp_path, rows, pairs))["misread"]
    assert only(found, by="kind", name="if-then-else")["stands_out"] == flagged


@pytest.mark.parametrize(
    ("words", "quoted"),
    [("if Al sings, Bo does", "If Al sings, Bo does."), ("Al sings.", "Al sings."), (None, "Not(A1)")],
)
def test_an_example_is_quoted_as_a_whole_sentence(words, quoted):
    assert MisreadExample("id", "natural", 0, words, "Not(A1)").quoted == f"\u201c{quoted}\u201d"


def test_stories_with_no_known_sentences_are_ranked_by_kind_of_rule(tmp_path, summarise):
    summary = summarise(save(tmp_path, results("natural", "1100")))
    top, *others = summary["misread"]
    assert (top["by"], top["name"], top["misread"], top["occurs"]) == ("kind", "single fact", 2, 4)
    assert (top["example"]["sentence"], top["example"]["constraint"]) == (None, "Not(b3)")
    assert {(row["name"], row["misread"]) for row in others} == {("equality", 0), ("conjunction", 0)}
