"""The GPU's code path, on CPU tensors, with stand-ins for CUDA's streams and graphs.

A stand-in graph records the operations that torch dispatches and replays them on the same memory
without running any Python, as a real one does. It refuses what CUDA refuses during a capture.
"""

from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map_only

from experiments._dispatch.local import worker_environments
from experiments._engine import devices, lane
from experiments._engine.devices import Cpu, Gpu
from experiments._engine.engine import Engine
from experiments._sweep.spec import EngineOptions
from experiments._work import Job, RunState
from theory import InputError

UNCOMPILED = EngineOptions(compile=False)
NEEDS_THE_HOST = (
    "_local_scalar_dense",
    "nonzero",
    "masked_select",
    "equal",
    "lift_fresh",
    "unique",
)
GRAPH_BYTES = 100
MIXED = """
[[setting]]
name = "IW"
exponent = [0, 1.5]
[[setting]]
name = "DRO"
losses = "poly-smooth"
group_dro = 0.1
weight_decay = 0.01
[[setting]]
name = "Fewer"
losses = "vs"
undersample = true
"""


class Recorder(TorchDispatchMode):
    def __init__(self, operations):
        super().__init__()
        self.operations = operations

    @classmethod
    def ignore_compile_internals(cls):
        return True

    def __torch_dispatch__(self, function, types, arguments=(), options=None):
        assert not function.__name__.startswith(NEEDS_THE_HOST), f"{function} during a capture"
        if function is torch.ops.aten.index.Tensor:
            assert all(index.dtype == torch.int64 for index in arguments[1]), (
                "a mask needs the host"
            )
        result = function(*arguments, **(options or {}))
        if not function.is_view and torch.Tag.inplace_view not in function.tags:
            call = (arguments, options or {}, result)
            self.operations.append((function, *tree_map_only(torch.Tensor, torch.detach, call)))
        return result


class Graph:
    def __init__(self, cuda):
        self.cuda, self.operations = cuda, []

    def pool(self):
        return self.memory

    @torch.no_grad()
    def replay(self):
        assert self in self.cuda.graphs, "replayed after its release"
        assert self.cuda.current[-1] is self.stream, "cuBLAS's workspace is another stream's"
        self.cuda.replays.append(self.stream)
        for function, arguments, options, kept in self.operations:
            result = function(*arguments, **options)
            for place, value in zip(tree_leaves(kept), tree_leaves(result), strict=True):
                if torch.is_tensor(place) and place.data_ptr() != value.data_ptr():
                    place.copy_(value)

    def reset(self):
        self.cuda.graphs.remove(self)


class Stream:
    def synchronize(self):
        pass


class Cuda:
    """Stands in for torch.cuda, with a memory in which each graph takes the same room."""

    Stream = Stream

    def __init__(self):
        self.graphs, self.replays, self.current = [], [], [None]
        self.captures, self.memory, self.hidden_use = 0, 10**6, 0
        self.default_generators = [torch.default_generator]
        self.init = self.synchronize = self.empty_cache = lambda: None
        self.get_device_name = lambda: "a stand-in"
        self.is_bf16_supported = lambda including_emulation: False
        self.CUDAGraph = partial(Graph, self)

    def mem_get_info(self):
        return self.memory - GRAPH_BYTES * len(self.graphs), self.memory

    @contextmanager
    def stream(self, stream):
        self.current.append(stream)
        try:
            yield
        finally:
            self.current.pop()

    @contextmanager
    def graph(self, graph, pool, stream):
        if self.mem_get_info()[0] - self.hidden_use < GRAPH_BYTES:
            raise torch.OutOfMemoryError
        sharers = [other.stream for other in self.graphs if other.memory is pool]
        assert pool is None or set(sharers) == {stream}, "a pool must be live, and one stream's"
        graph.stream, graph.memory = stream, pool or object()
        with torch.compiler.set_stance("fail_on_recompile"), Recorder(graph.operations):
            yield
        self.graphs.append(graph)
        self.captures += 1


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


def finish(engine, runs, seconds=0):
    """Train to the end. With no seconds, runs pause after each epoch and come back in turn."""
    states = {run: RunState(run=run) for run in runs}
    while going := [state for state in states.values() if not state.ended]:
        reply = engine.advance(Job(going, seconds, engine.options))
        states = {state.run: state for state in reversed(reply.states)} | {
            run: state for run, state in states.items() if state.ended
        }
    return [states[run] for run in runs]


def assert_as_on_the_cpu(problem, states, tolerance=0.0):
    alone = finish(Engine(problem, Cpu(), UNCOMPILED), [state.run for state in states], 1e9)
    for found, expected in zip(states, alone, strict=True):
        np.testing.assert_allclose(found.train_loss, expected.train_loss, rtol=tolerance)
        assert (found.scores, found.diverged) == (expected.scores, expected.diverged)


def test_captured_runs_side_by_side_equal_runs_alone(small_sweep, cuda):
    problem, runs = small_sweep(MIXED)
    runs.append(replace(runs[0], method=replace(runs[0].method, learning_rate=1e30)))
    states = finish(Engine(problem, Gpu(), replace(UNCOMPILED, concurrent_runs=5)), runs)
    assert len(set(cuda.replays)) == 5
    assert [state.diverged for state in states] == [False] * 12 + [True]
    assert_as_on_the_cpu(problem, states)


def test_an_epoch_is_one_graph_which_serves_every_weighting_and_rate(small_sweep, cuda):
    problem, runs = small_sweep(
        '[[setting]]\nname = "a"\nlosses = "poly"\nexponent = [0, 1]\nlearning_rate = [0.1, 0.01]'
    )
    engine = Engine(problem, Gpu(), replace(UNCOMPILED, concurrent_runs=2))
    states = finish(engine, runs, 1e9)
    assert (cuda.captures, len(cuda.replays)) == (2, 8 * 4)
    assert cuda.replays[0] is cuda.replays[2] is not cuda.replays[1]
    assert_as_on_the_cpu(problem, states)
    engine.close()
    assert not cuda.graphs


def test_a_job_ends_early_once_most_of_its_lanes_are_idle(small_sweep, cuda):
    problem, runs = small_sweep('[[setting]]\nname = "a"\nlosses = "poly"\nepochs = [1, 2, 50]')
    job = Job([RunState(run=run) for run in runs], 1e9, UNCOMPILED)
    states = Engine(problem, Gpu(), UNCOMPILED).advance(job).states
    assert [state.epoch for state in states] == [1, 1, 2, 2, 2, 2]
    assert not any(state.epoch for state in job.states)


def test_a_long_epoch_replays_a_shorter_graph(small_sweep, cuda, monkeypatch):
    monkeypatch.setattr(lane, "MAX_STEPS_A_GRAPH", 3)
    problem, runs = small_sweep('[[setting]]\nname = "a"\nbatch_size = 20')
    states = finish(Engine(problem, Gpu(), UNCOMPILED), runs[:1])
    assert (cuda.captures, len(cuda.replays)) == (2, 3 * 4)
    assert_as_on_the_cpu(problem, states)


@pytest.mark.parametrize(("model", "side"), [("paper-cnn", 20), ("resnet18", 8)])
def test_convolutions_and_batch_norm_survive_warm_up_and_capture(image_sweep, cuda, model, side):
    problem, runs = image_sweep(model, side=side, batch_size=16)
    states = finish(Engine(problem, Gpu(), UNCOMPILED), runs[-1:], 1e9)
    assert_as_on_the_cpu(problem, states, 1e-5)


def test_autocast_is_captured_without_stale_weights(small_sweep, cuda):
    cuda.is_bf16_supported = lambda including_emulation: True
    problem, runs = small_sweep()
    states = finish(Engine(problem, Gpu(), UNCOMPILED), runs)
    assert states[0].environments[0]["precision"] == "bfloat16"
    for state in states:
        state.run = replace(state.run, method=replace(state.run.method, precision="bfloat16"))
    assert_as_on_the_cpu(problem, states)


def test_one_compilation_serves_all_runs_and_none_happens_in_a_capture(
    small_sweep, cuda, monkeypatch
):
    compiled = []

    def backend(graph, inputs):
        assert all(torch.is_tensor(x) and x.dtype != torch.float64 for x in inputs), "a constant"
        compiled.append(graph)
        return torch._dynamo.lookup_backend("aot_eager")(graph, inputs)

    monkeypatch.setattr(torch, "compile", partial(torch.compile, backend=backend))
    torch.compiler.reset()
    twins = MIXED.replace("undersample = true", "alpha = [2, 3]").replace('"vs"', '"poly"')
    problem, runs = small_sweep(twins)
    with torch._dynamo.config.patch(recompile_limit=1):
        engine = Engine(problem, Gpu(), EngineOptions(concurrent_runs=3))
        states = finish(engine, runs, 1e9)
    # The network once, five forms of loss, and the update with and without weight decay.
    assert len(compiled) == 1 + 5 + 2
    assert_as_on_the_cpu(problem, states, 1e-5)


def test_without_a_working_compiler_training_goes_on_and_says_so(small_sweep, cuda, monkeypatch):
    def backend(graph, inputs):
        raise OSError("no C compiler")

    monkeypatch.setattr(torch, "compile", partial(torch.compile, backend=backend))
    torch.compiler.reset()
    problem, runs = small_sweep()
    engine = Engine(problem, Gpu(), EngineOptions())
    reply = engine.advance(Job([RunState(run=run) for run in runs], 1e9, engine.options))
    assert "no C compiler" in reply.notes[0]
    assert_as_on_the_cpu(problem, reply.states)


@pytest.mark.parametrize(("memory", "hidden", "lanes"), [(450, 0, 3), (100, 0, 1), (900, 650, 2)])
def test_the_number_of_runs_fits_itself_to_the_memory(small_sweep, cuda, memory, hidden, lanes):
    cuda.memory, cuda.hidden_use = memory, hidden
    problem, runs = small_sweep()
    engine = Engine(problem, Gpu(), UNCOMPILED)
    states = finish(engine, runs)
    assert engine.capacity == len(cuda.graphs) == lanes
    assert_as_on_the_cpu(problem, states)


def test_a_run_too_large_for_the_card_is_a_clear_error(small_sweep, cuda):
    cuda.memory = GRAPH_BYTES - 1
    problem, runs = small_sweep()
    with pytest.raises(InputError, match="does not fit in the memory of a stand-in"):
        finish(Engine(problem, Gpu(), UNCOMPILED), runs)


def test_runs_with_dropout_do_not_share_a_device(small_sweep, cuda):
    problem, _ = small_sweep()
    problem = replace(problem, model=replace(problem.model, draws_random_numbers=True))
    assert Engine(problem, Gpu(), UNCOMPILED).capacity == 1


@pytest.mark.parametrize(
    ("visible", "most", "expected"),
    [(None, None, ["0", "1", "2"]), ("4, 6,GPU-ab", None, ["4", "6", "GPU-ab"]), (None, 1, ["0"])],
)
def test_each_local_gpu_gets_a_worker(monkeypatch, visible, most, expected):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 3)
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    if visible:
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    environments = worker_environments(most).values()
    assert [variables["CUDA_VISIBLE_DEVICES"] for variables in environments] == expected
