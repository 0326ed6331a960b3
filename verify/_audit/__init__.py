"""The loss audit. It only searches: every verdict comes from `verify._theories.loss.rules`."""

from verify._audit.audit import audit_loss

__all__ = ["audit_loss"]
