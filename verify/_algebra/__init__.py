"""Trusted: terms, their signs, enclosures and limits. docs/soundness.md says why each is right."""


class Rejected(Exception):
    """The certificate does not establish the statement, nor its negation."""
