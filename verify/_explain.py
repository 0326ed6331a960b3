"""A proof as lines that a person can follow."""

from verify._kernel import Proof, Statement


def outline(statement: Statement, proof: Proof) -> list[str]:
    return []
