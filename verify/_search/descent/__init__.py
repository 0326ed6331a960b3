"""Untrusted search for claims about GD and SGD: potentials, worst cases and counterexamples."""
