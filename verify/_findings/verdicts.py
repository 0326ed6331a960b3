"""The five answers."""

from collections.abc import Collection
from enum import StrEnum


class Verdict(StrEnum):
    PROVED = "proved"
    REFUTED = "refuted"
    SUPPORTED = "supported"
    CITED = "cited"
    UNDECIDED = "undecided"


def conjunction(verdicts: Collection[Verdict]) -> Verdict:
    """The verdict on "all of these hold": one false part refutes it, else the weakest decides."""
    order = (Verdict.REFUTED, Verdict.UNDECIDED, Verdict.SUPPORTED, Verdict.CITED, Verdict.PROVED)
    return min(verdicts, key=order.index, default=Verdict.UNDECIDED)
