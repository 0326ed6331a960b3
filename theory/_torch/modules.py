"""The loss modules."""

import torch
from numpy.typing import ArrayLike
from torch import Tensor

from theory._errors import InputError
from theory._losses import as_loss, poly_tail
from theory._torch.margins import class_margins, margin_function

_REDUCTIONS = ("mean", "sum", "none")


class FormulaLoss(torch.nn.Module):
    """Any formula in the margin z, or a built-in loss by name, as a classification loss.

    The margin is the true class's logit minus the log-sum-exp of the others, so that "logistic" is
    the cross-entropy. `weight` holds one weight a class. Unlike `CrossEntropyLoss`, "mean" divides
    by the number of examples and not by their weights, which would cancel them in a small batch.
    """

    weight: Tensor | None

    def __init__(
        self,
        formula: str,
        *,
        weight: Tensor | ArrayLike | None = None,
        reduction: str = "mean",
        ignore_index: int = -100,
    ) -> None:
        super().__init__()
        if reduction not in _REDUCTIONS:
            raise InputError(f"reduction must be mean, sum or none, not {reduction!r}.")
        loss = as_loss(formula)
        self.formula = loss.formula.text
        self.reduction = reduction
        self.ignore_index = ignore_index
        self._function = margin_function(loss)
        self.register_buffer("weight", None if weight is None else _class_weights(weight))

    def forward(
        self, input: Tensor, target: Tensor, sample_weight: Tensor | ArrayLike | None = None
    ) -> Tensor:
        """The loss of logits (N, C, ...) for class indices (N, ...), each with an optional weight.

        One logit an example, as (N,) or (N, 1), is that of class 1 against class 0. The result is
        float64 for float64 logits, and otherwise float32.
        """
        logits, classes = _batched(input, target)
        counted = classes != self.ignore_index
        classes = torch.where(counted, classes, 0)
        margins = torch.where(counted, class_margins(logits, classes), 0)
        losses = torch.where(counted, self._function(margins), 0)
        if self.weight is not None:
            if len(self.weight) != logits.shape[1]:
                raise InputError(
                    f"weight has {len(self.weight)} entries for {logits.shape[1]} classes. Weights "
                    "of examples go in the call: loss(logits, target, sample_weight)."
                )
            losses = losses * self.weight.to(losses)[classes]
        losses = losses.reshape(target.shape)
        if sample_weight is not None:
            weights = torch.as_tensor(sample_weight, dtype=losses.dtype, device=losses.device)
            if weights.shape != target.shape:
                raise InputError(
                    f"sample_weight has shape {tuple(weights.shape)}, but there are targets of "
                    f"shape {tuple(target.shape)}. Pass the weights of this batch's examples."
                )
            losses = losses * weights
        if self.reduction != "none":
            losses = (losses / counted.sum() if self.reduction == "mean" else losses).sum()
        return losses.to(torch.promote_types(input.dtype, torch.float32))

    def extra_repr(self) -> str:
        return f"{self.formula!r}, reduction={self.reduction!r}"


class PolyTailLoss(FormulaLoss):
    """Wang et al.'s loss: (z - beta + 1)**-alpha for margins z from beta on.

    Below beta it is a scaled "logistic", a "linear" or an "exponential" function, joined so that
    the whole is smooth and convex. left="paper" is the paper's own, which has a concave kink.
    The other options, and the call, are those of `FormulaLoss`.
    """

    def __init__(
        self,
        alpha: float = 1.0,
        *,
        beta: float = 1.0,
        left: str = "logistic",
        weight: Tensor | ArrayLike | None = None,
        reduction: str = "mean",
        ignore_index: int = -100,
    ) -> None:
        formula = poly_tail(alpha, beta, left).formula.text
        super().__init__(formula, weight=weight, reduction=reduction, ignore_index=ignore_index)


def _class_weights(weight: Tensor | ArrayLike) -> Tensor:
    weights = torch.as_tensor(weight)
    if weights.ndim != 1 or not bool((weights.isfinite() & (weights >= 0)).all()):
        raise InputError("weight must hold one finite, nonnegative number for each class.")
    return weights


def _batched(logits: Tensor, target: Tensor) -> tuple[Tensor, Tensor]:
    """Logits (N, C, ...) with C at least 2, and class indices (N, ...)."""
    shapes = tuple(logits.shape), tuple(target.shape)
    if target.is_floating_point():
        raise InputError(f"target must hold class indices, not {target.dtype}; use target.long().")
    if logits.ndim == 1 and target.ndim == 0:
        logits, target = logits.unsqueeze(0), target.unsqueeze(0)
    elif logits.ndim == 1:
        logits = logits.unsqueeze(1)
    if logits.ndim < 2 or logits.shape[:1] + logits.shape[2:] != target.shape:
        raise InputError(
            f"Logits of shape {shapes[0]} do not fit targets of shape {shapes[1]}: expected "
            "(examples, classes) and (examples,)."
        )
    if logits.shape[1] == 1:
        logits = torch.cat([torch.zeros_like(logits), logits], 1)
    return logits, target.long()
