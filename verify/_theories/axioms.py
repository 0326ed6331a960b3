"""What a theorem takes on trust beyond the rules of the kernel, by name.

A theory declares its own rules in the module that `RULES` names for it, as a dictionary from a
name to a formula in backticks or one plain sentence:

    AXIOMS = {"Markov's inequality": "If X >= 0 and b > 0, then `P(X >= b) <= Mean(X)/b`."}

Where it uses one, it adds the name to the axioms of its theorem: `lemmas.axioms.add(name)`.
No two theories use the same name. The table of functions has axioms too.
"""

from collections.abc import Iterable
from functools import cache
from importlib import import_module

from theory._functions import AXIOMS
from verify._theories import RULES


@cache
def declared_by(kind: str) -> dict[str, str]:
    """The statement of each axiom that a theorem of this kind may use."""
    own = getattr(import_module(RULES[kind]), "AXIOMS", {})
    if kind == "logic":
        own = {name: _sentence(axiom["claim"], axiom["given"]) for name, axiom in own.items()}
    return {name: _sentence(axiom.claim, axiom.given) for name, axiom in AXIOMS.items()} | own


def _sentence(claim: str, hypotheses: Iterable[str]) -> str:
    given = " and ".join(f"`{hypothesis}`" for hypothesis in hypotheses)
    return f"If {given}, then `{claim}`." if given else f"`{claim}`."
