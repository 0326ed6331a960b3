"""One new entry in a copy of table.py, and no other change, gives a function everywhere."""

import json
import math
import os
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

import theory

ENTRY = """
ENTRIES += (
    Function(
        name="asinh",
        aliases=("arcsinh",),
        derivative="1/sqrt(1 + x**2)",
        trend=1,
        values={"0": "0"},
        reflection="-asinh(x)",
        symbol="arsinh",
        **_everywhere("asinh"),
    ),
)
"""

SCRIPT = """
import json
import subprocess
import sys
from importlib.util import find_spec

import verify
from theory._formula import parse_tree, unparse
from theory._losses import Loss
from verify._report.mathml import typeset

LOSS = "Piecewise((1 - asinh(z), z < 0), (exp(-z), True))"
HELP = ("-m", "verify", "prove", "--help")


def trained():
    import torch

    from theory.nn import FormulaLoss

    weight, criterion = torch.tensor(-1.0, requires_grad=True), FormulaLoss(LOSS)
    losses = []
    for _ in range(5):
        losses.append(criterion(weight * torch.tensor([1.0, -1.0]), torch.tensor([1, 0])))
        weight = weight - torch.autograd.grad(losses[-1], weight)[0]
    return [loss.item() for loss in losses]


if __name__ == "__main__":
    audit = verify.audit_loss(LOSS, timeout=300)
    found = {
        "parsed": unparse(parse_tree("arcsinh(2*x)")),
        "true": verify.prove("asinh(x) <= x", given=["x >= 0"], timeout=300).verdict,
        "false": verify.prove("asinh(x) <= log(1 + x)", given=["x >= 0"], timeout=300).verdict,
        "audit": {name: finding.verdict for name, finding in audit.properties.items()},
        "typeset": typeset("asinh(x)"),
        "help": subprocess.check_output([sys.executable, *HELP], text=True),
        "slope": Loss(LOSS).derivative(-0.75),
        "losses": trained() if find_spec("torch") else None,
    }
    print(json.dumps(found))
"""


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    folder, package = tmp_path_factory.mktemp("copy"), Path(theory.__file__).parent
    shutil.copytree(package, folder / "theory")
    with (folder / "theory/_functions/table.py").open("a", encoding="utf-8") as table:
        table.write(ENTRY)
    (folder / "use.py").write_text(SCRIPT)
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, (folder, package.parent)))}
    command = [sys.executable, "use.py"]
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_it_parses_and_is_typeset(found):
    assert found["parsed"] == "asinh(2*x)"
    assert ">arsinh</mi>" in found["typeset"]


def test_the_help_lists_it(found):
    assert "asinh," in found["help"]


def test_it_is_proved_and_refuted(found):
    assert (found["true"], found["false"]) == ("proved", "refuted")


def test_it_is_audited(found):
    holding = ("nonnegative", "continuous", "differentiable", "strictly_decreasing", "vanishes")
    assert found["audit"] == {**dict.fromkeys(holding, "proved"), "convex": "refuted"}


def test_it_is_evaluated(found):
    assert found["slope"] == pytest.approx(-0.8)


@pytest.mark.skipif(not find_spec("torch"), reason="needs torch")
def test_it_trains(found):
    first, second, *_, last = found["losses"]
    assert first == pytest.approx(1 + math.asinh(1))
    assert second == pytest.approx(1 + math.asinh(1 - math.sqrt(0.5)))
    assert last < 0.3
