"""Which cards are used, and what the owner of another is told."""

import pytest
import torch

from experiments._dispatch.local import worker_environments
from experiments._engine import cards
from experiments._engine.cards import find_cards
from experiments._engine.devices import best_device

V100, A100, L4, H100, NEWER = (7, 0), (8, 0), (8, 9), (9, 0), (13, 0)


@pytest.fixture
def machine(monkeypatch):
    """Cards that torch sees, or else one that only the driver reports."""

    def install(*capabilities, driver="", built_for="13.0"):
        answers = {
            "is_available": lambda: bool(capabilities),
            "device_count": lambda: len(capabilities),
            "get_device_capability": capabilities.__getitem__,
            "get_device_name": lambda position: f"Card {position}",
            "get_arch_list": lambda: ["sm_75", "sm_80", "sm_90a", "sm_100", "sm_120"],
        }
        for name, answer in answers.items():
            monkeypatch.setattr(torch.cuda, name, answer)
        monkeypatch.setattr(torch.backends.mps, "is_available", lambda: False)
        monkeypatch.setattr(torch.version, "cuda", built_for)
        monkeypatch.setattr(cards, "_ask_the_driver", lambda: driver)
        monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)

    return install


def test_a_card_without_kernels_is_named_with_the_build_that_has_them(machine):
    machine(V100, L4, NEWER, H100)
    usable, (old, new) = find_cards()
    assert usable == [1, 3]
    assert "Card 0 is not used" in old and "7.0" in old and old.endswith("/cu126")
    assert "Card 2 is not used" in new and "pip install" in new


@pytest.mark.parametrize(
    ("driver", "built_for", "cause", "advice"),
    [
        ("NVIDIA H100, 535.104.05", "13.0", "needs driver 580 or newer, and this", "/cu126"),
        ("NVIDIA H100, 470.82", "13.0", "this machine has 470", "Update the driver"),
        ("NVIDIA H100, 580.65", None, "built without CUDA", "/cu130"),
        ("NVIDIA H100, 550.54", None, "built without CUDA", "/cu126"),
        ("NVIDIA H100, 580.65", "13.0", "cannot start CUDA", "torch.cuda.init()'"),
    ],
)
def test_a_card_that_torch_does_not_see_gets_the_cause(machine, driver, built_for, cause, advice):
    machine(driver=driver, built_for=built_for)
    (note,) = find_cards().notes
    assert note.startswith("NVIDIA H100 is not used") and cause in note and note.endswith(advice)


def test_no_card_or_a_hidden_one_needs_no_note(machine, monkeypatch):
    machine()
    assert find_cards() == ([], [])
    machine(driver="NVIDIA H100, 535.104.05")
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    assert find_cards() == ([], [])


def test_the_owner_of_a_v100_is_told_once_and_still_gets_a_table(
    machine, command, pool, tmp_path, monkeypatch, no_pictures
):
    machine(V100)
    monkeypatch.setattr("experiments._engine.devices.best_device", best_device)
    status, output, errors = command("run", "--out", tmp_path, "--seeds", 1, "--epochs", 1)
    assert status == 0 and "IW-Exp" in output
    assert errors.count("Card 0 is not used") == 1 and "/cu126" in errors
    # A cluster's worker is the only one to know.
    assert best_device().notes == tuple(find_cards().notes)


@pytest.mark.parametrize(
    ("visible", "most", "expected"),
    [
        (None, None, ["0", "1", "3"]),
        ("4, 6,7,GPU-ab", None, ["4", "6", "GPU-ab"]),
        (None, 1, ["0"]),
    ],
)
def test_each_usable_card_gets_a_worker(machine, monkeypatch, visible, most, expected):
    machine(A100, H100, V100, A100)
    if visible:
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    environments = worker_environments(most).values()
    assert [variables["CUDA_VISIBLE_DEVICES"] for variables in environments] == expected
    assert list(worker_environments(1, "cpu")) == ["CPU 0"]
