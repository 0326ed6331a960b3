"""Trusted: the only code that makes a `Theorem`. It checks, and never searches.

docs/soundness.md gives each rule's premises and conclusion.
"""
