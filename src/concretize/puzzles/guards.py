"""Faults that make a story hard, or easy, for the wrong reason. Finding them costs no call."""

import re
import unicodedata
from collections.abc import Iterable

from concretize.puzzles.parse_story import Story, tells_its_solution

_CODE = re.compile(
    r"\b(?:And|Or|Not|Implies|Xor|If|Distinct|Sum|Bools?|Ints?|Solver)\(|\w\.add\(|\b[Zz]3\b|```"
    r"|(?<![=!])[=!]=(?!=)|[\u2227\u2228\u00ac]"
)
_PADDING = re.compile(r"\b(?:a|an|the|whether|or not|that|represents|indicates|means|denotes|true if)\b")
_VERDICT = re.compile(
    r"^(?:true|false) ?[:(\u2013\u2014]|(?:[(=:\u2192]|->) ?(?:(?:this|it|which) is |value:? )?(?:true|false)\)?\.?$",
    re.I,
)


def _states_its_value(definition: str) -> bool:
    """A legend such as `1 = True, 0 = False` names both values."""
    return bool(_VERDICT.search(definition)) and len(set(re.findall("true|false", definition.lower()))) == 1


def _gist(definition: str) -> tuple[str, ...]:
    return tuple(re.findall(r"\w+", _PADDING.sub(" ", definition.casefold())))


def _is_symbol(name: str) -> bool:
    """A user's variable may be an ordinary word, such as `rain` or `a`, which a story is free to use."""
    return not name.isalpha() or (len(name) > 1 and not name[1:].islower())


def quoted_symbol(story: Story, names: Iterable[str]) -> str | None:
    """The first piece of code or variable name in the story or its definitions."""
    text = unicodedata.normalize("NFKC", "\n".join([story.content, *story.definitions.values()]))
    if code := _CODE.search(text):
        return code[0]
    words = set(re.findall(r"[^\W_]+", re.sub(r"\\?_\{?(?=\w)", "", text)))
    return next((name for name in names if _is_symbol(name) and name.replace("_", "") in words), None)


def fault(story: Story, names: Iterable[str], *, allow_symbols: bool = False) -> str | None:
    """Why the story is not well-formed, or None."""
    names = list(names)
    if not story.content.strip():
        return "the reply holds no story"
    if tells_its_solution(story):
        return "the story has a section with its solution"
    if missing := [name for name in names if not story.definitions.get(name, "").strip()]:
        return f"a definition is missing: {', '.join(missing)}"
    seen: dict[tuple[str, ...], str] = {}
    for name in names:
        if (twin := seen.setdefault(_gist(story.definitions[name]), name)) != name:
            return f"two variables are defined alike: {twin} and {name}"
        if _states_its_value(story.definitions[name]):
            return f"a definition states its variable's value: {name}"
    if not allow_symbols and (symbol := quoted_symbol(story, names)):
        return f"the story quotes code or a variable's name: {symbol}"
    return None
