"""Judge a verdict on a whole claim with the evaluator. Each function gives a complaint, or None."""

from contextlib import suppress

from tests.fuzz.whole.evaluator import TooLarge, Undefined
from tests.fuzz.whole.instances import Drawn
from tests.fuzz.whole.syntax import read

_DRAWS, _ENOUGH = 150, 40


def against_proof(claim, chance):
    """Also how many instances met the hypotheses."""
    hypotheses, met = [read(text) for text in claim.given], 0
    enough = (
        _ENOUGH // 4 if any(" in real" in t or " in vector" in t for t in claim.given) else _ENOUGH
    )
    for _ in range(_DRAWS):
        instance = Drawn(chance)
        try:
            with suppress(TooLarge):
                if instance.meeting(hypotheses):
                    met += 1
                    fails = instance.everywhere(read(claim.claim)) is False
                    # The hypotheses are sampled again, now also where the claim looks.
                    if fails and instance.meeting(hypotheses):
                        return f"it is false at {instance}", met
        except Undefined:
            return f"it is undefined at {instance}", met
        if met >= enough:
            break
    return None, met


def against_witness(claim, instance, *, is_undefined=False):
    """Raises `TooLarge` if the evaluator cannot tell."""
    try:
        if broken := [text for text in claim.given if instance.everywhere(read(text)) is False]:
            return f"the witness breaks {broken[0]}"
    except Undefined:
        return "a hypothesis is undefined at the witness"
    try:
        truth = instance.everywhere(read(claim.claim))
    except Undefined:
        return None if is_undefined else "it is undefined at the witness"
    if truth is None:
        raise TooLarge
    return f"it is {truth} at the witness" if truth or is_undefined else None
