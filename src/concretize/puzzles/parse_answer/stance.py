"""What a sentence says about an answer beside it: that it is tried, rejected, confirmed or one of several.

A story's own words must not count, so a verb such as `breaks` rejects only when it is said of the answer or of a
rule: `this breaks rule 2` does, and `the maid breaks a vase` does not. Apostrophes may be missing.
"""

import re
from collections.abc import Iterable
from functools import lru_cache

_RULE = r"(?:rule|constraint|clue|condition|clause|requirement|restriction|statement|equation|check)s?"
_ANSWER = r"(?:answer|assignment|solution|result|values|combination|attempt|guess|candidate|one)"
_THIS = (
    rf"(?:(?:this|that|it|these|those)\W?s?(?: {_ANSWER})?"
    rf"|(?:my|our|the(?: above)?) {_ANSWER}(?: above)?|the above)"
)
_NOT = r"(?:\bnot|n\W?t|\bcannot|\bnever)"
_DOUBT = (
    r"(?:wait|hm+|actually|correction|edit|oops|sorry|hold on|however|but"
    r"|on (?:second thoughts?|reflection|closer \w{1,12}))"
)
_OPENING = (
    rf"^\W{{0,9}}(?:(?:{_DOUBT}|no|oh|so|thus|hence|therefore|and|then|now|note|next|first|that|please|unfortunately"
    r"|in fact|i (?:think|conclude|believe)(?: that)?|it seems(?: that)?|let\W?s|let (?:us|me))\W{1,4}){0,4}"
)
_FAULT = (
    r"(?:violat\w+|contradict\w*|clash\w*|conflicts?|impossible|invalid|inconsistent|unmet|unsatisfied|incorrect"
    r"|ruled out|eliminated|excluded|rejected|forbidden|disallowed|no good|a mistake|(?:an|common) error)\b"
)
_FAILS = r"(?:fail(?:s|ed)?|breaks?|broken|misses|wrong)\b"
_NOT_RIGHT = (
    rf"{_NOT} (?:\w{{1,12}} )?(?:work|hold|satisf\w+|fit|meet|met|allowed|permitted|valid|possible|consistent|right"
    r"|correct|be(?=\W*$|,)|(?:the|a|my) (?:\w{1,12} )?(?:answer|solution))\b"
)

_SENTENCE_END = re.compile(
    r"(?<=[.!?])(?<!\b(?:Mr|Ms|Dr|St)\.)(?<!\bMrs\.) (?=\W{0,2}[^\W\da-z])"
    r"|(?<=,) (?=(?:so|hence|therefore|and (?:there|the puzzle)) )"
)
# What is said of other answers, and faults that are denied, as in `no rule is broken`.
_BESIDE_THE_POINT = re.compile(
    r"\b(?:no|all|every|any|each)(?: the)? (?:other|second|further|alternative)s?\b[^.,;:\n]{0,80}"
    rf"|(?:{_NOT}|\b(?:no|none|nothing|without))(?: \w{{1,12}}){{0,4}}? (?:{_FAULT}|{_FAILS})"
    rf"|\b(?:violates?|breaks?|fails?) no(?:ne|thing)?\b|, however,",
    re.I,
)
_SUPPOSES = re.compile(
    rf"(?P<trial>{_OPENING}(?:try|trying|consider|take|test|testing|(?:case|branch|attempt) \w{{1,3}}\b)\b"
    r"|\b(?:suppos(?:e|ing)|(?<!variables )assum(?:e|ing))\b)"
    rf"|{_OPENING}(?:(?:what )?if|were|attempt)\b|\b(?:otherwise|would|draft|guess|candidates?|closest|tempting"
    r"|near miss|might think|first (?:try|attempt|had)|the alternative|flipping|why not)\b",
    re.I,
)
_REJECTS = re.compile(
    rf"\b{_FAULT}|{_NOT_RIGHT}|(?:^\W{{0,3}}|\b(?:{_THIS}|which|would|will|but|following|{_RULE} \w{{1,3}}) "
    rf"(?:\w{{1,12}} )?){_FAILS}|\b{_FAILS} (?:\w{{1,12}} ){{0,2}}{_RULE}\b"
    r"|\b(?:rules out|forbids|excludes|eliminates)(?: it\b| this\b|\W*$)",
    re.I,
)
_DISOWNS = re.compile(
    rf"{_OPENING}(?:(?:{_THIS}|(?:the \w{{1,9}} )?{_RULE}(?: \w{{1,3}})?)"
    r"(?: (?:is|are|was|does|do|can|ca|seems?(?: to)?(?: be)?|still|also|then|now|clearly|actually|leaves \w+ \w+"
    rf"|gives a|leads to a)){{0,2}} ?(?:{_FAULT}|{_FAILS}|{_NOT_RIGHT})"
    rf"|(?:scratch|ignore|disregard|forget|i (?:retract|withdraw|take back)) {_THIS}(?=\W*$|[,;:])|i was wrong"
    rf"|i made an? (?:mistake|error)|i do ?{_NOT} (?:think|believe) {_THIS} is (?:right|correct)"
    r"|(?:contradiction|(?:(?<=mm, )|(?<=wait, ))no)\W*$)"
    r"(?! for (?!th[ie]s)| that| to |.{0,200}\b(?:if|when|whenever|unless|otherwise|other)\b)",
    re.I,
)
_CONFIRMS = re.compile(
    rf"\b(?:all|every|each)\b.{{0,30}}\b(?:holds?|satisfied|met|works? out)\b|\b(?:satisf\w+|meets|fits) (?:all|every)"
    rf"|\b{_THIS} (?:still |indeed )?(?:works|stands|checks out|holds|is (?:\w{{1,9}} )?(?:correct|right|fine|valid))\b"
    r"|\bi misread\b|\bnever mind\b",
    re.I,
)
_RETRACTS = re.compile(
    rf"\b(?!however|but){_DOUBT}\b|\b(?:corrected|mistake|misread|wrong|revised|i meant?|should be|final answer"
    r"|re-?(?:consider|check|do|think|examine)\w{0,3}|(?:right|correct) (?:answer|values|assignment|solution))\b",
    re.I,
)
_OFFERS_ANOTHER = re.compile(
    r"(?P<several>\b(?:two|three|several|multiple|possible) (?:valid |possible |different )?(?:solution|answer)s\b)"
    r"|^\W{0,5}(?:or|alternative(?:ly)?|and(?: also)?(?=\W*$))\b"
    r"|\b(?:another|second|alternat\w+|equally) (?:\w{1,12} )?(?:solution|answer|possibility|option|assignment)"
    r"|\b(?:option|solution|answer|possibility|alternative)\W{1,3}(?:2|b|two)(?=\)?[*_]{0,2}(?::|\s*$))"
    r"|\b(?:could|might|may|can) (?:also|equally|just as well|instead)\b|\b(?:works|possible|valid) (?:too|as well)"
    r"|\b(?:also|equally) (?:a )?(?:works?|valid|possible|satisf\w+|correct|fits|solution)",
    re.I,
)
_GIVES_UP = re.compile(
    rf"{_OPENING}(?:(?P<unsolvable>(?:(?:there\W?s|there (?:is|are|exists?)|(?:{_THIS}|the|this)(?: \w{{1,12}}){{0,2}} "
    r"(?:has|have|admits?)) )?no (?:\w{1,12} )?(?:solutions?|assignments?)\b(?! (?:is|was) (?:missed|over))"
    r"|(?:(?:\w{1,12} ){1,3}(?:is|are) )?(?:unsat|unsatisfiable|unsolvable|infeasible)\b(?! (?!as|bec|since)\w)"
    rf"|the (?:puzzle|problem|system|{_RULE}) (?:is|are) (?:inconsistent|contradictory|impossible))"
    rf"|i give up|i (?:\w{{1,9}} ?)?(?:{_NOT}|unable to) (?:solve|determine|settle|know|tell|find (?:a|the) ))"
    r"(?!(?:(?!because|since| as ).){0,200}\b(?:if|when|with|where|other|second|otherwise|(?:that|this) case)\b)",
    re.I,
)


def sentences(line: str) -> list[str]:
    """A conclusion after `, so` counts as a sentence."""
    return _SENTENCE_END.split(line)


@lru_cache(maxsize=256)
def _asserted(sentence: str) -> str:
    """A question asserts nothing."""
    return "" if sentence.rstrip("*_) ")[-1:] in ("", "?") else _BESIDE_THE_POINT.sub("", sentence[:2000])


def supposes(sentence: str) -> bool:
    return bool(_SUPPOSES.search(sentence[:2000]))


def opens_a_trial(sentence: str) -> bool:
    """Whether the sentences after it are supposed too, as after `Suppose A1 is false.`"""
    found = _SUPPOSES.search(sentence[:2000])
    return bool(found and found["trial"])


def rejects(sentence: str) -> bool:
    return bool(_REJECTS.search(_asserted(sentence)))


def confirms(sentence: str) -> bool:
    return bool(_CONFIRMS.search(_asserted(sentence))) and not rejects(sentence)


def retracts(sentence: str) -> bool:
    """Whether the model has second thoughts, so that a new answer replaces the one before."""
    return bool(_RETRACTS.search(sentence[:2000])) or rejects(sentence)


def offers_another(sentence: str) -> bool:
    return bool(_OFFERS_ANOTHER.search(_asserted(sentence)))


def announces_several(sentence: str) -> bool:
    """`There are two solutions.`"""
    found = _OFFERS_ANOTHER.search(_asserted(sentence))
    return bool(found and found["several"]) and not supposes(sentence)


def says_unsolvable(sentence: str) -> bool:
    found = _GIVES_UP.match(_asserted(sentence))
    doubts = ("unique", "single", "maybe", "perhaps", "possibly", " or ")
    return bool(found and found["unsolvable"]) and not any(doubt in sentence for doubt in doubts)


def gives_up(sentence: str) -> bool:
    return bool(_GIVES_UP.match(_asserted(sentence)))


def taken_back(afterword: Iterable[str | None], *, tried: bool = False) -> bool:
    """Whether the sentences after an answer disown it. None stands for talk of other values.

    Any fault rejects an answer that was only `tried`. A stated one may be followed by an explanation that finds
    fault with other values, so the fault must be plainly its own.
    """
    disowned, aside, in_focus = False, False, True
    for sentence in afterword:
        doubts = sentence is not None and bool(_RETRACTS.search(sentence[:30]))
        if sentence is None or (supposes(sentence) and not (tried and in_focus and rejects(sentence))):
            aside = True
        elif doubts or not aside:
            aside = False
            own = in_focus or doubts or sentence.lstrip("*_ ").lower().startswith(("but", "however"))
            if gives_up(sentence) or (
                rejects(sentence) if tried else own and _DISOWNS.match(_asserted(sentence))
            ):
                disowned = True
            elif disowned and not tried and confirms(sentence):
                disowned = False
        in_focus = doubts
    return disowned
