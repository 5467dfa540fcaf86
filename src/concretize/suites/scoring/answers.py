"""Finds the final answer in a reply or a worked solution, and tells a choice's letter from its value."""

import re
from dataclasses import dataclass
from fractions import Fraction

MAX_ANSWER = 1000

# An empty box only repeats the instruction.
_BOX = re.compile(r"\\(?:boxed|fbox)\s{0,3}\{(?!\s{0,3}\})")
_LABEL = re.compile(r"final answer[*_ ]{0,4}(?::|is\b:?|$)|^####(?= ?-?\$?[\d.,/]+ *$)", re.I | re.M)
_WEAK_LABEL = re.compile(r"\banswer[*_ ]{0,4}(?::|is\b:?)|^(?-i:A):(?=[^\n]*\s*\Z)", re.I | re.M)
_DISPLAY = re.compile(r"\$\$(.+?)\$\$|\\\[(.+?)\\\]", re.DOTALL)
_INLINE = re.compile(r"\\\((.+?)\\\)|(?<!\\)\$(?!\d[\d,.]* [a-z]{2})([^$]+?)(?<!\\)\$(?!\d)")
_STYLE = re.compile(r"\\(?:text(?:bf|it|rm|normal)?|math(?:bf|rm|it)|mbox)\s?\{((?:[^{}]|\{[^{}]*\})*)\}")
_SPACE = re.compile(r"(?<!\\)\\[ ,;:!]|\\q?quad|~")
_THOUSANDS = re.compile(r"(?<=\d)(?:\{,\}|,\\!|\\,|[\u00a0\u2009\u202f])(?=\d{3}(?!\d))")
_FORMULA = re.compile(r"\\(?!circ|approx)[a-z]|[\u221a\u03c0]|\d\^(?!\{?\\circ)|\d ?[+*] ?\d")
_NUMBER = re.compile(r"(?<![\w.])(?:-\$?)?(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+|(?=\.\d))(?:\.\d+)?(?:/[1-9]\d*)?")
_CHOICE = re.compile(
    r"(?:(?i:option|choice) )?"
    r"(?:[(\uff08]([A-Za-z])[)\uff09](?=$|[\s.:]|\d)[.:]?"  # (C) 40
    r"|([A-Z])(?:[.:)](?!\))| [-\u2013\u2014](?= [^\W\d]{2}| a )|$)"  # C. 40, or C - a ruby
    r"|([a-z])\)?$)\s*(.*)"
)
_OPTION = re.compile(r"\(([A-Z])\)|(?<![^\s$])([A-Z])[.:)]")
_WORD = re.compile(r"(?<![\\A-Za-z])(?!sqrt|sin|cos|tan|log|exp)[A-Za-z]{3,}")


def _braced(text: str, start: int) -> str | None:
    depth = 1
    for brace in re.finditer(r"\\.|[{}]", text[start : start + MAX_ANSWER]):
        depth += {"{": 1, "}": -1}.get(brace[0], 0)
        if depth == 0:
            return text[start : start + brace.start()].strip()
    return None


def last_box(text: str) -> str | None:
    boxes = list(_BOX.finditer(text))
    return _braced(text, boxes[-1].end()) if boxes else None


def _first_statement(text: str) -> str | None:
    text = text[: 2 * MAX_ANSWER].lstrip("*_:} \t\r\n")[:MAX_ANSWER]
    if display := _DISPLAY.match(text):
        return (display[1] or display[2]).strip()
    line, _, rest = text.partition("\n")
    if line.rstrip("* \r").endswith(":"):
        return _first_statement(rest)
    if len(bold := re.findall(r"(?<!\w)\*\*([^*]*\d[^*]*)\*\*", line)) == 1 and " or " not in line:
        line = bold[0]
    if line.count("}") > line.count("{"):  # the label was inside a box
        line = line.rpartition("}")[0]
    return line.replace("**", "").removesuffix("\\]").strip().rstrip(".").strip() or None


def final_answer(text: str) -> str | None:
    """The last box or `Final Answer:`, whichever is later; else the last `answer is`; else the last line."""
    labels = list(_LABEL.finditer(text))
    if labels:
        rest = text[labels[-1].end() :]
        return last_box(rest) or _first_statement(rest) or last_box(text)
    if _BOX.search(text):
        return last_box(text)
    if labels := list(_WEAK_LABEL.finditer(text)):
        return _first_statement(text[labels[-1].end() :])
    lines = [line for line in text.splitlines() if line.strip("$\\[]` \t")]
    return _first_statement(lines[-1][-MAX_ANSWER:]) if lines else None


def unstyled(text: str) -> str:
    """`text` without LaTeX's fonts, spacing and maths delimiters."""
    for _ in range(2):
        text = _STYLE.sub(r"\1", text)
    text = re.sub(r"\\?\$|\\[()\[\]]", "", _SPACE.sub(" ", _THOUSANDS.sub(",", text)))
    return " ".join(text.replace("\u2212", "-").split())


def is_prose(text: str) -> bool:
    return bool(_WORD.search(re.sub(r"\\(?:begin|end|operatorname)\{\w+\}", "", _STYLE.sub("", text))))


def as_number(text: str) -> Fraction | None:
    """The value of text that is one plain number, such as `-1,250.50` or `3/4`."""
    text = unstyled(text)
    return Fraction(text.replace(",", "")) if len(text) <= MAX_ANSWER and _NUMBER.fullmatch(text) else None


def stated_number(text: str) -> str | None:
    """The number that a sentence gives: its first if it starts with one, else its last.

    A hedge gives none, and nor does a formula.
    """
    text = unstyled(text).rpartition("=")[2].strip()
    if re.search(r"\d,? or -?\d", text) or _FORMULA.search(text.partition(" (")[0]):
        return None
    numbers: list[str] = _NUMBER.findall(text) or _NUMBER.findall(re.sub(r"[^\W\d]", " ", text))
    return (numbers[0] if _NUMBER.match(text) else numbers[-1]) if numbers else None


def stated_maths(text: str) -> str | None:
    """The formula or number in `text`, which may be a sentence."""
    text = re.sub(r"\u221a(\d+|\w|\([^()]*\))", r"\\sqrt{\1}", _THOUSANDS.sub(",", text))
    if not is_prose(text):
        return re.sub(r"\\?\$|\\[()]", "", text).strip()
    if spans := [first or second for first, second in _INLINE.findall(text)]:
        return str(spans[-1])
    if _FORMULA.search(text):
        return re.sub(r"^(?:[A-Za-z]{2,} )+|(?: [A-Za-z]{2,})+$", "", text)
    return stated_number(text)


@dataclass(frozen=True)
class Choice:
    letter: str
    value: str | None


def as_choice(text: str) -> Choice | None:
    """`C`, `(c)`, `C. 40` or `\\textbf{(C) }40`, as a letter and the value beside it."""
    found = _CHOICE.fullmatch(unstyled(text))
    if found is None or re.match(r"(?:or|and|,)? ?\(?[A-Z]\)?(?:$|(?<=\)))", found[4]):
        return None
    return Choice((found[1] or found[2] or found[3]).upper(), found[4] or None)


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
