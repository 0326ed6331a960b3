"""The whole statement that a claim about trajectories makes, for its theorem."""

from theory._formula import Node, name, number, parse_condition
from verify._theories.invariant.program import Definition, Program, free_indices
from verify._theories.language import conjunction, implication, quantified

_UPDATES = {
    False: "theta(t + 1) == theta(t) - step(t)*gradient(theta(t))",
    True: (
        "theta(t + 1) == theta(t) - step(t)*n*weight(pick(t))*dloss(margin(pick(t), t))*z(pick(t))"
    ),
}
_CALLED = {"margin": 2} | dict.fromkeys(
    ("theta", "step", "gradient", "weight", "pick", "dloss", "z"), 1
)


def in_full(program: Program) -> tuple[list[Node], Node]:
    """The hypotheses, which say how a run comes about, and the conclusion.

    The constants are chosen first, so where there are any, the conclusion holds all the rest.
    """
    run = [_entry("drawn from", *item) for item in program.draws.items()]
    run += [_entry("==", *item) for item in program.definitions.items()]
    for text in ("theta(0) == start", _UPDATES[program.stochastic]):
        run.append(_throughout(parse_condition(text, functions=_CALLED)))
    given = [_throughout(hypothesis) for hypothesis in program.given]
    claim = conjunction([_throughout(claim) for claim in program.claims])
    if program.stochastic:
        chance = Node("probability over the picks", (implication(given, claim),))
        given, claim = [], Node(">=", (chance, program.probability))
    if not program.constants:
        return [*run, *given], claim
    positive = [Node(">", (name(constant), number(0))) for constant in program.constants]
    always = Node("for every instance", (implication([*run, *given], claim),))
    return [], quantified("for some real", program.constants, conjunction([*positive, always]))


def _entry(relation: str, called: str, definition: Definition) -> Node:
    parameters = definition.parameters
    head = Node(f"{called} ", tuple(map(name, parameters))) if parameters else name(called)
    return quantified("for every", parameters, Node(relation, (head, definition.body)))


def _throughout(condition: Node) -> Node:
    """A free t ranges over the steps from 0 to T - 1, and a free i or j over the examples."""
    indices = free_indices(condition)
    condition = quantified("for every example", sorted(indices - {"t"}), condition)
    return quantified("for every step", indices & {"t"}, condition)
