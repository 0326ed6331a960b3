"""Files as each release wrote them. They must keep opening, so never regenerate them."""

from pathlib import Path

import pytest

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
