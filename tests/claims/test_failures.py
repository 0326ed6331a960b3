"""No failure costs a user's file, or ends with a status that means a verdict."""

import json
import os
import subprocess
import sys

import pytest

CLAIMS = '[[claim]]\nid = "a"\nclaim = "x^2 >= 0"\ncite = "a book"\n'
BROKEN_KERNEL = """
import verify._kernel.inequality as rules
def fail(*_): raise {}("planted")
rules.check = fail
from verify._cli.app import main
main()
"""


def python(*arguments, **options):
    return subprocess.run([sys.executable, *arguments], capture_output=True, text=True, **options)


@pytest.mark.parametrize("name", ["errata.md", "report.html", "report.json", "certificates.json"])
def test_a_file_of_the_users_is_not_replaced(tailproof, tmp_path, name):
    (tmp_path / "c.toml").write_text(CLAIMS)
    (tmp_path / name).write_text("my own")
    done = tailproof("check", "c.toml", "--out", ".", cwd=tmp_path)
    assert (done.returncode, (tmp_path / name).read_text()) == (2, "my own")
    assert name in done.stderr
    assert len(list(tmp_path.iterdir())) == 2


@pytest.mark.parametrize("target", ["a.toml", "new.toml", "notes.xml", "out/verify/report.json"])
def test_junit_replaces_only_its_own(tailproof, tmp_path, target):
    for name in ("a.toml", "b.toml", "notes.xml"):
        (tmp_path / name).write_text(CLAIMS)
    done = tailproof("check", "--junit", target, "b.toml", cwd=tmp_path)
    assert done.returncode == 2
    assert [path.read_text() for path in tmp_path.iterdir()] == [CLAIMS] * 3


def test_our_own_outputs_are_replaced(tailproof, tmp_path):
    (tmp_path / "c.toml").write_text(CLAIMS)
    for _ in range(2):
        assert tailproof("check", "c.toml", "--junit", "j.xml", cwd=tmp_path).returncode == 0


def test_a_picture_of_the_users_is_not_replaced(tailproof, tmp_path):
    for _ in range(2):
        assert tailproof("loss", "exp(-z)", "--out", tmp_path).returncode == 0
    (tmp_path / "loss.png").write_text("my own")
    assert tailproof("loss", "exp(-z)", "--out", tmp_path).returncode == 2
    assert (tmp_path / "loss.png").read_text() == "my own"


@pytest.mark.parametrize("error", ["IndexError", "EOFError"])
def test_a_fault_in_the_kernel_is_an_internal_error(tmp_path, error):
    (tmp_path / "c.toml").write_text(CLAIMS)
    script = BROKEN_KERNEL.format(error)
    done = python("-c", script, "prove", "x^2 >= 0", "--json")
    assert (done.returncode, json.loads(done.stdout)["error"]) == (4, f"{error}: planted")
    assert "Traceback" not in done.stderr
    done = python("-c", script, "check", "c.toml", "--json", cwd=tmp_path)
    [claim] = json.loads(done.stdout)["claims"]
    assert (done.returncode, claim["internal_error"]) == (4, f"{error}: planted")
    assert claim["verdict"] != "cited"


@pytest.mark.parametrize("encoding", ["latin-1", "ascii"])
def test_any_encoding_will_do(tailproof, encoding):
    done = tailproof("prove", "θ^2 >= 0", env=os.environ | {"PYTHONIOENCODING": encoding})
    assert (done.returncode, done.stdout.splitlines()[0]) == (0, "proved: \\u03b8^2 >= 0")


def test_output_that_cannot_be_written_is_no_refutation():
    reading, writing = os.pipe()
    os.close(reading)
    command = [sys.executable, "-m", "verify", "prove", "x^2 >= 0"]
    with open("/dev/full", "w") as full, open(writing, "w") as closed:
        for output, statuses in ((closed, [-13]), (full, [4, 120])):
            done = subprocess.run(command, stdout=output, stderr=subprocess.PIPE, text=True)
            assert done.returncode in statuses
            assert "Traceback" not in done.stderr


def test_a_program_may_ignore_its_children():
    code = "import signal, verify; signal.signal(signal.SIGCHLD, signal.SIG_IGN)\n"
    code += "print(verify.prove('exp(x) >= 1 + x').verdict, verify.prove('x > 0').verdict)"
    assert python("-c", code).stdout.split() == ["proved", "refuted"]
