"""Workers on this machine: a process for each GPU, or else for each core.

They are plain subprocesses. Forking is unsafe with CUDA, and multiprocessing's other ways would
import the caller's script again.
"""

import os
import pickle
import subprocess
import sys
import threading
from contextlib import suppress

import torch

from experiments._dispatch.pool import WorkerLostError
from experiments._engine.cards import find_cards
from experiments._work import Job, Problem, Reply

# Each process loads its own torch and its own copy of the data.
DEFAULT_MAX_CPU_WORKERS = 8
# glibc would hand a step's activations back to the system, and fault them in again at the next.
_KEEP_FREED_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(2**25), "MALLOC_TRIM_THRESHOLD_": str(2**28)}


def worker_environments(most: int | None, device: str = "auto") -> dict[str, dict[str, str]]:
    """Each worker's name, and the environment variables that give it its device."""
    if device != "cpu" and (usable := find_cards().usable[:most]):
        visible = os.environ.get("CUDA_VISIBLE_DEVICES")
        gpus = [visible.split(",")[card].strip() if visible else str(card) for card in usable]
        return {f"GPU {gpu}": {"CUDA_VISIBLE_DEVICES": gpu} for gpu in gpus}
    if device != "cpu" and torch.backends.mps.is_available():
        return {"Apple's GPU": {}}
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    count = most or min(cores or 1, DEFAULT_MAX_CPU_WORKERS)
    return {f"CPU {position}": _KEEP_FREED_MEMORY for position in range(count)}


class LocalPool:
    def __init__(self, most: int | None, device: str = "auto") -> None:
        self._environments = worker_environments(most, device)
        self._processes: dict[str, subprocess.Popen[bytes]] = {}
        self._holds: dict[str, Problem] = {}
        self._closed, self._starting = False, threading.Lock()

    def workers(self) -> list[str]:
        return list(self._environments)

    def advance(self, worker: str, problem: Problem, job: Job) -> Reply:
        process = self._process(worker)
        assert process.stdin and process.stdout
        try:
            news = None if self._holds.get(worker) is problem else problem
            pickle.dump((news, job), process.stdin, pickle.HIGHEST_PROTOCOL)
            process.stdin.flush()
            answer = pickle.load(process.stdout)
        except (OSError, EOFError, ValueError, pickle.UnpicklingError):
            self._dismiss(worker, process)
            raise WorkerLostError(f"{worker} ended with status {process.returncode}") from None
        if isinstance(answer, Exception):
            self._dismiss(worker, process)
            raise answer
        self._holds[worker] = problem
        return answer

    def close(self) -> None:
        with self._starting:
            self._closed = True
        for process in list(self._processes.values()):
            _stop(process)

    def _dismiss(self, worker: str, process: subprocess.Popen[bytes]) -> None:
        self._holds.pop(worker, None)
        _stop(self._processes.pop(worker, process))

    def _process(self, worker: str) -> subprocess.Popen[bytes]:
        with self._starting:
            if self._closed:
                raise WorkerLostError("the sweep has stopped")
            if worker not in self._processes:
                # -P and our own path: a theory.py in the working folder must not replace ours.
                path = {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}
                self._processes[worker] = subprocess.Popen(
                    [sys.executable, "-P", "-m", "experiments._dispatch.worker"],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    env=os.environ | path | {"OMP_NUM_THREADS": "1"} | self._environments[worker],
                )
            return self._processes[worker]


def _stop(process: subprocess.Popen[bytes]) -> None:
    process.kill()
    # Closes the pipes, whose buffers may hold bytes that can no longer be sent.
    with suppress(OSError), process:
        pass
    process.wait()
