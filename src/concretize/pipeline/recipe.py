"""Everything that says how one set of pairs is built, checked before any work starts."""

from collections.abc import Iterator
from dataclasses import fields
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationInfo, field_validator, model_validator

from concretize.core.errors import InputError
from concretize.core.records import Template
from concretize.core.seeds import digest
from concretize.data.templates import read_templates
from concretize.logic.families import Spec
from concretize.logic.generate import MAX_TEMPLATES, take, templates
from concretize.models.settings import Model, as_model
from concretize.pipeline.difficulty import HardnessRule
from concretize.puzzles.narrator import WORDINGS, Style
from concretize.runs.shards import Shard

DEFAULT_N = 100
RANDOM = "random"
TEMPERATURES = {"translator": 1.0, "back_translator": 0.0, "solver": 1.0, "auditor": 0.0}
SOLVING = ("rollouts", "max_passes", "risk", "all_rollouts", "control", "search")

_GENERATING = tuple(field.name for field in fields(Spec) if field.init)
# An option that would be ignored is refused.
_NEEDS = {
    "solver": SOLVING,
    "translator": ("backgrounds", "allow_symbols"),
}
_EXCLUDES = {
    "templates": _GENERATING,
    "translator": ("wordings", "half", "settings", "search"),
    "all_rollouts": ("risk",),
}


def _flag(name: str) -> str:
    return "--wording" if name == "wordings" else f"--{name.replace('_', '-')}"


class Recipe(BaseModel):
    """The options of `concretize.build`, which documents them."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    name: str | None = None
    n: int | None = Field(default=None, ge=1, le=MAX_TEMPLATES)
    seed: int = 0
    tellings: int = Field(default=1, ge=1, le=1000)

    templates: Path | None = None
    family: str | None = None
    size: str | None = None
    minimal: bool = False
    generator: str = "fast"
    int_min: int | None = None
    int_max: int | None = None
    mod_min: int | None = None
    mod_max: int | None = None
    min_constraints: int | None = None
    max_constraints: int | None = None

    wordings: tuple[str, ...] = ()
    half: Literal["a", "b"] | None = None
    settings: tuple[Path, ...] = ()
    search: bool = False

    translator: Model | None = None
    back_translator: Model | None = None
    auditor: Model | None = None
    backgrounds: Path | str | None = None
    allow_symbols: bool = False
    repairs: int = Field(default=2, ge=0, le=10)

    solver: Model | None = None
    rollouts: int = Field(default=16, ge=1, le=256)
    max_passes: int | None = Field(default=None, ge=0)
    risk: float = Field(default=0.0, ge=0, le=0.25)
    all_rollouts: bool = False
    control: bool = False

    patience: int = Field(default=50, ge=1)
    lookahead: int = Field(default=0, ge=0, le=100_000)

    @model_validator(mode="before")
    @classmethod
    def _back_translator_is_the_translator(cls, given: Any) -> Any:
        if not isinstance(given, dict) or given.get("back_translator") or not given.get("translator"):
            return given
        model = given["translator"]
        settings = dict(model) if isinstance(model, Model) else model
        return given | {
            "back_translator": settings | {"temperature": None} if isinstance(settings, dict) else model
        }

    @field_validator(*TEMPERATURES, mode="wrap")
    @classmethod
    def _role(cls, given: Any, parse: Any, info: ValidationInfo) -> Model | None:
        model = parse({"name": given} if isinstance(given, str) else given)
        return as_model(model, temperature=TEMPERATURES[str(info.field_name)]) if model else None

    @field_validator("wordings", mode="before")
    @classmethod
    def _wordings(cls, given: Any) -> tuple[str, ...]:
        listed = given if isinstance(given, list | tuple) else [given or ""]
        names = {name.strip() for item in listed for name in str(item).split(",")} - {""}
        if unknown := sorted(names - {*WORDINGS, RANDOM}):
            raise ValueError(
                f"{unknown[0]!r} is not a wording; choose from {', '.join(WORDINGS)} or {RANDOM}"
            )
        return tuple(name for name in (*WORDINGS, RANDOM) if name in names)

    @field_validator("settings", mode="before")
    @classmethod
    def _one_or_more(cls, given: Any) -> Any:
        return (given,) if isinstance(given, str | Path) else given

    @model_validator(mode="after")
    def _fits_together(self) -> "Recipe":
        changed = {name for name in Recipe.model_fields if getattr(self, name) != _default(name)}
        for needed, options in _NEEDS.items():
            if needed not in changed and (idle := [name for name in options if name in changed]):
                raise ValueError(f"{_flag(idle[0])} does nothing without {_flag(needed)}; add one or drop it")
        for option, others in _EXCLUDES.items():
            if option in changed and (clash := [name for name in others if name in changed]):
                raise ValueError(f"{_flag(option)} and {_flag(clash[0])} do not go together; drop one")
        if self.rule.max_passes >= self.rollouts:
            raise ValueError("with --max-passes that high every puzzle is hard; keep it below --rollouts")
        return self

    @property
    def rule(self) -> HardnessRule:
        """By default, hard is a pass rate below one half."""
        most = (self.rollouts - 1) // 2 if self.max_passes is None else self.max_passes
        return HardnessRule(self.rollouts, most, self.risk, self.all_rollouts)

    @property
    def models(self) -> list[Model]:
        return [model for role in TEMPERATURES if (model := getattr(self, role))]

    @property
    def wanted(self) -> int:
        """How many pairs to keep."""
        return self.n or (len(self._from_file) * self.tellings if self.templates else DEFAULT_N)

    @property
    def fewest_calls(self) -> dict[str, int]:
        """By stage, the least that one kept pair takes."""
        return {
            "translate": 1 if self.translator else 0,
            "back-translate": 1 if self.back_translator else 0,
            "rollout": self.rule.fewest(hard=True) if self.solver else 0,
            "control": self.rule.fewest(hard=False) if self.control else 0,
            "audit": 1 if self.auditor else 0,
        }

    def wanted_of(self, shard: Shard | None) -> int:
        """A shard keeps as many as it would hold of the whole set if nothing were rejected."""
        if shard is None:
            return self.wanted
        whole, rest = divmod(self.wanted, self.tellings * shard.of)
        return whole * self.tellings + min(self.tellings, max(0, rest - (shard.number - 1) * self.tellings))

    def style(self, wordings: tuple[str, ...]) -> Style:
        return Style(wordings=wordings, half=self.half, settings=self.settings)

    @cached_property
    def _from_file(self) -> list[Template]:
        """Read whole, so that a bad row is found before a call is paid for."""
        found = list(read_templates(self.templates)) if self.templates else []
        if not found:
            raise InputError(f"{self.templates}: holds no templates; make some with concretize generate")
        return found

    def source(self) -> Iterator[Template]:
        if self.templates:
            return iter(self._from_file)
        spec = Spec(**{name: getattr(self, name) for name in _GENERATING})
        enough = take(spec, self.seed, -(-self.wanted // self.tellings))
        return templates(spec, self.seed) if self.models else enough

    def identity(self) -> str:
        """What decides the pairs, apart from how many there are and where the files and servers are."""
        paths = ("templates", "backgrounds", "settings")
        plain = self.model_dump(
            mode="json", exclude={"n", "patience", "lookahead", *paths, *_GENERATING, *TEMPERATURES}
        )
        changed = {name: value for name, value in plain.items() if getattr(self, name) != _default(name)}
        roles = {
            role: (
                model.name.partition("@")[0],
                model.temperature,
                model.top_p,
                model.reasoning_effort,
                model.extra,
            )
            for role in TEMPERATURES
            if (model := getattr(self, role))
        }
        return digest(changed, roles, next(self.source()).code)


def _default(name: str) -> Any:
    return Recipe.model_fields[name].default
