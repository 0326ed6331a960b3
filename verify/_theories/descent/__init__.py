"""Bounds for GD and SGD on every smooth function."""
