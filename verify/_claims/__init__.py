"""Claim files: reading them, checking them, and storing and replaying their certificates."""
