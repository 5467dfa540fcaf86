"""Finds where a reply or a worked solution gives its final answer. `statements` says what that means."""

import re

from concretize.suites.graders.markup import undressed
from concretize.suites.graders.statements import MAX_ANSWER, stands_alone

# An empty box only repeats the instruction.
_BOX = re.compile(r"\\(?:boxed|fbox)\s{0,3}\{(?!\s{0,3}\})")
_MARKUP = r"(?:[ $*]|\\[() ,;]|\\q?quad|\\text\{|\})*"
_BETWEEN_BOXES = re.compile(rf"{_MARKUP}(?:,|(?:, ?)?(?:and|or)){_MARKUP}(?:\w ?= ?{_MARKUP})?")
_AFTER_BOX = re.compile(rf"{_MARKUP},? ?\(?(?:or(?: maybe)?|maybe) {_MARKUP}(-?\d[\d./]*|[A-Z]\b)")
_LABEL = re.compile(
    r"(?i:\b(?P<final>final )?answer[*_ ]{0,4}(?P<link>:|is\b:?))"
    r"|(?P<heading>^[#*_ \d.)]{0,12}(?i:final answer)[*_ \r]{0,4}$|^####(?= ?-?\$?[\d.,/]+ *\r?$))"
    r"|^A:(?=[^\n]*\s*\Z)",
    re.MULTILINE,
)
_FILLER = r"(?:(?:about|approximately|actually|indeed|therefore|thus|option|choice),? )*"
_OPENS_WITH_WORD = re.compile(rf"{_FILLER}(?!{_FILLER}(?:[^a-z]|[a-z]\b(?! [a-z]{{2}})))")
_SHORT_PHRASE = re.compile(
    r"(?!correct|right|consistent|\w+ed\b\W+\w|as\b|below|above)\w+(?: \w+)?(?:[.,]|$)"
)
_DISPLAY = re.compile(r"\$\$(.+?)\$\$|\\\[(.+?)\\\]", re.DOTALL)
_BULLET = re.compile(r"[ \t]*[-*\u2022] ")
_POWER = re.compile(r"(?:(?<=[\d)])|(?<=\b[a-z]))\*\*(?=\d+(?![\d*]))")
_FAREWELL = re.compile(r"(?i)\W*(?:(?:please )?let me know|(?:i )?hope th|feel free|would you like)")
# The whole answer to a question on closing brackets.
BRACKETS = re.compile(r"[ ()\[\]{}<>]*[)\]}>][ ()\[\]{}<>]*")


def _braced(text: str, start: int) -> tuple[str, int] | None:
    """What is inside the brace that opens before `start`, and where it ends."""
    depth = 1
    for brace in re.finditer(r"\\.|[{}]", text[start : start + MAX_ANSWER]):
        depth += {"{": 1, "}": -1}.get(brace[0], 0)
        if depth == 0:
            return text[start : start + brace.start()].strip(), start + brace.end()
    return None


def last_box(text: str, *, alternatives: bool = False) -> str | None:
    """Boxes joined by a comma, `and` or `or` are one list. So, with `alternatives`, is a box and an `or 19`."""
    found: list[str] = []
    following = 0
    for opening in reversed(list(_BOX.finditer(text))):
        box = _braced(text, opening.end())
        if box is None or (found and not _BETWEEN_BOXES.fullmatch(text, box[1], following)):
            break
        if alternatives and not found and (other := _AFTER_BOX.match(text, box[1])):
            found.append(other[1].rstrip("."))
        found.append(box[0])
        following = opening.start()
    return ", ".join(dict.fromkeys(reversed(found)))[:MAX_ANSWER] or None


def _first_line(text: str) -> str:
    """The first line that introduces nothing, with the rest of its list or an `or ...` on the next line."""
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    while lines and lines[0].rstrip("* ").endswith(":"):
        lines.pop(0)
    first, second = [*lines, "", ""][:2]
    if first.startswith(("$$", "\\[")) and (display := _DISPLAY.match("\n".join(lines))):
        return (display[1] or display[2]).strip()
    if re.match(r"(?i)or\b", second):
        return f"{first} {second}"
    if bullet := _BULLET.match(first):
        listed = re.fullmatch(r"[-*\u2022] (\$?-?[\d.,/]+|\(?[A-Z]\)?)", second)
        return first[bullet.end() :] + (f", {listed[1]}" if listed else "")
    return first


def _first_statement(text: str) -> str | None:
    text = re.sub(r"\A[*_ ]*- (?=[\d\\])", "-", text[: 2 * MAX_ANSWER])  # on the label's line, no bullet
    line = _first_line(text.lstrip("*_:} \t\r\n")[:MAX_ANSWER]).lstrip("*_")
    line = re.sub(r"^([A-J])(?:\*{1,2}|_{1,2})(?= \S)", r"(\1)", _POWER.sub("^", line))
    bold = list(re.finditer(r"(?<!\w)\*\*([^*]*\d[^*]*)\*\*", line))
    if len(bold) == 1 and stands_alone(line.replace("**", "")):
        line = bold[0][1]
    if line.count("}") > line.count("{"):  # the label was inside a box
        line = line.rpartition("}")[0]
    return line.replace("**", "").replace("`", "").removesuffix("\\]").strip().rstrip(".*_ ") or None


def _rank(label: re.Match[str], in_words: bool) -> int:
    """3 for a final answer, 2 for an answer, 1 for a sentence that may hold one, and 0 for a remark."""
    text, after = label.string, label.string[label.end() : label.end() + MAX_ANSWER]
    if text[label.start() - 1 : label.start()] + after[:1] in ("''", '""', "\u2018\u2019", "\u201c\u201d"):
        return 0
    opens_line = not text[max(0, label.start() - 12) : label.start()].rpartition("\n")[2].strip("#*_> -")
    explicit = label["link"] in (None, ":") and (opens_line or label[0][0].isupper())
    statement = "" if explicit else _first_statement(after) or ""
    if explicit or (statement and not _OPENS_WITH_WORD.match(after.lstrip("*_ "))):
        return 3 if label["final"] or label["heading"] else 2
    if in_words:
        return 2 if _SHORT_PHRASE.match(statement) else 1
    return 1 if re.search(r"\d", statement) else 0


def final_answer(text: str, *, in_words: bool = False) -> str | None:
    """The last box or `Final Answer:`, whichever is later; else the last `Answer:`; else the last line.

    "The final answer is" counts as a label only when a value follows, and not a remark such as "consistent
    with". A whole number after a later `Answer:` replaces one in a box. `in_words` says that the answer may be a word.
    """
    text = undressed(text)
    ranked = ((_rank(label, in_words), label.end()) for label in _LABEL.finditer(text))
    rank, end = max(ranked, default=(0, 0))
    rest = text[end:]
    if rank > 1 and in_words and BRACKETS.fullmatch(brackets := rest[:MAX_ANSWER].strip("*_`$. \r\n")):
        return brackets
    if rank == 3:
        return last_box(rest, alternatives=True) or _first_statement(rest) or last_box(text)
    if _BOX.search(text):
        box = last_box(text, alternatives=True)
        opens_line = re.fullmatch(r"(?i)\W*(?:the )?answer\W*(?:is:?)?", text[:end].rpartition("\n")[2])
        later = _first_statement(rest) if opens_line and not _BOX.search(rest) else None
        # A box may hold the result of a step, with the answer given after it.
        return later if all(re.fullmatch(r"-?\\?\$?[\d,]+", each or "") for each in (box, later)) else box
    if rank:
        return _first_statement(rest)
    lines = [line for line in text.splitlines() if line.strip("$\\[]` \t") and not _FAREWELL.match(line)]
    return _first_statement(lines[-1][-MAX_ANSWER:]) if lines else None
