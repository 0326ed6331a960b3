"""Every call that `CrossEntropyLoss` or `BCEWithLogitsLoss` takes, as one flat batch."""

import warnings
from contextlib import suppress
from typing import NamedTuple

import torch
from torch import Tensor

from theory._errors import InputError
from theory._torch.margins import widest_float


class Batch(NamedTuple):
    """M examples of C classes. A binary logit x has become the two logits (0, x)."""

    logits: Tensor  # (M, C)
    target: Tensor  # class indices (M,), or probabilities (M, C)
    counted: Tensor  # (M,), false where the target is the one to ignore
    weights: Tensor  # (M, C), of each class in each example
    shape: torch.Size  # of the M losses, as the caller expects them


def looks_binary(logits: Tensor, target: Tensor) -> bool:
    """Whether there is one logit an example: (N,), (N, 1) or (N, 1, ...)."""
    if logits.ndim == 1:
        return target.ndim > 0 or len(logits) == 1
    return logits.ndim == 0 or logits.shape[1] == 1


def class_batch(logits: Tensor, target: Tensor, weight: Tensor | None, ignore_index: int) -> Batch:
    """Logits (N, C, ...) or (C,), with class indices or with probabilities in the same shape."""
    axis = min(1, logits.ndim - 1)
    shape = logits.shape[:axis] + logits.shape[axis + 1 :]
    if logits.ndim == 0 or target.shape != (logits.shape if target.is_floating_point() else shape):
        raise _misfit(
            logits,
            target,
            f"expected class indices, as integers of shape {tuple(shape)}, or class probabilities, "
            "as floats in the shape of the logits. If each logit is a yes or no of its own, pass "
            "binary=True",
        )
    classes, dtype = logits.shape[axis], widest_float(logits)
    if classes == 1:
        raise InputError("A single logit cannot be one of several classes; leave out binary=False.")
    if weight is None:
        weight = logits.new_ones(classes, dtype=dtype)
    elif weight.shape != (classes,):
        raise InputError(
            f"weight has {weight.numel()} entries for {classes} classes; it needs the shape "
            f"({classes},). Weights of examples go in the call: "
            "loss(logits, target, sample_weight)."
        )
    logits = logits.movedim(axis, -1).reshape(-1, classes)
    if target.is_floating_point():
        target = target.movedim(axis, -1).reshape(-1, classes).to(dtype)
        counted = torch.ones_like(target[:, 0], dtype=torch.bool)
    else:
        target, counted = _without_ignored(target.long(), ignore_index)
    return Batch(logits, target, counted, weight.to(logits.device, dtype).expand_as(logits), shape)


def binary_batch(
    logits: Tensor,
    target: Tensor,
    weight: Tensor | None,
    pos_weight: Tensor | None,
    ignore_index: int,
) -> Batch:
    """Each logit is that of class 1 against class 0, and its target the probability of class 1."""
    shape, dtype = target.shape, widest_float(logits)
    if logits.shape != shape and not (
        looks_binary(logits, target) and logits.squeeze(min(1, logits.ndim - 1)).shape == shape
    ):
        raise _misfit(
            logits,
            target,
            "each logit needs a target of its own. For logits that compete as classes, leave out "
            "binary and pos_weight, and give the classes a weight",
        )
    negative = positive = logits.new_ones(shape, dtype=dtype)
    if weight is not None:
        two_labels = shape[-1:] == (2,) and not looks_binary(logits, target)
        if weight.shape == (2,) and not two_labels:
            negative, positive = (own.expand(shape) for own in weight.to(negative))
        else:
            negative = positive = _broadcast("weight", weight, negative)
    if pos_weight is not None:
        positive = positive * _broadcast("pos_weight", pos_weight, positive)
    is_soft = target.is_floating_point()
    target, counted = _without_ignored(target.to(dtype) if is_soft else target.long(), ignore_index)
    return Batch(
        _pairs(torch.zeros_like(logits), logits),
        _pairs(1 - target, target) if is_soft else target,
        counted,
        _pairs(negative, positive),
        shape,
    )


def warn_of_improper_probabilities(batch: Batch) -> None:
    """torch takes these without a word, though they are seldom meant. This reads on the host."""
    with suppress(RuntimeError):  # under vmap there are no values to read
        if (batch.target < 0).any():
            warnings.warn(
                "Float targets are probabilities, but some lie outside 0 to 1. Labels of -1 and +1 "
                "become (target + 1) / 2, and a mask of 0 and 255 becomes target / 255.",
                stacklevel=5,
            )
        elif ((batch.target.sum(1) - 1).abs() > 0.02).any():  # bfloat16 rounds by less
            warnings.warn(
                "The targets are read as class probabilities, but do not add up to 1 along "
                "dimension 1. If each logit is a yes or no of its own, pass binary=True.",
                stacklevel=5,
            )


def _without_ignored(target: Tensor, ignore_index: int) -> tuple[Tensor, Tensor]:
    counted = target.reshape(-1) != ignore_index
    return torch.where(counted, target.reshape(-1), 0), counted


def _pairs(negative: Tensor, positive: Tensor) -> Tensor:
    return torch.stack([negative.reshape(-1), positive.reshape(-1)], 1)


def _broadcast(name: str, weights: Tensor, like: Tensor) -> Tensor:
    sizes = zip(reversed(weights.shape), reversed(like.shape), strict=False)
    if weights.ndim > like.ndim or any(own not in (1, wanted) for own, wanted in sizes):
        raise InputError(
            f"{name} has shape {tuple(weights.shape)}, which does not broadcast to the targets' "
            f"shape {tuple(like.shape)}."
        )
    return weights.to(like).expand_as(like)


def _misfit(logits: Tensor, target: Tensor, advice: str) -> InputError:
    return InputError(
        f"Logits of shape {tuple(logits.shape)} do not fit {target.dtype} targets of shape "
        f"{tuple(target.shape)}: {advice}."
    )
