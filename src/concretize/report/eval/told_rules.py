"""The rules of a pair as its story tells them: each one's sentence, form and kind."""

from dataclasses import dataclass

from concretize.core.records import Pair
from concretize.logic.matching.canonical import line_of
from concretize.logic.printer import show
from concretize.logic.problem import ranges
from concretize.logic.reader import Unreadable
from concretize.logic.reader.line_cache import read_program
from concretize.logic.terms import Node
from concretize.puzzles.narrator import forms_of

# The kinds of rule by their operator, for stories whose sentences are not known.
_KINDS = {
    "bool": "single fact",
    "and": "conjunction",
    "or": "disjunction",
    "implies": "implication",
    "xor": "exclusive or",
    "if": "if-then-else",
    "distinct": "all different",
    **dict.fromkeys(["==", "!="], "equality"),
    **dict.fromkeys(["<", "<=", ">", ">="], "comparison"),
    **dict.fromkeys(["atmost", "atleast", "exactly"], "count"),
}


@dataclass(frozen=True)
class StoryRule:
    """One telling of a constraint. `sentence` and `form` are known only if the narrator wrote the story.

    `line` is the constraint as a result's `missing` spells it. `operator` is its outermost one other than `not`.
    """

    constraint: int
    code: str
    line: str
    operator: str
    kind: str
    form: str | None
    sentence: str | None


def told_rules(pair: Pair) -> list[StoryRule]:
    """The narrator's rules in prose or, for any other story, every constraint but the ranges."""
    try:
        program = read_program(pair.code)
    except Unreadable:
        return []

    def rule(index: int, kind: str, form: str | None = None, sentence: str | None = None) -> StoryRule:
        stated = program.stated[index]
        return StoryRule(
            index, show(stated.term), line_of(stated), _operator(stated.term), kind, form, sentence
        )

    if pair.made and pair.made.writer == "narrator":
        return [
            rule(span.constraint, kind, form, pair.content[span.start : span.end])
            for span, form, kind in forms_of(pair)
            if span.constraint is not None and span.constraint < len(program.stated)
        ]
    first = len(ranges(program.problem()))
    return [rule(index, _kind(program.stated[index].term)) for index in range(first, len(program.stated))]


def _operator(term: Node) -> str:
    return _operator(term[1]) if term[0] == "not" else term[0]


def _kind(term: Node) -> str:
    kind = _KINDS.get(_operator(term), "other")
    return f"negated {kind}" if term[0] == "not" and kind != "single fact" else kind
