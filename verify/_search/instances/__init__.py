"""Find instances of a claim in the language of whole proofs: counterexamples and examples.

`search` goes through `shapes`: sizes, a dimension, outcomes, and one of the `families` for each
function. `drafts` writes the conditions out on a shape, `quadratics` removes the quantifiers that
it can, `systems` solves the equations, and `entries` optimises over the rest in `floats` and rounds
the result.

Nothing here is trusted. A witness is returned only after the kernel's own check accepts it.
"""

import time
from collections.abc import Mapping

from theory._formula import Node, domain_conditions
from theory._formula.tree import conjunction
from verify._logic.statements import Meaning
from verify._logic.theorems import failing, meeting
from verify._logic.witnesses import Witness
from verify._search.instances.description import Sides, described, failing_sides
from verify._search.instances.hints import read_hint
from verify._search.instances.search import InstanceSearch

__all__ = [
    "Sides",
    "described",
    "failing_sides",
    "find_counterexample",
    "find_example",
    "find_undefined",
    "undefined",
]


def find_counterexample(meaning: Meaning, seconds: float, grace: float = 0) -> Witness | None:
    """A witness that the kernel accepts for `failing(meaning)`.

    Once there is one, making it simpler may go on for `grace` seconds more.
    """
    search = InstanceSearch(meaning.scope, failing(meaning), time.monotonic() + seconds)
    return search.simplest(grace)


def find_example(meaning: Meaning, seconds: float, hint: Mapping[str, str] = {}) -> Witness | None:
    """The same for `meeting(meaning)`. If the hint leads to none, the search goes on without it."""
    started, conditions = time.monotonic(), meeting(meaning)
    if hint:
        hinted = read_hint(hint, meaning.scope)
        search = InstanceSearch(meaning.scope, conditions, started + 0.7 * seconds, hinted)
        if found := search.first():
            return found
    return InstanceSearch(meaning.scope, conditions, started + seconds).first()


def undefined(meaning: Meaning) -> list[Node]:
    """What an instance must satisfy to show that the claim is not defined throughout."""
    return [*meeting(meaning), Node("not", (conjunction(domain_conditions(meaning.claim)),))]


def find_undefined(meaning: Meaning, seconds: float) -> Witness | None:
    """A witness that the kernel accepts for `undefined(meaning)`."""
    if not domain_conditions(meaning.claim):
        return None
    return InstanceSearch(meaning.scope, undefined(meaning), time.monotonic() + seconds).first()
