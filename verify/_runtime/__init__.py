"""Time and memory limits, enforced from outside a search."""
