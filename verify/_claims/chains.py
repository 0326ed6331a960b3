"""Claims that are proved `by` others: what each is offered, and what its proof then assumes."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from graphlib import TopologicalSorter

from theory._errors import InputError
from theory._formula.definitions import head_names
from verify._claims.dependencies import reachable
from verify._claims.model import Claim
from verify._findings import Finding, undecided
from verify._findings.verdicts import Verdict
from verify._theories import Statement
from verify._theories.lemmas import USABLE_KINDS, as_lemma

MAX_LEMMAS = 100
ACCEPTED = (Verdict.PROVED, Verdict.CITED)


def with_lemmas(claims: Mapping[str, Claim]) -> dict[str, Claim]:
    """Put the statement of each claim in `by` into the statement that names it."""

    @cache
    def lemma(key: str) -> Statement | str:
        """Or why it cannot be used."""
        if (statement := claims[key].statement) is None:
            return "it has a mistake"
        try:
            return as_lemma(str(claims[key].kind), statement)
        except InputError as error:
            return str(error)

    def offered(claim: Claim) -> Claim:
        keys = [k for k in reachable(claim.by, lambda k: claims[k].parts) if not claims[k].parts]
        if problem := _problem(keys, claims):
            return replace(claim, statement=None, mistake=f"claim {claim.id!r}: in 'by': {problem}")
        found = {key: lemma(key) for key in keys}
        if isinstance(own := lemma(claim.id), str):
            found = dict.fromkeys(keys, own)
        by = {key: value for key, value in found.items() if not isinstance(value, str)}
        unusable = {key: value for key, value in found.items() if isinstance(value, str)}
        if problem := _stray_value(claim, by):
            return replace(claim, statement=None, mistake=f"claim {claim.id!r}: in 'at': {problem}")
        return replace(offering(claim, by), unusable=unusable)

    return {key: offered(c) if c.by and c.statement else c for key, c in claims.items()}


def offering(claim: Claim, by: Mapping[str, Statement]) -> Claim:
    """The claim with just these lemmas, and the hints for them."""
    statement = {**(claim.statement or {}), "by": dict(by)}
    if at := statement.get("hints", {}).get("at"):
        statement["hints"] = statement["hints"] | {"at": {k: at[k] for k in at if k in by}}
    return replace(claim, statement=statement)


def _problem(keys: list[str], claims: Mapping[str, Claim]) -> str:
    if len(keys) > MAX_LEMMAS:
        return f"at most {MAX_LEMMAS} claims can be named"
    for key in keys:
        if not claims[key].mistake and claims[key].kind not in USABLE_KINDS:
            what = f"is of kind {claims[key].kind}" if claims[key].kind else "has no formula"
            return f"{key!r} {what}, so no proof can use it; name it in 'uses'"
    return ""


def _stray_value(claim: Claim, by: Mapping[str, Statement]) -> str:
    from verify._logic.statements import meaning_of

    for key, values in (claim.statement or {}).get("hints", {}).get("at", {}).items():
        names = meaning_of(by[key]).scope if key in by else None  # type: ignore[arg-type]
        for head in values:
            if names is not None and head_names(head)[0] not in names:
                return f"{key!r} has no {head}; its names are {', '.join(names)}"
    return ""


def lemmas_first(claims: Mapping[str, Claim]) -> TopologicalSorter[str]:
    return TopologicalSorter({key: (*claim.parts, *claim.by) for key, claim in claims.items()})


class Assumptions:
    """For each claim, those without an accepted proof that its own proof leans on."""

    def __init__(self) -> None:
        self.of: dict[str, tuple[str, ...]] = {}
        self.verdicts: dict[str, Verdict] = {}
        self._with_a_proof: set[str] = set()

    def behind(self, lemmas: tuple[str, ...]) -> tuple[str, ...]:
        found = (
            k for key in lemmas for k in (self.of[key] if key in self._with_a_proof else [key])
        )
        return tuple(dict.fromkeys(found))

    def qualified(self, finding: Finding) -> Finding:
        """A proof from what is neither proved nor cited decides nothing."""
        doubtful = [key for key in self.behind(finding.by) if self.verdicts[key] not in ACCEPTED]
        if not doubtful:
            return finding
        named = " and ".join(f"`{key}`, which is {self.verdicts[key]}" for key in doubtful)
        conditional = undecided(f"It follows from {named}.", evidence=finding.evidence)
        return replace(conditional, by=finding.by)

    def traced(self, finding: Finding, lemmas: tuple[str, ...]) -> Finding:
        """A false claim that has a proof from these lemmas has its error from one of them."""
        false = [f"`{key}`" for key in lemmas if self.verdicts[key] == Verdict.REFUTED]
        if finding.verdict != Verdict.REFUTED or not false:
            return finding
        origin = f"It follows from {' and '.join(false)}, so the error lies earlier."
        return replace(finding, summary=f"{finding.summary} {origin}")

    def note(self, claim: Claim, finding: Finding) -> None:
        is_proved = finding.verdict == Verdict.PROVED
        self.verdicts[claim.id] = finding.verdict
        self.of[claim.id] = self.behind(claim.parts if is_proved and claim.parts else finding.by)
        if is_proved or finding.by:
            self._with_a_proof.add(claim.id)
