"""Solve the equations among the facts, and put the solutions into the other facts and the goal."""

from collections.abc import Sequence
from fractions import Fraction

from theory._formula import Node
from theory._formula.sorts import is_integer, is_vector
from theory._formula.tree import RELATIONS
from verify._logic.normal import FALSE, normal, polynomial
from verify._logic.rules import Rewrite, replaced, solved
from verify._search.whole.contexts import Context, parts_of
from verify._search.whole.drafts import Draft, Fact, Item
from verify._search.whole.terms import atoms_in, by_powers, is_plain

_MOST_REWRITES = 40

Solutions = dict[Node, Fact]  # for each term that is to go, the equation that is solved for it


def solutions(context: Context) -> Solutions:
    """No solution mentions a term that is to go."""
    equations = tuple(f for f in context.facts if f.formula.op == "==" and f.is_for_rewriting)
    memo, done = context.search.memo, len(equations)
    while done and ("solutions", equations[:done]) not in memo:
        done -= 1
    found: Solutions = memo.get(("solutions", equations[:done]), {})
    if done == len(equations):
        return found
    found, pending = dict(found), list(equations[done:])
    for _ in range(_MOST_REWRITES + 4 * len(pending)):
        if not pending:
            break
        equation = rewritten(context, pending.pop(0), found)
        if equation.formula.op == "==" and (atom := _unknown_of(context, equation)):
            for other in [a for a, e in found.items() if atom in atoms_in(e.formula)]:
                pending.insert(0, found.pop(other))
            found[atom] = equation
    memo["solutions", equations] = found
    return found


def current_facts(context: Context) -> list[Fact]:
    """The comparisons after rewriting, with the equations that did it."""
    if context.memo.get("facts at") != context.size:
        solved_now = solutions(context)
        found = {fact.formula: fact for fact in solved_now.values()}
        results = context.search.memo.setdefault(("results", tuple(solved_now.values())), {})
        for fact in context.facts:
            if fact.formula.op in RELATIONS or fact.formula == FALSE:
                if fact not in results:
                    results[fact] = parts_of(rewritten(context, fact, solved_now))
                for part in results[fact]:
                    found.setdefault(part.formula, part)
        context.memo["facts at"], context.memo["facts"] = context.size, list(found.values())
    return context.memo["facts"]


def rewritten(context: Context, fact: Fact, solved_now: Solutions) -> Fact:
    for _ in range(_MOST_REWRITES * bool(solved_now)):
        atom = next((a for a in atoms_in(fact.formula) if a in solved_now), None)
        if atom is None:
            break
        if (key := ("rewritten", fact, atom, solved_now[atom])) not in context.search.memo:
            context.search.memo[key] = _rewritten_once(context, fact, atom, solved_now[atom])
        fact = context.search.memo[key]
    return fact


def _rewritten_once(context: Context, fact: Fact, atom: Node, equation: Fact) -> Fact:
    value, home = solved(equation.formula, atom), context.chain[max(fact.depth, equation.depth) - 1]
    found = home.derived(
        normal(replaced(fact.formula, atom, value)),
        lambda label: [fact, equation, Rewrite(equation.label, atom.text, label, fact.label)],
    )
    found.generation, found.is_routine = fact.generation, fact.is_routine
    found.is_for_rewriting = fact.is_for_rewriting
    found.solves_for = fact.solves_for and normal(replaced(fact.solves_for, atom, value))
    return found


def rewritten_goal(context: Context, goal: Node) -> tuple[Node, list[Item]]:
    """The goal, or a term, after rewriting, and the steps that do it."""
    solved_now, steps = solutions(context), list[Item]()
    for _ in range(_MOST_REWRITES):
        atom = next((a for a in atoms_in(goal) if a in solved_now), None)
        if atom is None:
            break
        equation = solved_now[atom]
        goal = normal(replaced(goal, atom, solved(equation.formula, atom)))
        steps += [equation, Rewrite(equation.label, atom.text)]
    return goal, steps


def after(context: Context, steps: Sequence[Item], proof: Draft | None) -> Draft | None:
    return context.draft(*steps, proof) if steps and proof else proof


def _unknown_of(context: Context, equation: Fact) -> Node | None:
    gap = equation.gap
    nested = {inner for atom in gap.atoms for inner in atoms_in(atom)[:-1]}
    candidates = []
    for atom in gap.atoms:
        powers = by_powers(gap, atom)
        if atom not in nested and powers.keys() <= {0, 1} and powers[1].rational:
            value = solved(equation.formula, atom)
            if not is_integer(atom) or is_integer(value) or atom.op not in ("name", "apply"):
                candidates.append(atom)
    if equation.solves_for in candidates:
        return equation.solves_for
    if not is_vector(gap.tree):
        hard = [atom for atom in gap.atoms if not is_plain(atom)]
        alone = hard if len(hard) == 1 else []
        names = [atom for atom in candidates if atom.op == "name"]
        calls = [atom for atom in candidates if atom.op == "apply" or atom in alone]
        candidates = (names or calls) if not equation.generation else (calls or names * (not hard))
    order = list(context.search.scope)
    return max(candidates, key=lambda atom: _lateness(atom, order), default=None)


def _lateness(atom: Node, order: list[str]) -> tuple[int, Fraction, int, int]:
    """A recursion is solved for its latest member, and a case for the variable that came last."""
    indices = [polynomial(arg) for arg in atom.args[1:] if atom.op == "apply" and is_integer(arg)]
    offset = sum((index.parts.get((), Fraction(0)) for index in indices), Fraction(0))
    kind = 2 if indices else 1 if atom.op in ("name", "apply") else 0
    return (
        kind,
        offset,
        max((order.index(key) for key in atom.free if key in order), default=0),
        len(atom.text),
    )
