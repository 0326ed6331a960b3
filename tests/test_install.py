"""The package as users get it: built, and installed in a new environment outside the checkout."""

import json
import shutil
import site
import subprocess
import sys
import venv
import zipfile
from importlib.util import find_spec
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PACKAGES = ("theory", "verify", "experiments")
HEAVY = {"numpy", "sympy", "torch", "matplotlib", "pandas", "z3", "flint", "cvxpy", "sklearn"}


def run(*command, status=0, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == status, done.stdout + done.stderr
    assert "Traceback" not in done.stderr
    return done


def without(modules, code):
    """Python arguments that run the code as if the modules were not installed."""
    blocker = f"""
import sys
class Absent:
    def __init__(self, finder):
        self.finder = finder
    def __getattr__(self, name):
        return getattr(self.finder, name)
    def find_spec(self, name, *rest):
        return None if name in {sorted(modules)} else self.finder.find_spec(name, *rest)
sys.meta_path[:] = map(Absent, sys.meta_path)
"""
    return sys.executable, "-c", blocker + code


@pytest.fixture
def no_search_path(monkeypatch):
    """A checkout on PYTHONPATH would hide the installed package."""
    monkeypatch.delenv("PYTHONPATH", raising=False)


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    folder = tmp_path_factory.mktemp("source")
    for package in PACKAGES:
        shutil.copytree(ROOT / package, folder / package, ignore=shutil.ignore_patterns("*.pyc"))
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, folder)
    identity = ("-c", "user.name=test", "-c", "user.email=test@example.invalid")
    for step in (["init"], ["add", "."], [*identity, "commit", "--no-gpg-sign", "-m", "source"]):
        run("git", *step, cwd=folder)
    return folder


@pytest.fixture(scope="module")
def wheel(repository, tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    run(sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", folder, repository)
    return next(folder.glob("*.whl"))


def install(requirement, folder):
    """Only the dependencies are borrowed from this environment, to spare gigabytes of torch."""
    venv.create(folder, symlinks=True)
    [packages] = folder.glob("lib/python*/site-packages")
    (packages / "dependencies.pth").write_text("\n".join(site.getsitepackages()))
    options = ("--no-deps", "--no-build-isolation", "--no-index", "--ignore-installed")
    run(folder / "bin/python", "-m", "pip", "install", *options, requirement)
    where = run(folder / "bin/python", "-c", "import verify; print(verify.__file__)", cwd=folder)
    assert where.stdout.startswith(str(packages))
    return folder / "bin"


@pytest.fixture
def project(tmp_path):
    """A user's folder whose own modules have our packages' names."""
    folder = tmp_path / "project"
    (folder / "experiments").mkdir(parents=True)
    for name in ("theory.py", "verify.py", "experiments/__init__.py"):
        (folder / name).write_text("raise SystemExit('the user module was imported')")
    return folder


def test_the_wheel_holds_every_file_of_the_packages(wheel, repository):
    tracked = run("git", "ls-files", *PACKAGES, cwd=repository).stdout.split()
    assert {f"{package}/py.typed" for package in PACKAGES} <= set(tracked)
    assert set(tracked) - set(zipfile.ZipFile(wheel).namelist()) == set()


@pytest.mark.usefixtures("no_search_path")
@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_both_commands_work_once_installed(origin, wheel, repository, project, tmp_path):
    scripts = install(
        wheel if origin == "wheel" else f"git+{repository.as_uri()}", tmp_path / "env"
    )
    only = ("--only", "wang/lemma-E.1")
    report = json.loads(run(scripts / "tailproof", "check", *only, "--json", cwd=project).stdout)
    assert report["claims"][0]["verdict"] == "refuted"
    if find_spec("torch"):
        sweep = ("run", "digits", "--seeds", 2, "--epochs", 2, "--out", "runs")
        run(scripts / "tailproof-experiments", *sweep, cwd=project)
        assert (project / "runs/results.csv").read_text().count("poly") >= 10


def test_without_torch_verify_works_and_the_rest_says_what_to_install(tmp_path):
    absent = ("torch", "torchvision", "safetensors")
    check = without(absent, "from verify._cli.app import main; main()")
    run(*check, "check", "--only", "wang/appendix-G", cwd=tmp_path)
    sweep = without(absent, "from experiments._cli import main; main()")
    assert "pip install" in run(*sweep, "run", "digits", status=2, cwd=tmp_path).stderr
    loss = "try:\n import theory.nn\nexcept ImportError as error:\n print(error)"
    assert "[experiments]" in run(*without(absent, loss), cwd=tmp_path).stdout


@pytest.mark.skipif(not find_spec("torch"), reason="needs the experiments extra")
def test_training_needs_no_prover(tmp_path):
    code = "import theory.nn; theory.nn.PolyTailLoss(); from experiments._cli import main; main()"
    sweep = ("run", "digits", "--seeds", 1, "--epochs", 1, "--out", "runs")
    run(*without(("flint", "z3", "cvxpy"), code), *sweep, cwd=tmp_path)
    assert (tmp_path / "runs/report.html").exists()


@pytest.mark.parametrize("package", ["verify", "experiments"])
def test_help_imports_nothing_heavy_and_every_command_has_an_example(package):
    done = run(sys.executable, "-X", "importtime", "-m", package, "--help")
    assert not HEAVY & {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    listed = done.stdout.partition("Commands:")[2].splitlines()
    commands = [line.split()[0] for line in listed if line[:2] == "  " and line[2] != " "]
    assert commands
    for command in commands:
        assert "Example" in run(sys.executable, "-m", package, command, "--help").stdout
