"""What `tailproof check` prints."""

from rich import box
from rich.table import Column, Table
from rich.text import Text

from verify._cli.output import STYLES, say
from verify._report.overview import Outcomes, counts, repairs, statements

_LIST_EVERY_CLAIM_UP_TO = 60


def print_verdicts(outcomes: Outcomes) -> None:
    say(_verdict_table(outcomes))
    surprises = [outcome for outcome in outcomes.values() if not outcome.as_expected]
    for outcome in surprises:
        claim = outcome.claim
        if not claim.mistake:
            expected = f", but expected {claim.expect}" if claim.expect else ""
            summary = outcome.finding.summary.replace("`", "")
            say(f"{claim.id} is {outcome.verdict}{expected}: {summary}")
    tally = ", ".join(f"{count} {verdict}" for verdict, count in counts(outcomes).items() if count)
    say(f"{tally}; " + (f"{len(surprises)} not as expected." if surprises else "all as expected."))


def _verdict_table(outcomes: Outcomes) -> Table:
    """Every claim of a short file; in a long one, each statement with a tally of its steps."""
    is_short = len(outcomes) <= _LIST_EVERY_CLAIM_UP_TO
    table = Table(Column("Claim", overflow="fold"), "Verdict", "Notes", box=box.SIMPLE_HEAD)
    rows = {key: [] for key in outcomes} if is_short else statements(outcomes)
    for key, below in rows.items():
        outcome = outcomes[key]
        notes = [f"repair {repair.verdict}" for repair in repairs(outcome, outcomes)[:1]]
        steps = counts({o.claim.id: o for o in below if o.claim.repairs is None})
        if tally := ", ".join(f"{count} {verdict}" for verdict, count in steps.items() if count):
            notes.append(f"steps: {tally}")
        if is_short and outcome.rests_on:
            given = (f"{other} ({outcomes[other].verdict})" for other in outcome.rests_on)
            notes.append(f"given {', '.join(given)}")
        if is_short and outcome.finding.witness:
            notes.append(
                "at " + ", ".join(f"{v} = {x}" for v, x in outcome.finding.witness.items())
            )
        table.add_row(key, Text(outcome.verdict, STYLES[outcome.verdict]), "; ".join(notes))
    return table
