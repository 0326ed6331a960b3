"""Probabilities and moments of finite samples."""
