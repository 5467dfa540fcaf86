"""Checks that reject a story which is easy, or hard, for the wrong reason. They cost no call.

A key that is told as ordinary sentences passes them. Back-translation catches that, as extra constraints.
"""

import re
import unicodedata
from collections.abc import Iterable, Mapping

from concretize.puzzles.leaked_key import definitions_hold_a_key, holds_a_key, states_its_value
from concretize.puzzles.parse_story import Story

_CONNECTIVE = "(?:and|or|not|implies|xor)"
_CODE = re.compile(
    rf"\b(?:{_CONNECTIVE}|if|distinct|sum|abs|bools?|ints?|solver|enumsort)\((?!e?s\))|\w\.add\(|\bz3\b|\bp cnf\b|```"
    # Calls with spaces, and s-expressions.
    rf"|\b{_CONNECTIVE} ?\(\s*{_CONNECTIVE} ?\(|\(\s*{_CONNECTIVE} \({_CONNECTIVE}\b"
    r"|(?<![=!])[=!]=(?!=)|&&|(?<=[\w)]) ?\|\| ?(?=[\w(!~])|(?<![^\s(])[!~](?=[a-z(])"
    r"|[\u2227\u2228\u00ac\u2295\u22bb]|\\(?:neg|lnot|land|lor|wedge|vee|implies)\b",
    re.IGNORECASE,
)
# Prose may have one or two of these, and formulas have many.
_FORMULA = re.compile(
    r"\b(?:not|and|or|nand|nor|xor|implies)[(\[]|\bnot ?\((?=[^()]*\b(?:and|or)\b)|(?:[-=]>|[\u2192\u21d2]) ?not\b",
    re.IGNORECASE,
)
_FORMULAS_ALLOWED = 2
_SENTENCE_END = re.compile(r"[.!?\u2026\u3002]")
_OPERATORS = 4
_INVISIBLE = re.compile("[\u00ad\u200b-\u200d\u2060\ufeff]")
_SPACED_NAME = re.compile(r"\b([A-Za-z])[ .-](\d+)\b")
_PADDING = re.compile(r"\b(?:a|an|the|whether|or not|that|represents|indicates|means|denotes|true if)\b")
# A definition such as `p` or `v1`, which only gives the variable another name.
_ALIAS = re.compile(r"\W*(?:(?:var(?:iable)?|proposition) ?)?([a-z]_?\d*)(?: is true)?\W*", re.IGNORECASE)


def _gist(definition: str) -> tuple[str, ...]:
    return tuple(re.findall(r"\w+", _PADDING.sub(" ", definition.casefold())))


def _spelling(name: str) -> str | None:
    """A pattern for a name that is a symbol. An ordinary word, such as `rain` or `a`, is free for a story."""
    if name.isalpha() and (len(name) == 1 or name[1:] == name[1:].lower()):
        return None
    bare = re.escape(name.replace("_", ""))
    # Lower case would make a word of `MOD`, but `a1` is still `A1`.
    return rf"(?<![A-Za-z\d]){bare if name.isalpha() else f'(?i:{bare})'}(?![A-Za-z\d])"


def _bare_formula(content: str, variables: int) -> str | None:
    """The first of several formulas in a notation of the writer's own, such as `lamp nand not gate`.

    They are no sentences, and they repeat one word for each variable and a few operators.
    """
    lines = (line for line in content.split("\n") if not _SENTENCE_END.search(re.sub(r"^\W*\d+\.", "", line)))
    split = {part: re.findall(r"[^\W_]+", part) for line in lines for part in line.casefold().split(";")}
    formulas = {part.strip(): words for part, words in split.items() if len(words) > 1}
    words = [word for own in formulas.values() for word in own]
    few = len({word for word in words if not word.isdigit()}) <= variables + _OPERATORS
    return next(iter(formulas)) if few and len(formulas) > 3 and len(words) >= 2 * len(set(words)) else None


def quoted_symbol(story: Story, names: Iterable[str]) -> str | None:
    """The first piece of code or variable name in the story or its definitions."""
    text = unicodedata.normalize("NFKC", "\n".join([story.content, *story.definitions.values()]))
    text = _INVISIBLE.sub("", text)
    if code := _CODE.search(text):
        return code[0]
    if len(formulas := _FORMULA.findall(text)) > _FORMULAS_ALLOWED:
        return str(formulas[0])
    text, names = re.sub(r"\\?_\{?(?=\w)", "", text), list(names)
    # One "a 1" is English, but most of the names spelt that way are not.
    spaced = {"".join(parts).upper() for parts in _SPACED_NAME.findall(text)}
    if len(loose := [name for name in names if name.upper() in spaced]) > max(2, len(names) / 2):
        return loose[0]
    quoted = (name for name in names if (spelling := _spelling(name)) and re.search(spelling, text))
    aliases = (found[1] for found in map(_ALIAS.fullmatch, story.definitions.values()) if found)
    return next(quoted, None) or next(aliases, None) or _bare_formula(story.content, len(names))


def fault(story: Story, names: Iterable[str], *, allow_symbols: bool = False) -> str | None:
    """Why the story is not well-formed, or None. `names` is best given as the template's solution."""
    solution: Mapping[str, object] = names if isinstance(names, Mapping) else {}
    values, names = [value for value in solution.values() if isinstance(value, str)], list(names)
    if not story.content.strip():
        return "the reply holds no story"
    if holds_a_key(story, solution):
        return "the story has a section with its solution"
    if missing := [name for name in names if not story.definitions.get(name, "").strip()]:
        return f"a definition is missing: {', '.join(missing)}"
    seen: dict[tuple[str, ...], str] = {}
    for name in names:
        if (twin := seen.setdefault(_gist(story.definitions[name]), name)) != name:
            return f"two variables are defined alike: {twin} and {name}"
        if states_its_value(story.definitions[name], values):
            return f"a definition states its variable's value: {name}"
    if definitions_hold_a_key(story.definitions, solution):
        return "the definitions state their variables' values"
    if not allow_symbols and (symbol := quoted_symbol(story, names)):
        return f"the story quotes code or a variable's name: {symbol}"
    return None
