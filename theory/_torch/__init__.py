"""Losses on tensors."""

from theory._torch.margins import class_margins, margin_function

__all__ = ["class_margins", "margin_function"]
