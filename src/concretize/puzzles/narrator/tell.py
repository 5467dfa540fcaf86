"""From a template to a pair.

Each decision has a random stream of its own, seeded by the code, the seed and the telling and never by the
wordings. So two styles tell a template in the same setting, with the same facts and sentences, and differ only
where their wordings do.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from concretize.core.errors import InputError
from concretize.core.records import Origin, Pair, Template
from concretize.core.seeds import Rng, digest
from concretize.logic.printer import show
from concretize.logic.problem import Problem, ranges
from concretize.logic.reader import Unreadable, read_code
from concretize.puzzles.narrator.cast import Cast, cast_facts, cast_numbers, definition
from concretize.puzzles.narrator.context import Context
from concretize.puzzles.narrator.forms import forms
from concretize.puzzles.narrator.introduction import Introduction
from concretize.puzzles.narrator.lexicon import compose_setting
from concretize.puzzles.narrator.literals import Untellable
from concretize.puzzles.narrator.rules import rules
from concretize.puzzles.narrator.segments import assemble
from concretize.puzzles.narrator.sentences import CONDITIONAL_KINDS, SentenceWriter
from concretize.puzzles.narrator.settings import Setting, allowed
from concretize.puzzles.narrator.story import StoryLayout, Told
from concretize.puzzles.narrator.style import Style
from concretize.puzzles.narrator.typos import with_typos
from concretize.puzzles.narrator.varied import VariedLayout, VariedWriter, choose_grammar

_PLAIN = Style()
# A template may be a pair that is told again. Its other fields, a user's own included, are kept.
_OF_A_TELLING = ("content", "definitions", "template_id", "made", "difficulty", "spans")


def narrate(template: Template, style: Style = _PLAIN, *, seed: int = 0, telling: int = 0) -> Pair:
    """Tell `template` as a story. Successive tellings take different settings until all have been used.

    Raises `InputError`, naming the constraint, if one has no unambiguous telling.
    """
    try:
        return _narrate(template, read_code(template.code), style, seed, telling)
    except Unreadable as error:
        raise InputError(f"template {template.id}, line {error.line}: {error.reason}") from None
    except Untellable as error:
        raise InputError(f"template {template.id}: {error}") from None


def _narrate(template: Template, problem: Problem, style: Style, seed: int, telling: int) -> Pair:
    key = digest("narrator", template.code, seed)
    stream = partial(Rng, key, telling)
    register, grammar = (
        choose_grammar(style, stream("grammar")) if "varied" in style.wordings else (None, None)
    )
    if grammar and not (style.setting or style.settings):
        facts = sum(sort == "bool" for sort, _ in problem.variables)
        setting = compose_setting(grammar, facts, facts < len(problem.variables), stream("setting"))
    else:
        setting = _setting(problem, style, Rng(key), telling)
    bounds = ranges(problem)
    cast = Cast(
        cast_facts(problem, setting, stream("facts")),
        cast_numbers(problem, bounds, setting, forms(style.half)["player"], stream("numbers")),
        negated="negated-definitions" in style.wordings,
    )
    context = Context(setting, cast, bounds, style, stream, grammar)
    definitions = {name: definition(name, cast, bounds) for _, name in problem.variables}
    layout = VariedLayout(context, register) if register else StoryLayout(context)
    story = layout.story(Introduction(context).paragraphs(problem), _told(problem, context))
    if "typos" in style.wordings:
        story = with_typos(story, context, definitions.values())
    content, spans = assemble(story)
    made = Origin(
        writer="narrator",
        seed=seed,
        telling=telling,
        setting=setting.name,
        half=style.half,
        wordings=style.wordings,
    )
    own = {key: value for key, value in template if key not in _OF_A_TELLING}
    return Pair(
        **own, content=content, definitions=definitions, template_id=template.id, made=made, spans=spans
    )


def _setting(problem: Problem, style: Style, rng: Rng, telling: int) -> Setting:
    candidates = allowed(style)
    needed = sum(sort == "bool" for sort, _ in problem.variables)
    fitting = [setting for setting in candidates if setting.numbered or needed <= len(setting.facts)]
    if not fitting:
        raise Untellable(
            f"it has more Booleans than the setting {candidates[0].name!r} has facts "
            f"({len(candidates[0].facts)}); add facts to the setting, or a 'numbered' one"
        )
    return rng.shuffled(fitting)[telling % len(fitting)]


def _told(problem: Problem, context: Context) -> list[Told]:
    """The constraints that follow the ranges."""
    stated = {}
    for index in range(len(context.bounds), len(problem.constraints)):
        with _blaming(problem, index):
            if found := rules(problem.constraints[index]):
                stated[index] = found
    branching = {index for index in stated if any(rule.kind in CONDITIONAL_KINDS for rule in stated[index])}
    writer = (VariedWriter if context.grammar else SentenceWriter)(context, bool(branching))
    told = []
    for index, found in stated.items():
        term = problem.constraints[index]
        with _blaming(problem, index):
            told.append(Told(index, term, writer.write(term, found), index in branching))
    return told


@contextmanager
def _blaming(problem: Problem, index: int) -> Iterator[None]:
    try:
        yield
    except Untellable as error:
        code = show(problem.constraints[index])
        code = code if len(code) <= 200 else f"{code[:200]}..."
        raise Untellable(
            f"the narrator cannot tell constraint {index + 1}, {code}, because {error}; "
            "split it into simpler constraints, or build with a translator"
        ) from None
