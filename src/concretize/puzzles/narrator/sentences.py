"""Fills sentence forms with rules. This is where `conditionals`, `double-negation` and `aliases` act.

Every rule first draws its plain form, whatever the wordings, so that a wording changes only the sentences it
must. No choice here can see the solution.
"""

from collections.abc import Sequence, Set
from dataclasses import dataclass, replace
from functools import lru_cache

from concretize.core.seeds import digest
from concretize.logic.terms import Node, variables
from concretize.puzzles.narrator.clauses import AMOUNTS, COUNTED, Voice, flat
from concretize.puzzles.narrator.context import Context
from concretize.puzzles.narrator.english import number
from concretize.puzzles.narrator.forms import Deck, Form, form_from, forms_in
from concretize.puzzles.narrator.literals import Literal, Sum, SumComparison
from concretize.puzzles.narrator.rules import Rule
from concretize.puzzles.narrator.wordings import ALL_WORDINGS

CONDITIONAL_KINDS = ("pair", "triple", "branch", "same")
_OF_CLAUSES = (*CONDITIONAL_KINDS, "fact")
_SYMMETRIC = ("pair", "triple", "same")
_POSITIONS = {2: (0, 1), 3: (0, 1, 2)}
_SLOTS = (("p", "not_p"), ("q", "not_q"), ("r", "not_r"))
WHOLE = "rule"
# A grid has many short clues, which read best with nothing in front.
_CLUE = form_from("{p}.", "clue", "plain")


@dataclass(slots=True)
class RuleSentence:
    """A rule in words. Its literals are in the order of the form's slots.

    `construction` is the form with its parts filled in, under `varied`. `doubled` is the slot that has a double
    negation, or `WHOLE` if the sentence has one in front.
    """

    text: str
    rule: Rule
    form: Form
    construction: str
    doubled: str

    @property
    def id(self) -> str:
        return f"{self.form.id}/{digest(self.construction)[:8]}" if self.construction else self.form.id


class SentenceWriter:
    """Writes one story's constraints, which it must be given in the code's order.

    `branching` says that some rule of the story has forms with "unless" and "only if". If none has,
    `conditionals` puts such a phrase in front of each sentence instead.
    """

    def __init__(self, context: Context, branching: bool) -> None:
        self.cast, self.plan, self.wordings = context.cast, context.setting.plan, context.style.wordings
        self.prefaces_conditional = "conditionals" in self.wordings and not branching
        self.order = context.stream("order")
        self.decks = {
            name: context.deck(name)
            for name in ("forms", "conditionals", "double-negation", "negated-definitions")
            if name == "forms" or name in self.wordings
        }
        self.replacements = {
            kind: Deck(forms_in({kind: {"plain": texts}}), context.stream(f"{name} {kind}"))
            for name in self.wordings
            for kind, texts in ALL_WORDINGS[name].forms.items()
        }
        self.aliased: set[str] = set()
        self.voice = Voice(self.cast, self.aliased)
        self.plain_voice = Voice(replace(self.cast, negated=False)) if self.cast.negated else self.voice

    def write(self, term: Node, rules: Sequence[Rule]) -> list[RuleSentence]:
        """A constraint's sentences, with no capitals yet."""
        if "aliases" in self.wordings:
            self.aliased ^= {name for _, name in variables(term)}
        return list(map(self._sentence, rules))

    def _sentence(self, rule: Rule) -> RuleSentence:
        voice, doubled = self.voice, ""
        if rule.kind in _SYMMETRIC:
            rule, avoided = _arranged(rule, *self.order.shuffled(_POSITIONS[len(rule.literals)]))
        else:
            avoided = ()
            if rule.kind == "branch" and voice.negative(rule.literals[0]):
                rule = replace(rule, literals=(~rule.literals[0], rule.literals[2], rule.literals[1]))
        slots = _slots(rule, voice)
        slots["plan"] = self.plan
        form = self.choose(rule, slots.keys() - avoided if avoided else slots.keys())
        if rule.kind in self.replacements:
            form = self.replacements[rule.kind].draw(rule.kind)
        doubling = self.decks.get("double-negation")
        if doubling and form.closed:
            doubled = min(form.closed, key=lambda slot: voice.negative(literal_in(slot, rule)))
            slots[doubled] = _doubled(literal_in(doubled, rule), voice, doubling)
        text, construction = self.compose(form, rule, slots, doubled)
        if self.prefaces_conditional:
            text = self.decks["conditionals"].say("preface.conditionals", rule=text)
        if doubling and not doubled:
            text, doubled = doubling.say("preface.double-negation", rule=text), WHOLE
        return RuleSentence(text, rule, form, construction, doubled)

    def choose(self, rule: Rule, usable: Set[str]) -> Form:
        """A form for the rule, which needs no slots but the `usable` ones."""
        if self.cast.grid:
            return _CLUE

        def fits(form: Form) -> bool:
            """Whether the form can state the rule. A denial of a negative clause would be a double negation."""
            return not (negative and form.group == "denials") and usable >= form.slots

        negative = any(map(self.plain_voice.negative, rule.literals))
        form = self.decks["forms"].draw(rule.kind, fits)
        if "conditionals" in self.decks and rule.kind in CONDITIONAL_KINDS:
            return self.decks["conditionals"].draw(f"{rule.kind}.conditionals")
        if self.cast.negated:
            negative = any(map(self.voice.negative, rule.literals))
            return form if fits(form) else self.decks["negated-definitions"].draw(rule.kind, fits)
        return form

    def compose(self, form: Form, rule: Rule, slots: dict[str, str], doubled: str) -> tuple[str, str]:
        """The sentence, and its construction if that is more than the form."""
        return form.fill(slots), ""


@lru_cache(maxsize=16_384)
def _arranged(rule: Rule, *order: int) -> tuple[Rule, tuple[str, ...]]:
    """Reorders the rule's literals, equalities first, and names the slots to avoid because they negate one."""
    literals = sorted((rule.literals[at] for at in order), key=lambda one: not _best_affirmed(one))
    denied = (slot for (_, slot), one in zip(_SLOTS, literals, strict=False) if _best_affirmed(one))
    return replace(rule, literals=tuple(literals)), tuple(denied) if rule.kind == "pair" else ()


def _best_affirmed(literal: Literal) -> bool:
    """Whether it is an equality, which reads better as "Aldo bakes exactly one pie" than negated."""
    return isinstance(literal, SumComparison) and literal.op == "==" and literal.right != Sum()


def literal_in(slot: str, rule: Rule) -> Literal:
    literal = rule.literals["pqr".index(slot[-1])]
    return ~literal if slot.startswith("not_") else literal


def _doubled(literal: Literal, voice: Voice, deck: Deck) -> str:
    if voice.negative(~literal):
        return deck.say("clause.denied", clause=voice.clause(~literal))
    return deck.say("clause.upheld", clause=voice.clause(literal))


def _slots(rule: Rule, voice: Voice) -> dict[str, str]:
    """What this rule can fill a form with. A form that needs anything else does not fit."""
    if rule.kind in _OF_CLAUSES:
        slots = {}
        for (name, opposite), literal in zip(_SLOTS, rule.literals, strict=False):
            slots[name], slots[opposite] = voice.sides(literal)
        return slots
    match rule:
        case Rule("linear", (SumComparison() as compared,)):
            return _linear_slots(compared, voice)
        case Rule("modular", (SumComparison(Sum(((_, (_, dividend, divisor)),)), _, Sum(_, left)),)):
            total, size = flat(dividend), voice.divisor(divisor)
            slots = {"sum": voice.sum(total), "steps": voice.steps(total), "size": size}
            return {**slots, "left": number(left), **({} if left else {"multiple": f"multiple of {size}"})}
        case Rule("distinct"):
            return {"list": "; ".join(voice.sum(total) for total in rule.sums)}
    return _count_slots(rule, voice)


def _linear_slots(compared: SumComparison, voice: Voice) -> dict[str, str]:
    total, bound = compared.left, compared.right.constant
    slots = {"sum": voice.sum(total), "steps": voice.steps(total)}
    slots["amount"] = f"{AMOUNTS[compared.op]} {number(bound)}"
    if tally := voice.tally(total):
        slots["tally"] = tally
    (k, added), (j, taken), *more = sorted(total.terms, key=lambda pair: pair[0] < 0)
    if not more and j < 0 and compared.op == "==" and bound > 0:
        slots["larger"], slots["smaller"] = voice.sum(Sum(((k, added),))), voice.sum(Sum(((-j, taken),)))
        slots["margin"] = slots["amount"]
    return slots


def _count_slots(rule: Rule, voice: Voice) -> dict[str, str]:
    clauses = [voice.clause(literal) for literal in rule.literals]
    clauses += [" and ".join(map(voice.clause, case)) for case in rule.cases]
    if rule.kind == "score":
        items = [f"{number(k)} if {clause}" for k, clause in zip(rule.weights, clauses, strict=True)]
        return {"list": "; ".join(items), "amount": f"{AMOUNTS[rule.op]} {number(rule.bound)}"}
    amount = "an odd number" if rule.op == "%" else f"{COUNTED[rule.op]} {number(rule.bound)}"
    verb = "is" if rule.bound == 1 and rule.op != "%" else "are"
    return {"list": "; ".join(clauses), "amount": amount, "is": verb}
