"""Writes ideal replies under the paper's labels, and reads the story and definitions in a translator's reply."""

import json
import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from concretize.core.reasoning_tags import after_thinking

_SPACE = r" \t\xa0\u2009\u202f"


@dataclass(frozen=True)
class Story:
    content: str
    definitions: dict[str, str]


def definition_lines(definitions: Mapping[str, str]) -> str:
    return "\n".join(f"{name}: {meaning}" for name, meaning in definitions.items())


def answer_text(solution: Mapping[str, bool | int | str]) -> str:
    return "\n".join(["Final Answer:", *(f"{name}: {value}" for name, value in solution.items())])


def code_text(code: str) -> str:
    return f"Final Z3 Code:\n{code.rstrip()}"


def story_text(content: str, definitions: Mapping[str, str]) -> str:
    return f"Natural Language Content:\n{content}\n\nDefinitions:\n{definition_lines(definitions)}"


def label_pattern(words: str, *, in_a_line: bool = True) -> re.Pattern[str]:
    """A label at the start of a line: a heading, in bold, in brackets or after an emoji.

    With `in_a_line` and its colon it may also follow a sentence, as in `Here it is. Definitions:`.
    """
    words = words.replace(" ", rf"[{_SPACE}\u2010\u2011-]")
    label = rf"(?:{words})(?: \([^()\n]{{0,40}}\))?[{_SPACE}*_\]]{{0,6}}"
    colon = r"[:\uff1a](?:\*\*|__)?"
    inside = rf"|(?<=[.!?] )\*{{0,2}}{label}{colon}" if in_a_line else ""
    return re.compile(
        rf"^[{_SPACE}#*_>\[\d.\u2600-\u27bf\ufe0f\U0001f300-\U0001faff]{{0,12}}{label}(?:{colon}|$){inside}",
        re.IGNORECASE | re.MULTILINE,
    )


# The paper's own prompt spells them "Natual" and "Difinitions", and models copy that.
_CONTENT = label_pattern(r"(?:final )?natur?al language (?:content|puzzle)")
_SHORT_CONTENT = label_pattern("(?:the )?(?:content|story|puzzle|narrative)", in_a_line=False)
_DEFINITIONS = label_pattern(r"(?:variable )?d[ei]fini?tions?(?: (?:of|for) (?:the |each |all )?variables?)?")
_DEFINITION = re.compile(
    r"(?:\\(?:text|math)[a-z]{0,2}\{|[\s|*`$\[(\\>\u2022+\"-]|\d{1,3}[.)]){0,12}(?P<name>[^\W\d](?:\w|\\_|_\{\d{1,4}\}){0,80})"
    r"[\s*`$\])}\"\\]{0,6}(?:\([^()]{0,40}\)[\s*]{0,3})?"
    r"(?:(?:=|is) (?i:true)[*`]{0,2} ?(?:[:\u2013\u2014]|(?:if and only if|iff|if|when|means)\b)"
    r"|[:\uff1a=|\u2011\u2013\u2014\u2192\u2194\u21d4](?:\*(?= ))?|<?->|- |(?:represents|denotes|means)\b)"
    r"(?P<meaning>.*)"
)
_WRAPPER = re.compile(r"</?(?:answer|final|output|response)>")
_FRAME = re.compile(r"```\w{0,20}|[-*_=]{3,}|")


def _last(label: re.Pattern[str], text: str, start: int = 0) -> re.Match[str] | None:
    return max(label.finditer(text, start), key=lambda found: found.start(), default=None)


def read_story(reply: str, names: Iterable[str]) -> Story:
    """The last story of a reply and its definitions of `names`. What is not there comes back empty."""
    text = _WRAPPER.sub("", after_thinking(reply) or "").replace("\r\n", "\n")
    text = _from_json(text) or text
    label = _last(_CONTENT, text) or _SHORT_CONTENT.search(text)
    start = label.end() if label else 0
    if after := _last(_DEFINITIONS, text, start):
        content, listed = text[start : after.start()], text[after.end() :]
    else:
        before = _last(_DEFINITIONS, text[:start])
        content, listed = text[start:], text[before.end() : label.start()] if before and label else ""
    return Story(_unframed(content), _read_definitions(listed, list(names)))


def _from_json(text: str) -> str | None:
    """A reply that is one JSON object, with each of its keys as a label."""
    try:
        fields = json.loads(_unframed(text), strict=False)
    except (ValueError, RecursionError):
        return None
    if not isinstance(fields, dict):
        return None
    return "\n".join(
        f"{key.replace('_', ' ')}:\n{_as_lines(value)}"
        for key, value in fields.items()
        if any(label.match(key.replace("_", " ")) for label in (_CONTENT, _SHORT_CONTENT, _DEFINITIONS))
    )


def _as_lines(value: object) -> str:
    if isinstance(value, dict):
        return definition_lines(value)
    return "\n".join(map(str, value)) if isinstance(value, list) else str(value or "")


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
    # Definitions may also follow one another in one line.
    run_on = re.compile(rf"(?<=[.;]) (?=(?:{'|'.join(map(re.escape, names))}): )")
    for line in run_on.sub("\n", text).split("\n"):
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
    if quoted := re.fullmatch(r'"([^"]*)",?', meaning):
        return quoted[1].strip()
    return meaning[1:-1].strip() if meaning[:1] + meaning[-1:] == "[]" else meaning
