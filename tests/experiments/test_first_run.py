"""Whatever is wrong with a device or its fast path, a sweep ends with the right results."""

import json
from dataclasses import replace

import numpy as np
import pytest
import torch

from experiments._engine import devices, engine, step
from experiments._engine.devices import AppleGpu, Cpu, Gpu
from experiments._engine.engine import Engine
from experiments._engine.lane import Lane
from experiments._engine.self_check import relative_error
from experiments._engine.step import Step
from experiments._sweep.spec import EngineOptions
from experiments._work import Job, RunState
from tests.experiments.stand_in import (
    FAULTS,
    GRAPH_BYTES,
    UNCOMPILED,
    Graph,
    assert_as_on_the_cpu,
    finish,
)
from tests.nn.test_apple_gpu import apple_gpu, missing  # noqa: F401
from theory import InputError

ONE_LOSS = '[[setting]]\nname = "IW"\nlosses = "poly"\nexponent = 1\nearly_stopping = true\n'
FULL = torch.OutOfMemoryError("CUDA out of memory")


def fail(error):
    def raising(*arguments, **options):
        raise error

    return raising


@pytest.fixture
def survive(small_sweep, cuda, monkeypatch):
    """Train on the stand-in, undo the faults, and compare. Gives the engine and its notes."""
    problem, runs = small_sweep(ONE_LOSS)

    def train(options=UNCOMPILED):
        faulty = Engine(problem, Gpu(), options)
        states = finish(faulty, runs)
        notes = faulty.advance(Job([], 0, options)).notes
        monkeypatch.undo()
        assert_as_on_the_cpu(problem, states, 1e-5)
        assert {state.environments[-1]["engine"] for state in states} == {str(faulty.mode)}
        return faulty, notes

    return train


@pytest.mark.parametrize("fault", FAULTS)
def test_lanes_that_disagree_give_way_to_the_plain_loop(survive, monkeypatch, fault):
    FAULTS[fault](monkeypatch)
    monkeypatch.setattr(engine, "compiled_step", Step)
    _, notes = survive(EngineOptions())
    assert all("self-check" in note for note in notes)
    assert [note.partition("Going on with ")[2] for note in notes] == [
        "compiled steps.",
        "uncompiled steps.",
        "the plain loop.",
    ]


def test_a_graph_that_does_nothing_costs_only_the_graphs(survive, monkeypatch):
    monkeypatch.setattr(Graph, "replay", lambda self: None)
    faulty, (note,) = survive()
    assert "weight changes were 100% off" in note
    assert (str(faulty.mode), faulty.capacity) == ("uncompiled steps", 12)


def test_a_failed_capture_costs_only_the_graphs(survive, cuda):
    cuda.graph = fail(RuntimeError("operation not permitted when stream is capturing\nmore"))
    faulty, (note,) = survive()
    assert "(operation not permitted when stream is capturing)" in note
    assert str(faulty.mode) == "uncompiled steps"


def test_a_compiler_that_gives_wrong_code_is_dropped(survive, monkeypatch):
    wrong = Step(batch_loss=lambda *arguments: 1.2 * step.batch_loss(*arguments))
    monkeypatch.setattr(engine, "compiled_step", lambda: wrong)
    assert str(survive(EngineOptions())[0].mode) == "uncompiled steps"


def test_a_lane_is_checked_once_and_again_for_another_loss(small_sweep, monkeypatch):
    problem, runs = small_sweep()
    checked = []
    monkeypatch.setattr(engine, "check_lanes", lambda _, __, lanes: checked.append(lanes[0][1]))
    on_the_cpu = Engine(problem, Cpu(), UNCOMPILED)
    for run in runs:
        finish(on_the_cpu, [run])
    assert checked == runs[::2]


def test_no_amount_of_rounding_excuses_a_network_that_never_trains():
    expected = np.ones(4)
    error, allowed = relative_error(0 * expected, expected, -expected, half=True)
    assert error == 1 > allowed


@pytest.mark.parametrize("where", ["start_epoch", "finish_epoch", "arrays", "logits", "start"])
def test_memory_that_runs_out_anywhere_costs_a_lane(survive, cuda, monkeypatch, where):
    method = getattr(Lane, where)

    def needs_the_room_of_a_lane(*arguments):
        if len(cuda.graphs) > 1:
            raise FULL
        return method(*arguments)

    monkeypatch.setattr(Lane, where, needs_the_room_of_a_lane)
    faulty, notes = survive()
    assert (faulty.capacity, faulty.mode.graphs, notes) == (1, True, ())


def test_memory_that_runs_out_in_evaluation_halves_its_batch(survive, monkeypatch):
    predict = step.predict

    def few_at_a_time(network, split, rows, half, contiguous):
        if len(split.labels[rows]) > 45:
            raise FULL
        return predict(network, split, rows, half, contiguous=contiguous)

    monkeypatch.setattr(step, "predict", few_at_a_time)
    faulty, notes = survive()
    assert (faulty.capacity, notes) == (12, ())


def test_a_card_too_small_for_a_graph_trains_without(survive, cuda):
    cuda.memory = GRAPH_BYTES - 1
    faulty, (note,) = survive()
    assert "memory ran out" in note and not faulty.mode.graphs


def test_data_that_does_not_fit_stays_on_the_host(survive, monkeypatch):
    def upload(dataset, place, *, inputs_on_host):
        if not inputs_on_host:
            raise FULL
        return step.upload(dataset, place, inputs_on_host=True)

    monkeypatch.setattr(engine, "upload", upload)
    faulty, (note,) = survive()
    assert "each batch is sent there in its turn" in note and not faulty.mode.graphs


def test_a_batch_is_fetched_from_the_host(small_sweep):
    train = step.upload(small_sweep()[0].dataset, torch.device("meta"), inputs_on_host=True)[
        "train"
    ]
    batch = step.predict(torch.nn.Identity(), train, torch.arange(3), False, contiguous=True)
    assert (train.inputs.device.type, batch.device.type, len(batch)) == ("cpu", "meta", 3)


def test_a_run_too_large_for_the_card_is_a_clear_error(survive, monkeypatch):
    monkeypatch.setattr(torch.nn.Linear, "forward", fail(FULL))
    with pytest.raises(InputError, match=r"does not fit in the memory of a stand-in; lower batch"):
        survive()


def environments(out):
    records = [json.loads(file.read_text()) for file in out.glob("runs/*.json")]
    return {(each["device"], each["engine"]) for r in records for each in r["environments"]}


def test_a_capture_that_ruins_its_process_is_left_out_in_the_next(
    command, pool, cuda, sweep_file, tmp_path, monkeypatch
):
    def new_process():
        cuda.synchronize = lambda: None
        return Gpu()

    def ruinous(*arguments, **options):
        cuda.synchronize = fail(RuntimeError("CUDA error: an illegal memory access"))
        cuda.synchronize()

    cuda.graph = ruinous
    monkeypatch.setattr(devices, "best_device", new_process)
    path = sweep_file(ONE_LOSS + "[engine]\ncompile = false")
    status, _, errors = command("run", path, "--out", tmp_path)
    assert status == 0 and errors.count("Starting again with no graphs") == 1
    assert environments(tmp_path) == {("a stand-in", "uncompiled steps")}
    assert "engine uncompiled steps" in (tmp_path / "report.html").read_text()


@pytest.fixture
def apple(monkeypatch):
    """A Mac, whose GPU keeps its tensors on the CPU."""
    start = AppleGpu.__init__

    def on_the_cpu(self):
        start(self)
        self.place = torch.device("cpu")

    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    monkeypatch.setattr(torch.mps, "manual_seed", torch.default_generator.manual_seed)
    monkeypatch.setattr(torch.mps, "synchronize", lambda: None)
    monkeypatch.setattr(AppleGpu, "__init__", on_the_cpu)


def test_apples_gpu_is_used_behind_the_self_check(small_sweep, apple, monkeypatch):
    problem, runs = small_sweep(ONE_LOSS)
    (sound,) = finish(Engine(problem, devices.best_device(), EngineOptions()), runs[:1])
    FAULTS["updates off"](monkeypatch)
    (saved,) = finish(Engine(problem, devices.best_device(), EngineOptions()), runs[:1])
    assert sound.environments[0]["device"] == "Apple's GPU"
    assert [state.environments[0]["engine"] for state in (sound, saved)] == [
        "uncompiled steps",
        "the plain loop",
    ]
    assert saved.scores == sound.scores


@pytest.mark.parametrize("training", ['optimizer = "adamw"', "weight_decay = 0.1"])
def test_training_needs_nothing_that_apples_gpu_lacks(image_sweep, apple, apple_gpu, training):  # noqa: F811
    problem, runs = image_sweep("small-cnn", side=12, training=training)
    with apple_gpu:
        reply = Engine(problem, AppleGpu(), UNCOMPILED).advance(
            Job([RunState(run=runs[-1])], 1e9, UNCOMPILED)
        )
    assert reply.states[0].scores and not reply.notes


def test_what_apples_gpu_cannot_do_goes_to_the_cpu(
    command, pool, apple, sweep_file, tmp_path, monkeypatch, no_pictures
):
    monkeypatch.setattr(devices, "best_device", AppleGpu)
    monkeypatch.setattr(torch.mps, "manual_seed", fail(NotImplementedError("not for MPS")))
    status, _, errors = command("run", sweep_file(ONE_LOSS), "--out", tmp_path)
    assert status == 0 and "(not for MPS). Going on with the CPU." in errors
    assert environments(tmp_path) == {(Cpu().name, "uncompiled steps")}


@pytest.mark.parametrize("optimizer", ["sgd", "adamw"])
def test_the_plain_loop_and_the_lanes_read_each_others_checkpoints(small_sweep, optimizer):
    problem, runs = small_sweep(ONE_LOSS + f'optimizer = "{optimizer}"\nlearning_rate = 0.01')
    fast, plain = (Engine(problem, Cpu(), UNCOMPILED) for _ in range(2))
    plain.mode = replace(plain.mode, plain=True)
    state = RunState(run=runs[0])
    for each in (fast, plain, fast, plain):
        (state,) = each.advance(Job([state], 0, UNCOMPILED)).states
    (alone,) = finish(fast, runs[:1])
    np.testing.assert_allclose(state.train_loss, alone.train_loss, rtol=1e-4)
    assert [each["engine"] for each in state.environments] == ["uncompiled steps", "the plain loop"]
