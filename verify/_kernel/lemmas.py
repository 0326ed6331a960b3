"""The inequalities that a theory's rule relies on. A certificate states and proves each one."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence

from theory._formula import Node, parse_condition, unparse
from verify._algebra import Rejected, balls
from verify._algebra.choices import Choices, Expansion
from verify._kernel.proofs import Rule, proved
from verify._kernel.step import Record
from verify._kernel.theorem import Theorem


class ProvedLemma(Record, frozen=True):
    claim: str
    steps: tuple[Rule, ...]
    given: tuple[str, ...] = ()
    integer: tuple[str, ...] = ()


class Support(Record, frozen=True):
    """All that a theory's rule may rely on: lemmas, evident signs, and how to take each limit."""

    lemmas: tuple[ProvedLemma, ...] = ()
    needs: tuple[str, ...] = ()
    expansions: dict[str, Expansion] = {}  # noqa: RUF012 (msgspec copies it)


class Lemmas:
    """Answers from what a certificate states. The search has a subclass that finds more."""

    def __init__(self, support: Support) -> None:
        self.choices = Choices(frozenset(support.needs), support.expansions)
        self.axioms: set[str] = set()
        self._theorems: dict[str, list[Theorem]] = defaultdict(list)
        self.add(support.lemmas)

    def add(self, lemmas: Iterable[ProvedLemma]) -> None:
        for lemma in lemmas:
            claim, *given = map(parse_condition, (lemma.claim, *lemma.given))
            theorem = proved(given, claim, lemma.integer, lemma.steps)
            self._theorems[unparse(claim)].append(theorem)
            self.axioms |= theorem.axioms

    def holds(
        self, claim: Node | str, given: Sequence[Node], integer: Collection[str] = ()
    ) -> bool:
        """True if the claim is defined and true wherever `given` holds; False says nothing."""
        claim = parse_condition(claim) if isinstance(claim, str) else claim
        if claim in given:
            return True
        if not claim.free and (truth := balls.holds(claim, {})) is not None:
            return truth
        return any(
            set(map(unparse, theorem.hypotheses)) <= set(map(unparse, given))
            and theorem.integers <= set(integer)
            for theorem in self._theorems.get(unparse(claim), ())
        )

    def require(
        self, claim: Node | str, given: Sequence[Node], integer: Collection[str] = ()
    ) -> None:
        if not self.holds(claim, given, integer):
            text = claim if isinstance(claim, str) else unparse(claim)
            raise Rejected(f"`{text}` is not shown to follow from the hypotheses")
