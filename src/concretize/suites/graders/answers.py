"""Finds where a reply or a worked solution gives its final answer. `statements` says what that means."""

import re
from functools import partial

from concretize.puzzles.parse_answer import stance
from concretize.puzzles.parse_answer.labels import (
    FINAL_ANSWER,
    AnswerBlock,
    Label,
    answer_block,
    said_in,
    untagged,
)
from concretize.suites.graders.markup import without_markup
from concretize.suites.graders.statements import MAX_ANSWER, AmbiguousError, as_number, stands_alone

# An empty box only repeats the instruction.
_BOX = re.compile(r"\\(?:boxed|fbox)\s{0,3}\{(?!\s{0,3}\})")
_MARKUP = r"(?:[\s$*]|\\[() ,;\[\]]|\\q?quad|\\text\{|\})*"
_BETWEEN_BOXES = re.compile(rf"{_MARKUP}(?:,|(?:, ?)?(?:and|or)){_MARKUP}(?:\w ?= ?{_MARKUP})?")
_AFTER_BOX = re.compile(rf"{_MARKUP},? ?\(?(?:or(?: maybe)?|maybe) {_MARKUP}(-?\d[\d./]*|[A-Z]\b)")
# GSM8K's own ways to end a solution.
_GSM8K_LABEL = re.compile(r"^(?:####(?= ?-?\$?[\d.,/]+ *\r?$)|A:(?=[^\n]*\s*\Z))", re.MULTILINE)
_FILLER = r"(?:(?:about|approximately|actually|indeed|therefore|thus|option|choice),? )*"
_OPENS_WITH_WORD = re.compile(rf"{_FILLER}(?!{_FILLER}(?:[^a-z]|[a-z]\b(?! [a-z]{{2}})))")
_SHORT_PHRASE = re.compile(
    r"(?!correct|right|consistent|\w+ed\b\W+\w|as\b|below|above)\w+(?: \w+)?(?:[.,]|$)"
)
_DISPLAY = re.compile(r"\$\$(.+?)\$\$|\\\[(.+?)\\\]", re.DOTALL)
_BULLET = re.compile(r"[ \t]*[-*\u2022] ")
_POWER = re.compile(r"(?:(?<=[\d)])|(?<=\b[a-z]))\*\*(?=\d+(?![\d*]))")
_FAREWELL = re.compile(r"(?i)\W*(?:(?:please )?let me know|(?:i )?hope th|feel free|would you like)")
_STATES = re.compile(rf"{_BOX.pattern}|(?i:\banswer(?: is\b|\W{{0,2}}:))")
_VERDICT = re.compile(r", (?=(?:but|which) )")
_REVISED = re.compile(r"(?i)\b(?:it|that|the answer) (?:\w+ ){0,2}(?:is|be) \$?(-?\d[\d,/]*(?:\.\d+)?)\W*$")
# A line that is only brackets, as the answer to a question on closing them is, in any markup.
_BRACKETS = re.compile(
    r"[\s*_`$\"']*+(?:\\(?:text|math)\w{0,3}\{(?P<styled>[ \\()\[\]{}<>]+)\}|(?P<bare>[ \\()\[\]{}<>]++))"
    r"[*_`$\"'. ]*+(?:\r?\n|\Z)"
)


def brackets_in(text: str) -> str | None:
    """The brackets that are all of the first line of `text`, if one of them closes."""
    found = _BRACKETS.match(text)
    brackets = (found["styled"] or found["bare"]).replace("\\", "").strip() if found else ""
    return brackets if set(brackets) & set(")]}>") else None


def _braced(text: str, start: int) -> tuple[str, int] | None:
    """What is inside the brace that opens before `start`, and where it ends."""
    depth = 1
    for brace in re.finditer(r"\\.|[{}]", text[start : start + MAX_ANSWER]):
        depth += {"{": 1, "}": -1}.get(brace[0], 0)
        if depth == 0:
            return text[start : start + brace.start()].strip(), start + brace.end()
    return None


def last_box(text: str, *, alternatives: bool = False) -> str | None:
    """The contents of the last box.

    Boxes joined by a comma, `and` or `or` are one list. So, with `alternatives`, is a box and an `or 19`.
    """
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
    if re.match(r"(?i)or\b(?!,)|alternatively,? \$?-?[\d.,/]+$", second):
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


def _statement(label: Label, text: str, in_words: bool) -> str | None:
    """What is stated after a label. A brace that closes the label's own LaTeX is no part of it."""
    in_braces = label.before.count("{") > label.before.count("}") and "\\" in label.before
    text = untagged(text[: 2 * MAX_ANSWER])[0]
    opens_maths = text.lstrip(" *\r\n").startswith(("\\[", "\\("))
    brackets = brackets_in(text) if in_words and not in_braces and not opens_maths else None
    return brackets or _first_statement(text)


def _value(label: Label, text: str, *, in_words: bool, sureness: int = 2) -> str | None:
    """The statement after a label, if it is an answer and no remark such as "is consistent with".

    A label with a capital and a colon, or a value after it, is sure. At `sureness` 1 a word or two will do, and
    at 0 any sentence that could hold the answer.
    """
    is_sure = label.is_heading or (label.link == ":" and label.words[0].isupper())
    is_sure = is_sure or (label.is_tag and len(untagged(text)) > 1)
    statement = _statement(label, text, in_words) if is_sure or label.link else None
    if not statement or is_sure:
        return statement
    if not _OPENS_WITH_WORD.match(text.lstrip("*_ ")[:MAX_ANSWER]):
        return statement
    if sureness == 1:
        return statement if in_words and _SHORT_PHRASE.match(statement) else None
    return statement if sureness == 0 and (in_words or any(map(str.isdigit, statement))) else None


def _standing(block: AnswerBlock, answer: str | None) -> str | None:
    """`answer`, unless the reply sets another beside it or takes it back."""
    if answer and block.doubled:
        raise AmbiguousError(f"is one of two that the reply leaves standing: {answer[:200]}")
    return _not_taken_back(block.text, answer)


def _not_taken_back(text: str, answer: str | None) -> str | None:
    """`answer`, which opens `text` or is its last box, unless the sentences after it disown it."""
    afterword = said_in(text[-4 * MAX_ANSWER :].rpartition("\\boxed")[2])[1:]
    if answer and (stance.taken_back(afterword) or any(_revises(last, answer) for last in afterword[-1:])):
        raise AmbiguousError(f"is taken back: {answer[:200]}")
    return answer


def _revises(sentence: str, answer: str) -> bool:
    """Whether a sentence puts another number forward, as `Actually, it is 19.` and `It could also be 19.` do."""
    found = _REVISED.search(sentence[:200])
    if not found or stance.supposes(sentence) or as_number(answer) in (None, as_number(found[1])):
        return False
    return stance.doubts(sentence) or stance.offers_another(sentence)


def final_answer(text: str, *, in_words: bool = False) -> str | None:
    """The last answer in `text`, or the one before it if its own sentence rejects it: `... is 19, which is wrong`.

    `in_words` says that the answer may be a word. Raises `AmbiguousError` for one that the reply does not stand by.
    """
    last = next(filter(_STATES.search, reversed(said_in(text[-MAX_ANSWER:]))), "")
    stated, *verdicts = _VERDICT.split(last)
    if not (_STATES.search(stated) and stance.taken_back(verdicts)):
        return _last_answer(text, in_words)
    before, _, after = text.rpartition(last)
    earlier = _last_answer(before + after, in_words) if _STATES.search(before) else None
    if earlier in (None, _last_answer(stated, in_words)):
        raise AmbiguousError(f"is taken back: {last[:200]}")
    return earlier


def _last_answer(text: str, in_words: bool) -> str | None:
    """The last box or `Final Answer:`, whichever is later; else the last `Answer:`; else the last line.

    A whole number after a later `Answer:` replaces one in a box.
    """
    text = _GSM8K_LABEL.sub(
        lambda label: "Answer:" if label[0] == "A:" else "Final Answer:", without_markup(text)
    )
    read = partial(_value, in_words=in_words)
    if block := answer_block(text, FINAL_ANSWER, read):
        if block.label.is_tag:
            return _standing(block, final_answer(untagged(block.text)[0], in_words=in_words))
        box = last_box(block.text, alternatives=True)
        return _standing(block, box or _statement(block.label, block.text, in_words) or last_box(text))
    text = "".join(untagged(text))
    block = answer_block(text, "answer", partial(read, sureness=1))
    if _BOX.search(text):
        box = last_box(text, alternatives=True)
        opens_line = block and block.label.before.strip("*_# ").lower() in ("", "the")
        later = _first_statement(block.text) if block and opens_line and not _BOX.search(block.text) else None
        # A box may hold the result of a step, with the answer given after it.
        is_step = all(re.fullmatch(r"-?\\?\$?[\d,]+", each or "") for each in (box, later))
        return later if is_step else _not_taken_back(text, box)
    if block := block or answer_block(text, "answer", partial(read, sureness=0)):
        return _standing(block, _statement(block.label, block.text, in_words))
    lines = [line for line in text.splitlines() if line.strip("$\\` \t") and not _FAREWELL.match(line)]
    lines = [line[-MAX_ANSWER:] for line in lines if line.strip() not in ("\\[", "\\]")]
    return ((in_words and brackets_in(lines[-1])) or _first_statement(lines[-1])) if lines else None
