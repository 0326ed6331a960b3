"""A witness in the oracle's numbers. A value with no closed form is a zero, which is found anew."""

import re
from fractions import Fraction

from tests.fuzz.intervals import Interval, Unclear, ends, signs
from tests.fuzz.oracle import World, insist
from tests.fuzz.trees import read

_ZERO = re.compile(r"a zero of (.+) between (\S+) and (\S+)")
_HALVINGS = 130


def point_of(answer):
    """Under the case's own names. Only the certificate says where a `CRootOf` lies."""
    stated = answer.witness
    if any("CRootOf" in text or ", where " in text for text in stated.values()):
        if answer.proof is None:
            raise Unclear
        stated = answer.proof["witness"]
    zeros = {}
    for key, value in stated.items():
        if isinstance(value, dict):
            zeros[key] = _zero(key, value["of"], value["low"], value["high"])
        elif described := _ZERO.fullmatch(value):
            zeros[key] = _zero(key, *described.groups())
    world = World(zeros)
    others = {key: world.value(read(text)) for key, text in stated.items() if key not in zeros}
    return answer.restored(zeros | others)


def _zero(variable, formula, *bracket):
    def signs_at(x):
        return signs(World({variable: x}).value(read(formula)))

    low, high = (World().value(read(end)) for end in bracket)
    at_low = signs_at(low)
    insist(at_low | signs_at(high) >= {-1, 1}, f"{formula} does not change sign at the witness")
    for _ in range(_HALVINGS):
        middle = (low + high) * Fraction(1, 2)
        if 0 in (at_middle := signs_at(middle)):
            break
        low, high = (middle, high) if at_middle == at_low else (low, middle)
    return Interval(*ends(low), *ends(high))
