"""The code that a warm start teaches for a story, and shorter stories for the start of a curriculum."""

from collections.abc import Mapping

from concretize.core.errors import InputError
from concretize.core.records import Pair, Span
from concretize.core.seeds import Rng
from concretize.logic.printer import show, to_code
from concretize.logic.problem import Problem, ranges
from concretize.logic.reader import read_code
from concretize.logic.terms import Node, substituted
from concretize.puzzles.worked.restatement import keyword_of, rule_spans, rules_in_story_order


def target_code(pair: Pair, scaffold: bool, as_told: bool = False) -> str:
    """The code in the order of its story.

    With `scaffold`, the code is written so that each step of writing it is short.

    Each variable is held under a word of its definition, as in `goats = Bool('A1')`, which spares looking its
    name up, and each constraint follows a comment that repeats its sentence. With `as_told`, a forbidden pair
    is spelt as its sentence has it.
    """
    problem = read_code(pair.code)
    rules = rules_in_story_order(pair, problem)
    terms = [rule.term for rule in rules]
    if as_told:
        terms = [
            _as_told(term, rule.sentence, pair.definitions) for rule, term in zip(rules, terms, strict=True)
        ]
    if not scaffold:
        return to_code(Problem(problem.variables, tuple(terms)))
    held = {
        (sort, name): (sort, (keyword_of(name, pair.definitions) or "").lower() or name)
        for sort, name in problem.variables
    }
    lines = to_code(Problem((), ())).splitlines()
    lines += [f"{word} = {sort.capitalize()}('{name}')" for (sort, name), (_, word) in held.items()]
    for rule, term in zip(rules, terms, strict=True):
        lines += [f"# {rule.sentence}"] * bool(rule.sentence) + [
            f"solver.add({show(substituted(term, held))})"
        ]
    return "\n".join(lines)


def _as_told(term: Node, text: str, definitions: Mapping[str, str]) -> Node:
    """An equivalent of a forbidden pair that has `Not` on just the facts that the sentence denies."""
    parts = list(term[1][1:]) if term[0] == "not" and term[1][0] == "and" else []
    facts = [part[1] if part[0] == "not" else part for part in parts]
    if not text or len(facts) != 2 or any(fact[0] != "bool" for fact in facts):
        return term
    first, second = (
        fact if definitions.get(fact[1], "").lower().rstrip(".") in text.lower() else ("not", fact)
        for fact in facts
    )
    spellings: dict[tuple[bool, bool], Node] = {
        (True, True): term,
        (True, False): ("implies", first, second),
        (False, True): ("implies", second, first),
        (False, False): ("or", first, second),
    }
    return spellings[first == parts[0], second == parts[1]]


def shortened(pair: Pair, most: int, rng: Rng) -> Pair:
    """The story cut down to its variables and at most `most` of its rules, with the code to match."""
    spans = rule_spans(pair)
    if not spans:
        raise InputError(
            f"pair {pair.id}: does not say where its rules stand; remove 'constraints' from the stage"
        )
    problem = read_code(pair.code)
    count = min(len(spans), rng.between((most + 1) // 2, most))
    kept = sorted(rng.sample(spans, count), key=lambda span: span.start)
    terms = list(problem.constraints[: len(ranges(problem))])
    introductions = sorted({(span.start, span.end) for span in pair.spans if span.kind == "range"})
    content = " ".join(pair.content[start:end] for start, end in introductions) + "\n"
    new_spans: list[Span] = []
    for span in kept:
        text = pair.content[span.start : span.end]
        content += " " if new_spans else "\n"
        new_spans.append(
            Span(kind=span.kind, start=len(content), end=len(content) + len(text), constraint=len(terms))
        )
        content += text[:1].upper() + text[1:]
        terms.append(problem.constraints[span.constraint or 0])
    code = to_code(Problem(problem.variables, tuple(terms)))
    return pair.model_copy(update={"code": code, "content": content, "spans": tuple(new_spans)})
