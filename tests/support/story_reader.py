"""Reads the narrator's English back into logic, without its code and without its forms' declarations.

Each sentence is written out here as it appears on the page, with A, B and C for its clauses in order of
appearance, beside its truth table: one digit for each row, from all false to all true, the last letter changing
fastest.
"""

import operator
import re
import tomllib
from pathlib import Path

import concretize.puzzles.narrator

SETTINGS = Path(concretize.puzzles.narrator.__file__).parent / "data" / "settings"

TABLES = {
    # A holds.
    "01": [
        "A.",
        "this much is settled: A.",
        "it is known for a fact that A.",
        "it is beyond doubt that A.",
        "take it as given that A.",
        "whatever else is so, A.",
    ],
    # False only where A holds and B does not.
    "1101": [
        "if A, then B.",
        "if A, you can be sure that B.",
        "suppose A; then B.",
        "if it turns out that A, then B.",
        "in any PLAN where A, B.",
        "if A, it follows that B.",
        "it may be that A, and if so, B.",
        "to know that A would be to know that B.",
        "A only if B.",
        "if A, B.",
        "should it be that A, then B.",
        "if A, that means B.",
        "say A: in that case B.",
        "in the event that A, B.",
        "every PLAN in which A is one in which B.",
        "assuming A, it must be that B.",
        "perhaps A; if that is so, then B.",
        "it can be that A only if B.",
    ],
    # False only where B holds and A does not.
    "1011": [
        "A if B.",
        "unless A, rule out any PLAN where B.",
        "you may count on it that A if B.",
        "only if A can it be that B.",
        "only if A is it possible that B.",
    ],
    # False only where neither holds.
    "0111": [
        "either A or B, or both.",
        "A or B, and possibly both.",
        "at least one of two things is true: A, or B.",
        "either A or B, and it could be both.",
        "A, or B, or both at once.",
        "one or both of these must be true: A; B.",
        "unless A, it is certain that B.",
        "A unless B, and possibly even then.",
        "unless A, it must be that B.",
    ],
    # False only where both hold.
    "1110": [
        "it cannot be both that A and that B.",
        "there is no PLAN in which A and B.",
        "maybe A, maybe B, maybe neither, but certainly not both.",
        "you can rule out any PLAN where A and B.",
        "it is impossible both that A and that B.",
        "any PLAN in which A and B is out of the question.",
        "at most one of these two is true: A; B.",
        "these two do not go together: A; B.",
    ],
    "1001": [
        "if A, then B, and the other way round as well.",
        "these two are both true or both false: A; B.",
        "A if and only if B.",
        "these two stand or fall together: A; B.",
    ],
    "0110": ["exactly one of two things is true: A, or B.", "either A or B, but not both."],
    "01111111": [
        "A, or B, or C, and perhaps more than one of these.",
        "at least one of three things is true: A; B; C.",
        "one or more of these must be true: A; B; C.",
        "unless A or B, it is certain that C.",
        "unless A or B, it must be that C.",
    ],
    "11111101": [
        "if A and B, then C.",
        "should it be that A and also that B, then C.",
        "assuming A and B, it must be that C.",
    ],
    "11110111": [
        "if A, then B or C, or both.",
        "in the event that A, either B or C, and it could be both.",
        "A only if B or C, or both.",
    ],
    "11101111": ["only if A is it possible both that B and that C."],
    "01010011": [
        "if A, then B; if not, C.",
        "if A, B; otherwise C.",
        "in the event that A, B; failing that, C.",
        "much depends on whether A: if so, B, and if not, C.",
    ],
    # The rest have four clauses: the first half says something of A and B, the second of C and D.
    "1101110100001101": [
        "suppose A; then B. suppose instead C; then D.",
        "A only if B, while C only if D.",
        "if A, B; and if C, D.",
        "A only if B, and C only if D.",
    ],
    "1011000010111011": [
        "A if B, and C if D.",
        "only if A is it possible that B; only if C is it possible that D.",
    ],
    "0111011100000111": [
        "A only if B; and unless C, it is certain that D.",
        "it can be that A only if B; and unless C, it must be that D.",
    ],
}
TABLE_OF = {sentence: table for table, sentences in TABLES.items() for sentence in sentences}

# Words in front of a sentence that leave it as true as it was.
PREFACES = (
    "an answer is right only if this holds: ",
    "no answer is right unless this holds: ",
    "a solution stands only if the following does: ",
    "every solution fails unless the following holds: ",
    "this is not false: ",
    "it would be wrong to deny this: ",
    "the following is not untrue: ",
    "it is a mistake to call the following false: ",
)
WRAPPERS = {
    "it is not false that": True,
    "it is not untrue that": True,
    "it is not true that": False,
    "it is false that": False,
    "it is not the case that": False,
    "it is untrue that": False,
}
RELATIONS = {
    "exactly": operator.eq,
    "equal to": operator.eq,
    "anything but": operator.ne,
    "not equal to": operator.ne,
    "not": operator.ne,
    "less than": operator.lt,
    "fewer than": operator.lt,
    "at most": operator.le,
    "more than": operator.gt,
    "at least": operator.ge,
}

# S and T are sums, R is a relation, K is a number and L is a list.
COMPARISONS = [
    "S comes to R K.",
    "take S, and you get R K.",
    "work out S and you will find R K.",
    "count S, and you reach R K.",
    "S makes R K.",
    "start with S, and the result is R K.",
    "anyone who reckons up S gets R K.",
    "chalk up S, and the total is R K.",
]
S_MINUS_T = ["S exceeds T by R K.", "T falls short of S by R K."]
S_MODULO_T = [
    "take S, divide that by T, and the remainder is K.",
    "when S is divided by T, the remainder is K.",
    "work out S; dividing it by T leaves a remainder of K.",
    "S is an exact multiple of T.",
    "start with S, and divide the result by T: the remainder is K.",
    "S leaves a remainder of K on division by T.",
    "reckon up S, divide the result by T, and you have K left over.",
    "S makes a whole multiple of T, with nothing to spare.",
]
TOTALS = [
    "R K of these (?:is|are) true: L.",
    "of the following statements, R K (?:is|are) true: L.",
    "R K of the things on this list (?:is|are) so: L.",
    "among the following, R K (?:is|are) the case: L.",
    "R K of the claims that follow (?:is|are) correct: L.",
    "go down this list, and R K of its entries (?:is|are) right: L.",
    "score points as follows: L. the points come to R K.",
    "a tally that starts at zero reaches R K after adding these: L.",
    "award marks like this: L. the marks add up to R K.",
    "the total is R K when you add together the following: L.",
]
ALL_DIFFERENT = [
    "no two of these are equal: L.",
    "these all differ from one another: L.",
    "each of the following is different from all the rest: L.",
    "no value is repeated among these: L.",
]

_UNITS = "zero one two three four five six seven eight nine".split()  # noqa: SIM905
_TEENS = "ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen".split()  # noqa: SIM905
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split()  # noqa: SIM905
_VALUES = {word: n for n, word in enumerate(_UNITS + _TEENS)} | {w: 20 + 10 * n for n, w in enumerate(_TENS)}
_WORD = "|".join(sorted(_VALUES, key=len, reverse=True))
_K = rf"(?:negative )?(?:(?:{_WORD})(?:-(?:{_WORD}))?|\d+)\b"
_R = "|".join(sorted(RELATIONS, key=len, reverse=True))
_TERM = rf"(?:(?:twice |{_K} times |{_K} for every )?#-?\d+|{_K})"
_JOIN = r"(?:,? plus|,? minus|, add|, subtract|,? and(?= \S+ for every)|,(?= \S+ for every)) "
_SUM = rf"{_TERM}(?:{_JOIN}{_TERM})*"


def integer(words):
    size = sum(_VALUES.get(word) or int(word.replace("zero", "0")) for word in words.split()[-1].split("-"))
    return -size if words.startswith("negative") else size


def total(text):
    """The value of a sum in which each variable has been replaced by # and its value."""
    value = 0
    for join, term in re.findall(rf"(^|{_JOIN})({_TERM})", text):
        factor, _, variable = term.partition("#")
        factor = re.sub(" times $| for every $", "", factor.replace("twice ", "two")) or "one"
        sign = -1 if "minus" in join or "subtract" in join else 1
        value += sign * integer(factor) * int(variable or 1)
    return value


def _match(shapes, sentence):
    parts = {"S": f"(?P<S>{_SUM}),?", "T": f"(?P<T>{_SUM})", "L": "(?P<L>[^.]+)", "K": f"(?P<K>{_K})"}
    parts |= {"R K": f"(?:(?P<R>{_R}) (?P<K>{_K})|an odd number)", ".": r"\."}
    for shape in shapes:
        if found := re.fullmatch(re.sub(r"R K|[STLK.]", lambda part: parts[part[0]], shape), sentence):
            return found.groupdict()
    return None


def _arithmetic(sentence):
    if found := _match(COMPARISONS, sentence):
        return RELATIONS[found["R"]](total(found["S"]), integer(found["K"]))
    if found := _match(S_MINUS_T, sentence):
        return RELATIONS[found["R"]](total(found["S"]) - total(found["T"]), integer(found["K"]))
    if found := _match(S_MODULO_T, sentence):
        return total(found["S"]) % total(found["T"]) == integer(found.get("K", "zero"))
    if found := _match(ALL_DIFFERENT, sentence):
        values = [total(item) for item in found["L"].split("; ")]
        return len(set(values)) == len(values)
    return None


def _settled(sentence):
    """The sentence with each clause replaced by @1 or @0."""

    def compared(found):
        left = total(found[2]) % total(found[3]) if found[2] else total(found[1])
        return f"@{RELATIONS[found[4]](left, total(found[5])):d}"

    subject = rf"(?:(?=[^#,;:]*#)({_SUM}),?|the remainder when ({_SUM}),? is divided by ({_TERM}))"
    sentence = re.sub(
        rf"\b{subject} is ({_R}) ({_TERM})".replace(r"\b", r"(?<![\w-])", 1), compared, sentence
    )
    for words, keeps in WRAPPERS.items():
        sentence = sentence.replace(f"{words} @1", f"@{keeps:d}").replace(f"{words} @0", f"@{not keeps:d}")
    return sentence


def _all_hold(case):
    return min({"@0": 0, "@1": 1}[clause] for clause in case.split(" and "))


def truth(sentence):
    """Whether one sentence holds, or None if it is not one that is written out above."""
    while preface := next((words for words in PREFACES if sentence.startswith(words)), None):
        sentence = sentence.removeprefix(preface)
    if (value := _arithmetic(sentence)) is not None:
        return value
    sentence = _settled(sentence)
    if found := _match(TOTALS, sentence):
        items = [item.rpartition(" if ") for item in found["L"].split("; ")]
        score = sum(integer(worth or "one") * _all_hold(clause) for worth, _, clause in items)
        return RELATIONS[found["R"]](score, integer(found["K"])) if found["R"] else score % 2 == 1
    letters = iter("ABCDEFGHIJKLMNOPQRSTUVWXYZ" * 20)
    table = TABLE_OF.get(re.sub("@[01]", lambda _: next(letters), sentence))
    return None if table is None else table[int("".join(re.findall("@([01])", sentence)), 2)] == "1"


def _side(pattern, side):
    return re.sub(r"\[(.*?)\|(.*?)\]", rf"\{side}", pattern).lower()


class StoryReader:
    """Knows what a solver knows, the definitions, and which phrases of the setting mean the same."""

    def __init__(self, pair):
        setting = tomllib.loads((SETTINGS / f"{pair.made.setting}.toml").read_text(encoding="utf-8"))
        self.plan = setting["plan"]
        self.clauses, self.nouns, self.counted = {}, {}, []
        for name, definition in pair.definitions.items():
            said = re.sub(r" \(.*\)", "", definition.lower()).removesuffix(".")
            if isinstance(pair.solution[name], bool):
                self._learn_fact(name, said, setting)
            else:
                self._learn_number(name, said, setting)

    def _learn_fact(self, name, said, setting):
        label = "".join(re.findall(r"\d+", said))
        facts = [*setting["facts"], [text.replace("{}", label) for text in setting["numbered"]]]
        ((fact, side),) = [(fact, side) for fact in facts for side in (1, 2) if _side(fact[0], side) == said]
        for text in fact:
            self.clauses |= {_side(text, side): (name, True), _side(text, 3 - side): (name, False)}

    def _learn_number(self, name, said, setting):
        nouns = [
            said,
            said.replace("the number of", "the count of"),
            said.replace("score", "standing in points"),
        ]
        first, second = (text.lower() for text in setting["cycle"]["position"])
        if holder := re.fullmatch(re.escape(first).replace(r"\{\}", "(.+)"), said):
            nouns.append(second.replace("{}", holder[1]))
        for quantity in setting["quantities"]:
            parts = [re.split(r"[\[|\]]", text.lower()) for text in quantity]
            if said.startswith(f"the number of {parts[0][2]} that "):
                for before, one, many, after in parts:
                    nouns += [f"the number of {many}", f"the count of {many}"]
                    self.counted.append((rf"{before}(no|(?:{_R}) {_K}) (?:{many}|{one})\b{after}", name))
                    self.nouns[f"for every {one}"] = (name, "for every ")
        self.nouns |= dict.fromkeys(nouns, (name, ""))

    def holds(self, text, values):
        """Whether the sentences of `text` all hold, given `values`."""
        text = text.lower().removesuffix(".") + "."
        for pattern, name in self.counted:
            text = re.sub(pattern, rf"#{values[name]} is \1", text)
            text = re.sub(r"(#\d+) is no\b", r"\1 is exactly zero", text)
        for phrase in sorted([*self.clauses, *self.nouns], key=len, reverse=True):
            if phrase in text and phrase in self.clauses:
                name, sense = self.clauses[phrase]
                text = re.sub(rf"\b{re.escape(phrase)}(?!\w)", f"@{values[name] == sense:d}", text)
            elif phrase in text:
                name, before = self.nouns[phrase]
                text = re.sub(rf"\b{re.escape(phrase)}\b", f"{before}#{values[name]}", text)
        text = re.sub(rf"\b(any|no|every) {self.plan}\b", r"\1 PLAN", text)
        sentences = re.split(r"(?<=\.) (?!suppose instead|the points|the marks)", text)
        verdicts = [truth(sentence) for sentence in sentences]
        assert None not in verdicts, f"no reading for {text!r}"
        return all(verdicts)
