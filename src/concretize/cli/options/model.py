"""The options of every command that calls a model."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from concretize.core.errors import InputError

if TYPE_CHECKING:
    from concretize.models.settings import Limits, Model

_SECRETS = ("key_env", "headers")


def _split(flag: str, item: str, form: str) -> tuple[str, str]:
    cuts = [item.index(mark) for mark in "=:" if mark in item]
    if not cuts or min(cuts) == 0:
        # The item is not shown, since it may be a secret.
        raise InputError(f"{flag}: write each one as {form}")
    return item[: min(cuts)].strip(), item[min(cuts) + 1 :].strip()


def _value(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text


@dataclass(frozen=True)
class Calling:
    """Later ones win: a role's table in --config, the plain flags, then --set."""

    temperature: Annotated[
        float | None, Option(help="Default: 0 to evaluate and back-translate, 1 to translate and roll out.")
    ] = None
    top_p: Annotated[float | None, Option(help="Default: 1.")] = None
    max_tokens: Annotated[int | None, Option(help="Token cap for one reply, reasoning included.")] = None
    reasoning_effort: Annotated[str | None, Option(help="Such as low, medium or high.")] = None
    key_env: Annotated[str | None, Option(help="The environment variable that holds the key.")] = None
    header: Annotated[list[str] | None, Option(help="An HTTP header, as NAME=VALUE. Repeatable.")] = None
    extra: Annotated[list[str] | None, Option(help="A request field, as NAME=JSON. Repeatable.")] = None
    revision: Annotated[str | None, Option(help="Tells apart weights that are served under one name.")] = None
    trained_from: Annotated[
        str | None, Option(metavar="BASE", help="The model that this one was trained from, for the RL row.")
    ] = None
    price_in: Annotated[float | None, Option(help="Price of a million prompt tokens.")] = None
    price_out: Annotated[float | None, Option(help="Price of a million reply tokens.")] = None
    set: Annotated[
        list[str] | None,
        Option(help="One role's setting, such as solver.key_env=MY_KEY or judge.extra.top_k=20. Repeatable."),
    ] = None
    config: Annotated[Path | None, Option(help="A TOML file with a table for each role.")] = None
    concurrency: Annotated[int | None, Option(help="Calls in flight for each model. Default: 16.")] = None
    max_tokens_total: Annotated[int | None, Option(help="Stop before spending more tokens than this.")] = None
    max_cost: Annotated[float | None, Option(help="Stop before spending more money than this.")] = None
    retries: Annotated[int | None, Option(help="Further tries after a passing fault. Default: 5.")] = None
    timeout: Annotated[float | None, Option(help="Seconds to wait for one reply. Default: 3600.")] = None
    _hosts: dict[str, frozenset[tuple[str, str]]] = field(default_factory=dict, init=False)

    def models(
        self, role: str, names: list[str] | None, *, aside: bool = False, **tables: Any
    ) -> "list[Model]":
        """The models named on the command line for `role`, or else those in the config.

        A role `aside` serves the measurement of other models, whose sampling flags are not meant for it.
        """
        from concretize.api.config import read_config

        models = read_config(self.config).models(role, names or [], self._overrides(role, aside), **tables)
        self._keep_secrets_to_one_host(models, role)
        unused = not models and not self.config and role != "back_translator"
        if unused and any(owner == role for owner, *_ in self._sets()):
            raise InputError(f"--set {role}: there is no {role}; add --{role}, or drop the setting")
        # With `--model BASE --model TRAINED --trained-from BASE`, only the second was trained.
        return [
            m.model_copy(update={"trained_from": None}) if m.trained_from == m.name else m for m in models
        ]

    def model(self, role: str, name: str | None, *, aside: bool = False, **tables: Any) -> "Model | None":
        models = self.models(role, [name] if name else [], aside=aside, **tables)
        if len(models) > 1:
            raise InputError(f"{self.config}: names {len(models)} models as '{role}'; keep one")
        return models[0] if models else None

    def sets(self) -> list[dict[str, Any]]:
        from concretize.api.config import read_config

        return read_config(self.config).sets

    def _keep_secrets_to_one_host(self, models: "list[Model]", role: str) -> None:
        from concretize.models.names import parse

        flags = ["--key-env and --header"] * bool(self.key_env or self.header)
        flags += [
            f"--set {role}" for owner, setting, *_ in self._sets() if owner == role and setting in _SECRETS
        ]
        addresses = [parse(model.name) for model in models]
        hosts = frozenset((one.kind, one.place) for one in addresses if one.kind not in ("hf", "batch"))
        for flag in flags:
            self._hosts[flag] = self._hosts.get(flag, hosts) | hosts
            if len(self._hosts[flag]) > 1:
                raise InputError(
                    f"{flag} would send a key or header to more than one host; give each role its own with "
                    "--set ROLE.key_env=NAME, or each model its own in --config"
                )

    def limits(self) -> "Limits":
        from concretize.api.config import read_config

        given = self._given("concurrency", "max_tokens_total", "max_cost", "retries", "timeout")
        return read_config(self.config).limits_with(given)

    def _given(self, *names: str) -> dict[str, Any]:
        return {name: getattr(self, name) for name in names if getattr(self, name) is not None}

    def _overrides(self, role: str, aside: bool) -> dict[str, Any]:
        settings = self._given("max_tokens", "key_env", "price_in", "price_out")
        settings["headers"] = dict(_split("--header", item, "NAME=VALUE") for item in self.header or [])
        settings["extra"] = {}
        if not aside:
            settings |= self._given("temperature", "top_p", "reasoning_effort", "revision", "trained_from")
            extras = (_split("--extra", item, "NAME=JSON") for item in self.extra or [])
            settings["extra"] = {name: _value(text) for name, text in extras}
        for owner, setting, name, text in self._sets():
            if owner == role and name:
                settings[setting][name] = _value(text) if setting == "extra" else text
            elif owner == role:
                settings[setting] = text
        return settings

    def _sets(self) -> Iterator[tuple[str, str, str, str]]:
        """Each --set as role, setting, the name of a header or field if it is one, and value."""
        from concretize.api.config import ROLES

        for item in self.set or []:
            path, text = _split("--set", item, "ROLE.SETTING=VALUE")
            owner, setting, name = [*path.split(".", 2), "", ""][:3]
            owner, setting = owner.replace("-", "_"), setting.replace("-", "_")
            if (
                owner not in ROLES
                or setting in ("", "name")
                or bool(name) != (setting in ("headers", "extra"))
            ):
                raise InputError(
                    f"--set {path}: write ROLE.SETTING, ROLE.headers.NAME or ROLE.extra.NAME, "
                    f"where ROLE is one of {', '.join(ROLES)}; a model is named by its role's own flag"
                )
            yield owner, setting, name, text
