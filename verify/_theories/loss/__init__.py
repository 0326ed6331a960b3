"""Properties of a loss, from its pieces."""
