"""What the displays say about results and about a whole run, so that they say the same."""

from collections import Counter
from dataclasses import dataclass

from verify._claims.model import Severity
from verify._findings.verdicts import Verdict
from verify._report.overview import Overview
from verify._report.standing import Label, rank
from verify._report.text import counted, quoted, some_ids

MEANINGS = {
    Label.PROVED: "the kernel accepted a proof of the formulas",
    Label.LAST_STEP: "the kernel checked only the step from what is assumed to the conclusion",
    Label.SUPPORTED: "it held in numerical experiments, and is not proved",
    Label.CITED: "taken from other work, and not checked",
    Label.CONDITIONAL: "false only in a case that no reader intends, and repaired",
    Label.GAP: "it does not follow from what is given for it, and may still be true",
    Label.REFUTED: "false as stated, by a witness that the kernel checked",
    Label.UNCHECKED: "the file says why it was not tried",
    Label.UNDECIDED: "it was tried, with no answer",
    Label.MISTAKE: "the claim could not be read",
    Label.FAILURE: "tailproof failed, which says nothing about the claim",
}
SEVERITIES = {
    Severity.BREAKS: "a statement must change",
    Verdict.REFUTED: "false as stated, with no severity given",
    Severity.GAP: "a step does not follow, and the statement survives",
    Severity.SLIP: "a typo",
    Severity.CORNER: "a case that no reader intends",
}
_MOST_NAMED = 3


@dataclass(frozen=True)
class Line:
    """A labelled list of sentences, or of bare formulas."""

    label: str
    items: tuple[str, ...]
    are_formulas: bool = False
    redefined: frozenset[str] = frozenset()  # built-in functions that mean something else here

    @property
    def text(self) -> str:
        leading = (item if item.endswith(".") else f"{item};" for item in self.items[:-1])
        return " ".join([*leading, self.items[-1]])

    @property
    def sentence(self) -> str:
        return self.text.removesuffix(".") + "."


def line(label: str, *items: str) -> list[Line]:
    """The line, or none if it has nothing to say."""
    return [Line(label, said)] if (said := tuple(filter(None, items))) else []


def in_a_row(lines: list[Line]) -> str:
    return " ".join(f"{found.label}: {found.sentence}" for found in lines)


def repair_words(overview: Overview, key: str) -> str:
    return f"{overview.outcomes[key].claim.title or quoted(key)} [{overview.standings[key].words}]"


def error_tally(severities: list[Severity | None]) -> str:
    counts = Counter(severities)
    return ", ".join(
        f"{counts[severity]:,} refuted"
        if severity is None
        else counted(counts[severity], "break" if severity == Severity.BREAKS else severity)
        for severity in sorted(counts, key=rank)
    )


def severity_key(overview: Overview) -> str:
    tags = {erratum.tag for erratum in overview.serious}
    said = (f"{tag.capitalize()}: {meaning}." for tag, meaning in SEVERITIES.items() if tag in tags)
    return " ".join(said)


def finding_words(overview: Overview, key: str) -> str:
    """What checking found, saying no more than the claim's standing does."""
    outcome, standing = overview.outcomes[key], overview.standings[key]
    claim, summary = outcome.claim, outcome.finding.summary
    if outcome.failure:
        return f"tailproof failed on this claim: {outcome.failure}"
    if standing.label == Label.LAST_STEP:
        if claim.parts:
            return "Only the last step was checked: the formulas of its parts are proved."
        return f"Only the last step was checked, not the statement. Of that step: {summary}"
    if claim.parts and outcome.verdict != Verdict.PROVED:
        deciding = [p for p in claim.parts if overview.outcomes[p].verdict == outcome.verdict]
        return f"See its {'parts' if deciding[1:] else 'part'} {some_ids(deciding, _MOST_NAMED)}."
    return summary


def surprise_words(overview: Overview, key: str) -> str:
    """`expect` is about the kernel's verdict, so a refuted claim is called that here."""
    outcome, standing = overview.outcomes[key], overview.standings[key]
    got = outcome.verdict if outcome.verdict == Verdict.REFUTED else standing.words
    return got + (f", but expected {outcome.claim.expect}" if outcome.claim.expect else "")


def tally_words(label: Label, count: int) -> str:
    plurals = {
        Label.GAP: "do not follow",
        Label.MISTAKE: "mistakes in the file",
        Label.FAILURE: "internal errors",
    }
    return counted(count, label.words, plurals.get(label, label.words))


def expectation(overview: Overview) -> str:
    """Whether the run went as the files expect, without hiding what was never tried."""
    total, unchecked = len(overview.outcomes), overview.tally.get(Label.UNCHECKED, 0)
    said = [f"{unchecked:,} of {counted(total, 'claim')} not checked"] if unchecked else []
    if overview.surprises:
        said.append(f"{len(overview.surprises):,} not as expected")
    elif unchecked < total:
        said.append("the rest as expected" if unchecked else "all as expected")
    return ", ".join(said) + "."


def run_words(overview: Overview) -> str:
    tally = ", ".join(tally_words(label, count) for label, count in overview.tally.items())
    return f"{tally}; {expectation(overview)}"
