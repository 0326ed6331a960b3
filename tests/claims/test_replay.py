import json
import shutil

import pytest

CLAIMS = """
[[claim]]
id = "true"
claim = "sqrt(1 + x) >= 1 + x/4"
given = ["0 <= x <= 8"]
[[claim]]
id = "false"
claim = "exp(x) >= 1 + 2*x"
expect = "refuted"
[[claim]]
id = "both"
parts = ["true", "false"]
expect = "refuted"
"""


@pytest.fixture(scope="module")
def original(tailproof, tmp_path_factory):
    folder = tmp_path_factory.mktemp("stored")
    (folder / "claims.toml").write_text(CLAIMS)
    assert tailproof("check", folder / "claims.toml", "--out", folder).returncode == 0
    return folder


@pytest.fixture
def stored(original, tmp_path):
    return shutil.copytree(original, tmp_path / "copy")


def test_untouched_certificates_replay(tailproof, stored):
    done = tailproof("replay", stored, "--json")
    assert (done.returncode, json.loads(done.stdout)) == (0, {"accepted": 2, "failed": []})


@pytest.mark.parametrize(
    ("files", "old", "new", "culprit"),
    [
        ("*.json", "x <= 8", "x <= 9", "true"),
        ("*.json", "1 + 2*x", "1 + x", "false"),
        ("*.json", '"verdict": "refuted"', '"verdict": "proved"', "false"),
        ("report.json", "x <= 8", "x <= 9", "true"),
        ("report.json", '"both",\n   "verdict": "refuted"', '"both", "verdict": "proved"', "both"),
        ("certificates.json", '"proof"', '"lost"', "true"),
    ],
)
def test_an_alteration_fails(tailproof, stored, files, old, new, culprit):
    for path in stored.glob(files):
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new))
    done = tailproof("replay", stored, "--json")
    assert done.returncode == 1
    assert culprit in [failure["id"] for failure in json.loads(done.stdout)["failed"]]


@pytest.mark.parametrize(
    ("content", "message"),
    [("{", "not valid JSON"), ("[]", "not a file of certificates"), ('{"format": 99}', "upgrade")],
)
def test_an_unreadable_file_is_bad_input(tailproof, stored, content, message):
    (stored / "certificates.json").write_text(content)
    done = tailproof("replay", stored)
    assert done.returncode == 2
    assert message in done.stderr


def test_an_empty_folder_does_not_pass(tailproof, tmp_path):
    assert tailproof("replay", tmp_path).returncode == 2
