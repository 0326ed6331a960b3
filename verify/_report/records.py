"""The report for programs: JSON, and JUnit XML for a paper's own CI."""

import json
from collections import Counter
from dataclasses import asdict
from importlib.metadata import version
from typing import Any
from xml.etree import ElementTree

from verify._findings.verdicts import Verdict
from verify._formats.store import FORMAT
from verify._report import wording
from verify._report.entries import axioms_of
from verify._report.overview import Overview
from verify._report.standing import Label, Outcomes
from verify._report.text import unquoted, visible


def report_record(outcomes: Outcomes) -> dict[str, Any]:
    overview = Overview(outcomes)
    verdicts = Counter(outcome.verdict for outcome in outcomes.values())
    record = {
        "format": FORMAT,
        "tailproof": version("tailproof"),
        "as_expected": not overview.surprises,
        "counts": {verdict: verdicts[verdict] for verdict in Verdict},
        "standings": {label: overview.tally.get(label, 0) for label in Label},
        "notes": {title: note for title, note in overview.documents.items() if note},
        "axioms": {name: text for o in outcomes.values() for name, text in axioms_of(o).items()},
        "claims": [_claim_record(overview, key) for key in outcomes],
    }
    # Evidence may hold NumPy scalars and infinities, which strict JSON has no words for.
    return json.loads(json.dumps(record, default=lambda scalar: scalar.item()), parse_constant=str)


def _claim_record(overview: Overview, key: str) -> dict[str, Any]:
    outcome, standing = overview.outcomes[key], overview.standings[key]
    claim, finding = outcome.claim, outcome.finding
    return {
        "id": claim.id,
        "verdict": finding.verdict,
        "standing": unquoted(standing.words),
        "granted": standing.granted,
        "severity": standing.severity,
        "same_as": claim.same_as,
        "holds_for": claim.holds_for or " and ".join(standing.conditions) or None,
        "doubt": claim.doubt or None,
        "internal_error": outcome.failure or None,
        "reused": outcome.reused,
        "expect": claim.expect,
        "as_expected": outcome.as_expected,
        "summary": finding.summary,
        "witness": finding.witness and dict(finding.witness),
        "axioms": list(finding.axioms) if finding.certificate else None,
        "rests_on": outcome.rests_on,
        "rests_on_more": outcome.rests_on_more,
        "uses": claim.uses,
        "by": finding.by,
        "assumes": outcome.assumes,
        "cited_hypotheses": [{"claim": text, "cite": c} for text, c in claim.citations.items()],
        "parts": claim.parts,
        "repairs": claim.repairs,
        "repaired_by": outcome.repaired_by,
        "kind": finding.certificate.kind if finding.certificate else claim.kind,
        "statement": finding.certificate.statement if finding.certificate else claim.statement,
        **{
            name: getattr(claim, name) or None
            for name in ("title", "says", "source", "consequence", "cite", "unchecked", "mistake")
        },
        "evidence": {
            "facts": dict(finding.evidence.facts),
            "tables": [asdict(table) for table in finding.evidence.tables],
            "figures": [figure.caption for figure in finding.evidence.figures],
            "outline": finding.evidence.outline,
        },
        "seconds": round(outcome.seconds, 3),
    }


def junit_xml(outcomes: Outcomes) -> str:
    """A test case a claim. Mistakes and internal errors are errors, and surprises failures."""
    overview = Overview(outcomes)
    root = ElementTree.Element("testsuites")
    suite = ElementTree.SubElement(root, "testsuite", name="tailproof", tests=str(len(outcomes)))
    for key, outcome in outcomes.items():
        claim, found = outcome.claim, wording.finding_words(overview, key)
        case = ElementTree.SubElement(
            suite, "testcase", classname=claim.document, name=key, time=f"{outcome.seconds:.3f}"
        )
        message = f"{overview.standings[key].words}: {found}"
        if claim.mistake or outcome.failure:
            ElementTree.SubElement(case, "error", message=claim.mistake or message)
        elif not outcome.as_expected:
            surprise = wording.surprise_words(overview, key)
            ElementTree.SubElement(case, "failure", message=f"{surprise}: {found}")
        elif claim.unchecked:
            ElementTree.SubElement(case, "skipped", message=claim.unchecked)
        ElementTree.SubElement(case, "system-out").text = message
    for attribute, tag in (("errors", "error"), ("failures", "failure"), ("skipped", "skipped")):
        suite.set(attribute, str(len(suite.findall(f"testcase/{tag}"))))
    ElementTree.indent(root)
    return visible(ElementTree.tostring(root, encoding="unicode")) + "\n"
