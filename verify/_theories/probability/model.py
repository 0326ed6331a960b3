"""What a statement about independent samples from one finite distribution means."""

from theory._errors import InputError
from theory._formula import (
    Node,
    fold,
    links,
    name,
    number,
    parse_condition,
    parse_value,
    rational_value,
    unparse,
    variables,
    walk,
)
from theory._formula.tree import is_whole, with_arguments
from verify._theories.language import DERIVATIVES, refuse_calls
from verify._theories.probability.records import Statement

OPERATORS = {"P": 1, "Mean": 1, "Var": 1, "P_given": 2, "Mean_given": 2, "Var_given": 2}
VOCABULARY = {**OPERATORS, "count": 2}
TRUE, FALSE = Node("true"), Node("not", (Node("true"),))


class Model:
    """A statement, parsed and checked for sense. Raises `InputError` if it has none.

    In `claim`, each count(S, z) of `as_typed` is a variable whose name no formula can contain.
    """

    def __init__(self, statement: Statement) -> None:
        refuse_calls(statement.claim, DERIVATIVES, "probability")
        self.chances = {key: parse_value(text) for key, text in statement.outcomes.items()}
        self.sizes = {key: parse_value(text) for key, text in statement.samples.items()}
        self.as_typed = parse_condition(statement.claim, functions=VOCABULARY)
        self.counts: dict[str, tuple[str, str]] = {}  # the sample and the outcome, by name
        self.claim = fold(self.as_typed, self._read)
        self.integer = sorted({*statement.integer, *variables(*self.sizes.values())})
        self.given = [link for text in statement.given for link in links(parse_condition(text))]
        self.given += [Node(">=", (n, number(0))) for n in self.sizes.values() if n.free]
        formulas = (self.claim, *self.given, *self.chances.values())
        self.parameters = [v for v in variables(*formulas) if v not in self.counts]
        if loose := _loose_counts(self.as_typed):
            raise InputError(f"{unparse(loose[0])} is random; put it inside P, Mean or Var")
        if clash := {*self.chances, *self.sizes}.intersection(self.parameters):
            raise InputError(f"{min(clash)} names an outcome or a sample; use it in count(S, z)")
        for sample, size in self.sizes.items():
            if not is_whole(size, self.integer) or (rational_value(size) or 0) < 0:
                raise InputError(
                    f"the size of {sample} must be a whole number, such as n or 2*n - 1"
                )

    def all_hypotheses(self) -> list[Node]:
        """With those that the kind implies: what the outcomes and the samples are."""
        outcomes = [Node("outcome", (name(key), p)) for key, p in self.chances.items()]
        samples = [Node("independent sample", (name(key), n)) for key, n in self.sizes.items()]
        return [*self.given, *outcomes, *samples]

    def _read(self, node: Node, args: tuple[Node, ...]) -> Node:
        if node.op == "count":
            return self._count(*map(unparse, args))
        if node.op in OPERATORS or node.index:
            _check_operator(node)
        if node.op == "==" and args[0].op == "name" and args[0].value in self.counts:
            sample, outcome = self.counts[str(args[0].value)]
            if args[1] == self.sizes[sample] and args[1].free:
                # An outcome fills the sample when no other occurs, which has a closed form.
                others = [self._count(sample, z) for z in self.chances if z != outcome]
                return Node("and", tuple(Node("==", (k, number(0))) for k in others) or (TRUE,))
        is_broken_chain = node.op == "chain" and any(link.op == "and" for link in args)
        return Node("and", args) if is_broken_chain else with_arguments(node, args)

    def _count(self, sample: str, outcome: str) -> Node:
        text = f"count({sample}, {outcome})"
        if sample not in self.sizes or outcome not in self.chances:
            raise InputError(f"{text} must name a sample and then an outcome")
        self.counts[text] = sample, outcome
        return name(text)


def _loose_counts(node: Node) -> list[Node]:
    """Those outside every P, Mean and Var."""
    if node.op in OPERATORS:
        return []
    if node.op == "count":
        return [node]
    return [count for arg in node.args for count in _loose_counts(arg)]


def _check_operator(node: Node) -> None:
    if any(part.op in OPERATORS for arg in node.args for part in walk(arg)):
        raise InputError("P, Mean and Var do not nest, and cannot stand inside an integral")
    first, *conditions = node.args
    if node.op in OPERATORS and (
        first.is_condition != node.op.startswith("P")
        or not all(condition.is_condition for condition in conditions)
    ):
        raise InputError(
            f"in {unparse(node)}: P takes an event, Mean and Var take a formula, "
            "and a condition is an event"
        )
