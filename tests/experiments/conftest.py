from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

pytest.importorskip("torch")

import torch
import torch._dynamo  # it reads functions of torch that tests replace, so it must come first

from experiments import _run
from experiments._dispatch import worker as worker_module
from experiments._engine import devices
from experiments._sweep.reader import read_sweep
from tests.experiments.stand_in import Cuda

SMALL_SWEEP = """
seeds = 2

[data]
name = "digits"
train = [130, 20]
validation = 20
test = 50

[model]
name = "mlp"

[training]
epochs = 4
learning_rate = 0.05
momentum = 0.9
"""
ONE_SETTING = '[[setting]]\nname = "IW"\nexponent = 1\nearly_stopping = true\n'


class ThisProcess:
    """A pool of one worker, without the seconds that it takes to start one."""

    def __init__(self):
        self.jobs = []

    def workers(self):
        return ["here"]

    def advance(self, worker, problem, job):
        self.jobs.append(job)
        return worker_module.advance(problem, job)

    def close(self):
        pass

    def trained(self):
        """The runs that were sent here since the last call."""
        runs = {state.run for job in self.jobs for state in job.states}
        self.jobs.clear()
        return runs


@pytest.fixture
def pool(monkeypatch):
    """Sweeps train in this process."""
    here = ThisProcess()
    monkeypatch.setattr(_run, "_pool", lambda sweep, scheduler: here)
    monkeypatch.setattr(devices, "best_device", devices.Cpu)
    monkeypatch.setattr(worker_module, "_engines", [])
    return here


@pytest.fixture
def no_pictures(monkeypatch):
    monkeypatch.setattr(_run, "write_report", lambda *_, **__: None)


@pytest.fixture
def cuda(monkeypatch):
    cuda = Cuda()
    backends = SimpleNamespace(cudnn=SimpleNamespace())
    parts = {"device": lambda *_: torch.device("cpu"), "default_generator": torch.default_generator}
    stand_in = SimpleNamespace(cuda=cuda, backends=backends, __version__=torch.__version__, **parts)
    monkeypatch.setattr(devices, "torch", stand_in)
    devices._streams.cache_clear()
    yield cuda
    devices._streams.cache_clear()


@pytest.fixture
def sweep_file(tmp_path):
    """Write a small sweep on the digits, with these tables at its end."""

    def write(tables=ONE_SETTING, *, head=SMALL_SWEEP):
        path = tmp_path / "sweep.toml"
        path.write_text(f"{head}\n{tables}", encoding="utf-8")
        return path

    return write


@pytest.fixture
def small_sweep(sweep_file):
    """The problem and the runs of a small sweep."""

    def read(*tables, **options):
        sweep = read_sweep(sweep_file(*tables, **options))
        return _run.load_problems(sweep)[0], sweep.runs()

    return read


@pytest.fixture
def image_sweep(tmp_path, small_sweep):
    """The same for a network by name, on three classes of made images."""

    def read(model, *, side=32, training="", batch_size=8):
        labels = np.repeat([0, 1, 2], [14, 9, 6])
        images = np.random.default_rng(0).integers(200, size=(len(labels), side, side, 3))
        np.savez(tmp_path / "images.npz", x=images.astype(np.uint8), y=labels)
        head = f"""
            seeds = 1
            data = {{ path = "images.npz", validation = 1, test = 1 }}
            model = {{ name = "{model}" }}
            [training]
            epochs = 3
            batch_size = {batch_size}
            learning_rate = 0.001
            momentum = 0.9
            {training}
        """
        return small_sweep(head=head)

    return read


@pytest.fixture
def shared_file():
    def find(name):
        path = Path(__file__).parents[3] / "shared" / "data" / name
        if not path.exists():
            pytest.skip(f"{name} is third-party data that is not part of the project")
        return path

    return find


@pytest.fixture
def command(monkeypatch, capsys):
    """Run the command in this process: its exit status, output and errors."""
    from experiments._cli import main

    def call(*arguments):
        monkeypatch.setattr("sys.argv", ["tailproof-experiments", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return (stop.value.code, *capsys.readouterr())

    return call
