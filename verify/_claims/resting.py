"""What each verdict rests on: all that the claim uses, directly or not, and that is not proved."""

from collections import defaultdict, deque
from collections.abc import Mapping

from verify._claims.dependencies import repairs_of
from verify._claims.model import Claim
from verify._findings.verdicts import Verdict

# Along a chain the full lists would grow with the square of its length.
_MOST_ENTRIES = 250_000
_NEAREST = 10


def rests_on(
    claims: Mapping[str, Claim], verdicts: Mapping[str, Verdict]
) -> dict[str, tuple[tuple[str, ...], bool]]:
    """For each claim, those ids, nearest first, and whether there are too many to list them all.

    A refuted claim that has repairs is replaced by them, proved or not.
    """
    repairs = repairs_of(claims)
    replaced = {key for key in claims if verdicts[key] == Verdict.REFUTED and repairs[key]}
    users = defaultdict(list)
    for key, claim in claims.items():
        for used in claim.uses:
            users[used].append(key)
    most = max(_NEAREST, _MOST_ENTRIES // max(1, len(claims)))

    # Each entry (key, source) says that whatever uses the key rests on the source.
    pending = deque((k, k) for k in claims if k not in replaced and verdicts[k] != Verdict.PROVED)
    pending += [(k, r) for k in claims if k in replaced for r in repairs[k] if r not in replaced]
    passed_on: dict[str, set[str]] = defaultdict(set)
    found: dict[str, dict[str, None]] = defaultdict(dict)
    while pending:
        key, source = pending.popleft()
        if source in passed_on[key] or len(passed_on[key]) > most + 1:
            continue
        passed_on[key].add(source)
        for user in users[key]:
            if user != source and len(found[user]) <= most:
                found[user][source] = None
            if user not in replaced:
                pending.append((user, source))
        if (repaired := claims[key].repairs) in replaced:
            pending.append((str(repaired), source))
    return {
        key: (tuple(ids)[:_NEAREST], True) if len(ids := found[key]) > most else (tuple(ids), False)
        for key in claims
    }
