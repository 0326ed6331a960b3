"""What a referee asks first: which results stand, and what is wrong."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from verify._claims.dependencies import parent, reachable
from verify._claims.model import Outcome, Severity
from verify._findings.verdicts import Verdict
from verify._report.standing import Label, Outcomes, is_result, rank, standings, worst

MOST_RESULTS = 15  # on the first screen


@dataclass(frozen=True)
class Erratum:
    """One error, at its first place, with the other places where it recurs."""

    outcome: Outcome
    severity: Severity | None
    repeats: tuple[Outcome, ...]

    @property
    def matters(self) -> bool:
        return self.severity not in (Severity.SLIP, Severity.CORNER)

    @property
    def tag(self) -> str:
        return self.severity or Verdict.REFUTED


class Overview:
    """The outcomes, arranged for a reader. Every display is drawn from this."""

    def __init__(self, outcomes: Outcomes) -> None:
        self.outcomes = outcomes
        self.standings = standings(outcomes)
        self.surprises = [key for key, outcome in outcomes.items() if not outcome.as_expected]

    @cached_property
    def documents(self) -> dict[str, str]:
        """Each document's title, with its note."""
        notes: dict[str, str] = {}
        for claim in (outcome.claim for outcome in self.outcomes.values()):
            notes[claim.document] = notes.get(claim.document) or claim.document_note
        return notes

    @cached_property
    def tally(self) -> dict[Label, int]:
        counts = Counter(standing.label for standing in self.standings.values())
        return {label: counts[label] for label in Label if counts[label]}

    @cached_property
    def statement_of(self) -> dict[str, str]:
        """The topmost claim above each id: the numbered statement that a step belongs to."""
        found: dict[str, str] = {}
        for key in sorted(self.outcomes, key=len):
            above = parent(key, self.outcomes)
            found[key] = found[above] if above else key
        return found

    @cached_property
    def statements(self) -> dict[str, list[str]]:
        """Each claim that is below no other, with the claims below it."""
        below: dict[str, list[str]] = {
            key: [] for key in self.outcomes if self.statement_of[key] == key
        }
        for key in self.outcomes:
            if key not in below:
                below[self.statement_of[key]].append(key)
        return below

    @cached_property
    def results(self) -> list[str]:
        """Theorems first. A short file shows all its claims, a longer one only the main results.

        Where nothing is called a theorem, those are the statements that no other one uses.
        """
        claims = [o.claim for o in self.outcomes.values() if o.claim.repairs is None]
        named = [claim.id for claim in claims if is_result(claim, self.outcomes)]
        tops = [claim.id for claim in claims if claim.id in self.statements]
        for keys in ([claim.id for claim in claims], tops):
            if len(shown := dict.fromkeys(named + keys)) <= MOST_RESULTS:
                return list(shown)
        used = {key for claim in claims for key in (*claim.uses, *claim.by)}
        return named or [key for key in tops if key not in used] or tops

    @cached_property
    def errata(self) -> list[Erratum]:
        """By document, and the worst first."""
        places = defaultdict(list)
        for key, outcome in self.outcomes.items():
            if _is_error(outcome):
                places[outcome.claim.same_as or key].append(outcome)
        found = []
        for group in places.values():
            first, *repeats = sorted(group, key=lambda outcome: outcome.claim.same_as is not None)
            severity = worst(self.standings[outcome.claim.id].severity for outcome in group)
            found.append(Erratum(first, severity, tuple(repeats)))
        order = {document: position for position, document in enumerate(self.documents)}
        return sorted(found, key=lambda e: (order[e.outcome.claim.document], rank(e.severity)))

    @cached_property
    def serious(self) -> list[Erratum]:
        return [erratum for erratum in self.errata if erratum.matters]

    @cached_property
    def minor(self) -> dict[Severity, list[Erratum]]:
        return {
            severity: found
            for severity in (Severity.SLIP, Severity.CORNER)
            if (found := [erratum for erratum in self.errata if erratum.severity == severity])
        }

    def faulty_steps(self, key: str) -> list[Severity | None]:
        """The severity of each error below a statement."""
        steps = self.statements.get(key, ())
        return [self.standings[step].severity for step in steps if _is_error(self.outcomes[step])]

    def foundations(self, key: str) -> list[str]:
        """`rests_on`, and what is used with only its last step proved. This visits every claim."""
        outcome = self.outcomes[key]
        used = reachable(outcome.relies_on, self._relied_on)
        parts = {key, *outcome.claim.parts}
        last_steps = [
            other
            for other in used
            if self.standings[other].label == Label.LAST_STEP and other not in parts
        ]
        return list(dict.fromkeys([*outcome.rests_on, *last_steps]))

    def _relied_on(self, key: str) -> Sequence[str]:
        outcome = self.outcomes[key]
        return (outcome.verdict == Verdict.REFUTED and outcome.repaired_by) or outcome.relies_on


def _is_error(outcome: Outcome) -> bool:
    """A claim that is false only through one of its parts is not counted again."""
    claim = outcome.claim
    if claim.unchecked:
        return bool(claim.severity or claim.same_as) and not claim.mistake
    return outcome.verdict == Verdict.REFUTED and not claim.parts
