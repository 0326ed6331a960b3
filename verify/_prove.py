"""Decide an inequality: a quick look for a counterexample, a proof search, then a long look."""

import math
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import TypeVar

from theory._errors import InputError
from theory._formula import Node, parse_condition, parse_value, unparse, variables
from theory._formula.tree import RELATIONS
from verify._explain import outline
from verify._findings import Cell, Evidence, Finding, certified, undecided
from verify._isolation import LimitExceeded, run_limited
from verify._kernel import Rejected, Statement
from verify._search.prover import find_proof
from verify._search.refuter import Point, PointSearch
from verify._search.refuter.undefined import UndefinedSearch
from verify._sides import broken_link, links, point_text, sides_at

T = TypeVar("T")

_QUICK_EVALUATIONS = 800
_QUICK_SHARE = 0.25
_PROOF_SHARE = 0.8
_CHAIN_PROOF_SHARE = 0.6


def prove(
    claim: str,
    *,
    given: Iterable[str] | str = (),
    integer: Iterable[str] | str = (),
    timeout: float = 30,
) -> Finding:
    """Decide whether `claim` holds wherever the hypotheses in `given` do.

    Variables are real, except those named in `integer`. `timeout` is a hard limit in seconds.
    The result has a `verdict` ("proved", "refuted" or "undecided"), a `summary` in words and, when
    refuted, a `witness` that maps each variable to an exact value. Bad text raises ValueError.

    >>> prove("log(1 + x) >= x - x**2", given=["x >= -0.69"]).witness
    {'x': '-69/100'}
    """
    return decide_within(read_statement(claim, given, integer), timeout)


def decide_within(statement: Statement, timeout: float) -> Finding:
    try:
        return within_limit(lambda seconds: decide(statement, seconds), timeout)
    except LimitExceeded as limit:
        return cut_short(limit)


def within_limit(search: Callable[[float], T], timeout: float) -> T:
    """Run a search under a hard limit. It is told of a little less, to hand its answer over."""
    if not 0 < timeout < math.inf:
        raise InputError(f"the time limit must be a positive number of seconds, not {timeout:g}")
    return run_limited(lambda: search(timeout - min(0.3, timeout / 8)), seconds=timeout)


def cut_short(limit: LimitExceeded) -> Finding:
    return undecided(f"The search was cut short: {limit}. Try a longer time limit.")


def read_statement(
    claim: str, given: Iterable[str] | str, integer: Iterable[str] | str
) -> Statement:
    """The statement as typed, once every part is known to be well formed."""
    hypotheses = [given] if isinstance(given, str) else list(given)
    names = variables(*map(parse_condition, [claim, *hypotheses]))
    declared = [integer] if isinstance(integer, str) else integer
    whole = [parse_value(word) for text in declared for word in text.replace(",", " ").split()]
    for node in whole:
        if node.op != "name" or node.value not in names:
            known = f"its variables are {', '.join(names)}" if names else "it has none"
            raise InputError(f"{unparse(node)} is not a variable of the claim; {known}")
    return {"claim": claim, "given": hypotheses, "integer": list(variables(*whole))}


def decide(statement: Statement, seconds: float) -> Finding:
    """The finding for an inequality statement. Only the proof search is under a hard limit."""
    return _Decision(statement, seconds).reach()


class _Decision:
    def __init__(self, statement: Statement, seconds: float) -> None:
        self.statement, self.seconds, self.start = statement, seconds, time.monotonic()
        self.claim = parse_condition(statement["claim"])
        self.given = [parse_condition(text) for text in statement["given"]]
        integer = statement["integer"]
        self.refuter = PointSearch(self.given, against=self.claim, integer=integer)
        self.holes = UndefinedSearch(self.claim, self.given, integer)

    def _after(self, share: float) -> float:
        return self.start + share * self.seconds

    def reach(self) -> Finding:
        quickly, end = self._after(_QUICK_SHARE), self._after(1)
        if found := self._look(quickly, _QUICK_EVALUATIONS) or self._empty_domain():
            return found
        parts = links(self.claim)
        share = _CHAIN_PROOF_SHARE if len(parts) > 1 else _PROOF_SHARE
        if found := _prove_within(self.statement, self._after(share)):
            return found
        open_links = self._open_links(parts) if len(parts) > 1 else []
        while time.monotonic() < end and not self.refuter.is_finished():
            if found := self._look(end, 4000 + 1000 * self.refuter.rounds):
                return found
        return self._give_up(open_links)

    def _look(self, deadline: float, evaluations: int) -> Finding | None:
        if found := self._hole(deadline, evaluations // 10):
            return found
        witness = self.refuter.run(deadline, rounds=1, evaluations=evaluations)
        if witness is None:
            return None
        return self._hole(self._after(1), 400) or refutation(self.statement, witness)

    def _hole(self, deadline: float, evaluations: int) -> Finding | None:
        hole = self.holes.run(deadline, evaluations=evaluations)
        if hole is None:
            return None
        needed, point = unparse(hole[0]), hole[1]
        if not point:
            return undecided(f"The claim is undefined: it needs `{needed}`, which is false.")
        return undecided(
            f"The claim is undefined at {point_text(point)}, which the hypotheses allow: "
            f"it needs `{needed}`. Add a hypothesis that rules this out.",
            witness=point,
        )

    def _empty_domain(self) -> Finding | None:
        """A claim about no point at all is never called proved, so a proof search would be idle."""
        if self.refuter.met_conditions or not self.given:
            return None
        search = PointSearch(self.given, integer=self.statement["integer"])
        if search.run(self._after(_PROOF_SHARE)) is not None:
            return None
        if search.is_impossible:
            return undecided("Nothing satisfies the hypotheses: they contradict each other.")
        return undecided(
            "No point was found that satisfies the hypotheses, and perhaps nothing satisfies them. "
            "Check them, or solve an equation among them for one of its variables."
        )

    def _open_links(self, parts: tuple[Node, ...]) -> list[Node]:
        unproved = []
        for index, link in enumerate(parts):
            now = time.monotonic()
            deadline = now + (self._after(0.88) - now) / (len(parts) - index)
            if not _prove_within({**self.statement, "claim": unparse(link)}, deadline):
                unproved.append(link)
        return unproved

    def _give_up(self, open_links: list[Node]) -> Finding:
        summary = "No proof was found, and no counterexample by sampling and local minimisation."
        if 0 < len(open_links) < len(links(self.claim)):
            named = " and ".join(f"`{unparse(link)}`" for link in open_links)
            summary += f" Every link is proved except {named}."
        return undecided(
            f"{summary} Try a longer time limit, bounds on the variables, "
            "or a chain `a <= b <= c` with a step in between."
        )


def _prove_within(statement: Statement, deadline: float) -> Finding | None:
    """In a process of its own, so that a runaway call leaves the refuter its share of the time."""
    seconds = deadline - time.monotonic()

    def attempt() -> Finding | None:
        proof = find_proof(statement, deadline)
        if proof is None:
            return None
        count = len(links(parse_condition(statement["claim"])))
        subject = f"Each of the {count} links holds" if count > 1 else "It holds"
        where = "wherever the hypotheses do" if statement["given"] else "everywhere"
        evidence = Evidence(outline=outline(statement, proof))
        return certified("inequality", statement, proof, f"{subject} {where}.", evidence=evidence)

    if seconds > 0:
        with suppress(LimitExceeded, Rejected):
            return run_limited(attempt, seconds=seconds + min(0.5, seconds / 10))
    return None


def refutation(statement: Statement, witness: Point) -> Finding | None:
    """The finding for a counterexample, or None if the kernel does not accept it."""
    claim = parse_condition(statement["claim"])
    link, parts = broken_link(claim, witness), links(claim)
    where = f" at {point_text(witness)}" if witness else ""
    summary = f"It fails{where}"
    facts: dict[str, Cell] = {}
    if len(parts) > 1 and link in parts:
        summary = f"Link {parts.index(link) + 1}, `{unparse(link)}`, fails{where}"
        facts["broken link"] = unparse(link)
    if link.op in RELATIONS:
        sides = sides_at(link, witness)
        facts |= {"left": sides.left, "right": sides.right, "left - right": sides.difference}
        if sides.difference == "0":
            summary += f": both sides equal {sides.left}"
        else:
            summary += f": the left side is {sides.left} and the right side is {sides.right}"
            summary += f" (difference {sides.difference})" * (sides.left[:4] == sides.right[:4])
    with suppress(Rejected):
        proof, evidence = {"witness": witness}, Evidence(facts=facts)
        return certified(
            "inequality", statement, proof, f"{summary}.", witness=witness, evidence=evidence
        )
    return None
