"""A proof as lines that a person can follow. Formulas are in backticks."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import islice
from typing import NamedTuple

import msgspec

from theory._formula import unparse
from theory._functions import AXIOMS
from verify._algebra.signs import RELATION, Fact
from verify._algebra.terms import Term
from verify._kernel import algebra, calculus, logic
from verify._kernel.goals import Goal, upright
from verify._kernel.inequality import Certificate
from verify._kernel.points import Point, Zero
from verify._kernel.proofs import Rule
from verify._search.prover import goal_in
from verify._theories import Proof, Statement

MAX_LINES = 300
MAX_FORMULA = 400  # characters; a longer formula is described by its number of terms

_ONE_LINE = (logic.Known, algebra.Arithmetic, calculus.Boxes)


class Tree(NamedTuple):
    """A goal, the step that is applied to it, and the proofs of the goals that this leaves."""

    goal: Goal
    step: Rule
    parts: list["Tree"]

    @property
    def is_evident(self) -> bool:
        return isinstance(self.step, logic.Known)


def outline(statement: Statement, proof: Proof) -> list[str]:
    """The steps of an accepted proof, indented by two spaces for each level."""
    certificate = msgspec.convert(proof, Certificate)
    if certificate.witness is not None:
        return [f"The hypotheses hold and the claim fails{_at(certificate.witness)}."]
    tree = _tree(goal_in(statement), iter(certificate.steps))
    lines = list(islice(_steps(tree), MAX_LINES + 1))
    if len(lines) > MAX_LINES:
        lines[MAX_LINES:] = ["The certificate holds the remaining steps."]
    if statement.get("given") and certificate.point:
        lines.append(f"The hypotheses can be met: they hold{_at(certificate.point)}.")
    return lines


def _tree(goal: Goal, steps: Iterator[Rule]) -> Tree:
    """The leaves are not checked again."""
    step = next(steps)
    is_leaf = isinstance(step, logic.Known | algebra.Arithmetic)
    return Tree(
        goal, step, [_tree(part, steps) for part in ([] if is_leaf else step.applied(goal))]
    )


def _at(point: Point) -> str:
    values = [
        f"`{name}` between `{value.low}` and `{value.high}` with `{value.of} == 0`"
        if isinstance(value, Zero)
        else f"`{name} = {value}`"
        for name, value in point.items()
    ]
    return f" at {', '.join(values)}" if point else ""


def _show(fact: Fact) -> str:
    """The fact with each summand on the side where it is added."""
    left = Term({monomial: c for monomial, c in fact.term.parts.items() if c > 0})
    text = f"{left} {RELATION[fact.signs]} {left - fact.term}"
    if len(text) > MAX_FORMULA:
        return f"an inequality with {len(fact.term.parts)} terms"
    return f"`{text}`"


def _indented(lines: Iterator[str]) -> Iterator[str]:
    return ("  " + line for line in lines)


def _short(number: str) -> str:
    """An end of a box that stands in for an irrational number has many digits."""
    return number if len(number) < 24 else f"{float(Fraction(number)):.6g}..."


def _reason(step: Rule) -> str:
    if isinstance(step, calculus.Boxes):
        ranges = ", ".join(
            f"`{_short(side.low)} <= {side.variable} <= {_short(side.high)}`" for side in step.box
        )
        pieces = sum(cut < 0 for cut in step.cuts)
        where = f" on {ranges}, in {pieces} piece{'s' * (pieces > 1)}" if ranges else ""
        return f"by interval arithmetic{where}"
    if isinstance(step, algebra.Arithmetic):
        return "by polynomial arithmetic (z3)"
    return "by the signs of its parts"


def _claim(opening: str, tree: Tree) -> Iterator[str]:
    """A sentence that states a goal, with its reason or, below it, its proof."""
    goal, step, _ = tree
    if not isinstance(step, _ONE_LINE):
        yield f"{opening}:"
        yield from _indented(_steps(tree))
    elif goal.context.absurd:
        yield f"{opening}: this case cannot occur."
    else:
        plain = isinstance(goal.target, Fact) and goal.fact.term.rational is not None
        yield f"{opening}." if plain and tree.is_evident else f"{opening}, {_reason(step)}."


def _conditions(trees: list[Tree]) -> Iterator[str]:
    for tree in trees:
        if not tree.is_evident:
            yield from _claim(f"Here {_show(tree.goal.fact)}", tree)


def _steps(tree: Tree) -> Iterator[str]:
    """Follows the last goal of each rule at one level, and the others a level deeper."""
    is_said = False  # whether the last line already ends the argument
    while not isinstance(tree.step, _ONE_LINE):
        if not tree.parts:
            yield "A hypothesis is undefined here, so this case cannot occur."
            return
        if isinstance(tree.step, calculus.Along | calculus.Telescope):
            yield from _along(tree.step, tree.parts)
            return
        if isinstance(tree.step, logic.Whole):
            yield f"`{tree.step.on}` is a whole number, so it is at most 0 or at least 1."
        if headings := _headings(tree):
            for heading, part in zip(headings, tree.parts, strict=True):
                yield from _claim(heading, part)
            return
        yield from _rewriting(tree)
        is_said = _is_finished_by(tree)
        tree = tree.parts[-1]
    if tree.goal.context.absurd:
        yield "This case cannot occur."
    elif not is_said:
        yield f"That holds {_reason(tree.step)}."


def _is_finished_by(tree: Tree) -> bool:
    """Whether the step leaves nothing, or cites the very fact that was to be shown."""
    main = tree.parts[-1]
    if not (main.is_evident and isinstance(main.goal.target, Fact)):
        return False
    if isinstance(tree.step, logic.Axiom | logic.Lemma):
        return upright(main.goal.fact) in map(upright, main.goal.context.facts[-1:])
    return isinstance(tree.step, logic.Unfold | algebra.Squares) and not main.goal.fact.term


def _cited(tree: Tree, text: str, at: dict[str, str]) -> str:
    """What an axiom or a lemma says here, unless that is how it was stated."""
    moved = {name: value for name, value in at.items() if name != value}
    added = tree.parts[-1].goal.context.facts[len(tree.goal.context.facts) :]
    return f"Use {text}{_at(moved)}" + (f": {_show(added[-1])}." if moved and added else ".")


def _headings(tree: Tree) -> list[str]:
    """What to call each branch of a rule that branches; empty for the other rules."""
    match tree.step:
        case logic.Cases() | logic.Whole():
            added = (part.goal.context.facts[len(tree.goal.context.facts) :] for part in tree.parts)
            return [f"Case {_show(facts[-1])}" if facts else "Otherwise" for facts in added]
        case logic.Either(hypothesis):
            return [f"Case `{unparse(c)}`" for c in tree.goal.claim.taking(hypothesis)[0].args]
        case logic.Unfold() if tree.goal.claim.conclusion.op == "and":
            return [f"Part `{unparse(part.goal.claim.conclusion)}`" for part in tree.parts]
    return []


def _rewriting(tree: Tree) -> Iterator[str]:
    """The words for a rule that leads on to one main goal."""
    first, main = tree.parts[0], tree.parts[-1].goal
    rest = _show(main.fact) if isinstance(main.target, Fact) else ""
    match tree.step:
        case logic.Have() if not first.is_evident and first.goal.fact.term:
            yield from _claim(f"First, {_show(first.goal.fact)}", first)
        case logic.Have() if not first.is_evident:
            yield from _claim("The hypotheses contradict each other", first)
        case logic.Unfold() if rest:
            yield f"To show: {rest}." if main.fact.term else "The two sides simplify to the same."
        case logic.Unfold():
            yield f"Suppose that the other parts fail, and show `{unparse(main.claim.conclusion)}`."
        case logic.Lemma(given, claim, at):
            condition = " if " + " and ".join(f"`{text}`" for text in given) if given else ""
            yield from _claim(f"In general, `{claim}`{condition}", first)
            yield from _conditions(tree.parts[1:-1])
            yield _cited(tree, "that", at)
        case logic.Axiom(name, at):
            yield from _conditions(tree.parts[:-1])
            yield _cited(tree, f"the known fact `{AXIOMS[name].claim}`", at)
        case logic.Let(variable, value):
            yield f"Let `{variable} = {value}`."
        case logic.Substitute(variable, value, _, contradiction):
            yield from _conditions([first])
            leaves = ": that contradicts the rest" if contradiction else f", which leaves {rest}"
            yield f"Put `{variable} = {value}`{leaves}."
        case logic.Contrapose():
            yield f"Suppose not. Then {rest} would be a contradiction, so show that."
        case algebra.Cancel() if main.fact != tree.goal.fact:
            yield f"Clear denominators and factors of known sign: {rest}."
        case algebra.Divide(divisor):
            yield f"Divide by `{divisor}`: {rest}."
        case algebra.Apply(function):
            names = {"log": "Take logs of", "exp": "Exponentiate", "2": "Square"}
            yield f"{names.get(function, f'Raise to the power {function}')} both sides: {rest}."
        case algebra.Enlarge(part, ratios):
            listed = ", ".join(f"`{factor.ratio}`" for factor in ratios)
            yield f"Multiply `{part}` by powers of {listed}, each at least 1: {rest}."
        case algebra.Add():
            yield from _claim(f"One part is {_show(first.goal.fact)}", first)
            if main.fact.term:
                yield f"What remains is {rest}."
        case algebra.Squares(squares, zeros):
            yield from _conditions(tree.parts[:-1])
            parts = [f"`({part.weight})*({part.of})**2`" for part in squares]
            parts += [f"a multiple of `{part.of}`, which is 0" for part in zeros]
            if len(zeros) > 1 and not any(
                part.is_evident for part in tree.parts[len(squares) : -1]
            ):
                parts[len(squares) :] = ["multiples of these equations"]
            is_short = sum(map(len, parts)) <= MAX_FORMULA
            taken = ", ".join(parts) if is_short else f"{len(parts)} squares and multiples of zeros"
            yield f"Take off {taken}. What remains is {rest if main.fact.term else '0'}."
        case calculus.Integrate(integral, antiderivative):
            yield f"Work out `{integral}` from the antiderivative `{antiderivative}`."
            if not first.is_evident:
                yield from _claim(f"Its derivative is right, as {_show(first.goal.fact)}", first)


def _along(step: calculus.Along | calculus.Telescope, parts: list[Tree]) -> Iterator[str]:
    high = None if isinstance(step, calculus.Telescope) else step.high
    places = {
        "low": f"`{step.low}`" if step.low else "minus infinity",
        "high": f"`{high}`" if high else "infinity",
    }
    last, ends = _show(parts[-1].goal.fact), ["low", "high"]
    match step:
        case calculus.Monotone(start=start):
            ends, way = [start], "rises" if start == "low" else "falls"
            opening = f"It {way}, as its derivative gives {last}"
        case calculus.Telescope():
            ends, opening = ["high"], f"It falls with each step of 1 towards that limit, as {last}"
        case calculus.Concave():
            opening = f"It is concave, as its second derivative gives {last}"
        case _:
            opening = f"At a local minimum the derivative vanishes, and there {last}"
    yield (
        f"Follow left minus right as `{step.variable}` goes "
        f"from {places['low']} to {places['high']}."
    )
    for part in parts[: -1 - len(ends)]:
        if not part.is_evident:
            yield from _claim(f"It is smooth there, as {_show(part.goal.fact)}", part)
    for end, part in zip(ends, parts[-1 - len(ends) : -1], strict=True):
        value = part.goal.fact
        holds = _show(value) if value.term.rational is None else "positive" if value.term else "0"
        verb = "is" if value.term.rational is not None else "gives"
        yield from _claim(f"Its limit at {places[end]} {verb} {holds}", part)
    yield from _claim(opening, parts[-1])
