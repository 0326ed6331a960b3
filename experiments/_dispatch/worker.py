"""What a worker does with a job. Run as a module, it serves jobs over its standard streams."""

import os
import pickle
import queue
import signal
import sys
import threading
import traceback
from typing import TYPE_CHECKING, Any

from experiments._work import Job, Problem, Reply, StartAfreshError
from theory._errors import InputError, MissingExtraError, needs_extra

if TYPE_CHECKING:
    from experiments._engine.engine import Engine

# The process's one engine, kept between jobs for its compiled steps and captured graphs.
_engines: list["Engine"] = []
_device_in_use = threading.Lock()


def advance(problem: Problem, job: Job) -> Reply:
    # Imported late because a Dask scheduler unpickles this function, and need not have torch.
    with needs_extra("experiments"):
        import torch

        from experiments._engine.devices import best_device, this_cpu
        from experiments._engine.engine import Engine
        from experiments._inspection import require_same_model

    with _device_in_use:
        # Sums depend on how they are split among threads, and results must not depend on that.
        torch.set_num_threads(1)
        wanted = (problem.identity, job.options)
        if _engines and (_engines[0].problem.identity, _engines[0].options) != wanted:
            _engines.pop().close()
        if _engines:
            engine = _engines.pop()
        else:
            dataset = problem.dataset
            require_same_model(problem.model, dataset.input_shape, dataset.classes)
            device = this_cpu() if job.options.device == "cpu" else best_device()
            engine = Engine(problem, device, job.options)
        reply = engine.advance(job)
        # Put back only now: after an error its lanes are in no known state.
        _engines.append(engine)
        return reply


def serve() -> None:
    """Answer each (problem, job); a problem of None means the last one. Errors are answers too."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    requests: queue.SimpleQueue[tuple[Any, Job]] = queue.SimpleQueue()

    def listen() -> None:
        try:
            while True:
                requests.put(pickle.load(sys.stdin.buffer))
        except (EOFError, pickle.UnpicklingError):
            # The command has gone, perhaps by kill -9. Do not go on holding its device.
            os._exit(0)
        except Exception:
            traceback.print_exc()
            os._exit(1)

    threading.Thread(target=listen, daemon=True).start()
    problem: Any = None
    while True:
        sent, job = requests.get()
        problem = sent or problem
        answer: Reply | Exception
        try:
            answer = advance(problem, job)
        except (InputError, MissingExtraError, StartAfreshError) as error:
            answer = error
        except Exception:
            answer = RuntimeError(f"a worker failed:\n{traceback.format_exc()}")
        try:
            pickle.dump(answer, answers, pickle.HIGHEST_PROTOCOL)
            answers.flush()
        except BrokenPipeError:
            os._exit(0)


if __name__ == "__main__":
    serve()
