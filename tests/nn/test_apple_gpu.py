"""The losses on a stand-in for Apple's GPU: no float64, and only the operations that it has."""

from importlib.resources import files

import numpy as np
import pytest

from theory._functions import forms
from theory._losses import as_loss

torch = pytest.importorskip("torch")

from torch.utils._python_dispatch import TorchDispatchMode  # noqa: E402

from theory._torch import margin_function, margins, targets  # noqa: E402
from theory.nn import FormulaLoss  # noqa: E402

FORMULAS = [
    *("poly", "probit", "squared-hinge", "logistic", "(sqrt(1 + z^2) - z)/2", "erfc(z)"),
    *("erf(z/9)", "tanh(z)", "log(z^2)", "log(1 + z^2)", "sinh(z/9)"),
    "Piecewise((0.1, z < 0), (0.3, True))",
]


@pytest.fixture(scope="module")
def missing():
    """From torch's own table of operators: those with a kernel for the CPU and none for MPS."""
    table = files("torchgen").joinpath("packaged/ATen/native/native_functions.yaml").read_text()
    cpu, mps = set(), set()
    for entry in table.split("\n- func: ")[1:]:
        name = entry.partition("(")[0].partition(".")[0]
        kernels = entry.partition("dispatch:")[2].replace("SparseCPU", "").replace("SparseMPS", "")
        if "CPU" in kernels:
            cpu.add(name)
        if "MPS" in kernels or "Composite" in kernels:
            mps.add(name)
    return cpu - mps


@pytest.fixture
def apple_gpu(missing, monkeypatch):
    class AppleGpu(TorchDispatchMode):
        def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
            if operation.overloadpacket.__name__ in missing:
                raise NotImplementedError(operation)
            result = operation(*args, **kwargs or {})
            # torch wraps Python's numbers as float64 scalars on the host.
            if isinstance(result, torch.Tensor) and result.ndim and result.dtype == torch.float64:
                raise TypeError(f"{operation} gives float64")
            return result

    for module in (margins, targets):
        monkeypatch.setattr(module, "widest_float", lambda like: torch.float32)
    return AppleGpu()


def test_the_stand_in_refuses_what_the_device_lacks(apple_gpu, missing):
    with apple_gpu, pytest.raises(TypeError):
        torch.ones(1).double()
    if "special_log_ndtr" in missing:  # a later torch may have it
        with apple_gpu, pytest.raises(NotImplementedError):
            torch.special.log_ndtr(torch.ones(1))


def test_the_formulas_use_every_stable_form():
    used = {name for f in FORMULAS for k in range(3) for name, _ in as_loss(f).program(k).steps}
    assert used >= margins._OPERATIONS.keys() - {*margins.ARITHMETIC, *forms("torch")}


@pytest.mark.parametrize("formula", FORMULAS)
def test_every_function_and_two_derivatives(apple_gpu, formula):
    loss, points = as_loss(formula), np.array([-20, -6, -1.5, 0.25, 2, 5, 9])
    with apple_gpu:
        z = torch.tensor(points.tolist(), requires_grad=True)
        values = margin_function(loss)(z)
        (slopes,) = torch.autograd.grad(values.sum(), z, create_graph=True)
        (bends,) = torch.autograd.grad(slopes.sum(), z)
    assert values.tolist() == pytest.approx(loss(points), rel=1e-4, abs=1e-37)
    assert slopes.tolist() == pytest.approx(loss.derivative(points), rel=1e-4, abs=1e-37)
    assert bends.tolist() == pytest.approx(loss.second_derivative(points), rel=1e-3, abs=1e-37)


@pytest.mark.parametrize(
    ("options", "target"),
    [
        ({"weight": [1, 2, 3], "reduction": "weighted_mean"}, [2, 0]),
        ({"label_smoothing": 0.1}, [2, -100]),
        ({}, [[0.2, 0.3, 0.5], [1, 0, 0]]),
        ({"pos_weight": [1, 2, 3]}, [[0.2, 1, 0.5], [1, 0, 0]]),
    ],
)
def test_every_kind_of_target(apple_gpu, options, target):
    logits = torch.tensor([[1.0, -2, 0], [3, 0, 4]], requires_grad=True)
    loss, target = FormulaLoss("probit", **options), torch.tensor(target)
    with apple_gpu:
        (gradient,) = torch.autograd.grad(loss(logits, target), logits)
    step = 0.01 * torch.eye(6).reshape(6, 2, 3)
    slopes = [(loss(logits + h, target) - loss(logits - h, target)).item() / 0.02 for h in step]
    assert gradient.ravel().tolist() == pytest.approx(slopes, abs=2e-3)
