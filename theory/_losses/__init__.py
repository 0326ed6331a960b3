"""Losses of the margin z. Each is one formula, from which every way to evaluate it follows."""

from theory._losses.families import (
    LOSS_NAMES,
    as_loss,
    formula_of,
    named_loss,
    paper_loss,
    poly_tail,
)
from theory._losses.loss import Loss

__all__ = ["LOSS_NAMES", "Loss", "as_loss", "formula_of", "named_loss", "paper_loss", "poly_tail"]
