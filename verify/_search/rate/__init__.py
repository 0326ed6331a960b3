"""Untrusted search for claims about orders of growth."""
