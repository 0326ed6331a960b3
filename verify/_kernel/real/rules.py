"""The rules of proof. Each takes a goal and a step, and returns goals that together imply it.

A proof is a step with a "rule", that rule's own keys, and under "from" a proof of each goal that
the rule returns. A formula in a step is read in the goal's context, which shows it to be defined.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from theory._formula import FormulaError, Node, parse_tree, rational_value
from verify._kernel import Proof, Rejected
from verify._kernel.real import calculus, reading
from verify._kernel.real.arithmetic import contradictory
from verify._kernel.real.context import (
    NEGATIVE,
    NONNEGATIVE,
    NONPOSITIVE,
    NULL,
    POSITIVE,
    SIGNS,
    Context,
    Fact,
    opposite,
    times,
)
from verify._kernel.real.factors import reduced
from verify._kernel.real.goals import Claim, Goal, claim_of, consequences, without_negation
from verify._kernel.real.reading import read, read_fact
from verify._kernel.real.terms import Exponent, Undefined, exp, exponent_of, product, variable


def known(goal: Goal, step: Proof) -> list[Goal]:
    """The context shows the sign at a glance, or has no points."""
    if not (goal.context.absurd or goal.context.knows(goal.fact)):
        raise Rejected(f"{goal.fact} is not evident")
    return []


def have(goal: Goal, step: Proof) -> list[Goal]:
    """Prove a relation, then use it."""
    fact = read_fact(goal.context, parse_tree(step["fact"]))
    return [Goal(goal.context, upright(fact)), goal.assuming(fact)]


def cases(goal: Goal, step: Proof) -> list[Goal]:
    """Split on the sign of a term. The cases cover every sign that it can have."""
    term = read(goal.context, parse_tree(step["on"]))
    missing = goal.context.signs(term)
    for relation in step["signs"]:
        missing &= ~SIGNS[relation]
    if missing:
        raise Rejected(f"a sign of {term} is left out")
    return [goal.assuming(Fact(term, SIGNS[relation])) for relation in step["signs"]]


def whole(goal: Goal, step: Proof) -> list[Goal]:
    """A polynomial in integers, with integer coefficients, is at most 0 or at least 1."""
    term = read(goal.context, parse_tree(step["on"]))
    integral = all(c.q == 1 for c in term.parts.values()) and all(
        atom in goal.context.integers and e.denominator == 1 and e > 0 for atom, e in term.powers
    )
    if not integral:
        raise Rejected(f"{term} need not be an integer")
    return [goal.assuming(Fact(term, NONPOSITIVE)), goal.assuming(Fact(term - 1, NONNEGATIVE))]


def assume(goal: Goal, step: Proof) -> list[Goal]:
    """Make facts of some hypotheses. One that is undefined does not hold, so nothing is left."""
    context = goal.context
    for index in step["hypotheses"]:
        try:
            context = context.assume(read_fact(context, goal.claim.hypotheses[index]))
        except Undefined:
            return []
    rest = (h for i, h in enumerate(goal.claim.hypotheses) if i not in step["hypotheses"])
    return [Goal(context, replace(goal.claim, hypotheses=tuple(rest)))]


def either(goal: Goal, step: Proof) -> list[Goal]:
    """Take each alternative of an `or` among the hypotheses."""
    rest = list(goal.claim.hypotheses)
    chosen = rest.pop(step["hypothesis"])
    if chosen.op != "or":
        raise Rejected("the hypothesis is not an `or`")
    claims = (Claim((*rest, *consequences(part)), goal.claim.conclusion) for part in chosen.args)
    return [Goal(goal.context, claim) for claim in claims]


def unfold(goal: Goal, step: Proof) -> list[Goal]:
    """Read a relation; prove each part of an `and`; or one part of an `or` if the others fail."""
    context, hypotheses, conclusion = goal.context, goal.claim.hypotheses, goal.claim.conclusion
    if conclusion.op in SIGNS:
        return [Goal(context, upright(read_fact(context, conclusion)))]
    if conclusion.op == "and":
        return [Goal(context, Claim(hypotheses, part)) for part in conclusion.args]
    _read_all(context, conclusion)
    others = list(conclusion.args)
    chosen = others.pop(step["part"])
    failing = consequences(without_negation(Node("or", tuple(others)), negate=True))
    return [Goal(context, Claim((*hypotheses, *failing), chosen))]


def _read_all(context: Context, condition: Node) -> None:
    for part in condition.args:
        (_read_all if part.is_condition else read)(context, part)


def lemma(goal: Goal, step: Proof) -> list[Goal]:
    """Prove a claim for all real values of its variables, then use it at particular ones."""
    given, conclusion = [parse_tree(text) for text in step["given"]], parse_tree(step["claim"])
    values = {
        variable(n).text: read(goal.context, parse_tree(text)) for n, text in step["at"].items()
    }
    goals = [Goal(Context(), claim_of(given, conclusion))]
    context = goal.context
    for relation in given:
        fact = read_fact(context, relation, values)
        goals.append(Goal(context, upright(fact)))
        context = context.assume(fact)
    return [*goals, Goal(context.assume(read_fact(context, conclusion, values)), goal.target)]


def substitute(goal: Goal, step: Proof) -> list[Goal]:
    """Replace a variable by a term that equals it. A fact that cannot be rewritten is dropped."""
    name, value = step["variable"], read(goal.context, parse_tree(step["value"]))
    equal = Fact(variable(name) - value, NULL)
    if name in value.variables:
        raise Rejected(f"the value of {name} mentions {name}")
    context = goal.context.without(name)
    for term, signs in goal.context.facts:
        if name in term.variables:
            with suppress(Rejected):
                rewritten = reading.substitute(context, term, {name: value})
                context = context.assume(Fact(rewritten, signs))
    if context.absurd:
        return [Goal(goal.context, equal)]
    term = reading.substitute(context, goal.fact.term, {name: value})
    return [Goal(goal.context, equal), Goal(context, Fact(term, goal.fact.signs))]


def contrapose(goal: Goal, step: Proof) -> list[Goal]:
    """Suppose that the target fails, and show from the other facts that one fact then fails too."""
    facts = list(goal.context.facts)
    denied = facts.pop(step["fact"]).negation()
    return [Goal(Context([*facts, goal.fact.negation()], goal.context.integers), upright(denied))]


def cancel(goal: Goal, step: Proof) -> list[Goal]:
    """Clear denominators and drop the factors whose strict sign is known."""
    factors, signs = goal.context.cancel(goal.fact)
    core = product(base**count for base, count in factors)
    return [Goal(goal.context, upright(Fact(core, signs)))]


def divide(goal: Goal, step: Proof) -> list[Goal]:
    """Divide by a term whose strict sign is known."""
    divisor = read(goal.context, parse_tree(step["by"]))
    signs = times(goal.fact.signs, goal.context.decide(divisor, POSITIVE, NEGATIVE))
    quotient = reading.quotient(goal.context, goal.fact.term, divisor)
    return [Goal(goal.context, upright(Fact(quotient, signs)))]


def add(goal: Goal, step: Proof) -> list[Goal]:
    """Split a sum into a part and the rest: neither is negative, and for `> 0` one is positive."""
    part = read_fact(goal.context, parse_tree(step["part"]))
    if part.signs not in (POSITIVE, NONNEGATIVE):
        raise Rejected("the part must be at least zero")
    signs = goal.lower_bound | (NULL if part.signs == POSITIVE else 0)
    return [Goal(goal.context, part), Goal(goal.context, Fact(goal.fact.term - part.term, signs))]


def enlarge(goal: Goal, step: Proof) -> list[Goal]:
    """Multiply a subtracted part that is not negative by powers of ratios that are at least 1."""
    context, signs = goal.context, goal.lower_bound
    part = larger = read(context, parse_tree(step["part"]))
    reading.require(context, part, NONNEGATIVE)
    for text, weight in step["ratios"]:
        ratio = read(context, parse_tree(text))
        reading.require(context, ratio - 1, NONNEGATIVE)
        larger = reduced(larger * reading.power(context, ratio, _positive_number(weight)))
        if context.knows(Fact(part, POSITIVE)) and context.knows(Fact(ratio - 1, POSITIVE)):
            signs |= NULL
    return [Goal(context, Fact(goal.fact.term + part - larger, signs))]


def _positive_number(text: str) -> Exponent:
    number = rational_value(parse_tree(text))
    if number is None or number <= 0:
        raise Rejected(f"{text} is not a positive rational number")
    return exponent_of(number)


def apply(goal: Goal, step: Proof) -> list[Goal]:
    """Write the term as left - right, and apply a strictly increasing function to both."""
    context = goal.context
    left = read(context, parse_tree(step["left"]))
    right = left - goal.fact.term
    if step["function"] == "exp":
        gap = exp(left) - exp(right)
    elif step["function"] == "log":
        gap = reading.log(context, left) - reading.log(context, right)
    else:
        exponent = _positive_number(step["function"])
        for side in (left, right):
            reading.require(context, side, NONNEGATIVE)
        high, low = (reading.power(context, side, exponent) for side in (left, right))
        gap = high - low
    return [Goal(context, Fact(gap, goal.fact.signs))]


def arithmetic(goal: Goal, step: Proof) -> list[Goal]:
    """z3 finds that some of the facts contradict the target's negation."""
    facts = [goal.context.facts[index] for index in step["facts"]]
    facts.append(goal.fact.negation())
    if not contradictory(goal.context, facts, bits=step["bits"]):
        raise Rejected(f"z3 does not confirm {goal.fact}")
    return []


def upright(fact: Fact) -> Fact:
    """The same fact, with > or >= in place of < or <=."""
    flip = fact.signs in (NEGATIVE, NONPOSITIVE)
    return Fact(-fact.term, opposite(fact.signs)) if flip else fact


RULES: dict[str, Callable[[Goal, Proof], list[Goal]]] = {
    rule.__name__: rule
    for rule in (
        *(known, have, cases, whole, assume, either, unfold, lemma, substitute),
        *(contrapose, cancel, divide, add, enlarge, apply, arithmetic),
        *(calculus.monotone, calculus.concave, calculus.minimum, calculus.boxes),
    )
}


def subgoals(goal: Goal, step: Proof) -> list[Goal]:
    try:
        return RULES[step["rule"]](goal, step)
    except FormulaError as error:  # the step's own text, such as a power past the parser's limit
        raise Rejected(error.problem) from None


def verify(goal: Goal, proof: Proof) -> None:
    """Raises `Rejected` unless the proof establishes the goal."""
    pending = [(goal, proof)]
    while pending:
        goal, step = pending.pop()
        goals, proofs = subgoals(goal, step), step.get("from", [])
        if len(goals) != len(proofs):
            raise Rejected(f"the rule {step['rule']} needs {len(goals)} proofs here")
        pending += zip(goals, proofs, strict=True)
