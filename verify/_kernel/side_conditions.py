"""Inequalities in plain variables that another kind's rule needs, each with its own proof."""

from collections.abc import Collection, Mapping, Sequence

from theory._formula import Node, parse_condition, unparse, variables
from verify._kernel import Proof, Rejected, Statement, Verdict, balls, check_well_formed


def links(condition: Node) -> list[Node]:
    """The condition's conjuncts."""
    if condition.op in ("and", "chain"):
        return [link for part in condition.args for link in links(part)]
    return [] if condition.op == "true" else [condition]


class SideConditions:
    """Answers from a certificate's stored proofs. A search overrides `proof_of` to find them."""

    def __init__(self, proofs: Mapping[str, Proof]) -> None:
        self.proofs = dict(proofs)
        self._answers: dict[str, bool] = {}

    def proof_of(self, key: str, statement: Statement) -> Proof | None:
        return self.proofs.get(key)

    def holds(
        self, claim: Node | str, given: Sequence[Node], integer: Collection[str] = ()
    ) -> bool:
        """True if the claim is defined and true wherever `given` holds; False says nothing."""
        claim = parse_condition(claim) if isinstance(claim, str) else claim
        if claim in given:
            return True
        names = set(variables(claim))
        if not names and (truth := balls.holds(claim, {})) is not None:
            return truth
        mentioned = [(g, set(variables(g))) for g in given]
        # Fewer hypotheses make an easier statement: first those on the claim's own variables.
        own = [g for g, used in mentioned if used and used <= names]
        for _ in given:
            names = names.union(*(used for _, used in mentioned if used & names))
        connected = [g for g, used in mentioned if used & names]
        return any(self._proved(claim, hypotheses, integer) for hypotheses in (own, connected))

    def _proved(self, claim: Node, given: Sequence[Node], integer: Collection[str]) -> bool:
        statement: Statement = {
            "claim": unparse(claim),
            "given": sorted(set(map(unparse, given))),
            "integer": sorted(set(variables(claim, *given)).intersection(integer)),
        }
        key = "; ".join([statement["claim"], *statement["given"], *statement["integer"]])
        if key not in self._answers:
            proof = self.proof_of(key, statement)
            verdict = None if proof is None else check_well_formed("inequality", statement, proof)
            self._answers[key] = verdict is Verdict.PROVED
        return self._answers[key]

    def require(
        self, claim: Node | str, given: Sequence[Node], integer: Collection[str] = ()
    ) -> None:
        if not self.holds(claim, given, integer):
            text = claim if isinstance(claim, str) else unparse(claim)
            raise Rejected(f"`{text}` is not shown to follow from the hypotheses")
