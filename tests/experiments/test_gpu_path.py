"""The GPU's code path, on CPU tensors, with stand-ins for CUDA's streams and graphs."""

from dataclasses import replace
from functools import partial

import pytest
import torch

from experiments._engine import lane
from experiments._engine.devices import Gpu
from experiments._engine.engine import Engine
from experiments._sweep.spec import EngineOptions
from experiments._work import Job, RunState
from tests.experiments.stand_in import UNCOMPILED, assert_as_on_the_cpu, finish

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


def test_captured_runs_side_by_side_equal_runs_alone(small_sweep, cuda):
    problem, runs = small_sweep(MIXED)
    runs.append(replace(runs[0], method=replace(runs[0].method, learning_rate=1e30)))
    engine = Engine(problem, Gpu(), replace(UNCOMPILED, concurrent_runs=5))
    states = finish(engine, runs)
    assert len(set(cuda.replays)) == 5 and engine.mode.graphs
    assert [state.diverged for state in states] == [False] * 12 + [True]
    assert_as_on_the_cpu(problem, states)


def test_adamw_and_the_cosine_schedule_are_not_frozen_into_a_graph(small_sweep, cuda):
    problem, runs = small_sweep(
        '[[setting]]\nname = "a"\nlosses = "poly"\noptimizer = "adamw"\nschedule = "cosine"'
    )
    engine = Engine(problem, Gpu(), UNCOMPILED)
    assert_as_on_the_cpu(problem, finish(engine, runs))
    assert engine.mode.graphs


def test_an_epoch_is_one_graph_which_serves_every_weighting_and_rate(small_sweep, cuda):
    problem, runs = small_sweep(
        '[[setting]]\nname = "a"\nlosses = "poly"\nexponent = [0, 1]\nlearning_rate = [0.1, 0.01]'
    )
    engine = Engine(problem, Gpu(), replace(UNCOMPILED, concurrent_runs=2), self_check=False)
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
    # The self-check replays each graph once.
    assert (cuda.captures, len(cuda.replays)) == (2, 2 + 3 * 4)
    assert_as_on_the_cpu(problem, states)


@pytest.mark.parametrize(("model", "side"), [("paper-cnn", 20), ("resnet18", 8)])
def test_convolutions_and_batch_norm_survive_warm_up_and_capture(image_sweep, cuda, model, side):
    problem, runs = image_sweep(model, side=side, batch_size=16)
    states = finish(Engine(problem, Gpu(), UNCOMPILED), runs[-1:], 1e9)
    assert states[0].environments[0]["engine"] == "uncompiled steps in CUDA graphs"
    assert_as_on_the_cpu(problem, states, 1e-5)


def test_autocast_is_captured_without_stale_weights(small_sweep, cuda):
    cuda.is_bf16_supported = lambda including_emulation: True
    problem, runs = small_sweep()
    states = finish(Engine(problem, Gpu(), UNCOMPILED), runs)
    assert states[0].environments[0]["precision"] == "bfloat16" and cuda.graphs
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
    adamw = '[[setting]]\nname = "A"\nlosses = "poly"\noptimizer = "adamw"\nlearning_rate = 0.003'
    problem, runs = small_sweep(twins + adamw)
    with torch._dynamo.config.patch(recompile_limit=1):
        engine = Engine(problem, Gpu(), EngineOptions(concurrent_runs=3))
        states = finish(engine, runs, 1e9)
    # The network once, five forms of loss, SGD with and without weight decay, and AdamW.
    assert len(compiled) == 1 + 5 + 3
    assert str(engine.mode) == "compiled steps in CUDA graphs"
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
    assert str(engine.mode) == "uncompiled steps in CUDA graphs"
    assert_as_on_the_cpu(problem, reply.states)


@pytest.mark.parametrize(("memory", "hidden", "lanes"), [(450, 0, 3), (100, 0, 1), (900, 650, 2)])
def test_the_number_of_runs_fits_itself_to_the_memory(small_sweep, cuda, memory, hidden, lanes):
    cuda.memory, cuda.hidden_use = memory, hidden
    problem, runs = small_sweep()
    engine = Engine(problem, Gpu(), UNCOMPILED)
    states = finish(engine, runs)
    assert engine.capacity == len(cuda.graphs) == lanes
    assert_as_on_the_cpu(problem, states)


def test_runs_with_dropout_do_not_share_a_device(small_sweep, cuda):
    problem, _ = small_sweep()
    problem = replace(problem, model=replace(problem.model, draws_random_numbers=True))
    assert Engine(problem, Gpu(), UNCOMPILED).capacity == 1
