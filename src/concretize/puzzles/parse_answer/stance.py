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
# The `nt` of `doesnt`, and not that of `assignment`.
_NOT = r"(?:\bnot|\bcannot|\bnever|(?:(?<=[sd])|(?<=\b(?:ca|wo|do))|(?<=\bare))n\W?t)"
_DOUBT = (
    r"(?:wait|hm+|actually|correction|edit|update|oops|sorry|hold on|however|but"
    r"|(?:on|upon|after) (?:second thoughts?|reflection|closer \w{1,12}|(?:re-?|double-)?checking(?: again)?))"
)
_OPENING = (
    rf"^\W{{0,9}}(?:(?:{_DOUBT}|no|oh|never mind|so|thus|hence|therefore|and|then|now|note|next|first|that"
    r"|please|unfortunately|in fact|(?:i (?:think|conclude|believe)|it seems)(?: that)?"
    r"|let\W?s|let (?:us|me))\W{1,4}){0,4}"
)
_FAULT = (
    r"(?:violat\w+|contradict\w*|clash\w*|conflicts?|impossible|invalid|inconsistent|unmet|unsatisfied|incorrect"
    r"|ruled out|(?:we|i|can) rule out|eliminated|excluded|rejected|discarded|forbidden|disallowed|no good"
    rf"|(?<!made )(?:an?|by|common) (?:mistake|error)|a contradiction|(?:a|one|the) wrong {_ANSWER})\b"
)
_FAILS = r"(?:fail(?:s|ed|ing)?|break(?:s|ing)?|broken|misses|wrong)\b"
_NOT_RIGHT = (
    rf"{_NOT} (?:\w{{1,12}} )?(?:work|hold|satisf\w+|fit|meet|met|allowed|permitted|valid|possible|consistent|right"
    r"|correct|(?:be|it)(?=\W*$|,)|(?:the|a|my) (?:\w{1,12} )?(?:answer|solution))\b"
)

_SENTENCE_END = re.compile(
    r"(?<=[.!?])(?<!\b(?:Mr|Ms|Dr|St)\.)(?<!\bMrs\.)(?<!\bvs\.) (?=\W{0,2}[^\W\da-z])"
    r"|(?<=,) (?=(?:so|hence|therefore|and (?:there|the puzzle)) )"
)
# What is said of other answers, and faults that are denied, as in `no rule is broken`.
_BESIDE_THE_POINT = re.compile(
    r"\b(?:no|all|every|any|each)(?: the)? (?:other|second|further|alternative)s?\b[^.,;:\n]{0,80}"
    rf"|(?:{_NOT}|\b(?:no|none|nothing|without))(?: \w{{1,12}}){{0,4}}? (?:{_FAULT}|{_FAILS})"
    rf"|\b(?:violates?|breaks?|fails?) no(?:ne|thing)?\b|, however,",
    re.I,
)
# `Suppose ...` and `Case 2` open a trial. `If ...` and `a first guess` suppose within their sentence.
_SUPPOSES = re.compile(
    rf"(?P<trial>{_OPENING}(?:try|trying|consider|take|test|testing|(?:case|branch|attempt) \w{{1,3}}\b)\b"
    r"|\b(?:suppos(?:e|ing)|(?<!variables )assum(?:e|ing))\b)"
    rf"|{_OPENING}(?:(?:what )?if|were|attempt)\b|\b(?:otherwise|would|draft|guess|candidates?|closest|tempting"
    rf"|near miss|might think|first (?:try|attempt|had)|the alternative|flipping|why not|without {_RULE})\b",
    re.I,
)
# Any fault: `... is ruled out`, `which breaks rule 2`, `does not work`.
_REJECTS = re.compile(
    rf"\b{_FAULT}|{_NOT_RIGHT}|(?:^\W{{0,3}}|\b(?:{_THIS}|which|would|will|but|following|others?|{_RULE} \w{{1,3}}) "
    rf"(?:\w{{1,12}} )?){_FAILS}|\b{_FAILS} (?:\w{{1,12}} ){{0,2}}{_RULE}\b"
    r"|\b(?:rules out|forbids|excludes|eliminates)(?: it\b| this\b|\W*$)|\brules (?:it|this|that) out\b"
    r"|\ball(?: \w{1,12}){0,2} (?:but|except) (?:one|the|rule)\b|\b(?:answer|solution) is not\W*$",
    re.I,
)
# A fault that is plainly the answer's own: `Wait, that is wrong`, `Scratch that`.
_DISOWNS = re.compile(
    rf"{_OPENING}(?:(?:{_THIS}|which|(?:the \w{{1,9}} )?{_RULE}(?: \w{{1,3}})?)"
    r"(?: (?:is|are|was|does|did|do|can|ca|seems?(?: to)?(?: be)?|still|also|then|now|clearly|actually|leaves \w+ \w+"
    rf"|gives|leads to|turns out(?: to)?(?: be)?|(?:just|only) an example[\w ]{{0,20}},)){{0,2}}"
    rf" ?(?:{_FAULT}|{_FAILS}|{_NOT_RIGHT}|rules (?:it|this|that) out)|i take {_THIS} back"
    rf"|(?:scratch|ignore|disregard|forget|i (?:retract|withdraw|take back)) {_THIS}(?=\W*$|[,;:])|i was wrong"
    r"|i made an? (?:mistake|error)"
    rf"|i (?:do ?{_NOT}|no longer) (?:think|believe) {_THIS}(?: is (?:right|correct)|\W*$)"
    rf"|(?:violates|contradicts|breaks|fails) {_RULE}\b"
    r"|(?:contradiction|(?:(?<=mm, )|(?<=wait, ))no)\W*$)"
    r"(?! for (?!th[ie]s)| that| to |.{0,200}\b(?:if|when|whenever|unless|otherwise|other)\b)",
    re.I,
)
# `All the rules hold`, `That still works`.
_CONFIRMS = re.compile(
    rf"\b(?:all|every|each)\b.{{0,30}}\b(?:holds?|satisfied|met|works? out)\b|\b(?:satisf\w+|meets|fits) (?:all|every)"
    rf"|\b{_THIS} (?:still |indeed )?(?:works|stands|checks out|holds|is (?:\w{{1,9}} )?(?:correct|right|fine|valid))\b"
    r"|\bi misread\b|\bnever mind\b",
    re.I,
)
# `Wait`, `Correction`, `It should be`.
_RETRACTS = re.compile(
    rf"\b(?!however|but){_DOUBT}\b|\b(?:corrected|mistake|misread|wrong|revised|i meant?|should be|final answer"
    r"|re-?(?:consider|check|do|think|examine)\w{0,3}|(?:right|correct) (?:answer|values|assignment|solution))\b",
    re.I,
)
# `There are two solutions` announces several. `Or`, `Option 2` and `... also works` offer one more.
_OFFERS_ANOTHER = re.compile(
    r"(?P<several>\b(?:two|three|[2-9]|several|multiple|possible) (?:valid |possible |different )?"
    r"(?:solution|answer)s\b"
    r"|\b(?:two|several|multiple) (?:valid|satisfying) assignments\b|\b(?:solution|answer) is not unique\b"
    r"|^\W{0,5}both(?: of (?:these|them|the following))? (?:work|satisfy|fit|are (?:valid|possible))\b"
    r"|\b(?:decide|choose|torn) between\b|\b(?:puzzle|problem) is (?:ambiguous|underdetermined)\b)"
    r"|^\W{0,5}(?:(?:either that,? )?or|alternative(?:ly)?|and(?: also)?(?=\W*$)|if (?:not|that\W?s (?:not|wrong)))\b"
    r"|\((?:second|other|alternat\w+|2|b|(?:if|case) [^()]{1,40})\)\W{0,3}:"
    r"|\b(?:another|the other|second|alternat\w+|equally) (?:\w{1,12} ){0,2}"
    r"(?:solution|answer|possibility|option|assignment)"
    r"|\b(?:option|solution|answer|possibility|alternative)\W{1,3}(?:2|b|two)(?=\)?[*_]{0,2}(?::|\s*$))"
    r"|\b(?:could|might|may|can) (?:also|equally|just as well|instead)\b"
    r"|\b(?:works|possible|valid) (?:too|(?:just )?as well)"
    r"|\b(?:also|equally) (?:a )?(?:works?|valid|possible|satisf\w+|correct|fits|solution)",
    re.I,
)
# A few words that add to what came before: `I also found:`, `As an alternative:`.
_ADDS = re.compile(
    r"\b(?:also|too|as well|(?:an)?other|otherwise|alternativ\w+|different|second one|one more|vs|versus)\b",
    re.I,
)
# `The solution is`, and `So` or `we get`.
_ANNOUNCES = re.compile(r"\b(?:solution|answer)(?: is|:)", re.I)
_CONCLUDES = re.compile(
    r"\b(?:so|thus|hence|therefore|then|finally|instead|get|have|gives?|giving|yields?|leaves|leaving|is|be"
    r"|conclu\w+|follows|find|obtain|means|(?:al)?together|overall|summary)(?: that)?\W*$"
    r"|^\W*(?:(?:so|thus|hence|therefore)\b|$)",
    re.I,
)
# `There is no solution` says unsolvable. `I cannot solve it` only gives up. Neither holds in a mere case.
_GIVES_UP = re.compile(
    rf"{_OPENING}(?:(?P<unsolvable>(?:(?:there\W?s|there (?:is|are|exists?)|(?:{_THIS}|the|this)(?: \w{{1,12}}){{0,2}} "
    r"(?:has|have|admits?)) )?(?:no|there is ?n\W?t (?:a|any)) "
    r"(?:\w{1,12} )?(?:solutions?|assignments?)\b(?! (?:is|was) (?:missed|over))"
    r"|(?:(?:\w{1,12} ){1,3}(?:is|are) )?(?:unsat|unsatisfiable|unsolvable|infeasible)\b(?! (?!as|bec|since)\w)"
    rf"|the (?:puzzle|problem|system|{_RULE}) (?:(?:is|are) (?:inconsistent|contradictory|impossible)"
    r"|can ?(?:not|\W?t) (?:all )?(?:be (?:satisfied|met|solved)|hold))|it is impossible to satisfy all)"
    rf"|i give up|i\W?a?m stuck"
    rf"|i (?:\w{{1,9}} ?)?(?:{_NOT}|unable to) (?:solve|determine|settle|know|tell|find (?:a|the) ))"
    r"(?!(?:(?!because|since| as ).){0,200}\b(?:if|when|with|where|other|second|otherwise|(?:that|this) case)\b)",
    re.I,
)


def sentences(line: str) -> list[str]:
    """The sentences of a line. A conclusion after `, so` counts as a sentence."""
    return _SENTENCE_END.split(line)


@lru_cache(maxsize=256)
def _asserted(sentence: str) -> str:
    """A question asserts nothing."""
    return "" if sentence.rstrip("*_) ")[-1:] in ("", "?") else _BESIDE_THE_POINT.sub("", sentence[:2000])


def supposes(sentence: str) -> bool:
    return bool(_SUPPOSES.search(sentence[:2000]))


def opens_a_trial(sentence: str) -> bool:
    """Whether a sentence starts a case that later sentences explore, as `Suppose A1 is false.` does."""
    found = _SUPPOSES.search(sentence[:2000])
    return bool(found and found["trial"])


def rejects(sentence: str) -> bool:
    return bool(_REJECTS.search(_asserted(sentence)))


def confirms(sentence: str) -> bool:
    return bool(_CONFIRMS.search(_asserted(sentence))) and not (
        rejects(sentence) or announces_several(sentence)
    )


def retracts(sentence: str) -> bool:
    """Whether the model has second thoughts, so that a new answer replaces the one before."""
    return bool(_RETRACTS.search(sentence[:2000])) or rejects(sentence)


def doubts(sentence: str) -> bool:
    """Whether a sentence opens with second thoughts, as `Wait, ...` does."""
    return bool(_RETRACTS.search(sentence[:30]))


def offers_another(sentence: str) -> bool:
    return bool(_OFFERS_ANOTHER.search(_asserted(sentence)))


def introduces_another(lead: str) -> bool:
    """The same for the words just before a whole answer. If they are few, any word of addition will do."""
    is_short = len(lead) < (5 if lead.endswith(".") else 50)
    adds = is_short and bool(_ADDS.search(_asserted(lead))) and not retracts(lead)
    return adds or offers_another(lead)


def announces(lead: str) -> bool:
    """Whether the words before some values call them the answer."""
    return bool(_ANNOUNCES.search(lead[-200:]))


def concludes(lead: str) -> bool:
    """Whether the words before some values draw them as a conclusion, and do not only mention them."""
    return announces(lead) or bool(_CONCLUDES.search(lead[-200:]))


def announces_several(sentence: str) -> bool:
    """Whether a sentence says that there are several answers, as `There are two solutions.` does."""
    found = _OFFERS_ANOTHER.search(_asserted(sentence))
    return bool(found and found["several"]) and not supposes(sentence)


def says_unsolvable(sentence: str) -> bool:
    found = _GIVES_UP.match(_asserted(sentence))
    hedges = ("unique", "single", "maybe", "perhaps", "possibly", " or ")
    return bool(found and found["unsolvable"]) and not any(hedge in sentence for hedge in hedges)


def gives_up(sentence: str) -> bool:
    return bool(_GIVES_UP.match(_asserted(sentence)))


def taken_back(afterword: Iterable[str | None], *, tried: bool = False) -> bool:
    """Whether the sentences after an answer disown it. None stands for talk of other values.

    Any fault rejects an answer that was only `tried`. A stated one may be followed by an explanation that finds
    fault with other values, so the fault must be plainly its own.
    """
    disowned, aside, in_focus = False, False, True
    for sentence in afterword:
        doubted = sentence is not None and doubts(sentence)
        if sentence is None or (supposes(sentence) and not (tried and in_focus and rejects(sentence))):
            aside = True
        elif doubted or not aside:
            aside = False
            own = in_focus or doubted or sentence.lstrip("*_ ").lower().startswith(("but", "however"))
            if gives_up(sentence) or (
                rejects(sentence) if tried else own and _DISOWNS.match(_asserted(sentence))
            ):
                disowned = True
            elif disowned and not tried and confirms(sentence):
                disowned = False
        in_focus = doubted or (in_focus and sentence is not None and sentence.endswith(","))
    return disowned
