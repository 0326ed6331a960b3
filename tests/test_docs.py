"""Run the manual's examples, each page in an empty folder of its own.

A `python` block is run. In a `console` block each `$ command` is run, and each line after it must
occur in the output, with `...` for anything; `# exit 1` states its status. A block whose first line
is `# file: NAME` is saved under that name. Other blocks are not run.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def has_examples(page):
    return any(language in ("python", "console") for language, _ in BLOCK.findall(page.read_text()))


def run_transcript(transcript):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    for entry in re.split(r"^\$ ", transcript, flags=re.MULTILINE)[1:]:
        command, *expected = entry.replace("\\\n", " ").splitlines()
        done = subprocess.run(
            command, shell=True, capture_output=True, text=True, env=os.environ | {"PATH": path}
        )
        output = " ".join((done.stdout + done.stderr).split())
        status = re.search(r"# exit (\d)", command)
        assert done.returncode == (int(status[1]) if status else 0), f"{command}\n{output}"
        for line in expected:
            pieces = (re.escape(" ".join(piece.split())) for piece in line.split("..."))
            assert re.search(".*".join(pieces), output), f"{command}\n{line}\n{output}"


@pytest.mark.parametrize("page", list(filter(has_examples, PAGES)), ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    namespace = {}
    for language, body in BLOCK.findall(page.read_text()):
        if saved := re.match(r"# file: (\S+)\n", body):
            Path(saved[1]).write_text(body[saved.end() :])
        elif language == "python":
            exec(compile(body, page.name, "exec"), namespace)
        elif language == "console":
            run_transcript(body)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"`[^`]*`", "", BLOCK.sub("", page.read_text()))
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text()
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []
