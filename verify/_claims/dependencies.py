"""What each claim uses, and so what its verdict rests on."""

import difflib
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter

from theory._errors import InputError
from verify._claims.model import Claim
from verify._kernel import Verdict


def link(claims: Mapping[str, Claim]) -> dict[str, Claim]:
    """Mark unknown ids and cycles as mistakes, and complete each claim's `uses`.

    A claim uses its parts and the claims directly below its id, and a repair uses whatever the
    repaired claim uses. Those implied links never make a cycle: a written one takes precedence.
    """
    linked = {key: _with_known_ids(claim, claims) for key, claim in claims.items()}
    uses = {key: list(dict.fromkeys(claim.parts + claim.uses)) for key, claim in linked.items()}
    while cycle := _find_cycle(uses):
        for key in cycle:
            uses[key] = []
            mistake = f"claim {key!r}: cycle in 'uses': {' -> '.join(cycle)}"
            linked[key] = _mistaken(linked[key], mistake)

    def imply(user: str, used: str) -> None:
        if user not in reachable([used], uses.__getitem__) and used not in uses[user]:
            uses[user].append(used)

    for key, claim in linked.items():
        if claim.repairs is None and (above := parent(key, claims)):
            imply(above, key)
    for key, claim in linked.items():
        for used in uses[claim.repairs] if claim.repairs else ():
            if used not in linked[str(claim.repairs)].parts:
                imply(key, used)
    return {key: replace(claim, uses=tuple(uses[key])) for key, claim in linked.items()}


def parent(key: str, claims: Mapping[str, object]) -> str | None:
    """The nearest claim above this id."""
    while key := key.rpartition("/")[0]:
        if key in claims:
            return key
    return None


def reachable(start: Iterable[str], following: Callable[[str], Iterable[str]]) -> list[str]:
    """The start and all that follows from it, nearest first."""
    found = list(dict.fromkeys(start))
    seen = set(found)
    for key in found:
        for step in following(key):
            if step not in seen:
                seen.add(step)
                found.append(step)
    return found


def repairs_of(claims: Mapping[str, Claim]) -> Mapping[str, list[str]]:
    repairs = defaultdict(list)
    for claim in claims.values():
        if claim.repairs is not None:
            repairs[claim.repairs].append(claim.id)
    return repairs


def select(claims: Mapping[str, Claim], only: Sequence[str]) -> dict[str, Claim]:
    """These ids and those below them, with all that they use and the repairs of it."""
    chosen: list[str] = []
    for wanted in only:
        below = [key for key in claims if f"{key}/".startswith(f"{wanted.rstrip('/')}/")]
        if not below:
            raise InputError(f"--only: {_unknown(wanted, claims)}")
        chosen += below
    repairs = repairs_of(claims)
    needed = set(reachable(chosen, lambda key: [*claims[key].uses, *repairs[key]]))
    return {key: claim for key, claim in claims.items() if key in needed}


def rests_on(
    claims: Mapping[str, Claim], verdicts: Mapping[str, Verdict]
) -> dict[str, tuple[str, ...]]:
    """For each claim, all that it uses and is not proved, with repairs in place of the refuted."""
    repairs = repairs_of(claims)

    def replacements(key: str) -> list[str]:
        return repairs[key] if verdicts[key] == Verdict.REFUTED else []

    def following(key: str) -> Sequence[str]:
        return replacements(key) or claims[key].uses

    found = {}
    for key, claim in claims.items():
        used = reachable(claim.uses, following)
        stand_ins = {repair for other in used for repair in replacements(other)}
        found[key] = tuple(
            other
            for other in used
            if other != key
            and not replacements(other)
            and (other in stand_ins or verdicts[other] != Verdict.PROVED)
        )
    return found


def _with_known_ids(claim: Claim, claims: Mapping[str, Claim]) -> Claim:
    named = {
        "uses": claim.uses,
        "parts": claim.parts,
        "repairs": [claim.repairs],
        "same_as": [claim.same_as],
    }
    for key, others in named.items():
        for other in others:
            if other is not None and other not in claims:
                return _mistaken(
                    claim, f"claim {claim.id!r}: in '{key}': {_unknown(other, claims)}"
                )
    if claim.repairs == claim.id:
        return _mistaken(claim, f"claim {claim.id!r}: a claim cannot repair itself")
    if claim.same_as is not None and claims[claim.same_as].same_as is not None:
        problem = "'same_as' must name the error's first occurrence, which has no 'same_as'"
        return _mistaken(claim, f"claim {claim.id!r}: {problem}")
    return claim


def _mistaken(claim: Claim, mistake: str) -> Claim:
    return replace(
        claim, statement=None, uses=(), parts=(), repairs=None, same_as=None, mistake=mistake
    )


def _unknown(key: str, claims: Mapping[str, Claim]) -> str:
    close = difflib.get_close_matches(key, claims, 1)
    return f"no claim has the id {key!r}" + (f"; did you mean {close[0]!r}?" if close else "")


def _find_cycle(uses: Mapping[str, list[str]]) -> list[str]:
    try:
        TopologicalSorter(uses).prepare()
    except CycleError as error:
        return error.args[1][::-1]
    return []
