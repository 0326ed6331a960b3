"""A claim about samples as a lemma about random numbers, one for each count.

That they are the counts of independent samples is said by their joint moment generating function,
which determines their distribution.
"""

from collections.abc import Iterable, Mapping
from functools import reduce

from theory._errors import InputError
from theory._formula import (
    Node,
    domain_conditions,
    fold,
    name,
    number,
    parse_value,
    variables,
    walk,
)
from theory._formula.tree import binding, fresh_name, is_whole, with_arguments
from verify._theories import Statement, decoded
from verify._theories.probability import records
from verify._theories.probability.model import Model

_ZERO = number(0)


def translated(stored: Statement) -> Statement:
    statement = decoded(stored, records.Statement)
    model, samples = Model(statement), Samples(statement.outcomes, statement.samples)
    samples.refuse_clashes([name(key) for key in model.parameters])
    claim = samples.with_counts(model.as_typed)
    # The kind shows that each condition has positive probability. It does not show that the claim
    # is defined at outcomes of probability 0, nor that a base under a size is nonnegative.
    conditioning = [part for part in walk(model.as_typed) if part.op.endswith("_given")]
    shown = [
        Node("!=", (Node("P", (samples.with_counts(p.args[1]),)), _ZERO)) for p in conditioning
    ]
    defined = [condition for condition in domain_conditions(claim) if condition not in shown]
    return {
        "claim": claim.text,
        "given": [c.text for c in dict.fromkeys((*model.given, *samples.law, *defined))],
        "integer": model.integer,
        "declare": samples.declare,
    }


class Samples:
    """Raises `InputError` if the outcomes and the samples make no sense."""

    def __init__(self, outcomes: Mapping[str, str], samples: Mapping[str, str]) -> None:
        self._chances = {key: parse_value(outcomes[key]) for key in sorted(outcomes)}
        self._sizes = {key: parse_value(samples[key]) for key in sorted(samples)}
        self._names = {(s, z): f"count_{s}_{z}" for s in self._sizes for z in self._chances}
        # There are no random integers to declare, so each count is the floor of a random number.
        self._counts = {key: Node("floor", (name(text),)) for key, text in self._names.items()}
        self.integers = variables(*self._sizes.values())
        self.declare = [f"{text}: random" for text in self._names.values()]
        if len(set(self.declare)) < len(self.declare):
            raise InputError("rename the samples, so that none has a name with _ in it")
        if not all(is_whole(size, self.integers) for size in self._sizes.values()):
            raise InputError("the size of a sample must be a whole number, such as n or 2*n - 1")
        self.refuse_clashes([*self._chances.values(), *self._sizes.values()])

    @property
    def law(self) -> list[Node]:
        taken = variables(*self._chances.values(), *self._sizes.values())
        rates = {k: name(fresh_name(f"r{place}", taken)) for place, k in enumerate(self._counts, 1)}
        exponent = _sum(Node("*", (rates[key], count)) for key, count in self._counts.items())

        def of_one_draw(sample: str) -> Node:
            pairs = self._chances.items()
            terms = (Node("*", (p, Node("exp", (rates[sample, z],)))) for z, p in pairs)
            return Node("log", (_sum(terms),))

        expected = _sum(Node("*", (n, of_one_draw(sample))) for sample, n in self._sizes.items())
        moments = Node("==", (Node("Mean", (Node("exp", (exponent,)),)), Node("exp", (expected,))))
        for rate in reversed(rates.values()):
            moments = binding("all", rate, moments)
        numbers = (*self._chances.values(), *self._sizes.values())
        whole = Node("==", (_sum(self._chances.values()), number(1)))
        return [*(Node(">=", (value, _ZERO)) for value in numbers), whole, moments]

    @property
    def at_each_outcome(self) -> list[Node]:
        """The law gives these only with probability 1."""
        totals = (
            Node("==", (_sum(self._counts[sample, z] for z in self._chances), size))
            for sample, size in self._sizes.items()
        )
        return [*(Node(">=", (count, _ZERO)) for count in self._counts.values()), *totals]

    @property
    def notation(self) -> dict[str, str]:
        """Each count as it is typed, with the term that stands for it."""
        return {f"count({s}, {z})": count.text for (s, z), count in self._counts.items()}

    def with_counts(self, formula: Node) -> Node:
        """With a name for each count, and with conditions written as quotients."""
        self.refuse_clashes([formula])
        return fold(formula, self._rewritten)

    def refuse_clashes(self, formulas: Iterable[Node]) -> None:
        words = {part.value for formula in formulas for part in walk(formula)}
        if clashes := [text for text in self._names.values() if text in words]:
            raise InputError(f"the name {clashes[0]} is kept for a count")

    def _rewritten(self, node: Node, args: tuple[Node, ...]) -> Node:
        if node.op == "count":
            if (key := (args[0].text, args[1].text)) not in self._counts:
                raise InputError(f"{node.text} must name a sample and then an outcome")
            return self._counts[key]
        if node.op == "P_given":
            return Node("/", (Node("P", (Node("and", args),)), Node("P", args[1:])))
        if node.op == "Mean_given":
            return _mean_on(*args)
        if node.op == "Var_given":
            return Node("-", (_mean_on(_squared(args[0]), args[1]), _squared(_mean_on(*args))))
        return with_arguments(node, args)


def _sum(terms: Iterable[Node]) -> Node:
    return reduce(lambda total, term: Node("+", (total, term)), terms)


def _squared(term: Node) -> Node:
    return Node("**", (term, number(2)))


def _mean_on(term: Node, event: Node) -> Node:
    on_the_event = Node("Piecewise", (term, event, _ZERO, Node("true")))
    return Node("/", (Node("Mean", (on_the_event,)), Node("P", (event,))))
