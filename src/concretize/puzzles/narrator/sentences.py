"""Pours rules into sentence forms. This is where `conditionals`, `double-negation` and `aliases` act.

Every rule first draws its plain form, whatever the wordings, so that a wording changes only the sentences it
must. No choice here can see the solution.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

from concretize.core.seeds import Rng
from concretize.logic.terms import Node, variables
from concretize.puzzles.narrator.cast import Cast
from concretize.puzzles.narrator.clauses import AMOUNTS, COUNTED, Voice, flat
from concretize.puzzles.narrator.english import capital, number
from concretize.puzzles.narrator.forms import Deck, Form
from concretize.puzzles.narrator.literals import Comparison, Literal, Sum
from concretize.puzzles.narrator.rules import Rule
from concretize.puzzles.narrator.style import Style

CONDITIONAL_KINDS = ("pair", "triple", "branch", "same")
_SYMMETRIC = ("pair", "triple", "same")

Streams = Callable[[str], Rng]


class Writer:
    """Writes one story's constraints, which it must be given in the code's order.

    `branching` says that some rule of the story has forms with "unless" and "only if". If none has,
    `conditionals` puts such a phrase in front of each sentence instead.
    """

    def __init__(self, cast: Cast, plan: str, style: Style, streams: Streams, branching: bool) -> None:
        self.cast, self.plan, self.wordings, self.branching = cast, plan, style.wordings, branching
        self.order = streams("order")
        self.decks = {
            name: Deck(style.half, streams(name))
            for name in ("forms", "conditionals", "double-negation", "negated-definitions")
            if name == "forms" or name in style.wordings
        }
        self.plain_voice = Voice(replace(cast, negated=False))
        self.aliased: set[str] = set()

    def write(self, term: Node, rules: Sequence[Rule]) -> str:
        """A constraint's sentences. The first has no capital yet."""
        if "aliases" in self.wordings:
            self.aliased ^= {name for _, name in variables(term)}
        voice = Voice(self.cast, self.aliased)
        first, *rest = (self._sentence(rule, voice) for rule in rules)
        return " ".join([first, *map(capital, rest)])

    def _sentence(self, rule: Rule, voice: Voice) -> str:
        if rule.kind in _SYMMETRIC:
            shuffled = self.order.shuffled(rule.literals)
            rule = replace(rule, literals=tuple(sorted(shuffled, key=lambda one: not _best_affirmed(one))))
        elif rule.kind == "branch" and voice.negative(rule.literals[0]):
            rule = replace(rule, literals=(~rule.literals[0], rule.literals[2], rule.literals[1]))
        slots = {"plan": self.plan, **_slots(rule, voice)}
        form = self._form(rule, voice, slots)
        doubling = self.decks.get("double-negation")
        closed = {slot: _literal_in(slot, rule) for slot in form.closed} if doubling else {}
        if doubling and closed:
            slot = min(closed, key=lambda slot: voice.negative(closed[slot]))
            slots[slot] = _doubled(closed[slot], voice, doubling)
        text = form.fill(slots)
        if "conditionals" in self.decks and not self.branching:
            text = self.decks["conditionals"].say("preface.conditionals", rule=text)
        return doubling.say("preface.double-negation", rule=text) if doubling and not closed else text

    def _form(self, rule: Rule, voice: Voice, slots: dict[str, str]) -> Form:
        usable = set(slots)
        if rule.kind == "pair":
            usable -= {
                f"not_{name}" for name, one in zip("pq", rule.literals, strict=True) if _best_affirmed(one)
            }

        def fits(speaker: Voice) -> Callable[[Form], bool]:
            """A denial of a negative clause would be a double negation."""
            negative = any(map(speaker.negative, rule.literals))
            return lambda form: form.slots <= usable and not (form.denial and negative)

        form = self.decks["forms"].draw(rule.kind, fits(self.plain_voice))
        if "conditionals" in self.decks and rule.kind in CONDITIONAL_KINDS:
            return self.decks["conditionals"].draw(f"{rule.kind}.conditionals")
        if self.cast.negated and not fits(voice)(form):
            return self.decks["negated-definitions"].draw(rule.kind, fits(voice))
        return form


def _best_affirmed(literal: Literal) -> bool:
    """People write "Aldo bakes exactly one pie" more readily than "the number of pies is not one"."""
    return isinstance(literal, Comparison) and literal.op == "==" and literal.right != Sum()


def _literal_in(slot: str, rule: Rule) -> Literal:
    literal = rule.literals["pqr".index(slot[-1])]
    return ~literal if slot.startswith("not_") else literal


def _doubled(literal: Literal, voice: Voice, deck: Deck) -> str:
    if voice.negative(~literal):
        return deck.say("clause.denied", clause=voice.clause(~literal))
    return deck.say("clause.upheld", clause=voice.clause(literal))


def _slots(rule: Rule, voice: Voice) -> dict[str, str]:
    """What this rule can fill a form with. A form that needs anything else does not fit."""
    match rule:
        case Rule("linear", (Comparison() as compared,)):
            return _linear_slots(compared, voice)
        case Rule("modular", (Comparison(Sum(((_, (_, dividend, divisor)),)), _, Sum(_, left)),)):
            total, size = flat(dividend), voice.divisor(divisor)
            slots = {"sum": voice.sum(total), "steps": voice.steps(total), "size": size}
            return {**slots, "left": number(left), **({} if left else {"multiple": f"multiple of {size}"})}
        case Rule("count" | "score"):
            return _count_slots(rule, voice)
        case Rule("distinct"):
            return {"list": "; ".join(voice.sum(total) for total in rule.sums)}
    slots = {}
    for name, literal in zip("pqr", rule.literals, strict=False):
        slots[name], slots[f"not_{name}"] = voice.clause(literal), voice.clause(~literal)
    return slots


def _linear_slots(compared: Comparison, voice: Voice) -> dict[str, str]:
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
    if rule.kind == "score":
        items = [f"{number(k)} if {clause}" for k, clause in zip(rule.weights, clauses, strict=True)]
        return {"list": "; ".join(items), "amount": f"{AMOUNTS[rule.op]} {number(rule.bound)}"}
    amount = "an odd number" if rule.op == "%" else f"{COUNTED[rule.op]} {number(rule.bound)}"
    verb = "is" if rule.bound == 1 and rule.op != "%" else "are"
    return {"list": "; ".join(clauses), "amount": amount, "is": verb}
