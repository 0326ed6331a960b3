"""Hands out slices of training and saves what comes back, until every run has ended."""

import math
import time
from collections import Counter, deque
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass

from experiments._dispatch.pool import Pool, WorkerLostError
from experiments._folder import Folder
from experiments._sweep.spec import EngineOptions, Run
from experiments._work import Job, Problem, Reply, RunState, StartAfreshError
from theory._errors import InputError

MAX_LOSSES_IN_A_ROW = 4
# For a cluster that has lost its last worker. Its first may be in a queue for any time.
USUAL_WAIT_SECONDS = 120


@dataclass(frozen=True, kw_only=True)
class Progress:
    runs: int
    ended: int
    diverged: int
    share_done: float
    seconds_left: float | None
    workers: int


class Dispatcher:
    def __init__(
        self,
        states: dict[Run, RunState],
        problems: dict[int, Problem],
        folder: Folder,
        options: EngineOptions,
        *,
        on_progress: Callable[[Progress], None],
        on_notes: Callable[..., None],
    ) -> None:
        """`states` is kept up to date in place."""
        self._states, self._problems, self._folder = states, problems, folder
        self._options, self._on_progress, self._on_notes = options, on_progress, on_notes
        # Runs that have begun go first, so that few checkpoints exist at a time.
        unfinished = (state for state in states.values() if not state.ended)
        self._waiting = deque(sorted(unfinished, key=lambda state: not state.epoch))
        self._busy: dict[Future[Reply], tuple[str, Job]] = {}
        self._capacities: dict[str, int] = {}
        self._losses: Counter[Run] = Counter()
        self._epochs = sum(run.method.epochs for run in states)
        self._epochs_left = sum(state.epochs_left for state in states.values())
        self._diverged = sum(state.diverged for state in states.values())
        self._pace: deque[tuple[int, float]] = deque(maxlen=200)
        self._began = self._last_reply = self._last_worker = time.monotonic()
        self._wait_seconds = options.wait_seconds or math.inf

    def finish(self, pool: Pool) -> None:
        """Train to the end, then close the pool."""
        with ThreadPoolExecutor(max_workers=1024) as threads:
            try:
                returned: list[RunState] = []
                while self._waiting or self._busy or returned:
                    workers = pool.workers()
                    # Workers get their next job before the disk gets their last.
                    self._hand_out(workers, pool, threads)
                    for state in returned:
                        self._folder.save(state)
                        if state.ended:
                            state.arrays = {}
                    self._wait_no_longer_than_allowed(workers)
                    self._on_progress(self._progress(len(workers)))
                    returned = self._collect()
            finally:
                pool.close()

    def _unfinished(self) -> int:
        return len(self._waiting) + sum(len(job.states) for _, job in self._busy.values())

    def _wait_no_longer_than_allowed(self, workers: list[str]) -> None:
        if workers or not self._unfinished():
            self._last_worker = time.monotonic()
            self._wait_seconds = self._options.wait_seconds or USUAL_WAIT_SECONDS
        elif time.monotonic() - self._last_worker > self._wait_seconds:
            raise InputError(
                f"the cluster has had no worker for {self._wait_seconds:g} s (wait_seconds under "
                "[engine]). Start some, and the same command resumes the sweep"
            )

    def _hand_out(self, workers: list[str], pool: Pool, threads: ThreadPoolExecutor) -> None:
        busy = {worker for worker, _ in self._busy.values()}
        for worker in workers:
            if worker in busy or not self._waiting:
                continue
            size = min(
                self._capacities.get(worker, 1), math.ceil(self._unfinished() / len(workers))
            )
            subset = self._waiting[0].run.subset
            states: list[RunState] = []
            while self._waiting and self._waiting[0].run.subset == subset and len(states) < size:
                states.append(self._waiting.popleft())
            # A first job of one epoch shows a worker's capacity and pace. Early jobs stay short.
            elapsed = time.monotonic() - self._began if worker in self._capacities else 0
            job = Job(states, min(self._options.checkpoint_seconds, elapsed), self._options)
            future = threads.submit(pool.advance, worker, self._problems[subset], job)
            self._busy[future] = worker, job

    def _collect(self) -> list[RunState]:
        """Wait a moment for replies, and return the runs that got further."""
        if self._waiting and not self._busy:
            time.sleep(1)  # a cluster whose workers have yet to start
        advanced = []
        for future in wait(self._busy, timeout=1, return_when=FIRST_COMPLETED).done:
            worker, job = self._busy.pop(future)
            try:
                reply = future.result()
            except WorkerLostError as error:
                self._take_back(worker, job, error)
                continue
            except StartAfreshError as error:
                self._on_notes(*error.notes)
                self._options = error.options
                self._capacities.pop(worker, None)
                self._waiting.extendleft(reversed(job.states))
                continue
            self._capacities[worker] = reply.capacity
            self._pace.append((reply.epochs, reply.seconds))
            self._last_reply = time.monotonic()
            self._on_notes(*reply.notes)
            for state in reply.states:
                if gained := self._states[state.run].epochs_left - state.epochs_left:
                    self._states[state.run] = state
                    self._epochs_left -= gained
                    self._diverged += state.diverged
                    del self._losses[state.run]
                    advanced.append(state)
            self._waiting.extendleft(state for state in reversed(reply.states) if not state.ended)
        return advanced

    def _take_back(self, worker: str, job: Job, error: WorkerLostError) -> None:
        self._capacities.pop(worker, None)
        self._losses.update(state.run for state in job.states)
        if max(self._losses.values()) >= MAX_LOSSES_IN_A_ROW:
            raise InputError(
                f"{MAX_LOSSES_IN_A_ROW} workers in a row were lost on the same run; last, {error}. "
                "If memory ran out, lower workers under [engine], or batch_size; on a GPU, try "
                "compile = false there. The same command resumes the sweep"
            )
        self._on_notes(f"{error}; its runs go on from their checkpoints.")
        self._waiting.extendleft(reversed(job.states))

    def _progress(self, workers: int) -> Progress:
        unfinished, left = self._unfinished(), None
        if self._pace and workers and unfinished:
            epochs, seconds = map(sum, zip(*self._pace, strict=True))
            whole = self._epochs_left * seconds / epochs / min(workers, unfinished)
            left = max(whole - (time.monotonic() - self._last_reply), 0)
        return Progress(
            runs=len(self._states),
            ended=len(self._states) - unfinished,
            diverged=self._diverged,
            share_done=1 - self._epochs_left / self._epochs,
            seconds_left=left,
            workers=workers,
        )
