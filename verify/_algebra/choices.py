"""What a certificate states, so that checking it takes no search and no luck.

A rule sees a sign only if the certificate states it. So what the rule concludes does not depend on
how much is evident, and better sign reasoning cannot invalidate a stored certificate.
"""

from collections.abc import Callable, Collection, Mapping
from typing import TypeVar

from msgspec import Struct

from verify._algebra import Rejected

Result = TypeVar("Result")

MAX_ORDER = 16


class Expansion(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """How to expand a term in a series: to how many terms, whole or factor by factor, and where.

    At infinity the variable is t + shift, as t grows.
    """

    order: int
    by_factors: bool = False
    shift: str = "0"


class Choices:
    """The search has a subclass that makes the choices and writes them down."""

    def __init__(self, needs: Collection[str], expansions: Mapping[str, Expansion]) -> None:
        self.needs, self.expansions = needs, expansions

    def states(self, need: str, is_evident: Callable[[], bool]) -> bool:
        """Whether the certificate states this sign. If it does, the sign must be evident."""
        if need in self.needs and not is_evident():
            raise Rejected(f"`{need}` is not evident")
        return need in self.needs

    def expanded(
        self, question: str, subject: object, attempt: Callable[[Expansion], Result]
    ) -> Result:
        """The attempt's result, for the expansion that is stated. `subject` is for a search."""
        expansion = self.expansions.get(question)
        if expansion is None or not 0 < expansion.order <= MAX_ORDER:
            raise Rejected(f"the certificate gives no expansion of {question}")
        return attempt(expansion)
