"""Real processes: killed commands and workers, and a Dask cluster on this machine."""

import json
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path

import pandas as pd
import pytest

import experiments
from experiments import _run
from experiments._dispatch.local import LocalPool
from experiments._dispatch.pool import WorkerLostError
from experiments._sweep.spec import EngineOptions
from experiments._work import Job, RunState

PATIENCE = 600
ENVIRONMENT = os.environ | {
    "PYTHONPATH": str(Path(experiments.__file__).parents[1]),
    "CUDA_VISIBLE_DEVICES": "",
}
PAUSING = """
[engine]
checkpoint_seconds = 0
workers = 1
[[setting]]
name = "IW"
exponent = 1
epochs = 15
early_stopping = true
"""
WITHOUT_TORCH = """
import sys
from experiments._cli import main
heavy = {"numpy", "pandas", "sympy", "torch"} & set(sys.modules)
assert not heavy, heavy

class Absent:
    def find_spec(self, name, *_):
        if name in ("torch", "flint", "z3", "cvxpy"):
            raise ModuleNotFoundError(name=name)

sys.meta_path.insert(0, Absent())
import experiments
experiments.summarize
main()
"""


@pytest.fixture
def start(tmp_path):
    """Start Python as a console script does, in a folder whose own modules would break us."""
    folder = tmp_path / "here"
    (folder / "experiments").mkdir(parents=True)
    for name in ("theory.py", "experiments/__init__.py"):
        (folder / name).write_text("raise SystemExit('the wrong module')")
    with ExitStack() as stack:

        def python(*arguments, **options):
            line = [sys.executable, "-P", *map(str, arguments)]
            process = stack.enter_context(
                subprocess.Popen(line, cwd=folder, env=ENVIRONMENT, **options)
            )
            stack.callback(process.kill)
            return process

        yield python


def wait_until(condition, alive):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert alive() and time.monotonic() < deadline
        time.sleep(0.005)


def test_after_kill_9_the_same_command_ends_with_identical_results(
    start, pool, sweep_file, tmp_path
):
    path, out = sweep_file(PAUSING), tmp_path / "killed"
    line = ("-m", "experiments", "run", path, "--out", out)
    first = start(*line, stderr=subprocess.PIPE)
    wait_until(
        lambda: any(out.glob("runs/*.json")) and any(out.glob("runs/*.npz")),
        lambda: first.poll() is None,
    )
    first.send_signal(signal.SIGSTOP)
    with pytest.raises(ValueError, match="another command is using"):
        experiments.run(path, out=out)
    first.kill()
    # The worker shares this pipe, so the pipe ends only once the worker has left too.
    first.communicate(timeout=PATIENCE)
    assert not (out / "results.csv").exists()
    (out / "runs/.cut.npz.1.partial").write_text("half a checkpoint")

    experiments.run(path, out=out)
    assert sum(len(job.states) for job in pool.jobs) < 3 * 15 + 1
    path.write_text(path.read_text().replace("checkpoint_seconds = 0", ""))
    experiments.run(path, out=tmp_path / "whole")
    assert files_of(out) == files_of(tmp_path / "whole")


def files_of(out):
    return {file.name: file.read_bytes() for file in [*out.glob("runs/*"), *out.glob("*.csv")]}


def test_a_local_worker_that_dies_is_replaced(small_sweep, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    problem, runs = small_sweep()
    local, job = LocalPool(1), Job([RunState(run=runs[0])], 0, EngineOptions())
    (worker,) = local.workers()
    try:
        local._process(worker).kill()
        with pytest.raises(WorkerLostError, match="status -9"):
            local.advance(worker, problem, job)
        assert local.advance(worker, problem, job).states[0].epoch == 1
    finally:
        local.close()


def test_a_cluster_that_loses_a_worker_gives_the_local_table(start, sweep_file, tmp_path, request):
    distributed = pytest.importorskip("distributed")
    path, out, note = sweep_file(PAUSING), tmp_path / "cluster", tmp_path / "scheduler.json"
    quiet = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
    place = ("--scheduler-file", note)
    scheduler = start("-m", "distributed.cli.dask_scheduler", "--port", 0, *place, *quiet)
    wait_until(
        lambda: note.exists() and note.read_text().endswith("}"), lambda: scheduler.poll() is None
    )
    address = json.loads(note.read_text())["address"]
    single = ("--no-nanny", "--nthreads", 1, "--local-directory", tmp_path)
    workers = [
        start("-m", "distributed.cli.dask_worker", address, *single, *quiet) for _ in range(2)
    ]
    with distributed.Client(address, timeout=PATIENCE) as client:
        client.wait_for_workers(2, timeout=PATIENCE)

    notes = []
    sweep = _run.read_sweep(path)
    with ThreadPoolExecutor() as thread:
        job = thread.submit(_run.run_sweep, sweep, out, scheduler=address, on_note=notes.append)
        try:
            wait_until(lambda: len(list(out.glob("runs/*.npz"))) == 2, lambda: not job.done())
            workers[0].kill()
            results = job.result(PATIENCE)
        finally:
            scheduler.kill()
    assert any("was lost" in note for note in notes)
    request.getfixturevalue("pool")
    pd.testing.assert_frame_equal(results, experiments.run(path, out=tmp_path / "local"))
    assert files_of(out) == files_of(tmp_path / "local")


def test_the_command_is_light_and_without_torch_says_how_to_install_it(start):
    process = start("-c", WITHOUT_TORCH, "run", "digits", stderr=subprocess.PIPE, text=True)
    errors = process.communicate(timeout=PATIENCE)[1]
    assert process.returncode == 2
    assert "torch is not installed" in errors and "pip install '.[experiments]'" in errors


def test_a_worker_that_left_between_jobs_is_lost_and_no_error():
    distributed = pytest.importorskip("distributed")
    from experiments._dispatch.cluster import ClusterPool

    options = {"processes": False, "protocol": "inproc", "dashboard_address": None}
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster:
        remote = ClusterPool(cluster.scheduler_address)
        with closing(remote):
            gone = remote.workers()[0]
            remote._holds[gone] = "a problem", None
            remote._client.retire_workers([gone])
            with pytest.raises(WorkerLostError, match="left the cluster"):
                remote.advance(gone, "a problem", "a job")
