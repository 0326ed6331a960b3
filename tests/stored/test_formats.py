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
    folders = (folder for folder in FOLDERS if folder.name.split("-")[1] == str(FORMAT))
    stored = [file for folder in folders for file in read_certificates(folder)]
    assert {file.content["format"] for file in stored} == {FORMAT}
    assert {record["kind"] for file in stored for record in file.records} == set(KINDS)
