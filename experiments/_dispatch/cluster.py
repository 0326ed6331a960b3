"""The workers of a Dask cluster. Data and checkpoints travel with the jobs."""

from concurrent.futures import CancelledError
from importlib.metadata import PackageNotFoundError, version
from typing import Any

from experiments._dispatch.pool import WorkerLostError
from experiments._dispatch.worker import advance
from experiments._work import Job, Problem, Reply
from theory._errors import InputError, needs_extra

with needs_extra("cluster"):
    import distributed

CONNECT_SECONDS = 15
POLL_SECONDS = 2


class ClusterPool:
    """Each job is pinned to a worker, because the worker keeps its data and its graphs."""

    def __init__(self, address: str) -> None:
        self._address = address
        self._holds: dict[str, tuple[Problem, distributed.Future]] = {}
        try:
            self._client = distributed.Client(
                address, timeout=CONNECT_SECONDS, set_as_default=False
            )
        except (OSError, ValueError) as error:
            raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from None

    def workers(self) -> list[str]:
        try:
            return sorted(self._client.nthreads())
        except (OSError, RuntimeError, CancelledError):
            raise InputError(
                f"lost the Dask scheduler at {self._address}; the same command resumes the sweep"
            ) from None

    def advance(self, worker: str, problem: Problem, job: Job) -> Reply:
        try:
            if worker not in self._holds:
                self._check_installation(worker)
            if worker not in self._holds or self._holds[worker][0] is not problem:
                self._holds[worker] = problem, self._send(problem, worker)
            arguments = self._holds[worker][1], self._send(job, worker)
            future = self._client.submit(advance, *arguments, workers=[worker], pure=False)
            while worker in self.workers():
                try:
                    return future.result(POLL_SECONDS)
                except TimeoutError:
                    continue
        except (OSError, CancelledError, distributed.KilledWorker) as error:
            cause = type(error).__name__
        except (KeyError, ValueError):
            # Dask's words for an address that it no longer knows.
            if worker in self.workers():
                raise
            cause = "it left the cluster"
        else:
            cause = "it left the cluster"
        self._holds.pop(worker, None)
        raise WorkerLostError(f"{worker} was lost ({cause})")

    def close(self) -> None:
        self._client.close()

    def _check_installation(self, worker: str) -> None:
        try:
            theirs = self._client.run(version, "tailproof", workers=[worker])[worker]
        except PackageNotFoundError:
            theirs = "not installed"
        if theirs != version("tailproof"):
            raise InputError(
                f"tailproof is {version('tailproof')} here and {theirs} on the worker {worker}; "
                "install the same on the scheduler and on every worker"
            )

    def _send(self, value: Any, worker: str) -> distributed.Future:
        return self._client.scatter(value, workers=[worker], hash=False)
