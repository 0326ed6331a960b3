"""What the dispatcher asks of a set of workers."""

from typing import Protocol

from experiments._work import Job, Problem, Reply


class WorkerLostError(Exception):
    """The worker died or left. Its job can be given to another."""


class Pool(Protocol):
    def workers(self) -> list[str]:
        """The names of those that are there now."""

    def advance(self, worker: str, problem: Problem, job: Job) -> Reply:
        """Wait for the reply. It is called from threads, one at a time for each worker."""

    def close(self) -> None:
        """Stop at once, and let every waiting call end."""
