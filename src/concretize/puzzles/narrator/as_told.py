"""What the sentences of a narrated pair are: their forms, and the code that spells them as they are told.

A pair does not store this. The choice of forms is replayed from the pair's code and `made`. It depends on no
word of the setting or vocabulary, so their files are not needed, and the result is checked against the story.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from typing import NamedTuple

from concretize.core.errors import InputError
from concretize.core.records import Pair, Span
from concretize.core.seeds import Rng
from concretize.logic.printer import to_code
from concretize.logic.problem import Problem, ranges
from concretize.logic.reader import Unreadable, read_code
from concretize.logic.terms import Node, Term
from concretize.puzzles.narrator.cast import Cast, FactWords, Noun, cast_grid
from concretize.puzzles.narrator.clauses import Voice
from concretize.puzzles.narrator.context import Context
from concretize.puzzles.narrator.grid import GridShape, grid_shape
from concretize.puzzles.narrator.literals import Clue, Equality, Fact, Literal, Sum, SumComparison, Untellable
from concretize.puzzles.narrator.rules import Rule
from concretize.puzzles.narrator.sentences import WHOLE, RuleSentence, literal_in
from concretize.puzzles.narrator.settings import grid_settings
from concretize.puzzles.narrator.streams import Streams
from concretize.puzzles.narrator.style import Style
from concretize.puzzles.narrator.tell import write_rules
from concretize.puzzles.narrator.varied import choose_grammar

_QUANTITY = re.compile(r"The number of .+ that .+ \(\d+ to \d+\)\.")
_KINDS = {
    "fact": "single fact",
    "branch": "if-then-else",
    "linear": "sum",
    "modular": "remainder",
    "count": "count",
    "score": "weighted count",
    "distinct": "all different",
}
_CLUES = {"same": "identity", "at": "place", "before": "order", "just_before": "order", "beside": "adjacency"}
_COUNTS = {"<=": "atmost", ">=": "atleast", "==": "exactly"}


class SpanForm(NamedTuple):
    """How one rule is told.

    `form` is the id of its sentence form. Under `varied` that is the frame, which many constructions share, and
    the span has the construction's id. `kind` is the logical form in plain words, such as "implication".
    """

    span: Span
    form: str
    kind: str


def forms_of(pair: Pair) -> list[SpanForm]:
    """One entry for each rule told in prose. There are none if the narrator did not write the story."""
    try:
        _, sentences = _replayed(pair)
    except InputError:
        return []
    found = []
    for span in _rule_spans(pair):
        if told := sentences.get(span.constraint or 0):
            kind = _kind(told[0]) if len(told) == 1 else "several sentences"
            found.append(SpanForm(span, "+".join(sentence.form.id for sentence in told), kind))
        else:
            found.append(SpanForm(span, "attribute", _KINDS["distinct"]))
    return found


def rules_as_told(pair: Pair) -> dict[int, Node]:
    """Each constraint by its index, spelt as its sentences have it and in the story's order.

    Ranges come first. Raises `InputError` if the narrator did not write the story.
    """
    problem, sentences = _replayed(pair)
    stated = sorted((span for span in pair.spans if span.kind != "range"), key=lambda span: span.start)
    indices = [span.constraint or 0 for span in stated]
    terms = {index: term for index, term in enumerate(problem.constraints) if index not in indices}
    negated = pair.made is not None and "negated-definitions" in pair.made.wordings
    voice = Voice(_stand_in(pair, problem, None, negated))
    for span, index in zip(stated, indices, strict=True):
        told = sentences.get(index, ()) if span.kind == "rule" else ()
        terms[index] = (
            _joined("and", [_spelt(one, voice) for one in told]) if told else problem.constraints[index]
        )
    return terms


def code_as_told(pair: Pair) -> str:
    """The pair's code with each constraint spelt as the story tells it: `Implies` for "if", `Or` for "or".

    Raises `InputError` if the narrator did not write the story.
    """
    terms = rules_as_told(pair)
    return to_code(replace(read_code(pair.code), constraints=tuple(terms.values())))


def _rule_spans(pair: Pair) -> list[Span]:
    return [span for span in pair.spans if span.kind == "rule"]


def _replayed(pair: Pair) -> tuple[Problem, dict[int, Sequence[RuleSentence]]]:
    made = pair.made
    if made is None or made.writer != "narrator" or made.seed is None:
        raise InputError(
            f"pair {pair.id}: the narrator did not write its story, so the logical form of its sentences is not "
            "known; use pairs that were built without a translator"
        )
    try:
        problem = read_code(pair.code)
        bounds = ranges(problem)
        style = Style(made.wordings, half=made.half)  # type: ignore[arg-type]
        stream = Streams(pair.code, made.seed, made.telling)
        _, grammar = choose_grammar(style, stream)
        for shape in dict.fromkeys([None, grid_shape(problem, bounds)]):
            cast = _stand_in(pair, problem, shape, "negated-definitions" in made.wordings)
            context = Context(problem, grid_settings()[0], cast, bounds, style, stream, grammar)
            sentences = {told.constraint: told.sentences for told in write_rules(context)}
            spans = [
                span for span in _rule_spans(pair) if not (shape and span.constraint in shape.attributes)
            ]
            stated = {span.constraint for span in pair.spans if span.kind != "range"}
            if stated >= sentences.keys() and all(
                _agrees(pair, span, sentences.get(span.constraint or 0)) for span in spans
            ):
                return problem, sentences
    except (Unreadable, Untellable):
        pass
    raise InputError(
        f"pair {pair.id}: its story or code was changed after the narrator wrote it; build it again"
    )


def _stand_in(pair: Pair, problem: Problem, shape: GridShape | None, negated: bool) -> Cast:
    """Placeholder words for the variables, with which the writer picks the same forms as for the real story.

    Of the real words, only whether a number is a quantity affects that choice.
    """
    if shape and (grid := grid_settings()[0].grid) and shape.places <= 6 >= len(shape.attributes):
        return cast_grid(grid, shape, negated, Rng())
    counted = pair.made is not None and not pair.made.vocabulary
    facts, nouns = {}, {}
    for sort, name in problem.variables:
        if sort == "bool":
            facts[name] = (FactWords(name, name),) * 2
        else:
            quantity = counted and _QUANTITY.fullmatch(pair.definitions.get(name, ""))
            nouns[name] = (Noun("quantity" if quantity else "named", name),) * 2
    return Cast(
        facts, nouns, negated, {value: value for enum in problem.enumerations for value in enum.values}
    )


def _agrees(pair: Pair, span: Span, sentences: Sequence[RuleSentence] | None) -> bool:
    if not sentences:
        return False
    if span.form:
        return re.sub(r"/\w+", "", span.form) == "+".join(sentence.form.id for sentence in sentences)
    words = iter(re.findall(r"\w+", pair.content[span.start : span.end].lower()))
    fixed = re.sub(r"\{\w+\}", " ", " ".join(sentence.form.text for sentence in sentences))
    return all(word in words for word in re.findall(r"\w+", fixed.lower()))


def _kind(sentence: RuleSentence) -> str:
    rule = sentence.rule
    if rule.kind == "fact" and isinstance(clue := rule.literals[0], Clue):
        return _CLUES[clue.relation] if clue.holds else f"negated {_CLUES[clue.relation]}"
    if rule.kind == "same":
        return "exclusive or" if _is_exclusive(sentence) else "equivalence"
    if rule.kind in _KINDS:
        return _KINDS[rule.kind]
    conditions, options = _sides(sentence)
    if conditions and options:
        return "implication"
    return "disjunction" if options else f"forbidden {rule.kind}"


def _slots(sentence: RuleSentence) -> list[str]:
    return [slot for slot in sentence.form.mentions if slot != "plan"]


def _sides(sentence: RuleSentence) -> tuple[list[str], list[str]]:
    """A clause's slots as conditions and options: if all the conditions hold, one of the options does."""
    negative_is_option = sentence.rule.kind == "pair"
    options = [slot for slot in _slots(sentence) if slot.startswith("not_") == negative_is_option]
    return [slot for slot in _slots(sentence) if slot not in options], options


def _is_exclusive(sentence: RuleSentence) -> bool:
    return _slots(sentence) == ["p", "not_q"]


def _spelt(sentence: RuleSentence, voice: Voice) -> Node:
    rule = sentence.rule

    def slot(name: str) -> Node:
        literal = literal_in(name, rule)
        if name != sentence.doubled:
            return _literal(literal)
        return ("not", _literal(~literal) if voice.negative(~literal) else ("not", _literal(literal)))

    if rule.kind in ("pair", "triple"):
        conditions, options = ([slot(name) for name in side] for side in _sides(sentence))
        term = _joined("or", options) if options else ("not", ("and", *conditions))
        term = ("implies", _joined("and", conditions), term) if conditions and options else term
    elif rule.kind == "branch":
        term = ("if", slot("p"), slot("q"), slot("r"))
    elif rule.kind == "same":
        term = ("xor", slot("p"), slot("not_q")) if _is_exclusive(sentence) else ("==", slot("p"), slot("q"))
    elif rule.kind == "distinct":
        term = ("distinct", *map(_sum, rule.sums))
    else:
        term = _counted(rule) if rule.kind in ("count", "score") else slot("p")
    return ("not", ("not", term)) if sentence.doubled == WHOLE else term


def _joined(op: str, terms: Sequence[Node]) -> Node:
    return terms[0] if len(terms) == 1 else (op, *terms)


def _counted(rule: Rule) -> Node:
    terms = [_literal(literal) for literal in rule.literals]
    terms += [_joined("and", list(map(_literal, case))) for case in rule.cases]
    if rule.op == "%":
        return reduce(lambda left, right: ("xor", left, right), terms)
    if rule.kind == "count" and rule.op in _COUNTS and rule.bound >= 0:
        return (_COUNTS[rule.op], rule.bound, *terms)
    weights = rule.weights or [1] * len(terms)
    return (rule.op, ("+", *(("if", term, k, 0) for term, k in zip(terms, weights, strict=True))), rule.bound)


def _literal(literal: Literal) -> Node:
    match literal:
        case Fact(name, value):
            return ("bool", name) if value else ("not", ("bool", name))
        case Equality(left, right, holds):
            return ("==" if holds else "!=", left, right)
        case SumComparison(left, op, right):
            return (op, _sum(left), _sum(right))
    a, b = ("int", literal.a), ("int", literal.b) if isinstance(literal.b, str) else literal.b
    if literal.relation == "before":
        return ("<" if literal.holds else ">=", a, b)
    sides = {"just_before": (("+", a, 1), b), "beside": (("abs", ("-", a, b)), 1)}
    return ("==" if literal.holds else "!=", *sides.get(literal.relation, (a, b)))


def _sum(total: Sum) -> Term:
    """What is added comes first, as in the story."""
    parts: list[tuple[int, Term]] = [(k, t if abs(k) == 1 else ("*", abs(k), t)) for k, t in total.terms]
    if total.constant or not parts:
        parts.append((total.constant, abs(total.constant)))
    (sign, term), *rest = sorted(parts, key=lambda part: part[0] < 0)
    if sign < 0:
        term = -term if isinstance(term, int) else ("neg", term)
    for sign, part in rest:
        term = ("-" if sign < 0 else "+", term, part)
    return term
