import copy

import pytest

from verify._algebra import Rejected
from verify._kinds import load_kind
from verify._kinds.fields import ClaimFields
from verify._theories import check


@pytest.fixture(scope="session")
def read():
    def read(kind, **table):
        fields = ClaimFields(table, "test")
        statement = load_kind(kind).read(fields)
        fields.finish()
        return statement

    return read


@pytest.fixture(scope="session")
def decide(read):
    """Findings are kept, since several tests alter the same certificate."""
    found = {}

    def decide(kind, **table):
        key = repr((kind, sorted(table.items())))
        if key not in found:
            found[key] = load_kind(kind).decide(read(kind, **table), 900)
        return found[key]

    return decide


@pytest.fixture(scope="session")
def rejects():
    """Why the kernel rejects a certificate whose statement or proof is changed, if it does."""

    def rejects(finding, alter=lambda proof: None, **statement):
        certificate = finding.certificate
        proof = copy.deepcopy(certificate.proof)
        alter(proof)
        try:
            check(certificate.kind, certificate.statement | statement, proof)
        except Rejected as reason:
            return str(reason)
        return ""

    return rejects
