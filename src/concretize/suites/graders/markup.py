"""Takes off what chat models put around an answer: emoji, fences, JSON and LaTeX's fonts."""

import re

_EMOJI = r"\u20e3\u2611\u26a0\u2705-\u2757\u27a1-\u27bf\u2b50\ufe0f\U0001f300-\U0001faff"

_SPELLINGS = [
    (re.compile(pattern, re.MULTILINE), plain)
    for pattern, plain in [
        (rf"[{_EMOJI}]+ ?", ""),
        (r"(?<!\d)[\u00a0\u2009\u202f]|[\u00a0\u2009\u202f](?!\d)", " "),
        (r"\uff1a", ":"),
        (r"^[ \t]*(?:```\w*|-{3,}|\*{3,}|_{3,})[ \t\r]*$", ""),
        (r"^> (?=[\w*#$\\]|\(\w)", ""),
        (r"<\|begin_of_box\|>(?:\\boxed\{(.{1,1000}?)\}|(.{1,1000}?))<\|end_of_box\|>", r"\\boxed{\1\2}"),
        (r'"(?i:(?:final[_ ])?answer)": ?(?:"([^"\n]{1,200})"|(-?[\d.]+))', r"\nFinal Answer: \1\2\n"),
        (r"\\(?:displaystyle|[Ll]arge|[Hh]uge)\b ?|\\(?:text)?color\{\w+\}", ""),
        (r"\\(?:bm|boldsymbol|underline|math(?:sf|tt))(?=\{)", r"\\mathbf"),
        (r"\\text(?:sf|tt)(?=\{)", r"\\text"),
        (r"\\textdollar\b ?", r"\\$"),
        (r"(?<=\d)\^(?:\{\\text\{(?:st|nd|rd|th)\}\}|\\text\{(?:st|nd|rd|th)\}|\{th\})", ""),
    ]
]


# Thousands in groups and then decimals, where one mark or the other is not the English one: `1 250,5`.
_CONTINENTAL = re.compile(
    r"(?<![\w.,(\[])(\d{1,3}(?:(?:[ \u00a0\u2009\u202f.]\d{3})+(?=,\d)|(?:['\u2019]\d{3})+))(?:[,.](\d+))?(?![.,]?\d)"
)
_FULL_WIDTH = str.maketrans({chr(ord(each) + 0xFEE0): each for each in "0123456789.-"})


def has_decimal_comma(text: str) -> bool:
    """Whether `text` is a number such as `1 250,5`."""
    return "," in text and bool(_CONTINENTAL.fullmatch(text))


def with_plain_numbers(text: str) -> str:
    """`1 250,5`, `1.250,5` and `1'250.5` become `1250.5`. None of them can mean anything else.

    Full-width digits and their signs become the usual ones.
    """
    text = text.translate(_FULL_WIDTH)
    return _CONTINENTAL.sub(lambda n: "".join(filter(str.isdigit, n[1])) + (f".{n[2]}" if n[2] else ""), text)


def without_markup(text: str) -> str:
    """`text` without emoji, fences, JSON and LaTeX's fonts, and with its numbers in the plain form."""
    text = with_plain_numbers(text)
    for pattern, plain in _SPELLINGS:
        text = pattern.sub(plain, text)
    return text
