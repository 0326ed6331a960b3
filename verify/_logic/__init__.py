"""Trusted: the logic of whole proofs, with sums, vectors, functions and means.

Here every term has a value, and what is undefined is 0. `statements` puts the definedness that a
claim asserts into the formula to be proved, so no rule needs to think of it.
"""
