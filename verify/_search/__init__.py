"""Untrusted search for proofs and witnesses. Only the kernel decides whether they hold."""
