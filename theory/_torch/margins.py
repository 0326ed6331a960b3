"""A loss's program on tensors. Nothing here reads a value on the host or branches on one, so it
can be compiled and captured in a CUDA graph."""

import math
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from theory._errors import InputError
from theory._functions import forms
from theory._losses import Loss, as_loss
from theory._losses.program import ARITHMETIC, Operations, Program, Step, run

# Steps, constants and the result's register, for a function and then its derivatives.
Programs = tuple[tuple[tuple[Step, ...], tuple[float, ...], int], ...]


def _hypot(u: Tensor) -> Tensor:
    return torch.hypot(torch.ones_like(u), u)


def _rise(u: Tensor) -> Tensor:
    half = _hypot(u) / 2 + u.abs() / 2
    return torch.where(u < 0, 0.25 / half, half)


def _log_phi(u: Tensor) -> Tensor:
    """Apple's GPUs lack `log_ndtr`, and their `erfc` is 0 in the tail."""
    scaled_tail, exponent = torch.special.erfcx(u.abs() / math.sqrt(2)) / 2, -u / 2 * u
    left = torch.log(scaled_tail) + exponent
    return torch.where(u < 0, left, torch.log1p(-scaled_tail * torch.exp(exponent)))


def _hazard(u: Tensor) -> Tensor:
    ratio = math.sqrt(2 / math.pi) / torch.special.erfcx(-u / math.sqrt(2))
    return torch.where(u < -1e9, -u, ratio)  # erfcx reaches 0 just before the largest float


def _where(condition: Tensor, a: Tensor | float, b: Tensor | float) -> Tensor:
    if isinstance(a, Tensor) or isinstance(b, Tensor):
        return torch.where(condition, a, b)
    return torch.where(condition, torch.full_like(condition, a, dtype=widest_float(condition)), b)


_OPERATIONS: Operations = {
    **forms("torch"),
    **ARITHMETIC,
    "damp": lambda decay, factor: torch.where(decay == 0, decay, decay * factor),
    "where": _where,
    "log1p": torch.log1p,
    "softplus": lambda u: torch.relu(u) + torch.log1p(torch.exp(-u.abs())),
    "log_phi": _log_phi,
    "hazard": _hazard,
    "hypot": _hypot,
    "saturate": lambda u: u / _hypot(u),
    "rise": _rise,
}


def widest_float(like: Tensor) -> torch.dtype:
    """There is one margin an example, so float64 costs little. It keeps everything that a formula
    does to a float32 margin in range. Apple's GPUs lack it."""
    return torch.float32 if like.device.type == "mps" else torch.float64


class _Evaluate(torch.autograd.Function):
    """Backward runs the symbolic derivative, so a branch that is not taken cannot leak a NaN."""

    generate_vmap_rule = True

    @staticmethod
    def forward(z: Tensor, function: "MarginFunction", order: int) -> Tensor:
        steps, constants, result = function.programs[order]
        value = run(steps, _OPERATIONS, (z, *constants))[result]
        return torch.where(z.isnan(), z, value)

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Tensor, "MarginFunction", int], output: Any) -> None:
        z, ctx.function, ctx.order = inputs
        ctx.save_for_backward(z)

    @staticmethod
    def backward(ctx: Any, upstream: Tensor) -> tuple[Tensor, None, None]:
        if ctx.order + 1 == len(ctx.function.programs):
            raise NotImplementedError("A loss has first and second derivatives, and no higher.")
        (z,) = ctx.saved_tensors
        return upstream * _Evaluate.apply(z, ctx.function, ctx.order + 1), None, None


def _for_torch(loss: Loss, order: int) -> Program:
    program = loss.program(order)
    if program.integrands:
        raise InputError(
            f"torch has no Integral, which {loss.formula.text!r} needs. Write it in closed form."
        )
    if missing := sorted({name for name, _ in program.steps} - _OPERATIONS.keys()):
        raise InputError(f"torch has no {', '.join(missing)}, which {loss.formula.text!r} needs.")
    return program


class MarginFunction:
    """A loss of each margin in a tensor, twice differentiable by autograd."""

    def __init__(self, loss: Loss) -> None:
        programs = [_for_torch(loss, order) for order in range(3)]
        self.programs: Programs = tuple((p.steps, p.floats, p.result) for p in programs)

    def __call__(self, margins: Tensor) -> Tensor:
        values = _Evaluate.apply(margins.to(widest_float(margins)), self, 0)
        return values.to(torch.promote_types(margins.dtype, torch.float32))


def margin_function(loss: Loss | str) -> Callable[[Tensor], Tensor]:
    """The loss, elementwise. The result is float64 for float64 margins, and otherwise float32."""
    return MarginFunction(as_loss(loss))


def class_margins(logits: Tensor, target: Tensor) -> Tensor:
    """The true class's logit minus the log-sum-exp of the others, along dimension 1.

    With two classes this is the difference of the logits. With any number, the logistic loss of
    this margin is exactly the cross-entropy.
    """
    wide = widest_float(logits)
    index = target.unsqueeze(1)
    true = logits.gather(1, index).squeeze(1).to(wide)
    if logits.shape[1] == 2:
        return true - logits.gather(1, 1 - index).squeeze(1).to(wide)
    others = logits.to(torch.promote_types(logits.dtype, torch.float32))
    others = others.scatter(1, index, -math.inf)
    # By hand: logsumexp's gradient is wrong once its result rounds to the largest term, and NaN if
    # every other class is masked with -inf.
    largest = others.detach().amax(1, keepdim=True)
    total = torch.exp(others - largest.nan_to_num()).sum(1)
    total = torch.where(total == 0, 1, total)
    return true - largest.squeeze(1).to(wide) - total.to(wide).log()


def every_class_margin(logits: Tensor) -> Tensor:
    """What `class_margins` would give if each class in turn were the true one, in linear time."""
    best = logits.argmax(1, keepdim=True)
    wide = logits.to(widest_float(logits))
    shifted = wide - wide.detach().amax(1, keepdim=True)
    terms = torch.exp(shifted)
    # Taking a term from the total cancels only for the best class, which is done apart.
    others = (terms.sum(1, keepdim=True) - terms).scatter(1, best, 1.0)
    of_best = class_margins(logits, best.squeeze(1)).unsqueeze(1)
    return (shifted - others.log()).scatter(1, best, of_best)
