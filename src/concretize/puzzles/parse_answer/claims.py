"""Decides which of a reply's claims is its answer.

Under a label it is the first whole claim, and with no label the last. One that is only tried out, or is rejected,
does not count. A later claim replaces the answer after second thoughts; left standing beside it, it spoils it.
"""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import takewhile

from concretize.core.records import Solution
from concretize.puzzles.parse_answer import stance
from concretize.puzzles.parse_answer.entries import Values
from concretize.puzzles.parse_answer.hedges import DOUBTS
from concretize.puzzles.parse_answer.labels import FINAL_ANSWER, Label, answer_block, said_in, untagged
from concretize.puzzles.parse_answer.lines import Claim, read_lines
from concretize.puzzles.parse_answer.markup import plain_text
from concretize.puzzles.parse_answer.tokens import Lexicon, Sort, spelling, spellings

_AMENDS = ("correction", "oops", "sorry", "i mean", "edit")
_AFTERWORD = 8  # sentences that are read after values that were gathered
_REASON = re.compile(r"\b(?:because|since|as(?! well)|otherwise|if)\b")
_REMARK = re.compile(r"[(,;:\u2013\u2014]| - | (?:because|since|as) ")
_NO_SOLUTION = spellings("no_solution")

Parts = list[Claim | str]


def read_answer(
    text: str, sorts: Mapping[str, Sort], solves: Callable[[Solution], bool] | None = None
) -> Solution | None:
    """A value for every variable, `{}` for a reply that says there is no solution, or None for no answer.

    `solves` is for a puzzle with several solutions. Two answers that both solve it do not spoil each other.
    """
    text, lexicon = plain_text(text), Lexicon(sorts, several=solves is not None)
    first_solution: Values = {}

    def whole(values: Values) -> Solution | None:
        answer = {name: value for name in sorts if (value := values.get(name)) is not None}
        return answer if len(answer) == len(sorts) else None

    def read(block: str) -> Parts:
        parts = read_lines("\n".join(untagged(block)), lexicon)
        for claim in parts if solves else ():
            if isinstance(claim, Claim) and (answer := whole(claim.values)) and solves and solves(answer):
                first_solution.update(first_solution or answer)
                claim.stated = dict(first_solution)
        return parts

    def under(label: Label, section: str) -> object:
        parts = read(section)
        if not parts or not (label.is_heading or label.link or label.is_tag or section.startswith("\n")):
            return None
        if isinstance(parts[0], str) and stance.gives_up(parts[0]):
            return parts[0]
        if isinstance(parts[0], Claim) and parts[0].listed:
            return parts[0].values
        return _answer(parts, len(sorts), labelled=True) if label.is_heading or label.is_tag else None

    block = answer_block(text, FINAL_ANSWER, under)
    if block and block.doubled:
        return None
    text = block.text if block else text
    values = _answer(read(text), len(sorts), labelled=block is not None)
    if values is None:
        return {} if _says_no_solution(said_in(text), labelled=block is not None) else None
    return whole(values)


def _says_no_solution(sentences: list[str], *, labelled: bool) -> bool:
    """A reply says so in its last sentence, or straight after its label, whatever reasons follow."""
    if not sentences:
        return False
    first, *rest = sentences
    opening, *remarks = _REMARK.split(first, maxsplit=1)
    says_so = spelling(opening.rstrip(".!")) in _NO_SOLUTION or stance.says_unsolvable(opening)
    withdrawn = (
        any(spelling(word) in DOUBTS for remark in remarks for word in remark.split()[:1])
        or any(map(stance.offers_another, rest[:1]))
        or any(stance.doubts(each) and stance.rejects(each) for each in rest)
    )
    if says_so and (labelled or not rest) and not withdrawn:
        return True
    return not (says_so and not rest) and stance.says_unsolvable(sentences[-1])


@dataclass(frozen=True)
class _Weighed:
    """A claim, and what the words around it say of it.

    Attributes:
        listed: It is set out as an answer is, with no sentence around it.
        tried: It is only supposed.
        offered: It stands beside an earlier claim, as after `or`.
        amends: It follows a word such as `Correction`, or ends the reply with second thoughts.
        concludes: The reply ends with it, or draws it from a last `if`.
        gathered: It was put together from several sentences.
        announced: It is called the solution.
        mentioned: It stands in a sentence that does not draw it as a conclusion.
        under_rejection: It is in a list under a heading such as `Ruled out:`.
    """

    values: Values
    listed: bool
    rejected: bool
    tried: bool = False
    confirmed: bool = False
    offered: bool = False
    amends: bool = False
    concludes: bool = False
    gathered: bool = False
    announced: bool = False
    mentioned: bool = False
    under_rejection: bool = False


def _afterword(parts: Parts, index: int, values: Values, size: int, most: int) -> list[str | None]:
    """The sentences that follow a claim, up to the next whole claim. None stands for a claim of other values."""
    found: list[str | None] = []
    for place in range(index + 1, min(index + 1 + most, len(parts))):
        part = parts[place]
        if isinstance(part, str):
            found.append(part)
        elif len(part.values) == size:
            return [*found, None]
        elif not part.values.items() <= values.items():
            found.append(None)
    return found


def _weigh(
    parts: Parts, index: int, claim: Claim, size: int, *, in_trial: bool, under_rejection: bool
) -> _Weighed:
    values, before = claim.values, parts[index - 1] if index else ""
    has_head = any(map(str.isalpha, claim.head))
    introduces = isinstance(before, str) and not before.endswith((".", "!"))
    lead = claim.head if has_head else str(before) if introduces else ""
    # Beside one line of a list stand the story's words, and after `because` a reason. Neither is a verdict.
    is_sentence = len(values) > 1 or not claim.listed
    tail = _REASON.split(claim.tail, maxsplit=1)[0].strip() if is_sentence else ""
    verdict = lead.rpartition(", ")[2] if is_sentence or not has_head else ""
    verdict = "" if verdict.lower().startswith(("since", "because", "as ", "so", "that")) else verdict

    afterword = _afterword(parts, index, values, size, len(parts) if len(values) == size else 1)
    near = list(takewhile(bool, afterword))
    is_last = index == len(parts) - 1
    # A trial is over once its values are listed, or once the reply ends by concluding all of them.
    in_trial = (
        in_trial and not claim.listed and not (is_last and len(values) == size and stance.concludes(lead))
    )
    tried = stance.supposes(lead) or stance.supposes(tail) or in_trial
    follows_a_like_list = isinstance(before, Claim) and claim.bare and len(before.values) == size > 1
    if isinstance(before, str):
        under_rejection = introduces and stance.rejects(before)
    under_rejection = under_rejection and claim.listed and not has_head and len(values) == size
    return _Weighed(
        values,
        listed=claim.listed and not any(map(str.isalpha, tail)),
        rejected=(under_rejection and isinstance(before, Claim))
        or stance.rejects(verdict)
        or stance.rejects(tail)
        or (claim.head.strip().lower() == "not" and len(values) > 1)
        or stance.taken_back(near if tried else afterword, tried=tried),
        tried=tried,
        confirmed=any(each and stance.confirms(each) and not stance.supposes(each) for each in [tail, *near]),
        offered=(
            stance.introduces_another if claim.listed and len(values) == size else stance.offers_another
        )(lead)
        or stance.offers_another(tail and f"_ {tail}")
        or (follows_a_like_list and len(values) == size and not tail)
        or (is_last and None in values.values() and not tried and not has_head),
        amends=lead.lower().startswith(_AMENDS) or (is_last and not tried and stance.doubts(lead)),
        concludes=is_last or (lead.lower().startswith("if") and index + len(near) == len(parts) - 1),
        announced=stance.announces(lead),
        mentioned=not claim.listed and not stance.concludes(lead),
        under_rejection=under_rejection,
    )


def _weighed(parts: Parts, size: int) -> Iterator[_Weighed | str]:
    """The parts in order, each claim with what is said of it. Partial claims are gathered until whole."""
    gathered: Values = {}
    in_trial, under_rejection, listed = False, False, True
    for index, part in enumerate(parts):
        if isinstance(part, str):
            in_trial = (in_trial or stance.opens_a_trial(part)) and not stance.rejects(part)
            yield part
            continue
        yield (claim := _weigh(parts, index, part, size, in_trial=in_trial, under_rejection=under_rejection))
        under_rejection = claim.under_rejection
        ends_trial = part.listed or stance.rejects(part.tail)
        in_trial = not ends_trial and (in_trial or stance.opens_a_trial(part.head))
        if len(claim.values) == size:
            gathered, listed = {}, True
        elif not claim.rejected and (not claim.tried or (part.listed and gathered)):
            clashes = any(gathered.get(name, value) != value for name, value in part.stated.items())
            if clashes and listed and not part.listed:
                continue
            gathered = part.in_passing | ({} if clashes else gathered) | part.stated
            listed = (listed or clashes) and part.listed
            if len(gathered) == size:
                rejected = stance.taken_back(_afterword(parts, index, gathered, size, _AFTERWORD))
                yield _Weighed(gathered, listed, rejected, gathered=not listed)
                gathered, listed = {}, True


def _answer(parts: Parts, size: int, *, labelled: bool) -> Values | None:
    """The values that stand at the end: None if none do, and `{}` if two sets of them do."""
    answer: _Weighed | None = None
    retracted = several = False
    gave_up = labelled and bool(parts) and isinstance(parts[0], str) and stance.gives_up(parts[0])
    for claim in _weighed(parts, size):
        if isinstance(claim, str):
            retracted = retracted or stance.retracts(claim)
            several = stance.announces_several(claim) or (several and not stance.retracts(claim))
        elif claim.rejected:
            answer = None if answer and answer.values == claim.values and not claim.tried else answer
        elif answer and claim.values.items() <= answer.values.items():
            continue
        elif answer and (claim.offered or (several if len(claim.values) == size else claim.amends)):
            answer, retracted = replace(answer, values={}, tried=False, gathered=False), False
        elif len(claim.values) < size:
            continue
        elif gave_up and not (retracted or answer):
            return None if claim.tried else {}
        elif _replaces(claim, answer, labelled=labelled, retracted=retracted):
            answer, retracted = claim, False
        elif answer and (claim.confirmed or (claim.listed and not claim.tried)):
            answer = replace(answer, values={})
    return answer.values if answer else None


def _replaces(claim: _Weighed, answer: _Weighed | None, *, labelled: bool, retracted: bool) -> bool:
    """Whether a whole claim that nothing rejects takes the place of the answer so far."""
    if claim.tried and not claim.confirmed:
        is_first = answer is None and labelled
        is_set_out = claim.listed or claim.announced
        return is_set_out and (is_first or (claim.concludes and (retracted or not labelled)))
    if answer is None or answer.tried or answer.gathered:
        return True
    is_remark = claim.mentioned and (answer.announced or answer.listed) and not claim.confirmed
    return retracted or claim.amends or not (labelled or claim.gathered or is_remark)
