"""docs/soundness.md must name all that a verdict trusts."""

import re
from pathlib import Path
from typing import get_args

import pytest

from verify._kernel.proofs import Rule
from verify._logic import rules
from verify._theories import KINDS
from verify._theories.axioms import declared_by

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs/soundness.md").read_text()


@pytest.mark.parametrize(
    "folder",
    [
        "theory/_formula",
        "theory/_functions",
        "verify/_algebra",
        "verify/_kernel",
        "verify/_logic",
        "verify/_theories",
    ],
)
def test_it_names_every_file(folder):
    names = {path.name for path in (ROOT / folder).rglob("*.py")}
    assert names
    assert [name for name in names if f"`{name}`" not in PAGE] == []


@pytest.mark.parametrize(
    ("heading", "union"), [("Rules", Rule), ("Rules of whole proofs", rules.Rule)]
)
def test_it_gives_just_the_rules_that_there_are(heading, union):
    section = PAGE.split(f"\n### {heading}\n")[1].split("\n#")[0]
    tags = {rule.__struct_config__.tag for rule in get_args(union)}
    assert set(re.findall(r"^\| `(\w+)` \|", section, re.MULTILINE)) == tags


@pytest.mark.parametrize("kind", KINDS)
def test_it_names_every_axiom(kind):
    assert [name for name in declared_by(kind) if name not in PAGE] == []
