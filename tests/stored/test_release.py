"""What release 146b95b wrote, with the ledgers that it read. Never regenerate these files."""

import gzip
import json
import shutil
from pathlib import Path

import pytest

from verify._claims.checking import check_claims
from verify._claims.loading import load_claims
from verify._formats.store import earlier_certificates

RELEASE = Path(__file__).parent / "release-146b95b"


@pytest.fixture(scope="module")
def report():
    return gzip.decompress((RELEASE / "report.json.gz").read_bytes())


def test_all_certificates_replay_and_back_the_report(tailproof, report, tmp_path):
    shutil.copy(RELEASE / "certificates.json", tmp_path)
    (tmp_path / "report.json").write_bytes(report)
    done = tailproof("replay", tmp_path, "--json")
    assert json.loads(done.stdout) == {"accepted": 453, "failed": []}


def test_the_ledgers_state_what_they_stated(report):
    """So the certificates above are for these very claims, which keep their verdicts."""
    claims = load_claims([RELEASE / "ledgers/wang", RELEASE / "ledgers/schliserman"])
    released = json.loads(report)["claims"]
    assert list(claims) == [record["id"] for record in released]
    for record in released:
        claim = claims[record["id"]]
        read = [claim.mistake, claim.kind, claim.statement, list(claim.parts), list(claim.uses)]
        assert read == ["", *(record[key] for key in ("kind", "statement", "parts", "uses"))]


def test_conditions_in_sympys_spelling_still_serve(tailproof):
    folder = RELEASE / "irrational"
    assert json.loads(tailproof("replay", folder, "--json").stdout)["accepted"] == 12
    claims = load_claims([folder / "claims.toml"])
    outcomes = check_claims(claims, workers=1, stored=earlier_certificates(folder))
    assert [key for key, o in outcomes.items() if not (o.reused and o.as_expected)] == []


def test_only_the_certificates_of_wrong_verdicts_are_refused(tailproof):
    done = tailproof("replay", RELEASE / "misread", "--json")
    result = json.loads(done.stdout)
    reasons = {failure["id"]: failure["reason"] for failure in result["failed"]}
    assert (done.returncode, result["accepted"], len(reasons)) == (1, 1, 6)
    assert "right" not in reasons
    assert "norm" in reasons["norms"]
    assert "both be read" in reasons["two-spellings"]
