"""docs/soundness.md must name all that a verdict trusts."""

from pathlib import Path
from typing import get_args

import pytest

from verify._kernel.proofs import Rule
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
        "verify/_theories",
    ],
)
def test_it_names_every_file(folder):
    names = {path.name for path in (ROOT / folder).rglob("*.py")}
    assert names
    assert [name for name in names if f"`{name}`" not in PAGE] == []


def test_it_gives_every_rule():
    tags = [rule.__struct_config__.tag for rule in get_args(Rule)]
    assert "monotone" in tags
    assert [tag for tag in tags if f"\n| `{tag}` |" not in PAGE] == []


@pytest.mark.parametrize("kind", KINDS)
def test_it_names_every_axiom(kind):
    assert [name for name in declared_by(kind) if name not in PAGE] == []
