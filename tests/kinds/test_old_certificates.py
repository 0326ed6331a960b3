"""Certificates that release 146b95b wrote for these kinds. Never regenerate them."""

import json
from pathlib import Path

import pytest

from verify._claims.loading import load_claims
from verify._findings import verdict_of
from verify._formats.upgrading import up_to_date
from verify._theories import check

FOLDER = Path(__file__).parent / "release-146b95b"
STORED = json.loads((FOLDER / "certificates.json").read_text(encoding="utf-8"))["certificates"]


@pytest.fixture(scope="module")
def claims():
    return load_claims([FOLDER / "claims.toml"])


@pytest.mark.parametrize("record", STORED, ids=lambda record: record["id"])
def test_the_claim_reads_the_same_and_its_certificate_serves(claims, record):
    kind, statement = record["kind"], claims[record["id"]].statement
    assert statement == record["statement"]
    proof = json.loads(json.dumps(up_to_date(kind, statement, record["proof"], 1)))
    assert verdict_of(check(kind, statement, proof)) == record["verdict"]
