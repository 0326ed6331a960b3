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


def as_proved_from(*parts, **more):
    def alter(report):
        report["claims"][1] |= {"verdict": "proved", "parts": parts, "witness": None, **more}
        report["claims"][2] |= {"verdict": "proved", "witness": None}
        report["counts"] |= {"proved": 3, "refuted": 0}

    return alter


@pytest.mark.parametrize(
    ("alter", "says"),
    [
        (as_proved_from("true"), "statement of its own"),
        (as_proved_from("false", kind=None, statement=None), "circle"),
        (as_proved_from("both", kind=None, statement=None), "circle"),
        (as_proved_from("true", kind=None, statement=None), "leaves out"),
        (
            lambda report: report["claims"].insert(0, report["claims"][1] | {"verdict": "proved"}),
            "2 times",
        ),
        (lambda report: report["claims"][1].update(witness={"x": "100"}), "report's witness"),
        (lambda report: report["claims"][2].update(witness={"x": "100"}), "that of a part"),
        (lambda report: report["claims"][1].update(verdict="supported"), "only a simulation"),
        (lambda report: report["claims"][1].update(verdict="Proved"), "no verdict"),
        (lambda report: report["claims"][2].update(parts=[["true"]]), "not in the report"),
        (lambda report: report["counts"].update(refuted=0), "counts"),
        (lambda report: report["claims"][1].update(standing="proved"), "standing"),
        (lambda report: report["claims"][1].update(standing="last step proved"), "standing"),
        (lambda report: report["claims"][0].update(granted=["a lemma"]), "standing"),
    ],
)
def test_the_reports_structure_is_checked(tailproof, stored, alter, says):
    report = json.loads((stored / "report.json").read_text())
    alter(report)
    (stored / "report.json").write_text(json.dumps(report))
    done = tailproof("replay", stored)
    assert done.returncode == 1
    assert says in done.stdout


@pytest.mark.parametrize("name", ["report.json", "certificates.json"])
def test_a_repeated_key_fails(tailproof, stored, name):
    text = (stored / name).read_text()
    (stored / name).write_text(
        text.replace('"id": "false",', '"id": "false", "verdict": "proved",')
    )
    done = tailproof("replay", stored)
    assert done.returncode == 1
    assert "'verdict' occurs twice" in done.stdout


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
