"""The TOML file of `--config`: a table for each role, the limits, and the sets of a run."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, field_validator

from concretize.core.errors import InputError
from concretize.core.files import read_toml
from concretize.core.validation import validated
from concretize.models.settings import Limits, Model
from concretize.pipeline.recipe import Recipe

ROLES = ("model", "translator", "back_translator", "solver", "auditor", "judge")
Table = dict[str, Any]


def _merged(table: Mapping[str, Any], overrides: Mapping[str, Any]) -> Table:
    both = {**table, **overrides}
    for key in ("headers", "extra"):
        if isinstance(table.get(key), dict) and key in overrides:
            both[key] = {**table[key], **overrides[key]}
    return both


def _names(tables: Sequence[Table]) -> list[str]:
    return [table["name"] for table in tables if "name" in table]


class RunConfig(BaseModel):
    """A role is a name, a table of `Model`'s fields, or a list of those."""

    model_config = ConfigDict(extra="forbid")

    model: list[Table] = []
    translator: list[Table] = []
    back_translator: list[Table] = []
    solver: list[Table] = []
    auditor: list[Table] = []
    judge: list[Table] = []
    limits: Table = {}
    sets: list[Table] = []
    source: str = Field(default="", exclude=True)

    @field_validator(*ROLES, mode="before")
    @classmethod
    def _role(cls, given: Any) -> list[Any]:
        listed = given if isinstance(given, list) else [given]
        return [{"name": one} if isinstance(one, str) else one for one in listed]

    def models(
        self, role: str, names: Sequence[str], overrides: Table, own: Any = None, base: Table | None = None
    ) -> list[Model]:
        """A table without a name serves every model of its role. One with a name serves that model alone.

        `own` is one set's entry for the role, which goes over the file's. `base` goes under both.
        """
        where = f"{self.source}, [{role}]"
        tables: list[Table] = sorted(getattr(self, role), key=lambda table: "name" in table)
        in_set: list[Table] = getattr(validated(RunConfig, {role: own or []}, where), role)
        found = []
        for name in names or _names(in_set) or _names(tables):
            settings = (base or {}) | {"name": name}
            for table in (*tables, *in_set):
                if table.get("name", name) == name:
                    settings = _merged(settings, table)
            validated(Model, settings, where if self.source else f"the model for '{role}'")
            found.append(validated(Model, _merged(settings, overrides), f"the options for '{role}'"))
        return found

    def limits_with(self, overrides: Mapping[str, Any]) -> Limits:
        validated(Limits, self.limits, f"{self.source}, [limits]")
        return validated(Limits, {**self.limits, **overrides}, "the options")


def read_config(path: Path | None) -> RunConfig:
    if path is None:
        return RunConfig()
    tables = {key.replace("-", "_"): value for key, value in read_toml(path).items()}
    config = validated(RunConfig, {**tables, "source": str(path)}, str(path))
    for table in config.sets:
        if unknown := sorted(table.keys() - Recipe.model_fields.keys()):
            raise InputError(
                f"{path}, [[sets]]: '{unknown[0]}' is not a setting of a set; correct or remove it"
            )
        _anchor(table, path.parent)
    return config


def _anchor(table: Table, folder: Path) -> None:
    """A path in a config is taken from the config's folder, if there is such a file."""

    def found(given: Any) -> Any:
        return str(folder / given) if isinstance(given, str) and (folder / given).exists() else given

    for key in table.keys() & {"templates", "backgrounds", "settings"}:
        table[key] = list(map(found, table[key])) if isinstance(table[key], list) else found(table[key])
