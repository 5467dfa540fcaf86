"""Reads the one value that a final answer states. A hedge, or a sentence with no main number, is ambiguous."""

import re
import unicodedata
from fractions import Fraction
from itertools import pairwise

MAX_ANSWER = 1000

_INLINE = re.compile(r"\\\((.+?)\\\)|(?<!\\)\$(?!\d[\d,.]* [a-z]{2})([^$]+?)(?<!\\)\$(?!\d)")
_STYLE = re.compile(r"\\(?:text(?:bf|it|rm|normal)?|math(?:bf|rm|it)|mbox)\s?\{((?:[^{}]|\{[^{}]*\})*)\}")
_SPACE = re.compile(r"(?<!\\)\\[ ,;:!]|\\q?quad|~")
_THOUSANDS = re.compile(r"(?<=\d)(?:\{,\}|,\\!|\\,|[\u00a0\u2009\u202f])(?=\d{3}(?!\d))")
_MINUS = re.compile(r"[\u2010-\u2013\u2212\ufe63\uff0d]")
_WORD = re.compile(r"(?<![\\A-Za-z])(?!sqrt|sin\b|cos\b|tan\b|log\b|exp\b)[A-Za-z]{3,}")
_FORMULA = re.compile(
    r"\\(?!circ|approx)[a-z]|[\u221a\u03c0\u00b1]|\d\^(?!\{?\\circ)|\d[\u00b2\u00b3]|\d ?[+*\u00d7] ?\d|sqrt"
)
# A number with letters glued to it that are no unit and no ordinal, as in 2abc.
_MONOMIAL = re.compile(
    r"-?\d+(?!(?:st|nd|rd|th|[ap]m|[ckm]?[gm]|[cklps]|h|hrs?|ml|mi|min|sec|lbs?|oz|[km]ph|in|ft|yd|yrs?)$)[a-z]{1,3}"
)
_POWER = r"(?:\^\{?[23]\}?|[\u00b2\u00b3])"
_UNIT = re.compile(
    rf"(?<=[\d}}i]) ?(?:[ckm]m|ft|yd|in(?=\^)|(?:unit|meter|metre|inche|mile)s|feet)(?:/(?:hr?|s))?{_POWER}?(?![\w^])"
)
_METRES = re.compile(rf"(?<=\d) (?:m(?:/s)?{_POWER}?|m?L|kg)(?![\w^])")
_TYPED = [
    (re.compile(pattern), latex)
    for pattern, latex in [
        (r"\u221a(\d+|\w|\([^()]*\))", r"\\sqrt{\1}"),
        (r"\u221e", r"\\infty "),
        (r"\u00b0[CF]?", r"^\\circ"),
        (r"(?<![\\A-Za-z{])(pi|ln|log|sin|cos|tan)(?![A-Za-z])(?!(?<=[gn]) [a-z]{3})", r"\\\1"),
        (r"^(?:\u2248|\\approx) ?| \((?:\u2248|\\approx|i\.e\.)[^()]*\)$|(?<=\d)\.$", ""),
    ]
]
_RAISED = re.compile(r"(?<![a-z]{2})(?<! m)[\u207b\u2070\u00b9\u00b2\u00b3\u2074-\u2079]+")

_SCALES = {
    "hundred": 100,
    "thousand": 10**3,
    "million": 10**6,
    "billion": 10**9,
    "trillion": 10**12,
}
_SCALE = r"(?: (?i:hundred|thousand|[mb]illion|trillion)s?\b)"
_NUMBER = re.compile(
    r"(?<![\w.])(?P<minus>-[$\u20ac\u00a3]?)?(?:(?P<whole>\d+) (?:and )?(?=\d+/\d))?"
    r"(?P<top>(?:\d{1,3}(?:(?:,\d{3})+|(?: \d{3})+)(?!\d)|\d+|(?=\.\d))(?:\.\d+)?(?:e[-+]?\d{1,3}(?!\d))?)"
    rf"(?:/(?P<bottom>\d+(?:,\d{{3}})*(?:\.\d+)?))?(?P<scales>{_SCALE}{{0,2}})"
)

_HEDGE = re.compile(
    r"\b(?:or|either|maybe|perhaps|possibl[ey]|alternatively|between|if|unless|otherwise|might|could)\b", re.I
)
_LIST = re.compile(r"\d(?:, |; | and | to |-| )[$-]?\d")
_BOUND = re.compile(
    r"(?:\b(?:not|(?:more|less|fewer|greater) than|at (?:least|most))|n't|[<>\u2260\u2264\u2265]=?|!=) ?[$\\(]*-?\d"
    r"|\d(?: [a-z]+)?,? \(?or (?:more|less|fewer|so|[a-z]+(?:teen|ty))\b",
    re.I,
)
_REMARK = re.compile(
    rf"(?<=[^\s=+*/-]) \((?=[^()]*(?:{_WORD.pattern}|=|\d ?(?:[*x\u00d7]|\\times) ?\$?\d))"
    r"(?:[^()]|\([^()]*\))*\)(?! ?[=+*/^])"
    r"|(?<=\S),? (?:since|because)\b.*|, (?:not|as)\b.*"
)
# A value, and then a sentence about it. "1." would open a list.
_EXPLAINED = re.compile(
    r"(?!1\. )(-?\\?\$?\d[\d,]*(?:\.\d+)?(?: [a-z]+)?)(?:\. (?=[A-Z] ?[a-z])| ?\u2014 ?(?=[A-Za-z]{2}))"
    r"(?!.*\b(?i:wait|actually|but|no|correction|total|so)\b)(.*)"
)
_CONTEXT_WORDS = "from|for|after|before|in|on|at|with|over|during|per|each|every|all|the"
_CONTEXT = re.compile(rf"\b(?:{_CONTEXT_WORDS}) (?:[a-z]+ing )?[$\u20ac\u00a3]?$", re.I)
_CLAUSES = re.compile(r",? (?:and|or|so|but|from|for|after) |[,;.] ")
_ITEMS = re.compile(r",? (?:and|or) |; ?|, |(?<!\\),(?!\d{3}(?!\d))")


class AmbiguousError(Exception):
    """An answer that can be read in more than one way. The message completes "the final answer ..."."""


def unstyled(text: str, *, dollars: bool = False) -> str:
    """`text` without LaTeX's fonts, spacing and maths delimiters. `dollars` keeps a $ before a number."""
    for _ in range(2):
        text = _STYLE.sub(r"\1", text)
    text = _SPACE.sub(" ", _THOUSANDS.sub(",", text))
    text = re.sub(r"\\(?=\$)|\$(?!\d)|\\[()\[\]]" if dollars else r"\\?\$|\\[()\[\]]", "", text)
    return " ".join(_MINUS.sub("-", text).split())


def is_prose(text: str) -> bool:
    return bool(_WORD.search(re.sub(r"\\(?:begin|end|operatorname)\{\w+\}", "", _STYLE.sub("", text))))


def _value(number: re.Match[str]) -> Fraction | None:
    top, bottom = (Fraction(re.sub("[, ]", "", number[part] or "1")) for part in ("top", "bottom"))
    if not bottom:
        return None
    value = int(number["whole"] or 0) + top / bottom
    for scale in number["scales"].casefold().split():
        value *= _SCALES.get(scale.removesuffix("s"), 1)
    return -value if number["minus"] else value


def as_number(text: str) -> Fraction | None:
    """The value of text that is one plain number, such as `-1,250.50`, `3/4`, `18 1/2` or `2 million`."""
    found = _NUMBER.fullmatch(unstyled(text)) if len(text) <= MAX_ANSWER else None
    return _value(found) if found else None


def stands_alone(line: str) -> bool:
    """Whether one number may be lifted from `line` with no change of meaning."""
    return not any(re.search(each, line) for each in (_HEDGE, _LIST, _BOUND, rf"\d{_SCALE}", r"-\$?\d"))


def _split(pattern: re.Pattern[str], text: str) -> list[str]:
    """`text` cut at each match of `pattern` outside brackets, with the matches at the odd places."""
    depth, outside = 0, []
    for char in text:
        depth = max(0, depth + (char in "([{") - (char in ")]}"))
        outside.append("#" if depth else char)
    cuts = [0, *(place for found in pattern.finditer("".join(outside)) for place in found.span()), len(text)]
    return [text[start:end] for start, end in pairwise(cuts)]


def _without_remarks(text: str) -> str:
    """An answer without its explanation.

    A remark that offers another number is kept, so that it is seen as the hedge that it is.
    """
    if (explained := _EXPLAINED.fullmatch(text)) and not _HEDGE.search(explained[2]):
        return explained[1]
    return _REMARK.sub(lambda found: found[0] if _HEDGE.search(found[0]) else "", text)


def _with_slashes(text: str) -> str:
    text = re.sub(r"\\[dt]?frac\{(-?[\d.]+)\}\{([\d.]+)\}", r" \1/\2", text).replace(" and a half", " 1/2")
    text = re.sub(r"[\u00bc-\u00be\u2150-\u215e]", lambda c: " " + unicodedata.normalize("NFKC", c[0]), text)
    return re.sub(r"^- (?=[\d.]+[/\u2044])", "-", " ".join(text.split())).replace("\u2044", "/")


def _money_in_words(text: str) -> str:
    return re.sub(
        r"(\$[\d.]+)(M|mn|B|bn)\b(?!\$)", lambda cash: f"{cash[1]} {cash[2][0].lower()}illion", text
    )


def _main_numbers(text: str, numbers: list[re.Match[str]]) -> list[re.Match[str]]:
    """Those that give no circumstance, as 9 does in "$18 from selling 9 eggs". A price is never set aside."""
    if _HEDGE.search(text) or _LIST.search(_NUMBER.sub("0", text)):
        return numbers
    main = [each for each in numbers if not _CONTEXT.search(text[max(0, each.start() - 30) : each.start()])]
    prices = [each for each in numbers if text[: each.start()].endswith(("$", "\u20ac", "\u00a3"))]
    return main if main and (not prices or set(prices) & set(main)) else numbers


def stated_number(text: str) -> Fraction | None:
    """The number that an answer states, or None if it has none or is a formula."""
    text = _without_remarks(_with_slashes(_METRES.sub("", _UNIT.sub(" ", unstyled(text, dollars=True)))))
    text = re.sub(r"(?<=\d)[kK]\b", " thousand", _money_in_words(text))
    text = re.sub(r"(?i)(^|\bis )(?:negative|minus) (?=\$?\d)", r"\1-", text)
    if _BOUND.search(text):
        raise AmbiguousError("gives a bound or a denial, and no value")
    text = "".join(clause.rpartition("=")[2] for clause in _split(_CLAUSES, text))
    text = " ".join(text.split())
    if _FORMULA.search(text) or _MONOMIAL.fullmatch(text):
        return None
    numbers = list(_NUMBER.finditer(text)) or list(_NUMBER.finditer(re.sub(r"[^\W\d]", " ", text)))
    values = {_value(number) for number in _main_numbers(text, numbers)}
    if len(values) > 1:
        raise AmbiguousError("has several numbers")
    return values.pop() if values else None


def _as_maths(text: str) -> list[str]:
    """The stated number in LaTeX. A decimal stays one, since math-verify allows for its rounding."""
    number = stated_number(text)
    if number is None:
        return []
    decimal = next((each for each in re.findall(r"-?\d*\.\d+", text) if Fraction(each) == number), None)
    return [f"{decimal or number}" + ("\\%" if re.search(r"\d ?\\?%", text) else "")]


def _without_words(item: str) -> str:
    """A formula without the words before and after it. Words with no formula give nothing."""
    if re.search(r"\b(?:not|than|least|most|maybe|perhaps|possibly|between)\b", item):
        raise AmbiguousError("is a hedge, a bound or a denial")
    return re.sub(r"^(?:[A-Za-z]{2,}:?(?: |$))+|(?: [A-Za-z]{2,})+$", "", item.strip())


def _is_about_a_number(text: str, plain: str) -> bool:
    """Whether an answer is a number with its unit, or a sentence with neither a formula nor a list."""
    if _NUMBER.fullmatch(_METRES.sub("", _with_slashes(plain))):
        return True
    if _MONOMIAL.fullmatch(plain):
        return False
    listed = re.search(r"0(?:,? (?:and|or) |, )(?:\w ?= ?)?0", _NUMBER.sub("0", plain))
    algebra = _FORMULA.search(plain) or re.search(r"[a-z]\^|\d[a-z] ?[-+]|\+|[(\[]-?[\d.]+, ?-?\d", plain)
    return is_prose(text) and not listed and not algebra and bool(re.search(r"\d", plain))


def _stated_span(text: str) -> str | None:
    """A sentence's only `$...$`, or the last if that alone follows "is". No number may stand outside them."""
    spans = [first or second for first, second in _INLINE.findall(text)]
    around = _INLINE.sub("0", text)
    if not spans or len(re.findall(r"\d", around)) > len(spans) or not stands_alone(around):
        return None
    _, *stated = re.split(r"\b(?:is|equals) 0", around)
    return str(spans[-1]) if len(spans) == 1 or (len(stated) == 1 and "0" not in stated[0]) else None


def _as_latex(text: str) -> str:
    """Maths that was typed in Unicode or in plain words, such as `pi/3`, as math-verify reads it."""
    for pattern, latex in _TYPED:
        text = pattern.sub(latex, text)
    return _MINUS.sub("-", _RAISED.sub(lambda up: f"^{{{unicodedata.normalize('NFKC', up[0])}}}", text))


def stated_maths(text: str) -> list[str]:
    """The formulas or numbers that an answer lists, without units. The answer may be a sentence."""
    text = _as_latex(_without_remarks(_MINUS.sub("-", _THOUSANDS.sub(",", _money_in_words(text)))))
    text = re.sub(r" \(or ([^()]*)\)", r" or \1", text)
    text = _stated_span(text) or text
    plain = _UNIT.sub("", unstyled(text))
    if _is_about_a_number(text, plain):
        return _as_maths(text)
    items = _split(_ITEMS, plain)[::2]
    if len(items) == 1 and not is_prose(text) and plain == unstyled(text) and not _HEDGE.search(plain):
        return [re.sub(r"\\?\$|\\[()]", "", text).strip()]
    found = [bare for item in items if (bare := _without_words(item))]
    if any(is_prose(each) and re.search(r"\d.* [a-z]{2,} .*\d", each) for each in found):
        raise AmbiguousError("has a formula among other numbers")
    return found
