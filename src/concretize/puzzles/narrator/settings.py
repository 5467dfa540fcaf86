"""Settings: the people, facts and quantities that stories are made of, read from TOML files."""

import re
from functools import cache, lru_cache
from pathlib import Path
from typing import Annotated, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from concretize.core.errors import InputError
from concretize.core.files import read_toml
from concretize.core.seeds import derive
from concretize.core.validation import validated
from concretize.puzzles.narrator.forms import DATA
from concretize.puzzles.narrator.style import HALVES, Half, Style

CHOICE = re.compile(r"\[([^\[\]|]*)\|([^\[\]|]*)\]")


def either(pattern: str, side: int) -> str:
    """The first or the second reading of a pattern such as "the gate [is|is not] locked"."""
    return CHOICE.sub(lambda choice: choice[side + 1], pattern)


def _text(text: str) -> str:
    if not (text := " ".join(text.split())):
        raise ValueError("it is empty; write some text")
    return text


def _pattern(text: str) -> str:
    if set("[|]") & set(CHOICE.sub("", text)) or either(text, 0) == either(text, 1):
        raise ValueError(
            f'{text!r} needs two readings in brackets, as in "the gate [is|is not] locked" for a fact '
            'or "Aldo bakes [pie|pies]" for a quantity'
        )
    return text.removesuffix(".")


def _quantity(text: str) -> str:
    choices = list(CHOICE.finditer(text))
    if len(choices) != 1 or choices[0].start() == 0 or not (choices[0][1] and choices[0][2]):
        raise ValueError(f'{text!r} must bracket one noun, after the verb, as in "Aldo bakes [pie|pies]"')
    return text


def _blank(text: str) -> str:
    if text.count("{}") != 1:
        raise ValueError(f"{text!r} must have one {{}} where the name or number goes")
    return text


def _relation(text: str) -> str:
    if "{a}" not in text or "{b}" not in text:
        raise ValueError(f"{text!r} must have {{a}} and {{b}} where the two things go")
    return text


def _paraphrased(entry: object) -> object:
    """A phrase that comes without a paraphrase stands in for its own."""
    if isinstance(entry, str):
        return (entry, entry)
    if not isinstance(entry, list) or len(entry) not in (1, 2):
        raise ValueError("write a phrase, or a list of a phrase and its paraphrase")
    return (entry[0], entry[-1])


Text = Annotated[str, AfterValidator(_text)]
_Pattern = Annotated[Text, AfterValidator(_pattern)]
_Counted = Annotated[_Pattern, AfterValidator(_quantity)]
_Blank = Annotated[Text, AfterValidator(_blank)]
_NumberedFact = Annotated[_Pattern, AfterValidator(_blank)]
_Twice = BeforeValidator(_paraphrased)
_Relating = Annotated[_Pattern, AfterValidator(_relation)]
_Relation = Annotated[tuple[_Relating, _Relating], _Twice]


def _distinct(field: str, groups: list[set[str]]) -> None:
    seen: set[str] = set()
    for group in groups:
        if repeated := sorted(group & seen):
            raise ValueError(f"'{field}' has {repeated[0]!r} twice; give each entry words of its own")
        seen |= group


class Cycle(BaseModel):
    """A ring of `places`, numbered from zero, on which each of `holders` has a `position`."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    scene: Text
    places: Text
    position: Annotated[tuple[_Blank, _Blank], _Twice]
    holders: tuple[Text, ...] = Field(min_length=1)
    numbered: _Blank | None = None


class Attribute(BaseModel):
    """`about` says that the `values` go to different holders, and `holder` names the one with a value."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    about: Text
    holder: Annotated[tuple[_Blank, _Blank], _Twice]
    values: tuple[Text, ...] = Field(min_length=2)


class GridScene(BaseModel):
    """A row of places for a grid puzzle, and two ways to state each relation between {a} and {b}."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    scene: Text
    position: _Blank
    same: _Relation
    at: _Relation
    before: _Relation
    just_before: _Relation
    beside: _Relation
    attributes: tuple[Attribute, ...] = Field(min_length=1)


class Setting(BaseModel):
    """One file of `data/settings`, or a user's own. docs/narrator.md describes the fields."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    name: Text
    half: Half
    cast: tuple[Text, ...] = Field(min_length=2)
    plan: Text = "arrangement"
    opening: Text
    lead: Text
    interludes: tuple[Text, ...] = ()
    closing: Text
    padding: tuple[Text, ...] = ()
    facts: tuple[Annotated[tuple[_Pattern, _Pattern], _Twice], ...] = ()
    in_order: bool = False
    numbered: Annotated[tuple[_NumberedFact, _NumberedFact], _Twice] | None = None
    quantities: tuple[Annotated[tuple[_Counted, _Counted], _Twice], ...] = ()
    cycle: Cycle | None = None
    grid: GridScene | None = None

    @model_validator(mode="after")
    def _no_phrase_has_two_meanings(self) -> Self:
        if not (self.facts or self.grid):
            raise ValueError("'facts' is missing; add it")
        facts = [{either(text, side).lower() for text in fact for side in (0, 1)} for fact in self.facts]
        nouns = [{CHOICE.findall(text)[0][1].lower() for text in pair} for pair in self.quantities]
        _distinct("facts", facts)
        _distinct("quantities", nouns + ([{self.cycle.places.lower()}] if self.cycle else []))
        _distinct("cycle.holders", [{holder} for holder in self.cycle.holders] if self.cycle else [])
        for attribute in self.grid.attributes if self.grid else ():
            _distinct("grid.attributes", [{value} for value in attribute.values])
        return self


@lru_cache(maxsize=1024)
def _read(path: Path, _version: tuple[int, int] | None = None) -> Setting:
    data = {"name": path.stem, **read_toml(path)}
    data.setdefault("half", HALVES[derive(str(data["name"])) % 2])
    return validated(Setting, data, str(path))


@cache
def built_in() -> tuple[Setting, ...]:
    return tuple(_read(path) for path in _files(DATA / "settings"))


@cache
def grid_settings() -> tuple[Setting, ...]:
    return tuple(_read(path) for path in _files(DATA / "grids"))


def _files(path: Path) -> list[Path]:
    if not path.exists():
        raise InputError(f"{path}: there is no such settings file or folder; check the path")
    if not path.is_dir():
        return [path]
    files = [file for file in path.iterdir() if file.suffix.lower() == ".toml" and file.name[0] != "."]
    if not files:
        raise InputError(f"{path}: holds no settings; add a .toml file to it")
    return sorted(files, key=lambda file: file.name)


def _known(paths: tuple[Path, ...]) -> dict[str, Setting]:
    known = {setting.name: setting for setting in built_in()}
    for file in (file for path in paths for file in _files(path)):
        status = file.stat()
        setting = _read(file.absolute(), (status.st_mtime_ns, status.st_size))
        if known.setdefault(setting.name, setting) != setting:
            raise InputError(
                f"{file}: another setting is called {setting.name!r}; give this one a new 'name'"
            )
    # A user's setting may have the name of one of these.
    return {setting.name: setting for setting in grid_settings()} | known


def allowed(style: Style) -> list[Setting]:
    """The settings that `style` may use, by name."""
    return _allowed(style) if style.settings else _allowed_built_in(style)


def with_facts(style: Style, needed: int) -> list[Setting]:
    """Those of them that can tell `needed` Booleans."""
    return _with_facts(style, needed) if style.settings else _built_in_with_facts(style, needed)


def _with_facts(style: Style, needed: int) -> list[Setting]:
    return [one for one in allowed(style) if one.facts and (one.numbered or needed <= len(one.facts))]


def _allowed(style: Style) -> list[Setting]:
    known = _known(style.settings)
    if style.setting is None:
        return [known[name] for name in sorted(known) if style.half in (None, known[name].half)]
    if style.setting not in known:
        raise InputError(f"{style.setting!r} is not a setting; choose from {', '.join(sorted(known))}")
    setting = known[style.setting]
    if style.half not in (None, setting.half):
        raise InputError(
            f"the setting {setting.name!r} is in half {setting.half}; ask for that half or for none"
        )
    return [setting]


_allowed_built_in, _built_in_with_facts = cache(_allowed), cache(_with_facts)
