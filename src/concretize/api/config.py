"""The TOML file of `--config`: a table for each role, the limits, and the sets of a run."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, field_validator

from concretize.core.files import read_toml
from concretize.core.validation import validated
from concretize.models.settings import Limits, Model

ROLES = ("model", "translator", "back_translator", "solver", "auditor", "judge")
Table = dict[str, Any]


def _merged(table: Mapping[str, Any], overrides: Mapping[str, Any]) -> Table:
    both = {**table, **overrides}
    for key in ("headers", "extra"):
        if isinstance(table.get(key), dict) and key in overrides:
            both[key] = {**table[key], **overrides[key]}
    return both


class Config(BaseModel):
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
    def _as_tables(cls, given: Any) -> list[Any]:
        return [
            {"name": one} if isinstance(one, str) else one
            for one in (given if isinstance(given, list) else [given])
        ]

    def models(self, role: str, names: Sequence[str], overrides: Mapping[str, Any]) -> list[Model]:
        """A table without a name serves every model of its role. One with a name serves that model alone."""
        tables: list[Table] = getattr(self, role)
        found = []
        for name in names or [table["name"] for table in tables if "name" in table]:
            settings: Table = {"name": name}
            for table in sorted(tables, key=lambda table: "name" in table):
                if table.get("name", name) == name:
                    settings = _merged(settings, table)
            validated(Model, settings, f"{self.source}, [{role}]")
            found.append(validated(Model, _merged(settings, overrides), f"the options for '{role}'"))
        return found

    def limits_with(self, overrides: Mapping[str, Any]) -> Limits:
        validated(Limits, self.limits, f"{self.source}, [limits]")
        return validated(Limits, {**self.limits, **overrides}, "the options")


def read_config(path: Path | None) -> Config:
    if path is None:
        return Config()
    tables = {key.replace("-", "_"): value for key, value in read_toml(path).items()}
    return validated(Config, {**tables, "source": str(path)}, str(path))
