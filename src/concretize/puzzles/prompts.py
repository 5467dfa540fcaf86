"""The prompts. Each is a text file with `{placeholders}`, and a user's folder can replace any of them."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from concretize.core.errors import InputError
from concretize.core.files import PathLike, read_text
from concretize.core.records import Pair, Template
from concretize.core.seeds import digest
from concretize.core.validation import validated
from concretize.logic.families import FAMILIES
from concretize.puzzles.grader import needs_code, problem_of, sorts_in, sorts_of
from concretize.puzzles.methods import METHODS, Z3, Method, method_named, prompt_text
from concretize.puzzles.parse_answer.tokens import Sort
from concretize.puzzles.parse_story import Story, definition_lines

_STORY = ("content", "definitions")
_CODE_HINTS = ("shape", "code_form")
# For each prompt that is not a method's: the placeholders it must have, and those it may have.
_PLACEHOLDERS = {
    "translate": (("code",), ("background", "definition_form")),
    "back-translate": (_STORY, _CODE_HINTS),
    "formalize": (("content",), ()),
    "repair": (("request", "missing", "extra"), _STORY),
    "judge": (("problem", "reply"), ("violated",)),
}
_KNOWN = {"answer_form", *(name for groups in _PLACEHOLDERS.values() for group in groups for name in group)}
_PLACEHOLDER = re.compile(r"\{([a-z_]+)\}")

# For users' own logic, which belongs to no family.
_ANY_HINT = "State the range of any integer."
_ANY_EXAMPLE = (
    "n = Int('n')",
    "p = Bool('p')",
    "solver.add(And(n >= 0, n <= 4))",
    "solver.add(Implies(p, n > 1))",
)
_ENUM_EXAMPLE = (
    "Size, (small, large) = EnumSort('Size', ['small', 'large'])",
    "box = Const('box', Size)",
    "solver.add(box != small)",
)
_ANY_SOLUTION = 'Any one solution will do. If there is none, write "no solution" under the label instead.'


def user(text: str) -> list[dict[str, str]]:
    """A conversation of one message. No system prompt is sent, since some reasoning models take none."""
    return [{"role": "user", "content": text}]


# Back-translating is the task of the `z3` method, so a model trained for one can do the other.
_BUILT_IN = {name: Z3.prompt if name == "back-translate" else prompt_text(name) for name in _PLACEHOLDERS}


def _placeholders(method: Method) -> tuple[tuple[str, ...], tuple[str, ...]]:
    optional = ("answer_form", "solutions", *(_CODE_HINTS if method.writes_code else ()))
    return _STORY if method.shows_story else ("code",), optional


def _read_prompt(path: Path) -> tuple[str, str]:
    name = path.stem.lower().replace("_", "-")
    known = {method.name: _placeholders(method) for method in METHODS.values()} | _PLACEHOLDERS
    if name not in known:
        raise InputError(f"{path}: is not a prompt's name; call it one of {', '.join(known)} (.txt)")
    text = read_text(path, limit=1_000_000).strip()
    needed, optional = known[name]
    found = set(_PLACEHOLDER.findall(text))
    if missing := [one for one in needed if one not in found]:
        raise InputError(f"{path}: has no {{{missing[0]}}}; add it where that text belongs")
    if foreign := sorted(found & _KNOWN - {*needed, *optional}):
        raise InputError(f"{path}: the {name} prompt is not given {{{foreign[0]}}}; remove it")
    return name, text


def _sorts(template: Template) -> Mapping[str, Sort]:
    return sorts_of(problem_of(template.code)) if needs_code(template) else sorts_in(template.solution)


def _either(values: Sequence[str]) -> str:
    return " or ".join(filter(None, [", ".join(values[:-1]), values[-1]]))


def _answer_values(pair: Pair) -> dict[str, str]:
    """The form has every name with the sort of its value. One with real values could be echoed, and be right."""
    form = "\n".join(
        f"{name}: <{_either(sort) if isinstance(sort, tuple) else 'True or False' if sort is bool else 'integer'}>"
        for name, sort in _sorts(pair).items()
    )
    if pair.any_solution:
        return {"solutions": "one solution, several or none", "answer_form": f"{form}\n\n{_ANY_SOLUTION}"}
    return {"solutions": "exactly one solution", "answer_form": form}


def _story_values(
    content: str, definitions: Mapping[str, str], family: str, code: str | None
) -> dict[str, str]:
    known = FAMILIES.get(family)
    shape, example = (known.hint, known.example) if known else (_ANY_HINT, _ANY_EXAMPLE)
    if enums := problem_of(code).enums if code and "EnumSort" in code else {}:
        sorts = {sort: [name for name in enums if enums[name] == sort] for sort in enums.values()}
        listed = "; ".join(f"{_either(sort.values)} for {', '.join(names)}" for sort, names in sorts.items())
        shape, example = f"{shape} Use EnumSort with these values: {listed}.", (*example, *_ENUM_EXAMPLE)
    return {
        "content": content,
        "definitions": definition_lines(definitions),
        "shape": shape,
        "code_form": "\n".join(["from z3 import *", "solver = Solver()", *example, "..."]),
    }


def _listed(constraints: Iterable[str]) -> str:
    return "\n".join(f"- {constraint}" for constraint in constraints) or "(nothing)"


@dataclass(frozen=True)
class Prompts:
    replaced: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def load(cls, folder: PathLike | None) -> "Prompts":
        """The built-in prompts, with those in `folder` (such as `natural.txt`) in their place."""
        if folder is None:
            return cls()
        files = sorted(path for path in Path(folder).glob("*.[tT][xX][tT]") if not path.name.startswith("."))
        if not files:
            raise InputError(f"{folder}: is not a folder of prompts; put files such as natural.txt in one")
        return cls(dict(map(_read_prompt, files)))

    def digests(self) -> dict[str, str]:
        """Of each prompt that is not the built-in one."""
        own = {name: self._own(name) for name in (*self.replaced, *METHODS)}
        return {name: digest(text)[:16] for name, text in own.items() if text}

    def solve(self, pair: Pair, method: str) -> str:
        if code := method_named(method).code:
            shown = {"code": _ended(code(pair))}
        else:
            shown = _story_values(pair.content, pair.definitions, pair.family, pair.code)
        return self._fill(method, **shown, **_answer_values(pair))

    def translate(self, template: Template, background: str) -> str:
        form = "\n".join(f"{name}: <its meaning in the story>" for name in _sorts(template))
        return self._fill(
            "translate", code=_ended(template.code), background=background, definition_form=form
        )

    def back_translate(
        self, content: str, definitions: Mapping[str, str], family: str, code: str | None = None
    ) -> str:
        """Of the template's `code`, the prompt shows only the names of any enumeration's values."""
        return self._fill("back-translate", **_story_values(content, definitions, family, code))

    def formalize(self, content: str) -> str:
        """For a real puzzle, which comes with no definitions."""
        return self._fill("formalize", content=content)

    def repair(self, request: str, story: Story, missing: Iterable[str], extra: Iterable[str]) -> str:
        return self._fill(
            "repair",
            request=request,
            content=story.content,
            definitions=definition_lines(story.definitions),
            missing=_listed(missing),
            extra=_listed(extra),
        )

    def judge(self, problem: str, reply: str, violated: Iterable[str]) -> str:
        return self._fill("judge", problem=problem, reply=reply, violated=_listed(violated))

    def _own(self, name: str) -> str | None:
        """Methods that share a built-in prompt share its replacement, so that they still differ in one thing."""
        alike = [
            other for other in METHODS if name in METHODS and METHODS[other].prompt == METHODS[name].prompt
        ]
        return self.replaced.get(name) or (self.replaced.get(alike[0]) if alike else None)

    def _fill(self, name: str, **values: str) -> str:
        """One pass, so that braces inside a story stay as they are."""
        text = self._own(name) or _BUILT_IN.get(name) or METHODS[name].prompt
        return _PLACEHOLDER.sub(lambda found: values.get(found[1], found[0]), text)


def prompt(pair: Pair | Mapping[str, Any], method: str) -> str:
    """The text that `evaluate` sends for a pair, or its row, under a method such as `natural`."""
    return Prompts().solve(validated(Pair, pair, "the pair"), method)


def _ended(code: str) -> str:
    return code if code.endswith("\n") else code + "\n"
