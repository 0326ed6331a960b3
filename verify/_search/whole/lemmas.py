"""Use an axiom, a lemma of the library, or a quantified fact, at given values."""

from collections.abc import Callable, Mapping
from typing import Literal

from theory._formula import Node, name
from theory._formula.sorts import is_vector
from theory._formula.tree import bound_variable, fresh_name
from verify._logic.axioms import AXIOMS
from verify._logic.normal import as_implication, normal
from verify._logic.polynomials import Polynomial
from verify._logic.rules import Detach, Instance, Use, lemma_at
from verify._logic.sequents import function_of, opened
from verify._logic.statements import Meaning, meaning_of
from verify._logic.theorems import library
from verify._search.whole.contexts import GLANCE, Context, Effort
from verify._search.whole.drafts import Draft, Fact, Item

Source = Literal["axiom", "library", "by"]
Prover = Callable[[Node], Draft | None]
Value = Node | Polynomial


def use(context: Context, source: Source, key: str, lemma: Meaning, at: Mapping[str, Node]) -> Fact:
    """That the lemma's hypotheses imply its conclusion. A name with no value stands for itself."""

    def steps(label: str) -> list[Item]:
        entries = (_entry(context, variable, value) for variable, value in at.items())
        return [*context.introductions(*at.values()), Use(label, source, key, dict(entries))]

    scope = context.search.scope
    same = {k: name(k, scope[k].sort) for k in lemma.scope.keys() - at.keys()}
    return context.derived(lemma_at(lemma, {**same, **at}), steps)


def _entry(context: Context, key: str, value: Node) -> tuple[str, str]:
    parameters: list[str] = []
    while value.op == "lambda":
        taken = {*context.search.scope, *parameters, *value.free, key}
        parameters.append(fresh_name("j", taken))
        value = opened(value, name(parameters[-1], bound_variable(value).sort))
    return f"{key}({', '.join(parameters)})" if parameters else key, value.text


def is_available(key: str) -> bool:
    """While the library is being built, it has only the lemmas that came earlier."""
    return key in AXIOMS or key in library()


def for_sort(key: str, term: Value) -> str:
    """A lemma about numbers may have a twin about vectors."""
    return f"{key} of vectors" if is_vector(tree(term)) else key


def tree(value: Value) -> Node:
    return value.tree if isinstance(value, Polynomial) else value


def over_range(binder: Node, index: Node | None = None, **bodies: Value) -> dict[str, Node]:
    """Values for a lemma about a..b, or about a mean, with these functions of the index."""
    index = index or bound_variable(binder)
    ends = dict(zip("ab", binder.args[1:-1], strict=False))
    return ends | {key: function_of([index], tree(body)) for key, body in bodies.items()}


def conditional(context: Context, key: str, /, **at: Value) -> Fact | None:
    """An axiom or a lemma of the library, at these values."""
    values = {variable: tree(value) for variable, value in at.items()}
    memo_key = "lemma", key, tuple(values.items())
    if (fact := context.recall(memo_key)) is None and is_available(key):
        statement = AXIOMS.get(key) or library()[key]["statement"]
        fact = use(
            context, "axiom" if key in AXIOMS else "library", key, meaning_of(statement), values
        )
        context.memo[memo_key] = fact
    return fact


def applied(
    context: Context, key: str, how: Effort | Prover = GLANCE, /, **at: Value
) -> Fact | None:
    """The lemma's conclusion, if its hypotheses can be shown."""
    fact = conditional(context, key, **at)
    return fact and detached(context, fact, how)


def surely(context: Context, key: str, conclusion: Node, /, **at: Value) -> Fact | None:
    """The same where the hypotheses are at hand. It is worked out only if it is used."""

    def find() -> Draft | None:
        fact = applied(context, key, **at)
        return fact and context.known(fact)

    return context.have(conclusion, context.later(find)) if is_available(key) else None


def detached(context: Context, fact: Fact, how: Effort | Prover = GLANCE) -> Fact | None:
    """The conclusion of an implication, if its premise can be shown. Any other fact as it is."""
    if (sides := as_implication(fact.formula)) is None:
        return fact
    if found := context.recall(("detached", fact.formula)):
        return found
    premise, conclusion = sides
    proof = context.prove(premise, how) if isinstance(how, Effort) else how(premise)
    if proof is None:
        return None
    found = context.derived(conclusion, lambda label: [fact, Detach(label, fact.label), proof])
    found.generation, context.memo["detached", fact.formula] = fact.generation, found
    return found


def instance(context: Context, fact: Fact, value: Node) -> Fact:
    def steps(label: str) -> list[Item]:
        return [fact, *context.introductions(value), Instance(label, fact.label, value.text)]

    return context.derived(normal(opened(fact.formula, value)), steps)
