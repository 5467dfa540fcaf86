"""Replies under the paper's labels: writes the ideal ones, and reads a translator's as it comes."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from concretize.core.thinking import after_thinking


@dataclass(frozen=True)
class Story:
    content: str
    definitions: dict[str, str]


def definition_lines(definitions: Mapping[str, str]) -> str:
    return "\n".join(f"{name}: {meaning}" for name, meaning in definitions.items())


def answer_text(solution: Mapping[str, bool | int]) -> str:
    return "\n".join(["Final Answer:", *(f"{name}: {value}" for name, value in solution.items())])


def code_text(code: str) -> str:
    return f"Final Z3 Code:\n{code.rstrip()}"


def story_text(content: str, definitions: Mapping[str, str]) -> str:
    return f"Natural Language Content:\n{content}\n\nDefinitions:\n{definition_lines(definitions)}"


def _label(words: str) -> re.Pattern[str]:
    """A label at the start of a line, as a heading, in bold or in brackets."""
    return re.compile(
        rf"^[ \t#*_>\[\d.]{{0,12}}(?:{words})[ \t*_\]]{{0,6}}(?:[:\uff1a](?:\*\*|__)?|$)",
        re.IGNORECASE | re.MULTILINE,
    )


# The paper's own prompt spells them "Natual" and "Difinitions", and models copy that.
_CONTENT = _label(r"(?:final )?natur?al[ -]language (?:content|puzzle)")
_SHORT_CONTENT = _label("(?:the )?(?:content|story|puzzle|narrative)")
_DEFINITIONS = _label(r"(?:variable )?d[ei]fini?tions?(?: of (?:the )?variables| \([^()\n]{0,40}\))?")
_DEFINITION = re.compile(
    r"(?:[\s|*`$\[(\\>\u2022+-]|\d{1,3}[.)]){0,12}(?P<name>[^\W\d](?:\w|\\_|_\{\d{1,4}\}){0,80})"
    r"[ *`$\])\\]{0,6}(?:\([^()]{0,40}\)[ *]{0,3})?"
    r"(?:[:\uff1a=|\u2013\u2014\u2192]|->|- |(?:represents|denotes|means)\b)(?P<meaning>.*)"
)
_FRAME = re.compile(r"```\w{0,20}|[-*_=]{3,}|")


def _last(label: re.Pattern[str], text: str, start: int = 0) -> re.Match[str] | None:
    return max(label.finditer(text, start), key=lambda found: found.start(), default=None)


def read_story(reply: str, names: Iterable[str]) -> Story:
    """The last story of a reply and its definitions of `names`. What is not there comes back empty."""
    text = (after_thinking(reply) or "").replace("\r\n", "\n")
    label = _last(_CONTENT, text) or _SHORT_CONTENT.search(text)
    start = label.end() if label else 0
    if after := _last(_DEFINITIONS, text, start):
        content, listed = text[start : after.start()], text[after.end() :]
    else:
        before = _last(_DEFINITIONS, text[:start])
        content, listed = text[start:], text[before.end() : label.start()] if before and label else ""
    return Story(_unframed(content), _read_definitions(listed, list(names)))


def _unframed(content: str) -> str:
    """Without the fences and rules around it."""
    lines = content.split("\n")
    kept = [index for index, line in enumerate(lines) if not _FRAME.fullmatch(line.strip())]
    return "\n".join(lines[kept[0] : kept[-1] + 1]).strip() if kept else ""


def _spelling(name: str) -> str:
    return re.sub(r"[\\_{}]", "", unicodedata.normalize("NFKC", name))


def _read_definitions(text: str, names: list[str]) -> dict[str, str]:
    known = {_spelling(name): name for name in names}
    found: dict[str, list[str]] = {}
    parts: list[str] | None = None
    for line in text.split("\n"):
        entry = _DEFINITION.match(line)
        name = (
            (entry["name"] if entry["name"] in names else known.get(_spelling(entry["name"])))
            if entry
            else None
        )
        if entry and name and name not in found:
            parts = found[name] = [entry["meaning"]] if _bare(entry["meaning"]) else []
        elif parts is not None and not name and line.strip() and (line[0].isspace() or not parts):
            parts.append(line)  # a definition that goes on, or starts, on the next line
        else:
            parts = None
    meanings = {name: _bare(" ".join(found.get(name, []))) for name in names}
    return {name: meaning for name, meaning in meanings.items() if meaning}


def _bare(meaning: str) -> str:
    meaning = " ".join(meaning.replace("**", "").strip(" \t|`").split())
    return meaning[1:-1].strip() if meaning[:1] + meaning[-1:] == "[]" else meaning
