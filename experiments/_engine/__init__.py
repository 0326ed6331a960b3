"""Training: the fast engine, and the plain loop that it must follow step for step."""
