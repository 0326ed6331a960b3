"""`make gpu-check` passes a sound engine and fails a broken one, on a stand-in for a GPU."""

from dataclasses import replace

import pytest
import torch

from benchmarks import engine as benchmark
from experiments._engine import engine
from experiments._engine.devices import Cpu, Gpu
from experiments._engine.step import Step
from tests.experiments.stand_in import FAULTS

TOY = replace(benchmark.at_toy_size(benchmark.CASES[0]), model="small-cnn", image_size=12)
COMPARED_WITH_THE_PLAIN_LOOP = [fault for fault in FAULTS if fault != "shared validation logits"]


@pytest.fixture
def gpu_check(cuda, monkeypatch, capsys):
    """Run the command: its status, and the lines of the checks that failed."""
    cuda.is_bf16_supported = lambda including_emulation: True
    monkeypatch.setattr(benchmark, "best_device", Gpu)
    monkeypatch.setattr(benchmark, "CASES", [replace(TOY, speedup=0, milliseconds=None)])
    monkeypatch.setattr(benchmark, "CHECKED_LANES", 2)
    monkeypatch.setattr(benchmark, "TIMED_LANES", 2)
    monkeypatch.setattr(engine, "compiled_step", Step)

    def run():
        status = benchmark.main([])
        return status, [line for line in capsys.readouterr().out.splitlines() if "NOT MET" in line]

    return run


def test_a_sound_engine_passes(gpu_check):
    assert gpu_check() == (0, [])


@pytest.mark.parametrize("fault", COMPARED_WITH_THE_PLAIN_LOOP)
def test_a_fault_fails_the_check_of_each_precision(gpu_check, monkeypatch, fault):
    FAULTS[fault](monkeypatch)
    # Or else its self-check would fail the command, whatever the comparisons found.
    monkeypatch.setattr(benchmark, "measure", lambda case, device: [])
    status, failed = gpu_check()
    assert status == 1
    assert {line.split(",")[0].strip() for line in failed} == {"float32", "bfloat16"}


def test_an_engine_that_steps_down_fails(gpu_check, monkeypatch):
    FAULTS["shared validation logits"](monkeypatch)
    status, failed = gpu_check()
    assert status == 1 and "self-check, validation logits" in failed[0]


def test_batch_norm_is_compared_too():
    case = replace(benchmark.at_toy_size(benchmark.CASES[1]), model="test_resnet")
    rows = list(benchmark.check(case, Cpu(), "float32"))
    assert all(row.met for row in rows) and "BatchNorm" in rows[-1].what


@pytest.mark.skipif(torch.accelerator.is_available(), reason="there is a GPU")
def test_without_a_gpu_it_says_so(capsys):
    assert benchmark.main([]) == 2
    assert "needs a GPU" in capsys.readouterr().err
