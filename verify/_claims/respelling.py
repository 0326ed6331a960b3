"""Side conditions that a stored certificate spells differently. Nothing here is trusted.

A certificate files the proof of each side condition under that condition's text. Those of format 1
may hold sympy's spelling, with n for sqrt(n)**2. Such a condition is proved again.
"""

import time
from collections.abc import Mapping

from theory._formula import Node, parse_tree, variables
from verify._kernel import Proof, Statement, balls, probability, rate
from verify._kernel.probability_model import Model
from verify._kernel.side_conditions import SideConditions
from verify._search.prover import find_proof

_SECONDS_EACH = 20


def with_conditions_respelled(kind: str, statement: Statement, proof: Proof) -> Proof:
    """For a proof of a probability or rate claim."""
    sides = _Respelled(proof["side_conditions"])
    if kind == "probability":
        probability.check_everywhere(Model(statement), proof, sides)
    else:
        regime = rate.Regime(statement)
        for part, scales in zip(regime.parts, proof["scales"], strict=True):
            rate.holds_throughout(regime, part, scales, sides)
    return proof | {"side_conditions": sides.proofs}


class _Respelled(SideConditions):
    def proof_of(self, key: str, statement: Statement) -> Proof | None:
        claim = parse_tree(statement["claim"])
        if key not in self.proofs and any(
            _agree(claim, parse_tree(stored.partition("; ")[0]), proof["point"])
            for stored, proof in self.proofs.items()
        ):
            found = find_proof(statement, time.monotonic() + _SECONDS_EACH)
            self.proofs |= {key: found} if found else {}
        return self.proofs.get(key)


def _agree(wanted: Node, stored: Node, texts: Mapping[str, str]) -> bool:
    """Whether two comparisons are spellings of one, to judge by their sides at one point."""
    point = {key: parse_tree(text) for key, text in texts.items()}
    if wanted.op != stored.op or wanted.args[0].is_condition:
        return False
    # A variable that sympy cancelled may take any value.
    point |= {key: parse_tree("1/3") for key in variables(wanted) if key not in point}
    gaps = [
        balls.enclose(Node("-", (a, b)), point, 256)
        for a, b in zip(wanted.args, stored.args, strict=True)
    ]
    return all(gap.is_finite() and gap.contains(0) for gap in gaps)
