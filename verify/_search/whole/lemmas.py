"""Use an axiom, a lemma of the library, or a quantified fact, at given values."""

from collections.abc import Callable, Mapping
from typing import Literal

from theory._formula import Node, name
from theory._formula.tree import bound_variable, fresh_name
from verify._logic.axioms import AXIOMS
from verify._logic.normal import as_implication, normal
from verify._logic.polynomials import Polynomial
from verify._logic.rules import Detach, Instance, Use, lemma_at
from verify._logic.sequents import opened
from verify._logic.statements import Meaning, meaning_of
from verify._logic.theorems import library
from verify._search.whole.contexts import GLANCE, Context, Effort
from verify._search.whole.drafts import Draft, Fact, Item

Source = Literal["axiom", "library", "by"]
Prover = Callable[[Node], Draft | None]


def use(context: Context, source: Source, key: str, lemma: Meaning, at: Mapping[str, Node]) -> Fact:
    """That the lemma's hypotheses imply its conclusion. A name with no value stands for itself."""

    def steps(label: str) -> list[Item]:
        entries = (_entry(context, variable, value) for variable, value in at.items())
        return [Use(label, source, key, dict(entries))]

    scope = context.session.scope
    same = {k: name(k, scope[k].sort) for k in lemma.scope.keys() - at.keys()}
    return context.derived(lemma_at(lemma, {**same, **at}), steps)


def _entry(context: Context, key: str, value: Node) -> tuple[str, str]:
    parameters: list[str] = []
    while value.op == "lambda":
        taken = {*context.session.scope, *parameters, *value.free, key}
        parameters.append(fresh_name("j", taken))
        value = opened(value, name(parameters[-1], bound_variable(value).sort))
    return f"{key}({', '.join(parameters)})" if parameters else key, value.text


def conditional(context: Context, key: str, **at: Node | Polynomial) -> Fact | None:
    """A standard lemma at these values. None while the library is being built, if it lacks it."""
    values = {k: v.tree if isinstance(v, Polynomial) else v for k, v in at.items()}
    memo_key = "lemma", key, tuple(values.items())
    if (fact := context.recall(memo_key)) is None:
        if key in AXIOMS:
            fact = use(context, "axiom", key, meaning_of(AXIOMS[key]), values)
        elif key in library():
            fact = use(context, "library", key, meaning_of(library()[key]["statement"]), values)
        context.memo[memo_key] = fact
    return fact


def applied(
    context: Context, key: str, how: Effort | Prover = GLANCE, /, **at: Node | Polynomial
) -> Fact | None:
    """The lemma's conclusion, if its hypotheses can be shown."""
    fact = conditional(context, key, **at)
    return fact and detached(context, fact, how)


def detached(context: Context, fact: Fact, how: Effort | Prover = GLANCE) -> Fact | None:
    """The conclusion of an implication, if its premise can be shown. Any other fact as it is."""
    if (sides := as_implication(fact.formula)) is None:
        return fact
    if found := context.recall(("detached", fact)):
        return found
    premise, conclusion = sides
    proof = context.prove(premise, how) if isinstance(how, Effort) else how(premise)
    if proof is None:
        return None
    found = context.derived(conclusion, lambda label: [fact, Detach(label, fact.label), proof])
    found.generation, context.memo["detached", fact] = fact.generation, found
    return found


def instance(context: Context, fact: Fact, value: Node) -> Fact:
    formula = normal(opened(fact.formula, value))
    return context.derived(formula, lambda label: [fact, Instance(label, fact.label, value.text)])
