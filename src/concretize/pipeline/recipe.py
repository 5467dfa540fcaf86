"""Everything that says how one set of pairs is built, checked before any work starts."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

from concretize.core.errors import InputError
from concretize.core.files import read_text
from concretize.core.options import checked, declared, listed, only
from concretize.core.records import Template
from concretize.core.seeds import digest
from concretize.core.template_options import TemplateOptions
from concretize.core.validation import validated
from concretize.data.templates import read_templates
from concretize.logic.generate import Spec, take, templates
from concretize.logic.names import telling_names
from concretize.logic.reader import read_code
from concretize.models.address import without_place
from concretize.models.settings import Model, as_model
from concretize.pipeline.difficulty import HardnessRule
from concretize.pipeline.options import NarratorOptions, OwnLogicOptions, RecipeOptions, SolverOptions
from concretize.puzzles.narrator import ALL_WORDINGS, Style, narrate
from concretize.puzzles.narrator.settings import allowed
from concretize.puzzles.narrator.vocabulary import read_vocabulary
from concretize.runs.shards import Shard

DEFAULT_N = 100
RANDOM = "random"
TEMPERATURES = {"translator": 1.0, "back_translator": 0.0, "solver": 1.0, "auditor": 0.0}

_OPTIONS = declared(RecipeOptions)
# An option that would be ignored is refused.
_NEEDS = {
    "solver": tuple(declared(SolverOptions)),
    "translator": ("backgrounds", "allow_symbols"),
    "templates": tuple(declared(OwnLogicOptions)),
}
_EXCLUDES = {
    "templates": tuple(declared(TemplateOptions)),
    "translator": (*declared(NarratorOptions), "search"),
    "all_rollouts": ("risk",),
}
# With any of these, a user wants new stories for the rows of a file.
_RETELLING = ("translator", "tellings", "search", "neutral_names", *declared(NarratorOptions))


def read_wordings(given: Any) -> tuple[str, ...]:
    """The wordings named, in the narrator's order."""
    names = listed(given)
    if unknown := [name for name in names if name not in (*ALL_WORDINGS, RANDOM)]:
        raise InputError(
            f"{unknown[0]!r} is not a wording; choose from {', '.join(ALL_WORDINGS)} or {RANDOM}"
        )
    return tuple(name for name in (*ALL_WORDINGS, RANDOM) if name in names)


def _has_story(template: Template) -> bool:
    return bool(getattr(template, "content", None))


def _role(given: Any, role: str) -> Model | None:
    model = validated(Model, given, f"the {role}") if isinstance(given, dict) else given
    return as_model(model, temperature=TEMPERATURES[role]) if model else None


class Recipe:
    """The checked options of one set.

    `options` has every option, and `changed` those that differ from their defaults.
    """

    def __init__(self, given: Mapping[str, Any], command: str = "build") -> None:
        self.options = options = checked(RecipeOptions, given, command)
        self.seed, self.tellings, self.n = options["seed"], options["tellings"], options["n"]
        self.templates = Path(options["templates"]) if options["templates"] else None
        self.wordings = options["wordings"] = read_wordings(options["wordings"])
        files = options["settings"]
        self.settings = tuple(map(Path, [files] if isinstance(files, str | PathLike) else files))
        options["settings"] = self.settings
        self.changed = {name: value for name, value in options.items() if value != _OPTIONS[name].default}

        self.translator, self.back_translator, self.solver, self.auditor = (
            _role(self.changed.get(role), role) for role in TEMPERATURES
        )
        if self.translator and not self.back_translator:
            self.back_translator = self.translator.model_copy(
                update={"temperature": TEMPERATURES["back_translator"]}
            )
        rollouts, most = options["rollouts"], options["max_passes"]
        # By default, hard is a pass rate below one half.
        most = (rollouts - 1) // 2 if most is None else most
        self.rule = HardnessRule(rollouts, most, options["risk"], options["all_rollouts"])
        self._skipped: list[str] = []
        self._styles: dict[tuple[str, ...], Style] = {}
        self._check_together()

    def __reduce__(self) -> tuple[Any, ...]:
        """A worker process gets the options, and not the templates that were read."""
        return Recipe, (self.changed,)

    def _check_together(self) -> None:
        flags = {name: _OPTIONS[name].flag for name in self.changed}
        for needed, options in _NEEDS.items():
            if needed not in flags and (idle := [flags[name] for name in options if name in flags]):
                raise InputError(
                    f"{idle[0]} does nothing without {_OPTIONS[needed].flag}; add one or drop it"
                )
        for option, others in _EXCLUDES.items():
            if option in flags and (clash := [flags[name] for name in others if name in flags]):
                raise InputError(f"{flags[option]} and {clash[0]} do not go together; drop one")
        if self.rule.max_passes >= self.rule.rollouts:
            raise InputError("with --max-passes that high every puzzle is hard; keep it below --rollouts")

    @property
    def models(self) -> list[Model]:
        return [model for role in TEMPERATURES if (model := getattr(self, role))]

    @property
    def checks_own_stories(self) -> bool:
        """Whether a row of `templates` keeps its `content`, which the back-translator then checks."""
        return bool(self.templates and self.back_translator) and self.changed.keys().isdisjoint(_RETELLING)

    def keeps_story_of(self, template: Template) -> bool:
        """A seed asks for a new story only in place of one that a build made."""
        reseeded = "seed" in self.changed and hasattr(template, "made")
        return self.checks_own_stories and _has_story(template) and not reseeded

    def warnings(self) -> Iterator[str]:
        """What a user should know before anything is paid for."""
        if self.solver and self.solver.temperature == 0 and self.rule.rollouts > 1:
            yield (
                "The solver's temperature is 0, so its rollouts of a puzzle are probably copies of one reply, "
                "and one miss counts as hard. Raise it (--set solver.temperature=1), or pay for one: --rollouts 1."
            )
        stories = sum(_has_story(row) and not self.keeps_story_of(row) for row in self._from_file)
        yield from (f"Skipped {message}" for message in self._skipped)
        if stories:
            yield (
                f"{self.templates}: the story in 'content' is replaced in {stories:,} of {len(self._from_file):,} "
                "rows. To keep and check your stories, give --back-translator with no option that writes one. "
                "To use them unchecked, give the file to concretize eval."
            )
        if file := self.options["vocabulary"]:
            booleans = {
                str((getattr(template, "original_names", None) or {}).get(name, name))
                for template in self._from_file or [next(self.source())]
                for sort, name in read_code(template.code).variables
                if sort == "bool"
            }
            if phrases := read_vocabulary(Path(file)).without_opposite(booleans):
                yield (
                    f'{file}: a story has to quote {len(phrases):,} of its phrases to negate them, as in "the '
                    f"statement '{phrases[0]}' is false\", which may itself widen the gap. Give each both readings, "
                    'as in "Ana [works|does not work] on Monday".'
                )
        elif not self.checks_own_stories:
            names = (name for template in self._from_file for name in telling_names(read_code(template.code)))
            if name := next(names, None):
                yield (
                    f"{self.templates}: the code has telling names, such as {name!r}, and the story will be about "
                    "something else, so the gap also measures the help of those names. Tell it in your own words "
                    "with --vocabulary, or rename them with --neutral-names."
                )

    @property
    def supply(self) -> int:
        """How many stories `templates` can give."""
        return len(self._from_file) * self.tellings

    @property
    def wanted(self) -> int:
        """How many pairs to keep."""
        return self.n or (self.supply if self.templates else DEFAULT_N)

    @property
    def fewest_calls(self) -> dict[str, int]:
        """By stage, the least that one kept pair takes."""
        return {
            "translate": 1 if self.translator else 0,
            "back-translate": 1 if self.back_translator else 0,
            "rollout": self.rule.fewest(hard=True) if self.solver else 0,
            "control": self.rule.fewest(hard=False) if self.options["control"] else 0,
            "audit": 1 if self.auditor else 0,
        }

    def share(self, stories: int, shard: Shard | None) -> int:
        """How many of the set's first `stories` fall to `shard`. A template's tellings stay together."""
        if shard is None:
            return stories
        whole, rest = divmod(stories, self.tellings * shard.of)
        return whole * self.tellings + min(self.tellings, max(0, rest - (shard.number - 1) * self.tellings))

    def style(self, wordings: tuple[str, ...]) -> Style:
        if wordings not in self._styles:
            half, setting, file = self.options["half"], self.options["setting"], self.options["vocabulary"]
            self._styles[wordings] = Style(
                wordings, half, self.settings, setting, Path(file) if file else None
            )
        return self._styles[wordings]

    @cached_property
    def _from_file(self) -> list[Template]:
        """Read whole, so that a bad row is found before a call is paid for."""
        if not self.templates:
            return []
        options = self.options
        tells_all = (options["skip_bad"] or (self.templates.is_dir() and not self.n)) and not self.translator
        if tells_all:  # first, so that a fault of the style is not blamed on each template
            style = self.style(())
            if style.vocabulary:
                read_vocabulary(style.vocabulary)
            else:
                allowed(style)
        read = read_templates(
            self.templates,
            any_solution=options["any_solution"],
            neutral_names=options["neutral_names"],
            skip=self._skipped.append if options["skip_bad"] else None,
            check=self._check_tellable if tells_all else None,
        )
        return list(read)

    def _check_tellable(self, template: Template) -> None:
        if not self.keeps_story_of(template):
            narrate(
                template, self.style(tuple(name for name in self.wordings if name != RANDOM)), seed=self.seed
            )

    def source(self, mapped: Any = map) -> Iterator[Template]:
        if self.templates:
            return iter(self._from_file)
        spec = Spec(**only(TemplateOptions, self.options))
        enough = take(spec, self.seed, -(-self.wanted // self.tellings), mapped)
        return templates(spec, self.seed) if self.models else enough

    def identity(self) -> str:
        """What decides the pairs, apart from how many there are and where the files and servers are."""
        apart = {"n", "patience", "lookahead", "skip_bad", *declared(TemplateOptions), *TEMPERATURES}
        changed = {
            name: value
            for name, value in self.changed.items()
            if name not in apart and not _OPTIONS[name].is_path
        }
        if file := self.options["vocabulary"]:
            changed["vocabulary"] = read_text(file)
        roles = {
            role: (
                without_place(model.name),
                model.temperature,
                model.top_p,
                model.reasoning_effort,
                model.extra,
                *filter(None, [model.system]),
            )
            for role in TEMPERATURES
            if (model := getattr(self, role))
        }
        return digest(changed, roles, next(self.source()).code)
