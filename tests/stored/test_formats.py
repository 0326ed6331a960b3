"""Files as each release wrote them. They must keep opening, so never regenerate them."""

from pathlib import Path

import pytest

from verify._formats.store import FORMAT, read_certificates
from verify._theories import KINDS

FOLDERS = sorted(Path(__file__).parent.glob("format-*"))
each_format = pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)


@each_format
def test_certificates_replay(tailproof, folder):
    done = tailproof("replay", folder)
    assert done.returncode == 0, done.stdout


@each_format
def test_claim_files_keep_their_verdicts(tailproof, folder, tmp_path):
    done = tailproof("check", folder / "claims.toml", "--out", tmp_path)
    assert done.returncode == 0, done.stdout + done.stderr


def test_todays_format_is_pinned_for_every_kind():
    [stored] = read_certificates(Path(__file__).parent / f"format-{FORMAT}")
    assert stored.content["format"] == FORMAT
    assert {record["kind"] for record in stored.records} == set(KINDS)
