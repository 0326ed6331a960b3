"""What the kernel returns. Only the kernel and the theories may import `theorem`, the maker."""

from collections.abc import Iterable
from dataclasses import InitVar, dataclass

from theory._formula import Node

_KEY = object()


@dataclass(frozen=True)
class Theorem:
    """Wherever the hypotheses hold and the integers are whole, the conclusion is defined and true.

    A theorem that `refutes` says instead that the conclusion is false at some such point.
    `axioms` names all that it takes on trust beyond the rules of the kernel, and `assumes` the
    claims that it holds given.
    """

    hypotheses: tuple[Node, ...]
    conclusion: Node
    integers: frozenset[str]
    refutes: bool
    axioms: frozenset[str]
    assumes: frozenset[str]
    key: InitVar[object]

    def __post_init__(self, key: object) -> None:
        if key is not _KEY:
            raise TypeError("only the kernel makes a Theorem")


def theorem(
    hypotheses: Iterable[Node],
    conclusion: Node,
    integers: Iterable[str] = (),
    *,
    refutes: bool = False,
    axioms: Iterable[str] = (),
    assumes: Iterable[str] = (),
) -> Theorem:
    names = (frozenset(axioms), frozenset(assumes))
    return Theorem(tuple(hypotheses), conclusion, frozenset(integers), refutes, *names, _KEY)
