"""Takes off what chat models put around an answer: emoji, fences, tags, JSON and LaTeX's fonts."""

import re

EMOJI = r"\u20e3\u2611\u26a0\u2705-\u2757\u27a1-\u27bf\u2b50\ufe0f\U0001f300-\U0001faff"

_SPELLINGS = [
    (re.compile(pattern, re.MULTILINE), plain)
    for pattern, plain in [
        (rf"[{EMOJI}]+ ?", ""),
        (r"(?<!\d)[\u00a0\u2009\u202f]|[\u00a0\u2009\u202f](?!\d)", " "),
        (r"\uff1a", ":"),
        (r"^[ \t]*(?:```\w*|-{3,}|\*{3,}|_{3,})[ \t\r]*$", ""),
        (r"^> (?=[\w*#$\\]|\(\w)", ""),
        (r"<\|begin_of_box\|>(?=\\boxed)([^\n]{1,1000}?)<\|end_of_box\|>", r"\1"),
        (r"<\|begin_of_box\|>([^\n]{1,1000}?)<\|end_of_box\|>", r"\\boxed{\1}"),
        (r"<answer>\s{0,20}((?:(?![Aa]nswer)[^\n]){1,200}?)\s{0,20}</answer>", r"\nFinal Answer: \1\n"),
        (r"</?answer>", ""),
        (r'"(?i:(?:final[_ ])?answer)": ?(?:"([^"\n]{1,200})"|(-?[\d.]+))', r"\nFinal Answer: \1\2\n"),
        (r"\\(?:displaystyle|[Ll]arge|[Hh]uge)\b ?|\\(?:text)?color\{\w+\}", ""),
        (r"\\(?:bm|boldsymbol|underline|math(?:sf|tt))(?=\{)", r"\\mathbf"),
        (r"\\text(?:sf|tt)(?=\{)", r"\\text"),
        (r"\\textdollar\b ?", r"\\$"),
        (r"(?<=\d)\^(?:\{\\text\{(?:st|nd|rd|th)\}\}|\\text\{(?:st|nd|rd|th)\}|\{th\})", ""),
    ]
]


def undressed(text: str) -> str:
    """`text` with each of those spellings as the plain one. An `<answer>` becomes a `Final Answer:`."""
    for pattern, plain in _SPELLINGS:
        text = pattern.sub(plain, text)
    return text
