"""Takes Markdown, LaTeX, HTML and JSON punctuation off a reply."""

import re
import unicodedata

_LATEX = (
    dict.fromkeys(("to", "rightarrow", "Rightarrow", "longrightarrow", "mapsto", "implies"), "->")
    | dict.fromkeys(("quad", "qquad", "land", "wedge"), " ")
    | {
        "top": "\u22a4",
        "bot": "\u22a5",
        "neq": "!=",
        "ne": "!=",
        "le": "<=",
        "leq": "<=",
        "ge": ">=",
        "geq": ">=",
    }
    | {"lor": " or ", "vee": " or ", "neg": " not ", "lnot": " not ", "equiv": "=", "coloneqq": "="}
    | {"pm": "\u00b1", "pmod": " mod ", "times": "\u00d7", "cdot": "\u00d7"}
)
# As in `<A1>True</A1>` and `<variable name="A1">True</variable>`.
_ELEMENT = re.compile(
    r"<(?!(?i:(?:final_?)?answer|value|name|[biups]|em|strong|code|su[bp]|li|t[dh]|h\d)>)"
    r"(?:(\w{1,80})|\w{1,20} (?:name|id)=[\"'](\w{1,80})[\"'])> ?([\w+-]{1,30}) ?</\w{1,80}>"
)
_MARKUP = re.compile(
    r"(?= ?[\\<\r\t~&*\u00ac!\[\"\u201c])(?:"  # only for speed: it spares plain text the alternatives
    r"(?P<line>\\\\|\\n(?![a-z]{1,12}\b)|<br ?/?>|</(?:li|p|tr)>|\r)"
    r"|(?P<nothing></?sub>|~~[^~\n]{1,200}~~)"
    r"|(?P<cell></t[dh]>|(?<=[\w)])\t(?=\w))"
    r"|(?<=[-\u2013\u2014] )[\"\u201c](?P<quoted>\w[\w ,']{1,200})[\"\u201d](?= [-\u2013\u2014] )"
    r"|<(?P<kept>(?i:true|false)|-?\d{1,30})>"
    r"|(?P<space>\\(?:begin|end)\{\w{1,20}\*?\}(?:\{[lcr| ]{1,20}\})?|\\[ ,;:!()\[\]]|</?(?!answer)[a-z]{1,10}>"
    r"|\\(?:[hv]space\*?|(?:text|cell)?color)\{[^{}]{1,20}\}|&nbsp;|&(?= ?[:=])|(?<=[:=]) ?&)"
    r"|\\(?P<command>[A-Za-z]{1,20})"
    r"|(?P<times>(?<=\d) ?\* ?(?=\d))"
    r"|(?P<negation>\u00ac ?|(?<!\w)!(?=[^\W\d]))"
    r"|\[(?P<bracketed>\w{1,80})\])"
)
_PLAIN = {"line": "\n", "nothing": "", "cell": "|", "space": " ", "times": "\u00d7", "negation": "not "}
_CHARACTERS = str.maketrans(
    "\u2212\u2010&~\t\u3002\u3001\u060c",
    "--|  .,,",
    "*`$\\{}[]\"'\u201c\u201d\u2018\u2019\u00ab\u00bb\u200b\u200e\u200f\ufeff\ufe0f\u2705\u2713\u2714\u274c\u2717",
)
_UNDERLINE = re.compile(r"_(?:(?<!\w_)_{0,2}|_{0,2}(?!\w))")


def _plain(found: re.Match[str]) -> str:
    if found["command"]:
        return _LATEX.get(found["command"], "")
    if (
        aside := found["bracketed"] or found["quoted"]
    ):  # as in `The lamp is on [A1]`, `A1 - "It rains" - True`
        return f"({aside})"
    return found["kept"] or _PLAIN[found.lastgroup or ""]


def plain_text(text: str) -> str:
    """`text` without emphasis, maths markup, quotes, brackets or blank lines. `<answer>` tags are kept."""
    text = _ELEMENT.sub(r"\n\1\2: \3\n", unicodedata.normalize("NFKC", text))
    text = _UNDERLINE.sub("", _MARKUP.sub(_plain, text).translate(_CHARACTERS))
    return "\n".join(" ".join(words) for line in text.split("\n") if (words := line.split()))
