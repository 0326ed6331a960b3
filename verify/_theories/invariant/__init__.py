"""Counterexamples to claims about trajectories."""
