"""The fast engine against the plain loop, on the CPU."""

import copy
from dataclasses import replace

import numpy as np
import pytest
import torch

from experiments._engine import lane as lanes
from experiments._engine.devices import Cpu
from experiments._engine.engine import Engine
from experiments._engine.lane import Lane
from experiments._engine.modes import Mode
from experiments._engine.plain import PlainLoop
from experiments._engine.schedule import Schedule
from experiments._engine.step import Step, upload
from experiments._engine.trainee import Trainee
from experiments._networks import initial_network, rearrange_for_speed
from experiments._sweep.spec import EngineOptions
from experiments._work import Job, RunState

OPTIONS = EngineOptions()
METHODS = [
    'losses = "cross-entropy"',
    'losses = "poly"\nexponent = 1.5\nmomentum = 0',
    'losses = "poly-smooth"\nexponent = 1\nalpha = 2\nweight_decay = 0.01',
    'losses = "poly-capped"\nexponent = 4',
    'losses = "logit-adjustment"',
    'losses = "cdt"',
    'losses = "ldam"',
    'losses = "vs"',
    'losses = "poly"\nundersample = true',
    'losses = "poly"\nschedule = "cosine"',
    'losses = "poly"\noptimizer = "adamw"\nlearning_rate = 0.003\nweight_decay = 0.1',
    'losses = "poly"\ngroup_dro = 0.1',
    'losses = "mine"\n[formulas]\nmine = "sqrt(1 + z^2) - z"',
]


def train(problem, state, seconds=1e9):
    engine = Engine(problem, Cpu(), OPTIONS, self_check=False)
    return engine.advance(Job([state], seconds, OPTIONS)).states[0]


def assert_follows_the_plain_loop(problem, run, tolerance):
    device = Cpu()
    trainee = Trainee(problem, RunState(run=run), device, Mode())
    lane = Lane(problem, upload(problem.dataset, device.place), device, device.queue(0))
    lane.prepare(trainee.form, copy.deepcopy(trainee.objective), Step(), graphs=True)
    trainee.enter(lane)
    plain = PlainLoop(problem, run, device)
    for _ in range(run.method.epochs):
        expected = plain.epoch()
        trainee.start_epoch()
        found = lane.finish_epoch()
        np.testing.assert_allclose(found.losses, expected.losses, rtol=tolerance)
        np.testing.assert_allclose(
            found.validation_logits, expected.validation_logits, atol=tolerance
        )
        assert found.train_accuracy == expected.train_accuracy
        trainee.finish_epoch()
    arrays = lane.arrays()
    for name, tensor in plain.network.state_dict().items():
        np.testing.assert_allclose(
            arrays[f"network/{name}"], tensor, atol=tolerance, rtol=tolerance
        )


@pytest.mark.parametrize("method", METHODS)
def test_every_method_follows_the_plain_loop_step_for_step(small_sweep, method):
    problem, runs = small_sweep(f'[[setting]]\nname = "it"\n{method}')
    assert_follows_the_plain_loop(problem, runs[0], 1e-5)


@pytest.mark.parametrize("method", METHODS[:2] + METHODS[-3:])
def test_an_epoch_neither_reads_a_value_nor_uses_a_tensor_on_the_host(small_sweep, method):
    problem, runs = small_sweep(f'[[setting]]\nname = "it"\n{method}')
    device = Cpu()
    device.place = torch.device("meta")
    trainee = Trainee(problem, RunState(run=runs[0]), device, Mode())
    lane = Lane(problem, upload(problem.dataset, device.place), device, device.queue(0))
    lane.prepare(trainee.form, copy.deepcopy(trainee.objective), Step(), graphs=False)
    trainee.enter(lane)
    trainee.start_epoch()
    with pytest.raises(RuntimeError, match="meta"):
        lane.finish_epoch()


@pytest.mark.parametrize("batch_size", [5, 8, 200])
def test_a_long_epoch_is_cut_into_windows_without_changing_it(small_sweep, monkeypatch, batch_size):
    monkeypatch.setattr(lanes, "MAX_STEPS_A_GRAPH", 3)
    problem, runs = small_sweep(f'[[setting]]\nname = "it"\nbatch_size = {batch_size}\nepochs = 2')
    assert_follows_the_plain_loop(problem, runs[0], 1e-5)


def test_the_papers_network_follows_the_plain_loop(image_sweep):
    problem, runs = image_sweep("paper-cnn", side=20)
    assert_follows_the_plain_loop(problem, runs[-1], 1e-5)


def test_rearranging_keeps_the_papers_network_and_its_gradients(image_sweep):
    problem, _ = image_sweep("paper-cnn")
    plain, fast = initial_network(problem, 0), initial_network(problem, 0)
    rearrange_for_speed(fast, for_tensor_cores=True)
    assert [type(layer) for layer in fast] != [type(layer) for layer in plain]
    assert list(fast.state_dict()) == list(plain.state_dict())
    # One output more than the paper's two classes adds 129 parameters.
    assert sum(tensor.numel() for tensor in fast.parameters()) == 1_522_754 + 129
    images = torch.randn(2, 3, 32, 32, generator=torch.Generator().manual_seed(0))
    gradients = [
        torch.autograd.grad(network(images).square().sum(), list(network.parameters()))
        for network in (plain, fast)
    ]
    torch.testing.assert_close(*gradients)


@pytest.mark.parametrize("method", ["group_dro = 0.5", 'optimizer = "adamw"\nschedule = "cosine"'])
def test_resuming_after_every_epoch_changes_nothing(small_sweep, method):
    problem, runs = small_sweep(f'[[setting]]\nname = "it"\nlosses = "poly"\n{method}')
    state = RunState(run=runs[0])
    while not state.ended:
        state = train(problem, state, 0)
    assert state == train(problem, RunState(run=runs[0]))


def test_dropout_and_batch_norm_resume_exactly(image_sweep):
    # 23 examples in batches of 11 leave one, which BatchNorm could not normalise.
    problem, runs = image_sweep("mobilenet_v3_small", batch_size=11)
    assert problem.model.draws_random_numbers and problem.model.has_batch_norm
    assert Schedule(problem, runs[0]).epoch_size == 22
    paused = train(problem, RunState(run=runs[0]), 0)
    torch.manual_seed(123)
    assert train(problem, paused) == train(problem, RunState(run=runs[0]))


def test_a_lane_keeps_nothing_of_the_run_before(small_sweep):
    problem, runs = small_sweep()
    exploding = replace(runs[0], method=replace(runs[0].method, learning_rate=1e30))
    engine = Engine(problem, Cpu(), OPTIONS)
    assert engine.advance(Job([RunState(run=exploding)], 1e9, OPTIONS)).states[0].diverged
    after = engine.advance(Job([RunState(run=runs[1])], 1e9, OPTIONS)).states[0]
    assert after == train(problem, RunState(run=runs[1]))


def test_early_stopping_scores_the_epoch_that_was_best_on_validation(small_sweep):
    problem, runs = small_sweep('[[setting]]\nname = "it"\nexponent = 2\nepochs = 30')
    whole = train(problem, RunState(run=runs[0]))
    assert whole.best_epoch < 30
    assert whole.scores["best"]["validation"] == max(whole.validation_accuracy)
    short = replace(runs[0], method=replace(runs[0].method, epochs=whole.best_epoch))
    assert train(problem, RunState(run=short)).scores["final"] == whole.scores["best"]


def test_a_seed_gives_its_own_start_and_order_whatever_the_loss(small_sweep):
    problem, runs = small_sweep()
    drawn = [
        (schedule.network_seed, schedule.next_epoch()[0].tolist())
        for schedule in (Schedule(problem, run) for run in runs)
    ]
    assert [run.seed for run in runs] == [0, 1, 0, 1]
    assert drawn[:2] == drawn[2:]
    assert drawn[0][0] != drawn[1][0] and drawn[0][1] != drawn[1][1]
    assert sorted(drawn[0][1]) == list(range(150))


def test_bfloat16_stays_close_to_float32(small_sweep):
    problem, runs = small_sweep()
    half = replace(runs[-1], method=replace(runs[-1].method, precision="bfloat16"))
    coarse, fine = (train(problem, RunState(run=run)) for run in (half, runs[-1]))
    assert coarse.environments[0]["precision"] == "bfloat16"
    assert coarse.train_loss != fine.train_loss
    np.testing.assert_allclose(coarse.train_loss, fine.train_loss, rtol=0.02)


@pytest.mark.parametrize(
    ("model", "instructions", "expected"),
    [("small-cnn", True, "bfloat16"), ("small-cnn", False, "float32"), ("mlp", True, "float32")],
)
def test_a_cpu_uses_bfloat16_only_where_it_pays(image_sweep, model, instructions, expected):
    problem, runs = image_sweep(model, side=12)
    engine = Engine(problem, Cpu(has_bfloat16=instructions), OPTIONS)
    reply = engine.advance(Job([RunState(run=runs[0])], 0, OPTIONS))
    assert (reply.states[0].environments[0]["precision"], reply.notes) == (expected, ())


def test_the_cosine_schedule_is_torchs(small_sweep):
    method = small_sweep('[[setting]]\nname = "it"\nschedule = "cosine"\nepochs = 7')[1][0].method
    optimiser = torch.optim.SGD([torch.zeros(1)], method.learning_rate)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, method.epochs)
    for epoch in range(method.epochs):
        assert method.rate(epoch) == pytest.approx(schedule.get_last_lr()[0])
        optimiser.step()
        schedule.step()
