"""Multiple choice: a question's options, and the letter that an answer gives."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from concretize.suites.graders.statements import AmbiguousError, is_prose, unstyled

_WRAPPED = re.compile(
    r"^((?i:option|choice) )?[<\[\"'`*_\u201c\u2018]+\(?([A-J])[.)]?[>\]\"'`*_\u201d\u2019]+"
)
_CHOICE = re.compile(
    r"(?:(?i:option|choice) )?"
    r"(?:[(\uff08]([A-Za-z])[)\uff09](?=$|[\s.:,]|\d)[.:,]?"  # (C) 40
    r"|([A-Z])(?:[.:)](?!\))| [-\u2014](?= [^\W\d]{2}| a )|$"  # C. 40, or C - a ruby
    r"|(?<=[A-J])(?:,|(?= \(| because )|\u2014))"  # C, Berlin, or C (40)
    r"|([a-z])\)?$)\s*(.*)"
)
_VALUE_FIRST = re.compile(r"(.+) \((?:(?i:option|choice) )?([A-J])\)")
_NAMED = re.compile(r"\(([A-Z])\)|(?:[Oo]ption|[Cc]hoice|is) [*\"\[]?([A-Z])\b")
_ANOTHER = re.compile(
    r"(?:^|\b(?:or|and|maybe|perhaps|possibly) |[/&] ?)(?:[Oo]ption )?[(\[\"*]?([A-J])(?:$|[,.)\]\"*]| \(| or | and )"
)
_OPTION = re.compile(r"\(([A-Z])\)|(?<![^\s$])([A-Z])[.:)]")


@dataclass(frozen=True)
class Choice:
    letter: str
    value: str | None


def _opening(text: str) -> Choice | None:
    found = _CHOICE.fullmatch(_WRAPPED.sub(r"(\2)", text))
    if found is None:
        return None
    value = re.sub(r"^\(([^(),]*)\)$", r"\1", found[4])
    return Choice((found[1] or found[2] or found[3]).upper(), value or None)


def as_choice(text: str) -> Choice | None:
    """`C`, `(c)`, `"C"`, `C. 40`, `C (40)` or `\\textbf{(C) }40`, as a letter and the value beside it."""
    choice = _opening(unstyled(text))
    return None if choice and _ANOTHER.match(choice.value or "") else choice


def _same(text: str | None, option: str | None) -> bool:
    return bool(text and option) and unstyled(text or "").casefold() == unstyled(option or "").casefold()


def _elsewhere(text: str, options: Mapping[str, str]) -> Choice | None:
    """`C Berlin`, `Berlin (C)`, or a sentence that names a letter."""
    if (bare := re.fullmatch(r"([A-Z]) (?:- )?(.+)", text)) and _same(bare[2], options.get(bare[1])):
        return Choice(bare[1], bare[2])
    named = {first or second for first, second in _NAMED.findall(text)}
    if len(named) > 1 or (named and re.search(r" or |\b(?:not|maybe) (?:option )?\(?[A-Z]\b", text)):
        raise AmbiguousError("does not settle on one choice")
    if last := _VALUE_FIRST.fullmatch(text):
        return Choice(last[2], last[1])
    return Choice(named.pop(), None) if named and is_prose(text) else None


def chosen(answer: str, options: Mapping[str, str]) -> Choice | None:
    """The choice that an answer makes by its letter, if it makes one."""
    text = unstyled(answer)
    choice = _opening(text)
    if choice is None and any(_same(text, option) for option in options.values()):
        return None
    if choice is None and re.match(r"[A-J](?: or | and | ?[/&] ?)\(?[A-J]\b", text):
        raise AmbiguousError("does not settle on one choice")
    choice = choice or _elsewhere(text, options)
    if choice is None or _same(choice.value, options.get(choice.letter)):
        return choice
    others = {found[1] for found in _ANOTHER.finditer(choice.value or "")} - {choice.letter}
    parts = re.split(r"(?:^|,? )or ", choice.value or "")
    others |= {letter for letter, option in options.items() if any(_same(part, option) for part in parts)}
    if others - {choice.letter}:
        raise AmbiguousError("does not settle on one choice")
    return choice


def options_in(question: str) -> dict[str, str]:
    """The question's last run of options A, B, C and so on, each with its text."""
    text = "\n".join(map(unstyled, question.splitlines()))
    run: list[re.Match[str]] = []
    for mark in _OPTION.finditer(text):
        place = ord(mark[1] or mark[2]) - ord("A")
        if place in (0, len(run)):
            run = [*run[:place], mark]
    if len(run) < 2:
        return {}
    ends = [*(mark.start() for mark in run[1:]), len(text)]
    return {
        mark[1] or mark[2]: text[mark.end() : end].strip().partition("\n")[0].strip(" ,;.")
        for mark, end in zip(run, ends, strict=True)
    }
