"""The methods: the ways in which a pair is put to a model. Each is one record in `METHODS`."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import resources
from operator import attrgetter
from typing import Any

from concretize.core.errors import InputError
from concretize.core.reasoning_tags import finished_text
from concretize.core.records import Pair
from concretize.puzzles.narrator import code_as_told
from concretize.puzzles.parse_story import answer_text, code_text
from concretize.puzzles.scorers import score_answer, score_answer_and_code, score_code


@dataclass(frozen=True)
class Method:
    """One way to put a pair to a model.

    Attributes:
        summary: One sentence for help texts and reports.
        prompt: The built-in prompt, with `{placeholders}`.
        code: Gives the code that the prompt shows. Without it, the prompt shows the story.
        writes_code: Whether the reply holds Z3 code.
        gives_answer: Whether the reply holds an answer.
        scorer: Scores a reply that was not cut off.
        default: Whether `eval` runs it when no method is named.
    """

    name: str
    summary: str
    prompt: str
    code: Callable[[Pair], str] | None = None
    writes_code: bool = False
    gives_answer: bool = True
    scorer: Callable[[Pair, str], dict[str, Any]] = score_answer
    default: bool = False

    @property
    def shows_story(self) -> bool:
        return self.code is None

    def ideal_reply(self, pair: Pair, code: str | None = None) -> str:
        """A right reply with no reasoning. `code` is another spelling of the pair's code to write in it."""
        parts = [code_text(code or pair.code)] if self.writes_code else []
        answer = answer_text(pair.solution) + ("" if pair.solution else "\nno solution")
        return "\n\n".join([*parts, answer] if self.gives_answer else parts)

    def score(self, pair: Pair, reply: str, finish_reason: str | None = "stop") -> dict[str, Any]:
        """The fields of a `Result` that follow from the reply. A cut-off reply has only a status."""
        if finished_text(reply, finish_reason) is None:
            return {"status": "truncated"}
        return self.scorer(pair, reply)


def prompt_text(name: str) -> str:
    """A file of `prompt_texts`."""
    return (resources.files(__package__) / "prompt_texts" / f"{name}.txt").read_text(encoding="utf-8").strip()


FORMAL = Method(
    "formal", "The model solves the code.", prompt_text("formal"), attrgetter("code"), default=True
)
NATURAL = Method("natural", "The model solves the story.", prompt_text("natural"), default=True)
ABSTRACT = Method(
    "abstract",
    "The model writes the story as code, then answers.",
    prompt_text("abstract"),
    writes_code=True,
    scorer=score_answer_and_code,
    default=True,
)
Z3 = Method(
    "z3",
    "The model writes the story as code, and Z3 solves that.",
    prompt_text("z3"),
    writes_code=True,
    gives_answer=False,
    scorer=score_code,
    default=True,
)
# `formal` minus this is what the story's logical form costs, and this minus `natural` is what its words cost.
FORMAL_AS_TOLD = Method(
    "formal-as-told", "The model solves the code, spelt as the story tells it.", FORMAL.prompt, code_as_told
)

# In the order of a report's rows.
METHODS = {method.name: method for method in (FORMAL, NATURAL, ABSTRACT, Z3, FORMAL_AS_TOLD)}
DEFAULT_METHODS = tuple(name for name, method in METHODS.items() if method.default)


def method_named(name: str) -> Method:
    if name not in METHODS:
        raise InputError(f"there is no method {name!r}; choose one of {', '.join(METHODS)}")
    return METHODS[name]
