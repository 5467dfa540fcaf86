"""The TOML files of `concretize train`, checked without loading a model or importing torch.

Defaults are the paper's where it gives one: LoRA rank 8, learning rate 1e-6, temperature 1 and top-p 1.
"""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from concretize.core.errors import InputError
from concretize.core.files import PathLike, read_toml
from concretize.core.validation import validated
from concretize.models.settings import Limits, Model
from concretize.puzzles.methods import METHODS

# What a warm start can teach besides the methods.
_OTHER_TASKS = ("translate", "back_translate", "formalize", "retell", "copy", "recite")
_Count = Annotated[int, Field(ge=1, le=100_000_000, strict=True)]
_Workers = Annotated[int, Field(ge=0, le=256)]
_Rate = Annotated[float, Field(gt=0, le=1)]
_Role = Annotated[Model, BeforeValidator(lambda role: {"name": role} if isinstance(role, str) else role)]


class _Table(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Source(_Table):
    """Pairs from a `file`, or `n` generated templates that the narrator tells afresh at each use."""

    file: Path | None = None
    family: str | None = None
    size: str | None = None
    minimal: bool = False
    n: _Count | None = None
    seed: int | None = None
    wordings: tuple[str, ...] = ()
    half: Literal["a", "b"] | None = None
    settings: tuple[Path, ...] = ()
    setting: str | None = None

    @model_validator(mode="after")
    def _of_one_kind(self) -> Self:
        if self.file is None and self.n is None:
            raise ValueError("give a file of pairs, or a size and a number n of templates to generate")
        if self.file is not None and (others := self.model_fields_set - {"file", "n"}):
            raise ValueError(f"'{min(others)}' is for generated pairs, not for a file")
        return self


def _as_sources(given: Any) -> list[Any]:
    listed = given if isinstance(given, list | tuple) else [given]
    return [{"file": one} if isinstance(one, str | Path) else one for one in listed]


Sources = Annotated[tuple[Source, ...], BeforeValidator(_as_sources)]


def _known_task(name: str) -> str:
    if name not in METHODS and name not in _OTHER_TASKS:
        raise ValueError(f"is not a task; choose from {', '.join([*METHODS, *_OTHER_TASKS])}")
    return name


_Task = Annotated[str, AfterValidator(_known_task)]
_Tasks = Annotated[dict[_Task, Annotated[int, Field(ge=1, le=100)]], Field(min_length=1)]


class Lora(_Table):
    """LoRA reaches attention and dense feed-forward layers, routed experts on request, and never a router."""

    rank: int = Field(default=8, ge=1, le=1024)
    alpha: float = Field(default=16, gt=0)
    experts: bool = False


class Vllm(_Table):
    """Rollouts by vLLM: on the training GPUs, or by the server at `url`."""

    url: str | None = None
    memory: _Rate = 0.3
    tensor_parallel: _Count = 1


class TrainConfig(_Table):
    """What the three commands share. `trl` holds further arguments for TRL's own config."""

    model: str | None = None
    output: Path
    seed: int = Field(default=0, ge=0, lt=2**32)
    pairs: Sources = ()
    held_out: Sources = ()
    prompts: Path | None = None
    lora: Lora = Lora()
    precision: Literal["auto", "bf16", "fp32"] = "auto"
    attention: Literal["auto", "eager"] = "auto"
    micro_batch: _Count = 8
    checkpoint_activations: bool = False
    save_every: _Count = 50
    log_every: _Count = 1
    log_to: tuple[Literal["tensorboard", "wandb"], ...] = ("tensorboard",)
    trl: dict[str, Any] = Field(default_factory=dict)


class Stage(_Table):
    """One step of a curriculum. A setting left out is the config's own."""

    steps: _Count
    pairs: Sources = ()
    tasks: _Tasks | None = None
    learning_rate: _Rate | None = None
    constraints: _Count | None = None
    until: _Rate | None = None


class Warmup(TrainConfig):
    """The config of `train warmup`. `tasks` says how many batches of each kind make up a cycle."""

    architecture: Path | dict[str, Any] | None = None
    weights: Literal["lora", "all"] | None = None
    optimizer: Literal["adamw", "muon"] = "adamw"
    learning_rate: _Rate = 1e-4
    batch: _Count = 8
    steps: _Count | None = None
    tasks: _Tasks = {"z3": 1}
    worked: bool = False
    scaffold: bool = False
    as_told: bool = False
    stages: tuple[Stage, ...] = ()
    workers: _Workers = 0

    @model_validator(mode="after")
    def _whole(self) -> Self:
        if (self.model is None) == (self.architecture is None):
            raise ValueError("give either 'model', or 'architecture' to start with no weights")
        if self.architecture is not None and self.weights == "lora":
            raise ValueError("a model with no weights needs them all trained; remove 'weights'")
        if self.trains_all and "lora" in self.model_fields_set:
            raise ValueError("every weight is trained, so there is no adapter; remove 'lora'")
        if (self.steps is None) == (not self.stages):
            raise ValueError("give either 'steps', or [[stages]] that each have their own")
        if not all(stage.pairs for stage in self.curriculum):
            raise ValueError("'pairs' is missing; add it")
        for stage in self.curriculum:
            solving = [task for task in stage.tasks or () if task in METHODS and METHODS[task].gives_answer]
            if stage.constraints and solving:
                raise ValueError(
                    f"a puzzle cut to a few 'constraints' has no answer; remove '{min(solving)}'"
                )
        return self

    @property
    def trains_all(self) -> bool:
        return self.architecture is not None or self.weights == "all"

    @property
    def curriculum(self) -> list[Stage]:
        """The stages, with every setting filled in."""
        own = {"pairs": self.pairs, "tasks": self.tasks, "learning_rate": self.learning_rate}
        return [
            stage.model_copy(update={key: getattr(stage, key) or value for key, value in own.items()})
            for stage in self.stages or [Stage(steps=self.steps or 1)]
        ]


class Grpo(TrainConfig):
    """What the GRPO commands share. A step samples `rollouts` replies to each of `batch` prompts."""

    model: str
    pairs: Sources = Field(min_length=1)
    held_out: Sources = Field(min_length=1)
    steps: _Count
    batch: _Count = 16
    rollouts: int = Field(default=16, ge=2, le=1024)
    learning_rate: _Rate = 1e-6
    temperature: float = Field(default=1, gt=0)
    top_p: _Rate = 1
    max_tokens: _Count = 4096
    kl: float = Field(default=0.001, ge=0)
    generation: Literal["auto", "trl"] = "auto"
    vllm: Vllm | None = None
    shuffle_rewards: bool = False


class Abstraction(Grpo):
    """The config of `train abstraction`. `reward` pays for the story's code, or for its answer."""

    reward: Literal["abstraction", "answer"] = "abstraction"
    partial_credit: bool = False
    eval_every: _Count | None = None
    workers: _Workers = 0

    @model_validator(mode="after")
    def _credit_fits(self) -> Self:
        if self.reward == "answer" and self.partial_credit:
            raise ValueError("an answer earns no partial credit; set 'partial_credit = false'")
        return self


class Translators(Grpo):
    """The config of `train translators`. A `translator` or `back_translator` that it names is not trained."""

    rounds: int = Field(default=3, ge=1, le=1000)
    back_steps: _Count | None = None
    puzzles: str | None = None
    backgrounds: str | None = None
    solver: _Role
    solver_rollouts: int = Field(default=16, ge=1, le=1024)
    translator: _Role | None = None
    back_translator: _Role | None = None
    auditor: _Role | None = None
    limits: Limits = Limits()

    @model_validator(mode="after")
    def _trains_something(self) -> Self:
        if self.translator and self.back_translator:
            raise ValueError("'translator' and 'back_translator' are both fixed; remove the one to train")
        if self.puzzles is None and self.back_translator is None:
            raise ValueError("'puzzles' is missing; name the real puzzles that train the back-translator")
        return self


CONFIGS: dict[str, type[TrainConfig]] = {
    "warmup": Warmup,
    "abstraction": Abstraction,
    "translators": Translators,
}


def read_train_config(
    name: str, config: PathLike | Mapping[str, Any], overrides: Mapping[str, Any]
) -> TrainConfig:
    """The config of the command `name`. A key of `overrides` may be dotted, as in `lora.rank`."""
    if name not in CONFIGS:
        raise InputError(f"{name!r} is not a kind of training; choose one of {', '.join(CONFIGS)}")
    table, where = (config, "the config") if isinstance(config, Mapping) else (read_toml(config), str(config))
    for key, value in overrides.items():
        table = _with(table, key.split("."), value)
    return validated(CONFIGS[name], table, f"{where} with its overrides" if overrides else where)


def _with(table: Mapping[str, Any], path: list[str], value: Any) -> dict[str, Any]:
    key, inner = path[0], table.get(path[0], {})
    if len(path) == 1:
        return {**table, key: value}
    if not isinstance(inner, Mapping):
        raise InputError(f"--set {'.'.join(path)}: '{key}' is not a table; set '{key}' as a whole")
    return {**table, key: _with(inner, path[1:], value)}


def read_overrides(items: list[str]) -> dict[str, Any]:
    """`KEY=VALUE` items. A value is TOML, or else plain text."""
    overrides = {}
    for item in items:
        key, equals, text = item.partition("=")
        if not equals or not key.strip():
            raise InputError("--set: write each one as KEY=VALUE, such as steps=100")
        try:
            overrides[key.strip()] = tomllib.loads(f"value = {text}")["value"]
        except tomllib.TOMLDecodeError:
            overrides[key.strip()] = text
    return overrides
