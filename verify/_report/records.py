"""The report for programs: JSON, and JUnit XML for a paper's own CI."""

import json
import re
from dataclasses import asdict
from importlib.metadata import version
from typing import Any
from xml.etree import ElementTree

from verify._claims.model import Outcome
from verify._claims.store import FORMAT
from verify._report.overview import Outcomes, counts

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def report_record(outcomes: Outcomes) -> dict[str, Any]:
    record = {
        "format": FORMAT,
        "tailproof": version("tailproof"),
        "as_expected": all(outcome.as_expected for outcome in outcomes.values()),
        "counts": counts(outcomes),
        "claims": [_claim_record(outcome) for outcome in outcomes.values()],
    }
    # Evidence may hold NumPy scalars and infinities, which strict JSON has no words for.
    return json.loads(json.dumps(record, default=lambda scalar: scalar.item()), parse_constant=str)


def _claim_record(outcome: Outcome) -> dict[str, Any]:
    claim, finding = outcome.claim, outcome.finding
    return {
        "id": claim.id,
        "verdict": finding.verdict,
        "expect": claim.expect,
        "as_expected": outcome.as_expected,
        "summary": finding.summary,
        "witness": finding.witness and dict(finding.witness),
        "rests_on": outcome.rests_on,
        "uses": claim.uses,
        "parts": claim.parts,
        "repairs": claim.repairs,
        "repaired_by": outcome.repaired_by,
        "kind": claim.kind,
        "statement": finding.certificate.statement if finding.certificate else claim.statement,
        **{
            key: getattr(claim, key) or None
            for key in ("title", "says", "source", "consequence", "cite", "unchecked", "mistake")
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
    """A test case a claim: a mistake is an error, and an unexpected verdict a failure."""
    root = ElementTree.Element("testsuites")
    suite = ElementTree.SubElement(root, "testsuite", name="tailproof", tests=str(len(outcomes)))
    for key, outcome in outcomes.items():
        claim = outcome.claim
        case = ElementTree.SubElement(
            suite, "testcase", classname=claim.document, name=key, time=f"{outcome.seconds:.3f}"
        )
        message = f"{outcome.verdict}: {outcome.finding.summary}"
        if claim.mistake:
            ElementTree.SubElement(case, "error", message=claim.mistake)
        elif not outcome.as_expected:
            expected = f"expected {claim.expect}, but " if claim.expect else ""
            ElementTree.SubElement(case, "failure", message=expected + message)
        elif claim.unchecked:
            ElementTree.SubElement(case, "skipped", message=claim.unchecked)
        ElementTree.SubElement(case, "system-out").text = message
    for attribute, tag in (("errors", "error"), ("failures", "failure"), ("skipped", "skipped")):
        suite.set(attribute, str(len(suite.findall(f"testcase/{tag}"))))
    ElementTree.indent(root)
    return _NOT_XML.sub("\ufffd", ElementTree.tostring(root, encoding="unicode")) + "\n"
