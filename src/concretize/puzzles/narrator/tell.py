"""From a template to a pair."""

from collections.abc import Iterable
from typing import Any

from concretize.core.errors import InputError
from concretize.core.records import Pair, Template
from concretize.logic.families import FAMILIES
from concretize.logic.printer import show
from concretize.logic.problem import Problem, ranges
from concretize.logic.reader import Unreadable, read_code
from concretize.logic.terms import Node
from concretize.puzzles.narrator.cast import cast_grid, cast_setting, definition
from concretize.puzzles.narrator.context import Context
from concretize.puzzles.narrator.grammar import Grammar
from concretize.puzzles.narrator.grid import GridShape, fits, grid_shape
from concretize.puzzles.narrator.introduction import Introduction
from concretize.puzzles.narrator.lexicon import compose_setting
from concretize.puzzles.narrator.literals import Untellable
from concretize.puzzles.narrator.plain import plain_story
from concretize.puzzles.narrator.rules import Rule, rules
from concretize.puzzles.narrator.segments import Passage, assemble
from concretize.puzzles.narrator.sentences import CONDITIONAL_KINDS, SentenceWriter
from concretize.puzzles.narrator.settings import Setting, allowed, with_facts
from concretize.puzzles.narrator.story import StoryLayout, Told
from concretize.puzzles.narrator.streams import Streams
from concretize.puzzles.narrator.style import Style
from concretize.puzzles.narrator.typos import with_typos
from concretize.puzzles.narrator.varied import Register, VariedLayout, VariedWriter, choose_grammar
from concretize.puzzles.narrator.vocabulary import read_vocabulary
from concretize.puzzles.narrator.wordings import ALL_WORDINGS

_PLAIN = Style()
# A template may be a pair that is told again. Its other fields, a user's own included, are kept.
_OF_A_TELLING = ("content", "definitions", "template_id", "made", "difficulty", "spans")
# A setting's own lead and closing take for granted that there is exactly one solution.
_OPEN_ENDED = {
    "lead": "The rules that follow may leave several possibilities open, or may contradict one another.",
    "closing": "Give any {plan} that fits all of the rules, or say that there is no solution.",
}


def narrate(template: Template, style: Style = _PLAIN, *, seed: int = 0, telling: int = 0) -> Pair:
    """Tell `template` as a story. Successive tellings take different settings until all have been used.

    Raises `InputError`, naming the constraint, if one has no unambiguous telling.
    """
    own = {key: value for key, value in template if key not in _OF_A_TELLING}
    return Pair(**own, **_telling(template, style, seed, telling))


def narrate_row(
    template: Template, style: Style = _PLAIN, *, seed: int = 0, telling: int = 0
) -> dict[str, Any]:
    """`narrate(...).row()`, without the cost of building the records."""
    if template.model_extra or type(template) is not Template:
        return narrate(template, style, seed=seed, telling=telling).row()
    return template.row() | _telling(template, style, seed, telling)


def _telling(template: Template, style: Style, seed: int, telling: int) -> dict[str, Any]:
    """The fields that a telling adds to a template, as they stand in a row."""
    try:
        return _story(template, read_code(template.code), style, seed, telling)
    except Unreadable as error:
        raise InputError(f"template {template.id}, line {error.line}: {error.reason}") from None
    except Untellable as error:
        raise InputError(f"template {template.id}: {error}") from None


def _story(template: Template, problem: Problem, style: Style, seed: int, telling: int) -> dict[str, Any]:
    stream = Streams(template.code, seed, telling)
    register, grammar = choose_grammar(style, stream)
    context = _context(template, problem, style, stream, grammar)
    definitions = {
        name: definition(name, context.cast, problem, context.bounds) for _, name in problem.variables
    }
    content, spans = plain_story(context) or assemble(_worded(context, register, definitions.values()))
    made = {
        "writer": "narrator",
        "seed": seed,
        "telling": telling,
        "setting": None if style.vocabulary else context.setting.name,
        "half": style.half,
        "wordings": list(style.wordings),
        "vocabulary": style.vocabulary.name if style.vocabulary else None,
    }
    return {
        "content": content,
        "definitions": definitions,
        "template_id": template.id,
        "made": {field: value for field, value in made.items() if value is not None},
        "spans": spans,
    }


def _worded(context: Context, register: Register, definitions: Iterable[str]) -> Passage:
    layout = VariedLayout(context, register) if context.grammar else StoryLayout(context)
    story = layout.story(Introduction(context).paragraphs(context.problem), write_rules(context))
    if "typos" in context.style.wordings:
        story = with_typos(story, context, definitions)
    for name in context.style.wordings:
        if reword := ALL_WORDINGS[name].reword:
            rng = context.stream(name)
            story = [one if one.kind == "symbols" else one.reworded(reword(one, rng)) for one in story]
    return story


def _context(
    template: Template, problem: Problem, style: Style, stream: Streams, grammar: Grammar | None
) -> Context:
    bounds, negated = ranges(problem), "negated-definitions" in style.wordings
    own_words: set[str] = set()
    if style.vocabulary:
        vocabulary = read_vocabulary(style.vocabulary)
        setting, own_words = vocabulary.setting(), vocabulary.model_fields_set
        cast = vocabulary.cast_for(problem, getattr(template, "original_names", None) or {}, negated)
    else:
        # A user's own template of this shape is about something else than seats or shifts.
        shape = grid_shape(problem, bounds) if template.family in FAMILIES else None
        setting = _setting(problem, shape, style, stream, grammar)
        if shape and setting.grid and fits(setting.grid, shape):
            cast = cast_grid(setting.grid, shape, negated, stream("grid"))
        else:
            cast = cast_setting(problem, bounds, setting, style, stream)
    if template.any_solution:
        texts = {field: text.format(plan=setting.plan) for field, text in _OPEN_ENDED.items()}
        setting = setting.model_copy(update={field: texts[field] for field in texts.keys() - own_words})
    return Context(problem, setting, cast, bounds, style, stream, grammar)


def _setting(
    problem: Problem, shape: GridShape | None, style: Style, stream: Streams, grammar: Grammar | None
) -> Setting:
    needed = [sort for sort, _ in problem.variables].count("bool")
    fitting = [setting for setting in allowed(style) if fits(setting.grid, shape)] if shape else []
    if not fitting and grammar and not (style.setting or style.settings):
        return compose_setting(grammar, needed, needed < len(problem.variables), stream("setting"))
    fitting = fitting or with_facts(style, needed)
    if fitting:
        return stream.shared().sample(fitting, stream.telling % len(fitting) + 1)[-1]
    candidates = allowed(style)
    if not candidates[0].facts:
        raise Untellable(
            f"it is no grid puzzle that the setting {candidates[0].name!r} can tell; choose another"
        )
    raise Untellable(
        f"it has more Booleans than the setting {candidates[0].name!r} has facts "
        f"({len(candidates[0].facts)}); add facts to the setting, or a 'numbered' one"
    )


def write_rules(context: Context) -> list[Told]:
    """The sentences of the constraints that the introduction does not state."""
    terms, index = context.problem.constraints, 0
    stated: dict[int, tuple[Rule, ...]] = {}
    try:
        if grid := context.cast.grid:
            stated = {index: (Rule("fact", (clue,)),) for index, clue in grid.shape.clues.items()}
        else:
            for index in range(len(context.bounds), len(terms)):
                if found := rules(terms[index]):
                    stated[index] = found
        branching = any(rule.kind in CONDITIONAL_KINDS for found in stated.values() for rule in found)
        writer = (VariedWriter if context.grammar else SentenceWriter)(context, branching)
        told = []
        for index, found in stated.items():
            told.append(Told(index, terms[index], writer.write(terms[index], found)))
    except Untellable as error:
        raise _naming(index, terms[index], error) from None
    return told


def _naming(index: int, term: Node, error: Untellable) -> Untellable:
    code = show(term)
    code = code if len(code) <= 200 else f"{code[:200]}..."
    return Untellable(
        f"the narrator cannot tell constraint {index + 1}, {code}, because {error}; "
        "split it into simpler constraints, or build with a translator"
    )
