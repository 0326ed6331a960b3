"""A proof as lines that a person can follow. Formulas are in backticks."""

from collections.abc import Iterator
from itertools import islice

from theory._formula import unparse
from verify._kernel import Proof, Statement
from verify._kernel.inequality import goal_of
from verify._kernel.real.context import RELATION, Fact
from verify._kernel.real.goals import Goal
from verify._kernel.real.rules import subgoals
from verify._kernel.real.terms import Term

MAX_LINES = 300
MAX_FORMULA = 400  # characters; a longer formula is described by its number of terms

_ONE_LINE = ("known", "arithmetic", "boxes")


def outline(statement: Statement, proof: Proof) -> list[str]:
    """The steps of an accepted proof, indented by two spaces for each level."""
    if "witness" in proof:
        return [f"The hypotheses hold and the claim fails{_at(proof['witness'])}."]
    lines = list(islice(_steps(goal_of(statement), proof["steps"]), MAX_LINES + 1))
    if len(lines) > MAX_LINES:
        lines[MAX_LINES:] = ["The certificate holds the remaining steps."]
    if statement.get("given") and proof["point"]:
        lines.append(f"The hypotheses can be met: they hold{_at(proof['point'])}.")
    return lines


def _at(point: dict[str, str]) -> str:
    values = ", ".join(f"`{name} = {value}`" for name, value in point.items())
    return f" at {values}" if point else ""


def _show(fact: Fact) -> str:
    """The fact with each summand on the side where it is added."""
    left = Term({monomial: c for monomial, c in fact.term.parts.items() if c > 0})
    text = f"{left} {RELATION[fact.signs]} {left - fact.term}"
    if len(text) > MAX_FORMULA:
        return f"an inequality with {len(fact.term.parts)} terms"
    return f"`{text}`"


def _indented(lines: Iterator[str]) -> Iterator[str]:
    return ("  " + line for line in lines)


def _reason(step: Proof) -> str:
    if step["rule"] == "boxes":
        ranges = ", ".join(f"`{low} <= {name} <= {high}`" for name, low, high in step["box"])
        pieces = sum(cut < 0 for cut in step["cuts"])
        return f"by interval arithmetic on {ranges}, in {pieces} piece{'s' * (pieces > 1)}"
    if step["rule"] == "arithmetic":
        return "by polynomial arithmetic (z3)"
    return "by the signs of its parts"


def _claim(opening: str, goal: Goal, step: Proof) -> Iterator[str]:
    """A sentence that states a goal, with its reason or, below it, its proof."""
    if step["rule"] not in _ONE_LINE:
        yield f"{opening}:"
        yield from _indented(_steps(goal, step))
    elif goal.context.absurd:
        yield f"{opening}: this case cannot occur."
    else:
        plain = isinstance(goal.target, Fact) and goal.fact.term.rational is not None
        yield f"{opening}." if plain and step["rule"] == "known" else f"{opening}, {_reason(step)}."


def _steps(goal: Goal, step: Proof) -> Iterator[str]:
    """Follows the last goal of each rule at one level, and the others a level deeper."""
    while step["rule"] not in _ONE_LINE:
        goals = subgoals(goal, step)
        pairs = list(zip(goals, step.get("from", []), strict=True))
        if not pairs:
            yield "A hypothesis is undefined here, so this case cannot occur."
            return
        if step["rule"] in ("monotone", "concave", "minimum"):
            yield from _along(step, pairs)
            return
        if headings := _headings(goal, step, goals):
            for heading, pair in zip(headings, pairs, strict=True):
                yield from _claim(heading, *pair)
            return
        yield from _rewriting(goal, step, pairs)
        goal, step = pairs[-1]
    yield "This case cannot occur." if goal.context.absurd else f"That holds {_reason(step)}."


def _headings(goal: Goal, step: Proof, goals: list[Goal]) -> list[str]:
    """What to call each branch of a rule that branches; empty for the other rules."""
    match step["rule"]:
        case "cases" | "whole":
            return [f"Case {_show(branch.context.facts[-1])}" for branch in goals]
        case "either":
            return [f"Case `{unparse(c)}`" for c in goal.claim.hypotheses[step["hypothesis"]].args]
        case "unfold" if goal.claim.conclusion.op == "and":
            return [f"Part `{unparse(part.claim.conclusion)}`" for part in goals]
    return []


def _rewriting(goal: Goal, step: Proof, pairs: list[tuple[Goal, Proof]]) -> Iterator[str]:
    """The words for a rule that leads on to one main goal."""
    first, main = pairs[0], pairs[-1][0]
    rest = _show(main.fact) if isinstance(main.target, Fact) else ""
    match step["rule"]:
        case "have" if first[1]["rule"] != "known" and first[0].fact.term:
            yield from _claim(f"First, {_show(first[0].fact)}", *first)
        case "have" if first[1]["rule"] != "known":
            yield from _claim("The hypotheses contradict each other", *first)
        case "unfold" if rest:
            yield f"To show: {rest}." if main.fact.term else "The two sides simplify to the same."
        case "unfold":
            yield f"Suppose that the other parts fail, and show `{unparse(main.claim.conclusion)}`."
        case "lemma":
            given = " and ".join(f"`{text}`" for text in step["given"])
            yield from _claim(
                f"In general, `{step['claim']}`" + f" if {given}" * bool(given), *first
            )
            for condition in (pair for pair in pairs[1:-1] if pair[1]["rule"] != "known"):
                yield from _claim(f"Here {_show(condition[0].fact)}", *condition)
            yield f"Use that{_at(step['at'])}."
        case "substitute":
            if first[1]["rule"] != "known":
                yield from _claim(f"Here {_show(first[0].fact)}", *first)
            leaves = f", which leaves {rest}" if len(pairs) > 1 else ": that contradicts the rest"
            yield f"Put `{step['variable']} = {step['value']}`{leaves}."
        case "contrapose":
            yield f"Suppose not. Then {rest} would be a contradiction, so show that."
        case "cancel" if main.fact != goal.fact:
            yield f"Clear denominators and factors of known sign: {rest}."
        case "divide":
            yield f"Divide by `{step['by']}`: {rest}."
        case "apply":
            names = {"log": "Take logs of", "exp": "Exponentiate", "2": "Square"}
            verb = names.get(step["function"], f"Raise to the power {step['function']}")
            yield f"{verb} both sides: {rest}."
        case "enlarge":
            ratios = ", ".join(f"`{ratio}`" for ratio, _ in step["ratios"])
            yield f"Multiply `{step['part']}` by powers of {ratios}, each at least 1: {rest}."
        case "add":
            yield from _claim(f"One part is {_show(first[0].fact)}", *first)
            if main.fact.term:
                yield f"What remains is {rest}."


def _along(step: Proof, pairs: list[tuple[Goal, Proof]]) -> Iterator[str]:
    name = step["variable"]
    low, high = (f"`{step[end]}`" if step[end] else None for end in ("low", "high"))
    places = {"low": low or "minus infinity", "high": high or "infinity"}
    ends = [step["start"]] if step["rule"] == "monotone" else ["low", "high"]
    yield f"Follow left minus right as `{name}` goes from {places['low']} to {places['high']}."
    for pair in pairs[: -1 - len(ends)]:
        yield from _claim(f"It is smooth there, as {_show(pair[0].fact)}", *pair)
    for end, pair in zip(ends, pairs[-1 - len(ends) : -1], strict=True):
        value = pair[0].fact
        holds = _show(value) if value.term.rational is None else "positive" if value.term else "0"
        verb = "is" if value.term.rational is not None else "gives"
        yield from _claim(f"Its limit at {places[end]} {verb} {holds}", *pair)
    last = _show(pairs[-1][0].fact)
    if step["rule"] == "monotone":
        opening = (
            f"It {'rises' if step['start'] == 'low' else 'falls'}, as its derivative gives {last}"
        )
    elif step["rule"] == "concave":
        opening = f"It is concave, as its second derivative gives {last}"
    else:
        opening = f"At a local minimum the derivative vanishes, and there {last}"
    yield from _claim(opening, *pairs[-1])
